import { closeSync, lstatSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import { getErrorMessage } from '#common'
import type { StreamsConfig, Topology } from '#core'
import { getKeyLayout } from '#core/internal'
import { createFileError, createNotFoundError } from '../errors.ts'
import { quoteName } from '../text-format.ts'
import { formatEntryLine } from './entry-lines.ts'
import { type StoreOptions, type StoreSession, withStoreSession } from './store-session.ts'

const CHUNK_CHARACTERS = 256 * 1024

/**
 * Writes a store's committed entries to a JSON Lines file, whose format `importStore` describes. The application may be
 * running, but then each partition can be from another commit.
 *
 * @param topology - The application's topology.
 * @param config - The application's config, with its id, brokers and serdes.
 * @param store - The name of a store that has a changelog.
 * @param file - The file to create or replace. Only its owner can read it.
 * @throws CommandError if the store has no changelog, or the file cannot be created.
 * @example
 * ```ts
 * import type { StreamsConfig, Topology } from 'millrace'
 * import { exportStore } from 'millrace/cli'
 *
 * declare const topology: Topology
 * declare const config: StreamsConfig
 *
 * await exportStore(topology, config, 'balances', 'balances.jsonl')
 * ```
 */
export async function exportStore(
  topology: Topology<any>,
  config: StreamsConfig,
  store: string,
  file: string,
  options: StoreOptions = {},
): Promise<{ readonly entryCount: number }> {
  // A regular file appears only once it is complete. A pipe, a device or a link such as /dev/stdout must not be replaced.
  const isRegularFile = lstatSync(file, { throwIfNoEntry: false })?.isFile() ?? true
  const path = isRegularFile ? `${file}.partial` : file
  let descriptor: number
  try {
    if (isRegularFile) rmSync(path, { force: true })
    descriptor = openSync(path, isRegularFile ? 'wx' : 'w', 0o600)
  } catch (error) {
    throw createFileError(file, undefined, `it cannot be written: ${getErrorMessage(error)}`)
  }
  try {
    const entryCount = await withStoreSession({ topology, config, store }, options, 'read', (session) =>
      writeEntries(session, descriptor),
    )
    if (isRegularFile) {
      writeFileSync(descriptor, '', { flush: true })
      renameSync(path, file)
    }
    return { entryCount }
  } finally {
    closeSync(descriptor)
    if (isRegularFile) rmSync(path, { force: true })
  }
}

async function writeEntries({ snapshot, onProgress }: StoreSession, descriptor: number): Promise<number> {
  const { plan, partitionCount, target } = snapshot
  if (target.ranges.length === 0)
    throw createNotFoundError(`The topic ${quoteName(plan.topic)} does not exist on the brokers.`)
  // Without partition numbers, the file also fits a store with another partition count.
  const dependsOnPartitions = !snapshot.isPartitionedByKey || getKeyLayout(plan.builder)?.relocateValue !== undefined
  let entryCount = 0
  for (let partition = 0; partition < partitionCount; partition++) {
    const location = dependsOnPartitions ? { partition, partitionCount } : undefined
    let chunk = ''
    for (const entry of snapshot.scanEntries(partition)) {
      chunk += `${await formatEntryLine(snapshot, entry, location)}\n`
      entryCount++
      if (chunk.length < CHUNK_CHARACTERS) continue
      writeFileSync(descriptor, chunk)
      chunk = ''
      await setImmediate()
      onProgress({ step: `Writing entries (${entryCount})`, completed: partition, total: partitionCount })
    }
    writeFileSync(descriptor, chunk)
  }
  return entryCount
}
