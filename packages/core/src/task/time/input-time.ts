import type { TopicPartition } from '#kafka'

/** The event time of an input, or of the slowest of several, for `SLOWEST_INPUT_TIME`. */
export interface InputTime {
  /** The event time up to which the input is processed, or -1. */
  readonly timeMs: number
  /** The time of the fastest input. */
  readonly maxTimeMs: number
  /** Whether the input has been empty for `inputIdleMs`, so it is excluded from the slowest input time. */
  readonly isIdle: boolean
  /** The source partition that determines `timeMs`, if it has no unread records. */
  readonly emptyPartition: TopicPartition | undefined
}

/** The time of an input about which nothing is known. */
export const UNKNOWN_INPUT_TIME: InputTime = { timeMs: -1, maxTimeMs: -1, isIdle: false, emptyPartition: undefined }

/** Returns the minimum time of the non-idle inputs, or the maximum time if all inputs are idle. */
export function getSlowestTime(inputs: readonly { readonly inputTime: InputTime }[]): InputTime {
  let slowest: InputTime | undefined
  let maxIdleTimeMs = -1
  let maxTimeMs = -1
  for (const { inputTime } of inputs) {
    if (inputTime.isIdle) maxIdleTimeMs = Math.max(maxIdleTimeMs, inputTime.timeMs)
    else if (slowest === undefined || inputTime.timeMs < slowest.timeMs) slowest = inputTime
    maxTimeMs = Math.max(maxTimeMs, inputTime.maxTimeMs)
  }
  const timeMs = slowest?.timeMs ?? maxIdleTimeMs
  return { timeMs, maxTimeMs, isIdle: slowest === undefined, emptyPartition: slowest?.emptyPartition }
}

/** An input counts as idle only if a request that is at most this old has confirmed that it is empty. */
export const MAX_CONFIRMATION_AGE_MS = 2000
