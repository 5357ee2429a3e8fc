import { inspect } from 'node:util'
import { StreamRecord } from '#common'
import type { KeyValueStore, ProcessorContext } from '#core'
import type { PrintOptions } from '../api/options.ts'
import type { TaggedValue } from '../formats/either-side.ts'
import type { Node } from '../graph/graph.ts'
import {
  type AnyRecord,
  createCallbackError,
  createOperator,
  dropIfNull,
  isNil,
  type Operator,
  requirePair,
  requireSyncResult,
} from './operator.ts'

type KeyValueCallback = (key: any, value: any) => unknown

/** Forwards each record as it is. */
export const passThroughOperator: Operator = createOperator((context) => (record) => context.forward(record))

/** Forwards the records for which `predicate` returns `expectedResult`. */
export function createFilterOperator(predicate: KeyValueCallback, expectedResult: boolean): Operator {
  return createOperator((context) => (record) => {
    if (Boolean(requireSyncResult(predicate(record.key, record.value))) === expectedResult) context.forward(record)
  })
}

/** Forwards the result of `map` for each record. */
export function createMapOperator(map: (record: AnyRecord) => AnyRecord): Operator {
  return createOperator((context) => (record) => context.forward(map(record)))
}

/** Calls the action for each record, and forwards nothing. */
export function createForeachOperator(action: KeyValueCallback): Operator {
  return createOperator(() => (record) => void requireSyncResult(action(record.key, record.value)))
}

/** Writes a line for each record. */
export function createPrintOperator({
  label,
  format = formatKeyValue,
  output = process.stdout,
}: PrintOptions<any, any>): Operator {
  return createOperator((context) => ({ key, value }) => {
    output.write(`[${label ?? context.nodeName()}]: ${requireSyncResult(format(key, value))}\n`)
  })
}

function formatKeyValue(key: unknown, value: unknown): string {
  const formatValue = (part: unknown) =>
    typeof part === 'string' ? part : inspect(part, { breakLength: Infinity, depth: 8 })
  return `${formatValue(key)}, ${formatValue(value)}`
}

/** Returns a copy of `record` with the key and value of the pair `result`. */
export function withPair(record: AnyRecord, result: unknown): AnyRecord {
  const [key, value] = requirePair(result)
  return new StreamRecord(key ?? null, value ?? null, record.timestamp, record.headers)
}

/** Forwards what a callback emits, and then the items that it returns. */
export function createFlatMapOperator(
  expand: (record: AnyRecord, emit: (first: any, second?: any) => void) => unknown,
  fromEmitted: (record: AnyRecord, first: unknown, second: unknown) => AnyRecord,
  fromReturned: (record: AnyRecord, item: unknown) => AnyRecord,
): Operator {
  return createOperator((context) => {
    let currentRecord: AnyRecord | undefined
    const emit = (first: unknown, second: unknown): void => {
      if (!currentRecord) throw createCallbackError('called emit after it had returned')
      context.forward(fromEmitted(currentRecord, first, second))
    }
    return (record) => {
      currentRecord = record
      try {
        const items = requireSyncResult(expand(record, emit)) as Iterable<unknown> | null
        if (items === null) return
        if (typeof items[Symbol.iterator] !== 'function')
          throw createCallbackError('must return an iterable or nothing')
        for (const item of items) context.forward(fromReturned(record, item))
      } finally {
        currentRecord = undefined
      }
    }
  })
}

/** One branch of a split. Without a predicate it matches every record. */
export interface Branch {
  readonly node: Node
  readonly predicate: KeyValueCallback | undefined
}

/** Sends each record to the first branch that accepts it. */
export function createSplitOperator(branches: readonly Branch[]): Operator {
  return createOperator((context) => (record) => {
    for (const { node, predicate } of branches) {
      if (!predicate || requireSyncResult(predicate(record.key, record.value)))
        return context.forward(record, node.name)
    }
  })
}

/** Sets each record's grouping key. Drops records with a null key or value before they are repartitioned. */
export function createGroupByOperator(selectKey: KeyValueCallback): Operator {
  return createOperator((context) => (record) => {
    const key = requireSyncResult(selectKey(record.key, record.value))
    if (!dropIfNull(context, key, record.value)) context.forward(record.withKey(key))
  })
}

/** Tags each non-null value with the index `input`, for an operator with several inputs. */
export function createTagOperator(input: number): Operator {
  return createMapOperator((record) =>
    isNil(record.value) ? record : record.withValue<TaggedValue>({ input, value: record.value }),
  )
}

/** The state of the current record's key. */
export interface KeyState<S> {
  /** Returns the value, or null. Mutating it has no effect until `set` is called. */
  get(): S | null
  set(value: S): void
  delete(): void
}

/** Runs a user's handler with the state of each record's key. */
export function createStatefulOperator(
  storeName: string,
  handle: (record: AnyRecord, state: KeyState<any>, forward: (output: any) => void) => void | Promise<void>,
  toRecord: (record: AnyRecord, output: any) => AnyRecord,
): Operator {
  return createOperator((context: ProcessorContext) => {
    const store = context.getStateStore<KeyValueStore<unknown, unknown>>(storeName)
    // A node processes one record at a time, even asynchronously, so one state object is reused for all records.
    let currentRecord: AnyRecord
    const state: KeyState<unknown> = {
      get: () => store.get(currentRecord.key),
      set: (value) => store.put(currentRecord.key, value),
      delete: () => store.put(currentRecord.key, null),
    }
    const forward = (output: unknown): void => context.forward(toRecord(currentRecord, output))
    return (record) => {
      if (isNil(record.key)) return context.recordDropped('null_key')
      currentRecord = record
      return handle(record, state, forward)
    }
  })
}
