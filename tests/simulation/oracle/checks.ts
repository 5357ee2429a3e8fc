import { type Event, extractIds } from '../events.ts'
import { STUCK } from '../graph/graph.ts'
import { computeFinalRows, type Result, type Rows, type Step } from '../graph/step.ts'
import type { Scenario } from '../scenario.ts'
import { computeDeterminism, type Determinism, DeterminismLevel } from './determinism.ts'
import { getStepStores, type Outcome, type State } from './outcome.ts'

/**
 * The permitted deviation from the reference results:
 * - `exact`: none.
 * - `repeats`: duplicate processing.
 * - `overtaken`: also writes by an evicted instance, which can overwrite the new owner's state.
 */
export type Tolerance = 'exact' | 'repeats' | 'overtaken'

type Lists = Map<string, string[]>

function formatEvent(event: Event | null | undefined): string {
  if (!event) return 'null'
  const partner = event.partner && `with ${event.partner}`
  return `{${[...event.ids, partner, `sum ${event.sum}`, event.note].filter(Boolean).join(' ')}}`
}

/** Formats a result for a failure report. */
export function formatResult({ key, event, timestamp, headers }: Result): string {
  return `${key}=${formatEvent(event)}@${timestamp}${headers && ` [${headers}]`}`
}

function findFirstDifference(label: string, expected: Lists, actual: Lists): string | undefined {
  for (const group of new Set([...expected.keys(), ...actual.keys()])) {
    const [expectedLines, actualLines] = [expected.get(group) ?? [], actual.get(group) ?? []]
    const mismatchIndex = (expectedLines.length > actualLines.length ? expectedLines : actualLines).findIndex(
      (_, index) => expectedLines[index] !== actualLines[index],
    )
    if (mismatchIndex < 0) continue
    const location = `${group}${Math.max(expectedLines.length, actualLines.length) > 1 ? `, number ${mismatchIndex + 1}` : ''}`
    return `${label} ${location}: expected ${expectedLines[mismatchIndex] ?? 'nothing'}, found ${actualLines[mismatchIndex] ?? 'nothing'}`
  }
  return undefined
}

function groupResults(results: readonly Result[], level: number): Lists {
  if (level === DeterminismLevel.RECORDS) return new Map([['any order', results.map(formatResult).sort()]])
  const lists: Lists = new Map()
  for (const result of results) {
    const group = level === DeterminismLevel.ORDER_OF_TASK ? `task ${result.task}` : `key ${result.key}`
    lists.set(group, [...(lists.get(group) ?? []), formatResult(result)])
  }
  return lists
}

function findRowDifference(label: string, expected: Rows, actual: Rows, format = formatEvent): string | undefined {
  const toLists = (rows: Rows): Lists => new Map([...rows].map(([key, row]) => [key, [format(row)]]))
  return findFirstDifference(label, toLists(expected), toLists(actual))
}

function collectIds(results: readonly Result[]): Set<string> {
  return new Set(results.flatMap(({ event }) => event?.ids ?? []))
}

function getStoredIds(step: Step, state: State, suffixes: RegExp | undefined): string[] {
  return getStepStores(step, state).flatMap(({ suffix, entries }) =>
    suffixes?.test(suffix) ? extractIds(entries.join()) : [],
  )
}

function describeMissingIds(
  label: string,
  expectedIds: Iterable<string>,
  actual: ReadonlySet<string>,
): string | undefined {
  const missingIds = [...expectedIds].filter((id) => !actual.has(id))
  return missingIds.length > 0 ? `${label}: ${missingIds.slice(0, 10).join(' ')}` : undefined
}

/** Compares one run with the synchronous run, step by step. */
class Comparison {
  private readonly scenario: Scenario
  private readonly reference: Outcome
  private readonly outcome: Outcome
  private readonly tolerance: Tolerance
  private readonly determinismByStep: Map<Step, Determinism>
  /** The ids that each step must have forwarded in a committed attempt. */
  private readonly requiredIds = new Map<Step, Set<string>>()

  constructor(scenario: Scenario, reference: Outcome, outcome: Outcome, tolerance: Tolerance) {
    this.scenario = scenario
    this.reference = reference
    this.outcome = outcome
    this.tolerance = tolerance
    this.determinismByStep = computeDeterminism(scenario.steps, scenario.inputs.during)
  }

  /** Returns the violation of the first failing step. Violations of its children would be consequences of it. */
  findFirstViolation(): string | undefined {
    for (const step of this.scenario.steps) {
      // At least once, every restart of the stuck task repeats its results.
      const restarts = step.operator === STUCK && this.scenario.settings.guarantee === 'at_least_once'
      const violation =
        (this.tolerance === 'exact' && !restarts ? this.compareResults(step) : this.compareFinalIds(step)) ??
        this.findMissingEvents(step) ??
        this.checkDeadLetters(step)
      if (violation) return `${step.name} (${step.operator}): ${violation}`
    }
    return undefined
  }

