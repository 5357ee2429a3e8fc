import { type PartialValues, RecordHeaders, type Serde, StreamRecord } from '#common'
import {
  type KeyValueStore,
  PUT_RETURN_CODE_NOT_PUT,
  PUT_RETURN_CODE_VALID_TO_UNDEFINED,
  type VersionedKeyValueStore,
} from '#core'
import type { GroupChange } from '../formats/group-change.ts'
import { createKeySerializer } from '../formats/key-bytes.ts'
import { getInternalTopicName } from '../formats/wrapping.ts'
import type { KeyedFlow, Row, TableRequirements, TableRows } from '../graph/flows.ts'
import { divertLateRecord } from './late-records.ts'
import { createOperator, isNil, type Operator, requirePair, requireSyncResult } from './operator.ts'
import {
  Change,
  createChangeOperator,
  createCurrentUpdateOperator,
  getRowOrNull,
  mapChange,
  SKIPPED,
  TableWriter,
  toChange,
  WindowEvent,
} from './updates.ts'

/** Maps a row's value. A null result excludes the row. */
export type RowMapper = (value: any, key: any) => unknown

/** The header in which a mapped global table keeps the unmapped value, if values can be partial. */
const SOURCE_VALUE_HEADER = 'millrace.source-value' // Stores omit the headers that start with `__millrace.`.

/** Completes a partial `value` from `previous`. Throws if the serde rejects the result as incomplete. */
function mergeValues(partialValues: PartialValues<unknown>, value: unknown, previous: unknown): unknown {
  const merged = isNil(previous) ? value : partialValues.merge(value, previous)
  partialValues.assertComplete?.(merged)
  return merged
}

/** Stores the latest value of each key. A copy of a window expires with it. */
export function createTableOperator(
  store: string,
  needs: TableRequirements,
  partialValues: PartialValues<unknown> | undefined,
): Operator {
  return createCurrentUpdateOperator(
    (context) => {
      const table = new TableWriter(context, store, needs)
      return ({ key, timestamp, headers }, { next }) => {
        if (isNil(key)) context.recordDropped('null_key')
        else if (next !== null && partialValues?.isPartial(next))
          table.write(key, mergeValues(partialValues, next, table.rows.get(key)?.value), timestamp, headers)
        else table.write(key, next, timestamp, headers)
      }
    },
    (context) => {
      const rows = context.getStateStore<KeyValueStore<unknown, Row>>(store)
      return (record) => {
        rows.put(record.key, null)
        context.forward(record)
      }
    },
  )
}

/** Stores the versions of each key. */
export function createVersionedTableOperator(
  rows: TableRows,
  needs: TableRequirements,
  hasLateStream: boolean,
  partialValues: PartialValues<unknown> | undefined,
): Operator {
  return createOperator((context) => {
    const versions = context.getStateStore<VersionedKeyValueStore<unknown, unknown>>(rows.store)
    const lookUp = rows.open(context)
    return (record) => {
      const { key, value: input = null, timestamp, headers } = record
      if (isNil(key)) return context.recordDropped('null_key')
      const value =
        input !== null && partialValues?.isPartial(input)
          ? mergeValues(partialValues, input, (lookUp(key, timestamp) ?? lookUp(key))?.value)
          : input
      const previous = needs.previous ? (lookUp(key)?.value ?? null) : null
      const validTo = versions.put(key, needs.headers && value !== null ? { value, headers } : value, timestamp)
      if (validTo === PUT_RETURN_CODE_NOT_PUT) return divertLateRecord(context, record, hasLateStream)
      context.forward(record.withValue(new Change(value, previous, validTo !== PUT_RETURN_CODE_VALID_TO_UNDEFINED)))
    }
  })
}

/** Writes each record to a global store, after applying `map` to its value. */
export function createGlobalTableOperator(store: string, map: RowMapper | undefined): Operator {
  return createOperator((context) => {
    const rows = context.getStateStore<KeyValueStore<unknown, Row>>(store)
    return ({ key, value: input, timestamp, headers }) => {
      const value = map && !isNil(input) ? requireSyncResult(map(input, key)) : input
      rows.put(key, isNil(value) ? null : { value, timestamp, headers })
    }
  })
}

