import type { Serde } from '#common'
import { readInt64, SerdeError, writeInt64 } from '#common'
import type { KeyTimer, ReadOnlyTimerStore, TimerStore } from '#core'
import type { StoreAccess } from '#core/spi'
import type { RawRecord } from '#kafka'
import { Partition } from '../partition/partition.ts'
import { createKeyLookup, type QueryMethods, View } from '../partition/view.ts'

/** The number of timers after which a punctuator's `fire` ends, so that the task can commit. */
const MAX_TIMERS_PER_CALL = 10_000

/** The value of a timer, in the store and in the changelog: its due time as an int64. */
export const DUE_TIME_SERDE: Serde<number> = {
  serialize(dueMs: number): Buffer {
    if (!Number.isSafeInteger(dueMs))
      throw new SerdeError('UNWRITABLE_VALUE', 'A due time must be an integer of milliseconds.')
    const bytes = Buffer.allocUnsafe(8)
    writeInt64(bytes, 0, dueMs)
    return bytes
  },
  deserialize: (bytes: Buffer): number => readInt64(bytes, 0),
  describe: () => ({ name: 'none' }),
}

/** The methods that interactive queries can call on a timer store. */
export const TIMER_QUERY_METHODS: QueryMethods<ReadOnlyTimerStore<unknown>> = {
  get: createKeyLookup(1),
  nextDueMs(results: Iterable<number | null>): number | null {
    const times = [...results].filter((timeMs) => timeMs !== null)
    return times.length === 0 ? null : Math.min(...times)
  },
}

/** Stores one row per key. The row's time is the timer's due time. */
export class TimerPartition<K> extends Partition<TimerStore<K>, K, number> {
  private sweptEarliestMs = Number.POSITIVE_INFINITY

  view(access: StoreAccess): TimerStore<K> {
    return new TimerView(this, access)
  }

  protected restoreRecord(key: Buffer, record: RawRecord): boolean {
    if (record.value === null) {
      this.table.remove(key, this.encodeRecordEntry(record), false)
      return true
    }
    const dueMs = record.value.length === 8 ? readInt64(record.value, 0) : Number.NaN
    if (!Number.isSafeInteger(dueMs)) return false
    this.table.put(key, this.encodeRecordEntry(record), dueMs, false)
    return true
  }

  earliestDueMs(): number {
    const { earliestMs } = this.table
    return earliestMs > Number.MAX_SAFE_INTEGER ? Number.POSITIVE_INFINITY : earliestMs
  }

  /** Makes the table's lower bound exact, because removing a timer does not raise it. */
  protected sweep(): void {
    const { table } = this
    if (table.changed || table.earliestMs !== this.sweptEarliestMs) table.findEarliest()
    this.sweptEarliestMs = table.earliestMs
  }
}

class TimerView<K> extends View<TimerPartition<K>> implements TimerStore<K> {
  get(key: K): number | null {
    const entry = this.partition.table.get(this.serializeKey(key))
    return entry === null ? null : this.partition.codec.readValue(entry, this.access)
  }

  nextDueMs(): number | null {
    return this.partition.table.findEarliest()?.time ?? null
  }

  set(key: K, dueMs: number): void {
    const { table, codec } = this.partition
    this.access.assertWritable(this.name)
    table.put(
      this.serializeKey(key),
      codec.serializeEntry(codec.checkTime(dueMs, 'dueMs'), this.access, null),
      dueMs,
      true,
    )
  }

  cancel(key: K): boolean {
    this.access.assertWritable(this.name)
    const bytes = this.serializeKey(key)
    const wasSet = this.partition.table.get(bytes) !== null
    if (wasSet) this.remove(bytes)
    return wasSet
  }

  fire(nowMs: number): IteratorObject<KeyTimer<K>, undefined> {
    this.access.assertWritable(this.name)
    return this.takeDue(this.partition.codec.checkTimeBound(nowMs))
  }

  /** Looks up the earliest timer in each iteration, so that timers set or cancelled by the caller take effect. */
  private *takeDue(nowMs: number): Generator<KeyTimer<K>, undefined> {
    const { table, codec } = this.partition
    for (let firedCount = 0; table.earliestMs <= nowMs; firedCount++) {
      const row = table.findEarliest()
      if (!row || row.time! > nowMs) return
      if (firedCount === MAX_TIMERS_PER_CALL && this.access.repeatPunctuation?.()) return
      this.access.assertWritable(this.name)
      const timer = { key: codec.readKey(row.key, this.access), dueMs: row.time! }
      this.remove(row.key)
      this.access.keepPunctuationWrites?.()
      yield timer
    }
  }

  private remove(key: Uint8Array): void {
    this.partition.table.remove(key, this.partition.codec.serializeEntry(null, this.access, null), true)
  }
}
