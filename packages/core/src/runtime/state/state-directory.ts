import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type Database from 'better-sqlite3'
import { ConfigError, getErrorMessage, removeWithoutBlocking, requireFrom, restrictToOwner, StoreError } from '#common'
import { isTrustedPath } from '../../config/default-state-dir.ts'

const MAX_DIRECTORIES = 256
const LOCK_FILE = 'lock.sqlite'

function createUnusableError(path: string, cause: unknown): Error {
  if (cause instanceof ConfigError) return cause
  const { code } = cause as { code?: string }
  const hint =
    code === 'EMFILE' || code === 'ENFILE'
      ? 'Raise the limit on open files (ulimit -n).'
      : 'Set stateDir to a directory that this user can write, on a disk with free space.'
  const message = `Cannot use the state directory ${path}: ${getErrorMessage(cause)}. ${hint}`
  return new StoreError('STATE_DIR_UNUSABLE', message, { cause })
}

/**
 * Acquires SQLite's exclusive lock, which is released when the process exits. Returns undefined if it is already held.
 */
function tryLock(directory: string, mayReplace = true): { lock: Database.Database; processId: string } | undefined {
  const Sqlite = requireFrom(import.meta.url)('better-sqlite3') as typeof Database
  const lock = new Sqlite(join(directory, LOCK_FILE), { timeout: 0 })
  try {
    restrictToOwner(join(directory, LOCK_FILE), 'file')
    // Set the locking mode after BEGIN, or two concurrent processes would each keep a shared lock and both fail.
    lock.exec('BEGIN EXCLUSIVE; PRAGMA locking_mode = EXCLUSIVE; CREATE TABLE IF NOT EXISTS process (id TEXT NOT NULL)')
    lock.prepare('INSERT INTO process SELECT ? WHERE NOT EXISTS (SELECT 1 FROM process)').run(randomUUID())
    lock.exec('COMMIT')
    return { lock, processId: lock.prepare('SELECT id FROM process').pluck().get() as string }
  } catch (error) {
    lock.close()
    const { code = '' } = error as { code?: string }
    if (code.startsWith('SQLITE_BUSY')) return undefined
    if (!mayReplace || !/^SQLITE_(NOTADB|CORRUPT)/.test(code)) throw error
    rmSync(join(directory, LOCK_FILE))
    return tryLock(directory, false)
  }
}

function listSubdirectories(directory: string): string[] {
  if (!existsSync(directory)) return []
  return readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => join(directory, entry.name))
}

/** One process's locked directory under `<stateDir>/<applicationId>/`, with a subdirectory per store and partition. */
export class StateDirectory {
  readonly path: string
  /** Persists across restarts, so that a new process fences its predecessor's transaction. */
  readonly processId: string
  private readonly lock: Database.Database
  private readonly inUse = new Set<string>()
  private readonly unusedSinceMs = new Map<string, number>()

  private constructor(path: string, lock: Database.Database, processId: string) {
    this.path = path
    this.lock = lock
    this.processId = processId
  }

  /**
   * Locks the first unlocked numbered directory, so that identical replicas can share a host. If `isDefault`, other
   * users can create `stateDir`, so its owner is checked.
   */
  static acquire(stateDir: string, applicationId: string, isDefault = false): StateDirectory {
    const root = join(stateDir, applicationId)
    try {
      for (let index = 0; index < MAX_DIRECTORIES; index++) {
        const directory = join(root, `${index}`)
        mkdirSync(directory, { recursive: true, mode: 0o700 })
        if (isDefault && ![stateDir, root, directory].every(isTrustedPath))
          throw new Error('it belongs to another user')
        restrictToOwner(directory, 'directory')
        const acquired = tryLock(directory)
        if (acquired) return new StateDirectory(directory, acquired.lock, acquired.processId)
      }
      throw new Error(`all ${MAX_DIRECTORIES} directories are locked by running instances`)
    } catch (cause) {
      throw createUnusableError(root, cause)
    }
  }

  /** Deletes the stores in every numbered directory that no running instance has locked. */
  static deleteUnlocked(stateDir: string, applicationId: string): void {
    const root = join(stateDir, applicationId)
    try {
      for (const directory of listSubdirectories(root).filter((path) => existsSync(join(path, LOCK_FILE)))) {
        const acquired = tryLock(directory)
        try {
          if (acquired) rmSync(join(directory, 'stores'), { recursive: true, force: true })
        } finally {
          acquired?.lock.close()
        }
      }
    } catch (cause) {
      throw createUnusableError(root, cause)
    }
  }

  /** Whether the directory of a store's partition exists. */
  has(store: string, partition: number): boolean {
    return existsSync(join(this.path, 'stores', store, `${partition}`))
  }

  /** Creates the directory of a store's partition, and excludes it from `deleteUnused` until it is released. */
  acquireStoreDirectory(store: string, partition: number | 'global'): string {
    const directory = join(this.path, 'stores', store, `${partition}`)
    try {
      mkdirSync(directory, { recursive: true, mode: 0o700 })
    } catch (cause) {
      throw createUnusableError(directory, cause)
    }
    this.inUse.add(directory)
    this.unusedSinceMs.delete(directory)
    return directory
  }

  releaseStoreDirectory(directory: string): void {
    this.inUse.delete(directory)
  }

  /** Deletes and returns the store directories that have been unused for `delayMs`. */
  deleteUnused(nowMs: number, delayMs: number): string[] {
    const directories = listSubdirectories(join(this.path, 'stores')).flatMap(listSubdirectories)
    const expired: string[] = []
    for (const directory of directories.filter((path) => !this.inUse.has(path))) {
      const sinceMs = this.unusedSinceMs.get(directory) ?? nowMs
      this.unusedSinceMs.set(directory, sinceMs)
      if (nowMs - sinceMs < delayMs) continue
      removeWithoutBlocking(directory)
      this.unusedSinceMs.delete(directory)
      expired.push(directory)
    }
    return expired
  }

  release(): void {
    this.lock.close()
  }
}
