/** The key of `KeyPinner`'s method. */
export const PIN_KEY: unique symbol = Symbol.for('millrace.pin-key')

/** A built-in store, which can serialize an object key once for consecutive calls. */
export interface KeyPinner {
  /** Declares that `key` is not mutated until the next call. Pass undefined to end that. */
  [PIN_KEY](key: unknown): void
}
