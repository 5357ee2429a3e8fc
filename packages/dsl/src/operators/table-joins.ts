import { RecordHeaders, type Serde, StreamRecord } from '#common'
import type { KeyValueStore, ProcessorContext } from '#core'
import { getJoinCounters, skipRepeatedFailure } from '#core/internal'
import { assertDslFormat } from '../formats/fields.ts'
import { createKeySerializer } from '../formats/key-bytes.ts'
import type { Envelope } from '../formats/subscriptions.ts'
import { getInternalTopicName } from '../formats/wrapping.ts'
import type { Row, TableRequirements, TableRows } from '../graph/flows.ts'
import type { HeadersMerger } from '../headers-mergers.ts'
import { ForeignKeyNotifier, type Subscriptions } from './foreign-key-notifier.ts'
import {
  type AnyRecord,
  createOperator,
  type Handler,
  mergeHeaders,
  type Operator,
  requireSyncResult,
} from './operator.ts'
import {
  createChangeOperator,
  createCurrentUpdateOperator,
  getRowOrNull,
  mapChange,
  mapRow,
  TableWriter,
} from './updates.ts'

/** A join of two tables, whose result is stored. */
export interface TableJoin {
  readonly store: string
  readonly needs: TableRequirements
  readonly left: TableRows
  readonly right: TableRows
  readonly keepsLeft: boolean
  readonly keepsRight: boolean
  readonly joiner: (left: any, right: any, key: any) => unknown
  readonly headersMerger: HeadersMerger | undefined
}

/** The additional configuration of a foreign-key join. */
export interface ForeignKeyJoin extends TableJoin {
  readonly selectForeignKey: (value: any, key: any) => unknown
  readonly foreignKeySerde: Serde<unknown>
  /** Without the application id. */
  readonly registrationTopic: string
  readonly subscriptionStore: string
}

type ResultWriter = (record: AnyRecord, left: Row | null, right: Row | null, timestamp: number) => void

/** Writes the joined row of a record's key, or a tombstone if the key had a row and now has none. */
function createResultWriter(context: ProcessorContext, join: TableJoin): ResultWriter {
  const { joiner, keepsLeft, keepsRight, headersMerger } = join
  const table = new TableWriter(context, join.store, join.needs)
  return ({ key, headers }, left, right, timestamp) => {
    const isInResult = left ? right !== null || keepsLeft : right !== null && keepsRight
    const value = isInResult
      ? requireSyncResult(joiner(left ? left.value : null, right ? right.value : null, key))
      : null
    if (value === null && table.rows.get(key) === null) return
    table.write(key, value, timestamp, headersMerger ? mergeHeaders(headersMerger, left, right) : headers)
  }
}

function toRow({ timestamp, headers }: AnyRecord, value: unknown): Row | null {
  return value === null ? null : { value, timestamp, headers }
}

/** Joins the updates of one side with the other side's row of the same key. */
export function createKeyJoinOperator(join: TableJoin, side: 'left' | 'right'): Operator {
  return createCurrentUpdateOperator(
    (context) => {
      const lookUpOther = (side === 'left' ? join.right : join.left).open(context)
      const write = createResultWriter(context, join)
      const counters = getJoinCounters(context)
      return (record, { next }) => {
        const updatedRow = toRow(record, next)
        const other = lookUpOther(record.key)
        if (updatedRow !== null && other === null) counters.joinMisses++
        const timestamp = Math.max(record.timestamp, other?.timestamp ?? 0)
        if (side === 'left') write(record, updatedRow, other, timestamp)
        else write(record, other, updatedRow, timestamp)
      }
    },
    (context) => {
      const lookUpOther = (side === 'left' ? join.right : join.left).open(context)
      const results = context.getStateStore<KeyValueStore<unknown, Row>>(join.store)
      // A result expires when neither side has its window.
      return (record) => {
        if (lookUpOther(record.key) !== null) return
        results.put(record.key, null)
        context.forward(record)
      }
    },
  )
}

// In a foreign-key join, each left row subscribes in the partition of its foreign key. That partition responds with
// the right row, immediately and on each change. A response is ignored if the left row's foreign key has changed.

function createForeignKeySerializer(context: ProcessorContext, join: ForeignKeyJoin): (key: unknown) => Buffer {
  return createKeySerializer(join.foreignKeySerde, getInternalTopicName(context, join.registrationTopic))
}

function createForeignKeySelector(join: ForeignKeyJoin): (value: unknown, key: unknown) => unknown {
  return (value, key) => requireSyncResult(join.selectForeignKey(value, key))
}

