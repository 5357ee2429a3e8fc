import type { ManagedStore } from './store.ts'

/** The property that `supportsSortedRestore` reads on a built-in store. It is not part of `millrace/spi`. */
export const SUPPORTS_SORTED_RESTORE: unique symbol = Symbol.for('millrace.takes-key-order')

/** Whether restoring `store` in key order gives the same contents as in offset order, with fewer writes. */
export function supportsSortedRestore(store: ManagedStore): boolean {
  return (store as { [SUPPORTS_SORTED_RESTORE]?: boolean })[SUPPORTS_SORTED_RESTORE] === true
}

/** The property that `getBulkLoadState` reads on a built-in store. It is not part of `millrace/spi`. */
export const BULK_LOAD_STATE: unique symbol = Symbol.for('millrace.bulk-load-state')

/**
 * Whether a store is collecting restored records, to write them in key order at its next flush. One large load costs
 * less than several small ones. A `full` load has reached its limit of memory or disk space, and should be flushed.
 */
export type BulkLoadState = 'none' | 'open' | 'full'

/** Returns `none` for a custom store. */
export function getBulkLoadState(store: ManagedStore): BulkLoadState {
  return (store as { [BULK_LOAD_STATE]?: BulkLoadState })[BULK_LOAD_STATE] ?? 'none'
}
