// Computes every step's final results from the whole, sorted input. It has no clock, partition, store or grace
// period, and must import nothing from the packages.
import { type InputRecord, type JoinType, type Step, TIME_ZONE, type WindowSpec } from './plan.ts'
import {
  addValues,
  applyRow,
  combineRanked,
  formatWindow,
  getDeduplicationId,
  getForeignKey,
  getRankingGroup,
  getScore,
  getSharedId,
  isAccepted,
  joinValues,
  reduceToId,
  rotateKey,
  selectRowKey,
  type Value,
  ZERO,
} from './values.ts'

/** A record of a stream, an update of a source table, or a final row of any other table. */
export interface Result {
  readonly key: string
  /** Null only in the updates of a source table. */
  readonly value: Value | null
  readonly timestamp: number
  /** In a windowed result, the key without its window. */
  readonly innerKey?: string
  /** In a join with a plain table, the checksums of the row at `timestamp` and of all later rows. */
  readonly allowedRows?: readonly (number | null)[]
}

type Results = readonly Result[]
type Bounds = readonly [start: number, end: number]

const DAY_MS = 86_400_000

const sumValues = (records: Results): Value => records.map(({ value }) => value!).reduce(addValues, ZERO)
const groupByKey = (records: Results): [string, Result[]][] => [...Map.groupBy(records, ({ key }) => key)]
const rekeyByValue = (record: Result): Result => ({ ...record, key: rotateKey(record.key, record.value!.checksum) })

function selectRange(records: Results, key: string, fromMs: number, toMs: number): Result[] {
  return records.filter((record) => record.key === key && record.timestamp >= fromMs && record.timestamp <= toMs)
}

function findRow(updates: Results, key: string, atMs = Infinity): Value | null {
  return selectRange(updates, key, -Infinity, atMs).at(-1)?.value ?? null
}

function computeRows(keys: Iterable<string>, computeValue: (key: string) => Value | null): Results {
  return [...new Set(keys)].map((key) => ({ key, value: computeValue(key), timestamp: 0 })).filter(({ value }) => value)
}

function listFinalRows(updates: Results): Results {
  return computeRows(
    updates.map(({ key }) => key),
    (key) => findRow(updates, key),
  )
}

function sumByKey(records: Results): Results {
  const totals = groupByKey(records).map(([key, group]) => ({ key, value: sumValues(group), timestamp: 0 }))
  return totals.filter(({ value }) => value.count > 0)
}

function listAlignedWindows(timestamp: number, sizeMs: number, advanceMs: number, offsetMs: number): Bounds[] {
  const windows: Bounds[] = []
  const lastStart = Math.floor((timestamp - offsetMs) / advanceMs) * advanceMs + offsetMs
  for (let start = lastStart; start + sizeMs > timestamp; start -= advanceMs) windows.push([start, start + sizeMs])
  return windows
}

/** Lists the windows of one key, given its sorted timestamps. A window may be empty, or listed several times. */
function listWindows(windows: WindowSpec, timestamps: readonly number[]): Bounds[] {
  switch (windows.type) {
    case 'calendar':
      return timestamps.flatMap((timestamp) => listAlignedWindows(timestamp, DAY_MS, DAY_MS, -TIME_ZONE.offsetMs))
    case 'sliding':
      return timestamps.flatMap((timestamp): Bounds[] => [
        [timestamp - windows.sizeMs, timestamp],
        [timestamp + 1, timestamp + 1 + windows.sizeMs],
      ])
    case 'session': {
      const starts = timestamps.filter(
        (timestamp, index) => timestamp - (timestamps[index - 1] ?? -Infinity) > windows.gapMs,
      )
      const ends = timestamps.filter(
        (timestamp, index) => (timestamps[index + 1] ?? Infinity) - timestamp > windows.gapMs,
      )
      return starts.map((start, index) => [start, ends[index]!])
    }
    default:
      return timestamps.flatMap((timestamp) =>
        listAlignedWindows(timestamp, windows.sizeMs, windows.advanceMs, windows.offsetMs),
      )
  }
}

