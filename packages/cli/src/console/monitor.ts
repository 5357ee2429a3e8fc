import { setTimeout as delay } from 'node:timers/promises'
import { getErrorMessage } from '#common'
import { type Activity, HttpError, type InstanceView, type TaskView } from '#console'
import type { TaskMetrics, TopologyDescription } from '#core'
import type { Diagnostics } from '#core/internal'
import type { Session } from '../cluster/session.ts'
import { getWatermark, readStatus, type Status } from '../cluster/status.ts'
import { type Throughput, ThroughputMeter } from '../cluster/throughput.ts'
import type { InstanceReader, InstanceReport, ScanStepReader } from './instances.ts'
import type { PartitionOwners } from './live-store.ts'
import { HISTORY_LENGTH, NodeHistory, sumBy } from './node-history.ts'

// A request to brokers that are down fails only after `requestTimeoutMs`.
const SLOW_BROKER_MS = 10_000

function getTaskMetrics({ diagnostics }: InstanceReport): TaskMetrics[] {
  return diagnostics ? [...diagnostics.metrics.tasks, ...diagnostics.metrics.globalStores] : []
}

/** Polls the brokers and the instances, independently of each other and of the page's requests. */
export class Monitor {
  private readonly session: Session
  private readonly description: TopologyDescription
  private readonly readInstances: InstanceReader
  private readonly meter = new ThroughputMeter()
  private readonly nodeHistory = new NodeHistory()
  private readonly samples: { timeMs: number; lag: number | null; committedRate: number | null }[] = []
  private readonly firstSample = Promise.withResolvers<void>()
  private status: Status | undefined
  private throughputs = new Map<string, Throughput>()
  private brokerError: string | undefined
  private reports: readonly InstanceReport[] = []

  constructor(session: Session, description: TopologyDescription, readInstances: InstanceReader) {
    this.session = session
    this.description = description
    this.readInstances = readInstances
  }

  /** Polls every `intervalMs` until `signal` aborts. */
  async run(intervalMs: number, signal: AbortSignal): Promise<void> {
    const repeat = async (poll: () => Promise<void>): Promise<void> => {
      while (!signal.aborted) await Promise.all([poll(), delay(intervalMs, undefined, { signal }).catch(() => {})])
    }
    const hasStatus = Promise.withResolvers<void>()
    await Promise.all([
      repeat(() => this.pollBrokers(hasStatus.resolve).finally(hasStatus.resolve)),
      hasStatus.promise.then(() => repeat(() => this.pollInstances())),
    ])
  }

  async getActivity(): Promise<Activity> {
    const { state, missingTopics, tasks } = await this.waitForStatus()
    const { nodeHistory } = this
    const nodes = nodeHistory.listNodes()
    const nodeNames = nodes.map(({ name }) => name)
    const taskMetrics = this.listTaskMetrics()
    const inputs = Map.groupBy(
      tasks.flatMap(({ inputs }) => inputs),
      ({ topic }) => topic,
    )
    const stores = Map.groupBy(
      taskMetrics.flatMap(({ stores }) => stores),
      ({ name }) => name,
    )
    return {
      sampleTimesMs: this.samples.map(({ timeMs }) => timeMs),
      brokerError: this.brokerError,
      state,
      missingTopics,
      taskCount: tasks.length,
      failingTaskCount: taskMetrics.filter(({ failure }) => failure).length,
      instances: this.listInstances(),
      lag: this.samples.map(({ lag }) => lag),
      totals: {
        rate: nodeHistory
          .getSeries('processed', this.listSourceNames(false))
          .map((rate, index) => rate ?? this.samples[index]!.committedRate),
        dropRate: nodeHistory.getSeries('dropped', nodeNames),
        errorRate: nodeHistory.getSeries('failed', nodeNames),
      },
      nodes,
      topicLags: Array.from(inputs, ([name, partitions]) => ({ name, lag: sumBy(partitions, ({ lag }) => lag) })),
      storeSizes: Array.from(stores, ([name, partitions]) => ({
        name,
        diskBytes: sumBy(partitions, ({ diskBytes }) => diskBytes),
      })),
    }
  }

