import type { Step } from '../graph/step.ts'
import type { Input } from '../inputs.ts'

/** How deterministic a step's results are under Kafka's ordering, without duplicates. Each level implies the lower. */
export const DeterminismLevel = {
  NOTHING: 0,
  /** The final rows of a table. */
  FINAL_ROWS: 1,
  /** The records, in any order. */
  RECORDS: 2,
  ORDER_OF_KEY: 3,
  ORDER_OF_TASK: 4,
} as const

/** What is known about a step's results before the run. */
export interface Determinism {
  readonly level: number
  /**
   * What remains deterministic with at-least-once duplicates:
   * - `sequence`: the same records, with replayed subsequences.
   * - `ids`: a stream with the same keys and ids, or a table whose final rows have the same ids.
   */
  readonly repeated: 'sequence' | 'ids' | 'unknown'
  /** Whether it forwards at least every id that it forwards without duplicates. */
  readonly covers: boolean
  /** Whether each of its events is in the source record that caused it. */
  readonly direct: boolean
}

const INPUT_TOPICS = 'input topics'

/** A global table is complete before any look-up. */
function getOrderedParents({ parents }: Step): Step[] {
  return parents.filter(({ shape }) => shape.kind !== 'global')
}

/** Where a step's records enter their sub-topology. Order is fixed only within one such entry. */
function getEntryPoints(step: Step): Set<Step | typeof INPUT_TOPICS> {
  if (step.via) return new Set([step])
  if (step.topics) return new Set([INPUT_TOPICS])
  return new Set(getOrderedParents(step).flatMap((parent) => [...getEntryPoints(parent)]))
}

/** The steps that run in the same tasks as this one, or that write to them by foreign key. */
function getSubtopology(step: Step, steps: readonly Step[]): Set<Step> {
  const isLinked = (child: Step, parent: Step): boolean =>
    child.via !== 'repartition' && getOrderedParents(child).includes(parent)
  const members = new Set([step])
  for (const member of members) {
    for (const other of steps) if (isLinked(member, other) || isLinked(other, member)) members.add(other)
  }
  return members
}

function computeInputLevel(
  step: Step,
  determinismByStep: ReadonlyMap<Step, Determinism>,
  hasBlankRecords: boolean,
): number {
  const parents = getOrderedParents(step)
  const level = Math.min(
    DeterminismLevel.ORDER_OF_TASK,
    ...parents.map((parent) => determinismByStep.get(parent)!.level),
  )
  const isInOrder = level === DeterminismLevel.ORDER_OF_TASK
  const keysStayApart = step.keepsKeysApart !== false
  const atMostRecords = Math.min(level, DeterminismLevel.RECORDS)
  if (step.via === 'repartition') {
    const { tasks, placement } = parents[0]!.shape
    if (isInOrder && tasks === 1) return level
    // The step gives all records that lack both key and value the same key, whichever task has them.
    const hasOneWriterPerKey = keysStayApart && placement !== 'scattered' && !hasBlankRecords
    return hasOneWriterPerKey ? Math.min(level, DeterminismLevel.ORDER_OF_KEY) : atMostRecords
  }
  if (step.via) return atMostRecords
  if (parents.length > 1) return isInOrder && getEntryPoints(step).size === 1 ? level : atMostRecords
  return isInOrder || keysStayApart ? level : atMostRecords
}

function computeOutputLevel(step: Step, steps: readonly Step[], input: number): number {
  const requireLevel = (minLevel: number): number => (input >= minLevel ? input : DeterminismLevel.NOTHING)
  switch (step.dependsOn) {
    case 'nothing':
      return requireLevel(DeterminismLevel.RECORDS)
    case 'delay':
      return Math.min(requireLevel(DeterminismLevel.RECORDS), DeterminismLevel.RECORDS)
    case 'key order':
      return requireLevel(DeterminismLevel.ORDER_OF_KEY)
    case 'key order until the end':
      return input === DeterminismLevel.RECORDS ? DeterminismLevel.FINAL_ROWS : input
    case 'order':
      return requireLevel(DeterminismLevel.ORDER_OF_TASK)
    case 'stream time': {
      const entries = new Set([...getSubtopology(step, steps)].flatMap((member) => [...getEntryPoints(member)]))
      return entries.size === 1 ? requireLevel(DeterminismLevel.ORDER_OF_TASK) : DeterminismLevel.NOTHING
    }
    case 'chance':
      return DeterminismLevel.NOTHING
  }
}

