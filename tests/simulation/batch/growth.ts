import { partitionForKey } from '#common'
import { APPLICATION_ID, type HostContext } from '../host.ts'
import type { Step } from './plan.ts'
import type { Scenario } from './scenario.ts'
import { KEYS } from './values.ts'

const MAX_PARTITIONS = 24
/** Longer than the hosts' `metadataRefreshMs`, plus a rebalance and a commit. */
const DETECTION_TIMEOUT_MS = 15_000

/** The features that a long run with growing inputs must cover. */
export const GROWTH_FEATURE_NAMES = ['grown stream', 'grown table', 'grown twice', 'grown while stopped'] as const

/** Whether the records of `source` reach `step` without a repartition. */
function isFedDirectly(step: Step, source: Step): boolean {
  const repartitions = step.operator === 'repartition' || (step.operator === 'deduplicate' && !step.perKey)
  return step === source || (!repartitions && step.parents.some((parent) => isFedDirectly(parent, source)))
}

/** The merged topics of a stateless sub-topology need equal counts, and it keeps a table's order only for a repartition. */
export function canGrow({ cluster, scenario }: HostContext<Scenario>, source: Step): boolean {
  if (source.operator !== 'stream' && source.operator !== 'table') return false
  const historyKey = JSON.stringify(['partitions', source.name])
  const entry = cluster.read(`${APPLICATION_ID}-millrace-metadata`).findLast(({ key }) => String(key) === historyKey)
  if (entry?.value && JSON.parse(String(entry.value)).stores.length > 0) return true
  return (
    (source.operator === 'stream' || Boolean(entry?.value)) &&
    !scenario.steps.some((step) => step.operator === 'merge' && isFedDirectly(step, source))
  )
}

const hasTimers = ({ steps }: Scenario): boolean => steps.some(({ operator }) => operator === 'timers')

/** Returns how many records of a burst precede the growth. With timers, the flush records must reach the new partitions. */
export function selectGrowthIndex({ scenario, random }: HostContext<Scenario>, burstIndex: number): number {
  const timestamps = scenario.bursts[burstIndex]!.records.map(({ timestamp }) => timestamp)
  let index = random.between(0, timestamps.length)
  if (hasTimers(scenario) && burstIndex === scenario.bursts.length - 1) return 0
  // The producers pause at the growth, and as between bursts, a joined record cannot see an update that follows.
  const getOverlapMs = (): number => Math.max(...timestamps.slice(0, index)) - Math.min(...timestamps.slice(index))
  if (scenario.settings.guarantee === 'at_least_once') while (getOverlapMs() >= scenario.scale.disorderMs) index++
  return index
}

/** A timer waits for every input partition, so the flush records must reach all of them. */
export function isAllowedCount(scenario: Scenario, count: number): boolean {
  const coveredPartitions = new Set(KEYS.map((key) => partitionForKey(Buffer.from(key), count)))
  return count <= MAX_PARTITIONS && (!hasTimers(scenario) || coveredPartitions.size === count)
}

/** Multiplies the partition count of a random input. */
export async function growRandomInput(context: HostContext<Scenario>, isStopped: boolean): Promise<void> {
  const { cluster, clock, scenario, random, runEvents, trace } = context
  const candidates = scenario.steps.filter((step) => canGrow(context, step))
  if (candidates.length === 0) return
  const step = random.pick(candidates)
  const previousCount = cluster.topics().get(step.name)!.partitions
  const count = previousCount * random.pick([2, 2, 3])
  if (!isAllowedCount(scenario, count)) return
  trace(`${step.name} grows from ${previousCount} to ${count} partitions`)
  cluster.growTopic(step.name, count)
  runEvents.add(`grown ${step.operator}`)
  if (previousCount > step.partitions) runEvents.add('grown twice')
  if (isStopped) runEvents.add('grown while stopped')
  // A task that has missed records of a new partition rolls back, which repeats output in at-least-once mode.
  if (scenario.settings.guarantee === 'at_least_once') await clock.advance(DETECTION_TIMEOUT_MS)
}
