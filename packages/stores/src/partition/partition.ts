import {
  cloneBytes,
  type ErrorPlace,
  partitionForKey,
  RecordHeaders,
  redactError,
  StoreCorruptedError,
  StoreError,
} from '#common'
import type { StateStore } from '#core'
import {
  BULK_LOAD_STATE,
  type BulkLoadState,
  type PositionRange,
  SUPPORTS_SORTED_RESTORE,
  type TentativeView,
} from '#core/internal'
import type {
  ChangelogEmitter,
  ManagedStore,
  StoreAccess,
  StoreCheckpoint,
  StoreContext,
  StoreStatistics,
  Undoable,
} from '#core/spi'
import type { RawRecord } from '#kafka'
import type { Engine, Range, Row } from '../engine/engine.ts'
import { EMPTY } from '../format/bytes.ts'
import {
  EXPIRY_HEADER,
  encodeEntry,
  getEntryExpiry,
  getEntryHeaders,
  getEntryTimestamp,
  getEntryValue,
  isNullEntry,
  readTimeHeader,
  readValueIntoScratch,
  WATERMARK_HEADER,
  withTimeHeader,
} from '../format/entry.ts'
import { findIndexNumber, type IndexDefinition } from '../indexes/index-definition.ts'
import { removeIndexFile, SecondaryIndexes } from '../indexes/secondary-indexes.ts'
import { createCommittedTable } from '../table/committed-table.ts'
import { GuardedEngine } from '../table/guarded-engine.ts'
import { ALL_KEYS } from '../table/ranges.ts'
import { Scan } from '../table/scan.ts'
import type { Logging, Omission, Timing } from '../table/setup.ts'
import { Table } from '../table/table.ts'
import { Codec, MAX_KEY_BYTES, type StoreSerdes, type ValueFormat } from './codec.ts'
import { getPropertyOrders } from './property-orders.ts'
import { SerdeHooks, type SerializedPair } from './serde-hooks.ts'
import { SourceRecords } from './source-records.ts'
import { encodeState, type PartitionState, type PartitionTimes, parseState } from './state.ts'
import { TentativeWrites } from './tentative-writes.ts'
import { UndoJournal } from './undo-journal.ts'

const KEY_SAMPLE_SIZE = 100
const WARNING_INTERVAL_MS = 600_000
const SAMPLED_KEY_COUNT = 16
/** The longest suffix that any store kind appends to a changelog key. */
const MAX_KEY_SUFFIX_BYTES = 32

/** The configuration of one partition, as resolved by its builder. */
export interface PartitionSetup {
  readonly name: string
  readonly kind: string
  readonly context: StoreContext
  readonly location: ErrorPlace
  readonly engine: Engine
  /** Undefined if the partition is kept in memory. */
  readonly directory: string | undefined
  readonly indexes: readonly IndexDefinition[]
  readonly timing: Timing
  readonly logging: Logging
  readonly serdes: StoreSerdes
  readonly valueFormat: ValueFormat
  /** How long the changelog keeps a record; infinite if it is only compacted. */
  readonly changelogRetentionMs: number
}

/** The life cycle shared by all store kinds. Subclasses implement the key encoding, the expiry and the view. */
export abstract class Partition<S extends StateStore = StateStore, K = any, V = any> implements ManagedStore<S> {
  readonly name: string
  readonly codec: Codec<K, V>
  /** Undefined if the store has no secondary index. */
  readonly indexes: SecondaryIndexes | undefined
  table!: Table
  protected state!: PartitionState
  protected readonly setup: PartitionSetup
  /** Set if the store is fed from a topic whose bytes are not those that the store writes. */
  protected readonly sourceRecords: SourceRecords | undefined
  /** True in the object that `committedView` derives from this one. */
  protected readonly isCommittedView: boolean = false
  private readonly engine: GuardedEngine
  private readonly hooks: SerdeHooks
  private releaseBudget: (() => void) | undefined
  /** The first key not yet passed to the serdes' `ready` hooks, or null. Newer rows arrive via `ready` or `put`. */
  private firstUnpreparedKey: Buffer | null = EMPTY
  private preparePassCount = 0
  private committedWatermarkMs = -1
  /** The state as of the last `markCommitted`. Undefined if all its writes are committed ones. */
  protected committedState: PartitionState | undefined
  private committedPartition: this | undefined
  private undoJournal: UndoJournal | undefined
  private warnedAtMs = Number.NEGATIVE_INFINITY

