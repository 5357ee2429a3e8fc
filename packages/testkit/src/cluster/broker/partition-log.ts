import type { RawRecord } from '#kafka'

/** A record that has no offset yet. */
export type NewRecord = Omit<RawRecord, 'offset'>

/** The outcome of a transaction, shared by all its records. */
export interface TransactionOutcome {
  aborted: boolean
}

interface Entry {
  readonly record: RawRecord
  readonly transaction: TransactionOutcome | undefined
  /** The time of the first compaction pass over this tombstone. */
  cleanedAtMs: number | undefined
}

/** The log of one partition. Transaction markers take an offset, but have no entry. */
export class PartitionLog {
  startOffset = 0
  endOffset = 0
  private entries: Entry[] = []
  /** The first offset of each open transaction, oldest first. */
  private readonly openTransactions = new Map<TransactionOutcome, number>()

  /** Everything below this offset is either committed or aborted. */
  get lastStableOffset(): number {
    for (const first of this.openTransactions.values()) return Math.max(first, this.startOffset)
    return this.endOffset
  }

  append({ key, value, timestamp, headers }: NewRecord, transaction?: TransactionOutcome): number {
    const offset = this.endOffset++
    const record = headers?.size ? { offset, key, value, timestamp, headers } : { offset, key, value, timestamp }
    if (transaction && !this.openTransactions.has(transaction)) this.openTransactions.set(transaction, offset)
    this.entries.push({ record, transaction, cleanedAtMs: undefined })
    return offset
  }

  appendMarker(transaction: TransactionOutcome): void {
    this.openTransactions.delete(transaction)
    this.endOffset++
  }

  /** Returns up to `limit` committed records starting at offset `from`, and the next fetch position. */
  read(from: number, limit: number): { records: RawRecord[]; position: number } {
    const stableOffset = this.lastStableOffset
    const records: RawRecord[] = []
    for (let index = this.findEntryIndex(from); index < this.entries.length; index++) {
      const { record, transaction } = this.entries[index]!
      if (record.offset >= stableOffset) break
      if (transaction?.aborted) continue
      if (records.length === limit) return { records, position: record.offset }
      records.push(record)
    }
    return { records, position: Math.max(from, stableOffset) }
  }

  findOffsetForTime(timestamp: number): number | undefined {
    return this.entries.find(({ record }) => record.timestamp >= timestamp)?.record.offset
  }

  deleteBefore(offset: number): void {
    this.entries.splice(0, this.findEntryIndex(offset))
    this.startOffset = Math.max(this.startOffset, offset)
  }

  /** Removes the records from `offset` on. */
  truncate(offset: number): void {
    this.endOffset = Math.max(this.startOffset, Math.min(this.endOffset, offset))
    this.entries.length = this.findEntryIndex(this.endOffset)
    for (const [transaction, first] of this.openTransactions)
      if (first >= this.endOffset) this.openTransactions.delete(transaction)
  }

  /**
   * Keeps each key's last committed record, up to the first record whose timestamp is within the lag. As in Kafka, a
   * tombstone's `deleteRetentionMs` starts at the first compaction pass over it.
   */
  compact(nowMs: number, deleteRetentionMs: number, lagMs: number): void {
    const firstRecent = lagMs > 0 ? this.findOffsetForTime(nowMs - lagMs + 1) : undefined
    const uncompactedEntries = this.entries.splice(
      this.findEntryIndex(Math.min(this.lastStableOffset, firstRecent ?? this.endOffset)),
    )
    const latest = new Map<string | undefined, Entry>()
    for (const entry of this.entries) {
      if (!entry.transaction?.aborted) latest.set(entry.record.key?.toString('latin1'), entry)
    }
    const retainedEntries = [...latest.values()].filter((entry) => {
      if (entry.record.value !== null) return true
      if (entry.cleanedAtMs !== undefined) return nowMs < entry.cleanedAtMs + deleteRetentionMs
      entry.cleanedAtMs = nowMs
      return true
    })
    this.entries = retainedEntries.sort((a, b) => a.record.offset - b.record.offset).concat(uncompactedEntries)
  }

  /** The index of the first entry at or after the offset. */
  private findEntryIndex(offset: number): number {
    let low = 0
    let high = this.entries.length
    while (low < high) {
      const middle = (low + high) >>> 1
      if (this.entries[middle]!.record.offset < offset) low = middle + 1
      else high = middle
    }
    return low
  }
}
