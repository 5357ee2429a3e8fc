import { getRedactedMessage, RecordHeaders } from '#common'
import type { StreamsConfig, Topology } from '#core'
import type { NewStoreEntry, StoreEntry } from '#core/internal'
import { CommandError, createUsageError } from '../errors.ts'
import { parseExactJson } from '../input/json-lines.ts'
import { quoteName } from '../text-format.ts'
import { ChangelogBatch } from './changelog-batch.ts'
import { formatEntryLine } from './entry-lines.ts'
import type { FieldCodec } from './field-codec.ts'
import { type StoreRef, type StoreWriteOptions, withStoreSession } from './store-session.ts'
import type { StoreSnapshot } from './store-snapshot.ts'

/** What a repair changes in one entry. */
export interface EntryChange {
  readonly partition: number
  /** The entry before the change, in the format of a line of `exportStore`, or null if it is absent. */
  readonly before: unknown
  /** The entry afterwards, in the same format, or null if it is deleted. */
  readonly after: unknown
}

/** The options of `putStoreEntry` and `deleteStoreEntry`. */
export interface RepairOptions extends StoreWriteOptions<readonly EntryChange[]> {
  /** The entry's window in a window or session store. Only a session needs `end`. A deletion without it deletes all windows. */
  readonly window?: { readonly start: number; readonly end?: number | undefined } | undefined
  /** Selects one of a window's entries in a store that retains duplicates. */
  readonly sequence?: number | undefined
  /** Default: the partition that has the key, or else the one that the default partitioner selects. */
  readonly partition?: number | undefined
  /** Default: that of the existing entry, or else the task's stream time. A versioned store gets a new latest version. */
  readonly timestamp?: number | undefined
  /** Makes the write conditional on the current value. Null requires that the entry is absent. */
  readonly expect?: unknown
}

/** One repair. A null `value` deletes the key. */
export interface RepairRequest extends RepairOptions {
  readonly key: unknown
  readonly value: unknown
}

/** Serializes the `key`, `value` or `expect` of a repair. */
export type FieldSerializer = (codec: FieldCodec, field: unknown) => Buffer

const serializeValue: FieldSerializer = (codec, field) => codec.serialize(field)

/**
 * Sets one entry of a stopped application's store. The call can be repeated, also with `expect`.
 *
 * @param topology - The application's topology.
 * @param config - The application's config, with its id, brokers and serdes.
 * @param store - The name of a store that has a changelog.
 * @param key - A key of the type of the store's serde.
 * @param value - The plain value, without a timestamp or headers. For a timer store, it is the due time.
 * @throws CommandError with `UNEXPECTED_VALUE` if `expect` does not hold, and with `APPLICATION_RUNNING` if the group has members.
 * @example
 * ```ts
 * import type { StreamsConfig, Topology } from 'millrace'
 * import { putStoreEntry } from 'millrace/cli'
 *
 * declare const topology: Topology
 * declare const config: StreamsConfig
 *
 * await putStoreEntry(topology, config, 'balances', 'ann', 125, { expect: 120, execute: true })
 * ```
 */
export async function putStoreEntry(
  topology: Topology<any>,
  config: StreamsConfig,
  store: string,
  key: unknown,
  value: unknown,
  options: RepairOptions = {},
): Promise<readonly EntryChange[]> {
  if (value === null || value === undefined)
    throw createUsageError('value must not be null. To delete the entry, call deleteStoreEntry.')
  return repairStore({ topology, config, store }, { ...options, key, value }, serializeValue)
}

/** Deletes one key from a stopped application's store. Its parameters and errors are those of `putStoreEntry`. */
export function deleteStoreEntry(
  topology: Topology<any>,
  config: StreamsConfig,
  store: string,
  key: unknown,
  options: RepairOptions = {},
): Promise<readonly EntryChange[]> {
  return repairStore({ topology, config, store }, { ...options, key, value: null }, serializeValue)
}