  constructor(setup: PartitionSetup) {
    const { context, serdes, location } = setup
    this.setup = setup
    this.name = setup.name
    const adaptsRecords = serdes.key.isAsymmetric || serdes.value.isAsymmetric || serdes.value.partialValues
    this.sourceRecords =
      context.fedByTopic && adaptsRecords ? new SourceRecords(serdes, context.changelogTopic) : undefined
    this.codec = new Codec(
      serdes,
      setup.valueFormat,
      context.changelogTopic,
      location,
      getPropertyOrders(context, setup.name),
    )
    this.hooks = new SerdeHooks(serdes, context)
    this.engine = new GuardedEngine(setup.engine, location)
    this.indexes = setup.indexes.length > 0 ? new SecondaryIndexes(setup, this.codec) : undefined
  }

  /** Restoring in key order would cause random inserts into a time index. Adapted records need log order. */
  get [SUPPORTS_SORTED_RESTORE](): boolean {
    return this.setup.timing === 'none' && this.sourceRecords === undefined
  }

  get [BULK_LOAD_STATE](): BulkLoadState {
    return this.engine.bulkLoadState
  }

  abstract view(access: StoreAccess): S

  /** Applies one changelog record. Returns false if it cannot be a record of this kind of store. */
  protected abstract restoreRecord(key: Buffer, record: RawRecord): boolean

  /** Deletes what has expired. */
  protected abstract sweep(streamTimeMs: number): void

  /** The changelog's key for a stored one, valid until the next call. */
  protected toChangelogKey(stored: Buffer): Buffer {
    return stored
  }

  /** The serialized key inside a changelog's key. */
  protected toUserKey(logged: Buffer): Buffer {
    return logged
  }

  protected getOmission(): Omission {
    return 'none'
  }

  /** Called after the state has been loaded from the engine. */
  protected onLoaded(): void {}

  /** Loads the last commit. On failure, closes the partition and wipes it if it is corrupted. */
  open(): this {
    this.releaseBudget = this.setup.context.budget.join()
    try {
      this.load()
    } catch (error) {
      try {
        if (error instanceof StoreCorruptedError) this.engine.recover((engine) => engine.wipe())
      } finally {
        this.close()
      }
      throw error
    }
    this.engine.onFailure = (error) => this.setup.context.reportFailure(error)
    return this
  }

  markCommitted(): void {
    this.table.markCommitted()
    this.indexes?.table.markCommitted()
    this.committedState = { ...this.state }
  }

  committedView(access: StoreAccess): S {
    if (!this.committedState) return this.view(access)
    // A view reads only through these properties, so replacing them works for every kind of store.
    this.committedPartition ??= Object.create(this, {
      table: { value: createCommittedTable(this.table) },
      indexes: {
        value:
          this.indexes && Object.create(this.indexes, { table: { value: createCommittedTable(this.indexes.table) } }),
      },
      isCommittedView: { value: true },
      state: { get: () => this.committedState ?? this.state },
    }) as this
    return this.committedPartition.view(access)
  }

  /** Returns whether the default partitioner puts `key`, and a non-empty sample of the stored keys, in this partition. */
  ownsKey(key: Uint8Array, partitionCount: number): boolean {
    const isOwned = (bytes: Uint8Array): boolean =>
      partitionForKey(bytes, partitionCount) === this.setup.context.partition
    if (!isOwned(key)) return false
    const sample = this.table.readPage(ALL_KEYS, undefined, SAMPLED_KEY_COUNT)
    return sample.length > 0 && sample.every((row) => isOwned(this.toUserKey(this.toChangelogKey(row.key))))
  }

  /** Returns the table of the index `name`, and the range of its rows at `positions`. */
  openIndexRange(name: string, positions: PositionRange, reverse: boolean): { table: Table; range: Range } {
    findIndexNumber(this.setup.indexes, name, this.setup.location)
    return { table: this.indexes!.table, range: this.indexes!.createRange(name, positions, reverse, this.table) }
  }

  tentativeView(access: StoreAccess): TentativeView<S> {
    return new TentativeWrites(this, access, this.setup.logging)
  }

  beginUndoableWrites(access: StoreAccess): Undoable {
    this.undoJournal ??= new UndoJournal(this, this.setup.logging)
    return this.undoJournal.beginGroup(access.timestamp)
  }

  get times(): PartitionTimes {
    return { clockMs: this.state.clockMs, watermarkMs: this.state.watermarkMs }
  }

  raiseTimes({ clockMs, watermarkMs }: PartitionTimes): void {
    this.state.clockMs = Math.max(this.state.clockMs, clockMs)
    this.state.watermarkMs = Math.max(this.state.watermarkMs, watermarkMs)
  }

  resetTimes(times: PartitionTimes): void {
    Object.assign(this.state, times)
  }

