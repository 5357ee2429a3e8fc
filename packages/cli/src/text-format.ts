import { findNearestName } from '#common'
import { replaceControlCharacters } from '#core/internal'

export { quoteName, quoteNames, replaceControlCharacters } from '#core/internal'

/** Replaces terminal control characters in text from a record with JSON escapes. */
export function escapeControlCharacters(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

/** Returns a "Did you mean" hint for an unknown `name`, or an empty string if no candidate is close. */
export function formatSuggestion(name: string, knownNames: Iterable<string>): string {
  const nearest = findNearestName(name, knownNames)
  return nearest === undefined ? '' : ` Did you mean ${nearest}?`
}

/** Formats `rows` in aligned columns. Each line ends with a newline. */
export function formatTable(rows: readonly (readonly (string | number)[])[]): string {
  const cells = rows.map((row) => row.map((cell) => replaceControlCharacters(String(cell))))
  const widths = (cells[0] ?? []).map((_, i) => cells.reduce((maxWidth, row) => Math.max(maxWidth, row[i]!.length), 0))
  const formatRow = (row: string[]): string => row.map((cell, i) => cell.padEnd(widths[i]!)).join('  ')
  return cells.map((row) => `${formatRow(row).trimEnd()}\n`).join('')
}
