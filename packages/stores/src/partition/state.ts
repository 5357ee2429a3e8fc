import { type ErrorPlace, StoreError } from '#common'
import type { StoreCheckpoint } from '#core/spi'
import { createCorruptionError } from '../engine/sqlite-file.ts'

/** The monotonic times of a partition, which writes advance. */
export type PartitionTimes = Readonly<Pick<PartitionState, 'clockMs' | 'watermarkMs'>>

/** The metadata that a partition commits with its rows, stored as JSON. */
export interface PartitionState {
  readonly kind: string
  /** Absent until the first commit. */
  checkpoint?: StoreCheckpoint
  watermarkMs: number
  /** The latest window start, session end or version written. Retention counts back from it. */
  clockMs: number
  /** The last sequence number assigned to a duplicate. */
  sequence: number
  /** Whether every row of a key-value store has an expiry time. */
  expiring: boolean
  /** Absent if unknown. */
  rowCount?: number | undefined
  /** An upper bound on the length of all sessions ever written. Absent if unknown. */
  longestSessionMs?: number | undefined
  /** Whether the changelog has a copy of every superseded version. Absent if unknown. */
  hasVersionCopies?: boolean | undefined
  /** The id of the index file's commit that matches these rows. Absent if the store has no index. */
  indexCommitId?: string | undefined
}

/**
 * An earlier release preserves unknown fields across commits without updating them. Therefore
 * the optional fields are valid only for the checkpoint from which this stamp was computed.
 */
function computeStamp({ checkpoint }: PartitionState): string {
  return `${checkpoint?.offset}/${checkpoint?.caughtUpAtMs}`
}

/** Encodes the state as JSON. The keys are a stored format, independent of the field names of `PartitionState`. */
export function encodeState(state: PartitionState): string {
  const { checkpoint } = state
  return JSON.stringify({
    kind: state.kind,
    watermarkMs: state.watermarkMs,
    clockMs: state.clockMs,
    sequence: state.sequence,
    expiring: state.expiring,
    rowCount: state.rowCount,
    longestSessionMs: state.longestSessionMs,
    hasVersionCopies: state.hasVersionCopies,
    indexCommitId: state.indexCommitId,
    checkpoint: checkpoint && {
      changelogId: checkpoint.changelogId,
      offset: checkpoint.offset,
      caughtUpAtMs: checkpoint.caughtUpAtMs,
      partitionOffsets: checkpoint.partitionOffsets,
      inputOffsets: checkpoint.inputOffsets,
    },
    stamp: computeStamp(state),
  })
}

/** The inverse of `encodeState`. Returns undefined if `json` is malformed or has no checkpoint. */
function decodeState(json: string): PartitionState | undefined {
  let stored: any
  try {
    stored = JSON.parse(json)
  } catch {
    return undefined
  }
  const checkpoint = stored?.checkpoint
  if (typeof checkpoint?.changelogId !== 'string') return undefined
  const numbers = [stored.watermarkMs, stored.clockMs, stored.sequence, checkpoint.offset, checkpoint.caughtUpAtMs]
  if (!numbers.every(Number.isFinite)) return undefined
  const state: PartitionState = {
    kind: stored.kind,
    watermarkMs: stored.watermarkMs,
    clockMs: stored.clockMs,
    sequence: stored.sequence,
    expiring: stored.expiring,
    checkpoint: {
      changelogId: checkpoint.changelogId,
      offset: checkpoint.offset,
      caughtUpAtMs: checkpoint.caughtUpAtMs,
      ...(checkpoint.partitionOffsets && { partitionOffsets: checkpoint.partitionOffsets }),
      ...(checkpoint.inputOffsets && { inputOffsets: checkpoint.inputOffsets }),
    },
  }
  if (stored.stamp !== computeStamp(state)) return state
  const { rowCount, longestSessionMs, hasVersionCopies, indexCommitId } = stored
  return { ...state, rowCount, longestSessionMs, hasVersionCopies, indexCommitId }
}

/** Parses the committed state, or returns the initial state if `json` is undefined. */
export function parseState(json: string | undefined, kind: string, location: ErrorPlace): PartitionState {
  if (json === undefined)
    return { kind, watermarkMs: -1, clockMs: -1, sequence: 0, expiring: false, rowCount: 0, longestSessionMs: 0 }
  const state = decodeState(json)
  if (!state) throw createCorruptionError('its checkpoint cannot be read', location)
  if (state.kind !== kind) {
    throw new StoreError(
      'STORE_KIND_CHANGED',
      `The topology has a ${kind} store of this name, but the local data belongs to a ${state.kind} store. ` +
        'Give the new store another name, or reset the application.',
      location,
    )
  }
  return state
}