/** Like `createGlobalTableOperator`, but keeps each unmapped value too, from which the next partial one is completed. */
export function createMergingGlobalTableOperator(
  store: string,
  map: RowMapper,
  serde: Serde<unknown>,
  topic: string,
): Operator {
  const partialValues = serde.partialValues!
  const serdeContext = { topic, isKey: false, inStore: true, headers: RecordHeaders.empty }
  return createOperator((context) => {
    const rows = context.getStateStore<KeyValueStore<unknown, Row>>(store)
    return ({ key, value: input, timestamp, headers }) => {
      if (isNil(input)) return rows.put(key, null)
      const previous = partialValues.isPartial(input) && rows.get(key)?.headers?.lastHeader(SOURCE_VALUE_HEADER)?.value
      const source = previous ? partialValues.merge(input, serde.deserialize(previous, serdeContext)) : input
      const storedHeaders = headers.set(SOURCE_VALUE_HEADER, serde.serialize(source, serdeContext))
      const value = requireSyncResult(map(partialValues.guardMissingParts?.(source) ?? source, key))
      rows.put(key, isNil(value) ? null : { value, timestamp, headers: storedHeaders })
    }
  })
}

/** Hides the header `SOURCE_VALUE_HEADER` from look-ups. */
export function hideSourceValues(rows: TableRows): TableRows {
  return {
    ...rows,
    open(context) {
      const lookUp = rows.open(context)
      return (key, asOfMs) => {
        const row = lookUp(key, asOfMs)
        return row?.headers ? { ...row, headers: row.headers.remove(SOURCE_VALUE_HEADER) } : row
      }
    },
  }
}

/** Maps each update. With `dropsRedundantTombstones`, drops a tombstone whose previous value was also null. */
export function createMapRowsOperator(
  map: RowMapper,
  needs: TableRequirements,
  dropsRedundantTombstones: boolean,
): Operator {
  return createOperator((context) => (record) => {
    if (record.value instanceof WindowEvent) return context.forward(record)
    const change = mapChange(context, record, toChange(record.value), map)
    const { next, previous, outdated } = change
    if (next === SKIPPED ? !needs.retractions : dropsRedundantTombstones && next === null && previous === null) return
    context.forward(record.withValue(outdated || needs.previous ? change : next))
  })
}

/** The rows of a mapped table, computed at each look-up. */
export function createMappedRows(rows: TableRows, map: RowMapper): TableRows {
  const { scan } = rows
  return {
    ...rows,
    scan:
      scan &&
      function* (store, span) {
        for (const { key, value: row } of scan(store, span)) {
          const value = map(row.value, key)
          if (value !== null) yield { key, value: { ...row, value } }
        }
      },
    open(context) {
      const lookUp = rows.open(context)
      return (key, asOfMs) => {
        const row = lookUp(key, asOfMs)
        const value = row && map(row.value, key)
        return row && value !== null ? { ...row, value } : null
      }
    },
  }
}

/** Forwards the new value of each update, except outdated and skipped updates. */
export const currentUpdatesOperator: Operator = createCurrentUpdateOperator(
  (context) =>
    (record, { next }) =>
      context.forward(next === record.value ? record : record.withValue(next)),
)

/** Forwards the new value of each update, including outdated updates. */
export const allUpdatesOperator: Operator = createOperator((context) => (record) => {
  const { value } = record
  if (value instanceof WindowEvent) return
  if (!(value instanceof Change)) context.forward(record)
  else if (value.next !== SKIPPED) context.forward(record.withValue(value.next))
})

type GroupMember = readonly [group: unknown, value: unknown]

/** Converts each update into `GroupChange`s: a removal from the old group and an addition to the new one. */
export function createTableGroupByOperator(
  select: (key: any, value: any) => unknown,
  groupSerde: KeyedFlow['keySerde'],
  repartition: string,
): Operator {
  return createChangeOperator((context) => {
    const serializeKey = createKeySerializer(groupSerde, getInternalTopicName(context, `${repartition}-repartition`))
    const selectGroupMember = (value: unknown, key: unknown): GroupMember | null => {
      const pair = requirePair(select(key, value))
      return isNil(pair[0]) || isNil(pair[1]) ? null : pair
    }
    return (record, change) => {
      const { timestamp, headers } = record
      const send = (group: unknown, added: unknown, removed: unknown): void =>
        context.forward(new StreamRecord<unknown, GroupChange>(group, { added, removed }, timestamp, headers))
      const members = mapChange(context, record, change, selectGroupMember)
      const before = getRowOrNull(members.previous) as GroupMember | null
      const after = getRowOrNull(members.next) as GroupMember | null
      if (before && after && (before[0] === after[0] || serializeKey(before[0]).equals(serializeKey(after[0])))) {
        return send(after[0], after[1], before[1])
      }
      if (before) send(before[0], null, before[1])
      if (after) send(after[0], after[1], null)
      else if (change.next !== null && members.next !== SKIPPED) context.recordDropped('null_group')
    }
  })
}
