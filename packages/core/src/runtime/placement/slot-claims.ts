import type { ClaimStatus } from '../group/member-status.ts'

// Without its own claims from the status topic for this long, a member assumes that the topic is unavailable.
const READ_BACK_TIMEOUT_MS = 5000

/** Another member's claims. */
export interface Claimant {
  readonly key: string
  readonly claimedSlots: readonly number[]
  readonly assignedSlots: ReadonlySet<number>
}

/** The input of `SlotClaims.acquire`. */
export interface ClaimInput {
  readonly nowMs: number
  /** The sequence number of this member's latest claims that it has read from the status topic. */
  readonly readBackSequence: number | undefined
  /** The other members' claims, from the same position of the status topic. */
  readonly claimants: readonly Claimant[]
  /** Selects the slots that this member may take while the status topic is unavailable, and no other member may. */
  readonly isFallbackOwner: (slot: number) => boolean
}

/**
 * Ensures that a slot topic has at most one subscriber, even if members compute different plans. The sticky assignor
 * of librdkafka 2.16 has a use after free when it moves a partition away and back in one run
 * (`PartitionMovements_movePartition`), and it never moves a partition with one subscriber.
 *
 * The status topic orders all claims. A member publishes a claim, and subscribes once it has read that claim back and
 * no other member claims the slot. Of two concurrent claims, the one with the greater key is withdrawn. A claim lasts
 * until the slot is revoked, because an earlier subscription can be part of a rebalance until then.
 */
export class SlotClaims {
  private readonly key: string
  private requestedSlots: ReadonlySet<number> = new Set()
  private pendingSlots: ReadonlySet<number> = new Set()
  private readonly acquiredSlots = new Set<number>()
  private assignedSlots: ReadonlySet<number> = new Set()
  private currentStatus: ClaimStatus = { sequence: 0, slots: [] }
  private unconfirmedSinceMs: number | undefined

  constructor(key: string) {
    this.key = key
  }

  /** The claims to publish. */
  get status(): ClaimStatus {
    return this.currentStatus
  }

  /** The slots to subscribe to. */
  get subscribedSlots(): ReadonlySet<number> {
    return this.acquiredSlots
  }

  setAssignedSlots(slots: ReadonlySet<number>): void {
    this.assignedSlots = slots
  }

  /** Sets the slots that the plan gives to this member, and unsubscribes from others as soon as that is safe. */
  request(slots: ReadonlySet<number>, claimants: readonly Claimant[]): void {
    this.requestedSlots = slots
    for (const slot of this.acquiredSlots.difference(slots)) {
      // Release 0.2.0 subscribes without a claim, so such a member can win an acquired slot.
      const isHeldByOther = claimants.some(
        ({ claimedSlots, assignedSlots }) => assignedSlots.has(slot) && claimedSlots.includes(slot),
      )
      if (this.assignedSlots.has(slot) || isHeldByOther) this.acquiredSlots.delete(slot)
    }
  }

  /** Advances the claim of each requested slot by one step, and updates `status` and `subscribedSlots`. */
  acquire({ nowMs, readBackSequence, claimants, isFallbackOwner }: ClaimInput): void {
    const isConfirmed = readBackSequence === this.currentStatus.sequence
    this.unconfirmedSinceMs = isConfirmed ? undefined : (this.unconfirmedSinceMs ?? nowMs)
    const hasTimedOut = nowMs - (this.unconfirmedSinceMs ?? nowMs) >= READ_BACK_TIMEOUT_MS
    const pendingSlots = new Set<number>()
    for (const slot of this.requestedSlots.difference(this.acquiredSlots)) {
      const otherKeys = claimants.flatMap(({ key, claimedSlots }) => (claimedSlots.includes(slot) ? key : []))
      const isPending = this.pendingSlots.has(slot)
      const mayAcquire = hasTimedOut ? isFallbackOwner(slot) : isPending && isConfirmed
      if (mayAcquire && otherKeys.length === 0) this.acquiredSlots.add(slot)
      else if (!hasTimedOut && otherKeys.every((key) => isPending && key > this.key)) pendingSlots.add(slot)
    }
    this.pendingSlots = pendingSlots
    const slots = [...pendingSlots.union(this.acquiredSlots).union(this.assignedSlots)].sort((a, b) => a - b)
    if (slots.join() !== this.currentStatus.slots.join())
      this.currentStatus = { sequence: this.currentStatus.sequence + 1, slots }
  }
}
