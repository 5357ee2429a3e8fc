import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Serdes } from 'millrace/serdes'
import { InProcessCluster, ManualClock } from 'millrace/testkit'
import { getErrorMessage } from '#common'
import { Host, type HostContext } from './host.ts'
import { START_MS } from './inputs.ts'
import { DEAD_LETTERS, Drops } from './oracle/outcome.ts'
import type { Random } from './random.ts'

/** The result of one seed. */
export interface Report {
  readonly violations: readonly string[]
  /** Its settings and its graph. */
  readonly scenario: readonly string[]
  readonly features: readonly string[]
  /** What happened, with virtual times. The same seed gives the same lines. */
  readonly trace: readonly string[]
}

// A memory file system avoids the cost of fsync, and is transparent to SQLite.
const TEMPORARY_DIRECTORY = existsSync('/dev/shm') ? '/dev/shm' : tmpdir()
/** Options that read a topic as strings. A dead letter from an internal topic can have a binary key or value. */
export const AS_TEXT = { keyDeserializer: Serdes.lossyString, valueDeserializer: Serdes.lossyString }
const SETTLE_TIMEOUT_MS = 120_000

/** Creates the cluster, the clock and the directory of a run. `trace` receives its log. */
export function createEnvironment(random: Random, trace: string[]): Omit<HostContext, 'scenario' | 'buildTopology'> {
  const clock = new ManualClock(START_MS)
  const maxLatencyMs = random.pick([1, 5, 40])
  const cluster = new InProcessCluster({
    clock,
    latencyMs: () => random.between(0, maxLatencyMs),
    maxPollRecords: random.pick([3, 500]),
    writerQueueRecords: random.pick([10, 100_000]),
  })
  cluster.createTopic(DEAD_LETTERS)
  return {
    random,
    clock,
    cluster,
    directory: mkdtempSync(join(TEMPORARY_DIRECTORY, 'millrace-')),
    violations: [],
    drops: new Drops(),
    runEvents: new Set(),
    stuckTaskFix: new AbortController(),
    trace: (line) => void trace.push(`${String(clock.now() - START_MS).padStart(6)} ${line}`),
  }
}

/** Waits up to 3 s for a starting instance to run. */
export async function waitForRunningInstance({ clock }: HostContext, hosts: readonly Host[]): Promise<void> {
  const isStarting = (): boolean =>
    hosts.some(({ instance }) => instance) && !hosts.some(({ instance }) => instance?.streams.state() === 'RUNNING')
  for (let waits = 0; waits < 12 && isStarting(); waits++) await clock.advance(250)
}

/** Waits until a condition holds, and keeps an instance running meanwhile. */
export async function waitFor(
  { clock, violations }: HostContext,
  hosts: readonly Host[],
  description: string,
  condition: () => boolean,
): Promise<void> {
  for (const endMs = clock.now() + SETTLE_TIMEOUT_MS; !condition(); await clock.advance(250)) {
    if (violations.length > 0) throw new Error(`a violation aborted the wait until ${description}`)
    if (clock.now() > endMs) throw new Error(`timed out after ${SETTLE_TIMEOUT_MS} ms waiting until ${description}`)
    if (hosts.every((host) => !host.instance)) hosts[0]!.start()
  }
}

/** Closes every instance, and waits until all have stopped. */
export async function closeAll({ clock }: HostContext, hosts: readonly Host[]): Promise<void> {
  for (const host of hosts) host.close()
  await clock.runUntil(() => hosts.every((host) => !host.instance))
}

async function shutDown(context: HostContext, hosts: readonly Host[]): Promise<void> {
  const { clock } = context
  await closeAll(context, hosts)
  // Only the simulation's own timers may be left, and none of them lasts this long.
  await clock.advance(10_000)
  if (clock.pendingTimers > 0) throw new Error(`${clock.pendingTimers} timers outlive the instances`)
}

/** Calls `run` with new hosts, then stops them and deletes their files. Every error becomes a violation. */
export async function runOnHosts(context: HostContext, run: (hosts: readonly Host[]) => Promise<void>): Promise<void> {
  const { scenario, violations } = context
  const hosts = Array.from({ length: scenario.settings.instances }, (_, index) => new Host(`host${index}`, context))
  const recordViolation = (error: unknown): void => void violations.push(getErrorMessage(error))
  const onUnhandledRejection = (error: unknown): void =>
    recordViolation(`unhandled rejection: ${getErrorMessage(error)}`)
  process.on('unhandledRejection', onUnhandledRejection)
  await run(hosts).catch(recordViolation)
  await shutDown(context, hosts).catch(recordViolation)
  process.off('unhandledRejection', onUnhandledRejection)
  rmSync(context.directory, { recursive: true, force: true })
}