  /** Writes an encoded row, to undo a tentative write or to log one that was kept. */
  putRow({ key, entry, time }: Row, isDeletion: boolean, logged: boolean): void {
    if (isDeletion) this.table.remove(key, entry, logged)
    else this.table.put(key, entry, time, logged)
  }

  checkpoint(): StoreCheckpoint | undefined {
    return this.state.checkpoint
  }

  prepare(): void | Promise<void> {
    this.discardUndoJournal()
    this.codec.addPropertyOrders(this.sampleKeys())
    const preparing = this.hooks.prepare(() => this.iterateUnpreparedPairs())
    return preparing ? preparing.then(() => this.indexes?.build()) : this.indexes?.build()
  }

  ready(records: readonly RawRecord[]): Promise<void> | undefined {
    if (!this.hooks.hasReady) return undefined
    return this.hooks.ready(records.flatMap(({ key, value }) => (key ? [{ key: this.toUserKey(key), value }] : [])))
  }

  restore(records: readonly RawRecord[]): void {
    this.discardUndoJournal()
    this.table.discardBeforeImages()
    this.indexes?.table.discardBeforeImages()
    this.committedState = undefined
    // Every record restored into an empty store has already been passed to `ready`.
    if (this.state.checkpoint === undefined && !this.table.changed) this.firstUnpreparedKey = null
    // In such a store a record is a row, and restoring it reads nothing.
    const isPlain = this.setup.timing === 'none' && this[SUPPORTS_SORTED_RESTORE] && !this.indexes
    this.engine.assertUsable()
    const isBulk = isPlain && this.table.prepareBulkLoad()
    for (const rawRecord of records) {
      const record = this.sourceRecords ? this.sourceRecords.transcode(rawRecord) : rawRecord
      const key = record.key
      if (key === null) continue
      if (key.length > MAX_KEY_BYTES + MAX_KEY_SUFFIX_BYTES) throw this.createInvalidRecordError(record)
      if (isBulk) this.table.addToBulkLoad(key, record.value && this.encodeRecordEntry(record))
      else if (!this.restoreRecord(key, record)) throw this.createInvalidRecordError(record)
      if (record.value === null) this.raiseWatermark(readTimeHeader(record.headers, WATERMARK_HEADER) ?? -1)
    }
  }

  pendingBytes(): number {
    return this.table.pendingBytes
  }

  isDirty(): boolean {
    if (this.indexes && (this.indexes.table.changed || this.indexes.engine.needsVacuum)) return true
    return this.table.changed || this.state.watermarkMs !== this.committedWatermarkMs || this.engine.needsVacuum
  }

  expire(streamTimeMs: number): void {
    this.table.applyBudget()
    this.indexes?.table.applyBudget()
    this.sweep(streamTimeMs)
  }

  drainChangelog(emit: ChangelogEmitter): void {
    const watermarkMs = this.state.watermarkMs
    const watermarkHeaders =
      watermarkMs < 0 ? undefined : withTimeHeader(RecordHeaders.empty, WATERMARK_HEADER, watermarkMs)
    let oldestMs = Number.POSITIVE_INFINITY
    this.table.drain((key, entry) => {
      const value = isNullEntry(entry) ? null : readValueIntoScratch(entry)
      const timestamp = getEntryTimestamp(entry)
      const expiryMs = getEntryExpiry(entry)
      let headers = getEntryHeaders(entry)
      if (expiryMs !== null) headers = withTimeHeader(headers, EXPIRY_HEADER, expiryMs)
      // Every tombstone carries the watermark, because a failed send or compaction can remove any of the others.
      if (value === null && watermarkHeaders)
        headers = headers.size === 0 ? watermarkHeaders : RecordHeaders.from([...headers, ...watermarkHeaders])
      if (value !== null && timestamp < oldestMs) oldestMs = timestamp
      emit(this.toChangelogKey(key), value, timestamp, headers)
    })
    this.warnIfPastRetention(oldestMs)
  }

  watermark(): number {
    this.engine.assertUsable()
    return this.state.watermarkMs
  }

  raiseWatermark(timeMs: number): void {
    if (timeMs > this.watermark()) this.state.watermarkMs = timeMs
  }

  flushStep(): boolean {
    this.engine.assertUsable()
    return this.table.flushStep()
  }