function aggregateWindows(windows: WindowSpec, records: Results): Results {
  const includesEnd = windows.type === 'sliding' || windows.type === 'session'
  const results = new Map<string, Result>()
  for (const [innerKey, group] of groupByKey(records)) {
    for (const [start, end] of listWindows(
      windows,
      group.map(({ timestamp }) => timestamp),
    )) {
      const members = selectRange(group, innerKey, start, includesEnd ? end : end - 1)
      if (members.length === 0) continue
      const key = formatWindow(innerKey, start, end)
      results.set(key, { key, innerKey, value: sumValues(members), timestamp: members.at(-1)!.timestamp })
    }
  }
  return [...results.values()]
}

function joinStreams(type: JoinType, beforeMs: number, afterMs: number, left: Results, right: Results): Results {
  const matched = new Set<Result>()
  const results = left.flatMap(({ key, value, timestamp }) => {
    const matches = selectRange(right, key, timestamp - beforeMs, timestamp + afterMs)
    for (const match of matches) matched.add(match)
    if (matches.length === 0 && type !== 'join') return [{ key, value: joinValues(value, null), timestamp }]
    return matches.map((match) => ({
      key,
      value: joinValues(value, match.value),
      timestamp: Math.max(timestamp, match.timestamp),
    }))
  })
  const unmatched = type === 'outerJoin' ? right.filter((record) => !matched.has(record)) : []
  return [
    ...results,
    ...unmatched.map(({ key, value, timestamp }) => ({ key, value: joinValues(null, value), timestamp })),
  ]
}

function joinRows(type: JoinType, left: Value | null, right: Value | null): Value | null {
  const hasResult = { join: left && right, leftJoin: left, outerJoin: left ?? right }[type]
  return hasResult ? joinValues(left, right) : null
}

function removeDuplicates(records: Results, periodMs: number): Results {
  const kept: Result[] = []
  for (const record of records) {
    const id = getDeduplicationId(record.value!)
    const recent = selectRange(kept, record.key, record.timestamp - periodMs + 1, record.timestamp)
    if (id === null || !recent.some(({ value }) => getDeduplicationId(value!) === id)) kept.push(record)
  }
  return kept.map((record) => ({ ...record, value: reduceToId(record.value!) }))
}

function removeDuplicatesAcrossKeys(records: Results, periodMs: number): Results {
  const kept: Result[] = []
  for (const record of records) {
    const key = getSharedId(record.value!, record.key)
    if (selectRange(kept, key, record.timestamp - periodMs + 1, record.timestamp).length === 0)
      kept.push({ ...record, key, value: reduceToId(record.value!) })
  }
  return kept
}

function rankRows(rows: Results, limit: number, isGrouped: boolean): Results {
  const sorted = rows
    .filter(({ value }) => getScore(value!) !== null)
    .sort((a, b) => getScore(b.value!)! - getScore(a.value!)! || (a.key < b.key ? -1 : 1))
  const groups = Map.groupBy(sorted, ({ value }) => (isGrouped ? getRankingGroup(value!) : 'all'))
  return Array.from(groups, ([key, group]) => ({ key, value: combineRanked(group.slice(0, limit)), timestamp: 0 }))
}

function rekeyFinalRows(updates: Results): Results {
  const rows = updates.filter((update) => update.value && updates.findLast(({ key }) => key === update.key) === update)
  return listFinalRows(rows.map((row) => ({ ...row, key: selectRowKey(row.value!, row.key) })))
}

