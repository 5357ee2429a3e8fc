import { renameSync } from 'node:fs'
import type Sqlite from 'better-sqlite3'
import { BUILD_SUFFIX, getDatabaseSize, openDatabase, removeFiles, type SqliteFile } from './sqlite-file.ts'

/** The lazily opened connection to a store's file, or to the built file that is about to replace it. */
export class SqliteConnection {
  /** The number of rows that upserts have updated. Their SQL calls `note_update()`. */
  updatedRowCount = 0
  private readonly file: SqliteFile
  /** Called when the connection, and with it the transaction and the temporary triggers, is no longer used. */
  private readonly onReset: () => void
  private readonly statements = new Map<string, Sqlite.Statement<unknown[]>>()
  private currentDatabase: Sqlite.Database | undefined
  /** While `currentDatabase` is the built file, this one holds the lock. */
  private replacedDatabase: Sqlite.Database | undefined
  private cacheKiB = -1

  constructor(file: SqliteFile, onReset: () => void) {
    this.file = file
    this.onReset = onReset
  }

  /** It is true from `openBuiltFile` until `installBuiltFile` or `close`. */
  get usesBuiltFile(): boolean {
    return this.replacedDatabase !== undefined
  }

  execute(sql: string): void {
    this.database.exec(sql)
  }

  queryScalar(sql: string, ...parameters: unknown[]): unknown {
    return (this.statements.get(sql) ?? this.prepareStatement(sql).pluck()).get(...parameters)
  }

  /** Returns a prepared statement that yields rows as arrays. */
  prepareQuery(sql: string): Sqlite.Statement<unknown[]> {
    return this.statements.get(sql) ?? this.prepareStatement(sql).raw()
  }

  /** Prepares statements lazily, which reduces the open time and the memory use of idle partitions. */
  prepareStatement(sql: string): Sqlite.Statement<unknown[]> {
    let statement = this.statements.get(sql)
    if (!statement) {
      statement = this.database.prepare(sql)
      this.statements.set(sql, statement)
    }
    return statement
  }

  rollback(): void {
    // After a failed write SQLite may have rolled back by itself.
    if (this.currentDatabase?.inTransaction) this.currentDatabase.exec('ROLLBACK')
  }

  setCacheSize(kiB: number): void {
    if (kiB !== this.cacheKiB) this.execute(`PRAGMA cache_size = -${kiB}`)
    this.cacheKiB = kiB
  }

  getDiskBytes(): number {
    const { path } = this.file
    if (path === undefined) return 0
    return getDatabaseSize(path) + (this.usesBuiltFile ? getDatabaseSize(path + BUILD_SUFFIX) : 0)
  }

  openBuiltFile(): void {
    this.reconnect(() => {
      this.replacedDatabase = this.database.exec('PRAGMA shrink_memory')
      this.reset()
    })
  }

  /** The built file's WAL must be empty. A crash between the removal and the rename leaves an empty store. */
  installBuiltFile(): void {
    const path = this.file.path!
    this.reconnect(() => {
      this.closeDatabases()
      removeFiles(path)
      renameSync(path + BUILD_SUFFIX, path)
    })
  }

  /** Discards a built file that has not been installed. */
  close(): void {
    const { usesBuiltFile } = this
    this.closeDatabases()
    if (usesBuiltFile) removeFiles(this.file.path + BUILD_SUFFIX)
  }

  private get database(): Sqlite.Database {
    if (this.currentDatabase) return this.currentDatabase
    const file = this.usesBuiltFile ? { ...this.file, path: this.file.path + BUILD_SUFFIX } : this.file
    this.currentDatabase = openDatabase(file).function('note_update', () => {
      this.updatedRowCount++
      return 0
    })
    return this.currentDatabase
  }

  private closeDatabases(): void {
    const { currentDatabase, replacedDatabase } = this
    this.reset()
    this.replacedDatabase = undefined
    try {
      currentDatabase?.close()
    } finally {
      replacedDatabase?.close()
    }
  }

  private reset(): void {
    this.currentDatabase = undefined
    this.statements.clear()
    this.cacheKiB = -1
    this.onReset()
  }

  /** Runs `switchFile`, which ends the use of the connection, and gives the next connection the same cache size. */
  private reconnect(switchFile: () => void): void {
    const { cacheKiB } = this
    switchFile()
    if (cacheKiB >= 0) this.setCacheSize(cacheKiB)
  }
}
