import { copyInto, createDataView } from '#common'
import type { PairSorter } from '#core/internal'
import type { Row } from './engine.ts'
import type { SqliteFile } from './sqlite-file.ts'
import { SqliteFileBuilder } from './sqlite-file-builder.ts'
import { MAX_INLINE_BYTES } from './sqlite-schema.ts'

// One step takes a few milliseconds.
const ROWS_PER_STEP = 8192
const BYTES_PER_STEP = 1024 * 1024
const LOADED_ROWS_PER_BATCH = 256

/** A row of the sorter. Its entry follows its key in `block`, and `entryLength` is -1 for a deletion. */
interface LoadedRow {
  readonly block: Buffer
  readonly view: DataView
  readonly keyStart: number
  readonly keyLength: number
  readonly entryLength: number
}

const rowCopy = Buffer.alloc(MAX_INLINE_BYTES)
const rowCopyView = createDataView(rowCopy)

function compareKeys(key: Buffer, { block, keyStart, keyLength }: LoadedRow): number {
  for (let index = 0, end = Math.min(key.length, keyLength); index < end; index++) {
    const difference = key[index]! - block[keyStart + index]!
    if (difference !== 0) return difference
  }
  return key.length - keyLength
}

/** Builds a store file from a database's rows and a sorter's. The sorter's last row of a key replaces the stored one. */
export class SqliteFileMerger {
  /** The new file's row count minus the database's. It is final after the last step. */
  rowCountDelta = 0
  private readonly builder: SqliteFileBuilder
  private readonly sorter: PairSorter
  private readonly scan: (after: Row | undefined) => Row[]
  /** The database's next rows, in descending order. It is empty only at the end. */
  private storedRows: Row[]
  /** The rows that have been taken from the sorter, in descending order. */
  private readonly loadedRows: LoadedRow[] = []

  /** `scan` returns the database's rows that follow `after`, or none at the end. No row may have a time or be large. */
  constructor(path: string, file: SqliteFile, sorter: PairSorter, scan: (after: Row | undefined) => Row[]) {
    this.sorter = sorter
    this.scan = scan
    this.storedRows = scan(undefined).reverse()
    this.builder = new SqliteFileBuilder(path, file)
  }

  /** Writes some rows. Returns true when the file is complete and closed. */
  writeStep(): boolean {
    const { loadedRows, sorter } = this
    for (let count = 0, bytes = 0; count < ROWS_PER_STEP && bytes < BYTES_PER_STEP; count++) {
      if (loadedRows.length === 0 && !sorter.isEmpty) {
        // A batch yields no row if it has only replaced versions.
        count += LOADED_ROWS_PER_BATCH - this.takeLoadedRows()
        continue
      }
      const stored = this.storedRows.at(-1)
      const loaded = loadedRows.at(-1)
      if (stored && (!loaded || compareKeys(stored.key, loaded) < 0)) bytes += this.copyStoredRow(stored)
      else if (loaded) bytes += this.addLoadedRow(loaded, stored)
      else {
        this.builder.finish()
        return true
      }
    }
    return false
  }

  /** Deletes the file. */
  discard(): void {
    this.builder.discard()
  }

  /** Returns the row's size. */
  private copyStoredRow({ key, entry }: Row): number {
    copyInto(rowCopy, 0, key)
    copyInto(rowCopy, key.length, entry)
    this.builder.addRow(rowCopy, rowCopyView, 0, key.length, entry.length)
    this.popStoredRow()
    return key.length + entry.length
  }

  /** Returns the row's size. */
  private addLoadedRow(loaded: LoadedRow, stored: Row | undefined): number {
    const { block, view, keyStart, keyLength, entryLength } = loaded
    this.loadedRows.pop()
    if (stored && compareKeys(stored.key, loaded) === 0) {
      this.popStoredRow()
      this.rowCountDelta--
    }
    if (entryLength < 0) return keyLength
    this.builder.addRow(block, view, keyStart, keyLength, entryLength)
    this.rowCountDelta++
    return keyLength + entryLength
  }

  private popStoredRow(): void {
    const row = this.storedRows.pop()
    if (this.storedRows.length === 0) this.storedRows = this.scan(row).reverse()
  }

  /** Refills `loadedRows`, and returns its length. */
  private takeLoadedRows(): number {
    const { loadedRows, sorter } = this
    sorter.take('last', LOADED_ROWS_PER_BATCH, BYTES_PER_STEP, (block, view, keyStart, keyLength, entryLength) => {
      loadedRows.push({ block, view, keyStart, keyLength, entryLength })
    })
    return loadedRows.reverse().length
  }
}
