import { sleep } from '#common'
import { FaultInjector } from '../fault-injector.ts'
import { APPLICATION_ID, type Host, type HostContext } from '../host.ts'
import { DEAD_LETTERS } from '../oracle/outcome.ts'
import { Random } from '../random.ts'
import {
  AS_TEXT,
  closeAll,
  createEnvironment,
  type Report,
  runOnHosts,
  waitFor,
  waitForRunningInstance,
} from '../run.ts'
import { compareResults } from './compare.ts'
import { listFeatures } from './features.ts'
import { growRandomInput, selectGrowthIndex } from './growth.ts'
import { countDeadLetters, type Result } from './model.ts'
import { getResultsTopic, type InputRecord, type Step } from './plan.ts'
import { SavepointRun } from './savepoint.ts'
import { DAY_MS, describeScenario, generateScenario, type Scenario } from './scenario.ts'
import { buildTopology } from './topology.ts'

type Context = HostContext<Scenario> & { readonly growsInputs: boolean; savepoint?: SavepointRun }

const DEFAULT_RETENTION_MS = 7 * DAY_MS
const UNLIMITED_RETENTION = { 'retention.ms': '-1' }
/** How long results may stay incomplete after all input was committed. */
const RESULTS_TIMEOUT_MS = 15_000

function createContext(seed: number, trace: string[], growsInputs: boolean): Context {
  const random = new Random(seed)
  const scenario = generateScenario(random, seed)
  const environment = createEnvironment(random, trace)
  const { cluster, clock, stuckTaskFix } = environment
  for (const step of scenario.steps) {
    const resultsTopic = getResultsTopic(step)
    if (resultsTopic) cluster.createTopic(resultsTopic, { config: UNLIMITED_RETENTION })
    if (step.parents.length === 0)
      cluster.createTopic(step.name, { partitions: step.partitions, config: UNLIMITED_RETENTION })
  }
  if (scenario.settings.cleanFaultsOnly) stuckTaskFix.abort()
  return {
    ...environment,
    scenario,
    growsInputs,
    buildTopology: (hooks) =>
      buildTopology(scenario.steps, { ...hooks, sleep: (durationMs) => sleep(clock, durationMs) }),
  }
}

function produceRecords({ cluster, trace }: Context, records: readonly InputRecord[]): void {
  for (const { topic, key, value, timestamp } of records) {
    trace(`${topic} gets ${key}=${value && `${value.count}/${value.checksum}`}@${timestamp}`)
    cluster.produce(topic, [{ key, value: value && JSON.stringify(value), timestamp }])
  }
}

/** Applies compaction, and retention by time as a broker would if every record were in its own segment. */
function cleanLogs({ cluster, clock, runEvents }: Context): void {
  runEvents.add('compaction')
  cluster.compact()
  for (const [topic, { partitions, config }] of cluster.topics()) {
    const retentionMs = Number(config['retention.ms'] ?? DEFAULT_RETENTION_MS)
    if (topic === DEAD_LETTERS || retentionMs < 0 || !(config['cleanup.policy'] ?? 'delete').includes('delete'))
      continue
    for (let partition = 0; partition < partitions; partition++) {
      const records = cluster.read(topic, { partition })
      const retainedIndex = records.findIndex(({ timestamp }) => timestamp >= clock.now() - retentionMs)
      const lastExpired = retainedIndex < 0 ? records.at(-1) : records[retainedIndex - 1]
      if (lastExpired) cluster.deleteRecords(topic, partition, lastExpired.offset + 1)
    }
  }
}

async function stopFor(context: Context, hosts: readonly Host[], downtimeMs: number): Promise<void> {
  const { clock, random, trace } = context
  await closeAll(context, hosts)
  trace(`all instances are down for ${downtimeMs / DAY_MS} days`)
  // A tombstone is removed only by the second pass over it.
  for (let pass = 0; pass < 2; pass++) {
    cleanLogs(context)
    await clock.advance(downtimeMs / 2)
  }
  cleanLogs(context)
  for (const host of hosts) if (random.chance(0.7)) host.loseDisk()
}

