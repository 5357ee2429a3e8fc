import { isDeepStrictEqual } from 'node:util'
import type * as Pg from 'pg'
import type { Logger, MillraceError } from '#common'
import { requireFrom } from '#common'
import type { TopicPartition } from '#kafka'
import type { BatchRange } from '../batching/storage.ts'
import { loadDriver } from '../model/driver.ts'
import { createPositionMovedError, StorageError } from '../model/errors.ts'
import type { KafkaContext, PartitionPosition } from '../model/sink.ts'
import type { Cell } from '../sql/cell.ts'
import { buildAddTopicIdColumnSql, buildCreateOffsetsTableSql, toPositions } from '../sql/offsets-table.ts'
import { type Cells, quoteIdentifier, type SqlValue, type TableSchema, type TableStorage } from '../sql/table.ts'
import { formatArrayLiteral } from './array-literal.ts'
import { createCellEncoder } from './cells.ts'
import { type ColumnType, isSentAsJson, readColumnTypes } from './column-types.ts'
import { isPermissionDenied, translateError, translateWriteError } from './errors.ts'
import { createRoundingCheck } from './rounding.ts'
import { buildUpdatePositionsSql, buildWriteRowsSql } from './statements.ts'

/** The connection settings. */
export interface PostgresSettings {
  readonly connection: string | object
  readonly schema: string | undefined
  readonly timeoutMs: number
}

// "mill" in ASCII. Two sessions that create the same table at once can fail even with IF NOT EXISTS.
const SETUP_LOCK = 0x6d696c6c
// The server's timeout should expire first, because it also cancels the statement.
const CLIENT_TIMEOUT_MARGIN_MS = 2000

const noop = (): void => {}

/** Rows and positions in one PostgreSQL database. */
export class PostgresStorage implements TableStorage {
  private readonly shape: TableSchema
  private readonly settings: PostgresSettings
  private readonly table: string
  private readonly offsetsTable: string
  private pool: Pg.Pool | undefined
  private columnTypes: readonly ColumnType[] = []
  private encoders: readonly ((value: SqlValue) => Cell)[] = []
  private roundingChecks: readonly (((value: SqlValue) => void) | undefined)[] = []
  private updatePositionsSql = ''
  private writeSql = ''

  constructor(shape: TableSchema, settings: PostgresSettings) {
    this.shape = shape
    this.settings = settings
    const prefix = settings.schema === undefined ? '' : `${quoteIdentifier(settings.schema)}.`
    this.table = prefix + quoteIdentifier(shape.table)
    this.offsetsTable = prefix + quoteIdentifier(shape.offsetsTable)
  }

  async open({ logger }: KafkaContext): Promise<void> {
    this.pool ??= this.createPool()
    await this.runInTransaction(async (client) => {
      await client.query('SELECT pg_advisory_xact_lock($1)', [SETUP_LOCK])
      if (this.shape.setup) await client.query(this.shape.setup)
      // Checking first lets a role without the CREATE privilege use an existing table.
      const { rows } = await client.query('SELECT to_regclass($1) AS found', [this.offsetsTable])
      if (rows[0].found === null) await client.query(buildCreateOffsetsTableSql(this.offsetsTable))
      this.updatePositionsSql = buildUpdatePositionsSql(
        this.offsetsTable,
        await this.ensureTopicIdColumn(client, logger),
      )
      this.setColumnTypes(await readColumnTypes(client, this.table, this.shape.columns))
      // EXPLAIN detects a missing privilege or unique key at startup, before the first batch.
      await client.query(`EXPLAIN ${this.writeSql}`, this.toColumns([]))
    })
  }

  toCell(value: SqlValue, columnIndex: number): Cell {
    this.roundingChecks[columnIndex]?.(value)
    return this.encoders[columnIndex]!(value)
  }

  recover(partitions: readonly TopicPartition[], { groupId }: KafkaContext): Promise<PartitionPosition[]> {
    return this.runInTransaction(async (client) => {
      const sql = `SELECT * FROM ${this.offsetsTable} WHERE group_id = $1`
      return toPositions((await client.query(sql, [groupId])).rows, partitions)
    })
  }

  async store(batch: readonly BatchRange<Cells>[], context: KafkaContext): Promise<void> {
    const { writeSql } = this
    const hasRows = batch.some((range) => range.items.length > 0)
    let hasStartedRowWrite = false
    const write = async (client: Pg.PoolClient): Promise<void> => {
      // Update positions first: their row locks make a concurrent writer block, then fail, before it writes rows.
      await this.updatePositions(client, batch, context)
      if (!hasRows) return
      hasStartedRowWrite = true
      await client.query(writeSql, this.toColumns(batch))
      // The write holds the table lock, so no migration can run between it and this check.
      await this.checkColumnTypes(client, writeSql)
    }
    try {
      await this.runInTransaction(write, (cause) =>
        hasStartedRowWrite
          ? translateWriteError(cause, this.table, this.shape.columns)
          : translateError(cause, this.table),
      )
    } catch (error) {
      const isRejection = error instanceof StorageError && error.kind === 'rejected'
      if (isRejection) await this.runInTransaction((client) => this.checkColumnTypes(client, writeSql))
      throw error
    }
  }

