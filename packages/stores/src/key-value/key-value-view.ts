import type { Serializer } from '#common'
import type { IndexReader, KeyValue, KeyValueIterator, KeyValueStore, ReadOnlyKeyValueStore } from '#core'
import type { Range } from '../engine/engine.ts'
import { EMPTY, getPrefixUpperBound, getSuccessorKey } from '../format/bytes.ts'
import { encodeIndexRange } from '../indexes/index-key.ts'
import { getStoreKey } from '../indexes/secondary-indexes.ts'
import { createKeyLookup, type QueryMethods, selectFirstOrMerge, View } from '../partition/view.ts'
import { Scan } from '../table/scan.ts'
import type { KeyValuePartition } from './key-value-partition.ts'

/** The methods that interactive queries can call on a key-value store. */
export const KEY_VALUE_QUERY_METHODS: QueryMethods<
  ReadOnlyKeyValueStore<unknown, unknown> & Omit<IndexReader<unknown, unknown, any>, 'indexKeyTypes'>
> = {
  get: createKeyLookup(1),
  range: selectFirstOrMerge,
  reverseRange: selectFirstOrMerge,
  all: selectFirstOrMerge,
  reverseAll: selectFirstOrMerge,
  prefixScan: selectFirstOrMerge,
  indexScan: selectFirstOrMerge,
  indexRange: selectFirstOrMerge,
  reverseIndexRange: selectFirstOrMerge,
  approximateNumEntries: (counts: Iterable<number>) => [...counts].reduce((sum, count) => sum + count, 0),
}

/** The processor-facing API of a key-value store. */
export class KeyValueView<K, V> extends View<KeyValuePartition<K, V>> implements KeyValueStore<K, V> {
  get(key: K): V | null {
    return this.read(this.serializeKey(key))
  }

  put(key: K, value: V | null): void {
    this.access.assertWritable(this.name)
    this.partition.write(this.serializeKey(key), value, this.access)
  }

  putIfAbsent(key: K, value: V | null): V | null {
    this.access.assertWritable(this.name)
    const bytes = this.serializeKey(key)
    const existing = this.read(bytes)
    if (existing === null) this.partition.write(bytes, value, this.access)
    return existing
  }

  putAll(entries: Iterable<KeyValue<K, V | null>>): void {
    this.access.assertWritable(this.name)
    // As in Java, a null key fails the call before anything is written.
    const writes = Array.from(entries, ({ key, value }) => ({
      key: this.partition.codec.serializeKey(key, this.access),
      value,
    }))
    for (const { key, value } of writes) this.partition.write(key, value, this.access)
  }

  delete(key: K): V | null {
    this.access.assertWritable(this.name)
    const bytes = this.serializeKey(key)
    const existing = this.read(bytes)
    this.partition.write(bytes, null, this.access)
    return existing
  }

  range(low: K | null, high: K | null): KeyValueIterator<K, V> {
    return this.scanBetween(low, high, false)
  }

  reverseRange(low: K | null, high: K | null): KeyValueIterator<K, V> {
    return this.scanBetween(low, high, true)
  }

  all(): KeyValueIterator<K, V> {
    return this.scanBetween(null, null, false)
  }

  reverseAll(): KeyValueIterator<K, V> {
    return this.scanBetween(null, null, true)
  }

  prefixScan<P>(prefix: P, serializer?: Serializer<P>): KeyValueIterator<K, V> {
    const from = Buffer.from(this.partition.codec.serializeKey(prefix, this.access, serializer))
    return this.scan({ from, to: getPrefixUpperBound(from), reverse: false })
  }

  indexScan(index: string, prefix: unknown): KeyValueIterator<K, V> {
    if (prefix === null || prefix === undefined)
      throw this.partition.codec.createArgumentError('The prefix of indexScan must not be null.')
    return this.scanIndex(index, prefix, prefix, false)
  }

  indexRange(index: string, low: unknown, high: unknown): KeyValueIterator<K, V> {
    return this.scanIndex(index, low, high, false)
  }

  reverseIndexRange(index: string, low: unknown, high: unknown): KeyValueIterator<K, V> {
    return this.scanIndex(index, low, high, true)
  }

  approximateNumEntries(): number {
    return this.partition.table.count()
  }

  private read(key: Uint8Array): V | null {
    const entry = this.partition.read(key, this.access)
    return entry === null ? null : this.partition.codec.readValue(entry, this.access)
  }

  private scanBetween(low: K | null, high: K | null, reverse: boolean): KeyValueIterator<K, V> {
    const last = this.serializeBound(high)
    return this.scan({
      from: Buffer.from(this.serializeBound(low) ?? EMPTY),
      to: last && getSuccessorKey(last),
      reverse,
    })
  }

  private scan(range: Range): KeyValueIterator<K, V> {
    return new Scan(this.partition.table, range, ({ key, entry }) => this.readLiveRow(key, entry))
  }

  private scanIndex(index: string, low: unknown, high: unknown, reverse: boolean): KeyValueIterator<K, V> {
    const { partition } = this
    const positions = encodeIndexRange(low, high, index, { store: this.name })
    const { table, range } = partition.openIndexRange(index, positions, reverse)
    return new Scan(table, range, (row) => {
      // The entry may have been written after this page was read.
      if (table.get(row.key) === null) return undefined
      const key = getStoreKey(row)
      const entry = partition.table.get(key)
      return entry === null ? undefined : this.readLiveRow(key, entry)
    })
  }

  private readLiveRow(key: Buffer, entry: Buffer): KeyValue<K, V> | undefined {
    const { partition, access } = this
    if (!partition.isLive(entry, access)) return undefined
    return { key: partition.codec.readKey(key, access), value: partition.codec.readValue(entry, access) }
  }
}