async function runWithFaults(context: Context, hosts: readonly Host[]): Promise<void> {
  const { scenario, random, clock, stuckTaskFix, savepoint } = context
  const faultInjector = new FaultInjector(context, hosts)
  for (const [index, { records, downtimeMs }] of scenario.bursts.entries()) {
    await savepoint?.beforeBurst(index, async () => {
      stuckTaskFix.abort()
      await waitFor(
        context,
        hosts,
        'the input before the growth was committed',
        () => isCaughtUp(context) && context.cluster.committedOffsets(APPLICATION_ID).length > 0,
      )
    })
    if (downtimeMs > 0) {
      await savepoint?.waitUntilCreated(hosts)
      await stopFor(context, hosts, downtimeMs)
    }
    const isStopped = hosts.every((host) => !host.instance)
    // An input that grows before the first start simply gives the application more tasks.
    const mayGrow = context.growsInputs && context.cluster.committedOffsets(APPLICATION_ID).length > 0
    const growthIndex = mayGrow && random.chance(0.6) ? selectGrowthIndex(context, index) : undefined
    produceRecords(context, records.slice(0, growthIndex))
    if (growthIndex !== undefined) {
      await growRandomInput(context, isStopped)
      produceRecords(context, records.slice(growthIndex))
    }
    savepoint?.afterBurst(index)
    if (hosts.every((host) => !host.instance)) random.pick(hosts).start()
    if (random.chance(0.7)) await waitForRunningInstance(context, hosts)
    if (random.chance(0.6)) faultInjector.injectFault()
    await clock.advance(random.pick([10, 200, 500, 1000, 2000]))
    if (random.chance(0.15)) stuckTaskFix.abort()
    if (random.chance(0.3)) cleanLogs(context)
    await savepoint?.restoreIfDue(index, hosts)
  }
  await clock.runUntil(() => hosts.every(({ instance }) => instance?.connection.state !== 'isolated'))
  faultInjector.stopInjecting()
  stuckTaskFix.abort()
  context.trace('the faults have ended')
}

function readResults({ cluster, savepoint }: Context, step: Step): Result[] {
  return cluster
    .read(getResultsTopic(step)!, AS_TEXT)
    .filter(({ topic, offset }) => !savepoint?.isDiscarded(topic, offset))
    .map(({ key, value, timestamp }) => ({ key: key!, value: value === null ? null : JSON.parse(value), timestamp }))
}

/** Describes the first of `steps` whose results differ from the model's. */
function findDifference(context: Context, steps: readonly Step[]): string | undefined {
  return steps
    .values()
    .filter(getResultsTopic)
    .map((step) => compareResults(step, context.scenario.expected.get(step)!, readResults(context, step)))
    .find((difference) => difference !== undefined)
}

function isCaughtUp({ cluster, scenario }: Context): boolean {
  const sources = scenario.steps.filter(({ operator }) => operator === 'stream' || operator === 'table')
  const subscriptions = [...cluster.topics().keys()].filter((topic) => /-subscription-.*-topic$/.test(topic))
  return cluster.isCaughtUp(APPLICATION_ID, [...sources.map(({ name }) => name), ...subscriptions])
}

/** Waits until all input is committed, and `steps` have the model's results or `RESULTS_TIMEOUT_MS` has passed. */
async function waitForResults(context: Context, hosts: readonly Host[], steps: readonly Step[]): Promise<void> {
  const { clock, scenario } = context
  let caughtUpSinceMs = clock.now()
  await waitFor(context, hosts, 'all input was committed', () => {
    if (!isCaughtUp(context)) caughtUpSinceMs = clock.now()
    const idleMs = clock.now() - caughtUpSinceMs
    return (
      idleMs > RESULTS_TIMEOUT_MS || (idleMs > scenario.settings.commitIntervalMs && !findDifference(context, steps))
    )
  })
}

async function runAndCheck(context: Context, hosts: readonly Host[]): Promise<void> {
  const { cluster, scenario, violations } = context
  const { steps, secondFlush } = scenario
  await runWithFaults(context, hosts)
  if (steps.at(-1)!.operator === 'suppress') {
    await waitForResults(context, hosts, steps.slice(0, -1))
    produceRecords(context, secondFlush)
  }
  await waitForResults(context, hosts, steps)
  // Closing commits any result that is still pending.
  await closeAll(context, hosts)
  const difference = findDifference(context, steps)
  if (difference) violations.push(difference)
  const deadLetterCount = cluster
    .read(DEAD_LETTERS)
    .filter(({ topic, offset }) => !context.savepoint?.isDiscarded(topic, offset)).length
  const expectedCount = countDeadLetters(scenario.expected)
  if (deadLetterCount !== expectedCount)
    violations.push(`${deadLetterCount} records are in the dead-letter topic, not ${expectedCount}`)
}

function traceResults(context: Context): void {
  const { steps, expected } = context.scenario
  for (const step of steps.filter(getResultsTopic)) {
    for (const [label, results] of Object.entries({
      expected: expected.get(step)!,
      found: readResults(context, step),
    })) {
      const texts = results.map(
        ({ key, value, timestamp }) => `${key}=${value && Object.values(value).join('/')}@${timestamp}`,
      )
      context.trace(`${label} ${step.name}: ${texts.join(' ')}`)
    }
  }
}

/** Runs the production runtime through one seed's graph and faults, and compares it with the batch model. */
export async function simulate(
  seed: number,
  { withResults = false, growsInputs = false, takesSavepoint = false } = {},
): Promise<Report> {
  const trace: string[] = []
  const context = createContext(seed, trace, growsInputs)
  if (takesSavepoint) context.savepoint = new SavepointRun(context)
  const { scenario, violations, runEvents } = context
  await runOnHosts(context, (hosts) => runAndCheck(context, hosts))
  if (withResults) traceResults(context)
  return {
    violations,
    trace,
    scenario: describeScenario(scenario),
    features: [...listFeatures(scenario), ...runEvents],
  }
}
