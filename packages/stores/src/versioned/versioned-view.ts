import {
  PUT_RETURN_CODE_NOT_PUT,
  type ReadOnlyVersionedKeyValueStore,
  type VersionedKeyValueStore,
  type VersionedRecord,
} from '#core'
import { getEntryTimestamp } from '../format/entry.ts'
import { createKeyLookup, type QueryMethods, View } from '../partition/view.ts'
import type { VersionedPartition } from './versioned-partition.ts'

/** The `asOfMs` value that selects a key's latest version. */
export const LATEST: number = Number.MAX_SAFE_INTEGER

/** The methods that interactive queries can call on a versioned store. */
export const VERSIONED_QUERY_METHODS: QueryMethods<ReadOnlyVersionedKeyValueStore<unknown, unknown>> = {
  get: createKeyLookup(1, 2),
}

/** The processor-facing API of a versioned store. */
export class VersionedView<K, V> extends View<VersionedPartition<K, V>> implements VersionedKeyValueStore<K, V> {
  get(key: K, asOfMs: number = LATEST): VersionedRecord<V> | null {
    const codec = this.partition.codec
    const entry = this.partition.read(this.serializeKey(key), Math.floor(codec.checkTimeBound(asOfMs)))
    return entry === null ? null : { value: codec.readValue(entry, this.access), timestamp: getEntryTimestamp(entry) }
  }

  put(key: K, value: V | null, timestamp: number): number {
    const { partition, access } = this
    access.assertWritable(this.name)
    partition.codec.checkTimestamp(timestamp)
    return partition.write(this.serializeKey(key), partition.codec.serializeEntry(value, access, null, timestamp))
  }

  delete(key: K, timestamp: number): VersionedRecord<V> | null {
    const existing = this.get(key, timestamp)
    return this.put(key, null, timestamp) === PUT_RETURN_CODE_NOT_PUT ? null : existing
  }
}
