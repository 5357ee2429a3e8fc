import { hash } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import type { PartialValues } from '#common'
import { createWriteError } from '../errors.ts'

/** A row. The value of an unavailable column is undefined. */
export type Row = Record<string, any>

/** Returns the version 3 UUID of `bytes`, as Java's `UUID.nameUUIDFromBytes` does. */
function computeNameUuid(bytes: Buffer): string {
  const digest = hash('md5', bytes, 'buffer')
  digest[6] = (digest[6]! & 0x0f) | 0x30
  digest[8] = (digest[8]! & 0x3f) | 0x80
  return digest.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}

/** Creates a test for the forms in which the connector writes `placeholder` into a column of each type. */
export function createPlaceholderTest(placeholder: string): (raw: unknown) => boolean {
  const bytes = Buffer.from(placeholder)
  const map = { [placeholder]: placeholder }
  const texts = [
    placeholder,
    bytes.toString('base64'),
    bytes.toString('hex'),
    JSON.stringify(map),
    computeNameUuid(bytes),
  ]
  const isPlaceholder = (raw: any): boolean => {
    if (typeof raw === 'string') return texts.includes(raw)
    if (typeof raw !== 'object' || raw === null) return false
    if (Buffer.isBuffer(raw)) return raw.equals(bytes)
    if (!Array.isArray(raw)) return Object.hasOwn(raw, placeholder) && isDeepStrictEqual({ ...raw }, map)
    if (raw.length === 1 && isPlaceholder(raw[0])) return true
    return raw.length === bytes.length && raw.every((item, index) => Number(item) === bytes.readInt8(index))
  }
  return isPlaceholder
}

/** Returns the names of the unavailable columns of `row`. */
export function listUnavailableColumns(row: Row): string[] {
  return Object.keys(row).filter((name) => row[name] === undefined)
}

/** Fills the unavailable columns of a row from its previous version. */
export const partialRows: PartialValues<Row> = {
  isPartial(row) {
    for (const name in row) if (row[name] === undefined) return true
    return false
  },
  merge(row, previous) {
    const merged = { ...row }
    for (const name of listUnavailableColumns(row)) merged[name] = previous[name]
    return merged
  },
}

/** Like `partialRows`, but rejects an unavailable column that the previous version does not supply. */
export function createStrictPartialRows(serdeName: string): PartialValues<Row> {
  function throwUnavailableError(name: string): never {
    throw createWriteError(
      serdeName,
      `column "${name}" is an unchanged TOAST value, and the table has no previous row with it. Set REPLICA IDENTITY ` +
        "FULL and snapshot the table again, omit the column from columns, or set unavailableValues to 'allow'",
    )
  }
  return {
    ...partialRows,
    assertComplete(row) {
      for (const name of listUnavailableColumns(row)) throwUnavailableError(name)
    },
    guardMissingParts(row) {
      if (!partialRows.isPartial(row)) return row
      const guarded = { ...row }
      for (const name of listUnavailableColumns(row))
        Object.defineProperty(guarded, name, { get: () => throwUnavailableError(name) })
      return guarded
    },
  }
}
