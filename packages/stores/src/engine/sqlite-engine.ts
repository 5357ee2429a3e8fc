import { ScratchBuffer } from '#common'
import { EMPTY, getSuccessorKey } from '../format/bytes.ts'
import { computeChecksum, computeRowChecksum } from './checksum.ts'
import {
  type BulkLoad,
  type Change,
  type DeletedKeys,
  type Engine,
  isFullPage,
  type Range,
  type Row,
} from './engine.ts'
import { KeyFilter } from './key-filter.ts'
import { SqliteBulkLoad } from './sqlite-bulk-load.ts'
import { SqliteConnection } from './sqlite-connection.ts'
import { createCorruptionError, PAGE_BYTES, removeFiles, type SqliteFile, translateSqliteError } from './sqlite-file.ts'
import { SqliteRowReader } from './sqlite-row-reader.ts'
import { computeStateChecksum, MAX_INLINE_BYTES } from './sqlite-schema.ts'
import {
  type BatchSql,
  CREATE_TRIGGERS,
  DELETE,
  EXPIRY,
  FIND_UNBUILDABLE_CONTENTS,
  getScanSql,
  INSERT,
  KEY_NEIGHBORS,
  LOOKUP,
  ROWS_PER_STATEMENT,
  TIME_NEIGHBORS,
  WRITE_LARGE_ENTRY,
} from './sqlite-statements.ts'

const MERGED_ROWS_PER_PAGE = 512
const MIN_FREE_PAGES = 64
/** Releasing a page may relocate another, so a large file is shrunk over several commits. */
const MAX_VACUUMED_PAGES = 4096
// Estimated memory for a connection's statements, WAL index and lookaside pool. Significant with hundreds of files.
const CONNECTION_BYTES = 96 * 1024

/** A position in the time index. Every number sorts before every blob, so the key 0 precedes all keys. */
type TimePosition = readonly [time: number, key: Buffer | 0]

const keyScratch = new ScratchBuffer()

function* decodeHexKeys(hexKeys: readonly string[]): Generator<Uint8Array> {
  for (const hex of hexKeys) {
    const key = keyScratch.take(hex.length / 2)
    key.write(hex, 'hex')
    yield key
  }
}

/** Rows in one SQLite database. A transaction stays open from the first write or lookup until `commit`. */
export class SqliteEngine implements Engine {
  needsVacuum = false
  private readonly file: SqliteFile
  private readonly connection: SqliteConnection
  private readonly reader: SqliteRowReader
  private readonly keyFilter = new KeyFilter((from, consume) => this.reader.scanKeys(from, consume))
  /** Asking the addon would add a sixth to a lookup. After a failure it is stale until `rollback` or `close`. */
  private isInTransaction = false
  /** False if the triggers may be missing, which includes after a rollback of their creation. */
  private hasTriggers = false

  constructor(file: SqliteFile) {
    this.file = file
    this.connection = new SqliteConnection(file, () => {
      this.resetTransactionState()
      this.needsVacuum = false
    })
    this.reader = new SqliteRowReader(this.connection, file)
  }

  get(key: Uint8Array): Buffer | null {
    if (this.keyFilter.excludes(key)) return null
    // Outside a transaction, each query would start its own.
    this.begin()
    const row = this.connection.prepareQuery(LOOKUP).get(key) as
      | [entry: unknown, time: number | null, crc: number]
      | undefined
    if (row) return this.reader.readEntry(key, row[0], row[1], row[2])
    this.reader.verifyNeighbors(KEY_NEIGHBORS, key, key)
    this.keyFilter.recordMiss()
    return null
  }

  write(changes: readonly Change[]): number {
    const inserted: unknown[] = []
    const deleted: unknown[] = []
    this.begin()
    for (const { key, entry, time } of changes) {
      if (entry !== null) this.keyFilter.add(key)
      if (entry === null) deleted.push(key)
      else if (key.length + entry.length <= MAX_INLINE_BYTES)
        inserted.push(key, entry, time, computeRowChecksum(key, entry, time))
      else {
        const reference = this.writeLargeEntry(key, entry)
        inserted.push(key, reference, time, computeRowChecksum(key, Buffer.from(reference), time))
      }
    }
    this.connection.updatedRowCount = 0
    const deletedRows = this.runBatches(DELETE, deleted)
    return this.runBatches(INSERT, inserted) - this.connection.updatedRowCount - deletedRows
  }

