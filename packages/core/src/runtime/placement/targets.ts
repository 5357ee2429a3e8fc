import {
  type Candidate,
  CountMap,
  findMinimum,
  getReplicaRank,
  type PlacementInput,
  REPLICA_RANK,
} from './placement-input.ts'

/**
 * Returns each slot's current owner, or the member that should acquire it now. Slots that await a warm member are
 * omitted.
 */
export function chooseActiveMembers({ members, slots, overdueSlots }: PlacementInput): Map<number, Candidate> {
  const activeMembers = new Map<number, Candidate>()
  const load = new CountMap()
  const assignSlot = (slot: number, member: Candidate | undefined): void => {
    if (!member) return
    activeMembers.set(slot, member)
    load.add(member)
  }
  for (const slot of slots) {
    assignSlot(
      slot,
      members.find(({ assignedSlots }) => assignedSlots.has(slot)),
    )
  }
  for (const slot of slots.filter((candidate) => !activeMembers.has(candidate))) {
    const getRank = (member: Candidate): number =>
      member.emptySlots.has(slot) ? REPLICA_RANK.warm : getReplicaRank(member, slot)
    const eligibleMembers = members.filter((member) => overdueSlots.has(slot) || getRank(member) === REPLICA_RANK.warm)
    assignSlot(slot, findMinimum(eligibleMembers, getRank, load.get))
  }
  return activeMembers
}

/** Returns a balanced assignment that needs the fewest migrations, preferring the members with the best replicas. */
export function chooseTargetOwners(
  { members }: PlacementInput,
  activeMembers: ReadonlyMap<number, Candidate>,
): Map<number, Candidate> {
  const targetOwners = new Map(activeMembers)
  const surplus = new CountMap()
  for (const member of activeMembers.values()) surplus.add(member)
  // The members with the most slots keep the remainder of the division.
  for (const [rank, member] of members.toSorted((a, b) => surplus.get(b) - surplus.get(a)).entries()) {
    surplus.add(member, -Math.floor((activeMembers.size + members.length - 1 - rank) / members.length))
  }
  for (const replicaRank of Object.values(REPLICA_RANK)) {
    for (const [slot, targetOwner] of targetOwners) {
      if (surplus.get(targetOwner) <= 0) continue
      const recipients = members.filter(
        (member) => surplus.get(member) < 0 && getReplicaRank(member, slot) === replicaRank,
      )
      const receiver = findMinimum(recipients, surplus.get)
      if (!receiver) continue
      targetOwners.set(slot, receiver)
      surplus.add(targetOwner, -1)
      surplus.add(receiver)
    }
  }
  return targetOwners
}

/**
 * Ranks a closed replica like a cold one. The plan opens and closes replicas, so targets that depended on the difference
 * could alternate forever between two replicas, of which neither becomes warm.
 */
function getStandbyRank(member: Candidate, slot: number): number {
  const rank = getReplicaRank(member, slot)
  return rank === REPLICA_RANK.closed ? REPLICA_RANK.cold : rank
}

/** Returns each slot's target standbys. The priorities are distinct zones, then balance, then existing replicas. */
export function chooseStandbys(
  { members, numStandbyReplicas }: PlacementInput,
  targetOwners: ReadonlyMap<number, Candidate>,
): Map<number, Candidate[]> {
  const standbyCount = Math.min(numStandbyReplicas, members.length - 1)
  const maxStandbysPerMember = Math.ceil((targetOwners.size * standbyCount) / members.length)
  const standbys = new Map([...targetOwners.keys()].map((slot): [number, Candidate[]] => [slot, []]))
  const load = new CountMap()
  // Spreads each owner's standbys, so that its failure does not move all of its slots to one member.
  const standbyCountsByOwner = new Map(members.map((member) => [member, new CountMap()]))
  const getEligibleMembers = (slot: number): Candidate[] => {
    const replicaHosts = [targetOwners.get(slot)!, ...standbys.get(slot)!]
    const remainingMembers = members.filter((member) => !replicaHosts.includes(member))
    const inUnusedZone = remainingMembers.filter(({ zone }) => !replicaHosts.some((member) => member.zone === zone))
    const outsideOwnerZone = remainingMembers.filter(({ zone }) => zone !== replicaHosts[0]!.zone)
    return [inUnusedZone, outsideOwnerZone].find(({ length }) => length > 0) ?? remainingMembers
  }
  const addStandby = (slot: number, candidates: readonly Candidate[]): boolean => {
    const ownerStandbyCounts = standbyCountsByOwner.get(targetOwners.get(slot)!)!
    const chosen = findMinimum(candidates, (member) => getStandbyRank(member, slot), load.get, ownerStandbyCounts.get)
    if (!chosen) return false
    standbys.get(slot)!.push(chosen)
    load.add(chosen)
    ownerStandbyCounts.add(chosen)
    return true
  }
  // Slots with more replicas are processed last, so that they do not use up a member that is the only option of another
  // slot.
  const countReplicas = (slot: number): number =>
    members.filter((member) => getStandbyRank(member, slot) <= REPLICA_RANK.cold).length
  const replicaCounts = new Map([...targetOwners.keys()].map((slot) => [slot, countReplicas(slot)]))
  const slots = [...targetOwners.keys()].sort((a, b) => replicaCounts.get(a)! - replicaCounts.get(b)!)
  const getIncompleteSlots = (): number[] => slots.filter((slot) => standbys.get(slot)!.length < standbyCount)
  for (const replicaRank of Object.values(REPLICA_RANK)) {
    for (let round = 0; round < standbyCount; round++) {
      for (const slot of getIncompleteSlots()) {
        addStandby(
          slot,
          getEligibleMembers(slot).filter(
            (member) => load.get(member) < maxStandbysPerMember && getStandbyRank(member, slot) <= replicaRank,
          ),
        )
      }
    }
  }
  for (let round = 0; round < standbyCount; round++)
    for (const slot of getIncompleteSlots()) addStandby(slot, getEligibleMembers(slot))
  // The last slots may have had only full members to choose from. Such a member gives another slot to one with room.
  for (const replicaRank of Object.values(REPLICA_RANK)) {
    for (const [slot, slotStandbys] of standbys) {
      const index = slotStandbys.findIndex((member) => load.get(member) > maxStandbysPerMember)
      if (index < 0) continue
      const fullMember = slotStandbys.splice(index, 1)[0]!
      const candidates = getEligibleMembers(slot).filter(
        (member) => load.get(member) < maxStandbysPerMember && getStandbyRank(member, slot) <= replicaRank,
      )
      if (addStandby(slot, candidates)) load.add(fullMember, -1)
      else slotStandbys.splice(index, 0, fullMember)
    }
  }
  return standbys
}
