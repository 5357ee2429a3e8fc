import { join } from 'node:path'
import type { StreamsConfig, Topology } from 'millrace'
import { createSavepoint, type RestoreReport, restoreSavepoint, type SplitOptions } from 'millrace/cli'
import type { ClusterConnection, PortOperation } from 'millrace/testkit'
import { getErrorMessage, MillraceError, partitionForKey, sleep } from '#common'
import { APPLICATION_ID, type Host, type HostContext, TIMEOUTS } from '../host.ts'
import { DEAD_LETTERS } from '../oracle/outcome.ts'
import { closeAll } from '../run.ts'
import { canGrow, isAllowedCount } from './growth.ts'
import { getResultsTopic, type Step } from './plan.ts'
import type { Scenario } from './scenario.ts'

/** The features that a long run with savepoints must cover. */
export const SAVEPOINT_FEATURE_NAMES = [
  'savepoint while running',
  'savepoint while stopped',
  'saved repartition records',
  'interrupted restore',
  'restore with grown inputs',
  'split store',
  'split repartition records',
] as const

const RETRY_INTERVAL_MS = 500
const MAX_ATTEMPTS = 100
const TIMEOUT = { timeoutMs: 600_000 }
const RESTORE_OPERATIONS: readonly PortOperation[] = [
  'admin.deleteTopic',
  'admin.createTopic',
  'writer.deliver',
  'writer.flush',
  'membership.commit',
]

const isSource = ({ operator }: Step): boolean => operator === 'stream' || operator === 'table'

/**
 * Takes a savepoint at a random moment of a run, and later restores it. The results between those two moments are
 * discarded, so that the remaining ones must equal those of an uninterrupted run.
 */
export class SavepointRun {
  private readonly context: HostContext<Scenario>
  private readonly directory: string
  private readonly createIndex: number
  private readonly restoreIndex: number
  private readonly doublesInputs: boolean
  private creation: Promise<void> | undefined
  private isSettled = false
  private isRestored = false
  private cutOffsets = new Map<string, number>()
  private restoreOffsets = new Map<string, number>()

  constructor(context: HostContext<Scenario>) {
    const { random, scenario, directory } = context
    const lastIndex = scenario.bursts.length - 1
    this.context = context
    this.directory = join(directory, 'savepoint')
    this.createIndex = random.between(1, lastIndex)
    this.restoreIndex = random.between(this.createIndex, Math.min(lastIndex, this.createIndex + 2))
    this.doublesInputs = random.chance(0.5)
  }

  /** Whether a result was written after the savepoint and before the restore. */
  isDiscarded(topic: string, offset: number): boolean {
    return this.isRestored && offset >= this.cutOffsets.get(topic)! && offset < this.restoreOffsets.get(topic)!
  }

  /** Called before a burst is produced. It may double the inputs, once the application has consumed them. */
  async beforeBurst(index: number, waitUntilConsumed: () => Promise<void>): Promise<void> {
    const { cluster, clock, scenario, trace } = this.context
    if (index !== this.createIndex || !this.doublesInputs) return
    await waitUntilConsumed()
    const counts = scenario.steps
      .filter((step) => canGrow(this.context, step))
      .map(({ name }) => [name, 2 * cluster.topics().get(name)!.partitions] as const)
    if (!counts.every(([, count]) => isAllowedCount(scenario, count))) return
    trace('the inputs double their partitions')
    for (const [topic, count] of counts) cluster.growTopic(topic, count)
    await clock.advance(3 * TIMEOUTS.metadataRefreshMs)
  }

  /** Called when a burst has been produced. The savepoint runs concurrently with the following faults. */
  afterBurst(index: number): void {
    if (index !== this.createIndex) return
    this.creation = this.create(this.context.random.pick([0, 0, 20, 300, 1500]))
    // `waitUntilCreated` reports the error.
    void Promise.allSettled([this.creation]).then(() => {
      this.isSettled = true
    })
  }

  /** Waits for a savepoint that has begun. */
  async waitUntilCreated(hosts: readonly Host[]): Promise<void> {
    const { cluster, clock, stuckTaskFix } = this.context
    if (!this.creation || this.isRestored) return
    // An application that has never committed has nothing to save.
    while (!this.isSettled) {
      if (cluster.committedOffsets(APPLICATION_ID).length === 0) {
        stuckTaskFix.abort()
        hosts[0]!.start()
      }
      await clock.advance(RETRY_INTERVAL_MS / 10)
    }
    await this.creation
  }

  /** Called at the end of a burst's faults. */
  async restoreIfDue(index: number, hosts: readonly Host[]): Promise<void> {
    if (index !== this.restoreIndex) return
    const { cluster, clock, random, runEvents } = this.context
    await this.waitUntilCreated(hosts)
    await closeAll(this.context, hosts)
    await clock.runUntil(() => cluster.describeGroup(APPLICATION_ID).members.length === 0)
    this.restoreOffsets = this.getResultEndOffsets()
    const report = await clock.run(this.restoreWithSplit(random.chance(0.8)), TIMEOUT)
    this.isRestored = true
    this.context.trace('the savepoint is restored')
    for (const { topic, recordCount, partitionCount, savedPartitionCount } of report.topics.filter(
      ({ recordCount }) => recordCount > 0,
    )) {
      const isChangelog = topic.endsWith('-changelog')
      this.context.trace(
        `  ${topic}: ${recordCount} records, from ${savedPartitionCount} to ${partitionCount} partitions`,
      )
      if (!isChangelog) runEvents.add('saved repartition records')
      if (partitionCount > savedPartitionCount) runEvents.add(isChangelog ? 'split store' : 'split repartition records')
    }
    const hasGrown = this.context.scenario.steps.some(
      (step) => isSource(step) && cluster.topics().get(step.name)!.partitions > step.partitions,
    )
    if (hasGrown && !runEvents.has('split store')) runEvents.add('restore with grown inputs')
    random.pick(hosts).start()
  }