/** Plans a repair, and carries it out if `options.execute` is set. */
export function repairStore(
  store: StoreRef,
  options: RepairRequest,
  serialize: FieldSerializer,
): Promise<readonly EntryChange[]> {
  return withStoreSession(store, options, 'write', async (storeSession) => {
    const { session, snapshot } = storeSession
    const { keyCodec, valueCodec, plan } = snapshot
    const serializeField = (name: 'key' | 'value' | 'expect', codec: FieldCodec): Buffer | null => {
      try {
        return name !== 'key' && (options[name] ?? null) === null ? null : serialize(codec, options[name])
      } catch (error) {
        const label = name === 'expect' ? 'expected value' : name
        throw createUsageError(
          `The ${label} is not valid for the store ${quoteName(plan.name)}: ${getRedactedMessage(error)}`,
        )
      }
    }
    const [key, value, expected] = [
      serializeField('key', keyCodec)!,
      serializeField('value', valueCodec),
      serializeField('expect', valueCodec),
    ]
    const writes = planWrites(snapshot, options, key, value)
    if (options.expect !== undefined) {
      if (writes.length > 1) throw createUsageError('The key has several entries, so an expected value needs a window.')
      const current = writes[0]?.before?.value ?? null
      // The new value is accepted too, since an earlier run may have written it before it failed.
      if (!(await valueCodec.areEqual(current, expected)) && !(await valueCodec.areEqual(current, value)))
        throw new CommandError(
          'UNEXPECTED_VALUE',
          `Nothing was changed, because the entry ${current ? 'has another value' : 'is absent'}. "millrace store get" shows it.`,
        )
    }
    const batch = new ChangelogBatch(storeSession, await session.openWriter())
    const toData = async (entry: NewStoreEntry | undefined): Promise<unknown> =>
      entry?.value ? parseExactJson(await formatEntryLine(snapshot, entry)) : null
    const changes: EntryChange[] = []
    for (const { partition, before, after } of writes) {
      batch.add(after, partition)
      changes.push({ partition, before: await toData(before), after: await toData(after) })
    }
    options.onPlan?.(changes)
    if (options.execute) await batch.send()
    return changes
  })
}

interface LocatedEntry {
  readonly partition: number
  readonly entry: StoreEntry
}

/** Returns the entries that `options` select. Of a versioned key, that is the version which is valid at `timestamp`. */
function findEntries(snapshot: StoreSnapshot, options: RepairOptions, key: Buffer): LocatedEntry[] {
  const { window, sequence, timestamp = Number.POSITIVE_INFINITY } = options
  const { kind } = snapshot.plan.description
  const isSelected = (entry: StoreEntry): boolean =>
    entry.key.equals(key) &&
    (window === undefined ||
      (entry.window?.start === window.start && (kind !== 'session' || entry.window.end === window.end))) &&
    (sequence === undefined || entry.sequence === sequence) &&
    (kind !== 'versioned' || entry.timestamp <= timestamp)
  const partitions =
    options.partition !== undefined || snapshot.isPartitionedByKey
      ? [snapshot.selectPartition(key, options.partition)]
      : Array.from({ length: snapshot.partitionCount }, (_, partition) => partition)
  return partitions.flatMap((partition) => {
    const entries = Iterator.from(snapshot.scanEntries(partition)).filter(isSelected).toArray()
    return (kind === 'versioned' ? entries.slice(-1) : entries).map((entry) => ({ partition, entry }))
  })
}

function planWrites(
  snapshot: StoreSnapshot,
  options: RepairOptions,
  key: Buffer,
  value: Buffer | null,
): { partition: number; before: StoreEntry | undefined; after: NewStoreEntry }[] {
  const { kind } = snapshot.plan.description
  const { timestamp, sequence } = options
  const matches = findEntries(snapshot, options, key)
  if (new Set(matches.map(({ partition }) => partition)).size > 1)
    throw createUsageError('The key is in several partitions of the store. Name one.')
  const window = options.window as NewStoreEntry['window']
  if (value === null && (kind === 'window' || kind === 'session')) {
    // Without a sequence, all duplicates of the window are deleted.
    const defaultSequence = snapshot.plan.description.retainDuplicates ? 0 : undefined
    if (window)
      snapshot.validateEntry({
        key,
        value,
        window,
        sequence: sequence ?? defaultSequence,
        headers: RecordHeaders.empty,
      })
    return matches.map(({ partition, entry }) => ({ partition, before: entry, after: { ...entry, value } }))
  }
  const [match] = matches
  const after = snapshot.validateEntry({
    key,
    value,
    window,
    sequence,
    timestamp: timestamp ?? (kind === 'versioned' ? undefined : match?.entry.timestamp),
    headers: match?.entry.headers ?? RecordHeaders.empty,
  })
  const partition = match?.partition ?? snapshot.selectPartition(key, options.partition)
  if (snapshot.isExpired(after, partition))
    throw createUsageError("The window is past the store's retention, so no processor would see the entry.")
  return [{ partition, before: match?.entry, after }]
}
