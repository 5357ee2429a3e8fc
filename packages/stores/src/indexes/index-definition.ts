import { hash } from 'node:crypto'
import { type ErrorPlace, StoreError } from '#common'
import type { IndexKeySelector } from '#core'
import { createInvalidStoreError } from '../suppliers.ts'

/** Options of a secondary index. */
export interface IndexOptions {
  /**
   * The index is rebuilt when this value or the source text of its function changes. Change it when the function's
   * results change for another reason, such as an edit of a function that it calls.
   */
  readonly version?: string | number | undefined
}

/** A secondary index of a key-value store. */
export interface IndexDefinition {
  readonly name: string
  readonly selectKey: IndexKeySelector<any, any>
  /** A hash of the source text of `selectKey` and of the version. */
  readonly fingerprint: string
}

/** Validates the arguments of `withIndex`. */
export function createIndexDefinition(
  store: string,
  name: string,
  selectKey: IndexKeySelector<any, any>,
  options: IndexOptions,
): IndexDefinition {
  if (typeof name !== 'string' || !/^[\w.-]{1,200}$/.test(name))
    throw createInvalidStoreError(store, 'An index name must have 1 to 200 characters from a-z A-Z 0-9 . _ -.')
  if (typeof selectKey !== 'function')
    throw createInvalidStoreError(store, `Index "${name}" needs a function that returns an entry's index key.`)
  if (typeof options !== 'object' || !['undefined', 'string', 'number'].includes(typeof options?.version))
    throw createInvalidStoreError(store, `The options of index "${name}" must be { version }, a string or a number.`)
  const fingerprint = hash('sha256', JSON.stringify([String(selectKey), options?.version])).slice(0, 16)
  return { name, selectKey, fingerprint }
}

/** Returns the number of the index `name` within `definitions`. Throws if there is none. */
export function findIndexNumber(definitions: readonly IndexDefinition[], name: string, location: ErrorPlace): number {
  const indexNumber = definitions.findIndex((definition) => definition.name === name)
  if (indexNumber >= 0) return indexNumber
  const names = definitions.map((definition) => definition.name).join(', ') || 'none'
  throw new StoreError('INVALID_STORE_ARGUMENT', `The store has no such index. Its indexes: ${names}.`, location)
}
