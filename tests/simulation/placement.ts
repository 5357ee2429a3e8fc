import type { StreamsConfig } from 'millrace'
import type { Host, HostContext } from './host.ts'

/** Longer than the restart grace period. */
const STABLE_MS = 3000
const SETTLE_TIMEOUT_MS = 60_000
const RESTART_GRACE_MS = 1500

/** How a seed sets `numStandbyReplicas`. With `toggled`, some starts leave it unset while there are faults. */
export type StandbySetting = false | 0 | 1 | 2 | 'toggled'

const SETTINGS: readonly StandbySetting[] = [1, 0, 1, 2, 'toggled']

/** Every third seed has standbys. */
export function getStandbySetting(seed: number): StandbySetting {
  return seed % 3 === 0 ? SETTINGS[(seed / 3) % SETTINGS.length]! : false
}

/** Returns the placement settings for one run of an instance. */
export function createPlacementConfig({ scenario, random }: HostContext, host: Host): Partial<StreamsConfig> {
  const { standbys } = scenario.settings
  if (standbys === false || (standbys === 'toggled' && !host.isDeployed && random.chance(0.3))) return {}
  return {
    numStandbyReplicas: getReplicaCount(standbys),
    acceptableRecoveryLag: random.pick([0, 5, 10_000]),
    maxWarmupReplicas: 1,
    restartGraceMs: RESTART_GRACE_MS,
    zone: `zone${Number(host.name.at(-1)) % 2}`,
  }
}

/** Closes the instances without `numStandbyReplicas`, because the others would wait for them indefinitely. */
export function finishDeploy(hosts: readonly Host[]): void {
  for (const host of hosts) {
    host.isDeployed = true
    if (host.instance?.isOldVersion) host.close()
  }
}

/** Returns how long a task may be unassigned while all instances are running. */
export function getMaxUnassignedMs({ scenario }: HostContext): number {
  return scenario.settings.standbys === false ? 0 : RESTART_GRACE_MS + 1000
}

const getReplicaCount = (standbys: StandbySetting): number => (standbys === 'toggled' ? 1 : Number(standbys))

function findPlacementViolation({ scenario, cluster }: HostContext, hosts: readonly Host[]): string | undefined {
  const instanceMetrics = hosts.flatMap(({ instance }) => instance?.streams.metrics() ?? [])
  const slotCount = [...cluster.topics().keys()].filter((topic) => topic.includes('-placement-seat-')).length
  const getSlot = (id: string): number => Number(id.split('_')[1]) % slotCount
  const slotCounts = instanceMetrics.map(({ tasks }) => new Set(tasks.map(({ id }) => getSlot(id))).size)
  const tasks = instanceMetrics.flatMap((metrics) => metrics.tasks)
  if (new Set(tasks.map(({ id }) => id)).size < tasks.length) return 'a task has two owners'
  const ownedCount = slotCounts.reduce((sum, count) => sum + count, 0)
  if (ownedCount < Math.min(slotCount, scenario.settings.partitions)) return 'an assignment slot has no owner'
  if (Math.max(...slotCounts) - Math.min(...slotCounts) > 1) return `the slot counts are unbalanced: ${slotCounts}`
  const expectedReplicas = Math.min(getReplicaCount(scenario.settings.standbys), instanceMetrics.length - 1)
  const standbys = instanceMetrics.flatMap(({ standbyTasks }) => standbyTasks)
  const stateful = new Set(
    hosts
      .flatMap(({ instance }) => instance?.streams.allLocalStorePartitionLags() ?? [])
      .map(({ partition }) => partition),
  )
  if (
    expectedReplicas > 0 &&
    [...stateful].some((partition) => !standbys.some(({ id }) => id.endsWith(`_${partition}`)))
  ) {
    return 'a task has no standby'
  }
  const invalidStandby = standbys.find(
    ({ id, lag }) => lag !== 0 || standbys.filter((other) => other.id === id).length !== expectedReplicas,
  )
  return invalidStandby && `the standbys of ${invalidStandby.id} are behind, or too few or too many`
}

/** Checks that, after the faults, every task gets one owner and its standbys in a balanced and stable assignment. */
export async function checkPlacement(context: HostContext, hosts: readonly Host[]): Promise<void> {
  const { clock, violations, trace } = context
  const endMs = clock.now() + SETTLE_TIMEOUT_MS
  let [previousEventCount, stableSinceMs] = [-1, clock.now()]
  for (; ; await clock.advance(250)) {
    const violation = findPlacementViolation(context, hosts)
    const eventCount = hosts.reduce((sum, host) => sum + host.groupEvents, 0)
    if (eventCount !== previousEventCount) [previousEventCount, stableSinceMs] = [eventCount, clock.now()]
    if (!violation && clock.now() - stableSinceMs >= STABLE_MS) return trace('placement has settled')
    if (clock.now() > endMs)
      return void violations.push(`placement does not settle: ${violation ?? 'rebalances go on'}`)
  }
}
