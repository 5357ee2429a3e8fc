import { InvalidStateStoreError } from 'millrace'
import { FaultInjector } from './fault-injector.ts'
import { listFeatures } from './features.ts'
import { buildTopology, getResultsTopic, STUCK } from './graph/graph.ts'
import { LATE_SUFFIX } from './graph/sources.ts'
import { APPLICATION_ID, type Host, type HostContext, TIMEOUTS } from './host.ts'
import type { Input } from './inputs.ts'
import { checkOutcome, checkRestored, formatResult, type Tolerance } from './oracle/checks.ts'
import { type Outcome, readState, readTopics, type State } from './oracle/outcome.ts'
import { runSynchronously } from './oracle/reference.ts'
import { checkPlacement, finishDeploy, getMaxUnassignedMs } from './placement.ts'
import { Random } from './random.ts'
import {
  AS_TEXT,
  closeAll,
  createEnvironment,
  type Report,
  runOnHosts,
  waitFor,
  waitForRunningInstance,
} from './run.ts'
import { describeScenario, generateScenario, type Scenario } from './scenario.ts'

type SimulationContext = HostContext<Scenario>

/** Longer than a wall-clock punctuator or an idle task waits, with the commit after that. */
const WALL_CLOCK_IDLE_MS = 2500

function createContext(seed: number, trace: string[]): SimulationContext {
  const random = new Random(seed)
  const scenario = generateScenario(random, seed)
  const environment = createEnvironment(random, trace)
  const { cluster } = environment
  const { partitions } = scenario.settings
  for (const step of scenario.steps) {
    for (const topic of step.topics ?? []) if (!topic.endsWith(LATE_SUFFIX)) cluster.createTopic(topic, { partitions })
    if (getResultsTopic(step)) cluster.createTopic(getResultsTopic(step)!)
  }
  return {
    ...environment,
    scenario,
    unorderedTopics: listGrowingTopics(scenario),
    buildTopology: (hooks) => buildTopology(scenario.steps, hooks),
  }
}

function produceInput({ cluster, scenario, trace }: SimulationContext, { topic, ...record }: Input): void {
  if (!cluster.topics().has(topic)) cluster.createTopic(topic, { partitions: scenario.settings.partitions })
  trace(`${topic}/${record.partition ?? 'any'} gets ${record.key}=${record.value}@${record.timestamp}`)
  cluster.produce(topic, [record])
}

function listGrowingTopics({ steps }: Scenario): string[] {
  return steps.flatMap(({ topics = [], shape }) => (shape.tasks === 0 ? topics : []))
}

function growTopics({ cluster, scenario, trace }: SimulationContext): void {
  for (const topic of listGrowingTopics(scenario)) {
    trace(`${topic} grows`)
    cluster.growTopic(topic, cluster.topics().get(topic)!.partitions + 1)
  }
}

/** Produces the input in bursts, and injects faults between them. */
async function runWithFaults(context: SimulationContext, hosts: readonly Host[]): Promise<void> {
  const { scenario, random, clock } = context
  const faultInjector = new FaultInjector(context, hosts)
  const inputs = [...scenario.inputs.during]
  for (const input of scenario.inputs.before) produceInput(context, input)
  hosts[0]!.start()
  for (let burst = 1; inputs.length > 0; burst++) {
    if (burst === 2 || burst === 5) growTopics(context)
    for (const input of inputs.splice(0, random.between(1, 8))) produceInput(context, input)
    if (hosts.every((host) => !host.instance)) random.pick(hosts).start()
    if (random.chance(0.8)) faultInjector.injectFault()
    await clock.advance(random.pick([10, 50, 200, 500, 1000, 2500]))
    // Otherwise most input would be produced before the first task runs, and be processed without faults.
    if (random.chance(0.5)) await waitForRunningInstance(context, hosts)
  }
  // An outage that ended with the input would seldom be long enough to make a zombie.
  await clock.runUntil(() => hosts.every(({ instance }) => instance?.connection.state !== 'isolated'))
  faultInjector.stopInjecting()
  context.trace('the faults have ended')
}

function isCaughtUp({ cluster, scenario }: SimulationContext, withStuckTask: boolean): boolean {
  const steps = scenario.steps.filter(
    ({ shape, operator }) => shape.kind !== 'global' && (withStuckTask || operator !== STUCK),
  )
  const inputs = steps.flatMap(({ topics = [] }) => topics)
  const topics = [...cluster.topics().keys()].filter(
    (topic) => inputs.includes(topic) || /-subscription-.*-topic$/.test(topic),
  )
  return cluster.isCaughtUp(APPLICATION_ID, topics)
}

