import type { RawRecord } from '#kafka'

/**
 * A replica is `warm` within `acceptableRecoveryLag`, `cold` while it catches up, and `closed` if its files are no
 * longer updated.
 */
export type ReplicaState = 'warm' | 'cold' | 'closed'

/** The number of records that a reader loads from the end of the status topic. Each member writes one every 5 s. */
export const STATUS_TAIL_RECORD_COUNT = 1000

/** A member's replica of the state of one assignment slot. */
export interface ReplicaStatus {
  readonly slot: number
  readonly state: ReplicaState
  /** The maximum lag of the slot's standby tasks. Undefined if it is unknown or the slot's tasks are active. */
  readonly lag?: number | undefined
}

/** The slots that a member subscribes to, or is about to. `sequence` increases with each change. */
export interface ClaimStatus {
  readonly sequence: number
  readonly slots: readonly number[]
}

/** The status that a member publishes in the status topic. */
export interface MemberStatus {
  readonly zone?: string | undefined
  readonly numStandbyReplicas: number
  readonly maxWarmupReplicas: number
  readonly replicas: readonly ReplicaStatus[]
  readonly emptySlots: readonly number[]
  /** Whether a member left less than `restartGraceMs` ago and no member has joined to replace it. */
  readonly isAwaitingRejoin: boolean
  /** Whether the member is closing with `leaveGroup: true`. */
  readonly hasLeftPermanently: boolean
  /** Undefined for a member of release 0.2.0. */
  readonly claims?: ClaimStatus | undefined
}

/** The JSON in the status topic. Other releases read and write it, so its property names must not change. */
interface StoredMemberStatus {
  readonly zone?: string | undefined
  readonly replicas: number
  readonly warmups: number
  readonly copies: readonly StoredReplicaStatus[]
  readonly empty: readonly number[]
  readonly isAwaitingReturn: boolean
  readonly isGone: boolean
  readonly claims?: { readonly sequence: number; readonly slots: readonly number[] } | undefined
}

interface StoredReplicaStatus {
  readonly seat: number
  readonly state: 'warm' | 'cold' | 'closed'
  readonly lag?: number | undefined
}

const isNonNegativeInteger = (value: number): boolean => Number.isSafeInteger(value) && value >= 0

const isValidReplica = ({ seat, state, lag }: StoredReplicaStatus): boolean =>
  [seat, lag ?? 0].every(isNonNegativeInteger) && ['warm', 'cold', 'closed'].includes(state)

/** Encodes `status` as the value of a record of the status topic. */
export function encodeMemberStatus(status: MemberStatus): Buffer {
  const stored: StoredMemberStatus = {
    zone: status.zone,
    replicas: status.numStandbyReplicas,
    warmups: status.maxWarmupReplicas,
    copies: status.replicas.map(({ slot, state, lag }) => ({ seat: slot, state, lag })),
    empty: status.emptySlots,
    isAwaitingReturn: status.isAwaitingRejoin,
    isGone: status.hasLeftPermanently,
    claims: status.claims,
  }
  return Buffer.from(JSON.stringify(stored))
}

/** Decodes a record of the status topic. Returns undefined if it has no key or its value is invalid. */
export function decodeMemberStatus({ key, value }: RawRecord): { key: string; status: MemberStatus } | undefined {
  try {
    const stored: StoredMemberStatus = JSON.parse(String(value))
    const { sequence, slots } = stored.claims ?? { sequence: 0, slots: [] }
    const integers = [stored.replicas, stored.warmups, ...stored.empty, sequence, ...slots]
    if (!key || !integers.every(isNonNegativeInteger) || !stored.copies.every(isValidReplica)) return undefined
    const status: MemberStatus = {
      zone: stored.zone,
      numStandbyReplicas: stored.replicas,
      maxWarmupReplicas: stored.warmups,
      replicas: stored.copies.map(({ seat, state, lag }) => ({ slot: seat, state, lag })),
      emptySlots: stored.empty,
      isAwaitingRejoin: stored.isAwaitingReturn,
      hasLeftPermanently: stored.isGone,
      claims: stored.claims ?? undefined,
    }
    return { key: key.toString(), status }
  } catch {
    return undefined
  }
}
