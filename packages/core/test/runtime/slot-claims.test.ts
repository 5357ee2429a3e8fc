import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { SlotClaims } from '../../src/runtime/placement/slot-claims.ts'

const SLOTS = [0, 1]

/** Members that share a status log, which each reads at its own pace. */
function createGroup(memberCount: number) {
  const log = []
  const members = Array.from({ length: memberCount }, (_, index) => ({
    key: String(index),
    claims: new SlotClaims(String(index)),
    position: 0,
    /** The subscription that the coordinator has. */
    joinedSlots: new Set<number>(),
  }))
  const actions = {
    publish: ({ key, claims }) => log.push([key, claims.status]),
    read(member) {
      member.position = Math.min(member.position + 1, log.length)
    },
    acquire({ key, claims, position }) {
      const statuses = new Map<string, any>(log.slice(0, position))
      const claimants = [...statuses]
        .filter(([otherKey]) => otherKey !== key)
        .map(([otherKey, { slots }]) => ({ key: otherKey, claimedSlots: slots, assignedSlots: new Set() }))
      claims.acquire({
        nowMs: 0,
        readBackSequence: statuses.get(key)?.sequence,
        claimants,
        isFallbackOwner: () => true,
      })
    },
    join(member) {
      member.joinedSlots = new Set(member.claims.subscribedSlots)
      member.claims.setAssignedSlots(member.joinedSlots)
    },
    step(member) {
      actions.publish(member)
      member.position = log.length
      actions.acquire(member)
    },
  }
  return { members, actions }
}

test('a slot has at most one subscriber in any interleaving, and gets one when the plans agree', async () => {
  const action = fc.oneof(fc.constantFrom('publish', 'read', 'acquire', 'join', 'step'), fc.subarray(SLOTS))
  await fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(2), action), { minLength: 50, maxLength: 200 }), (steps) => {
      const { members, actions } = createGroup(3)
      const getSubscribers = (slot) =>
        members.filter(({ claims, joinedSlots }) => claims.subscribedSlots.has(slot) || joinedSlots.has(slot))
      for (const [index, step] of steps) {
        if (Array.isArray(step)) members[index].claims.request(new Set(step), [])
        else actions[step](members[index])
        for (const slot of SLOTS) expect(getSubscribers(slot).length).toBeLessThanOrEqual(1)
      }
      for (const member of Array(6).fill(members).flat()) {
        member.claims.request(new Set(member === members[2] ? SLOTS : []), [])
        actions.step(member)
        actions.join(member)
      }
      for (const slot of SLOTS) expect(getSubscribers(slot)).toEqual([members[2]])
    }),
    { seed: 1, numRuns: 200 },
  )
})

test('without the status topic, a member takes only the slots whose fallback owner it is', () => {
  const claims = new SlotClaims('key')
  const acquireAt = (nowMs) =>
    claims.acquire({ nowMs, readBackSequence: undefined, claimants: [], isFallbackOwner: (slot) => slot === 1 })
  claims.request(new Set(SLOTS), [])
  acquireAt(0)
  acquireAt(4999)
  expect([...claims.subscribedSlots]).toEqual([])
  acquireAt(5000)
  expect([[...claims.subscribedSlots], claims.status.slots]).toEqual([[1], [1]])
})