/** Waits until all input is committed, and has stayed so for longer than any timeout or punctuation can take. */
async function waitUntilIdle(context: SimulationContext, hosts: readonly Host[], notBeforeMs: number): Promise<void> {
  const { scenario, clock, cluster } = context
  const hasTasks = scenario.steps.some(({ shape }) => shape.kind !== 'global')
  const isIdle = (): boolean =>
    hosts.some(({ instance }) => instance) &&
    hosts.every(({ instance }) => !instance || instance.streams.state() === 'RUNNING') &&
    cluster.describeGroup(APPLICATION_ID).members.length ===
      (hasTasks ? hosts.filter(({ instance }) => instance).length : 0) &&
    isCaughtUp(context, true)
  const followsWallClock = scenario.steps.some(
    ({ dependsOn, options }) => dependsOn === 'delay' || options?.closeWhenIdle,
  )
  const countResults = (): number =>
    followsWallClock
      ? scenario.steps.reduce(
          (sum, step) => sum + (getResultsTopic(step) ? cluster.read(getResultsTopic(step)!).length : 0),
          0,
        )
      : 0
  let [size, idleSinceMs] = [-1, clock.now()]
  await waitFor(context, hosts, 'all input was committed', () => {
    if (!isIdle() || size !== countResults()) [size, idleSinceMs] = [countResults(), clock.now()]
    return (
      clock.now() >=
      Math.max(
        notBeforeMs,
        idleSinceMs + Math.max(followsWallClock ? WALL_CLOCK_IDLE_MS : 500, getMaxUnassignedMs(context)),
      )
    )
  })
}

function readLocalState(hosts: readonly Host[]): State {
  const instances = hosts.flatMap(({ instance }) => instance ?? [])
  return readState(instances[0]!.topology, (store) =>
    instances.flatMap(({ streams }) => {
      try {
        return [streams.store(store)]
      } catch (error) {
        // The host has no partition of this store. Were it still restoring, its entries would be found missing.
        if (error instanceof InvalidStateStoreError) return []
        throw error
      }
    }),
  )
}

function getTolerance({ scenario, runEvents }: SimulationContext): Tolerance {
  const { guarantee, cleanFaultsOnly } = scenario.settings
  if (guarantee === 'exactly_once_v2' || cleanFaultsOnly) return 'exact'
  return runEvents.has('write by an evicted instance') ? 'overtaken' : 'repeats'
}

async function runAndCheck(context: SimulationContext, hosts: readonly Host[], withResults: boolean): Promise<void> {
  const { scenario, clock, cluster, violations, drops, runEvents } = context
  const reference = await runSynchronously(scenario)
  await runWithFaults(context, hosts)
  finishDeploy(hosts)
  // By then the transactions of crashed instances have ended, and hide no results.
  const transactionsEndMs = clock.now() + (runEvents.has('crash') ? TIMEOUTS.transactionTimeoutMs : 0)
  if (scenario.steps.some(({ operator }) => operator === STUCK)) {
    await waitFor(context, hosts, 'the tasks beside the stuck one had committed', () => isCaughtUp(context, false))
    context.stuckTaskFix.abort()
  }
  await waitUntilIdle(context, hosts, transactionsEndMs)
  if (scenario.settings.standbys !== false) {
    await checkPlacement(context, hosts)
    await waitUntilIdle(context, hosts, 0)
  }

  const outcome: Outcome = {
    ...readTopics(scenario.steps, (topic) => cluster.read(topic, AS_TEXT)),
    drops,
    state: readLocalState(hosts),
  }
  if (outcome.deadLetters.length > 0) runEvents.add('dead letter')
  if (scenario.steps.some(({ name }) => drops.getIds(name).size > 0)) runEvents.add('dropped record')
  for (const [run, { results }] of Object.entries(withResults ? { expected: reference, found: outcome } : {})) {
    for (const [{ name }, records] of results) context.trace(`${run} ${name}: ${records.map(formatResult).join('; ')}`)
  }
  violations.push(...checkOutcome(scenario, reference, outcome, getTolerance(context)))

  if (!scenario.settings.finalRestore || violations.length > 0 || getTolerance(context) === 'overtaken') return
  await closeAll(context, hosts)
  hosts[0]!.loseDisk()
  cluster.compact()
  await waitUntilIdle(context, hosts, 0)
  violations.push(...checkRestored(scenario, outcome.state, readLocalState(hosts)))
}

/** Runs the production runtime through one seed's graph and faults, and compares it with the synchronous run. */
export async function simulate(seed: number, { withResults = false } = {}): Promise<Report> {
  const trace: string[] = []
  const context = createContext(seed, trace)
  const { scenario, violations } = context
  await runOnHosts(context, (hosts) => runAndCheck(context, hosts, withResults))
  return {
    violations,
    trace,
    scenario: describeScenario(scenario),
    features: [...listFeatures(scenario), ...context.runEvents],
  }
}
