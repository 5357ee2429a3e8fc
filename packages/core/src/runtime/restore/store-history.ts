import type { StoreDefinition } from '../../topology/upgrade/stores.ts'
import type { MetadataEntry } from '../kafka/metadata-topic.ts'

/** The stores of an application, as its metadata topic records them. */
export interface StoreHistory {
  /** The stores of the release that started last. */
  readonly storeNames: readonly string[]
  /** The topics and patterns that this release reads. */
  readonly inputs: readonly string[]
  /** The name of a store, once for each of its changes that `confirmedStoreChanges` has confirmed. */
  readonly confirmations: readonly string[]
  /** The last definition of each store, including removed stores, whose changelogs and files may remain. */
  readonly definitions: readonly StoreDefinition[]
}

/** Returns undefined if no release has recorded its stores. */
export function decodeStoreHistory(entries: readonly MetadataEntry[]): StoreHistory | undefined {
  const release = entries.find(({ key }) => key[0] === 'release')?.value as StoreHistory | undefined
  const definitions = entries.flatMap(({ key, value }) => (key[0] === 'store' ? (value as StoreDefinition) : []))
  return release && { ...release, definitions }
}

/** The `release` entry is last, so that a concurrent reader finds the definition of each store that it names. */
export function encodeStoreHistory({ storeNames, inputs, confirmations, definitions }: StoreHistory): MetadataEntry[] {
  return [
    ...definitions.map((definition): MetadataEntry => ({ key: ['store', definition.name], value: definition })),
    { key: ['release'], value: { storeNames, inputs, confirmations } },
  ]
}
