import { type Candidate, getReplicaRank, type PlacementInput, REPLICA_RANK } from './placement-input.ts'
import { chooseActiveMembers, chooseStandbys, chooseTargetOwners } from './targets.ts'

/** The next step for one assignment slot. */
export interface SlotPlan {
  /** The members that should have the slot's stores open, as active or standby tasks. */
  readonly replicaHosts: Set<Candidate>
  /** The member that should subscribe to the slot. Undefined while the slot awaits a warm member. */
  readonly subscriber: Candidate | undefined
  /** The target members that have no warm replica yet, and the target owner until it is assigned the slot. */
  readonly pendingMembers: readonly Candidate[]
}

interface Warmup {
  readonly plan: SlotPlan
  readonly member: Candidate
  readonly priority: number
}

/** Plans one step from the current assignment towards a balanced one. The plan is advisory: Kafka assigns the slots. */
export function planSlots(input: PlacementInput): Map<number, SlotPlan> {
  const { members, slots, numStandbyReplicas } = input
  const activeMembers = chooseActiveMembers(input)
  const targetOwners = chooseTargetOwners(input, activeMembers)
  const standbys = chooseStandbys(input, targetOwners)
  const replicaCount = Math.min(numStandbyReplicas + 1, members.length)
  // The replica of a migrating slot still counts as a warm-up, so no new replica starts until the slot is assigned.
  const canCreateReplicas =
    !input.isAwaitingRejoin && slots.every((slot) => activeMembers.get(slot)?.assignedSlots.has(slot))
  const plans = new Map<number, SlotPlan>()
  const warmups: Warmup[] = []
  let warmupCapacity = input.maxWarmupReplicas

  for (const slot of slots) {
    const getRank = (member: Candidate): number => getReplicaRank(member, slot)
    const compareRanks = (a: Candidate, b: Candidate): number => getRank(a) - getRank(b)
    const [activeMember, targetOwner] = [activeMembers.get(slot), targetOwners.get(slot)]
    if (!activeMember || !targetOwner) {
      // A member with stale files may become warm before the previous owner rejoins.
      const membersWithFiles = members.filter((member) => getRank(member) < REPLICA_RANK.none).sort(compareRanks)
      const restoringMembers = membersWithFiles.slice(0, replicaCount)
      plans.set(slot, {
        replicaHosts: new Set(restoringMembers),
        subscriber: undefined,
        pendingMembers: restoringMembers,
      })
      continue
    }
    const isReady = (member: Candidate): boolean => member === activeMember || getRank(member) === REPLICA_RANK.warm
    const targetMembers = [targetOwner, ...standbys.get(slot)!]
    const isMigrating = targetOwner !== activeMember && isReady(targetOwner)
    const replicaHosts = new Set([isMigrating ? targetOwner : activeMember, ...targetMembers.filter(isReady)])
    // An existing replica is retained until its replacement is warm.
    for (const member of members.filter(isReady)) if (replicaHosts.size < replicaCount) replicaHosts.add(member)
    if (isMigrating && !replicaHosts.has(activeMember)) warmupCapacity--

    const unreadyMembers = targetMembers.filter((member) => !isReady(member)).sort(compareRanks)
    const plan = {
      replicaHosts,
      subscriber: isMigrating ? targetOwner : activeMember,
      pendingMembers: targetOwner.assignedSlots.has(slot) ? unreadyMembers : [targetOwner, ...unreadyMembers],
    }
    plans.set(slot, plan)
    for (const member of unreadyMembers) {
      const isEmpty = member.emptySlots.has(slot)
      if (!isEmpty && !canCreateReplicas && getRank(member) === REPLICA_RANK.none) continue
      if (isEmpty || replicaHosts.size < replicaCount) replicaHosts.add(member)
      // A warm-up that its member never starts would block the others, and with them a rolling deploy.
      else if (!member.hasOtherPlanner)
        warmups.push({ plan, member, priority: 2 * getRank(member) + Number(member !== targetOwner) })
    }
  }
  warmups.sort((a, b) => a.priority - b.priority)
  for (const { plan, member } of warmups.slice(0, Math.max(0, warmupCapacity))) plan.replicaHosts.add(member)
  return plans
}
