import { checkConfig, getErrorMessage, type Rule, Rules, type RulesOf } from '#common'
import type { StreamsConfig, Topology } from '#core'
import { planTopology, type ResolvedConfig, resolveConfig, STREAMS_RULES, type TopologyPlan } from '#core/internal'
import { TestkitError } from '../errors.ts'
import { Disk } from './disk.ts'
import type { DriverContext } from './driven-task.ts'
import { DriverClock } from './driver-clock.ts'
import { getStorePlans, Instance } from './instance.ts'
import { Scheduler, type Steps } from './scheduler.ts'
import type { PipedRecord } from './test-input-topic.ts'
import { type PartitionCounts, TopicLogs } from './topic-logs.ts'

/** The application's settings, all of which are optional here, and the driver's own settings. */
export interface TestDriverConfig extends Partial<Omit<StreamsConfig, 'clock'>> {
  /** The time at which the driver's wall clock starts. Default: the real time when the driver is created. */
  readonly initialWallClockTimeMs?: number | undefined
  /**
   * One partition count for all topics, or counts by topic name, up to 1,000. Internal topics get their counts as they
   * do in production. Default 1.
   */
  readonly partitions?: PartitionCounts | undefined
  /** If it is set, stores are files in a new subdirectory that `close` removes. By default, they are in memory. */
  readonly stateDir?: string | undefined
}

/** Options of `TopologyTestDriver.restart`. */
export interface RestartOptions {
  /**
   * Whether persistent stores keep their contents. If the disk is `lost`, they are restored from their changelogs.
   * Default `kept`.
   */
  readonly disk?: 'kept' | 'lost' | undefined
  /** A topology to run from now on. It takes over the old topology's topics, offsets and state. */
  readonly topology?: Topology | undefined
}

const COUNT = Rules.integer(1, 1000)
const COUNTS_BY_TOPIC: Rule = {
  expected: 'an object that maps topic names to such numbers',
  accepts: (value) => Rules.object.accepts(value) && Object.values(value as object).every(COUNT.accepts),
}
const { clock: _, ...APPLICATION_RULES } = STREAMS_RULES
const CONFIG_RULES: RulesOf<TestDriverConfig> = {
  ...APPLICATION_RULES,
  applicationId: Rules.name,
  initialWallClockTimeMs: Rules.integer(0, Number.MAX_SAFE_INTEGER),
  partitions: Rules.either(COUNT, COUNTS_BY_TOPIC),
}
const RESTART_RULES: RulesOf<RestartOptions> = {
  disk: Rules.oneOf('kept', 'lost'),
  topology: Rules.withMethods('a Topology', 'describe'),
}

/** Starts, restarts and stops the instances of a test driver, and passes commands to the current instance. */
export class DriverSession {
  readonly context: DriverContext
  readonly scheduler: Scheduler
  instance: Instance
  private readonly clock: DriverClock
  private closed = false

  constructor(topology: Topology, userConfig: TestDriverConfig) {
    checkConfig(userConfig, CONFIG_RULES)
    const { initialWallClockTimeMs = Date.now(), partitions = 1, ...settings } = userConfig
    const { applicationId = 'app', logLevel = 'silent', trustFutureTimestamps = true } = settings
    this.clock = new DriverClock(initialWallClockTimeMs)
    // A test's records are not sensitive, so its errors keep their messages.
    const config = {
      ...resolveConfig({ ...settings, applicationId, logLevel, trustFutureTimestamps, clock: this.clock }),
      formatUserError: getErrorMessage,
    }
    const plan = createPlan(topology, config)
    this.scheduler = new Scheduler({ run: () => this.runInstance(), isIdle: () => this.instance.isIdle })
    const logs = new TopicLogs(partitions)
    this.context = { config, logs, disk: new Disk(config), counters: new Map(), wake: this.scheduler.wake }
    try {
      this.instance = new Instance(plan, this.context)
      this.scheduler.begin(this.instance.start())
    } catch (error) {
      this.cleanUpFailedStart()
      throw error
    }
  }

  /** Prepares `topic` for `pipe`. This may wait for a serializer, or for the tasks of a pattern source to restart. */
  openInput(topic: string, preparing: Promise<unknown> | undefined): void {
    this.assertOpen()
    this.scheduler.begin(this.openInputSteps(topic, preparing))
  }

