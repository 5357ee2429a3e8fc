import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { RecordHeaders, type StateStore, type StoreBuilder } from 'millrace'
import { type CacheBudget, type ManagedStore, type StoreContext, silentLogger, systemClock } from 'millrace/spi'

/** A partition of a store, driven without a task. */
export interface BenchStore<S extends StateStore> {
  readonly managed: ManagedStore<S>
  readonly store: S
  readonly context: StoreContext
  /** Drains the changelog and commits. Returns the number of changelog records. */
  commit(): number
}

/** Runs `work` with a temporary directory. */
export function withTemporaryDirectory<T>(work: (directory: string) => T): T {
  const directory = mkdtempSync(join(tmpdir(), 'millrace-bench-'))
  try {
    return work(directory)
  } finally {
    rmSync(directory, { recursive: true })
  }
}

/** Opens a new partition in a subdirectory of `directory`, or in memory if `directory` is undefined. */
export function openStore<S extends StateStore>(
  builder: StoreBuilder<S>,
  budget: CacheBudget,
  directory: string | undefined,
): BenchStore<S> {
  const context: StoreContext = {
    partition: 0,
    changelogTopic: 'changelog',
    logged: true,
    directory: directory && mkdtempSync(join(directory, 'partition-')),
    serdes: undefined,
    budget,
    clock: systemClock,
    logger: silentLogger,
    signal: new AbortController().signal,
    reportFailure: (error) => console.error(error),
  }
  const managed = builder.open(context)
  const store = managed.view({ timestamp: 0, headers: RecordHeaders.empty, streamTimeMs: 0, assertWritable: () => {} })
  const commit = (): number => {
    let records = 0
    managed.expire(0)
    managed.drainChangelog(() => records++)
    managed.commit({ changelogId: 'changelog', offset: 0, caughtUpAtMs: 0 })
    return records
  }
  return { managed, store, context, commit }
}