  private async create(delayMs: number): Promise<void> {
    const { cluster, clock, runEvents, trace } = this.context
    await sleep(clock, delayMs)
    for (let attemptNumber = 1; ; attemptNumber++, await sleep(clock, RETRY_INTERVAL_MS)) {
      const connection = cluster.connect()
      let isRunning = false
      // The command's last read of the offsets confirms its cut.
      const effect = (): void => {
        this.cutOffsets = this.getResultEndOffsets()
        isRunning = cluster.describeGroup(APPLICATION_ID).members.length > 0
      }
      connection.inject({ at: 'membership.committed', times: Number.POSITIVE_INFINITY, effect })
      try {
        await createSavepoint(this.buildTopology(), this.createConfig(connection), this.directory)
        trace('the savepoint is created')
        runEvents.add(isRunning ? 'savepoint while running' : 'savepoint while stopped')
        return
      } catch (error) {
        if (
          !(
            error instanceof MillraceError &&
            ['SAVEPOINT_FAILED', 'NOT_FOUND', 'KAFKA_UNAVAILABLE'].includes(error.code)
          )
        )
          throw error
        if (attemptNumber === MAX_ATTEMPTS) throw error
        trace(`the savepoint has failed: ${error.message}`)
      }
    }
  }

  /** Only an input record from before the growth may prevent a split. */
  private async restoreWithSplit(splitsTasks: boolean): Promise<RestoreReport> {
    if (!splitsTasks) return this.restore(true)
    const { scenario, cluster, random, trace } = this.context
    const haveDoubled = scenario.steps.every(
      (step) => !isSource(step) || cluster.topics().get(step.name)!.partitions === 2 * step.partitions,
    )
    const repartitions = scenario.steps.filter(
      ({ operator }) => operator === 'repartition' || operator === 'window results',
    ) as { partitions: number }[]
    const factor =
      haveDoubled &&
      repartitions.every(({ partitions }) => isAllowedCount(scenario, 2 * partitions)) &&
      random.chance(0.7)
        ? 2
        : 1
    for (const step of repartitions) step.partitions *= factor
    try {
      // A scenario has few keys.
      return await this.restore(false).catch((error) => {
        if (!/too few keys to show the producers' partitioner/.test(getErrorMessage(error))) throw error
        return this.restore(false, partitionForKey)
      })
    } catch (error) {
      if (!/has a key of another task\. If it was produced before/.test(getErrorMessage(error))) throw error
      trace('the split is refused')
      for (const step of repartitions) step.partitions /= factor
      return this.restore(true)
    }
  }

  private async restore(keepTasks: boolean, partitioner?: SplitOptions['partitioner']): Promise<RestoreReport> {
    const { cluster, random, runEvents, scenario } = this.context
    const keys: Record<string, NonNullable<SplitOptions['keys']>[string]> = {}
    for (const { name, operator } of scenario.steps) {
      if (['window store', 'timers', 'rollback'].includes(operator)) keys[name] = ({ key }) => key
      if (operator === 'timers') keys[`${name}-timers`] = ({ key }) => key.split('@')[0]
    }
    const run = (connection: ClusterConnection): Promise<RestoreReport> =>
      restoreSavepoint(this.buildTopology(), this.createConfig(connection), this.directory, {
        replace: true,
        execute: true,
        keepTasks,
        split: { keys, partitioner },
      })
    if (random.chance(0.3)) {
      const connection = cluster.connect()
      connection.inject({
        at: random.pick(RESTORE_OPERATIONS),
        when: random.pick(['before', 'after']),
        skip: random.pick([0, 0, 1, 2]),
        effect: 'crash',
      })
      await run(connection).catch((error) => {
        if (connection.state !== 'crashed') throw error
        runEvents.add('interrupted restore')
      })
    }
    return run(cluster.connect())
  }

  private getResultEndOffsets(): Map<string, number> {
    const { cluster, scenario } = this.context
    // biome-ignore lint/complexity/useLiteralKeys: `read` would stop at an open transaction, and `broker` is private.
    const getEndOffset = (topic: string): number => cluster['broker'].getLog({ topic, partition: 0 }).endOffset
    return new Map(
      [DEAD_LETTERS, ...scenario.steps.flatMap((step) => getResultsTopic(step) ?? [])].map((topic) => [
        topic,
        getEndOffset(topic),
      ]),
    )
  }

  private buildTopology(): Topology {
    const hooks = { remoteCall: async () => {}, throwIfFailureInjected() {}, isStuck: () => false, onDropped() {} }
    return this.context.buildTopology({ ...hooks, wrapStore: (builder) => builder })
  }

  private createConfig(ports: ClusterConnection): StreamsConfig {
    const { clock, scenario } = this.context
    const topicConfig = { 'delete.retention.ms': String(scenario.settings.deleteRetentionMs) }
    return { ...TIMEOUTS, applicationId: APPLICATION_ID, topicConfig, ports, clock }
  }
}