  async close(): Promise<void> {
    const { pool } = this
    this.pool = undefined
    await pool?.end()
  }

  private createPool(): Pg.Pool {
    const { Pool } = loadDriver('pg', loadPg)
    const { connection, timeoutMs } = this.settings
    const pool = new Pool({
      application_name: 'millrace-loader',
      keepAlive: true,
      connectionTimeoutMillis: timeoutMs,
      query_timeout: timeoutMs + CLIENT_TIMEOUT_MARGIN_MS,
      ...(typeof connection === 'string' ? { connectionString: connection } : connection),
    })
    // A broken connection fails its next query. An unhandled error event would terminate the process.
    return pool.on('error', noop).on('connect', (client) => client.on('error', noop))
  }

  /** Returns false if the column is missing and the role lacks the privilege to add it. */
  private async ensureTopicIdColumn(client: Pg.PoolClient, logger: Logger): Promise<boolean> {
    const { fields } = await client.query(`SELECT * FROM ${this.offsetsTable} LIMIT 0`)
    if (fields.some(({ name }) => name === 'topic_id')) return true
    const sql = buildAddTopicIdColumnSql(this.offsetsTable)
    try {
      await client.query(`SAVEPOINT upgrade; ${sql}`)
      return true
    } catch (error) {
      if (!isPermissionDenied(error)) throw error
      await client.query('ROLLBACK TO upgrade')
      logger.warn({}, `A topic recreated between two runs cannot be detected until the table's owner runs: ${sql}`)
      return false
    }
  }

  private setColumnTypes(types: readonly ColumnType[]): void {
    this.columnTypes = types
    this.encoders = types.map(createCellEncoder)
    this.roundingChecks = this.shape.lossy ? [] : types.map(createRoundingCheck)
    this.writeSql = buildWriteRowsSql(this.table, this.shape, types)
  }

  /** A statement built for a column's previous type would round or reject values that the table now accepts. */
  private async checkColumnTypes(client: Pg.PoolClient, usedSql: string): Promise<void> {
    const types = await readColumnTypes(client, this.table, this.shape.columns)
    const message = `A column type of ${this.table} has changed.`
    if (!isDeepStrictEqual(types.map(isSentAsJson), this.columnTypes.map(isSentAsJson))) {
      throw new StorageError(
        'STORAGE_FAILED',
        'fatal',
        `${message} The buffered rows are incompatible with the new type. Restart the loader.`,
      )
    }
    if (!isDeepStrictEqual(types, this.columnTypes)) this.setColumnTypes(types)
    if (this.writeSql !== usedSql) throw new StorageError('STORAGE_UNAVAILABLE', 'retriable', message)
  }

  private async updatePositions(
    client: Pg.PoolClient,
    batch: readonly BatchRange<Cells>[],
    context: KafkaContext,
  ): Promise<void> {
    const { rowCount } = await client.query(this.updatePositionsSql, [
      context.groupId,
      batch.map((range) => range.topic),
      batch.map((range) => range.partition),
      batch.map((range) => range.start?.offset ?? null),
      batch.map((range) => range.end.offset),
      batch.map((range) => range.end.watermark),
      batch.map((range) => context.topicId?.(range.topic) ?? null),
    ])
    if (rowCount !== batch.length) throw createPositionMovedError()
  }

  /** Transposes the rows into one array literal for each cell of a row. */
  private toColumns(batch: readonly BatchRange<Cells>[]): string[] {
    const { width } = this.shape
    return Array.from({ length: width }, (_, index) => {
      const column: Cell[] = []
      for (const { items } of batch) {
        for (const cells of items)
          for (let cellIndex = index; cellIndex < cells.length; cellIndex += width) column.push(cells[cellIndex]!)
      }
      return formatArrayLiteral(column)
    })
  }

  private async runInTransaction<T>(
    action: (client: Pg.PoolClient) => Promise<T>,
    translateCause = (cause: unknown): MillraceError => translateError(cause, this.table),
  ): Promise<T> {
    const { timeoutMs } = this.settings
    let client: Pg.PoolClient | undefined
    try {
      client = await this.pool!.connect()
      // Set for the transaction only, so that it also works through a pooler.
      await client.query(
        `BEGIN; SET LOCAL statement_timeout = ${timeoutMs}; SET LOCAL idle_in_transaction_session_timeout = ${timeoutMs}`,
      )
      const result = await action(client)
      await client.query('COMMIT')
      client.release()
      return result
    } catch (cause) {
      const error = translateCause(cause)
      // Close a connection in an unknown state. That also rolls back, and lets the next one reach a new primary.
      const isConnectionUsable = error.code === 'ROW_REJECTED' || error.code === 'POSITION_MOVED'
      const rolledBack = isConnectionUsable && (await client?.query('ROLLBACK').catch(noop))
      client?.release(!rolledBack)
      throw error
    }
  }
}

function loadPg(): typeof Pg {
  try {
    // A bundler follows this call if the package is installed. Outside a bundle, an ES module has no `require`.
    return require('pg')
  } catch {
    return requireFrom(import.meta.url)('pg')
  }
}