  async listTasks(): Promise<TaskView[]> {
    const { tasks } = await this.waitForStatus()
    const names = this.getInstanceNames()
    const metricsById = new Map(this.listTaskMetrics().map((metrics) => [metrics.id, metrics]))
    return tasks.map((task) => {
      const { id, owner, lag, inputs, standbys = [] } = task
      const metrics = metricsById.get(id)
      const stores = metrics?.stores ?? []
      const { rate, catchUpSeconds } = this.throughputs.get(id)!
      // Lag is counted from the last commit, so a busy task always has some.
      const isKeepingUp =
        !metrics?.failure && lag <= ((rate ?? 0) * (this.session.config.commitIntervalMs + 1000)) / 1000
      const isRestoring = metrics?.state === 'restoring' && stores.length > 0
      return {
        id,
        owner: names.get(owner ?? ''),
        state: metrics?.state,
        lag,
        rate,
        catchUpSeconds: isKeepingUp ? 0 : catchUpSeconds,
        inputs: inputs.map(({ topic, committed, end, lag }) => ({ topic, committed, end, lag })),
        standbys: standbys.map(({ instance, warm, lag }) => ({ instance: names.get(instance)!, isWarm: warm, lag })),
        restoreProgress: isRestoring ? sumBy(stores, (store) => store.restoreProgress) / stores.length : undefined,
        watermark: metrics?.watermark ?? getWatermark(task),
        streamTimeMs: metrics?.streamTimeMs,
        failure: metrics?.failure,
        stores: stores.map(({ name, diskBytes, cacheHitRate }) => ({ name, diskBytes, cacheHitRate })),
      }
    })
  }

  /** Returns the latest responses of the instances, after the first sample. */
  async listDiagnostics(): Promise<Diagnostics[]> {
    await this.firstSample.promise
    return this.reports.flatMap(({ diagnostics }) => diagnostics ?? [])
  }

  /** See `OwnerLookup`. */
  async findOwners(storeName: string, selectedPartition: number | undefined): Promise<PartitionOwners | undefined> {
    await this.firstSample.promise
    const { role, subtopology } = this.description.stores.find(({ name }) => name === storeName)!
    const readers = new Map<string, ScanStepReader | undefined>()
    for (const report of this.reports) {
      for (const { id, state, stores } of getTaskMetrics(report))
        if (state === 'running' && stores.some(({ name }) => name === storeName)) readers.set(id, report.readScanStep)
    }
    const taskIds =
      role === 'global'
        ? ['global']
        : (this.status?.tasks ?? []).map(({ id }) => id).filter((id) => id.startsWith(`${subtopology}_`))
    const owners = taskIds
      .map((id, partition) => [partition, readers.get(id)] as const)
      .filter(([partition]) => partition === (selectedPartition ?? partition))
    return owners.length > 0 && owners.every(([, reader]) => reader) ? (new Map(owners) as PartitionOwners) : undefined
  }

  /** Returns a task's input records per second, or null if that is unknown. */
  getTaskRate(taskId: string): number | null {
    return this.nodeHistory.getTaskRate(taskId, this.listSourceNames(true))
  }

  private async waitForStatus(): Promise<Status> {
    await this.firstSample.promise
    if (this.status) return this.status
    throw new HttpError(503, `The brokers are unreachable. ${this.brokerError}`)
  }

