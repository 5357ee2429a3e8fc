import { writeInt64 } from '#common'
import type { WindowStore } from '#core'
import { SUPPORTS_SORTED_RESTORE } from '#core/internal'
import type { StoreAccess } from '#core/spi'
import type { RawRecord } from '#kafka'
import { writeSortableTime } from '../format/bytes.ts'
import { decodeTimedKey, encodeTimedKey, readChangelogTime, readStoredTime } from '../format/timed-key.ts'
import type { PartitionSetup } from '../partition/partition.ts'
import { RetainedPartition } from '../partition/retained-partition.ts'
import type { WindowStoreSupplier } from '../suppliers.ts'
import { WINDOW_SUFFIX_BYTES as SUFFIX_BYTES, WindowView } from './window-view.ts'

const SEQUENCE_MASK = 0x7fffffff

function encodeWindowKey(key: Uint8Array, startMs: number, sequence: number, keyLength?: number): Buffer {
  const stored = encodeTimedKey(key, SUFFIX_BYTES, keyLength)
  writeSortableTime(stored, stored.length - SUFFIX_BYTES, startMs)
  stored.writeInt32BE(sequence, stored.length - 4)
  return stored
}

/** Rows keyed by key, start and sequence number. A row's time is its window's start. */
export class WindowPartition<K, V> extends RetainedPartition<WindowStore<K, V>, K, V> {
  readonly windows: WindowStoreSupplier
  /** Rows that start after this time were all numbered since the last load, restore or counter wraparound. */
  private inheritedThroughMs = -1

  constructor(setup: PartitionSetup, retentionMs: number, windows: WindowStoreSupplier) {
    super(setup, retentionMs)
    this.windows = windows
  }

  /** Without duplicates many rows share a start time, so key order also suits the time index. Join stores differ. */
  override get [SUPPORTS_SORTED_RESTORE](): boolean {
    return !this.windows.retainDuplicates
  }

  view(access: StoreAccess): WindowStore<K, V> {
    return new WindowView(this, access)
  }

  /** The entry of a window in a store without duplicates, valid until the next call. */
  read(key: Uint8Array, startMs: number): Buffer | null {
    const entry = this.table.get(encodeWindowKey(key, startMs, 0), startMs)
    return startMs > this.expiredThroughMs ? entry : null
  }

  write(key: Uint8Array, entry: Buffer, startMs: number): void {
    const sequence = this.windows.retainDuplicates ? this.allocateSequence(key, startMs) : 0
    this.writeRow(encodeWindowKey(key, startMs, sequence), entry, startMs, true)
  }

  protected restoreRecord(key: Buffer, record: RawRecord): boolean {
    const startMs = readChangelogTime(key, SUFFIX_BYTES)
    if (Number.isNaN(startMs)) return false
    const sequence = key.readInt32BE(key.length - 4)
    this.writeRow(
      encodeWindowKey(key, startMs, sequence, key.length - SUFFIX_BYTES),
      this.encodeRecordEntry(record),
      startMs,
      false,
    )
    this.state.sequence = Math.max(this.state.sequence, sequence)
    this.inheritedThroughMs = this.state.clockMs
    return true
  }

  protected override toChangelogKey(stored: Buffer): Buffer {
    const changelogKey = decodeTimedKey(stored, SUFFIX_BYTES, SUFFIX_BYTES)
    writeInt64(changelogKey, changelogKey.length - SUFFIX_BYTES, readStoredTime(stored, SUFFIX_BYTES))
    changelogKey.writeInt32BE(stored.readInt32BE(stored.length - 4), changelogKey.length - 4)
    return changelogKey
  }

  protected override toUserKey(changelogKey: Buffer): Buffer {
    return changelogKey.subarray(0, -SUFFIX_BYTES)
  }

  protected override onLoaded(): void {
    this.inheritedThroughMs = this.state.clockMs
  }

  /** The counter resumes at the largest restored number but wraps around, so numbers in use must be skipped. */
  private allocateSequence(key: Uint8Array, startMs: number): number {
    const state = this.state
    do {
      state.sequence = (state.sequence + 1) & SEQUENCE_MASK
      if (state.sequence === 0) this.inheritedThroughMs = state.clockMs
    } while (
      startMs <= this.inheritedThroughMs &&
      this.table.get(encodeWindowKey(key, startMs, state.sequence), startMs) !== null
    )
    return state.sequence
  }
}
