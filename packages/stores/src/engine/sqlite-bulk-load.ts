import { dirname } from 'node:path'
import { createBufferView } from '#common'
import { PairSorter } from '#core/internal'
import type { BulkLoad, Change, Row } from './engine.ts'
import { BUILD_SUFFIX, type SqliteFile } from './sqlite-file.ts'
import { SqliteFileMerger } from './sqlite-file-merger.ts'
import { MAX_INLINE_BYTES } from './sqlite-schema.ts'

const MIN_MEMORY_BYTES = 512 * 1024
const MAX_RUN_BYTES = 4 * 1024 * 1024
const BLOCK_BYTES = 8 * 1024
// One step takes a few milliseconds.
const INSERTED_ROWS_PER_STEP = 2048
const BYTES_PER_STEP = 1024 * 1024
/** The approximate size of a row in a page, apart from its key and entry. */
const ROW_OVERHEAD_BYTES = 14
/** Up to this ratio of the file's size to the load's, copying the file's rows costs less than inserting the load's. */
const MAX_REBUILT_SIZE_RATIO = 3

/** The engine that a load writes to. */
export interface BulkLoadTarget {
  readonly file: SqliteFile & { readonly path: string }
  /** Returns whether the file has at most `maxBytes`, and only rows that a `SqliteFileBuilder` can write. */
  canRebuild(maxBytes: number): boolean
  /** Returns the next rows in key order, or none at the end. */
  scan(after: Row | undefined): Row[]
  write(changes: readonly Change[]): number
  /** Takes ownership of the built file, which replaces the database at the next commit. */
  openBuiltFile(): void
}

/**
 * Sorts rows in a temporary file, so that the write touches each page of the database once. A database that is not much
 * larger than the load is instead merged with it into a new file, which is built page by page.
 */
export class SqliteBulkLoad implements BulkLoad {
  isWriting = false
  private readonly target: BulkLoadTarget
  private readonly sorter: PairSorter
  private hasLargeRows = false
  private addedBytes = 0
  private merger: SqliteFileMerger | undefined
  private rowCountDelta = 0

  constructor(memoryBytes: number, target: BulkLoadTarget) {
    this.target = target
    const runBytes = Math.min(MAX_RUN_BYTES, Math.max(MIN_MEMORY_BYTES, memoryBytes) / 2)
    this.sorter = new PairSorter(dirname(target.file.path), {
      runBytes,
      blockBytes: BLOCK_BYTES,
      mergeBytes: 4 * runBytes,
    })
  }

  get isFull(): boolean {
    return this.sorter.isFull
  }

  add(key: Uint8Array, entry: Uint8Array | null): void {
    const rowBytes = key.length + (entry === null ? 0 : entry.length)
    if (entry !== null && rowBytes > MAX_INLINE_BYTES) this.hasLargeRows = true
    this.addedBytes += rowBytes + ROW_OVERHEAD_BYTES
    this.sorter.add(key, entry)
  }

  writeStep(): number | undefined {
    const { target } = this
    if (!this.isWriting && !this.hasLargeRows && target.canRebuild(MAX_REBUILT_SIZE_RATIO * this.addedBytes))
      this.merger = new SqliteFileMerger(target.file.path + BUILD_SUFFIX, target.file, this.sorter, target.scan)
    this.isWriting = true
    if (this.merger) return this.mergeStep(this.merger)
    this.insertStep()
    return this.sorter.isEmpty ? this.rowCountDelta : undefined
  }

  close(): void {
    this.sorter.close()
    this.merger?.discard()
  }

  private mergeStep(merger: SqliteFileMerger): number | undefined {
    if (!merger.writeStep()) return undefined
    this.target.openBuiltFile()
    this.merger = undefined
    return merger.rowCountDelta
  }

  private insertStep(): void {
    const changes: Change[] = []
    this.sorter.take(
      'last',
      INSERTED_ROWS_PER_STEP,
      BYTES_PER_STEP,
      (block, _view, keyStart, keyLength, entryLength) => {
        const start = block.byteOffset + keyStart
        const key = createBufferView(block.buffer, start, keyLength)
        const entry = entryLength < 0 ? null : createBufferView(block.buffer, start + keyLength, entryLength)
        changes.push({ key, entry, time: null })
      },
    )
    this.rowCountDelta += this.target.write(changes)
  }
}
