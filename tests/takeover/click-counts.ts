import { ContextualProcessor, type StreamRecord, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'

export const WINDOW_MS = 60_000

const totalsStore = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('totals'), Serdes.string, Serdes.long)
const perMinuteStore = Stores.windowStoreBuilder(
  Stores.persistentWindowStore('per-minute', 24 * 60 * WINDOW_MS, WINDOW_MS, false),
  Serdes.string,
  Serdes.long,
)

class Count extends ContextualProcessor<string, string, string, string> {
  process(click: StreamRecord<string, string>): void {
    const totals = this.context.getStateStore(totalsStore)
    const perMinute = this.context.getStateStore(perMinuteStore)
    const start = click.timestamp - (click.timestamp % WINDOW_MS)
    const reset = click.value === 'reset'
    const total = reset ? 0 : (totals.get(click.key) ?? 0) + 1
    const inWindow = (perMinute.fetch(click.key, start) ?? 0) + 1
    totals.put(click.key, reset ? null : total)
    perMinute.put(click.key, inWindow, start)
    this.context.forward(click.withValue(`${total} ${inWindow} ${this.context.currentStreamTimeMs()}`))
  }
}

/** The Millrace version of ClickCounts.java. Emits, per click, the key's total, the minute's count and stream time. */
export function buildClickCountTopology(input: string, output: string): Topology {
  const text = Serdes.string
  return new Topology()
    .addSource({ name: 'in', topics: [input], keyDeserializer: text, valueDeserializer: text, dropNulls: 'both' })
    .addProcessor({
      name: 'count',
      supplier: () => new Count(),
      parents: ['in'],
      stores: [totalsStore, perMinuteStore],
    })
    .addSink({ name: 'out', topic: output, parents: ['count'], keySerializer: text, valueSerializer: text })
}
