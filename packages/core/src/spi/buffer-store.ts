import type { StoreBuilder } from './store.ts'

const IS_BUFFER: unique symbol = Symbol.for('millrace.is-buffer')

/** Declares that a key-value store omits a row from its changelog if it is inserted and deleted between two commits. */
export function markBufferStore<B extends StoreBuilder<any, any>>(builder: B): B {
  return Object.assign(builder, { [IS_BUFFER]: true })
}

/** Whether `builder` was passed to `markBufferStore`. */
export function isBufferStore(builder: StoreBuilder<any, any>): boolean {
  return IS_BUFFER in builder
}
