import { statSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { setImmediate } from 'node:timers/promises'
import { getErrorMessage } from '#common'
import type { StreamsConfig, Topology } from '#core'
import type { NewStoreEntry } from '#core/internal'
import { isKafkaError } from '#kafka'
import { CommandError, createFileError, createUsageError } from '../errors.ts'
import { readTextLines } from '../input/text-file.ts'
import { ChangelogBatch } from './changelog-batch.ts'
import { parseEntryLine } from './entry-lines.ts'
import { type StoreSession, type StoreWriteOptions, withStoreSession } from './store-session.ts'

const LINES_PER_STEP = 5000

/** What an import changes. Entries that the file does not name are kept. */
export interface ImportPlan {
  /** The lines with a value. Each adds an entry or replaces one. */
  readonly putCount: number
  /** The lines whose value is null. */
  readonly deleteCount: number
  /** The lines among `putCount` whose window is already past the store's retention. */
  readonly expiredCount: number
  /** Whether the store's sub-topology has never run, so that the import also commits its start offsets. */
  readonly isFirstStart: boolean
}

/**
 * Writes the entries of a JSON Lines file to a stopped application's store. If it fails halfway, call it again.
 * Each line is an object with these properties:
 *
 * | Property of a line | Meaning |
 * |---|---|
 * | `key`, `value` | JSON for the store's serdes, with bytes as `0x…` and dates in ISO 8601. A null value deletes the entry. |
 * | `keyBytes`, `valueBytes` | Instead, the serialized bytes as `0x…`. An export uses them for what JSON would not reproduce exactly, such as the DSL's buffers. |
 * | `timestamp` | In milliseconds. The default is the window's time, or the task's stream time. A versioned store has a line for each version. |
 * | `window` | `start`, and for a session `end`. Window and session stores require it. |
 * | `sequence` | Distinguishes the entries of one window. A store that retains duplicates requires it. |
 * | `expiresAt`, `headers` | For a store with a time to live, or with headers. Each header is `[name, value]`, and its value is text, null or `{"bytes":"0x…"}`. |
 * | `partition`, `partitionCount` | The default is the key's murmur2 partition. If your producers partition otherwise, give each line its `partition`. That is enforced once the store has such a key. |
 *
 * @param topology - The application's topology.
 * @param config - The application's config, with its id, brokers and serdes.
 * @param store - The name of a store that has a changelog.
 * @param file - The file to read, such as one that `exportStore` has written.
 * @throws CommandError with `UNREADABLE_FILE` if a line is invalid, in which case nothing is written, and with
 * `APPLICATION_RUNNING` if the group has members.
 * @example
 * ```ts
 * import type { StreamsConfig, Topology } from 'millrace'
 * import { importStore } from 'millrace/cli'
 *
 * declare const topology: Topology
 * declare const config: StreamsConfig
 *
 * await importStore(topology, config, 'balances', 'opening.jsonl', { execute: true })
 * ```
 */
export function importStore(
  topology: Topology<any>,
  config: StreamsConfig,
  store: string,
  file: string,
  options: StoreWriteOptions<ImportPlan> = {},
): Promise<ImportPlan> {
  return withStoreSession({ topology, config, store }, options, 'write', async (storeSession) => {
    const batch = new ChangelogBatch(storeSession, await storeSession.session.openWriter())
    const plan = await readEntries(storeSession, file, batch)
    options.onPlan?.(plan)
    if (options.execute) await batch.send()
    return plan
  })
}

async function readEntries(
  { snapshot, directory, onProgress }: StoreSession,
  file: string,
  batch: ChangelogBatch,
): Promise<ImportPlan> {
  // The line numbers are on disk, so that memory does not grow with the file.
  using database = new DatabaseSync(join(directory, 'lines.sqlite'))
  database.exec(
    'PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768; CREATE TABLE lines (id BLOB PRIMARY KEY, line INTEGER) WITHOUT ROWID; BEGIN',
  )
  const insertLine = database.prepare(
    'INSERT INTO lines VALUES (?, ?) ON CONFLICT DO UPDATE SET line = line RETURNING line',
  )
  const { kind } = snapshot.plan.description
  const getEntryId = ({ key, window, sequence, timestamp }: NewStoreEntry, partition: number): Buffer => {
    const fields = [
      partition,
      window?.start,
      kind === 'session' ? window!.end : sequence,
      kind === 'versioned' ? timestamp : undefined,
    ]
    return Buffer.concat([key, Buffer.from(`\0${fields}`)])
  }
  const plan = { putCount: 0, deleteCount: 0, expiredCount: 0, isFirstStart: snapshot.target.isNew }
  const total = statSync(file, { throwIfNoEntry: false })?.size ?? 0
  let lineNumber = 0
  let completed = 0
  for (const text of readTextLines(file)) {
    completed += text.length + 1
    if (++lineNumber % LINES_PER_STEP === 0) {
      onProgress({ step: 'Checking the file', completed, total })
      await setImmediate()
    }
    if (text.trim() === '') continue
    try {
      const { entry, partition } = parseEntryLine(snapshot, text)
      const { line } = insertLine.get(getEntryId(entry, partition), lineNumber)!
      if (line !== lineNumber) throw createUsageError(`Line ${line} has the same entry's key. Keep one of the two.`)
      plan[entry.value === null ? 'deleteCount' : 'putCount']++
      if (entry.value !== null && snapshot.isExpired(entry, partition)) plan.expiredCount++
      batch.add(entry, partition)
    } catch (error) {
      if (!(error instanceof CommandError || isKafkaError(error, 'record'))) throw error
      throw createFileError(file, lineNumber, `${getErrorMessage(error)} Nothing was written.`)
    }
  }
  return plan
}
