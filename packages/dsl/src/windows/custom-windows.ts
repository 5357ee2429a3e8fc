/** A span of event time. It includes its start and excludes its end. */
export interface TimeWindow {
  readonly start: number
  readonly end: number
}

/**
 * Custom windows for `windowedBy`. A window is identified by its start, so all calls must agree on the end that belongs
 * to a start. Windows may overlap and leave gaps, but one that starts later must not end earlier. A record that falls
 * in a gap advances the clock, and is skipped as `no_window`. No window starts before 1970.
 *
 * @example
 * ```ts
 * import type { Windows } from 'millrace/dsl'
 *
 * // The first 15 minutes of each hour.
 * const quarters: Windows = {
 *   sizeMs: 900_000,
 *   graceMs: 0,
 *   windowsFor(timestamp) {
 *     const start = timestamp - (timestamp % 3_600_000)
 *     return timestamp < start + 900_000 ? [{ start, end: start + 900_000 }] : []
 *   },
 * }
 * ```
 */
export interface Windows {
  /** The usual length of a window. The store's own queries show each window with this length. */
  readonly sizeMs: number
  /** How long after its end a window accepts records. */
  readonly graceMs: number
  /** Returns all windows that contain `timestamp`, ordered by start. It is also called for times without a record. */
  windowsFor(timestamp: number): readonly TimeWindow[]
}
