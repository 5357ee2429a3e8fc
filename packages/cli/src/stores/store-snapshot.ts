import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { partitionForKey, readInt64 } from '#common'
import {
  decodeOffsetMetadata,
  getKeyLayout,
  type NewStoreEntry,
  type StoreEditor,
  type StoreEntry,
  type StoreInspector,
  type StorePlan,
  unescapeRecord,
} from '#core/internal'
import { CacheBudget } from '#core/spi'
import type { RawRecord } from '#kafka'
import type { Session } from '../cluster/session.ts'
import { createUsageError } from '../errors.ts'
import type { ProgressListener } from '../progress.ts'
import { createStoreContext } from '../records/store-copy.ts'
import { getWindowSizes } from '../savepoints/key-router.ts'
import { quoteName } from '../text-format.ts'
import { FieldCodec } from './field-codec.ts'
import type { StoreTarget } from './store-target.ts'

const CACHE_BYTES = 32 * 1024 * 1024
const MAX_SEQUENCE = 2 ** 31 - 1

function requireInteger(name: string, value: unknown, min: number, max = Number.MAX_SAFE_INTEGER): void {
  if (value === undefined || (Number.isSafeInteger(value) && (value as number) >= min && (value as number) <= max))
    return
  const range =
    max < Number.MAX_SAFE_INTEGER ? ` from ${min} to ${max}` : `${min === 0 ? ' from 0,' : ','} in milliseconds`
  throw createUsageError(`"${name}" must be an integer${range}.`)
}

/** The committed entries of all partitions of one store, in temporary files. */
export class StoreSnapshot {
  readonly target: StoreTarget
  readonly plan: StorePlan
  readonly partitionCount: number
  readonly keyCodec: FieldCodec
  readonly valueCodec: FieldCodec
  /** Whether the default partitioner selects the partition of every existing entry. */
  isPartitionedByKey = true
  private readonly session: Session
  private readonly inspector: StoreInspector
  private readonly editors: StoreEditor[] = []
  private readonly streamTimesMs: readonly number[]
  private readonly extractRecordKey: (key: Buffer) => Buffer

  constructor(session: Session, target: StoreTarget) {
    const { plan, inspector, partitionCount, inputs } = target
    const { requestTimeoutMs } = session.config
    this.session = session
    this.target = target
    this.plan = plan
    this.inspector = inspector
    this.partitionCount = partitionCount
    this.keyCodec = new FieldCodec(inspector.keySerde!, plan.topic, true, requestTimeoutMs)
    this.valueCodec = new FieldCodec(inspector.valueSerde!, plan.topic, false, requestTimeoutMs)
    const inputsByTask = Map.groupBy(inputs, ({ partition }) => partition % partitionCount)
    this.streamTimesMs = Array.from({ length: partitionCount }, (_, partition) =>
      Math.max(
        -1,
        ...(inputsByTask.get(partition) ?? []).map(
          ({ committed }) => decodeOffsetMetadata(committed?.metadata).partitionTimeMs,
        ),
      ),
    )
    const { keySerde = inspector.keySerde!, extractKey = (key: Buffer) => key } = getKeyLayout(plan.builder) ?? {}
    // A windowed key is partitioned by the key inside it.
    const suffixBytes = getWindowSizes(keySerde).at(0)
    this.extractRecordKey = (key) => extractKey(key).subarray(0, suffixBytes && -suffixBytes)
  }

  /** Call it before `load`. With `isReadOnly`, the serdes register no schema. */
  async prepareSerdes(isReadOnly: boolean): Promise<void> {
    await Promise.all([this.keyCodec.prepare(isReadOnly), this.valueCodec.prepare(isReadOnly)])
  }

