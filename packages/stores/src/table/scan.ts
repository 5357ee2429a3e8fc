import { cloneBytes } from '#common'
import { getRowBytes, isFullPage, type Range, type Row } from '../engine/engine.ts'
import { compareRows } from './ranges.ts'
import type { Table } from './table.ts'

const FIRST_PAGE_ROWS = 4
const MAX_PAGE_ROWS = 512
const PAGE_BYTES = 256 * 1024

/** Deserializes a row, or returns undefined to skip it. */
export type RowReader<T> = (row: Row) => T | undefined

/** A paginated iterator over a range. No cursor stays open between pages, so it does not need to be closed. */
export class Scan<T> extends Iterator<T, undefined> {
  private readonly table: Table
  private range: Range
  private readonly read: RowReader<T>
  private rows: Row[] = []
  private index = 0
  private isLastPage = false

  constructor(table: Table, range: Range, read: RowReader<T>, firstPageRows: number = FIRST_PAGE_ROWS) {
    super()
    this.table = table
    this.range = range
    this.read = read
    this.loadPage(undefined, firstPageRows)
    // Most scans of one key have one page, and need no copy of their bounds.
    if (range.isSingleKey && !this.isLastPage)
      this.range = { ...range, from: cloneBytes(range.from), to: range.to && cloneBytes(range.to) }
  }

  /** Merges the scans of one range in several partitions, keeping their order. */
  static *merge<T>(scans: readonly Scan<T>[]): Generator<T, undefined> {
    // Sorted so that the scan with the next row is last.
    const queue: Scan<T>[] = []
    const enqueue = (scan: Scan<T>): void => {
      if (!scan.peek()) return
      let low = 0
      for (let high = queue.length; low < high;) {
        const middle = (low + high) >> 1
        if (scan.isBefore(queue[middle]!)) low = middle + 1
        else high = middle
      }
      queue.splice(low, 0, scan)
    }
    scans.forEach(enqueue)
    for (let scan = queue.pop(); scan; scan = queue.pop()) {
      const value = scan.read(scan.rows[scan.index++]!)
      if (value !== undefined) yield value
      enqueue(scan)
    }
  }

  next(): IteratorResult<T, undefined> {
    for (let row = this.peek(); row; row = this.peek()) {
      this.index++
      const value = this.read(row)
      if (value !== undefined) return { done: false, value }
    }
    return { done: true, value: undefined }
  }

  /** Returns whether a row follows, even one that the reader will skip. */
  hasNext(): boolean {
    return this.peek() !== undefined
  }

  private peek(): Row | undefined {
    if (this.index === this.rows.length && !this.isLastPage) {
      const bytes = this.rows.reduce((sum, row) => sum + getRowBytes(row), 0)
      const maxRowsBySize = Math.ceil((this.rows.length * PAGE_BYTES) / bytes)
      this.loadPage(this.rows.at(-1), Math.min(MAX_PAGE_ROWS, this.rows.length * 4, maxRowsBySize))
    }
    return this.rows[this.index]
  }

  private loadPage(after: Row | undefined, limit: number): void {
    this.rows = this.table.readPage(this.range, after, limit)
    this.index = 0
    this.isLastPage = !isFullPage(this.rows, limit)
  }

  private isBefore(other: Scan<T>): boolean {
    return compareRows(this.range, this.rows[this.index]!, other.rows[other.index]!) < 0
  }
}