  private async pollBrokers(onSlowResponse: () => void): Promise<void> {
    const timer = setTimeout(() => {
      this.brokerError ??= `They have not responded for ${SLOW_BROKER_MS / 1000} s.`
      onSlowResponse()
    }, SLOW_BROKER_MS)
    try {
      this.status = await readStatus(this.session, this.description)
      const timeMs = performance.now()
      this.throughputs = new Map(this.status.tasks.map((task) => [task.id, this.meter.recordSample(task, timeMs)]))
      this.brokerError = undefined
    } catch (error) {
      this.brokerError = getErrorMessage(error)
    } finally {
      clearTimeout(timer)
    }
  }

  private async pollInstances(): Promise<void> {
    const requestTimeMs = performance.now()
    this.reports = await this.readInstances(this.status?.instances ?? [])
    this.nodeHistory.recordSample(
      this.reports.flatMap((report) =>
        report.diagnostics
          ? { instanceKey: report.address ?? '', timeMs: requestTimeMs, tasks: getTaskMetrics(report) }
          : [],
      ),
    )
    const lag = this.brokerError === undefined ? this.status!.lag : null
    const committedRate = lag === null ? null : this.getCommittedInputRate()
    if (this.samples.push({ timeMs: Date.now(), lag, committedRate }) > HISTORY_LENGTH) this.samples.shift()
    this.firstSample.resolve()
  }

  /** Returns the input rate according to the brokers alone. It omits tasks that also read a repartition topic. */
  private getCommittedInputRate(): number | null {
    const internalTopics = new Set(this.description.internalTopics.map(({ name }) => name))
    const rates = this.status!.tasks.filter(({ inputs }) => !inputs.some(({ topic }) => internalTopics.has(topic))).map(
      ({ id }) => this.throughputs.get(id)!.rate,
    )
    return rates.includes(null) ? null : sumBy(rates, Number)
  }

  private listTaskMetrics(): TaskMetrics[] {
    return this.reports.flatMap(getTaskMetrics)
  }

  private listSourceNames(includesRepartitions: boolean): string[] {
    return this.description.subtopologies.flatMap(({ nodes }) =>
      nodes.flatMap((node) => (node.kind === 'source' && (includesRepartitions || !node.internal) ? node.name : [])),
    )
  }

  /** Names each member by its address or client id, with a number if that is not unique. */
  private getInstanceNames(): Map<string, string> {
    const groups = Map.groupBy(this.status!.instances, (member) => member.applicationServer ?? member.clientId)
    return new Map(
      [...groups].flatMap(([name, members]) =>
        members.map(({ memberId }, index) => [memberId, members.length > 1 ? `${name} #${index + 1}` : name] as const),
      ),
    )
  }

  private listInstances(): InstanceView[] {
    const { instances, tasks } = this.status!
    const names = this.getInstanceNames()
    const owners = new Map(tasks.map(({ id, owner }) => [id, owner]))
    const unmatchedReports = new Set(this.reports)
    const takeReport = (matches: (report: InstanceReport) => unknown): InstanceReport | undefined => {
      const report = unmatchedReports.values().find(matches)
      if (report) unmatchedReports.delete(report)
      return report
    }
    const matchedReports = instances.map(
      ({ memberId }) =>
        takeReport(({ diagnostics }) => diagnostics?.metrics.tasks.some(({ id }) => owners.get(id) === memberId)) ??
        takeReport((report) => report.memberId === memberId),
    )
    const members = instances.map(({ memberId }, index) => {
      // A fixed address cannot be matched by its tasks if it is down, if it has none, or during a rebalance.
      const report = matchedReports[index] ?? takeReport((candidate) => candidate.memberId === undefined)
      return {
        name: names.get(memberId)!,
        address: report?.address,
        taskCount: tasks.filter(({ owner }) => owner === memberId).length,
        error: report ? report.error : 'It has not been read. With --instance, pass an address for each instance.',
      }
    })
    const otherAddresses = [...unmatchedReports].flatMap(({ memberId, address, error }) =>
      memberId === undefined && address !== undefined
        ? { name: new URL(address).host, address, taskCount: 0, error }
        : [],
    )
    return [...members, ...otherAddresses]
  }
}
