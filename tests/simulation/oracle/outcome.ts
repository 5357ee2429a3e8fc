import assert from 'node:assert/strict'
import type { MillraceError, RecordHeaders, Topology } from 'millrace'
import { extractIds, INDEX_NAME, selectIndexKey } from '../events.ts'
import { getResultsTopic } from '../graph/graph.ts'
import type { Result, Step } from '../graph/step.ts'

/** The topic for records that a handler skips. */
export const DEAD_LETTERS = 'dead-letters'

/** A record as a test reads it. */
export interface OutputRecord {
  readonly key: string | null
  readonly value: string | null
  readonly timestamp: number
  readonly headers: RecordHeaders
}

/** A record that a handler has skipped. */
export interface DeadLetter {
  /** The step whose callback threw, or `source` for an unreadable record. */
  readonly step: string
  /** The events that it was called with. */
  readonly ids: readonly string[]
  /** The events in the letter's value. */
  readonly idsInBytes: readonly string[]
}

/** The entries of each store as sorted lines, over all partitions. */
export type State = Map<string, string[]>

/** The ids that each step has counted as dropped, in any attempt. */
export class Drops {
  private readonly byStep = new Map<string, Set<string>>()

  readonly add = (step: string, ids: readonly string[]): void => {
    this.byStep.set(step, new Set([...this.getIds(step), ...ids]))
  }

  getIds(step: string): ReadonlySet<string> {
    return this.byStep.get(step) ?? new Set()
  }
}

/** The output and final state of a run. */
export interface Outcome {
  readonly results: Map<Step, Result[]>
  readonly deadLetters: readonly DeadLetter[]
  readonly drops: Drops
  readonly state: State
}

/** Reads the results and the dead letters. */
export function readTopics(
  steps: readonly Step[],
  read: (topic: string) => OutputRecord[],
): Pick<Outcome, 'results' | 'deadLetters'> {
  const parseResult = ({ key, value, timestamp, headers }: OutputRecord): Result => ({
    ...JSON.parse(value!),
    key,
    timestamp,
    headers: formatHeaders(headers),
  })
  const parseDeadLetters = ({ value, headers }: OutputRecord): DeadLetter[] => {
    const message = `${headers.toArray().findLast(({ key }) => key === '__streams.errors.message')?.value}`
    const idsInBytes = extractIds(value)
    const step = /poison at (s\d+)/.exec(message)?.[1]
    if (step) return [{ step, ids: extractIds(message), idsInBytes }]
    // Under at-least-once, a failure that restarts its task can also produce a dead letter.
    return value?.startsWith('not JSON') ? [{ step: 'source', ids: idsInBytes, idsInBytes }] : []
  }
  const readResults = (step: Step): Result[] =>
    getResultsTopic(step) ? read(getResultsTopic(step)!).map(parseResult) : []
  return {
    results: new Map(steps.map((step) => [step, readResults(step)])),
    deadLetters: read(DEAD_LETTERS).flatMap(parseDeadLetters),
  }
}

function formatHeaders(headers: RecordHeaders): string {
  return Array.from(headers, ({ key, value }) => `${key}=${value}`).join()
}

/** A replacer for JSON. The DSL's buffers keep their values as bytes, beside a serde. */
function replaceBinaryValues(this: any, name: string, value: unknown): unknown {
  if (name === 'serde' || name === 'keyBytes') return undefined
  if (Buffer.isBuffer(this[name])) return this[name].toString('latin1')
  return name === 'headers' ? formatHeaders(this[name]) : value
}

// A versioned store has no scan.
const KEYS = ['k0', 'k1', 'k2', 'k3', 'k4', 'k5'].flatMap((key) => [key, `${key}'`])

function readLocalVersion(view: any, key: string): unknown[] {
  try {
    const value = view.get(key)
    return value ? [{ key, value }] : []
  } catch (error) {
    // The key belongs to a partition on another instance, whose view is read too.
    if ((error as MillraceError).code === 'STORE_MOVED') return []
    throw error
  }
}

function readEntries(kind: string, view: any): unknown[] {
  if (kind === 'session') return [...view.fetch(null, null)]
  if (kind === 'versioned') return KEYS.flatMap((key) => readLocalVersion(view, key))
  return kind === 'timer' ? [] : [...view.all()]
}

/** Throws unless the index has exactly the store's entries that have an index key, each under that key. */
function assertIndexConsistency(store: string, view: any): void {
  const entries: { value: unknown }[] = view.all().toArray()
  for (const indexKey of [0, 1, 2, 3]) {
    const expected = entries.filter(({ value }) => selectIndexKey(value) === indexKey)
    assert.deepEqual(view.indexScan(INDEX_NAME, indexKey).toArray(), expected, `The index of ${store} is inconsistent.`)
  }
}

/** Reads every store through queries. `getViews` returns one view per instance that hosts a partition of it. */
export function readState(topology: Topology, getViews: (store: string) => unknown[]): State {
  const readLines = (name: string, kind: string, isGlobal: boolean): string[] => {
    const lines = getViews(name).flatMap((view) =>
      readEntries(kind, view).map((entry) => JSON.stringify(entry, replaceBinaryValues)),
    )
    if (!isGlobal) return lines.sort()
    // Every instance has a replica, and an entry counts only if all replicas contain it.
    return [...new Set(lines)]
      .filter((line) => lines.filter((other) => other === line).length === getViews(name).length)
      .sort()
  }
  const { stores } = topology.describe()
  for (const { name, indexes } of stores) {
    if (indexes?.some((index) => index.name === INDEX_NAME))
      for (const view of getViews(name)) assertIndexConsistency(name, view)
  }
  return new Map(stores.map(({ name, kind, role }) => [name, readLines(name, kind, role === 'global')]))
}

/** Returns the stores of a step. `suffix` is the part of the store name after the step name. */
export function getStepStores({ name }: Step, state: State): { store: string; suffix: string; entries: string[] }[] {
  return [...state]
    .filter(([store]) => store === name || store.startsWith(`${name}-`))
    .map(([store, entries]) => ({ store, suffix: store.slice(name.length), entries }))
}
