import { partitionKey, type TopicPartition } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import type { TopologyPlan } from '../../topology/plan/plan-types.ts'
import type { TopicCatalog } from '../kafka/topic-catalog.ts'
import type { TaskRef } from '../tasks/task-ref.ts'
import { type AssignmentStrategy, createAssignmentStrategy } from './assignment-strategy.ts'
import type { TaskLayout } from './group-snapshot.ts'
import { createToken, type MemberToken } from './member-id.ts'

/** The dependencies of `TaskSlotMapping`. */
export interface TaskSlotMappingDependencies {
  readonly config: ResolvedConfig
  readonly plan: TopologyPlan
  readonly catalog: TopicCatalog
}

/** Returns the layout of `plan` with the partition counts that `catalog` currently has. */
export function getTaskLayout({ config, plan, catalog }: TaskSlotMappingDependencies): TaskLayout {
  const subtopologies = plan.subtopologies.map((subtopology) => {
    const { topic } = subtopology.assignmentTopic
    const assignmentTopic = { topic, partitionCount: catalog.getTopicInfo(topic)?.partitionCount ?? 0 }
    const taskCount = catalog.getTaskCount(subtopology)
    // The partitions that a source gains beyond the task count are slots without a task, and do not change the mapping.
    if (!subtopology.assignmentTopic.internal) assignmentTopic.partitionCount = taskCount
    return { id: subtopology.id, assignmentTopic, taskCount }
  })
  return { applicationId: config.applicationId, fingerprint: plan.fingerprint, subtopologies }
}

/**
 * Maps a topology's tasks to assignment slots. The strategy is fixed; the task counts come from the current catalog.
 */
export class TaskSlotMapping {
  private readonly dependencies: TaskSlotMappingDependencies
  readonly strategy: AssignmentStrategy
  readonly token: MemberToken

  /** Uses the strategy that the config and the current partition counts select. */
  constructor(dependencies: TaskSlotMappingDependencies) {
    this.dependencies = dependencies
    const { config, plan, catalog } = dependencies
    const assignmentTopics = getTaskLayout(dependencies).subtopologies.map(({ assignmentTopic }) => assignmentTopic)
    const strategyName = String(catalog.slotCount ?? config.assignmentUnit)
    this.strategy = createAssignmentStrategy(strategyName, config.applicationId, assignmentTopics)
    this.token = createToken(plan, this.strategy)
  }

  /** Returns the tasks that are mapped to `slots`. */
  getTasks(slots: Iterable<TopicPartition>): TaskRef[] {
    const slotKeys = new Set(Array.from(slots, partitionKey))
    return this.getAllTasks().filter((task) => slotKeys.has(this.getSlotKey(task)))
  }

  /** Returns the `partitionKey` of the task's slot. */
  getSlotKey({ subtopology, partition }: TaskRef): string {
    return partitionKey(this.strategy.getSlot(subtopology.assignmentTopic.topic, partition))
  }

  /** Returns every task that has an input partition. */
  getAllTasks(): TaskRef[] {
    const { plan, catalog } = this.dependencies
    return plan.subtopologies.flatMap((subtopology) =>
      Array.from({ length: catalog.getTaskCount(subtopology) }, (_, partition) => ({ subtopology, partition })),
    )
  }
}
