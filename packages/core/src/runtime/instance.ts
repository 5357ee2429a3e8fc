import { setMaxListeners } from 'node:events'
import { abortable, createDeadlineCheck, StreamsError } from '#common'
import type { KafkaPorts } from '#kafka'
import { Fetcher, retryRequest } from '#kafka'
import type { ResolvedConfig } from '../config/streams.ts'
import type { TopologyPlan } from '../topology/plan/plan-types.ts'
import { assemble, type InstanceHooks, type RuntimeComponents } from './assemble.ts'
import type { Group } from './group/group.ts'
import { Clients, type ReaderRole } from './kafka/clients.ts'
import { TopicCatalog } from './kafka/topic-catalog.ts'
import { runStateCleanup } from './state/state-cleanup.ts'
import { StateDirectory } from './state/state-directory.ts'
import type { HealthStatus } from './states.ts'
import type { GlobalStore } from './tasks/global-store.ts'

function createAbortController(): AbortController {
  const controller = new AbortController()
  setMaxListeners(0, controller.signal)
  return controller
}

/** Opens the runtime's clients, starts its components, and closes both. */
export class Instance {
  private assembled: RuntimeComponents | undefined
  private readonly plan: TopologyPlan
  private readonly config: ResolvedConfig
  private readonly hooks: InstanceHooks
  /** `closing` cancels joining and background maintenance. `halting` cancels everything, including a commit. */
  private readonly closing = createAbortController()
  private readonly halting = createAbortController()
  private readonly globals: GlobalStore[] = []
  private hasBeenReady = false
  private clients: Clients | undefined
  private stateDirectory: StateDirectory | undefined

  constructor(plan: TopologyPlan, config: ResolvedConfig, hooks: InstanceHooks) {
    this.plan = plan
    this.config = config
    this.hooks = hooks
  }

  /** Undefined until `start` has completed. */
  get components(): RuntimeComponents | undefined {
    return this.assembled
  }

  get phase(): 'WAITING' | 'REBALANCING' | 'RUNNING' {
    const { group, taskManager } = this.assembled ?? {}
    if (group?.phase === 'waiting') return 'WAITING'
    if (group?.phase !== 'stable') return 'REBALANCING'
    return taskManager!.tasks.some(({ state }) => state === 'restoring') ? 'REBALANCING' : 'RUNNING'
  }

  get healthStatus(): HealthStatus {
    const tasks = this.assembled?.taskManager.tasks ?? []
    const watermarks = tasks.flatMap(({ name, processor }) =>
      processor?.upstream ? [[name, processor.upstream.getWatermark()] as const] : [],
    )
    const failingTasks = tasks.flatMap(({ name, history: { failure } }) => (failure ? { id: name, ...failure } : []))
    return {
      hasBeenReady: this.hasBeenReady,
      isStuck: this.assembled?.liveness.isStuck ?? false,
      failingTasks,
      pausedTasks: tasks.flatMap(({ name, processor }) => (processor?.outage ? { id: name, ...processor.outage } : [])),
      watermarks,
    }
  }

  /**
   * Resolves once the clients are connected and the topics are validated. Joining and restoring continue afterwards.
   */
  async start(openingPorts: Promise<KafkaPorts>): Promise<void> {
    const { plan, config, hooks } = this
    const { clock, logger } = config
    const { signal } = this.halting
    const awaitUnlessClosing = async <T>(work: Promise<T>): Promise<T> => {
      const result = await abortable(work, this.closing.signal)
      this.closing.signal.throwIfAborted()
      return result
    }
    const clients = new Clients(await awaitUnlessClosing(openingPorts), config)
    const hasStores = plan.subtopologies.some(({ stores }) => stores.length > 0)
    const hasGlobals = plan.globalStores.length > 0
    this.clients = clients
    if (hasStores || hasGlobals || config.exactlyOnce)
      this.stateDirectory = StateDirectory.acquire(
        config.stateDir,
        config.applicationId,
        config.userConfig.stateDir === undefined,
      )

    const admin = await awaitUnlessClosing(clients.admin())
    const catalog = new TopicCatalog(plan, config, admin)
    const retryPolicy = {
      clock,
      logger,
      signal: this.closing.signal,
      mayRetry: createDeadlineCheck(clock, config.requestTimeoutMs),
    }
    await awaitUnlessClosing(retryRequest('check the topics', retryPolicy, () => catalog.refresh()))
    const hasMetadataTopic = await awaitUnlessClosing(
      retryRequest('set up the metadata topic', retryPolicy, () => catalog.provisionMetadataTopic()),
    )
    const openWriter = (): ReturnType<Clients['writer']> => clients.writer(this.stateDirectory?.processId)
    const openFetcher = async (role: ReaderRole): Promise<Fetcher> =>
      new Fetcher(await clients.reader(role), config, signal)
    const hasPlacement = catalog.slotCount !== undefined
    const [writer, data, restore, global, standby, status] = await awaitUnlessClosing(
      Promise.all([
        retryRequest('open a producer', retryPolicy, openWriter),
        openFetcher('data'),
        hasStores ? openFetcher('restore') : undefined,
        hasGlobals ? openFetcher('global') : undefined,
        hasPlacement && hasStores ? openFetcher('standby') : undefined,
        hasPlacement ? openFetcher('status') : undefined,
      ]),
    )

    const { stateDirectory } = this
    const fetchers = { data, restore, global, standby, status }
    const closing = this.closing.signal
    const resources = {
      plan,
      config,
      clients,
      admin,
      catalog,
      hasMetadataTopic,
      writer,
      openWriter,
      fetchers,
      stateDirectory,
      closing,
      signal,
    }
    this.assembled = assemble(resources, { ...hooks, onChange: this.onChange, onFailure: this.fail }, this.globals)

    const { taskManager, loop, watcher, group } = this.assembled
    for (const fetcher of Object.values(fetchers)) fetcher?.run().catch(this.fail)
    loop.run().catch(this.fail)
    const onTopicsChanged = (): void => {
      taskManager.onTopicsChanged()
      group.onTopicsChanged()
    }
    watcher.run(onTopicsChanged).catch(this.fail)
    if (stateDirectory) runStateCleanup(config, stateDirectory, () => this.phase === 'RUNNING', signal).catch(this.fail)
    this.joinAfterLoading(group, catalog).catch(this.failUnlessClosing)
    this.assembled.pauseMonitor?.run(closing).catch(this.failUnlessClosing)
    this.startPlacement(this.assembled)
  }

