import type { TimestampExtractor } from '#common'
import { StreamsError } from '#common'

function createTimestampError(hint: string): StreamsError {
  return new StreamsError('INVALID_TIMESTAMP', `The record has no valid timestamp. ${hint}`)
}

/** Whether `timestamp` is from 0 to 2^53 - 1. A timestamp in nanoseconds exceeds that range. */
export function isValidTimestamp(timestamp: number): boolean {
  return timestamp >= 0 && timestamp <= Number.MAX_SAFE_INTEGER
}

/** Java's built-in timestamp extractors. */
export interface TimestampExtractors {
  /** The record's own timestamp; one that is negative or beyond 2^53 fails the task. This is the default. */
  readonly failOnInvalid: TimestampExtractor
  /** The record's own timestamp; a record with an invalid one is dropped, counted and logged. */
  readonly logAndSkipOnInvalid: TimestampExtractor
  /** The record's own timestamp, else the partition's time. */
  readonly usePartitionTimeOnInvalid: TimestampExtractor
  /** The system's time when the record is read. */
  readonly wallClock: TimestampExtractor
}

export const TimestampExtractors: TimestampExtractors = {
  failOnInvalid({ timestamp }) {
    if (!isValidTimestamp(timestamp))
      throw createTimestampError('Give the source a timestampExtractor that skips or repairs such records.')
    return timestamp
  },
  logAndSkipOnInvalid: ({ timestamp }) => timestamp,
  usePartitionTimeOnInvalid({ timestamp }, partitionTimeMs) {
    if (isValidTimestamp(timestamp)) return timestamp
    if (partitionTimeMs < 0) throw createTimestampError('No earlier record of the partition had one either.')
    return partitionTimeMs
  },
  wallClock: () => Date.now(),
}
