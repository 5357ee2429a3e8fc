import type { Clock } from '#common'
import type { CacheBudget } from '#core/spi'

/** Which writes are sent to the changelog: none, the last one per key, or all. */
export type Logging = 'off' | 'last' | 'every'

/**
 * Which rows are omitted from the changelog if they are inserted and removed between two drains: none, those that
 * expire, or also those that are deleted.
 */
export type Omission = 'none' | 'expired' | 'deleted'

/** The source of row times: none, an optional argument of `put`, or a component of every key. */
export type Timing = 'none' | 'given' | 'inKey'

/** The constructor options of a table. */
export interface TableSetup {
  readonly budget: CacheBudget
  readonly clock: Clock
  readonly logging: Logging
  readonly timing: Timing
  readonly omission: Omission
}
