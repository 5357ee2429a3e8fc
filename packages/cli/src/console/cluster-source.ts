import type {
  Activity,
  ApplicationView,
  DataSource,
  DeadLetterQuery,
  DeadLetterView,
  KeyRows,
  Page,
  PageQuery,
  RecordQuery,
  RecordView,
  StorePage,
  StorePartitionView,
  TaskHotKeysView,
  TaskView,
  TopicView,
} from '#console'
import type { Topology } from '#core'
import { planTopology, type TopologyPlan } from '#core/internal'
import type { RawRecord } from '#kafka'
import type { Session } from '../cluster/session.ts'
import { createNotFoundError } from '../errors.ts'
import { describeApplication } from '../input/module.ts'
import { fetchOffsetRanges } from '../records/log.ts'
import { createTopicDecoder, type TopicDecoder } from '../records/topic-decoders.ts'
import { quoteName } from '../text-format.ts'
import { buildGraph, listStores } from './graph.ts'
import type { InstanceReader } from './instances.ts'
import { Monitor } from './monitor.ts'
import { toField } from './record-views.ts'
import { StoreBrowser } from './store-browser.ts'
import { TopicBrowser } from './topic-browser.ts'

/** The options of a `ClusterSource`. */
export interface ClusterSourceOptions {
  readonly command: ApplicationView['command']
  readonly topology: Topology
  readonly readInstances: InstanceReader
  /** The interval between samples, in real time. Default 2,000. */
  readonly pollIntervalMs?: number | undefined
}

/** Supplies the console from a session, and so from real brokers or from any other Kafka ports. It polls until disposed. */
export class ClusterSource implements DataSource, AsyncDisposable {
  private readonly session: Session
  private readonly plan: TopologyPlan
  private readonly application: ApplicationView
  private readonly monitor: Monitor
  private readonly topics: TopicBrowser
  private readonly stores: StoreBrowser
  private readonly pollController = new AbortController()

  constructor(session: Session, { command, topology, readInstances, pollIntervalMs = 2000 }: ClusterSourceOptions) {
    const { userConfig } = session.config
    const { applicationId, serdes, deadLetterTopic } = userConfig
    const description = describeApplication({ topology, config: userConfig })
    const [graph, stores] = [buildGraph(description), listStores(description)]
    this.session = session
    this.plan = planTopology(topology, { applicationId, serdes })
    this.application = { applicationId, command, graph, stores, deadLetterTopic }
    this.topics = new TopicBrowser(session, this.plan, description)
    this.stores = new StoreBrowser(session, this.plan, (store, partition) => this.monitor.findOwners(store, partition))
    this.monitor = new Monitor(session, description, readInstances)
    void this.monitor.run(pollIntervalMs, this.pollController.signal)
  }

  getApplication(): ApplicationView {
    return this.application
  }

  getActivity(): Promise<Activity> {
    return this.monitor.getActivity()
  }

  listTasks(): Promise<TaskView[]> {
    return this.monitor.listTasks()
  }

  async listHotKeys(): Promise<TaskHotKeysView[]> {
    const decoders = new Map<string, TopicDecoder>()
    const createDecoder = (topic: string): TopicDecoder =>
      createTopicDecoder(this.plan, this.session.config.userConfig, topic)
    const tasks = (await this.monitor.listDiagnostics()).flatMap(({ hotKeys }) => hotKeys)
    return Array.fromAsync(tasks, async ({ taskId, sampleCount, keys }) => ({
      taskId,
      sampleCount,
      rate: this.monitor.getTaskRate(taskId),
      keys: await Array.fromAsync(keys, async ({ topic, keyBase64, share }) => {
        const record = { key: Buffer.from(keyBase64, 'base64') } as RawRecord
        return {
          topic,
          share,
          key: toField(await decoders.getOrInsertComputed(topic, createDecoder).decodeKey(record)),
        }
      }),
    }))
  }

  listTopics(): Promise<TopicView[]> {
    return this.topics.listTopics()
  }

  readRecords(topic: string, query: RecordQuery, signal: AbortSignal): Promise<Page<RecordView>> {
    return this.topics.readRecords(topic, query, signal)
  }

  readDeadLetters(query: DeadLetterQuery, signal: AbortSignal): Promise<Page<DeadLetterView>> {
    return this.topics.readDeadLetters(query, signal)
  }

  async listStorePartitions(name: string): Promise<StorePartitionView[]> {
    const store = this.application.stores.find((candidate) => candidate.name === name)
    if (!store) throw createNotFoundError(`The topology has no store ${quoteName(name)}.`)
    const ranges = store.topic === undefined ? [] : await fetchOffsetRanges(this.session, store.topic)
    const diskBytes = new Map<number, number>()
    const instances = await this.monitor.listDiagnostics()
    for (const { id, stores } of instances.flatMap(({ metrics }) => [...metrics.tasks, ...metrics.globalStores])) {
      const metrics = stores.find((candidate) => candidate.name === name)
      if (metrics) diskBytes.set(Number(id.split('_')[1] ?? 0), metrics.diskBytes)
    }
    return [...new Set([...ranges.keys(), ...diskBytes.keys()])]
      .sort((a, b) => a - b)
      .map((partition) => ({
        partition,
        changelogOffsetCount: ranges[partition] && Math.max(0, ranges[partition].end - ranges[partition].start),
        diskBytes: diskBytes.get(partition),
      }))
  }

  scanStore(store: string, query: PageQuery, signal: AbortSignal): Promise<StorePage> {
    return this.stores.scan(store, query, signal)
  }

  readKey(store: string, key: string, partition: number | undefined, signal: AbortSignal): Promise<KeyRows> {
    return this.stores.readKey(store, key, partition, signal)
  }

  readKeyHistory(store: string, key: string, partition: number | undefined, signal: AbortSignal): Promise<KeyRows> {
    return this.stores.readKeyHistory(store, key, partition, signal)
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.pollController.abort()
    await this.stores.close()
  }
}
