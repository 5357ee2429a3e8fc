import { StreamsError } from '#common'
import type { SubtopologyPlan, TopologyPlan } from '../../topology/plan/plan-types.ts'

/** The partition count of every topic that the topology reads, and the number of tasks of each sub-topology. */
export interface PartitionCounts {
  readonly byTopic: ReadonlyMap<string, number>
  /** A task reads each partition whose number is congruent to its own, modulo this count. */
  readonly taskCounts: ReadonlyMap<SubtopologyPlan, number>
}

function createCopartitionError(
  topics: readonly [string, string],
  counts: ReadonlyMap<string, number>,
  store?: string,
): StreamsError {
  const explanation =
    store === undefined
      ? 'are joined or merged, so they must have equally many partitions, or multiples of the task count if the ' +
        'sub-topology has a store. Repartition one of them.'
      : "feed one store, so their partition counts must be multiples of the sub-topology's task count. Repartition the " +
        'records before the store. If the keys are disjoint, or the state is per partition on purpose, set ' +
        'copartitioned to false on the source.'
  const [first, second] = topics.map((topic) => `"${topic}" (${counts.get(topic)} partitions)`)
  return new StreamsError('NOT_COPARTITIONED', `The topics ${first} and ${second} ${explanation}`, { store })
}

/**
 * Resolves the partition and task counts. A stateful sub-topology has as many tasks as `getStateCount` says that its
 * state has partitions; a new one has as many as the smallest of its joined topics has. For a repartition topic, the
 * precedence is: its declared count, the count of a co-partitioned topic, its existing count, the count of another input
 * of its stores, the count of its reader's state, and the maximum task count upstream.
 */
export function resolvePartitionCounts(
  plan: TopologyPlan,
  getInputTopics: (subtopology: SubtopologyPlan) => readonly string[],
  existing: ReadonlyMap<string, number>,
  getStateCount: (subtopology: SubtopologyPlan) => number | undefined = () => undefined,
): PartitionCounts {
  const internal = new Map(plan.repartitions.map((repartition) => [repartition.topic, repartition]))
  const fixedCounts = new Map([...existing].filter(([topic]) => !internal.has(topic)))
  for (const { topic, partitionCount } of plan.repartitions) {
    if (partitionCount !== undefined) fixedCounts.set(topic, partitionCount)
  }
  /** The number of tasks that read each topic. */
  const counts = new Map(fixedCounts)
  const getCopartitionGroup = (topic: string): readonly string[] =>
    plan.copartitionGroups.find((group) => group.includes(topic)) ?? [topic]
  const storeGroups = plan.subtopologies.flatMap((subtopology) =>
    subtopology.storeInputs.map(({ store, sources: names }) => {
      const sources = subtopology.sources.filter(({ name }) => names.includes(name))
      return { store, topics: getInputTopics({ ...subtopology, sources }) }
    }),
  )
  /** Returns `topic`, and all topics that must have its partition count because of a chain of groups. */
  const getLinkedTopics = (topic: string): string[] => {
    const groups = [...plan.copartitionGroups, ...storeGroups.map(({ topics }) => topics)]
    const linked = new Set([topic])
    for (const name of linked) {
      for (const other of groups.filter((group) => group.includes(name)).flat()) linked.add(other)
    }
    return [...linked]
  }
  const stateCounts = new Map<string, number | undefined>()
  const statefulPlans = plan.subtopologies.filter(({ stores }) => stores.length > 0)
  for (const subtopology of statefulPlans) {
    const stateCount = getStateCount(subtopology)
    const topics = getInputTopics(subtopology)
    for (const topic of topics) {
      stateCounts.set(topic, stateCount)
      const count = fixedCounts.get(topic)
      if (count === undefined) continue
      const joinedTopics = getLinkedTopics(topic).filter((name) => topics.includes(name))
      const minCount = Math.min(...joinedTopics.map((name) => fixedCounts.get(name) ?? existing.get(name) ?? count))
      // `requireValidHistory` rejects an external topic whose count is not a multiple of `stateCount`.
      if (stateCount !== undefined && !internal.has(topic)) counts.set(topic, Math.min(count, stateCount))
      else if (count % (stateCount ?? minCount) === 0) counts.set(topic, stateCount ?? minCount)
    }
  }
  const visiting = new Set<string>()

  const getUpstreamCount = (topic: string): number => {
    const writers = plan.subtopologies.filter(({ id }) => internal.get(topic)?.writers.includes(id))
    return Math.max(0, ...writers.flatMap(getInputTopics).map(resolveCount))
  }
  const resolveCount = (topic: string): number => {
    const resolvedCount = counts.get(topic)
    if (resolvedCount !== undefined || visiting.has(topic)) return resolvedCount ?? 0
    const group = getCopartitionGroup(topic)
    const linkedTopics = getLinkedTopics(topic)
    visiting.add(topic)
    const count =
      group.map((name) => counts.get(name)).find(Boolean) ??
      group.map((name) => existing.get(name)).find(Boolean) ??
      linkedTopics.map((name) => counts.get(name) ?? existing.get(name)).find(Boolean) ??
      stateCounts.get(topic) ??
      Math.max(...linkedTopics.map(getUpstreamCount))
    visiting.delete(topic)
    if (count > 0) counts.set(topic, count)
    return count
  }

  for (const topic of internal.keys()) resolveCount(topic)
  const byTopic = new Map([...counts, ...fixedCounts])
  const checkCopartitioned = (group: readonly string[], store?: string): void => {
    const [first, ...others] = group.filter((topic) => counts.has(topic))
    const mismatched = others.find((topic) => [counts, byTopic].every((map) => map.get(topic) !== map.get(first!)))
    if (mismatched !== undefined) throw createCopartitionError([first!, mismatched], byTopic, store)
  }
  for (const group of plan.copartitionGroups) checkCopartitioned(group)
  for (const { store, topics } of storeGroups) checkCopartitioned(topics, store)

  const taskCounts = new Map<SubtopologyPlan, number>()
  for (const subtopology of plan.subtopologies) {
    const topics = getInputTopics(subtopology)
    const taskCount = Math.max(0, ...topics.map((topic) => counts.get(topic) ?? 0))
    // Joined topics with different counts match only if the task count divides both.
    const mismatched = topics.find((topic) => counts.get(topic)! < Math.min(taskCount, byTopic.get(topic)!))
    if (mismatched !== undefined) {
      const smallest = getLinkedTopics(mismatched).find((topic) => byTopic.get(topic) === counts.get(mismatched))
      throw createCopartitionError([smallest ?? mismatched, mismatched], byTopic)
    }
    taskCounts.set(subtopology, taskCount)
  }
  return { byTopic, taskCounts }
}
