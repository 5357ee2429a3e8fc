// The application that the comparisons run. It is also the module of the commands.
import { ContextualProcessor, type StreamRecord, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'

const { string, long } = Serdes
export const HOUR_MS = 3_600_000
export const counts = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('counts'), string, long)
export const hourlyCounts = Stores.windowStoreBuilder(
  Stores.persistentWindowStore('hourly', 24 * HOUR_MS, HOUR_MS),
  string,
  long,
)

/** Counts the records of each key, in total and per hour. */
export class Count extends ContextualProcessor<string, unknown, string, number> {
  process(record: StreamRecord<string, unknown>): void {
    const { key, timestamp } = record
    const totals = this.context.getStateStore(counts)
    const windows = this.context.getStateStore(hourlyCounts)
    const startMs = timestamp - (timestamp % HOUR_MS)
    const count = (totals.get(key) ?? 0) + 1
    totals.put(key, count)
    windows.put(key, (windows.fetch(key, startMs) ?? 0) + 1, startMs)
    this.context.forward(record.withValue(count))
  }
}

export const INPUT_TOPIC: string = process.env.BENCH_INPUT_TOPIC ?? 'in'
export const OUTPUT_TOPIC: string = process.env.BENCH_OUTPUT_TOPIC ?? 'out'

export const topology = new Topology()
  .addSource({
    name: 'in',
    topics: [INPUT_TOPIC],
    keyDeserializer: string,
    valueDeserializer: string,
    dropNulls: 'both',
  })
  .addProcessor({ name: 'count', supplier: () => new Count(), parents: ['in'], stores: [counts, hourlyCounts] })
  .addSink({ name: 'out', topic: OUTPUT_TOPIC, parents: ['count'], keySerializer: string, valueSerializer: long })
