import { SerialQueue, StreamsError } from '#common'
import type { Admin, NewTopic, Reader, TopicInfo } from '#kafka'
import { isKafkaError, KafkaError, provisionTopics } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import {
  getMetadataTopicName,
  getReplaysTopicName,
  getSkipsTopicName,
  isPlacementTopic,
} from '../../topology/graph/topic-names.ts'
import {
  findUpstreamSources,
  type SourcePlan,
  type SubtopologyPlan,
  type TopologyPlan,
} from '../../topology/plan/plan-types.ts'
import { GrowthTracker } from './growth-tracker.ts'
import { type MetadataTopic, UNCHECKED_WITHOUT_METADATA } from './metadata-topic.ts'
import type { PartitionCounts } from './partition-counts.ts'
import { getAncestorPartitions, getTaskPartitions, type PartitionHistories } from './partition-history.ts'
import { provisionPlacementTopics } from './placement-topics.ts'
import {
  resolveChangelogConfig,
  resolveRepartitionConfig,
  resolveReplicationFactor,
  TopicSettings,
} from './topic-settings.ts'

/** One topic that a sub-topology reads. */
export interface SourceTopic {
  readonly source: SourcePlan
  readonly topic: string
  readonly partitionCount: number
}

/** One partition that a task reads. */
export interface SourcePartition extends SourceTopic {
  readonly partition: number
  /** The partitions that can hold earlier records of its keys. It is empty unless the partition was added later. */
  readonly ancestors: readonly number[]
}

interface Snapshot {
  readonly taskCounts: PartitionCounts['taskCounts']
  readonly histories: PartitionHistories
  readonly topics: ReadonlyMap<string, TopicInfo>
  readonly sources: ReadonlyMap<SubtopologyPlan, readonly SourceTopic[]>
}

interface InternalTopic extends NewTopic {
  readonly role: 'changelog' | 'repartition' | 'lead'
}

/** Creates the retriable error of a task whose input topic was deleted. The task recovers without that topic. */
export function createMissingInputError(cause?: Error): KafkaError {
  return new KafkaError('MISSING_TOPIC', 'retriable', 'An input topic was deleted or re-created.', { cause })
}

/** Caches the metadata of a topology's topics, derives the task counts from it, and creates the internal topics. */
export class TopicCatalog {
  readonly settings: TopicSettings
  private readonly plan: TopologyPlan
  private readonly config: ResolvedConfig
  private readonly admin: Admin
  /** The topics that must exist, with the node that uses each one. */
  private readonly required = new Map<string, { node: string | undefined; role: string }>()
  private readonly internalNames: readonly string[]
  /** The partition counts of the topics that sinks have selected dynamically. */
  private readonly dynamicSinkCounts = new Map<string, number>()
  /** The last result of `getPartitionCount`, which a sink calls for every record. */
  private cachedCount: { readonly topic: string; readonly count: number } | undefined
  /** The id that each topic had when it was first seen. */
  private readonly initialTopicIds = new Map<string, string>()
  private current: Snapshot = { topics: new Map(), sources: new Map(), taskCounts: new Map(), histories: new Map() }
  private readonly growthTracker: GrowthTracker
  private readonly refreshes = new SerialQueue()
  private currentSlotCount: number | undefined
  /** The replication factor of new internal topics. It is resolved by the first `refresh`. */
  private replicationFactor: number | undefined

