import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { isBalanced, type TaskCounts } from '../chaos/task-counts.ts'
import { type Load, startConsumer, startProducer } from '../chaos/traffic.ts'
import type { ReplicatedCluster } from '../support/replicated-cluster.ts'
import { TestTopics } from '../support/topics.ts'
import { waitFor } from '../support/wait.ts'
import { DelayTracker } from './delays.ts'
import type { DrillEvent } from './events.ts'
import { getApplicationId, type Implementation, Instance } from './instances.ts'
import { preloadChangelogs } from './preload.ts'

/** The measurements of one event on one implementation. */
export interface Outcome {
  readonly worstDelayMs: number
  /** The durations of the periods without any output. */
  readonly pausesMs: readonly number[]
  /** How long Kafka took to end a killed instance's session and transaction. */
  readonly expiryMs: number | undefined
  /** Members that the group had before the event, and not after it. */
  readonly departures: number
  readonly rollbacks: number | undefined
  /** Stores of active tasks that were restored from offset 0. Counted only with preloaded stores. */
  readonly fullRestores: number | undefined
}

/** The application of a trial. Two instances run at first. */
export interface Setup {
  readonly instances: number
  readonly load: Load
  /** The number of keys preloaded into the stores. */
  readonly keys: number
  readonly standbys: number | undefined
}

const TOPICS = ['input', 'output']
const STEADY_TIMEOUT_MS = 240_000
/** The minimum restore rate. It extends the timeout, because a wait may include a full restore. */
const MIN_KEYS_PER_MS = 20
/** Steady state: the application has kept up with the input for this long, with all delays below this value. */
const STEADY_MS = 1500
/** A busy machine may never reach a steady state. Catching up this many times is then sufficient. */
const MAX_STEADY_ROUNDS = 5

/** The instances of one implementation under constant load. */
export class Trial {
  private readonly cluster: ReplicatedCluster
  private readonly implementation: Implementation
  private readonly setup: Setup
  private readonly signal: AbortSignal
  private readonly delays = new DelayTracker()
  private readonly instances: Instance[]
  private readonly topics: TestTopics
  private stopProducer: (() => Promise<void>) | undefined
  private stopConsumer: (() => Promise<void>) | undefined

  constructor(
    cluster: ReplicatedCluster,
    implementation: Implementation,
    setup: Setup,
    directory: string,
    signal: AbortSignal,
  ) {
    this.cluster = cluster
    this.implementation = implementation
    this.setup = setup
    this.signal = signal
    const { address } = cluster.brokers
    this.instances = Array.from(
      { length: setup.instances },
      (_, index) => new Instance(implementation, address, join(directory, `${implementation.name}-${index + 1}`)),
    )
    this.topics = new TestTopics(address)
  }

  async start(): Promise<void> {
    const { address } = this.cluster.brokers
    const { load, keys } = this.setup
    const { partitions } = load
    for (const topic of TOPICS) await this.topics.create(topic, partitions)
    const applicationId = getApplicationId(this.implementation.name)
    if (keys > 0) await preloadChangelogs(address, this.topics, { applicationId, partitions, keys })
    this.stopConsumer = await startConsumer(address, this.delays, load)
    for (const instance of this.instances.slice(0, 2)) instance.start()
    await this.waitUntil('two instances', () => this.areAllRunning())
    this.stopProducer = await startProducer(address, this.delays, load)
    await this.waitForSteadyState()
  }

  async run(event: DrillEvent): Promise<Outcome> {
    let worstDelayMs = 0
    const pausesMs: number[] = []
    let expiryMs: number | undefined
    let departures = 0
    let rollbacks: number | undefined
    let fullRestores = 0
    const measure = async (work: () => Promise<void>): Promise<void> => {
      await this.waitForSteadyState()
      const [membersBefore, rollbacksBefore] = [await this.listMembers(), await this.countRollbacks()]
      fullRestores -= this.countFullRestores()
      this.delays.takePausesMs()
      await work()
      worstDelayMs = Math.max(worstDelayMs, await this.waitForSteadyState())
      pausesMs.push(...this.delays.takePausesMs())
      fullRestores += this.countFullRestores()
      const [members, rollbacksAfter] = [await this.listMembers(), await this.countRollbacks()]
      departures += membersBefore.filter((id) => !members.includes(id)).length
      // A task that has moved counts from 0 again.
      if (rollbacksAfter !== undefined) rollbacks = (rollbacks ?? 0) + Math.max(0, rollbacksAfter - rollbacksBefore!)
    }
    await event({
      cluster: this.cluster,
      instances: this.instances,
      measure,
      catchUp: () => this.catchUp(),
      awaitExpiry: async () => {
        expiryMs = await this.measureExpiry()
      },
      waitUntil: (description, check) => this.waitUntil(description, check),
      awaitPlacement: () => this.awaitPlacement(),
    })
    return {
      worstDelayMs,
      pausesMs,
      expiryMs,
      departures,
      rollbacks,
      fullRestores: this.setup.keys > 0 ? fullRestores : undefined,
    }
  }

