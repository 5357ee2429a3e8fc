import { partitionKey, type TopicPartition } from '#kafka'

/** The subscription that a member sends when it joins the group. */
export interface Subscription {
  readonly topics: readonly string[]
  readonly owned: readonly TopicPartition[]
}

/**
 * One round of cooperative-sticky assignment: each member's partitions, in the order of the members. Like the real
 * assignor it balances the total count, not each topic. A partition that changes owner stays unassigned in this
 * round, so that its current owner can revoke it first.
 */
export function assignSticky(
  members: readonly Subscription[],
  partitions: readonly TopicPartition[],
): TopicPartition[][] {
  const assignments = members.map((member) => ({ member, partitions: [] as TopicPartition[] }))
  type Assignment = (typeof assignments)[number]
  const owners = new Map(
    assignments.flatMap((assignment) =>
      assignment.member.owned.map((topicPartition) => [partitionKey(topicPartition), assignment] as const),
    ),
  )
  const findLeastLoaded = ({ topic }: TopicPartition): Assignment =>
    assignments
      .filter((assignment) => assignment.member.topics.includes(topic))
      .reduce((best, assignment) => (assignment.partitions.length < best.partitions.length ? assignment : best))

  const unassigned: TopicPartition[] = []
  for (const topicPartition of partitions) {
    const owner = owners.get(partitionKey(topicPartition))
    ;(owner?.member.topics.includes(topicPartition.topic) ? owner.partitions : unassigned).push(topicPartition)
  }
  for (const topicPartition of unassigned) findLeastLoaded(topicPartition).partitions.push(topicPartition)

  for (let moved = true; moved;) {
    moved = false
    for (const assignment of assignments.toSorted((a, b) => b.partitions.length - a.partitions.length)) {
      const index = assignment.partitions.findLastIndex(
        (topicPartition) => findLeastLoaded(topicPartition).partitions.length + 1 < assignment.partitions.length,
      )
      if (index < 0) continue
      findLeastLoaded(assignment.partitions[index]!).partitions.push(...assignment.partitions.splice(index, 1))
      moved = true
      break
    }
  }
  return assignments.map((assignment) =>
    assignment.partitions.filter(
      (topicPartition) => (owners.get(partitionKey(topicPartition)) ?? assignment) === assignment,
    ),
  )
}
