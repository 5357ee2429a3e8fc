import { RecordHeaders } from '#common'
import { SUPPORTS_SORTED_RESTORE } from '#core/internal'
import type { StoreAccess } from '#core/spi'
import { asBuffer } from '../format/bytes.ts'
import { encodeEntry, getEntryTimestamp, isNullEntry } from '../format/entry.ts'
import type { PartitionSetup } from '../partition/partition.ts'
import { ALL_KEYS } from '../table/ranges.ts'
import { Scan } from '../table/scan.ts'
import { KeyValuePartition } from './key-value-partition.ts'
import { LruOrder } from './lru-order.ts'

const toKeyString = (key: Uint8Array): string => asBuffer(key).toString('latin1')

/** A key-value store that evicts the least recently used entry and logs a tombstone for it. */
export class LruPartition<K, V> extends KeyValuePartition<K, V> {
  private readonly maxEntries: number
  private keys = new LruOrder()

  constructor(setup: PartitionSetup, maxEntries: number) {
    super(setup)
    this.maxEntries = maxEntries
  }

  /** A restore must apply records in changelog order, which determines the LRU order. */
  override get [SUPPORTS_SORTED_RESTORE](): boolean {
    return false
  }

  override read(key: Uint8Array): Buffer | null {
    const entry = this.table.get(key)
    // A query of committed data can find a key that an uncommitted write has deleted.
    const name = entry && toKeyString(key)
    if (name !== null && this.keys.has(name)) this.keys.add(name)
    return entry
  }

  override write(key: Uint8Array, value: V | null, access: StoreAccess): void {
    super.write(key, value, access)
    this.evictExcess(access.timestamp)
  }

  protected override writeRow(key: Uint8Array, entry: Buffer, logged: boolean, isUserWrite = false): void {
    super.writeRow(key, entry, logged, isUserWrite)
    if (isNullEntry(entry)) this.keys.delete(toKeyString(key))
    else this.keys.add(toKeyString(key))
  }

  // A restore does not evict, because the tombstone of the originally evicted entry may follow later in the changelog.
  protected override sweep(streamTimeMs: number): void {
    this.evictExcess(Math.max(0, streamTimeMs))
  }

  protected override onLoaded(): void {
    const rows = new Scan(this.table, ALL_KEYS, (row) => ({
      name: toKeyString(row.key),
      atMs: getEntryTimestamp(row.entry),
    }))
    this.keys = new LruOrder()
    for (const { name } of [...rows].sort((a, b) => a.atMs - b.atMs)) this.keys.add(name)
  }

  private evictExcess(timestamp: number): void {
    while (this.keys.size > this.maxEntries) {
      const key = Buffer.from(this.keys.oldestKey, 'latin1')
      this.writeRow(key, encodeEntry(null, timestamp, RecordHeaders.empty, null), true)
    }
  }
}