  pipe(topic: string, serialize: () => PipedRecord[]): void | Promise<void> {
    this.assertOpen()
    return this.scheduler.submit(this.pipeSteps(topic, serialize))
  }

  /** Advances the clock immediately, even with queued commands, so that a test can time out a blocked call. */
  advanceWallClock(durationMs: number): void | Promise<void> {
    this.assertOpen()
    this.clock.advance(durationMs)
    return this.scheduler.submit(this.tickSteps())
  }

  restart(options: RestartOptions): void | Promise<void> {
    this.assertOpen()
    checkConfig(options, RESTART_RULES)
    const { disk = 'kept', topology } = options
    return this.scheduler.submit(this.restartSteps(disk, topology && createPlan(topology, this.context.config)))
  }

  close(): void | Promise<void> {
    if (this.closed) return
    const isAwaitMissing = this.scheduler.hasMissingAwait
    this.closed = true
    this.instance.halt()
    this.scheduler.cancel()
    return this.scheduler.submit(this.closeSteps(isAwaitMissing))
  }

  assertOpen(): void {
    if (this.closed) throw new TestkitError('DRIVER_CLOSED', 'The driver is closed.')
  }

  /** Cleans up after a failed start. Errors from closing are ignored, so that the start error is the one thrown. */
  private cleanUpFailedStart(): void {
    try {
      if (this.instance) this.close()?.catch(() => {})
    } catch {}
    this.context.disk.wipe()
  }

  private runInstance(): void {
    this.instance.run()
    if (!this.instance.hasNewInput || this.closed || this.instance.failure) return
    this.instance.hasNewInput = false
    this.scheduler.enqueue(this.restartSteps('kept', undefined))
  }

  private assertHealthy(): void {
    if (!this.instance.failure) return
    const cause = this.instance.failure.error
    const hint = 'Call restart() to resume from the last commit.'
    throw new TestkitError('DRIVER_FAILED', `The topology has failed. ${hint} Cause: ${getErrorMessage(cause)}`, {
      cause,
    })
  }

  private *openInputSteps(topic: string, preparing: Promise<unknown> | undefined): Steps {
    if (preparing) yield preparing
    if (!this.instance.topics.isInput(topic)) return
    this.instance.registerTopic(topic)
    if (this.instance.hasNewInput && !this.instance.failure) yield* this.restartSteps('kept', undefined)
  }

  private *pipeSteps(topic: string, serialize: () => PipedRecord[]): Steps {
    this.assertHealthy()
    if (!this.instance.topics.isInput(topic)) {
      const inputTopics = this.context.logs.getTopicNames().filter((name) => this.instance.topics.isInput(name))
      const message = `No source reads this topic. The topology reads: ${inputTopics.join(', ') || 'no topic by name'}.`
      throw new TestkitError('INVALID_ARGUMENT', message, { topic })
    }
    yield* this.openInputSteps(topic, undefined)
    for (const record of serialize()) this.instance.pipe(record)
  }

  // biome-ignore lint/correctness/useYield: it is a command so that it runs after those queued before it.
  private *tickSteps(): Steps {
    this.assertHealthy()
    this.instance.noteWallClockMoved()
  }

  private *restartSteps(disk: 'kept' | 'lost', newPlan: TopologyPlan | undefined): Steps {
    const { context } = this
    const plan = newPlan ?? this.instance.topics.plan
    if (disk === 'kept') context.disk.checkStoresReusable(getStorePlans(plan))
    yield* this.instance.runUntilIdle()
    const next = new Instance(plan, context)
    if (!this.instance.failure) for (const task of this.instance.tasks) task.saveStores()
    const errors = yield* this.instance.stop()
    if (disk === 'kept') context.disk.simulateShutdown()
    else context.disk.wipe()
    this.instance = next
    yield* next.start()
    if (errors.length > 0) throw errors[0]
  }

  private *closeSteps(isAwaitMissing: boolean): Steps {
    const errors = yield* this.instance.stop()
    this.context.disk.wipe()
    if (isAwaitMissing) {
      const message = 'The driver was closed while the topology was still working, so an await is missing.'
      throw new TestkitError('DRIVER_BUSY', message)
    }
    if (errors.length > 0) throw errors[0]
  }
}

function createPlan(topology: Topology, { applicationId, userConfig }: ResolvedConfig): TopologyPlan {
  return planTopology(topology, { applicationId, serdes: userConfig.serdes })
}