  constructor(plan: TopologyPlan, config: ResolvedConfig, admin: Admin) {
    this.plan = plan
    this.config = config
    this.admin = admin
    this.growthTracker = new GrowthTracker(plan, admin, config.userConfig.unorderedTopics)
    this.settings = new TopicSettings(plan, config, admin)
    for (const node of [
      ...plan.subtopologies.flatMap(({ nodes }) => nodes),
      ...plan.globalStores.map((g) => g.source),
    ]) {
      if (node.kind === 'processor' || node.internal) continue
      const topics = node.kind === 'source' ? node.topics : [node.topic]
      for (const topic of topics instanceof RegExp ? [] : topics) {
        if (typeof topic === 'string') this.required.set(topic, { node: node.name, role: node.kind })
      }
    }
    const { deadLetterTopic } = config.userConfig
    if (deadLetterTopic !== undefined) this.required.set(deadLetterTopic, { node: undefined, role: 'dead-letter' })
    this.internalNames = this.listInternalTopics({ byTopic: new Map(), taskCounts: new Map() }).map(({ name }) => name)
  }

  /** The number of assignment slot topics, or undefined if placement is disabled. */
  get slotCount(): number | undefined {
    return this.currentSlotCount
  }

  /** Returns undefined for a topic that the topology neither names nor matches. */
  getTopicInfo(topic: string): TopicInfo | undefined {
    return this.current.topics.get(topic)
  }

  /** Whether the topic's id has changed since this instance first saw it. */
  wasRecreated(topic: string): boolean {
    return this.initialTopicIds.get(topic) !== this.getTopicInfo(topic)?.id
  }

  isInternal(topic: string): boolean {
    return this.internalNames.includes(topic)
  }

  isRepartition(topic: string): boolean {
    return this.plan.repartitions.some((entry) => entry.topic === topic)
  }

  /** Whether a missing topic may be an input that a pattern matched. `topic` is undefined if the error names none. */
  mayBePatternInput(topic: string | undefined): boolean {
    const mayMatch = ({ topics }: SourcePlan): boolean => topics instanceof RegExp && (!topic || topics.test(topic))
    // A dynamic sink would select the missing topic again after a recovery.
    if (topic !== undefined && this.dynamicSinkCounts.has(topic)) return false
    return this.plan.subtopologies.some(({ sources }) => sources.some(mayMatch))
  }

  getTaskCount(subtopology: SubtopologyPlan): number {
    return this.current.taskCounts.get(subtopology) ?? 0
  }

  getSourceTopics(subtopology: SubtopologyPlan): readonly SourceTopic[] {
    return this.current.sources.get(subtopology) ?? []
  }

  /** Returns the partitions that a task reads. Those of one topic are in ascending order. */
  getInputs(subtopology: SubtopologyPlan, taskPartition: number): SourcePartition[] {
    return this.getSourceTopics(subtopology).flatMap((input) =>
      getTaskPartitions(taskPartition, this.getTaskCount(subtopology), input.partitionCount).map((partition) => ({
        ...input,
        partition,
        ancestors: this.getAncestors(input.topic, partition),
      })),
    )
  }

  /** Returns the ancestors of a partition that was added after the application first read its topic, and otherwise none. */
  getAncestors(topic: string, partition: number): number[] {
    return getAncestorPartitions(partition, this.current.histories.get(topic)?.counts ?? [])
  }

  /** Returns the inputs at or upstream of `subtopology` that reach a store through a repartition, and must stay in order. */
  getOrderedTopics(subtopology: SubtopologyPlan): string[] {
    const upstream = findUpstreamSources(this.plan, subtopology.sources)
    return [...this.current.sources.values()]
      .flat()
      .filter(({ source, topic }) => upstream.has(source) && this.growthTracker.needsOrder(source, topic))
      .map(({ topic }) => topic)
  }

  /** Returns a promise the first time that a dynamic sink selects the topic. */
  getPartitionCount(topic: string): number | Promise<number> {
    if (topic === this.cachedCount?.topic) return this.cachedCount.count
    const count = this.current.topics.get(topic)?.partitionCount ?? this.dynamicSinkCounts.get(topic)
    if (count === undefined) return this.fetchPartitionCount(topic)
    this.cachedCount = { topic, count }
    return count
  }

  /** Fetches the metadata, and creates the missing internal topics. If it throws, the cached metadata is unchanged. */
  refresh(): Promise<void> {
    return this.refreshes.run(() => this.fetchSnapshot())
  }

