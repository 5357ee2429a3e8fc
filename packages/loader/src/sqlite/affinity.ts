import { type Cell, toPlainCell } from '../sql/cell.ts'
import { createChangedValueError, isRoundedByDouble } from '../sql/decimals.ts'

// SQLite may print no more digits than this when it converts a float to text.
const PRINTED_DIGITS = 15

function isInt64Text(cell: Cell): boolean {
  return (
    typeof cell === 'string' && /^\s*[+-]?\d{1,19}\s*$/.test(cell) && BigInt.asIntN(64, BigInt(cell)) === BigInt(cell)
  )
}

function toTextCell(value: unknown): Cell {
  const needsAllDigits = Number.isFinite(value) && Number((value as number).toPrecision(PRINTED_DIGITS)) !== value
  return needsAllDigits ? String(value) : toPlainCell(value)
}

/** Returns the encoder for a column of `declaredType`. It throws for a value that the type's affinity would round. */
export function createCellEncoder(declaredType: string): (value: unknown) => Cell {
  const isInteger = /INT/i.test(declaredType)
  if (!isInteger && /CHAR|CLOB|TEXT/i.test(declaredType)) return toTextCell
  if (!isInteger && /BLOB|^(ANY)?$/i.test(declaredType)) return toPlainCell
  const isReal = !isInteger && /REAL|FLOA|DOUB/i.test(declaredType)
  return (value) => {
    const cell = toPlainCell(value)
    const isStoredAsInteger = !isReal && (typeof cell === 'bigint' || isInt64Text(cell))
    if (!isStoredAsInteger && isRoundedByDouble(cell)) throw createChangedValueError(declaredType)
    return cell
  }
}
