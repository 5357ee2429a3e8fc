// See scripts/chaos. The seed determines the fault kinds and the pauses between them; the rest depends on timing.
import { createHash } from 'node:crypto'
import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { type PrivateBroker, startPrivateBroker } from '../support/private-broker.ts'
import { startProxy } from '../support/proxy.ts'
import { ReplicatedCluster } from '../support/replicated-cluster.ts'
import { TestTopics } from '../support/topics.ts'
import { waitFor } from '../support/wait.ts'
import { createClusterPlan } from './cluster-faults.ts'
import { createSingleBrokerPlan, type FaultPlan, generateFaults, type Random } from './faults.ts'
import { Host } from './host.ts'
import { JoinVerifier } from './join-verifier.ts'
import { OutputVerifier } from './output-verifier.ts'
import { checkBalance, checkPromotion } from './replica-checks.ts'
import { CLUSTER_LOAD, SINGLE_BROKER_LOAD, startConsumer, startProducer } from './traffic.ts'

const MAX_FAULTS = 1000
const MAX_PAUSE_MS = 2500
/** The application must catch up at this interval, or later faults could hit an application that is stalled. */
const FAULTS_PER_CATCH_UP = 8
const CATCH_UP_TIMEOUT_MS = 180_000
const GUARANTEES = ['exactly_once_v2', 'at_least_once']
/** Short, so that recovery is fast and faults are both shorter and longer than each timeout. */
const TIMEOUTS = {
  sessionTimeoutMs: 3000,
  requestTimeoutMs: 4000,
  transactionTimeoutMs: 4000,
  checkpointIntervalMs: 1000,
  stateCleanupDelayMs: 20_000,
}

const PLACEMENT = { restartGraceMs: 3000, acceptableRecoveryLag: 1000 }

interface Options {
  readonly faultCount: number
  readonly seed: number
  readonly isReplicated: boolean
  readonly guarantee: string
  readonly standbys: number | undefined
  readonly hasStaticMembers: boolean
}

function readOptions(): Options {
  try {
    const text = { type: 'string' } as const
    const { values } = parseArgs({
      options: { faults: text, seed: text, nodes: text, guarantee: text, standbys: text, static: { type: 'boolean' } },
    })
    const [faultCount, seed] = [Number(values.faults ?? 12), Number(values.seed ?? Date.now() % 1_000_000)]
    const { nodes = '1', guarantee = 'exactly_once_v2' } = values
    const isCount = Number.isInteger(faultCount) && faultCount >= 0 && faultCount <= MAX_FAULTS
    const standbys = values.standbys === undefined ? undefined : Number(values.standbys)
    if (
      isCount &&
      [undefined, 0, 1, 2].includes(standbys) &&
      Number.isInteger(seed) &&
      ['1', '3'].includes(nodes) &&
      GUARANTEES.includes(guarantee)
    ) {
      return {
        faultCount,
        seed,
        isReplicated: nodes === '3',
        guarantee,
        standbys,
        hasStaticMembers: values.static ?? false,
      }
    }
  } catch {
    // Fall through to the usage message.
  }
  console.error(
    `Usage: scripts/chaos [--nodes 1|3] [--guarantee ${GUARANTEES.join('|')}] [--standbys 0|1|2] [--static] [--faults N] [--seed S]`,
  )
  console.error(`N and S must be integers, and N must be at most ${MAX_FAULTS}.`)
  return process.exit(2)
}

function createSeededRandom(seed: number): Random {
  let count = 0
  return () => createHash('sha256').update(`${seed}:${count++}`).digest().readUInt32BE() / 2 ** 32
}

const { faultCount, seed, isReplicated, guarantee, standbys, hasStaticMembers } = readOptions()
const directory = mkdtempSync(join(tmpdir(), 'millrace-chaos-'))
const verifier = new OutputVerifier(guarantee === 'exactly_once_v2')
// In at-least-once mode, a replayed record sees newer state, so the join's results are not determined by the input.
const joinVerifier = guarantee === 'exactly_once_v2' ? new JoinVerifier() : undefined
const hosts: Host[] = []
const cleanUps: (() => Promise<unknown>)[] = []
const failures: string[] = []
let injectedCount = 0
let isDrained = false
const interruption = new AbortController()
const { signal } = interruption

const getViolations = (): string[] => [...hosts.flatMap((host) => host.unexpectedExits), ...verifier.violations]

async function waitForCatchUp(): Promise<void> {
  const isCaughtUp = verifier.createCatchUpCheck()
  await waitFor('the application to catch up', () => signal.aborted || isCaughtUp(), CATCH_UP_TIMEOUT_MS)
  signal.throwIfAborted()
}