  private compareResults(step: Step): string | undefined {
    const { reference, outcome } = this
    const { level } = this.determinismByStep.get(step)!
    const [expected, actual] = [reference.results.get(step)!, outcome.results.get(step)!]
    const rows = computeFinalRows(actual, step.shape)
    const getDeadLetters = ({ deadLetters }: Outcome): Lists => {
      const stepLetters = deadLetters.filter((letter) => letter.step === (step.topics ? 'source' : step.name))
      return new Map([['any order', stepLetters.map(({ ids }) => ids.join(' ')).sort()]])
    }
    const getStoreEntries = ({ state }: Outcome): Lists =>
      new Map(getStepStores(step, state).map(({ store, entries }) => [store, entries]))
    return (
      (level >= DeterminismLevel.RECORDS &&
        findFirstDifference('results in', groupResults(expected, level), groupResults(actual, level))) ||
      (level >= DeterminismLevel.RECORDS &&
        findFirstDifference('dead letters in', getDeadLetters(reference), getDeadLetters(outcome))) ||
      (level >= DeterminismLevel.ORDER_OF_KEY &&
        findFirstDifference('store', getStoreEntries(reference), getStoreEntries(outcome))) ||
      (level === DeterminismLevel.FINAL_ROWS &&
        findRowDifference('final row', computeFinalRows(expected, step.shape), rows)) ||
      (step.computeRows &&
        findRowDifference(
          "by its parents' results, final row",
          step.computeRows(step.parents.map((parent) => outcome.results.get(parent)!)),
          rows,
        ))
    )
  }

  private compareFinalIds(step: Step): string | undefined {
    if (this.tolerance === 'overtaken' || step.shape.kind !== 'table') return undefined
    if (this.determinismByStep.get(step)!.repeated === 'unknown') return undefined
    const [expected, actual] = [this.reference, this.outcome].map(({ results }) =>
      computeFinalRows(results.get(step)!, step.shape),
    )
    const formatWithoutSum = (row: Event | null | undefined): string =>
      `{${row?.ids.join(' ')}${row?.partner ? ` with ${row.partner}` : ''}}`
    return findRowDifference('final row', expected!, actual!, formatWithoutSum)
  }

  private findMissingEvents(step: Step): string | undefined {
    const { outcome, tolerance } = this
    const forwarded = collectIds(outcome.results.get(step)!)
    const requiredIds = this.computeRequiredIds(step)
    this.requiredIds.set(step, tolerance === 'exact' ? forwarded : requiredIds)
    const keepsState = step.storesAllEvents && tolerance !== 'overtaken'
    const getExpectedStoredIds = (): string[] => {
      const withKeys = collectIds(outcome.results.get(step)!.filter(({ key }) => key !== null))
      return [...requiredIds].filter((id) => withKeys.has(id))
    }
    return (
      describeMissingIds(
        'neither forwarded, buffered, counted as dropped nor in a dead letter',
        requiredIds,
        forwarded,
      ) ??
      (keepsState
        ? describeMissingIds(
            'not in its store',
            getExpectedStoredIds(),
            new Set(getStoredIds(step, outcome.state, /^$/)),
          )
        : undefined)
    )
  }

  private computeRequiredIds(step: Step): Set<string> {
    const { outcome, tolerance, scenario } = this
    const { kind } = step.shape
    if (kind === 'global' || kind === 'readOnly') return new Set()
    const received = step.topics
      ? scenario.inputs.during.flatMap(({ topic, value }) => (step.topics!.includes(topic) ? extractIds(value) : []))
      : (step.preservedParents ?? []).flatMap((parent) => [...this.requiredIds.get(parent)!])
    const exemptIds = new Set([
      ...outcome.drops.getIds(step.name),
      ...outcome.deadLetters.flatMap((letter) =>
        letter.step === (step.topics ? 'source' : step.name) ? letter.ids : [],
      ),
      ...getStoredIds(step, outcome.state, step.bufferStores),
    ])
    const requiredIds = received.filter((id) => !exemptIds.has(id) && (step.accepts?.(id) ?? true))
    if (tolerance === 'overtaken') return new Set(step.bufferStores || kind === 'table' ? [] : requiredIds)
    const isCovered = tolerance === 'repeats' && this.determinismByStep.get(step)!.covers
    return new Set([...requiredIds, ...(isCovered ? collectIds(this.reference.results.get(step)!) : [])])
  }

  private checkDeadLetters(step: Step): string | undefined {
    const streams = step.parents.filter(({ shape }) => shape.kind === 'stream')
    if (streams.length === 0 || !streams.every((parent) => this.determinismByStep.get(parent)!.direct)) return undefined
    const mismatch = this.outcome.deadLetters.find(
      (letter) => letter.step === step.name && !letter.ids.some((id) => letter.idsInBytes.includes(id)),
    )
    return (
      mismatch &&
      `the dead letter for ${mismatch.ids.join(' ')} has the bytes of ${mismatch.idsInBytes.join(' ') || 'no event'}`
    )
  }
}

/** Returns the violations of a run. First checks the synchronous run against the order-independent invariants. */
export function checkOutcome(scenario: Scenario, reference: Outcome, outcome: Outcome, tolerance: Tolerance): string[] {
  const referenceViolation = new Comparison(scenario, reference, reference, 'exact').findFirstViolation()
  if (referenceViolation) return [`in the synchronous run, ${referenceViolation}`]
  const violation = new Comparison(scenario, reference, outcome, tolerance).findFirstViolation()
  return violation ? [violation] : []
}

/** Checks that the restored state equals `before`. Skips wall-clock TTL stores, whose entries keep expiring. */
export function checkRestored({ steps }: Scenario, before: State, after: State): string[] {
  const getDurableEntries = (state: State): Lists =>
    new Map(
      steps
        .filter(({ operator }) => operator !== 'wall-clock TTL')
        .flatMap((step) => getStepStores(step, state).map(({ store, entries }) => [store, entries])),
    )
  const violation = findFirstDifference('after a restore, store', getDurableEntries(before), getDurableEntries(after))
  return violation ? [violation] : []
}
