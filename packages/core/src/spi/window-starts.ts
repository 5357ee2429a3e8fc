/** The key of `WindowStartScanner`'s method. */
export const SCAN_WINDOW_STARTS: unique symbol = Symbol.for('millrace.scan-window-starts')

/** A built-in window store, which can list windows without deserializing them. */
export interface WindowStartScanner<K> {
  /** Returns the starts that `fetch` would return, or with `reverse` those of `backwardFetch`. A null `key` selects all keys. */
  [SCAN_WINDOW_STARTS](key: K | null, fromMs: number, toMs: number, reverse: boolean): IteratorObject<number, undefined>
}
