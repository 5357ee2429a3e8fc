import {
  ContextualProcessor,
  type KeyValueStore,
  type ReadOnlyKeyValueStore,
  type StoreBuilder,
  type StreamRecord,
  Topology,
} from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'

export const views: StoreBuilder<
  KeyValueStore<string, number>,
  ReadOnlyKeyValueStore<string, number>
> = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('views'), Serdes.string, Serdes.long)

class CountViews extends ContextualProcessor<string, unknown, never, never> {
  process({ key }: StreamRecord<string, unknown>): void {
    const counts = this.context.getStateStore(views)
    counts.put(key, (counts.get(key) ?? 0) + 1)
  }
}

/** Counts the records of each key. The counts are only queried, so there is no sink. */
export function topology(topic = 'page-views'): Topology {
  return new Topology()
    .addSource({
      name: 'in',
      topics: [topic],
      keyDeserializer: Serdes.string,
      valueDeserializer: Serdes.bytes,
      dropNulls: 'keys',
    })
    .addProcessor({ name: 'count', supplier: () => new CountViews(), parents: ['in'], stores: [views] })
}