/** Returns the largest time by which a record is behind an earlier one. */
function computeDisorderMs(inputs: readonly Input[]): number {
  let [maxTimestamp, disorderMs] = [0, 0]
  for (const { timestamp } of inputs) {
    maxTimestamp = Math.max(maxTimestamp, timestamp)
    disorderMs = Math.max(disorderMs, maxTimestamp - timestamp)
  }
  return disorderMs
}

/**
 * Behind a repartition, a record that exceeds the grace period is late only if the watermark has already arrived. A
 * time limit also expires only with the watermark, so it is not fixed which of a key's updates `suppress` forwards.
 */
function dependsOnWatermark(step: Step, disorderMs: number): boolean {
  const graceMs = step.options?.graceMs
  const isBehindRepartition = [...getEntryPoints(step)].some((entry) => entry !== INPUT_TOPICS)
  const hasTimeLimit = step.options?.until === 'timeLimit'
  return isBehindRepartition && (hasTimeLimit || (typeof graceMs === 'number' && graceMs < disorderMs))
}

const hasBufferingAncestor = ({ parents }: Step): boolean =>
  parents.some((parent) => parent.bufferStores !== undefined || hasBufferingAncestor(parent))

/** A buffer's hold rises only while no call is in flight, so until then a record that exceeds the grace period is accepted. */
function dependsOnHold(step: Step, steps: readonly Step[], disorderMs: number): boolean {
  const graceMs = step.options?.graceMs
  if (typeof graceMs !== 'number' || graceMs >= disorderMs || !hasBufferingAncestor(step)) return false
  return [...getSubtopology(step, steps)].some(
    ({ operator, options }) => operator === 'mapValuesAsync' || options?.concurrent === true,
  )
}

function computeRepeatBehavior(step: Step, level: number, parents: readonly Determinism[]): Determinism['repeated'] {
  const { dependsOn, shape, via, preservedParents = [] } = step
  if (step.countsRepeats || parents.some(({ repeated }) => repeated === 'unknown')) return 'unknown'
  const isReplay =
    level === DeterminismLevel.ORDER_OF_TASK && !via && parents.every(({ repeated }) => repeated === 'sequence')
  const fromTables = step.parents.some((parent) => parent.shape.kind === 'table')
  if (shape.kind === 'table') {
    if (dependsOn === 'key order') return isReplay && !fromTables ? 'sequence' : 'unknown'
    return dependsOn === 'key order until the end' ? 'ids' : 'unknown'
  }
  if (dependsOn === 'nothing' && isReplay) return 'sequence'
  if (step.topics) return 'ids'
  if (dependsOn === 'nothing') return fromTables ? 'unknown' : 'ids'
  return preservedParents.length > 0 && !step.bufferStores ? 'ids' : 'unknown'
}

/** Computes the determinism of each step's results, which selects how they are compared. */
export function computeDeterminism(steps: readonly Step[], inputs: readonly Input[]): Map<Step, Determinism> {
  const hasBlankRecords = inputs.filter(({ key, value }) => key === null && value === null).length > 1
  const disorderMs = computeDisorderMs(inputs)
  const determinismByStep = new Map<Step, Determinism>()
  for (const step of steps) {
    const parents = getOrderedParents(step).map((parent) => determinismByStep.get(parent)!)
    const inputLevel = computeInputLevel(step, determinismByStep, hasBlankRecords)
    const level =
      dependsOnWatermark(step, disorderMs) || dependsOnHold(step, steps, disorderMs)
        ? DeterminismLevel.NOTHING
        : computeOutputLevel(step, steps, inputLevel)
    const skipsUpdates = step.shape.kind === 'table' && step.bufferStores && !step.shape.isAppendOnly
    const streams = step.parents.filter(({ shape }) => shape.kind === 'stream')
    determinismByStep.set(step, {
      level,
      repeated: computeRepeatBehavior(step, level, parents),
      covers:
        level === DeterminismLevel.ORDER_OF_TASK &&
        !step.via &&
        !skipsUpdates &&
        parents.every(({ repeated }) => repeated === 'sequence'),
      direct:
        step.shape.kind === 'stream' &&
        !step.punctuates &&
        (!!step.topics || (streams.length > 0 && streams.every((stream) => determinismByStep.get(stream)!.direct))),
    })
  }
  return determinismByStep
}
