import type { StoreBuilder } from './store.ts'

const TABLE_STORE: unique symbol = Symbol.for('millrace.table-store')

/** Declares that the store holds a table's rows, so that it is complete only if it has seen all of the table's input. */
export function markTableStore(builder: StoreBuilder): StoreBuilder {
  return Object.assign(builder, { [TABLE_STORE]: true })
}

/** Whether `builder` was passed to `markTableStore`. */
export function isTableStore(builder: StoreBuilder): boolean {
  return TABLE_STORE in builder
}