  scan(range: Range, after: Row | undefined, limit: number): Row[] {
    const { times, reverse } = range
    if (!times) {
      const from = after && !reverse ? getSuccessorKey(after.key) : range.from
      const to = after && reverse ? after.key : range.to
      const rows = this.reader.readRows(
        getScanSql('keys', to !== null, reverse),
        to ? [from, to, limit] : [from, limit],
      )
      const lastKey = rows.at(-1)?.key
      if (reverse) this.reader.verifyNeighbors(KEY_NEIGHBORS, lastKey ?? to ?? from, to)
      else this.reader.verifyNeighbors(KEY_NEIGHBORS, from, lastKey ? getSuccessorKey(lastKey) : from)
      return rows
    }
    const rows = after ? this.scanTimeIndex(range, 'sameTime', [after.time!, after.key], limit) : []
    if (isFullPage(rows, limit)) return rows
    const fromMs = after && !reverse ? after.time! + 1 : times.fromMs
    const toMs = after && reverse ? after.time! - 1 : times.toMs
    return rows.concat(this.scanTimeIndex(range, 'times', [fromMs, toMs], limit - rows.length))
  }

  deleteThrough(timeMs: number, limit: number): number {
    this.reader.verifyNeighbors(TIME_NEIGHBORS, timeMs + 1, 0, timeMs + 1, 0)
    const last = this.connection.prepareQuery(EXPIRY.nthEarliest).get(timeMs, limit - 1)
    this.begin()
    if (!last) return this.connection.prepareStatement(EXPIRY.throughTime).run(timeMs).changes
    return this.connection.prepareStatement(EXPIRY.throughRow).run(last).changes
  }

  takeThrough(timeMs: number, limit: number): DeletedKeys {
    // A Buffer for each key would cost more than deleting its row.
    const hexKeyList = this.connection.queryScalar(EXPIRY.listEarliest, timeMs, limit) as string | null
    if (hexKeyList === null) return []
    const keys = hexKeyList.split(',')
    if (this.deleteThrough(timeMs, limit) === keys.length)
      return Object.assign(decodeHexKeys(keys), { length: keys.length })
    throw createCorruptionError('the time index does not match the rows', this.file.location)
  }

  count(): number {
    return this.connection.queryScalar('SELECT count(*) FROM entries') as number
  }

  beginBulkLoad(memoryBytes: number): BulkLoad | undefined {
    const { path, timed } = this.file
    if (path === undefined || timed) return undefined
    return new SqliteBulkLoad(memoryBytes, {
      file: { ...this.file, path },
      canRebuild: (maxBytes) =>
        !this.connection.usesBuiltFile &&
        (this.connection.queryScalar('PRAGMA page_count') as number) * PAGE_BYTES <= maxBytes &&
        this.connection.queryScalar(FIND_UNBUILDABLE_CONTENTS) === undefined,
      scan: (after) => this.scan({ from: EMPTY, to: null, reverse: false }, after, MERGED_ROWS_PER_PAGE),
      write: (changes) => this.write(changes),
      openBuiltFile: () => this.connection.openBuiltFile(),
    })
  }

  writeSpill(index: number, chunk: Buffer): void {
    this.begin()
    this.connection
      .prepareStatement('INSERT INTO spill VALUES (?, ?, ?)')
      .run(index, computeChecksum(EMPTY, chunk), chunk)
  }

  readSpill(index: number): Buffer {
    const [chunk, crc] = (this.connection.prepareQuery('SELECT chunk, crc FROM spill WHERE id = ?').get(index) ??
      []) as unknown[]
    return this.reader.verifyBlob(EMPTY, chunk, crc)
  }

  deleteSpill(index: number): void {
    this.connection.prepareStatement('DELETE FROM spill WHERE id = ?').run(index)
  }

  readState(): string | undefined {
    this.needsVacuum = this.hasExcessFreePages()
    const [json, crc] = (this.connection.prepareQuery('SELECT json, crc FROM state').get() ?? []) as unknown[]
    if (typeof json === 'string' && computeStateChecksum(json) === crc) return json
    if (json === undefined && this.connection.queryScalar('SELECT 1 FROM entries') === undefined) return undefined
    throw createCorruptionError('its state row is missing or does not match its checksum', this.file.location)
  }

