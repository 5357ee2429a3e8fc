import type { ReplicaState } from '../group/member-status.ts'

/** The placement input for one member. */
export interface Candidate {
  readonly zone: string | undefined
  readonly assignedSlots: ReadonlySet<number>
  readonly replicas: ReadonlyMap<number, ReplicaState>
  /** The slots whose changelogs this member last found empty. */
  readonly emptySlots: ReadonlySet<number>
  /** Whether the member runs release 0.2.0, which may choose other standbys. */
  readonly hasOtherPlanner?: boolean
}

/** The complete input of `planSlots`. Members with equal inputs compute equal plans. */
export interface PlacementInput {
  /** Ordered identically on all members. The order breaks ties. */
  readonly members: readonly Candidate[]
  readonly slots: readonly number[]
  readonly numStandbyReplicas: number
  readonly maxWarmupReplicas: number
  /** Whether a member may rejoin soon. No replica is created from scratch meanwhile. */
  readonly isAwaitingRejoin: boolean
  /** The unassigned slots that no longer wait for a warm member. */
  readonly overdueSlots: ReadonlySet<number>
}

/** The results of `getReplicaRank`, best first. */
export const REPLICA_RANK = { warm: 0, cold: 1, closed: 2, none: 3 } as const

/** Ranks the member's replica of `slot`. Plans use ranks because lags change continuously. */
export function getReplicaRank(member: Candidate, slot: number): number {
  return REPLICA_RANK[member.assignedSlots.has(slot) ? 'warm' : (member.replicas.get(slot) ?? 'none')]
}

/** Returns the first item that is minimal by `sortKeys`, compared lexicographically. */
export function findMinimum<T>(items: readonly T[], ...sortKeys: ((item: T) => number)[]): T | undefined {
  const isLess = (item: T, other: T): boolean => {
    const decidingKey = sortKeys.find((getKey) => getKey(item) !== getKey(other))
    return decidingKey !== undefined && decidingKey(item) < decidingKey(other)
  }
  return items.length === 0 ? undefined : items.reduce((minimum, item) => (isLess(item, minimum) ? item : minimum))
}

/** A counter per member. The default count is 0. */
export class CountMap {
  private readonly counts = new Map<Candidate, number>()

  readonly get = (member: Candidate): number => this.counts.get(member) ?? 0

  add(member: Candidate, amount = 1): void {
    this.counts.set(member, this.get(member) + amount)
  }
}
