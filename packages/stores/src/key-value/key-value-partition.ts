import { cloneBytes } from '#common'
import type { KeyValueStore } from '#core'
import type { StoreAccess } from '#core/spi'
import type { RawRecord } from '#kafka'
import type { Row } from '../engine/engine.ts'
import { isNullEntry } from '../format/entry.ts'
import { Partition } from '../partition/partition.ts'
import { KeyValueView } from './key-value-view.ts'

/** A key-value partition without eviction. Subclasses add TTL or LRU eviction. */
export class KeyValuePartition<K, V> extends Partition<KeyValueStore<K, V>, K, V> {
  view(access: StoreAccess): KeyValueStore<K, V> {
    return new KeyValueView(this, access)
  }

  /** The key's entry, valid until the next call. */
  read(key: Uint8Array, _access: StoreAccess): Buffer | null {
    return this.table.get(key)
  }

  /** Returns whether a stored entry is visible to reads. */
  isLive(_entry: Buffer, _access: StoreAccess): boolean {
    return true
  }

  write(key: Uint8Array, value: V | null, access: StoreAccess): void {
    this.writeRow(key, this.codec.serializeEntry(value, access, null), true, true)
  }

  override putRow({ key, entry }: Row, _isDeletion: boolean, logged: boolean): void {
    this.writeRow(key, entry, logged)
  }

  /** With `isUserWrite`, throws before anything is written if an index key cannot be computed. */
  protected writeRow(key: Uint8Array, inputEntry: Buffer, logged: boolean, isUserWrite = false): void {
    const { indexes } = this
    const isMerged = this.sourceRecords?.hasPartialValues && !isNullEntry(inputEntry)
    const entry = isMerged ? this.completeEntry(key, inputEntry) : inputEntry
    if (!indexes) {
      this.writeTableRow(key, entry, logged)
      return
    }
    // The serdes and index functions may overwrite the reused buffers.
    const [keyCopy, entryCopy] = [cloneBytes(key), cloneBytes(entry)]
    const prefixes = indexes.computePrefixes(keyCopy, entryCopy, isUserWrite)
    this.writeTableRow(keyCopy, entryCopy, logged)
    indexes.update(keyCopy, prefixes)
  }

  private completeEntry(key: Uint8Array, entry: Buffer): Buffer {
    return this.sourceRecords!.complete(entry, () => this.table.get(key))
  }

  private writeTableRow(key: Uint8Array, entry: Buffer, logged: boolean): void {
    if (isNullEntry(entry)) this.table.remove(key, entry, logged)
    else this.table.put(key, entry, this.getRowTime(entry), logged)
  }

  /** Returns the row's key in the time index, or null if it is not indexed. */
  protected getRowTime(_entry: Buffer): number | null {
    return null
  }

  protected restoreRecord(key: Buffer, record: RawRecord): boolean {
    this.writeRow(key, this.encodeRecordEntry(record), false)
    return true
  }

  protected sweep(_streamTimeMs: number): void {}

  protected override onLoaded(): void {
    this.state.expiring = false
  }
}
