import { mkdirSync, realpathSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import type Sqlite from 'better-sqlite3'
import { getErrorMessage, MillraceError, requireFrom } from '#common'
import type { TopicPartition } from '#kafka'
import type { BatchRange } from '../batching/storage.ts'
import { loadDriver } from '../model/driver.ts'
import { createPositionMovedError, redactDriverError, StorageError } from '../model/errors.ts'
import type { KafkaContext, PartitionPosition } from '../model/sink.ts'
import type { Cell } from '../sql/cell.ts'
import {
  buildAddTopicIdColumnSql,
  buildCreateOffsetsTableSql,
  OFFSETS_FORMAT,
  type OffsetRow,
  toPositions,
} from '../sql/offsets-table.ts'
import {
  buildOnConflictClause,
  type Cells,
  createUnmappedColumnError,
  quoteIdentifier,
  type SqlValue,
  type TableSchema,
  type TableStorage,
} from '../sql/table.ts'
import { createCellEncoder } from './affinity.ts'

// Waiting for a lock blocks the event loop, so longer waits are left to the retries.
const BUSY_TIMEOUT_MS = 250
const OPEN_BUSY_TIMEOUT_MS = 2000

const REJECTED_CODE_PATTERN = /^SQLITE_(CONSTRAINT|MISMATCH|TOOBIG)/
const RETRIABLE_CODE_PATTERN = /^SQLITE_(BUSY|LOCKED|FULL|IOERR|NOMEM|PROTOCOL)/

/** Rows and positions in one SQLite file. */
export class SqliteStorage implements TableStorage {
  private readonly path: string
  private readonly shape: TableSchema
  private database: Sqlite.Database | undefined
  private selectPositions!: Sqlite.Statement<[string], OffsetRow>
  private storeBatch!: (batch: readonly BatchRange<Cells>[], context: KafkaContext) => void
  private encoders: readonly ((value: SqlValue) => Cell)[] = []
  private walFile: { readonly path: string; readonly inode: bigint } | undefined

  constructor(path: string, shape: TableSchema) {
    this.path = path
    this.shape = shape
  }

  open(): void {
    const Database = loadDriver('better-sqlite3', () => requireFrom(import.meta.url)('better-sqlite3') as typeof Sqlite)
    const offsets = quoteIdentifier(this.shape.offsetsTable)
    this.close()
    this.runWithErrorTranslation(() => {
      mkdirSync(dirname(this.path), { recursive: true })
      const database = new Database(this.path, { timeout: OPEN_BUSY_TIMEOUT_MS })
      this.database = database
      database.pragma('journal_mode = WAL')
      database.pragma('synchronous = FULL')
      database.transaction(() => initializeSchema(database, offsets, this.shape.setup)).immediate()
      this.walFile = findWalFile(database)
      database.pragma(`busy_timeout = ${BUSY_TIMEOUT_MS}`)
      this.selectPositions = database.prepare(`SELECT * FROM ${offsets} WHERE group_id = ?`)
      const updatePosition = preparePositionUpdate(database, offsets)
      const { width } = this.shape
      const writeRow = prepareRowWrite(database, this.shape)
      const { columns, table, lossy } = this.shape
      this.encoders = database
        .prepare(`SELECT ${columns.map(quoteIdentifier).join(', ')} FROM ${quoteIdentifier(table)}`)
        .columns()
        .map(({ type }) => createCellEncoder(lossy ? '' : (type ?? '')))
      this.storeBatch = database.transaction((batch: readonly BatchRange<Cells>[], context: KafkaContext) => {
        for (const range of batch) {
          updatePosition(range, context)
          for (const cells of range.items) {
            for (let cellIndex = 0; cellIndex < cells.length; cellIndex += width)
              writeRow(cells.slice(cellIndex, cellIndex + width))
          }
        }
      }).immediate
    })
  }

  toCell(value: SqlValue, columnIndex: number): Cell {
    return this.encoders[columnIndex]!(value)
  }

  recover(partitions: readonly TopicPartition[], context: KafkaContext): PartitionPosition[] {
    this.ensureOpen(context)
    return this.runWithErrorTranslation(() => toPositions(this.selectPositions.all(context.groupId), partitions))
  }

  store(batch: readonly BatchRange<Cells>[], context: KafkaContext): void {
    this.ensureOpen(context)
    this.runWithErrorTranslation(() => this.storeBatch(batch, context))
  }

  close(): void {
    this.database?.close()
    this.database = undefined
  }

  /**
   * File locks do not work within a process. A second copy of SQLite that closes the file therefore acts as the last
   * connection: it checkpoints and deletes the write-ahead log. Later writes to the deleted log would be lost.
   */
  private ensureOpen({ logger }: KafkaContext): void {
    const { walFile } = this
    const inode = walFile && this.runWithErrorTranslation(() => getInode(walFile.path))
    if (inode === walFile?.inode) return
    const hint = 'Use one copy of better-sqlite3 for the application and Millrace, or read from another process.'
    const message = `The write-ahead log of ${this.path} was deleted, probably by a second copy of SQLite. ${hint}`
    // The other copy has created a new log, and the two cannot both write.
    if (inode !== undefined) throw new StorageError('STORAGE_FAILED', 'fatal', message)
    logger.warn({}, message)
    this.open()
  }

  private runWithErrorTranslation<T>(action: () => T): T {
    try {
      return action()
    } catch (cause) {
      if (cause instanceof MillraceError) throw cause
      const code = String((cause as { code?: unknown }).code)
      const nullColumn = /^NOT NULL constraint failed: (.*)$/s.exec(getErrorMessage(cause))?.[1]
      const { table, columns } = this.shape
      const isNullColumn = (name: string): boolean => `${table}.${name}`.toLowerCase() === nullColumn?.toLowerCase()
      if (nullColumn && !columns.some(isNullColumn)) throw createUnmappedColumnError(nullColumn, cause)
      // An error from a trigger or JSON function may contain a value, so the message includes only the error code.
      if (REJECTED_CODE_PATTERN.test(code) || /^malformed JSON|^integer overflow/.test(getErrorMessage(cause))) {
        throw new StorageError('ROW_REJECTED', 'rejected', `SQLite returned ${code}.`, {
          cause: redactDriverError(cause),
        })
      }
      const message = `SQLite cannot load "${this.shape.table}" in ${this.path}: ${getErrorMessage(cause)}.`
      if (RETRIABLE_CODE_PATTERN.test(code))
        throw new StorageError('STORAGE_UNAVAILABLE', 'retriable', message, { cause })
      throw new StorageError('STORAGE_FAILED', 'fatal', `${message} Check the sink's settings and the table.`, {
        cause,
      })
    }
  }
}

function initializeSchema(database: Sqlite.Database, offsetsTable: string, setup = ''): void {
  database.exec(buildCreateOffsetsTableSql(offsetsTable)).exec(setup)
  const columns = database.prepare(`SELECT * FROM ${offsetsTable}`).columns()
  if (!columns.some(({ name }) => name === 'topic_id')) database.exec(buildAddTopicIdColumnSql(offsetsTable))
}

function getInode(path: string): bigint | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false })?.ino
}