  commit(state: string): void {
    this.begin()
    this.connection
      .prepareStatement('INSERT OR REPLACE INTO state VALUES (0, ?, ?)')
      .run(state, computeStateChecksum(state))
    const shouldVacuum = this.hasExcessFreePages()
    if (shouldVacuum) this.connection.execute(`PRAGMA incremental_vacuum(${MAX_VACUUMED_PAGES})`)
    this.needsVacuum = shouldVacuum && this.hasExcessFreePages()
    this.connection.prepareStatement('COMMIT').run()
    this.isInTransaction = false
    if (shouldVacuum || this.connection.usesBuiltFile) this.connection.execute('PRAGMA wal_checkpoint(TRUNCATE)')
    if (this.connection.usesBuiltFile) this.connection.installBuiltFile()
  }

  rollback(): void {
    if (this.connection.usesBuiltFile) this.close()
    this.resetTransactionState()
    this.connection.rollback()
  }

  wipe(): void {
    this.close()
    if (this.file.path !== undefined) removeFiles(this.file.path)
  }

  setCacheSize(bytes: number): number {
    if (this.file.path === undefined) return 0
    this.connection.setCacheSize(Math.ceil(bytes / 1024))
    this.keyFilter.maxBytes = bytes / 4
    return bytes + this.keyFilter.usedBytes + CONNECTION_BYTES
  }

  getDiskBytes(): number {
    return this.connection.getDiskBytes()
  }

  translateError(thrown: unknown): Error {
    return translateSqliteError(thrown, this.file)
  }

  close(): void {
    this.connection.close()
  }

  private resetTransactionState(): void {
    // The filter lacks the keys that were deleted before it was built, which a rollback may restore.
    this.keyFilter.reset()
    this.hasTriggers = false
    this.isInTransaction = false
  }

  private begin(): void {
    if (this.isInTransaction) return
    if (!this.hasTriggers && this.connection.queryScalar('SELECT 1 FROM large_entries')) this.createTriggers()
    this.connection.prepareStatement('BEGIN').run()
    this.isInTransaction = true
  }

  private createTriggers(): void {
    this.connection.execute(CREATE_TRIGGERS)
    this.hasTriggers = true
  }

  /** A store of constant size reuses its free pages, so they are released only above a threshold. */
  private hasExcessFreePages(): boolean {
    const freePages = this.connection.queryScalar('PRAGMA freelist_count') as number
    return freePages >= MIN_FREE_PAGES && freePages * 4 > (this.connection.queryScalar('PRAGMA page_count') as number)
  }

  /** Returns the reference to the entry. */
  private writeLargeEntry(key: Uint8Array, entry: Uint8Array): string {
    if (!this.hasTriggers) this.createTriggers()
    return `${this.connection.prepareStatement(WRITE_LARGE_ENTRY).run(key, entry).lastInsertRowid},${computeChecksum(key, entry)}`
  }

  /** Returns the number of rows that changed. */
  private runBatches(sql: BatchSql, parameters: readonly unknown[]): number {
    let changes = 0
    for (let startIndex = 0; startIndex < parameters.length;) {
      const isFull = parameters.length - startIndex >= sql.parametersPerRow * ROWS_PER_STATEMENT
      const end = startIndex + sql.parametersPerRow * (isFull ? ROWS_PER_STATEMENT : 1)
      // Separate arguments are passed to the addon faster than an array.
      changes += this.connection
        .prepareStatement(isFull ? sql.multiRow : sql.singleRow)
        .run(...parameters.slice(startIndex, end)).changes
      startIndex = end
    }
    return changes
  }

  /** `bounds` is the exclusive start position for `sameTime`, and the inclusive time range for `times`. */
  private scanTimeIndex(
    { from, to, reverse }: Range,
    kind: 'sameTime' | 'times',
    bounds: readonly [number, Buffer | number],
    limit: number,
  ): Row[] {
    const rows = this.reader.readRows(getScanSql(kind, to !== null, reverse), [
      ...bounds,
      ...(to ? [from, to] : [from]),
      limit,
    ])
    const [timeMs, bound] = bounds
    const start: TimePosition =
      typeof bound === 'number' ? [reverse ? bound + 1 : timeMs, 0] : [timeMs, reverse ? bound : getSuccessorKey(bound)]
    const last = rows.at(-1)
    const end: TimePosition = last ? [last.time!, reverse ? last.key : getSuccessorKey(last.key)] : start
    this.reader.verifyNeighbors(TIME_NEIGHBORS, ...(reverse ? [...end, ...start] : [...start, ...end]))
    return rows
  }
}
