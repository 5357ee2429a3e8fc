import { toJsonText } from '#serdes/internal'
import type { Terminal } from '../commands/shared/command.ts'
import type { OutputFormat } from '../commands/shared/options.ts'
import { escapeControlCharacters, formatTable } from '../text-format.ts'
import type { Decoded } from './decoding.ts'

const PAGE_ROWS = 200
const MAX_CELL_CHARACTERS = 2000

/** What a command prints of one record or entry. Its keys are the JSON output format. Undefined fields are omitted. */
export type OutputItem = Readonly<Record<string, unknown>>

/** Maps each column heading to the function that formats an item's cell. */
export type Columns = Readonly<Record<string, (item: any) => string | number>>

/** Formats `value` as single-line JSON, with terminal control characters escaped. */
export function formatJsonLine(value: unknown): string {
  return escapeControlCharacters(toJsonText(value))
}

/** A decoded key or value as the fields of an item: `key`, or `keyBytes` and `keyError`. */
export function createDecodedFields(name: 'key' | 'value', decoded: Decoded): OutputItem {
  return 'data' in decoded
    ? { [name]: decoded.data }
    : { [`${name}Bytes`]: decoded.bytes, [`${name}Error`]: decoded.cause }
}

/** Formats decoded `data`: a string unchanged, and any other value as JSON. */
export function formatData(data: unknown): string {
  return typeof data === 'string' ? data : data === null ? 'null' : toJsonText(data)
}

/** Creates the cell formatter for a field from `createDecodedFields`. */
export function createCellFormatter(name: 'key' | 'value'): (item: OutputItem) => string {
  const truncateText = (text: string): string =>
    text.length > MAX_CELL_CHARACTERS ? `${text.slice(0, MAX_CELL_CHARACTERS)}…` : text
  return (item) =>
    name in item
      ? truncateText(formatData(item[name]))
      : `${truncateText(`0x${item[`${name}Bytes`]}`)} (unreadable: ${item[`${name}Error`]})`
}

/** Formats `timeMs` as an ISO 8601 date, or as a number if it is negative or out of range. */
export function formatTimestamp(timeMs: number): string {
  return (timeMs >= 0 && new Date(timeMs).toJSON()) || String(timeMs)
}

/** Prints items incrementally in bounded memory: as a table, a JSON array, or JSON lines for an unbounded stream. */
export class Listing {
  private readonly terminal: Terminal
  private readonly format: OutputFormat | 'json-lines'
  private readonly columns: Columns
  private rows: (string | number)[][] = []
  private itemCount = 0

  constructor(terminal: Terminal, format: OutputFormat | 'json-lines', columns: Columns) {
    this.terminal = terminal
    this.format = format
    this.columns = columns
  }

  get count(): number {
    return this.itemCount
  }

  add(item: OutputItem): void {
    const isFirst = this.itemCount++ === 0
    if (this.format === 'json') this.terminal.print(`${isFirst ? '[' : ','}\n${formatJsonLine(item)}`)
    else if (this.format === 'json-lines') this.terminal.print(`${formatJsonLine(item)}\n`)
    else {
      if (isFirst) this.rows.push(Object.keys(this.columns))
      this.rows.push(Object.values(this.columns).map((formatCell) => escapeControlCharacters(String(formatCell(item)))))
      if (this.rows.length >= PAGE_ROWS) this.flush()
    }
  }

  /** Prints the rows that are buffered for computing column widths. */
  flush(): void {
    if (this.rows.length > 0) this.terminal.print(formatTable(this.rows))
    this.rows = []
  }

  /** Ends the output. In text format, prints `emptyMessage` if no item was added. */
  end(emptyMessage: string): void {
    this.flush()
    if (this.format === 'json') this.terminal.print(this.itemCount === 0 ? '[]\n' : '\n]\n')
    else if (this.format === 'text' && this.itemCount === 0) this.terminal.print(`${emptyMessage}\n`)
  }
}
