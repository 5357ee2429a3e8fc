import { ContextualProcessor, type KeyValueStore, type StreamRecord, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'

/** Runs before a record is counted. */
export type RecordHook = (value: string) => void | Promise<void>

/** The serdes of a source of text. */
export const TEXT_SOURCE = { keyDeserializer: Serdes.string, valueDeserializer: Serdes.string } as const

/** The serdes of a sink of text. */
export const TEXT_SINK = { keySerializer: Serdes.string, valueSerializer: Serdes.string } as const

class Count extends ContextualProcessor<string, string, string, string> {
  private readonly hook: RecordHook | undefined

  constructor(hook: RecordHook | undefined) {
    super()
    this.hook = hook
  }

  process(record: StreamRecord<string, string>): void | Promise<void> {
    const hookResult = this.hook?.(record.value)
    return hookResult ? hookResult.then(() => this.count(record)) : this.count(record)
  }

  private count(record: StreamRecord<string, string>): void {
    const counts = this.context.getStateStore<KeyValueStore<string, number>>('counts')
    const count = (counts.get(record.key) ?? 0) + 1
    counts.put(record.key, count)
    this.context.forward(record.withValue(`${record.value}:${count}`))
  }
}

/** Counts each key in the store `counts`, and writes `value:count` for each record. */
export function buildCountingTopology(inputs: readonly string[], output: string, hook?: RecordHook): Topology {
  const counts = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('counts'), Serdes.string, Serdes.long)
  return new Topology()
    .addSource({ name: 'in', topics: inputs, ...TEXT_SOURCE, dropNulls: 'both' })
    .addProcessor('count', () => new Count(hook), 'in')
    .addStateStore(counts, 'count')
    .addSink({ name: 'out', topic: output, parents: ['count'], ...TEXT_SINK })
}

/** Copies text from topics to a topic. */
export function buildCopyingTopology(inputs: readonly string[] | RegExp, output: string): Topology {
  return new Topology()
    .addSource({ name: 'in', topics: inputs, ...TEXT_SOURCE })
    .addSink({ name: 'out', topic: output, parents: ['in'], ...TEXT_SINK })
}
