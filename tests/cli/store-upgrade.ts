import { type Serde, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { createTempDirectory, runCli } from './support.ts'

type StoreSerdes = readonly [key: Serde<any>, value: Serde<any>]

/** Returns a function that runs `millrace diff` on a topology whose only store changes its serdes. */
export function createSerdeDiffRunner(): (before: StoreSerdes, after: StoreSerdes) => Promise<any> {
  const { saveFile } = createTempDirectory()
  const saveDescription = (serdes: StoreSerdes): string => {
    const topology = new Topology()
      .addSource({ name: 'in', topics: ['in'], keyDeserializer: Serdes.string, valueDeserializer: Serdes.string })
      .addProcessor('sum', () => ({ process() {} }), 'in')
      .addStateStore(Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('totals'), ...serdes), 'sum')
    return saveFile(JSON.stringify(topology.describe()), 'json')
  }
  return async (before, after) =>
    JSON.parse((await runCli('diff', saveDescription(before), saveDescription(after), '--format', 'json')).out)
}
