// A topology and its input as plain data, which the topology builder and the batch model interpret independently.
import type { Value } from './values.ts'

export type JoinType = 'join' | 'leftJoin' | 'outerJoin'

/** The windows of an aggregation. Custom windows cover the first `sizeMs` of every `advanceMs`. */
export type WindowSpec =
  | {
      readonly type: 'tumbling' | 'hopping' | 'custom'
      readonly sizeMs: number
      readonly advanceMs: number
      readonly offsetMs: number
    }
  | { readonly type: 'sliding'; readonly sizeMs: number }
  | { readonly type: 'session'; readonly gapMs: number }
  | { readonly type: 'calendar' }

/** The time zone of calendar windows, which has had this offset since before 1970. */
export const TIME_ZONE = { name: 'Asia/Kolkata', offsetMs: 5.5 * 3_600_000 } as const

/** How an aggregation groups its parents: by their keys, by a new key, or two parents into one total. */
export type Grouping = 'groupByKey' | 'groupBy' | 'cogroup'

/** An operator with its parameters. */
export type Operation =
  | { readonly operator: 'stream' | 'global table' }
  /** With `viaStream`, the topic is read as a stream, and a later `toTable` step makes it a table. */
  | {
      readonly operator: 'table'
      readonly viaStream: boolean
      readonly isOutOfOrder: boolean
      readonly historyMs: number | undefined
    }
  | { readonly operator: 'toTable'; readonly historyMs: number | undefined }
  | { readonly operator: 'filter' | 'merge' | 'global join' | 'table aggregate' }
  | { readonly operator: 'slow call'; readonly slowKey: string; readonly delayMs: number; readonly limit: number }
  | { readonly operator: 'failing call'; readonly failingKey: string }
  | {
      readonly operator: 'batched call'
      readonly maxSize: number
      readonly lingerMs: number
      readonly limit: number
      readonly callsPerInterval: number
      readonly outageKey: string
    }
  | { readonly operator: 'rollback'; readonly isAsync: boolean }
  /** `byValue` merges the records of several keys, and `byKey` maps keys one to one. */
  | { readonly operator: 'repartition'; readonly rekey: 'none' | 'byKey' | 'byValue' }
  | { readonly operator: 'aggregate'; readonly grouping: Grouping }
  | {
      readonly operator: 'windows'
      readonly grouping: Grouping
      readonly windows: WindowSpec
      readonly graceMs: number
      readonly emit: 'updates' | 'emitOnClose' | 'windowCloses'
    }
  | { readonly operator: 'window results' }
  /** Without `perKey`, ids are compared across keys, and each result is keyed by its id. */
  | { readonly operator: 'deduplicate'; readonly periodMs: number; readonly graceMs: number; readonly perKey: boolean }
  | { readonly operator: 'topN'; readonly limit: number; readonly isGrouped: boolean }
  /** The parent is a source. By key, keys map one to one. By value, several rows can select one key. */
  | { readonly operator: 'tableBy key' | 'tableBy value' }
  | { readonly operator: 'suppress'; readonly timeLimitMs: number }
  | {
      readonly operator: 'stream join'
      readonly type: JoinType
      readonly beforeMs: number
      readonly afterMs: number
      readonly graceMs: number
    }
  | { readonly operator: 'plain table join'; readonly type: JoinType }
  | { readonly operator: 'versioned table join'; readonly type: JoinType; readonly bufferMs: number | undefined }
  | { readonly operator: 'table join' | 'foreign-key join'; readonly type: JoinType }
  /** Forwards each record, and its sum with each record of its key that is at most `rangeMs` away. */
  | { readonly operator: 'window store'; readonly rangeMs: number; readonly graceMs: number }
  /** `delayMs` after each timestamp of a key, emits the sum of the key's records since then. */
  | { readonly operator: 'timers'; readonly delayMs: number; readonly graceMs: number }

/** A node of the graph. The topic of a source has the step's name. */
export type Step = Operation & {
  readonly name: string
  readonly parents: readonly Step[]
  readonly partitions: number
  readonly inMemory: boolean
}

/** A record of an input topic. A null value is a tombstone. */
export interface InputRecord {
  readonly topic: string
  readonly key: string
  readonly value: Value | null
  readonly timestamp: number
}

/** Whether the step buffers records until event time has advanced. */
export function isBuffering(step: Step): boolean {
  if (step.operator === 'windows') return step.emit !== 'updates'
  if (step.operator === 'stream join') return step.type !== 'join'
  if (step.operator === 'versioned table join') return step.bufferMs !== undefined
  return step.operator === 'deduplicate' || step.operator === 'suppress' || step.operator === 'timers'
}

/** Whether only the last result of each key is deterministic. Otherwise the set of all results is. */
export function emitsUpdates(step: Step): boolean {
  if (step.operator === 'windows') return step.emit === 'updates'
  return [
    'aggregate',
    'table aggregate',
    'suppress',
    'table join',
    'foreign-key join',
    'topN',
    'tableBy value',
  ].includes(step.operator)
}

/** Returns the topic that receives the step's results, or undefined if they are not checked. */
export function getResultsTopic({ name, operator }: Step): string | undefined {
  const unchecked = [
    'stream',
    'table',
    'global table',
    'toTable',
    'tableBy key',
    'filter',
    'merge',
    'slow call',
    'failing call',
    'repartition',
    'window results',
  ]
  return unchecked.includes(operator) ? undefined : `out-${name}`
}
