import { closeSync, openSync, statSync } from 'node:fs'
import { devNull } from 'node:os'
import type Sqlite from 'better-sqlite3'
import {
  type ErrorPlace,
  getErrorMessage,
  MillraceError,
  removeWithoutBlocking,
  requireFrom,
  restrictToOwner,
  StoreCorruptedError,
  StoreError,
} from '#common'
import { APPLICATION_ID, FORMAT_VERSION, identifySchema, type SchemaState, updateSchema } from './sqlite-schema.ts'

/** The name of the database file in a store's directory. */
export const FILE_NAME = 'store.sqlite'

/** The suffix of the file that a bulk load builds, and that replaces the database at the next commit. */
export const BUILD_SUFFIX = '-build'

/** The page size of all store files. */
export const PAGE_BYTES = 4096
const WAL_SIZE_LIMIT_BYTES = 16 * 1024 * 1024

/** The location and options of a store's database. */
export interface SqliteFile {
  /** Undefined for a database in memory. */
  readonly path: string | undefined
  readonly location: ErrorPlace
  /** Whether rows are also ordered by time. */
  readonly timed: boolean
  /** Whether the store has a changelog, which can restore commits that a power failure loses. */
  readonly logged: boolean
}

let Database: typeof Sqlite | undefined

/** Opens, creates or migrates a store's database. The addon is loaded by the first call. */
export function openDatabase(file: SqliteFile): Sqlite.Database {
  Database ??= requireFrom(import.meta.url)('better-sqlite3') as typeof Sqlite
  const database = new Database(file.path ?? ':memory:', { timeout: 0 })
  try {
    // SQLite gives the WAL the mode of the main file.
    if (file.path !== undefined) restrictToOwner(file.path, 'file')
    // Set before the first read, this keeps the WAL index on the heap and saves a file descriptor.
    database.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY')
    const schemaState = file.path === undefined ? 'empty' : checkFormat(database, file)
    if (schemaState === 'empty') database.exec(`PRAGMA page_size = ${PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL`)
    if (file.path !== undefined) {
      // With either setting commits are atomic on power failure, so data and checkpoint stay consistent.
      database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = ${file.logged ? 'NORMAL' : 'FULL'}`)
      database.exec(`PRAGMA journal_size_limit = ${WAL_SIZE_LIMIT_BYTES}`)
      // Only a crash leaves these files.
      removeFiles(file.path + BUILD_SUFFIX)
    }
    updateSchema(database, schemaState, file.timed)
    return database
  } catch (error) {
    database.close()
    throw error
  }
}

/** Validates the file's format, and returns the state of its schema. */
function checkFormat(database: Sqlite.Database, file: SqliteFile): SchemaState {
  const id = database.pragma('application_id', { simple: true }) as number
  const version = database.pragma('user_version', { simple: true }) as number
  if (id === APPLICATION_ID && version > FORMAT_VERSION) {
    throw new StoreError(
      'STORE_FORMAT_TOO_NEW',
      `${file.path} has format version ${version}, and this release reads up to ${FORMAT_VERSION}. It was left as ` +
        'it is. Run the release that wrote it, or delete its directory to have the store restored from its changelog.',
      file.location,
    )
  }
  // SQLite reads the missing end of a page as zeros. If a WAL exists, a partial page may be the result of a full disk.
  if (getFileSize(file.path!) % PAGE_BYTES !== 0 && getFileSize(`${file.path}-wal`) === 0) {
    throw createCorruptionError('the file is truncated', file.location)
  }
  const schemaState = identifySchema(database, id, version)
  if (schemaState) return schemaState
  throw createCorruptionError('the file is not a store file', file.location)
}

/** Creates the error for corrupted local contents. */
export function createCorruptionError(reason: string, location: ErrorPlace, cause?: unknown): StoreCorruptedError {
  return new StoreCorruptedError(
    'STORE_CORRUPTED',
    `The store's local data is corrupted (${reason}). It is discarded, and restored if the store has a changelog.`,
    { ...location, cause },
  )
}

/** Removes a database, main file first: SQLite ignores an orphaned WAL, but accepts a main file without its WAL. */
export function removeFiles(path: string): void {
  for (const suffix of ['', '-wal', '-shm', '-journal']) removeWithoutBlocking(path + suffix)
}

const getFileSize = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0

/** Returns the total size in bytes of a database file and its WAL. */
export function getDatabaseSize(path: string): number {
  return getFileSize(path) + getFileSize(`${path}-wal`)
}

/** Converts a SQLite failure into an error that states the cause and the fix. */
export function translateSqliteError(thrown: unknown, file: SqliteFile): Error {
  // A bulk load's temporary file fails for the same reasons as the database.
  if (thrown instanceof StoreError && thrown.code === 'STATE_DIR_UNUSABLE')
    return translateSqliteError(thrown.cause, file)
  if (thrown instanceof MillraceError) return thrown
  const code = String((thrown as { code?: unknown } | null)?.code)
  const details = { ...file.location, cause: thrown }
  const databaseName = file.path ?? 'the in-memory database'
  if (/^SQLITE_(CORRUPT|NOTADB|IOERR_SHORT_READ)/.test(code) || getErrorMessage(thrown) === 'unsupported file format') {
    return createCorruptionError(`${databaseName}: ${getErrorMessage(thrown)}`, file.location, thrown)
  }
  // SQLite reports an exceeded quota or file size limit as a failed write.
  if (/^(SQLITE_FULL|SQLITE_IOERR_WRITE|ENOSPC|EDQUOT|EFBIG)/.test(code)) {
    return new StoreError(
      'STORE_DISK_FULL',
      `Cannot write ${databaseName}: the disk is full, over its quota or failing. The last commit is intact. ` +
        'Free some space and start again.',
      details,
    )
  }
  if (/^SQLITE_(BUSY|LOCKED)/.test(code)) {
    return new StoreError('STORE_LOCKED', `${databaseName} is locked by another connection. Stop its process.`, details)
  }
  if (/^E[MN]FILE/.test(code) || isOutOfFileDescriptors()) {
    return new StoreError(
      'TOO_MANY_OPEN_FILES',
      `Cannot use ${databaseName}: the process is out of file descriptors. Each partition of a persistent store needs ` +
        'two. Raise the limit (ulimit -n), or run more instances.',
      details,
    )
  }
  return new StoreError(
    'STORE_FAILED',
    `Cannot use ${databaseName}: ${getErrorMessage(thrown)}. Check that better-sqlite3 is built for this version of Node.js, ` +
      'and that the state directory is on a working disk that this user may write.',
    details,
  )
}

/** SQLite reports only "cannot open", so this probes the limit by opening as many descriptors as a store needs. */
function isOutOfFileDescriptors(): boolean {
  const descriptors: number[] = []
  try {
    while (descriptors.length < 3) descriptors.push(openSync(devNull, 'r'))
    return false
  } catch (error) {
    return /^E[MN]FILE$/.test(String((error as NodeJS.ErrnoException).code))
  } finally {
    for (const descriptor of descriptors) closeSync(descriptor)
  }
}