  commit(newCheckpoint: StoreCheckpoint): void {
    this.engine.assertUsable()
    if (this.pendingBytes() > 0) {
      throw this.codec.createArgumentError(
        'Drain the changelog before a commit, or the contents would be ahead of their checkpoint.',
      )
    }
    const checkpoint = structuredClone(newCheckpoint)
    this.state.indexCommitId = this.indexes?.commit()
    this.table.commit((rowCount) => encodeState({ ...this.state, checkpoint, rowCount }))
    this.state.checkpoint = checkpoint
    this.committedWatermarkMs = this.state.watermarkMs
  }

  rollback(): void {
    this.engine.recover((engine) => engine.rollback())
    this.load()
  }

  wipe(): void {
    this.engine.recover((engine) => engine.wipe())
    this.load()
  }

  statistics(): StoreStatistics {
    const diskBytes = this.engine.getDiskBytes() + (this.indexes?.engine.getDiskBytes() ?? 0)
    return { diskBytes, cacheHits: this.table.hits, cacheMisses: this.table.misses }
  }

  /** Returns a copy of the changelog's key for a stored one. */
  copyChangelogKey(stored: Buffer): Buffer {
    return cloneBytes(this.toChangelogKey(stored))
  }

  close(): void {
    this.releaseBudget?.()
    this.releaseBudget = undefined
    this.table?.release()
    try {
      try {
        this.indexes?.close()
      } finally {
        this.engine.close()
      }
    } catch (error) {
      this.setup.context.logger.warn(
        { ...this.setup.location, err: redactError(error) },
        'The store did not close cleanly',
      )
    }
  }

  /** Encodes a changelog record as an entry, valid until the next entry is encoded. */
  protected encodeRecordEntry(record: RawRecord, expiryMs: number | null = null): Buffer {
    const headers = (this.setup.valueFormat.headers && record.headers) || RecordHeaders.empty
    return encodeEntry(record.value, Math.max(0, record.timestamp), headers, expiryMs)
  }

  private load(): void {
    const { kind, location, context, logging, timing } = this.setup
    this.state = this.engine.runGuarded((engine) => parseState(engine.readState(), kind, location))
    this.committedWatermarkMs = this.state.watermarkMs
    this.committedState = undefined
    const { budget, clock } = context
    this.table ??= new Table(this.engine, { budget, clock, logging, timing, omission: this.getOmission() })
    this.discardUndoJournal()
    this.table.reset(this.state.rowCount)
    const { directory } = this.setup
    if (this.indexes) this.indexes.load(this.table, this.state.indexCommitId)
    else if (this.state.indexCommitId !== undefined && directory !== undefined) removeIndexFile(directory)
    this.onLoaded()
  }

  /** A task that has failed neither keeps nor undoes its open groups. */
  private discardUndoJournal(): void {
    this.undoJournal = undefined
    this.table.observer = undefined
  }

  private *sampleKeys(): Generator<Buffer> {
    const keys = new Scan(this.table, ALL_KEYS, ({ key }) => cloneBytes(this.toUserKey(this.toChangelogKey(key))))
    yield* keys.take(KEY_SAMPLE_SIZE)
  }

  /** Yields the rows that existed when the file was opened. After a hook fails, the next call resumes at that row. */
  private *iterateUnpreparedPairs(): Generator<SerializedPair> {
    if (this.firstUnpreparedKey === null) return
    const pass = ++this.preparePassCount
    for (const { key, entry } of new Scan(this.table, { ...ALL_KEYS, from: this.firstUnpreparedKey }, (row) => row)) {
      // A later recovery has started a new pass.
      if (pass !== this.preparePassCount) return
      this.firstUnpreparedKey = key
      yield { key: cloneBytes(this.toUserKey(this.toChangelogKey(key))), value: getEntryValue(entry) }
    }
    if (pass === this.preparePassCount) this.firstUnpreparedKey = null
  }

  private createInvalidRecordError({ offset }: RawRecord): StoreError {
    return new StoreError(
      'INVALID_CHANGELOG_RECORD',
      `The changelog record is invalid for a ${this.setup.kind} store. If the store's kind has changed, give it ` +
        'another name, or reset the application.',
      { ...this.setup.location, topic: this.setup.context.changelogTopic, offset },
    )
  }

  private warnIfPastRetention(timestamp: number): void {
    const { context, changelogRetentionMs: retentionMs, location } = this.setup
    const nowMs = context.clock.now()
    if (timestamp >= nowMs - retentionMs || nowMs < this.warnedAtMs + WARNING_INTERVAL_MS) return
    this.warnedAtMs = nowMs
    context.logger.warn(
      { ...location, topic: context.changelogTopic, timestamp, retentionMs },
      "A changelog record is already older than the topic's retention, so the broker may delete it within minutes " +
        "and a restore would miss it. Remove 'delete' from the changelog's cleanup.policy.",
    )
  }
}
