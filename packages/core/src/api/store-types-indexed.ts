import type { KeyValueIterator } from './store-types.ts'

/**
 * One component of an index key. Numbers and bigints sort numerically, and strings by their UTF-8 bytes. Booleans sort
 * before numbers and bigints, and those before strings.
 */
export type IndexKeyPart = string | number | bigint | boolean

/** The key of an entry in a secondary index. Tuples sort by their first component, then by the second, and so on. */
export type IndexKey = IndexKeyPart | readonly IndexKeyPart[]

/** An index key of type `T`, or one or more leading components of it. */
export type IndexKeyPrefix<T> = T extends readonly [...infer Leading, unknown]
  ? Readonly<T> | IndexKeyPrefix<Leading> | T[0]
  : T extends readonly []
    ? never
    : T

/**
 * Computes an entry's index key, or null or undefined to leave the entry out of the index. It must depend only on its
 * arguments, which are deserialized from the stored bytes.
 */
export type IndexKeySelector<K, V, T extends IndexKey = IndexKey> = (value: V, key: K) => T | null | undefined

/**
 * Scans the secondary indexes of a key-value store. `I` maps each index's name to the type of its keys. Entries are
 * ordered by index key and then by serialized key. An entry that is written during a scan may appear again under its
 * new index key.
 */
export interface IndexReader<K, V, I> {
  /** Scans the entries whose index key equals `prefix`, or is a tuple that starts with its components. */
  indexScan<N extends keyof I & string>(index: N, prefix: IndexKeyPrefix<I[N]>): KeyValueIterator<K, V>
  /** Scans a range of index keys. A bound includes all tuples that start with it, and null means no bound. */
  indexRange<N extends keyof I & string>(
    index: N,
    low: IndexKeyPrefix<I[N]> | null,
    high: IndexKeyPrefix<I[N]> | null,
  ): KeyValueIterator<K, V>
  /** The rows of `indexRange`, in reverse order. */
  reverseIndexRange<N extends keyof I & string>(
    index: N,
    low: IndexKeyPrefix<I[N]> | null,
    high: IndexKeyPrefix<I[N]> | null,
  ): KeyValueIterator<K, V>
  /** Exists only in the type. */
  readonly indexKeyTypes?: I
}
