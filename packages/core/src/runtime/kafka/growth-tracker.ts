import { isDeepStrictEqual } from 'node:util'
import type { Admin, TopicInfo } from '#kafka'
import {
  findUpstreamSources,
  type SourcePlan,
  type SubtopologyPlan,
  type TopologyPlan,
  writesRepartition,
} from '../../topology/plan/plan-types.ts'
import type { MetadataTopic } from './metadata-topic.ts'
import { type PartitionCounts, resolvePartitionCounts } from './partition-counts.ts'
import {
  decodePartitionHistories,
  encodePartitionHistories,
  findPartitionHistory,
  findStatePartitionCount,
  isValidGrowth,
  type PartitionHistories,
  type PartitionHistory,
  requireKeyOrder,
  requireValidHistory,
  updatePartitionHistory,
  updateStatelessHistory,
} from './partition-history.ts'
import { fetchUnseenInvalidCount, type KeySampleDependencies } from './unseen-counts.ts'

type InputTopicLookup = (subtopology: Pick<SubtopologyPlan, 'sources'>) => readonly string[]
type TopicInfos = ReadonlyMap<string, TopicInfo>

interface Resolution {
  readonly counts: PartitionCounts
  /** The histories of the global stores' topics, and of the current external inputs of the sub-topologies that have stores or write a repartition topic. */
  readonly histories: Map<string, PartitionHistory>
}

/** Resolves the partition and task counts of an application from its existing `topics` and recorded `histories`. */
export function resolveCurrentCounts(
  plan: TopologyPlan,
  getInputTopics: (subtopology: SubtopologyPlan) => readonly string[],
  topics: TopicInfos,
  histories: PartitionHistories,
): PartitionCounts {
  const existing = new Map([...topics].map(([name, { partitionCount }]) => [name, partitionCount]))
  return resolvePartitionCounts(plan, getInputTopics, existing, (subtopology) =>
    findStatePartitionCount(subtopology.stores, getInputTopics(subtopology), topics, histories),
  )
}

/** Keeps the task counts of stateful sub-topologies constant while their inputs grow, and records that growth. */
export class GrowthTracker {
  private readonly plan: TopologyPlan
  private readonly admin: Admin
  private readonly unorderedTopics: readonly string[]
  /** The external sources of sub-topologies without stores, whose records reach one with stores. */
  private readonly indirectSources: readonly SourcePlan[]
  private metadata: MetadataTopic | undefined
  private keySampling: KeySampleDependencies | undefined
  private histories: PartitionHistories = new Map()

  constructor(plan: TopologyPlan, admin: Admin, unorderedTopics: readonly string[] = []) {
    this.plan = plan
    this.admin = admin
    this.unorderedTopics = unorderedTopics
    const statefulSources = plan.subtopologies.flatMap(({ stores, sources }) => (stores.length > 0 ? sources : []))
    this.indirectSources = [...findUpstreamSources(plan, statefulSources)].filter(
      (source) => !source.internal && !statefulSources.includes(source),
    )
  }

  /** Whether `topic`, which `source` reads, reaches a store through a repartition and may only grow to multiples. */
  needsOrder(source: SourcePlan, topic: string): boolean {
    return this.indirectSources.includes(source) && !this.unorderedTopics.includes(topic)
  }

  /** Until this call, `resolve` returns provisional counts and no histories. */
  useMetadataTopic(metadata: MetadataTopic, keySampling: KeySampleDependencies): void {
    this.keySampling = keySampling
    this.metadata = metadata
  }

  /** Throws `PARTITIONS_CHANGED` after recording an invalid count, so that further growth cannot hide it. */
  async resolve(getInputTopics: InputTopicLookup, topics: TopicInfos): Promise<Resolution> {
    const { metadata } = this
    if (!metadata)
      return { counts: resolveCurrentCounts(this.plan, getInputTopics, topics, this.histories), histories: new Map() }
    const statefulTopics = this.plan.subtopologies.filter(({ stores }) => stores.length > 0).flatMap(getInputTopics)
    const orderedTopics = [...this.listGlobalTopics(), ...this.listIndirectTopics(getInputTopics)]
    let resolution = this.computeResolution(getInputTopics, topics, this.histories, [])
    if (!isDeepStrictEqual(resolution.histories, this.histories)) {
      const readHistories = async (): Promise<PartitionHistories> =>
        new Map([...this.histories, ...decodePartitionHistories(await metadata.readEntries())])
      let known = await readHistories()
      const isUnrecorded = (topic: string): boolean => {
        const history = resolution.histories.get(topic)
        return history !== undefined && history.counts[0]! > history.taskCount && !known.has(topic)
      }
      const candidates = this.plan.subtopologies.filter((subtopology) => getInputTopics(subtopology).some(isUnrecorded))
      const plansWithState = await this.filterPlansWithState(candidates, topics)
      // Another instance may have recorded the first counts, and then written that state.
      if (plansWithState.length > 0) known = await readHistories()
      resolution = this.computeResolution(getInputTopics, topics, known, plansWithState)
      for (const topic of statefulTopics) await this.addUnseenCount(topic, resolution.histories, known, 'stateful')
      for (const topic of orderedTopics) await this.addUnseenCount(topic, resolution.histories, known, 'ordered')
      await metadata.writeEntries(encodePartitionHistories(resolution.histories))
      this.histories = resolution.histories
    }
    for (const topic of statefulTopics) {
      const history = resolution.histories.get(topic)
      if (history) requireValidHistory(topic, history)
    }
    for (const [topic, history] of resolution.histories)
      if (!this.unorderedTopics.includes(topic)) requireKeyOrder(topic, history)
    return resolution
  }

