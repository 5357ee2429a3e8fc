import type { Cell } from '../sql/cell.ts'

const NEEDS_ESCAPE = /["\\]/
const ESCAPED_CHARACTERS = /["\\]/g
const ELEMENT = /"((?:\\.|[^"\\])*)"|[^"{}[\],]+/gs

/** Returns the texts of the elements, at any depth, of an array literal or a JSON array. */
export function splitArrayText(text: string): string[] {
  return Array.from(text.matchAll(ELEMENT), ([element, quoted]) => quoted?.replace(/\\(.)/gs, '$1') ?? element.trim())
}

/** Formats `cells` as an array parameter. `pg` can too, but it escapes every cell, even a number, in two passes. */
export function formatArrayLiteral(cells: readonly Cell[]): string {
  if (cells.every((cell) => typeof cell === 'number')) return `{${cells.join(',')}}`
  if (cells.every((cell) => typeof cell === 'string' && !NEEDS_ESCAPE.test(cell))) return `{"${cells.join('","')}"}`
  return `{${cells.map(formatElement).join(',')}}`
}

function formatElement(cell: Cell): string {
  if (typeof cell === 'string') return `"${cell.replace(ESCAPED_CHARACTERS, '\\$&')}"`
  if (cell === null) return 'NULL'
  return typeof cell === 'object' ? `"\\\\x${cell.toString('hex')}"` : String(cell)
}
