import { expect, test } from 'vitest'
import { planSlots } from '../../src/runtime/placement/plan-slots.ts'

function createRandom(seed) {
  let state = seed * 7919 + 1
  return (limit) => {
    state = (state * 48_271) % 2_147_483_647
    return Math.floor(state / 7) % limit
  }
}

function createRandomInput(random) {
  const slots = Array.from({ length: 1 + random(24) }, (_, slot) => slot)
  const zones = 1 + random(3)
  const members = Array.from({ length: 1 + random(7) }, () => ({
    zone: zones === 1 ? undefined : `zone ${random(zones)}`,
    assignedSlots: new Set<number>(),
    replicas: new Map(),
    emptySlots: new Set<number>(),
  }))
  const ownerCount = 1 + random(members.length)
  for (const slot of slots) {
    if (random(8) > 0) members[random(ownerCount)].assignedSlots.add(slot)
    for (const { replicas } of members) if (random(4) === 0) replicas.set(slot, ['warm', 'cold', 'closed'][random(3)])
  }
  const [numStandbyReplicas, maxWarmupReplicas] = [random(3), 1 + random(3)]
  return {
    members,
    slots,
    numStandbyReplicas,
    maxWarmupReplicas,
    isAwaitingRejoin: false,
    overdueSlots: new Set(slots),
  }
}

const isWarm = (member, slot) => member.assignedSlots.has(slot) || member.replicas.get(slot) === 'warm'
const getWarmMembers = ({ members }, slot) => members.filter((member) => isWarm(member, slot))

/**
 * Applies the plan on every member. Replicas catch up at random, and an unassigned slot goes to its subscriber.
 */
function applyPlan(input, random) {
  const { members, numStandbyReplicas, maxWarmupReplicas } = input
  const replicaCount = Math.min(numStandbyReplicas + 1, members.length)
  let [isDone, warmupCount] = [true, 0]
  for (const [slot, { replicaHosts, subscriber, pendingMembers }] of planSlots(input)) {
    const previouslyWarm = getWarmMembers(input, slot)
    const owner = members.find(({ assignedSlots }) => assignedSlots.has(slot))
    if (subscriber !== owner) {
      if (owner) expect(isWarm(subscriber, slot), 'a slot moves only to a warm member').toBe(true)
      owner?.assignedSlots.delete(slot)
      subscriber.assignedSlots.add(slot)
      isDone = false
    }
    for (const member of members) {
      if (!replicaHosts.has(member)) member.replicas.has(slot) && member.replicas.set(slot, 'closed')
      else
        member.replicas.set(
          slot,
          previouslyWarm.includes(member) || isWarm(member, slot) || random(2) ? 'warm' : 'cold',
        )
    }
    expect(getWarmMembers(input, slot).length, 'no replica is dropped early').toBeGreaterThanOrEqual(
      Math.min(replicaCount, previouslyWarm.length),
    )
    warmupCount += Math.max(0, replicaHosts.size - replicaCount)
    isDone &&= pendingMembers.length === 0
  }
  expect(warmupCount).toBeLessThanOrEqual(maxWarmupReplicas)
  return isDone
}

test('from any input, plans converge to a balanced assignment with standbys in other zones', () => {
  for (let seed = 1; seed <= 400; seed++) {
    const random = createRandom(seed)
    const input = createRandomInput(random)
    const { members, slots, numStandbyReplicas } = input
    for (let steps = 0; !applyPlan(input, random); steps++) expect(steps, `seed ${seed}`).toBeLessThan(300)
    const stableMembers = structuredClone(members)
    expect([applyPlan(input, random), members], `seed ${seed}`).toEqual([true, stableMembers])

    const slotCounts = members.map(({ assignedSlots }) => assignedSlots.size)
    expect(Math.max(...slotCounts) - Math.min(...slotCounts)).toBeLessThanOrEqual(1)
    const zoneCount = new Set(members.map(({ zone }) => zone)).size
    for (const slot of slots) {
      const [warm, owner] = [getWarmMembers(input, slot), members.find(({ assignedSlots }) => assignedSlots.has(slot))]
      const otherZoneCount = members.filter(({ zone }) => zone !== owner.zone).length
      expect(warm.length).toBe(Math.min(numStandbyReplicas + 1, members.length))
      expect(new Set(warm.map(({ zone }) => zone)).size).toBe(Math.min(warm.length, zoneCount))
      expect(warm.filter(({ zone }) => zone !== owner.zone).length).toBe(Math.min(warm.length - 1, otherZoneCount))
    }
    if (zoneCount > 1 || numStandbyReplicas !== 1) continue
    const standbys = members.map((member) => slots.filter((s) => isWarm(member, s)).length - member.assignedSlots.size)
    expect(Math.max(...standbys)).toBeLessThanOrEqual(Math.ceil(slots.length / members.length) + 1)
  }
})

/** Creates a member from a list such as `0 4 2w 9c 11x`: its assigned slots, and its warm, cold and closed replicas. */
function parseMember(text) {
  const entries = text.split(' ').map((entry) => [Number.parseInt(entry, 10), entry.at(-1)])
  const states = { w: 'warm', c: 'cold', x: 'closed' }
  return {
    assignedSlots: new Set(entries.flatMap(([slot, suffix]) => (states[suffix] ? [] : slot))),
    replicas: new Map(entries.map(([slot, suffix]) => [slot, states[suffix] ?? 'warm'])),
    emptySlots: new Set(),
  }
}

function planMembers(members, slotCount, numStandbyReplicas) {
  const slots = Array.from({ length: slotCount }, (_, slot) => slot)
  return planSlots({ members, slots, numStandbyReplicas, maxWarmupReplicas: 1, overdueSlots: new Set() })
}

test('a warm-up is not replaced by one that it has just replaced', () => {
  const getWarmupSlots = (coldReplicas) => {
    const members = [
      '0 4 8 1x 2w 5w 6w 9w 11w',
      '1 5 9 0w 3w 4w 7w 8x 10w',
      '6 10 0w 2x 3w 4w 7w 9w 11w',
      '7 11 1w 2w 3x 5x 6w 8w 10w',
      `2 3 1w 5w 8w ${coldReplicas}`,
    ].map(parseMember)
    const plans = planMembers(members, 12, 2)
    return [9, 11].filter((slot) => plans.get(slot).replicaHosts.has(members[4]))
  }
  expect([getWarmupSlots('9c 11x'), getWarmupSlots('9x 11c')]).not.toEqual([[11], [9]])
})

test('a member with another planner does not use up the warm-ups', () => {
  const members = ['0 1 2', '0x', '9w'].map(parseMember)
  expect(planMembers(members, 3, 0).get(1).replicaHosts.has(members[2])).toBe(false)
  members[1].hasOtherPlanner = true
  expect(planMembers(members, 3, 0).get(1).replicaHosts.has(members[2])).toBe(true)
})
