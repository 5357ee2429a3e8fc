import type { KeyValueIterator, ReadOnlyWindowStore, Windowed, WindowStore } from '#core'
import { SCAN_WINDOW_STARTS, type WindowStartScanner } from '#core/internal'
import type { Range, Row } from '../engine/engine.ts'
import { createSingleKeyRange, decodeTimedKey, encodeKeyBounds } from '../format/timed-key.ts'
import { createKeyLookup, type QueryMethods, selectFirstOrMerge, View } from '../partition/view.ts'
import { ALL_KEYS } from '../table/ranges.ts'
import { Scan } from '../table/scan.ts'
import type { WindowPartition } from './window-partition.ts'

/** The size of the key suffix in the store and in the changelog: the window's start and a sequence number. */
export const WINDOW_SUFFIX_BYTES = 12

/** The methods that interactive queries can call on a window store. */
export const WINDOW_QUERY_METHODS: QueryMethods<ReadOnlyWindowStore<unknown, unknown>> = {
  fetch: createKeyLookup(2, 3),
  backwardFetch: createKeyLookup(3),
  fetchAll: selectFirstOrMerge,
  backwardFetchAll: selectFirstOrMerge,
  all: selectFirstOrMerge,
  backwardAll: selectFirstOrMerge,
}

const getRowTime = (row: Row): number => row.time!

/** The processor-facing API of a window store. */
export class WindowView<K, V> extends View<WindowPartition<K, V>> implements WindowStore<K, V>, WindowStartScanner<K> {
  put(key: K, value: V | null, startMs: number): void {
    const { partition, access } = this
    access.assertWritable(this.name)
    partition.codec.checkTime(startMs, 'startMs')
    partition.write(
      this.serializeKey(key),
      partition.codec.serializeEntry(value, access, null, this.getChangelogTimestamp(startMs)),
      startMs,
    )
  }

  deleteThrough(startMs: number, maxRows?: number): boolean {
    return this.deleteRowsThrough(startMs, maxRows)
  }

  fetch(key: K, startMs: number): V | null
  fetch(key: K, fromMs: number, toMs: number): KeyValueIterator<number, V>
  fetch(low: K | null, high: K | null, fromMs: number, toMs: number): KeyValueIterator<Windowed<K>, V>
  fetch(...args: unknown[]): unknown {
    if (args.length <= 2) return this.fetchOne(args[0], args[1])
    return args.length === 3 ? this.scanKey(args, false) : this.scanKeyRange(args, false)
  }

  backwardFetch(key: K, fromMs: number, toMs: number): KeyValueIterator<number, V>
  backwardFetch(low: K | null, high: K | null, fromMs: number, toMs: number): KeyValueIterator<Windowed<K>, V>
  backwardFetch(...args: unknown[]): unknown {
    return args.length <= 3 ? this.scanKey(args, true) : this.scanKeyRange(args, true)
  }

  fetchAll(fromMs: number, toMs: number): KeyValueIterator<Windowed<K>, V> {
    return this.scanKeyRange([null, null, fromMs, toMs], false)
  }

  backwardFetchAll(fromMs: number, toMs: number): KeyValueIterator<Windowed<K>, V> {
    return this.scanKeyRange([null, null, fromMs, toMs], true)
  }

  all(): KeyValueIterator<Windowed<K>, V> {
    return this.fetchAll(Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY)
  }

  backwardAll(): KeyValueIterator<Windowed<K>, V> {
    return this.backwardFetchAll(Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY)
  }

  [SCAN_WINDOW_STARTS](
    key: K | null,
    fromMs: number,
    toMs: number,
    reverse: boolean,
  ): IteratorObject<number, undefined> {
    const times = this.clampToRetention(fromMs, toMs)
    const range =
      key === null
        ? { ...ALL_KEYS, times, ignoresEntries: true, reverse }
        : createSingleKeyRange(this.serializeKey(key), times, reverse, true)
    return new Scan(this.partition.table, range, getRowTime, 2)
  }

  private fetchOne(key: unknown, start: unknown): V | null {
    const partition = this.partition
    const startMs = partition.codec.checkTime(start, 'startMs')
    const entry = partition.windows.retainDuplicates
      ? partition.table.findFirst(this.createKeyRange(this.serializeKey(key), startMs, startMs, true))?.entry
      : partition.read(this.serializeKey(key), startMs)
    return entry ? partition.codec.readValue(entry, this.access) : null
  }

  private scanKey([key, from, to]: unknown[], reverse: boolean): KeyValueIterator<number, V> {
    const { table, codec } = this.partition
    return new Scan(table, this.createKeyRange(this.serializeKey(key), from, to, reverse), ({ entry, time }) => ({
      key: time!,
      value: codec.readValue(entry, this.access),
    }))
  }

  private scanKeyRange([low, high, from, to]: unknown[], reverse: boolean): KeyValueIterator<Windowed<K>, V> {
    const { table, codec, windows } = this.partition
    const lowBytes = this.serializeBound(low)
    const highBytes = this.serializeBound(high)
    // A range with `times` may use the time index, which reads the rows of all keys.
    const range =
      lowBytes && highBytes && Buffer.compare(lowBytes, highBytes) === 0
        ? this.createKeyRange(lowBytes, from, to, reverse)
        : { ...encodeKeyBounds(lowBytes, highBytes), times: this.clampToRetention(from, to), reverse }
    return new Scan(table, range, (row) => {
      const key = codec.readKey(decodeTimedKey(row.key, WINDOW_SUFFIX_BYTES), this.access)
      const end =
        windows.getWindowEnd?.(row.time!) ?? Math.min(row.time! + windows.windowSizeMs, Number.MAX_SAFE_INTEGER)
      return { key: { key, start: row.time!, end }, value: codec.readValue(row.entry, this.access) }
    })
  }

  private createKeyRange(bytes: Uint8Array, from: unknown, to: unknown, reverse: boolean): Range {
    return createSingleKeyRange(bytes, this.clampToRetention(from, to), reverse)
  }

  private clampToRetention(from: unknown, to: unknown): { fromMs: number; toMs: number } {
    const { codec, expiredThroughMs } = this.partition
    return {
      fromMs: Math.max(Math.ceil(codec.checkTimeBound(from)), expiredThroughMs + 1),
      toMs: Math.floor(codec.checkTimeBound(to)),
    }
  }
}
