import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { RecordHeaders, type Serde, type StateStore, type StoreBuilder } from '#core'
import { CacheBudget, type ManagedStore, type RawRecord, type StoreContext, silentLogger } from '#core/spi'
import type { StoreEngine } from '../../src/index.ts'

/** One byte per character, so that strings compare as their bytes do. */
export const latin1Serde: Serde<string> = {
  serialize: (value) => Buffer.from(value, 'latin1'),
  deserialize: (bytes) => bytes.toString('latin1'),
  describe: () => ({ name: 'latin1' }),
}

const cleanups: (() => void)[] = []

/** Closes all store fixtures and removes their directories. */
export function cleanUp() {
  for (const cleanup of cleanups.splice(0).reverse()) cleanup()
}

export function createTemporaryDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'millrace-stores-'))
  cleanups.push(() => rmSync(directory, { recursive: true, force: true }))
  return directory
}

/** Drives one partition as a task does, and keeps its changelog. */
export class StoreFixture<S extends StateStore> {
  builder: StoreBuilder<S>
  readonly access = { timestamp: 1000, headers: RecordHeaders.empty, streamTimeMs: 1000, assertWritable: () => {} }
  readonly warnings: string[] = []
  readonly failures: Error[] = []
  log: RawRecord[] = []
  nowMs = 0
  context: StoreContext
  managed!: ManagedStore<S>
  store!: S

  constructor(builder: StoreBuilder<S>, context: Partial<StoreContext> = {}) {
    this.builder = builder
    this.context = {
      partition: 0,
      changelogTopic: 'app-s-changelog',
      logged: true,
      directory: 'directory' in context ? undefined : createTemporaryDirectory(),
      serdes: undefined,
      budget: new CacheBudget(2 ** 20),
      clock: { now: () => this.nowMs, setTimer: () => ({ cancel: () => {} }) },
      logger: { ...silentLogger, warn: (_, message) => this.warnings.push(message) },
      signal: new AbortController().signal,
      reportFailure: (error) => this.failures.push(error),
      ...context,
    }
    this.reopen()
    cleanups.push(() => this.managed.close())
  }

  get file() {
    return join(this.context.directory!, 'store.sqlite')
  }

  reopen(builder: StoreBuilder<any> = this.builder) {
    this.managed?.close()
    this.builder = builder
    this.managed = builder.open(this.context)
    this.store = this.managed.view(this.access)
  }

  /** Returns the new changelog records. */
  drain() {
    const from = this.log.length
    this.managed.expire(this.access.streamTimeMs)
    this.managed.drainChangelog((key, value, timestamp, headers) => {
      const offset = this.log.length
      this.log.push({ offset, key: Buffer.from(key), value: value && Buffer.from(value), timestamp, headers })
    })
    return this.log.slice(from)
  }

  commit() {
    const records = this.drain()
    this.managed.commit({ changelogId: 'id', offset: this.log.length, caughtUpAtMs: 1 })
    return records
  }

  /** Replays the changelog from the checkpoint. */
  catchUp() {
    this.managed.restore(this.log.slice(this.managed.checkpoint()?.offset ?? 0))
  }

  /** Wipes the store, and restores it from the compacted changelog. */
  restoreCompacted() {
    const latestByKey = new Map(this.log.map((record) => [record.key!.toString('hex'), record]))
    this.managed.wipe()
    this.managed.restore([...latestByKey.values()].sort((a, b) => a.offset - b.offset))
    this.commit()
  }

  /** Wipes the store, and restores it like a new standby: in key order, with intermediate commits. */
  restoreSorted() {
    const sorted = this.log.toSorted((a, b) => a.key!.compare(b.key!))
    this.managed.wipe()
    for (let startIndex = 0; startIndex < sorted.length; startIndex += 50) {
      this.managed.restore(sorted.slice(startIndex, startIndex + 50))
      this.managed.commit({ changelogId: 'id', offset: 0, caughtUpAtMs: 1 })
    }
    this.commit()
  }
}

/** Changelog records as `[key, value]` text. */
export function toTextPairs(records: readonly RawRecord[]) {
  return records.map(({ key, value }) => [key!.toString('latin1'), value?.toString('latin1') ?? null])
}

export function getKeys<K>(rows: Iterable<{ key: K }>) {
  return Array.from(rows, ({ key }) => key)
}

export function getValues<V>(rows: Iterable<{ value: V }>) {
  return Array.from(rows, ({ value }) => value)
}

/** Matches an error by its code. */
export const matchErrorCode = (code: string) => ({ asymmetricMatch: (error: { code?: string }) => error.code === code })

/** Returns a factory of custom engines that share their committed contents. */
export function createMapEngineFactory(): () => StoreEngine {
  let committed = new Map<string, Buffer>()
  return () => {
    let rows = new Map(committed)
    return {
      get: (key) => rows.get(key.toString('hex')),
      put: (key, value) => void rows.set(key.toString('hex'), value),
      delete: (key) => void rows.delete(key.toString('hex')),
      scan({ from, to, reverse, limit }) {
        const [low, high] = [from.toString('hex'), to.toString('hex')]
        const matchingKeys = [...rows.keys()].filter((key) => key >= low && key < high).sort()
        return (reverse ? matchingKeys.reverse() : matchingKeys)
          .slice(0, limit)
          .map((key) => [Buffer.from(key, 'hex'), rows.get(key)!])
      },
      commit() {
        committed = new Map(rows)
      },
      rollback() {
        rows = new Map(committed)
      },
      wipe() {
        rows.clear()
        committed.clear()
      },
      close() {},
    }
  }
}
