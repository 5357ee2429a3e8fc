import { writeInt64 } from '#common'
import type { SessionStore } from '#core'
import type { StoreAccess } from '#core/spi'
import type { RawRecord } from '#kafka'
import { writeSortableTime } from '../format/bytes.ts'
import { decodeTimedKey, encodeTimedKey, readChangelogTime, readStoredTime } from '../format/timed-key.ts'
import { RetainedPartition } from '../partition/retained-partition.ts'
import { SessionView, SESSION_SUFFIX_BYTES as SUFFIX_BYTES } from './session-view.ts'

function encodeSessionKey(key: Uint8Array, startMs: number, endMs: number, keyLength?: number): Buffer {
  const stored = encodeTimedKey(key, SUFFIX_BYTES, keyLength)
  writeSortableTime(stored, stored.length - SUFFIX_BYTES, endMs)
  writeSortableTime(stored, stored.length - 8, startMs)
  return stored
}

/** Rows keyed by key, end and start. A row's time is its session's end. */
export class SessionPartition<K, V> extends RetainedPartition<SessionStore<K, V>, K, V> {
  view(access: StoreAccess): SessionStore<K, V> {
    return new SessionView(this, access)
  }

  /** The session's entry, valid until the next call. */
  read(key: Uint8Array, startMs: number, endMs: number): Buffer | null {
    const entry = this.table.get(encodeSessionKey(key, startMs, endMs), endMs)
    return endMs > this.expiredThroughMs ? entry : null
  }

  write(key: Uint8Array, entry: Buffer, startMs: number, endMs: number): void {
    this.recordSessionLength(endMs - startMs)
    this.writeRow(encodeSessionKey(key, startMs, endMs), entry, endMs, true)
  }

  /** Returns an upper bound on the end of any session with start <= `latestStartMs`. */
  getLatestEndMs(latestStartMs: number): number {
    return Math.min(Math.floor(latestStartMs) + (this.state.longestSessionMs ?? Infinity), Number.MAX_SAFE_INTEGER)
  }

  protected restoreRecord(key: Buffer, record: RawRecord): boolean {
    const endMs = readChangelogTime(key, SUFFIX_BYTES)
    const startMs = readChangelogTime(key, 8)
    if (!(startMs <= endMs)) return false
    this.recordSessionLength(endMs - startMs)
    this.writeRow(
      encodeSessionKey(key, startMs, endMs, key.length - SUFFIX_BYTES),
      this.encodeRecordEntry(record),
      endMs,
      false,
    )
    return true
  }

  protected override toChangelogKey(stored: Buffer): Buffer {
    const changelogKey = decodeTimedKey(stored, SUFFIX_BYTES, SUFFIX_BYTES)
    writeInt64(changelogKey, changelogKey.length - SUFFIX_BYTES, readStoredTime(stored, SUFFIX_BYTES))
    writeInt64(changelogKey, changelogKey.length - 8, readStoredTime(stored, 8))
    return changelogKey
  }

  protected override toUserKey(changelogKey: Buffer): Buffer {
    return changelogKey.subarray(0, -SUFFIX_BYTES)
  }

  private recordSessionLength(lengthMs: number): void {
    if (lengthMs > (this.state.longestSessionMs ?? Infinity)) this.state.longestSessionMs = lengthMs
  }
}