function findWalFile(database: Sqlite.Database): { path: string; inode: bigint } | undefined {
  if (database.memory) return undefined
  const path = `${realpathSync(database.name)}-wal`
  const inode = getInode(path)
  return inode === undefined ? undefined : { path, inode }
}

function preparePositionUpdate(
  database: Sqlite.Database,
  table: string,
): (range: BatchRange<unknown>, context: KafkaContext) => void {
  const insert = database.prepare(
    `INSERT INTO ${table} (next_offset, watermark, topic_id, group_id, topic, partition_number, format_version)
     VALUES (?, ?, ?, ?, ?, ?, ${OFFSETS_FORMAT}) ON CONFLICT DO NOTHING`,
  )
  const update = database.prepare(
    `UPDATE ${table} SET next_offset = ?, watermark = ?, topic_id = ?
     WHERE group_id = ? AND topic = ? AND partition_number = ? AND next_offset = ? AND format_version = ${OFFSETS_FORMAT}`,
  )
  return (range, context) => {
    const topicId = context.topicId?.(range.topic) ?? null
    const values = [range.end.offset, range.end.watermark, topicId, context.groupId, range.topic, range.partition]
    const { changes } = range.start ? update.run(values, range.start.offset) : insert.run(values)
    if (changes !== 1) throw createPositionMovedError(range)
  }
}

function prepareRowWrite(database: Sqlite.Database, shape: TableSchema): (cells: Cells) => void {
  const { columns, keys } = shape
  const table = quoteIdentifier(shape.table)
  const insert = `INSERT INTO ${table} (${columns.map(quoteIdentifier).join(', ')}) VALUES (${columns.map(() => '?').join(', ')})`
  const write = database.prepare(keys.length > 0 ? `${insert} ${buildOnConflictClause(shape)}` : insert)
  if (keys.length === 0) return (cells) => write.run(cells.map(toParameter))
  const remove = database.prepare(
    `DELETE FROM ${table} WHERE ${keys.map((key) => `${quoteIdentifier(key)} = ?`).join(' AND ')}`,
  )
  const keyIndexes = keys.map((key) => columns.indexOf(key))
  return (cells) => {
    if (cells[columns.length]) remove.run(keyIndexes.map((index) => toParameter(cells[index]!)))
    else write.run(columns.map((_, index) => toParameter(cells[index]!)))
  }
}

function toParameter(cell: Cell): Cell {
  // The driver binds every number as a float, which a TEXT column would keep as "5.0".
  if (typeof cell === 'boolean' || Number.isSafeInteger(cell)) return BigInt(cell as number | boolean)
  if (Number.isNaN(cell) || (typeof cell === 'bigint' && BigInt.asIntN(64, cell) !== cell)) {
    throw new StorageError('ROW_REJECTED', 'rejected', 'SQLite cannot store NaN or an integer wider than 64 bits.')
  }
  return cell
}