function computeStep(
  step: Step,
  input: readonly InputRecord[],
  [first = [], second = []]: readonly Results[],
): Results {
  switch (step.operator) {
    case 'stream':
    case 'table':
    case 'global table':
      return input.filter(({ topic }) => topic === step.name)
    case 'toTable':
    case 'slow call':
    case 'failing call':
    case 'suppress':
      return first
    case 'filter':
    case 'batched call':
    case 'rollback':
      return first.filter(({ value }) => isAccepted(value!))
    case 'merge':
      return [...first, ...second]
    case 'repartition':
      if (step.rekey === 'byValue') return first.map(rekeyByValue)
      return step.rekey === 'byKey' ? first.map((record) => ({ ...record, key: rotateKey(record.key, 1) })) : first
    case 'aggregate':
    case 'windows': {
      const records = step.grouping === 'groupBy' ? first.map(rekeyByValue) : sortByTime([...first, ...second])
      return step.operator === 'windows' ? aggregateWindows(step.windows, records) : sumByKey(records)
    }
    case 'deduplicate':
      return step.perKey ? removeDuplicates(first, step.periodMs) : removeDuplicatesAcrossKeys(first, step.periodMs)
    case 'topN':
      return rankRows(listFinalRows(first), step.limit, step.isGrouped)
    case 'tableBy key':
      return first.map((record) => ({ ...record, key: rotateKey(record.key, 1) }))
    case 'tableBy value':
      return rekeyFinalRows(first)
    case 'window results':
      return first.map(({ innerKey, value, timestamp }) => ({ key: innerKey!, value, timestamp }))
    case 'table aggregate':
      return sumByKey(listFinalRows(first).map((row) => ({ ...row, key: getForeignKey(row.value!) })))
    case 'stream join':
      return joinStreams(step.type, step.beforeMs, step.afterMs, first, second)
    case 'global join':
      return first.map(({ key, value, timestamp }) => ({
        key,
        timestamp,
        value: applyRow(value!, findRow(second, getForeignKey(value!))),
      }))
    case 'versioned table join':
      return first.flatMap(({ key, value, timestamp }) => {
        const row = findRow(second, key, timestamp)
        return row || step.type === 'leftJoin' ? [{ key, value: applyRow(value!, row), timestamp }] : []
      })
    case 'plain table join':
      return first.map(({ key, value, timestamp }) => {
        const laterRows = selectRange(second, key, timestamp, Infinity).map((update) => update.value)
        const allowedRows = [findRow(second, key, timestamp), ...laterRows].map((row) => row?.checksum ?? null)
        return { key, value, timestamp, allowedRows }
      })
    case 'table join':
      return computeRows(
        [...first, ...second].map(({ key }) => key),
        (key) => joinRows(step.type, findRow(first, key), findRow(second, key)),
      )
    case 'foreign-key join':
      return computeRows(
        first.map(({ key }) => key),
        (key) => {
          const row = findRow(first, key)
          return row && joinRows(step.type, row, findRow(second, getForeignKey(row)))
        },
      )
    case 'window store':
      return first.flatMap(({ key, value, timestamp }, index) => {
        const partners = selectRange(first.slice(0, index), key, timestamp - step.rangeMs, timestamp)
        return [ZERO, ...partners.map((partner) => partner.value!)].map((other) => ({
          key,
          value: addValues(value!, other),
          timestamp,
        }))
      })
    case 'timers':
      return groupByKey(first).flatMap(([key, group]) =>
        [...new Set(group.map(({ timestamp }) => timestamp))].map((startMs) => {
          const timestamp = startMs + step.delayMs
          return { key, value: sumValues(selectRange(group, key, startMs, timestamp)), timestamp }
        }),
      )
  }
}

function sortByTime(records: Results): Results {
  return records.toSorted((a, b) => a.timestamp - b.timestamp)
}

/** Returns the number of records that the steps send to the dead-letter topic. */
export function countDeadLetters(results: ReadonlyMap<Step, Results>): number {
  let count = 0
  for (const [step, { length }] of results) {
    if (step.operator === 'batched call' || step.operator === 'rollback')
      count += results.get(step.parents[0]!)!.length - length
  }
  return count
}

/** Returns the results of each step, sorted by timestamp, or undefined if a step has more than `maxResults`. */
export function computeResults(
  steps: readonly Step[],
  input: readonly InputRecord[],
  maxResults = Infinity,
): Map<Step, Results> | undefined {
  const results = new Map<Step, Results>()
  for (const step of steps) {
    const stepResults = computeStep(
      step,
      input,
      step.parents.map((parent) => results.get(parent)!),
    )
    if (stepResults.length > maxResults) return undefined
    results.set(step, sortByTime(stepResults))
  }
  return results
}