/** Left side: updates a row's subscription when the row changes. */
export function createSubscribeOperator(join: ForeignKeyJoin): Operator {
  const select = createForeignKeySelector(join)
  return createChangeOperator((context) => {
    const serializeKey = createForeignKeySerializer(context, join)
    const send = ({ key, timestamp, headers }: AnyRecord, foreignKey: unknown, partition: number | null): void => {
      const envelope: Envelope = { foreignKey: serializeKey(foreignKey), partition, content: key }
      context.forward(new StreamRecord(foreignKey, envelope, timestamp, headers))
    }
    return (record, change) => {
      const foreignKeys = mapChange(context, record, change, select)
      const previousKey = getRowOrNull(foreignKeys.previous)
      const nextKey = getRowOrNull(foreignKeys.next)
      if (previousKey !== null && (nextKey === null || !serializeKey(previousKey).equals(serializeKey(nextKey))))
        send(record, previousKey, null)
      if (nextKey !== null) send(record, nextKey, context.taskId().partition)
    }
  })
}

/** Left side: writes the result for a deleted row or a null foreign key, which needs no response. */
export function createNullForeignKeyOperator(join: ForeignKeyJoin): Operator {
  const select = createForeignKeySelector(join)
  return createCurrentUpdateOperator((context) => {
    const write = createResultWriter(context, join)
    return (record, { next }) => {
      // If the selector fails, the subscribe operator has already skipped the record.
      if (mapRow(context, record, next, select, skipRepeatedFailure) !== null) return
      if (next !== null && !join.keepsLeft) context.recordDropped('null_key')
      write(record, toRow(record, next), null, record.timestamp)
    }
  })
}

/** Returns the headers of a response: the right row's with a `headersMerger`, otherwise those of `trigger`. */
function getResponseHeaders(join: ForeignKeyJoin, right: Row | null, trigger: AnyRecord): RecordHeaders | undefined {
  return join.headersMerger ? right?.headers : trigger.headers
}

/** Right side: stores a subscription and responds with the current row. */
export function createRegisterOperator(join: ForeignKeyJoin): Operator {
  return createOperator((context) => {
    const subscriptions = context.getStateStore<Subscriptions>(join.subscriptionStore)
    const lookUp = join.right.open(context)
    assertDslFormat(subscriptions.all())
    // The notify operator cannot resume its own work, because it is not connected to the right table's store.
    new ForeignKeyNotifier(context, subscriptions).resume((foreignKey) => {
      const topic = getInternalTopicName(context, join.registrationTopic)
      const right = lookUp(
        join.foreignKeySerde.deserialize(foreignKey, { topic, isKey: true, headers: RecordHeaders.empty }),
      )
      const timestamp = right?.timestamp ?? Math.max(0, context.currentStreamTimeMs())
      return { foreignKey, content: right ? right.value : null, timestamp, headers: right?.headers }
    })
    return (record) => {
      const { foreignKey, partition, content: primaryKey } = record.value as Envelope
      subscriptions.put({ foreignKey, primaryKey }, partition)
      if (partition === null) return
      const right = lookUp(record.key)
      const response: Envelope = { foreignKey, partition, content: right ? right.value : null }
      const timestamp = Math.max(record.timestamp, right?.timestamp ?? 0)
      context.forward(new StreamRecord(primaryKey, response, timestamp, getResponseHeaders(join, right, record)))
    }
  })
}

/** Right side: sends a row's update to every subscriber. */
export function createNotifyOperator(join: ForeignKeyJoin): Operator {
  const supplier = createCurrentUpdateOperator((context) => {
    const notifier = new ForeignKeyNotifier(context, context.getStateStore<Subscriptions>(join.subscriptionStore))
    const serializeKey = createForeignKeySerializer(context, join)
    return (record, { next }) => {
      const foreignKey = serializeKey(record.key)
      const headers = getResponseHeaders(join, toRow(record, next), record)
      notifier.notify({ foreignKey, content: next, timestamp: record.timestamp, headers })
    }
  })
  // This task only reads the registration topic, so nothing else prepares the serde to write its keys.
  return () => {
    const processor = supplier()
    const closeController = new AbortController()
    return {
      init(context: ProcessorContext): void | Promise<void> {
        processor.init!(context)
        const topic = getInternalTopicName(context, join.registrationTopic)
        return join.foreignKeySerde.prepare?.({ topic, isKey: true, signal: closeController.signal })
      },
      process: processor.process as Handler,
      close: () => closeController.abort(),
    }
  }
}

/** Left side: joins a response with the current left row. */
export function createResolveOperator(join: ForeignKeyJoin): Operator {
  const select = createForeignKeySelector(join)
  return createOperator((context) => {
    const lookUp = join.left.open(context)
    const serializeKey = createForeignKeySerializer(context, join)
    const write = createResultWriter(context, join)
    const counters = getJoinCounters(context)
    return (record) => {
      const response = record.value as Envelope
      const left = lookUp(record.key)
      const foreignKey = left && select(left.value, record.key)
      if (foreignKey === null || !serializeKey(foreignKey).equals(response.foreignKey)) return
      if (response.content === null) counters.joinMisses++
      write(record, left, toRow(record, response.content), record.timestamp)
    }
  })
}