async function waitForJoin(): Promise<void> {
  if (!joinVerifier) return
  const isFinished = (): boolean => {
    const { missing, unexpected } = joinVerifier.findViolations()
    return signal.aborted || missing.length === 0 || unexpected.length > 0
  }
  await waitFor('the results of the join', isFinished, CATCH_UP_TIMEOUT_MS)
  signal.throwIfAborted()
}

async function injectFaults(plan: FaultPlan): Promise<void> {
  const random = createSeededRandom(seed)
  const faultSequence = generateFaults(hosts, plan, random)
  // Stop at the first violation, so that it is easy to find in the logs.
  while (injectedCount < faultCount && getViolations().length === 0) {
    if (injectedCount % FAULTS_PER_CATCH_UP === 0 || signal.aborted) await waitForCatchUp()
    const fault = faultSequence.next().value
    console.log(`${new Date().toISOString()} ${++injectedCount}: ${fault.description}`)
    await fault.inject()
    await delay(random() * MAX_PAUSE_MS)
  }
}

/** Copies the broker's log and topics, except the index files, which are large and mostly empty. */
function copyBrokerFiles(broker: PrivateBroker): void {
  cpSync(broker.directory, join(directory, 'broker'), { recursive: true, filter: (path) => !path.endsWith('index') })
}

async function runChaosTest(): Promise<void> {
  const cluster = isReplicated ? await ReplicatedCluster.start() : undefined
  const broker = cluster?.brokers ?? (await startPrivateBroker())
  cleanUps.push(async () => {
    if (failures.length + getViolations().length > 0) copyBrokerFiles(broker)
    await (cluster ?? broker).stop()
  })
  const load = cluster ? CLUSTER_LOAD : SINGLE_BROKER_LOAD
  const topics = new TestTopics(broker.address)
  for (const topic of ['input', 'output', 'joined']) await topics.create(topic, load.partitions)
  const trafficProxy = await startProxy(broker.address)
  cleanUps.push(() => trafficProxy.close())
  cleanUps.push(await startConsumer(trafficProxy.address, verifier, load, joinVerifier))
  const placement = standbys === undefined ? {} : { ...PLACEMENT, numStandbyReplicas: standbys }
  const config = { ...TIMEOUTS, ...placement, applicationId: 'chaos', processingGuarantee: guarantee }
  for (const name of ['a', 'b', 'c']) {
    const hostConfig = { ...config, groupInstanceId: hasStaticMembers ? name : undefined }
    hosts.push(new Host(name, join(directory, name), await startProxy(broker.address), hostConfig))
  }
  cleanUps.push(() => Promise.all(hosts.map((host) => host.stop())))
  await waitFor('three instances', () => hosts.every((host) => host.isWorking), CATCH_UP_TIMEOUT_MS)
  const stopProducer = await startProducer(trafficProxy.address, verifier, load, joinVerifier)
  // The first fault must find state to restore.
  await waitFor('the first input', () => verifier.sentCount >= load.recordsPerSecond)
  const deployment =
    standbys === undefined ? undefined : { hosts, partitions: load.partitions, replicas: standbys, signal }
  try {
    await injectFaults(
      cluster
        ? createClusterPlan(cluster, guarantee === 'exactly_once_v2')
        : createSingleBrokerPlan(broker, trafficProxy),
    )
    if (deployment) await checkBalance(deployment)
  } finally {
    await stopProducer()
  }
  await waitForCatchUp()
  isDrained = true
  await waitForJoin()
  if (deployment) await checkPromotion(deployment)
}

for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interruption.abort(new Error('Interrupted.')))
console.log(`Seed ${seed}, ${faultCount} faults`)
await runChaosTest().catch((error) => failures.push(error.message))
// The consumer runs until the instances have closed, so that a late duplicate is detected too.
for (const cleanUp of cleanUps.reverse()) await cleanUp()

failures.push(...getViolations())
if (joinVerifier && isDrained) failures.push(...Object.values(joinVerifier.findViolations()).flat())
const isClean = failures.length === 0 && verifier.isClean
for (const failure of failures) console.log(`FAILED: ${failure}`)
if (isClean) rmSync(directory, { recursive: true })
else console.log(`The logs of the instances and the broker are in ${directory}`)
console.log(`${verifier.sentCount} records went in`)
if (joinVerifier && isDrained) console.log(`${joinVerifier.resultCount} results of the join were checked`)
// If the run ended early, records may still have been in flight.
const missing = `${verifier.lostCount} ${isDrained ? 'lost' : 'missing or in flight'}`
console.log(`${injectedCount} faults, ${missing}, ${verifier.duplicateCount} duplicated`)
process.exitCode = isClean ? 0 : 1