  /** Makes every later `refresh` use and record the inputs' partition histories. No task may start before such a refresh. */
  useMetadataTopic(metadata: MetadataTopic, openReader: () => Promise<Reader>): void {
    const { admin, config } = this
    this.growthTracker.useMetadataTopic(metadata, { admin, openReader, timeoutMs: config.requestTimeoutMs })
  }

  private async fetchSnapshot(): Promise<void> {
    const matches = await this.matchPatterns()
    const getTopics = (source: SourcePlan): readonly string[] => matches.get(source) ?? (source.topics as string[])
    const names = [
      ...this.required.keys(),
      ...this.internalNames,
      ...[...matches.values()].flat(),
      ...this.dynamicSinkCounts.keys(),
    ]
    const topics = await this.admin.describeTopics([...new Set(names)])
    this.checkTopicsExist(topics)

    const { counts, histories } = await this.growthTracker.resolve(({ sources }) => sources.flatMap(getTopics), topics)
    const sources = new Map<SubtopologyPlan, SourceTopic[]>()
    for (const subtopology of this.plan.subtopologies) {
      const all = subtopology.sources.flatMap((source) =>
        getTopics(source).map((topic) => ({ source, topic, partitionCount: counts.byTopic.get(topic) ?? 0 })),
      )
      sources.set(subtopology, all)
    }
    const inputFactors = [...sources.values()].flat().map(({ topic }) => topics.get(topic)?.replicationFactor ?? 1)
    this.replicationFactor ??= await resolveReplicationFactor(this.config, this.admin, inputFactors)
    await provisionTopics(
      { admin: this.admin, logger: this.config.logger },
      this.listInternalTopics(counts),
      topics,
      (expected, actual) => this.checkPartitionCount(expected, actual),
    )
    await this.settings.check(topics)
    if (this.config.placement && sources.size > 0) {
      const known = {
        partitionCount: Math.max(...counts.taskCounts.values()),
        slotCount: this.currentSlotCount ?? 0,
        replicationFactor: this.replicationFactor,
      }
      this.currentSlotCount = await provisionPlacementTopics(this.config, this.admin, known)
    }
    this.current = { topics, sources, taskCounts: counts.taskCounts, histories }
    this.cachedCount = undefined
    for (const { name, id } of topics.values()) if (!this.initialTopicIds.has(name)) this.initialTopicIds.set(name, id)
  }

  /** Creates the metadata topic unless it exists. Returns false if that is not permitted. Call `refresh` first. */
  async provisionMetadataTopic(): Promise<boolean> {
    const { admin, config, replicationFactor } = this
    const name = getMetadataTopicName(config.applicationId)
    if (this.plan.subtopologies.length + this.plan.globalStores.length === 0) return false
    try {
      if ((await admin.describeTopics([name])).has(name)) await this.settings.checkMetadataTopic(name)
      else
        await admin.createTopic({ name, partitionCount: 1, replicationFactor, config: { 'cleanup.policy': 'compact' } })
      return true
    } catch (error) {
      if (!isKafkaError(error, 'fatal')) throw error
      const message = `Could not set up the metadata topic, so ${UNCHECKED_WITHOUT_METADATA}. Create it with one partition and cleanup.policy=compact, and grant Read and Write on it`
      config.logger.warn({ topic: name, cause: error.message }, message)
      return false
    }
  }

  private async fetchPartitionCount(topic: string): Promise<number> {
    const info = (await this.admin.describeTopics([topic])).get(topic)
    if (!info) throw new StreamsError('MISSING_TOPIC', 'The topic does not exist. Create it first.', { topic })
    this.dynamicSinkCounts.set(topic, info.partitionCount)
    return info.partitionCount
  }

