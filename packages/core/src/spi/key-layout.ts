import type { Serde, StreamPartitioner } from '#common'
import type { StoreBuilder } from './store.ts'

// Declarations that let `millrace savepoint restore` split a task. They are not part of `millrace/spi`.

const KEY_LAYOUT: unique symbol = Symbol.for('millrace.key-layout')
const VALUE_RELOCATOR: unique symbol = Symbol.for('millrace.value-relocator')
const PARTITIONS_BY_KEY: unique symbol = Symbol.for('millrace.partitions-by-key')

/**
 * Returns the partition that the serialized `key` has after the split in the repartition topic `topic`, which is named
 * without the application id. `partition` is the one that it had before.
 */
export type PartitionMapper = (topic: string, key: Buffer, partition: number) => number

/** Returns `value` with the partition numbers in it replaced. */
export type ValueRelocator = (key: Buffer, value: Buffer, mapPartition: PartitionMapper) => Buffer

/** Declares which record key owns each row of a store. */
export interface KeyLayout {
  /** The serde of the record key that `extractKey` returns. */
  readonly keySerde: Serde<any>
  /**
   * Returns the serialized record key inside `storeKey`, which is what the store's key serde wrote, without a window,
   * session or version. Default: all of `storeKey`.
   */
  readonly extractKey?: (storeKey: Buffer) => Buffer
  /** For a store whose values contain partition numbers. */
  readonly relocateValue?: ValueRelocator
}

/** Declares that each row of the store belongs to the key of the records that wrote it. A later call replaces `layout`. */
export function declareKeyLayout<B extends StoreBuilder<any, any>>(builder: B, layout: KeyLayout): B {
  return Object.assign(builder, { [KEY_LAYOUT]: layout })
}

/** Returns the layout from `declareKeyLayout`, if any. */
export function getKeyLayout(builder: StoreBuilder): KeyLayout | undefined {
  return (builder as { [KEY_LAYOUT]?: KeyLayout })[KEY_LAYOUT]
}

/** Declares that the values which `serde` writes to a repartition topic contain partition numbers. */
export function declareValueRelocator<S extends Serde<any>>(serde: S, relocate: ValueRelocator): S {
  return Object.assign(serde, { [VALUE_RELOCATOR]: relocate })
}

/** Returns the function from `declareValueRelocator`, if any. */
export function getValueRelocator(serializer: object): ValueRelocator | undefined {
  return (serializer as { [VALUE_RELOCATOR]?: ValueRelocator })[VALUE_RELOCATOR]
}

/** Declares that `partitioner` puts a record where the default partitioner puts its key, without the key's window. */
export function markKeyPartitioner(partitioner: StreamPartitioner): StreamPartitioner {
  return Object.assign(partitioner, { [PARTITIONS_BY_KEY]: true })
}

/** Whether `partitioner` was passed to `markKeyPartitioner`. */
export function isKeyPartitioner(partitioner: StreamPartitioner): boolean {
  return PARTITIONS_BY_KEY in partitioner
}