  /** Replays the changelog into files in `directory`. Call `close` afterwards, even if this rejects. */
  async load(directory: string, onProgress: ProgressListener): Promise<void> {
    const { ranges } = this.target
    const budget = new CacheBudget(CACHE_BYTES)
    for (let partition = 0; partition < this.partitionCount; partition++) {
      const partitionDirectory = join(directory, String(partition))
      mkdirSync(partitionDirectory)
      const context = createStoreContext(this.session.config, {
        partition,
        changelogTopic: this.plan.topic,
        logged: true,
        directory: partitionDirectory,
        budget,
      })
      this.editors.push(this.inspector.openEditor(context))
    }
    if (ranges.every(({ start, end }) => start >= end)) return
    const cursor = await this.session.openCursor(ranges)
    const total = cursor.remainingOffsetCount
    const misplacedPartitions = new Set<number>()
    for await (const { partition, records } of cursor) {
      const unescaped = records.map(unescapeRecord)
      this.editors[partition]!.restore(unescaped)
      if (unescaped.some((record) => this.isMisplaced(record, partition))) misplacedPartitions.add(partition)
      onProgress({ step: 'Reading the changelog', completed: total - cursor.remainingOffsetCount, total })
    }
    // A misplaced record may have been deleted since.
    this.isPartitionedByKey = misplacedPartitions
      .values()
      .every((partition) =>
        Iterator.from(this.scanEntries(partition)).every(({ key }) => this.getDefaultPartition(key) === partition),
      )
  }

  scanEntries(partition: number): Iterable<StoreEntry> {
    return this.editors[partition]!.scanEntries()
  }

  /** Returns `entry`, or throws if its fields do not fit this kind of store. */
  validateEntry(entry: NewStoreEntry): NewStoreEntry {
    const { kind, values, retainDuplicates, ttlMs } = this.plan.description
    const { value, timestamp, window, sequence, expiresAtMs, headers } = entry
    const isWindowed = kind === 'window' || kind === 'session'
    const fields = [
      ['window', window !== undefined, isWindowed, isWindowed],
      ['sequence', sequence !== undefined, retainDuplicates, retainDuplicates],
      ['expiresAt', expiresAtMs !== undefined, ttlMs !== undefined, false],
      ['headers', headers.size > 0, values === 'headers', false],
    ] as const
    for (const [name, isPresent, isAllowed, isRequired] of fields) {
      if (isPresent ? !isAllowed : isRequired)
        throw createUsageError(
          `An entry of the store ${quoteName(this.plan.name)} ${isPresent ? 'has no' : 'needs a'} "${name}".`,
        )
    }
    requireInteger('timestamp', timestamp, 0)
    requireInteger('expiresAt', expiresAtMs, 0)
    requireInteger('sequence', sequence, 0, MAX_SEQUENCE)
    if (isWindowed) requireInteger('window.start', window?.start ?? null, Number.MIN_SAFE_INTEGER)
    if (kind === 'session') requireInteger('window.end', window!.end ?? null, Number.MIN_SAFE_INTEGER)
    if (kind === 'session' && window!.end < window!.start)
      throw createUsageError('"window.end" must not precede "window.start".')
    if (kind === 'timer' && value !== null && !(value.length === 8 && Number.isSafeInteger(readInt64(value, 0))))
      throw createUsageError("A timer's value must be its due time, in milliseconds.")
    return entry
  }

  /** Returns `requested`, or the default partition of `key`. Throws if the store's keys contradict the result. */
  selectPartition(key: Buffer, requested: number | undefined): number {
    requireInteger('partition', requested, 0, this.partitionCount - 1)
    if (requested !== undefined) return requested
    if (this.isPartitionedByKey) return this.getDefaultPartition(key)
    throw createUsageError(
      `The store ${quoteName(this.plan.name)} has keys outside the default partitioner's partitions, so the entry needs a "partition".`,
    )
  }

  /** Whether the partition's retention has passed the entry's window, so that no processor would see it. */
  isExpired({ window }: NewStoreEntry, partition: number): boolean {
    return window !== undefined && this.editors[partition]!.isExpired(window)
  }

  /** Returns the changelog records that write a validated entry. */
  encodeEntry(entry: NewStoreEntry, partition: number): RawRecord[] {
    return this.editors[partition]!.write(entry, this.streamTimesMs[partition]!)
  }

  close(): void {
    for (const editor of this.editors) editor.close()
  }

  private getDefaultPartition(key: Buffer): number {
    return partitionForKey(this.extractRecordKey(key), this.partitionCount)
  }

  private isMisplaced(record: RawRecord, partition: number): boolean {
    const row = record.value && this.inspector.decodeRow(record)
    return row ? this.getDefaultPartition(row.key) !== partition : false
  }
}
