import { RecordHeaders, StreamRecord } from '#common'
import { getChangelogTopicName } from '#core/internal'
import type { BufferKey, StoredRecord } from '../formats/buffered-records.ts'
import { createKeySerializer } from '../formats/key-bytes.ts'
import type { TableFlow } from '../graph/flows.ts'
import { BufferReleaser } from './buffer-releaser.ts'
import { type AnyRecord, createOperator, type Operator, restoreFieldsOnRollback } from './operator.ts'
import { type ReleasedRecord, TimeOrderedBuffer } from './time-ordered-buffer.ts'
import {
  type Change,
  createUpdate,
  getRowOrNull,
  SKIPPED,
  toChange,
  WindowCloseEvent,
  WindowEvent,
  WindowExpiryEvent,
} from './updates.ts'

const UPDATES = 0
const TIMERS = 1

/**
 * Buffers each window's latest update until a `WindowCloseEvent` covers the window. The aggregation divides the work
 * into steps, and holds the downstream watermark.
 */
export function createWindowSuppressOperator(store: string): Operator {
  return createOperator((context) => {
    const buffer = new TimeOrderedBuffer(context, store)
    const emit = (released: ReleasedRecord): void => {
      const { bufferKey, record } = released
      buffer.release(released, () =>
        context.forward(new StreamRecord(bufferKey.key, record.value, record.timestamp, record.headers)),
      )
    }
    const release = ({ afterEndMs, upToEndMs, maxCount }: WindowCloseEvent): void => {
      let emittedCount = 0
      for (const row of buffer.findDue(UPDATES, upToEndMs)) {
        if (emittedCount >= maxCount) return
        // Stale row from a crash between two changelog writes. The window's result was emitted, and may be newer.
        if (row.key.timeMs <= afterEndMs) buffer.clear(row.key)
        else emittedCount += buffer.take(row, emit)
      }
    }
    return (update) => {
      const { key, value, timestamp, headers } = update
      if (value instanceof WindowCloseEvent) return release(value)
      if (value instanceof WindowExpiryEvent) return context.forward(update)
      const bufferKey = { section: UPDATES, timeMs: key.end, key }
      const { next } = toChange(value)
      if (next === null) buffer.clear(bufferKey)
      else if (next !== SKIPPED) buffer.set(bufferKey, { value: next, timestamp, headers })
    }
  })
}

/** The time and size limits of a suppression buffer. */
export interface TimeLimit {
  readonly limitMs: number
  readonly maxRecords: number | undefined
  readonly maxBytes: number | undefined
}

/** Tracks a buffer's record count and byte size against its limits. */
class BufferUsage {
  private readonly limit: TimeLimit
  private readonly keyBytes: (key: unknown) => Buffer
  private records = 0
  private bytes = 0

  constructor(limit: TimeLimit, keyBytes: (key: unknown) => Buffer) {
    this.limit = limit
    this.keyBytes = keyBytes
  }

  get isExceeded(): boolean {
    return this.records > (this.limit.maxRecords ?? Infinity) || this.bytes > (this.limit.maxBytes ?? Infinity)
  }

  updateCounts(bufferKey: BufferKey, record: StoredRecord | undefined, sign: 1 | -1): void {
    if (!record) return
    this.records += sign
    if (this.limit.maxBytes === undefined) return
    this.bytes +=
      sign * ((bufferKey.keyBytes ?? this.keyBytes(bufferKey.key)).length + (record.valueBytes?.length ?? 0))
  }
}

const createTimerKey = (key: unknown, keyBytes?: Buffer): BufferKey => ({ section: TIMERS, timeMs: 0, key, keyBytes })

/**
 * Buffers each key's latest update until `limit.limitMs` after its first. `UPDATES` is keyed by the timer's start
 * time. `TIMERS` maps each key to that start time and to the key's previous value.
 */
export function createTimeLimitSuppressOperator(
  store: string,
  limit: TimeLimit,
  { needs, keySerde }: TableFlow,
): Operator {
  const isLimited = limit.maxRecords !== undefined || limit.maxBytes !== undefined
  return createOperator((context) => {
    const buffer = new TimeOrderedBuffer(context, store)
    // Usage is tracked only with `maxRecords` or `maxBytes`, which also bound this scan.
    const topic = getChangelogTopicName(context.applicationId(), store)
    const usage = isLimited ? new BufferUsage(limit, createKeySerializer(keySerde, topic)) : undefined
    if (usage) restoreFieldsOnRollback(context, usage)
    if (usage) for (const { bufferKey, record } of buffer.peekAll(UPDATES)) usage.updateCounts(bufferKey, record, 1)

    const release = (released: ReleasedRecord): void => {
      const { bufferKey, record } = released
      const timer = buffer.clear(createTimerKey(bufferKey.key, bufferKey.keyBytes))
      usage?.updateCounts(bufferKey, record, -1)
      buffer.release(released, () => {
        const update = createUpdate(needs, record.value, needs.previous ? (timer?.value ?? null) : null)
        context.forward(new StreamRecord(bufferKey.key, update, record.timestamp, record.headers))
      })
    }

    const releaser = new BufferReleaser(context, buffer, 1, () => {
      const dueMs = buffer.clockMs - limit.limitMs
      return buffer.mayHaveDueRecords(UPDATES, dueMs) && buffer.takeBatch(buffer.findDue(UPDATES, dueMs), release)
    })

    /** Forwards `record` after the buffered update of its key, which it retracts or expires. */
    const forwardAfterBuffered = (record: AnyRecord): void => {
      const { key } = record
      const timer = buffer.get(createTimerKey(key))
      const bufferKey = timer && { section: UPDATES, timeMs: timer.timestamp, key }
      const buffered = bufferKey && buffer.clear(bufferKey)
      if (buffered) {
        release({ bufferKey, record: buffered })
        buffer.refreshOldest(UPDATES)
        releaser.updateHold()
      }
      context.forward(record)
    }

    const bufferUpdate = ({ key, timestamp, headers }: AnyRecord, { next, previous }: Change): void => {
      const timer = buffer.get(createTimerKey(key))
      const bufferKey = { section: UPDATES, timeMs: timer?.timestamp ?? timestamp, key }
      const replaced = usage && buffer.get(bufferKey)
      buffer.set(bufferKey, { value: next, timestamp, headers })
      usage?.updateCounts(bufferKey, replaced, -1)
      usage?.updateCounts(bufferKey, buffer.get(bufferKey), 1)
      if (!timer)
        buffer.set(createTimerKey(key), { value: getRowOrNull(previous), timestamp, headers: RecordHeaders.empty })

      releaser.updateHold()
      releaser.advanceClock(timestamp)
      releaser.releaseDue()
      if (!usage?.isExceeded) return
      for (const oldest of buffer.findDue(UPDATES, Number.MAX_SAFE_INTEGER)) {
        if (!usage.isExceeded) break
        buffer.take(oldest, release)
      }
      releaser.updateHold()
    }

    return (record) => {
      if (record.value instanceof WindowEvent) {
        if (record.value instanceof WindowExpiryEvent) forwardAfterBuffered(record)
        return
      }
      const change = toChange(record.value)
      if (change.outdated) return
      if (change.next !== SKIPPED) bufferUpdate(record, change)
      else if (needs.retractions) forwardAfterBuffered(record)
    }
  })
}
