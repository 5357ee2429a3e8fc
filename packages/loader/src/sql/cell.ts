import { isDate, isUint8Array } from 'node:util/types'
import { assertSerializable, createUnstorableError, stringifyLossless } from '../model/json.ts'

/** A parameter value that the PostgreSQL and SQLite drivers both accept. */
export type Cell = string | number | bigint | boolean | Buffer | null

const LONE_SURROGATE = /\p{Surrogate}/u

/** Converts `value` to a cell, independently of the column type. */
export function toPlainCell(value: unknown): Cell {
  switch (typeof value) {
    case 'string':
      // UTF-8 encoding would replace it with U+FFFD, so distinct keys could collide.
      if (LONE_SURROGATE.test(value)) throw createUnstorableError('A string with a lone surrogate')
      return value
    case 'number':
    case 'bigint':
    case 'boolean':
      return value
    case 'undefined':
      return null
    case 'object':
      if (value === null) return null
      if (isUint8Array(value)) return Buffer.from(value)
      if (!isDate(value)) return stringifyLossless(value)
      assertSerializable(value)
      return value.toISOString()
    default:
      throw createUnstorableError(`A ${typeof value}`)
  }
}
