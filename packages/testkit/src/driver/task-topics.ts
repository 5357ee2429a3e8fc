import { StreamsError } from '#common'
import {
  type PartitionCounts,
  resolvePartitionCounts,
  type SourcePlan,
  type SubtopologyPlan,
  type TopologyPlan,
} from '#core/internal'
import type { TopicLogs } from './topic-logs.ts'

/** One topic that a source reads. */
export interface SourceTopic {
  readonly source: SourcePlan
  readonly topic: string
}

/** Resolves the source topics and task count of each sub-topology. The constructor creates the internal topics. */
export class TaskTopics {
  readonly plan: TopologyPlan
  private readonly logs: TopicLogs
  private readonly fixedTopics: ReadonlySet<string>
  private readonly counts: PartitionCounts
  private readonly changelogs: ReadonlySet<string>

  constructor(plan: TopologyPlan, logs: TopicLogs) {
    const sources = [
      ...plan.subtopologies.flatMap((subtopologyPlan) => subtopologyPlan.sources),
      ...plan.globalStores.map((g) => g.source),
    ]
    const loggedStores = plan.subtopologies.flatMap(({ stores }) =>
      stores.filter((store) => store.backing === 'changelog'),
    )
    this.plan = plan
    this.logs = logs
    this.fixedTopics = new Set(sources.flatMap(({ topics }) => ('test' in topics ? [] : topics)))
    this.changelogs = new Set(loggedStores.map((store) => store.topic))
    this.createNamedTopics()
    const existing = new Map(logs.getTopicNames().map((topic) => [topic, logs.getPartitionCount(topic)]))
    this.counts = resolvePartitionCounts(
      plan,
      (subtopology) => this.getSourceTopics(subtopology).map(({ topic }) => topic),
      existing,
    )
    this.createInternalTopics()
  }

  /** Whether a source reads the topic, or will once it exists. */
  isInput(topic: string): boolean {
    return this.fixedTopics.has(topic) || this.findPatternSource(topic) !== undefined
  }

  /** Returns the existing topics that match a pattern source. */
  getMatchedTopics(): string[] {
    return this.logs.getTopicNames().filter((topic) => this.findPatternSource(topic) !== undefined)
  }

  getSourceTopics({ sources }: SubtopologyPlan): SourceTopic[] {
    return sources.flatMap((source) => {
      const { topics } = source
      const names = 'test' in topics ? this.getMatchedTopics().filter((topic) => topics.test(topic)) : topics
      return names.map((topic) => ({ source, topic }))
    })
  }

  /** A pattern that matches nothing yet still gets tasks, so that a test can fill their stores. */
  getTaskCount(subtopology: SubtopologyPlan): number {
    return this.counts.taskCounts.get(subtopology) || this.logs.defaultCount
  }

  private createNamedTopics(): void {
    const nodes = this.plan.subtopologies.flatMap((subtopology) => subtopology.nodes)
    const sinkTopics = nodes.flatMap((node) =>
      node.kind === 'sink' && typeof node.topic === 'string' ? [node.topic] : [],
    )
    for (const topic of [...this.fixedTopics, ...sinkTopics]) {
      if (!this.plan.repartitions.some((repartition) => repartition.topic === topic)) this.logs.getPartitionCount(topic)
    }
  }

  private createInternalTopics(): void {
    const { plan, logs, counts } = this
    for (const { topic } of plan.repartitions) logs.create(topic, counts.byTopic.get(topic) ?? logs.defaultCount)
    for (const subtopology of this.plan.subtopologies) {
      const loggedStores = subtopology.stores.filter((store) => store.backing === 'changelog')
      for (const { topic } of loggedStores) this.logs.create(topic, this.getTaskCount(subtopology))
    }
  }

  private findPatternSource(topic: string): SourcePlan | undefined {
    if (this.fixedTopics.has(topic) || this.changelogs.has(topic)) return undefined
    const sources = this.plan.subtopologies.flatMap((subtopology) => subtopology.sources)
    const [first, second] = sources.filter(({ topics }) => 'test' in topics && topics.test(topic))
    if (!second) return first
    const message = `The patterns of the sources "${first!.name}" and "${second.name}" both match this topic.`
    throw new StreamsError('AMBIGUOUS_TOPIC', message, { topic })
  }
}
