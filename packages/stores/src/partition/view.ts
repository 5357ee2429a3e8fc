import { InvalidStateStoreError } from '#common'
import type { WatermarkedStore } from '#core'
import { type KeyPinner, PIN_KEY } from '#core/internal'
import type { StoreAccess } from '#core/spi'
import { Scan } from '../table/scan.ts'
import type { Partition } from './partition.ts'

/** The base class of the typed store views. A view is one caller's handle to a partition. */
export abstract class View<P extends Partition> implements WatermarkedStore, KeyPinner {
  readonly name: string
  protected readonly partition: P
  protected readonly access: StoreAccess

  constructor(partition: P, access: StoreAccess) {
    this.name = partition.name
    this.partition = partition
    this.access = access
  }

  /** Calls `read` with this view's partition and access. */
  readPartition<T>(read: (partition: P, access: StoreAccess) => T): T {
    return read(this.partition, this.access)
  }

  watermark(): number {
    return this.partition.watermark()
  }

  raiseWatermark(timeMs: number): void {
    this.access.assertWritable(this.name)
    this.partition.raiseWatermark(this.partition.codec.checkTime(timeMs, 'watermark'))
  }

  [PIN_KEY](key: unknown): void {
    this.partition.codec.pinKey(key)
  }

  /** Returns whether `key` belongs in this partition, so that no other partition has it. */
  ownsKey(key: unknown, partitionCount: number): boolean {
    return this.partition.ownsKey(this.serializeKey(key), partitionCount)
  }

  /** The serialized key, valid until the next call. */
  protected serializeKey(key: unknown): Uint8Array {
    return this.partition.codec.serializeKeyToScratch(key, this.access)
  }

  /**
   * Returns the timestamp for a changelog record that is subject to retention. Before a task's first record the
   * timestamp is 0, which the broker would delete immediately, so `rowTimeMs` is used instead.
   */
  protected getChangelogTimestamp(rowTimeMs: number): number {
    const { timestamp, streamTimeMs } = this.access
    return timestamp === 0 && streamTimeMs < 0 ? Math.max(0, rowTimeMs) : timestamp
  }

  /** Implements `deleteThrough`, which logs tombstones. A row's key must determine its time. */
  protected deleteRowsThrough(timeMs: number, maxRows: number = Number.POSITIVE_INFINITY): boolean {
    const { table, codec } = this.partition
    this.access.assertWritable(this.name)
    const throughMs = Math.floor(codec.checkTimeBound(timeMs))
    if (!(maxRows >= 1)) throw codec.createArgumentError(`maxRows must be at least 1, not ${maxRows}.`)
    if (throughMs < table.earliestMs) return true
    return table.removeThrough(throughMs, codec.serializeEntry(null, this.access, null), Math.floor(maxRows))
  }

  /** The serialized bound of a range, or null. */
  protected serializeBound(key: unknown): Uint8Array | null {
    return this.partition.codec.serializeBound(key, this.access)
  }
}

type Method = (...args: unknown[]) => unknown

/** Combines the lazily computed results of all partitions. It may stop iterating early. */
export interface Combiner {
  (results: Iterable<any>): unknown
  /** The argument counts with which the method reads one key, its first argument. */
  readonly keyLookupArities?: readonly number[]
}

/** Returns the first non-null result of a key lookup, or the ordered merge of scans. */
export const selectFirstOrMerge: Combiner = (results) => {
  const scans: Scan<unknown>[] = []
  for (const result of results) {
    if (result instanceof Scan) scans.push(result)
    else if (result !== null) return result
  }
  return scans.length === 0 ? null : Scan.merge(scans)
}

/** Like `selectFirstOrMerge`, for a method that reads one key if it gets any of these numbers of arguments. */
export function createKeyLookup(...keyLookupArities: number[]): Combiner {
  return Object.assign((results: Iterable<any>) => selectFirstOrMerge(results), { keyLookupArities })
}

/** Maps each read method of a store kind to the function that combines the partitions' results. */
export type QueryMethods<Q> = Readonly<Record<Exclude<keyof Q, 'name'>, Combiner>>

/**
 * Creates a read-only store whose methods query the partitions that are hosted at the time of each call. A key lookup
 * throws if it finds nothing and the key may be in another of the `getPartitionCount()` partitions.
 */
export function createMergedView<Q>(
  name: string,
  queryMethods: QueryMethods<Q>,
  partitions: () => readonly object[],
  getPartitionCount?: () => number,
): Q {
  function runQuery(method: string, combine: Combiner, args: unknown[]): unknown {
    const views = partitions() as readonly (View<Partition> & Record<string, Method>)[]
    if (views.length === 0) {
      const message = 'This instance hosts no partition of the store. Query the instance that hosts the key.'
      throw new InvalidStateStoreError('STORE_CLOSED', message, { store: name })
    }
    let isFound = false
    const result = combine(
      views.values().map((view) => {
        const partitionResult = view[method]!(...args)
        isFound ||= partitionResult instanceof Scan ? partitionResult.hasNext() : partitionResult !== null
        return partitionResult
      }),
    )
    if (isFound || !combine.keyLookupArities?.includes(args.length)) return result
    const partitionCount = getPartitionCount?.() ?? 0
    if (views.length >= partitionCount || views.some((view) => view.ownsKey(args[0], partitionCount))) return result
    const message =
      'The key may be on another instance. Use remoteQueries, or find its partition with queryMetadataForKey and ' +
      'pass that to store().'
    throw new InvalidStateStoreError('STORE_MOVED', message, { store: name })
  }
  const methods = Object.entries<Combiner>(queryMethods).map(([method, combine]) => [
    method,
    (...args: unknown[]) => runQuery(method, combine, args),
  ])
  return { name, ...Object.fromEntries(methods) }
}