  /** Commits and closes the tasks. Resolves with whether all their work was committed before `deadline`. */
  async closeTasks(deadline: AbortSignal, isPermanent: boolean): Promise<boolean> {
    this.closing.abort(new StreamsError('ILLEGAL_STATE', 'The instance was closed.'))
    // The standbys are saved first, so that saving them does not delay the migration of the active tasks.
    this.assembled?.standbys?.setStandbyTasks([])
    try {
      if (isPermanent && this.assembled?.placement)
        await abortable(this.assembled.placement.publishShutdownStatus(), deadline)
      if (!this.assembled) return true
      const isCommitted = await abortable(this.assembled.taskManager.revoke(), deadline)
      if (isCommitted) await abortable(this.assembled.inputHistory.flush(), deadline).catch(() => {})
      return isCommitted
    } catch {
      return false
    }
  }

  /** Releases all resources without a commit. Stops waiting for processors and brokers when `deadline` aborts. */
  async release(leaveGroup: boolean, deadline: AbortSignal): Promise<void> {
    const { taskManager, transaction } = this.assembled ?? {}
    const hasTasks = taskManager !== undefined && taskManager.tasks.length > 0
    this.halt()
    this.assembled?.standbys?.setStandbyTasks([])
    await Promise.allSettled([
      taskManager?.closeAllDirty(deadline),
      ...this.globals.map((global) => global.close(deadline)),
      hasTasks && abortable(transaction!.abandon(), deadline),
    ])
    const closingClients = this.clients?.closeAll(leaveGroup)
    this.stateDirectory?.release()
    await closingClients
  }

  private readonly onChange = (): void => {
    this.hasBeenReady ||= this.phase === 'RUNNING' && this.assembled!.group.hasStabilized
    this.hooks.onChange()
  }

  private readonly fail = (error: unknown): void => {
    if (this.halting.signal.aborted) return
    this.halt()
    this.hooks.onFailure(error)
  }

  private readonly failUnlessClosing = (error: unknown): void => {
    if (!this.closing.signal.aborted) this.fail(error)
  }

  private startPlacement({ standbys, statusTopic, placement }: RuntimeComponents): void {
    if (!standbys || !statusTopic || !placement) return
    const { logger, userConfig } = this.config
    if (userConfig.groupInstanceId !== undefined) {
      logger.warn({}, 'groupInstanceId is ignored: with numStandbyReplicas, tasks return to their disks without it')
    }
    const loops = [
      standbys.run(this.closing.signal),
      statusTopic.runReader(placement.wake),
      statusTopic.runPublisher(),
      placement.run(),
    ]
    for (const loop of loops) loop.catch(this.failUnlessClosing)
  }

  private halt(): void {
    const reason = new StreamsError('ILLEGAL_STATE', 'The instance has stopped.')
    this.closing.abort(reason)
    this.halting.abort(reason)
    this.assembled?.taskManager.haltAll()
  }

  /** The instance joins only once its global stores are loaded, so that the other instances keep the tasks meanwhile. */
  private async joinAfterLoading(group: Group, catalog: TopicCatalog): Promise<never> {
    const { clock, logger } = this.config
    // The first refresh preceded the metadata topic, so its task counts were provisional, and it had no histories.
    if (this.globals.length > 0 || this.plan.subtopologies.some(({ stores }) => stores.length > 0))
      await retryRequest('check the topics', { clock, logger, signal: this.closing.signal }, () => catalog.refresh())
    await this.assembled!.upgradeCheck.verify()
    const loading = this.globals.map((global) => new Promise<void>((loaded) => global.run(loaded).catch(this.fail)))
    await abortable(Promise.all(loading), this.closing.signal)
    return group.run()
  }
}
