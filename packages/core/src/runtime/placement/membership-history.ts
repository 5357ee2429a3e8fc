import type { GroupSnapshot } from '../group/group-snapshot.ts'

const TIMESTAMP_HEX_LENGTH = 11

/** A member of a stable group. */
export interface AssignedMember {
  readonly key: string
  readonly assignedSlots: ReadonlySet<number>
}

/** Creates a member's status key. Its timestamp prefix gives all members the same ordering. */
export function createStatusKey(nowMs: number, randomHex: string): string {
  return Math.floor(nowMs).toString(16).padStart(TIMESTAMP_HEX_LENGTH, '0') + randomHex
}

const parseJoinTimeMs = ({ key }: AssignedMember): number => Number.parseInt(key.slice(0, TIMESTAMP_HEX_LENGTH), 16)

/** Tracks, across group snapshots, the members, the unassigned slots, and the members that may rejoin. */
export class MembershipHistory {
  private readonly slotCount: number
  private currentMembers: readonly AssignedMember[] = []
  private readonly unassignedSlots = new Map<
    number,
    { readonly sinceMs: number; readonly lastOwner: string | undefined }
  >()
  private awaitedMembers: { readonly key: string; readonly leftAtMs: number }[] = []
  private readonly firstSeenMs = new Map<string, number>()
  private readonly permanentlyLeftKeys = new Set<string>()

  constructor(slotCount: number) {
    this.slotCount = slotCount
  }

  get members(): readonly AssignedMember[] {
    return this.currentMembers
  }

  update({ members }: GroupSnapshot, nowMs: number): void {
    const previousMembers = this.currentMembers
    this.currentMembers = members
      .map(({ identity, assignedSlots }) => ({ key: identity?.statusKey ?? '', assignedSlots: assignedSlots }))
      .sort((a, b) => parseJoinTimeMs(a) - parseJoinTimeMs(b))
    for (const { key } of previousMembers.filter(
      (previous) => !this.currentMembers.some((member) => member.key === previous.key),
    )) {
      this.awaitedMembers.push({ key, leftAtMs: nowMs })
      this.firstSeenMs.delete(key)
    }
    for (const { key } of this.currentMembers.filter((member) => !this.firstSeenMs.has(member.key))) {
      this.firstSeenMs.set(key, nowMs)
      this.awaitedMembers.shift()
    }
    for (let slot = 0; slot < this.slotCount; slot++) {
      const ownsSlot = ({ assignedSlots }: AssignedMember): boolean => assignedSlots.has(slot)
      if (this.currentMembers.some(ownsSlot)) this.unassignedSlots.delete(slot)
      else if (!this.unassignedSlots.has(slot))
        this.unassignedSlots.set(slot, { sinceMs: nowMs, lastOwner: previousMembers.find(ownsSlot)?.key })
    }
  }

  getFirstSeenMs(key: string): number {
    return this.firstSeenMs.get(key)!
  }

  /** Stops awaiting members that left permanently or by `sinceMs`. Returns whether any member is still awaited. */
  updateAwaitedMembers(sinceMs: number, hasLeftPermanently: (key: string) => boolean): boolean {
    if (this.unassignedSlots.size === 0) this.permanentlyLeftKeys.clear()
    for (const { key } of this.awaitedMembers) if (hasLeftPermanently(key)) this.permanentlyLeftKeys.add(key)
    this.awaitedMembers = this.awaitedMembers.filter(
      ({ key, leftAtMs }) => leftAtMs > sinceMs && !this.permanentlyLeftKeys.has(key),
    )
    return this.awaitedMembers.length > 0
  }

  /** Returns the slots that have been unassigned since `timeMs` or earlier. */
  getSlotsUnassignedSince(timeMs: number): number[] {
    return [...this.unassignedSlots].flatMap(([slot, { sinceMs }]) => (sinceMs <= timeMs ? slot : []))
  }

  /** Returns the unassigned slots whose last owner has left permanently. */
  getOrphanedSlots(): number[] {
    return [...this.unassignedSlots].flatMap(([slot, { lastOwner }]) =>
      this.permanentlyLeftKeys.has(lastOwner ?? '') ? slot : [],
    )
  }
}