  private async matchPatterns(): Promise<Map<SourcePlan, string[]>> {
    const all = [
      ...this.plan.subtopologies.flatMap(({ sources }) => sources),
      ...this.plan.globalStores.map((g) => g.source),
    ]
    const patterns = all.filter(({ topics }) => topics instanceof RegExp)
    const matches = new Map(patterns.map((source): [SourcePlan, string[]] => [source, []]))
    if (patterns.length === 0) return matches
    const reservedTopics = new Set([
      ...all.flatMap(({ topics }) => (topics instanceof RegExp ? [] : topics)),
      ...this.internalNames,
      getSkipsTopicName(this.config.applicationId),
      getReplaysTopicName(this.config.applicationId),
      getMetadataTopicName(this.config.applicationId),
    ])
    const isMatchable = (name: string): boolean =>
      !reservedTopics.has(name) && !isPlacementTopic(this.config.applicationId, name)
    for (const topic of (await this.admin.listTopics()).filter(isMatchable).sort()) {
      const [source, otherSource] = patterns.filter(({ topics }) => (topics as RegExp).test(topic))
      if (source && otherSource) {
        const message = `The topic matches the patterns of both "${source.name}" and "${otherSource.name}". Narrow one of them.`
        throw new StreamsError('AMBIGUOUS_TOPIC', message, { topic })
      }
      if (source) matches.get(source)!.push(topic)
    }
    return matches
  }

  private checkTopicsExist(topics: ReadonlyMap<string, TopicInfo>): void {
    for (const [topic, { node, role }] of this.required) {
      if (topics.has(topic)) continue
      const message = `The ${role} topic "${topic}" does not exist. Create it, or correct its name.`
      throw new StreamsError('MISSING_TOPIC', message, { node, topic })
    }
    for (const topic of this.internalNames) {
      const known = this.current.topics.get(topic)
      if (known === undefined || known.id === topics.get(topic)?.id) continue
      const message =
        'An internal topic was deleted while the application was running. The store files are kept. Restart the instance: it creates the topic again, and stops with CHANGELOG_LOST if the topic held state.'
      throw new StreamsError('INTERNAL_TOPIC_MISMATCH', message, { topic })
    }
  }

  private listInternalTopics({ byTopic, taskCounts }: PartitionCounts): InternalTopic[] {
    const { config, replicationFactor } = this
    const topics: InternalTopic[] = this.plan.repartitions.map(({ topic }) => ({
      role: 'repartition',
      name: topic,
      partitionCount: byTopic.get(topic) ?? 0,
      config: resolveRepartitionConfig(config),
    }))
    for (const subtopology of this.plan.subtopologies) {
      const partitionCount = taskCounts.get(subtopology) ?? 0
      for (const store of subtopology.stores.filter(({ backing }) => backing === 'changelog'))
        topics.push({
          role: 'changelog',
          name: store.topic,
          partitionCount,
          config: resolveChangelogConfig(config, store),
        })
      const { internal, topic } = subtopology.assignmentTopic
      // The member must subscribe to its assignment topic even while a pattern matches nothing.
      if (internal && !this.isRepartition(topic))
        topics.push({ role: 'lead', name: topic, partitionCount: partitionCount || 1 })
    }
    return topics.map((topic) => ({ ...topic, replicationFactor }))
  }

  private checkPartitionCount({ role, name, partitionCount }: InternalTopic, actual: TopicInfo): void {
    // An assignment topic grows with its sources, and its surplus partitions are tasks without input.
    if (role === 'lead' || actual.partitionCount === partitionCount) return
    if (role === 'changelog' && actual.partitionCount > partitionCount && this.current.topics.has(name)) return
    throw new StreamsError(
      'INTERNAL_TOPIC_MISMATCH',
      `The ${role} topic has ${actual.partitionCount} partitions, but the topology needs ${partitionCount}. If the topic ` +
        'is empty, delete it. Otherwise give the source topic or the repartition the previous count again, or move the state with `millrace savepoint`.',
      { topic: name },
    )
  }
}