  private listGlobalTopics(): string[] {
    return this.plan.globalStores.map(({ topic }) => topic)
  }

  /** Lists the topics for which `needsOrder` holds. */
  private listIndirectTopics(getInputTopics: InputTopicLookup): string[] {
    return getInputTopics({ sources: this.indirectSources }).filter((topic) => !this.unorderedTopics.includes(topic))
  }

  /** If the last count of `topic` is not in `known`, inserts an invalid count that existed before it, unseen. */
  private async addUnseenCount(
    topic: string,
    histories: Map<string, PartitionHistory>,
    known: PartitionHistories,
    kind: 'stateful' | 'ordered',
  ): Promise<void> {
    const history = histories.get(topic)
    if (!history || history.counts.length < 2 || isDeepStrictEqual(history.counts, known.get(topic)?.counts)) return
    const [previousCount, count] = history.counts.slice(-2) as [number, number]
    if (!isValidGrowth(previousCount, count, kind === 'stateful' ? history.taskCount : 1)) return
    const invalidCount = await fetchUnseenInvalidCount(this.keySampling!, { topic, previousCount, count })
    if (invalidCount === undefined) return
    const counts = history.counts.toSpliced(-1, 0, invalidCount)
    histories.set(topic, { ...history, counts, ...(kind === 'ordered' && { isReordered: true }) })
  }

  private computeResolution(
    getInputTopics: InputTopicLookup,
    topics: TopicInfos,
    known: PartitionHistories,
    plansWithState: readonly SubtopologyPlan[],
  ): Resolution {
    const counts = resolveCurrentCounts(this.plan, getInputTopics, topics, known)
    const histories = new Map<string, PartitionHistory>()
    // Every full load of a global store reads the reordered records again, so `unorderedTopics` does not clear the flag.
    for (const info of this.listGlobalTopics().flatMap((topic) => topics.get(topic) ?? []))
      histories.set(info.name, updateStatelessHistory(findPartitionHistory(known, info), info, true))
    const indirectTopics = this.listIndirectTopics(getInputTopics)
    for (const subtopology of this.plan.subtopologies) {
      const isStateful = subtopology.stores.length > 0
      if (!isStateful && !writesRepartition(subtopology)) continue
      const layout = {
        stores: subtopology.stores.map(({ name }) => name),
        taskCount: counts.taskCounts.get(subtopology)!,
        hasState: plansWithState.includes(subtopology),
      }
      const sources = subtopology.sources.filter(({ internal }) => !internal)
      for (const info of getInputTopics({ sources }).flatMap((topic) => topics.get(topic) ?? [])) {
        const previous = findPartitionHistory(known, info)
        histories.set(
          info.name,
          isStateful
            ? updatePartitionHistory(previous, info, layout)
            : updateStatelessHistory(previous, info, indirectTopics.includes(info.name)),
        )
      }
    }
    return { counts, histories }
  }

  /** Java, releases up to 0.2.0 and a restored savepoint leave no history, so only the changelogs show an earlier run. */
  private async filterPlansWithState(
    plans: readonly SubtopologyPlan[],
    topics: TopicInfos,
  ): Promise<SubtopologyPlan[]> {
    const changelogs = plans.flatMap((plan) =>
      plan.stores
        .filter(({ backing }) => backing === 'changelog')
        .flatMap(({ topic }) =>
          Array.from({ length: topics.get(topic)?.partitionCount ?? 0 }, (_, partition) => ({
            plan,
            topic,
            partition,
          })),
        ),
    )
    if (changelogs.length === 0) return []
    const partitions = changelogs.map(({ topic, partition }) => ({ topic, partition }))
    const endOffsets = await this.admin.endOffsets(partitions, 'uncommitted')
    return changelogs.flatMap(({ plan }, index) => (endOffsets[index]! > 0 ? plan : []))
  }
}
