import { StreamRecord } from '#common'
import type { ProcessorContext } from '#core'
import { getJoinCounters, markTableLookup, skipRecord } from '#core/internal'
import type { TableRows } from '../graph/flows.ts'
import type { HeadersMerger } from '../headers-mergers.ts'
import { BufferReleaser } from './buffer-releaser.ts'
import {
  type AnyRecord,
  createOperator,
  dropIfNull,
  isNil,
  mergeHeaders,
  type Operator,
  requireSyncResult,
} from './operator.ts'
import { type ReleasedRecord, TimeOrderedBuffer } from './time-ordered-buffer.ts'

/** A join of a stream with a table or a global table. */
export interface LookupJoin {
  readonly rows: TableRows
  /** Absent if the row has the record's own key. */
  readonly selectKey: ((key: any, value: any) => unknown) | undefined
  readonly joiner: (value: any, row: any, key: any, found: boolean) => unknown
  readonly keepsUnmatched: boolean
  readonly headersMerger: HeadersMerger | undefined
}

function createJoinHandler(context: ProcessorContext, join: LookupJoin): (record: AnyRecord) => void {
  const { selectKey, joiner, keepsUnmatched, headersMerger } = join
  const lookUp = join.rows.open(context)
  const counters = getJoinCounters(context)
  return (record) => {
    const { key, value, timestamp } = record
    if (isNil(value)) return context.recordDropped('null_value')
    const rowKey = selectKey ? requireSyncResult(selectKey(key, value)) : key
    if (!keepsUnmatched && dropIfNull(context, rowKey, value)) return
    const row = isNil(rowKey) ? null : lookUp(rowKey, timestamp)
    if (row === null) counters.joinMisses++
    if (row === null && !keepsUnmatched) return
    const headers = headersMerger ? mergeHeaders(headersMerger, record, row) : record.headers
    const joined = requireSyncResult(joiner(value, row === null ? null : row.value, key, row !== null))
    context.forward(new StreamRecord(key, joined, timestamp, headers))
  }
}

/** Creates an operator that joins each record immediately. */
export function createLookupJoinOperator(join: LookupJoin): Operator {
  return markTableLookup(createOperator((context) => createJoinHandler(context, join)))
}

/** Creates an operator that joins each record after stream time has advanced by `graceMs`, for a lagging table. */
export function createBufferedLookupJoinOperator(join: LookupJoin, store: string, graceMs: number): Operator {
  const supplier = createOperator((context) => {
    const joinNow = createJoinHandler(context, join)
    const buffer = new TimeOrderedBuffer(context, store)
    const joinReleased = (released: ReleasedRecord): void => {
      const { bufferKey, record } = released
      buffer.release(released, () =>
        joinNow(new StreamRecord(bufferKey.key, record.value, record.timestamp, record.headers)),
      )
    }
    const releaser = new BufferReleaser(context, buffer, 1, () => {
      const dueMs = buffer.clockMs - graceMs
      return buffer.mayHaveDueRecords(0, dueMs) && buffer.takeBatch(buffer.findDue(0, dueMs), joinReleased)
    })
    return (record) => {
      const { key, value, timestamp } = record
      if (isNil(key) || isNil(value)) return joinNow(record)
      releaser.advanceClock(timestamp)
      try {
        if (timestamp <= buffer.clockMs - graceMs) joinNow(record)
        else buffer.append({ section: 0, timeMs: timestamp, key }, record)
      } catch (error) {
        // The clock has advanced even if the record is skipped, so due records are still released.
        skipRecord(context, error, record)
      }
      releaser.releaseDue()
    }
  })
  return markTableLookup(supplier)
}