  /** Closes the instances, throws unless each record was output exactly once, and deletes the topics. */
  async finish(): Promise<void> {
    const { verifier } = this.delays
    await this.stopProducer?.()
    this.stopProducer = undefined
    await this.catchUp()
    await Promise.all(this.instances.map((instance) => instance.stop('SIGTERM')))
    await this.abort()
    if (!verifier.isClean)
      throw new Error(`The output is wrong: ${verifier.lostCount} lost. ${verifier.violations.join('; ')}`)
    const names = new Set((await this.cluster.listPartitions()).map(({ topic }) => topic))
    for (const name of names) if (!name.startsWith('__')) await this.topics.delete(name)
  }

  /** Kills the remaining instances, and stops the producer and the consumer. */
  async abort(): Promise<void> {
    const stops = [this.stopProducer, this.stopConsumer]
    this.stopProducer = undefined
    this.stopConsumer = undefined
    await Promise.all([...this.instances.map((instance) => instance.stop('SIGKILL')), ...stops.map((stop) => stop?.())])
  }

  /** Resolves with the maximum delay since the previous steady state. */
  private async waitForSteadyState(): Promise<number> {
    let maxDelayMs = this.delays.takeMaxDelayMs()
    for (let round = 0; round < MAX_STEADY_ROUNDS; round++) {
      await this.waitUntil('all tasks to run', () => this.areAllRunning())
      await delay(STEADY_MS)
      await this.catchUp()
      const recentMs = this.delays.takeMaxDelayMs()
      maxDelayMs = Math.max(maxDelayMs, recentMs)
      if (recentMs < STEADY_MS) break
    }
    return maxDelayMs
  }

  private async catchUp(): Promise<void> {
    await this.waitUntil('the application to catch up', this.delays.verifier.createCatchUpCheck())
  }

  private get started(): Instance[] {
    return this.instances.filter(({ isStarted }) => isStarted)
  }

  private areAllRunning(): boolean {
    return this.started.every(({ isRunning }) => isRunning)
  }

  private async awaitPlacement(): Promise<void> {
    const { load, standbys = 0 } = this.setup
    const getTaskCounts = (): TaskCounts[] => this.started.map(({ taskCounts: share }) => share)
    const areAllReady = (): boolean => this.areAllRunning() && this.started.every(({ isReady }) => isReady)
    await this.waitUntil(
      'a balanced assignment',
      () => areAllReady() && isBalanced(getTaskCounts(), load.partitions, standbys),
    )
  }

  private async measureExpiry(): Promise<number> {
    const killedMs = performance.now()
    const sinceKillMs = (): number => performance.now() - killedMs
    await this.waitUntil('the session to end', async () => (await this.listMembers()).length <= this.started.length)
    // An in-flight request may have begun a transaction just after the kill.
    await this.waitUntil(
      'the transaction to end',
      async () => (await this.cluster.countTransactionsOlderThan(sinceKillMs() - 1000)) === 0,
    )
    return sinceKillMs()
  }

  private countFullRestores(): number {
    return this.instances.reduce((sum, { fullRestores }) => sum + fullRestores, 0)
  }

  private waitUntil(description: string, check: () => boolean | Promise<boolean>): Promise<unknown> {
    const poll = (): boolean | Promise<boolean> => {
      this.signal.throwIfAborted()
      return check()
    }
    return waitFor(description, poll, STEADY_TIMEOUT_MS + this.setup.keys / MIN_KEYS_PER_MS)
  }

  private listMembers(): Promise<string[]> {
    return this.cluster.listMembers(getApplicationId(this.implementation.name))
  }

  private async countRollbacks(): Promise<number | undefined> {
    const counts = await Promise.all(this.started.map((instance) => instance.countRollbacks()))
    return counts.includes(undefined) ? undefined : counts.reduce((sum, count) => sum! + count!)
  }
}
