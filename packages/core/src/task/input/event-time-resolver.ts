import type { ConsumerRecord, RecordMetadata, TimestampExtractor } from '#common'
import { monotonicNow, StreamsError } from '#common'
import { isValidTimestamp, TimestampExtractors } from '../../api/timestamp-extractors.ts'
import type { SourcePlan } from '../../topology/plan/plan-types.ts'
import type { TaskScope } from '../scope.ts'

const DAY_MS = 24 * 60 * 60 * 1000
// After a partition has been ahead of the clock for this long, the host's own clock is the likely cause.
const TRUST_DELAY_MS = 60_000
const WARNING_INTERVAL_MS = 60_000

/** Warns about a future stream time. Stream time is committed, so a later change of the config does not correct it. */
export function warnIfStreamTimeInFuture({ streamTimeMs, logger, options }: TaskScope): void {
  const nowMs = options.config.clock.now()
  if (streamTimeMs <= nowMs + DAY_MS) return
  logger.warn(
    { streamTimeMs, nowMs },
    "The task's committed stream time is more than a day past the clock, so current records count as late. " +
      'Leave trustFutureTimestamps unset, and reset the application.',
  )
}

/** Extracts the event times of one input's records, and detects timestamps far in the future. */
export class EventTimeResolver {
  /** Timestamps up to this value skip the clock read, which costs as much as a simple processor. */
  maxPlausibleMs = -1
  /** The monotonic time since which every record has been ahead of the clock. */
  aheadSinceMs: number | undefined
  private warnedAtMs = Number.NEGATIVE_INFINITY
  private readonly source: SourcePlan
  private readonly scope: TaskScope
  private readonly extractor: TimestampExtractor | undefined

  constructor(source: SourcePlan, scope: TaskScope) {
    const { global, config } = scope.options
    this.source = source
    this.scope = scope
    this.extractor =
      source.timestampExtractor ?? (source.internal || global ? undefined : config.userConfig.timestampExtractor)
  }

  /** Whether the Kafka `timestamp` is the event time, so that `extract` is not needed. */
  usesRecordTimestamp(timestamp: number): boolean {
    return this.extractor === undefined && isValidTimestamp(timestamp)
  }

  /** Returns the event time. An invalid timestamp means that the record must be dropped. */
  extract(record: ConsumerRecord<unknown, unknown>, partitionTimeMs: number): number {
    const { global, config } = this.scope.options
    // A global store must not skip updates, and the current time is a better fallback than 0.
    if (this.extractor === TimestampExtractors.wallClock || (global && !this.extractor)) return config.clock.now()
    const timestamp = (this.extractor ?? TimestampExtractors.failOnInvalid)(record, partitionTimeMs)
    if (Number.isInteger(timestamp)) return timestamp
    const actual = typeof timestamp === 'number' ? timestamp : typeof timestamp
    throw new StreamsError('INVALID_TIMESTAMP', `It must be an integer of milliseconds, not ${actual}.`)
  }

  /** Returns the event time up to which a record whose `timestamp` is not trusted may advance the clocks. */
  resolveFutureTime(timestamp: number, input: RecordMetadata): number {
    const { clock } = this.scope.options.config
    const monotonicMs = monotonicNow(clock)
    this.aheadSinceMs ??= monotonicMs
    if (monotonicMs - this.warnedAtMs >= WARNING_INTERVAL_MS) {
      this.warnedAtMs = monotonicMs
      this.scope.logger.warn(
        { node: this.source.name, ...input, timestamp, nowMs: clock.now() },
        "A record's timestamp is ahead of the clock, so it closes no window. Check the clocks of this host and of " +
          "the producer, and that the producer uses milliseconds. The source's maxFutureMs rejects such records.",
      )
    }
    return monotonicMs - this.aheadSinceMs >= TRUST_DELAY_MS ? Math.floor(clock.now()) : -1
  }

  /** Returns an error if `timestamp` exceeds the clock by more than `maxFutureMs`. Without that option, it only warns. */
  check(timestamp: number, input: RecordMetadata): StreamsError | undefined {
    const { maxFutureMs } = this.source
    const nowMs = this.scope.options.config.clock.now()
    this.maxPlausibleMs = nowMs + (maxFutureMs ?? DAY_MS)
    if (timestamp <= this.maxPlausibleMs) return undefined
    if (maxFutureMs !== undefined) {
      return new StreamsError(
        'INVALID_TIMESTAMP',
        `The record's timestamp, ${timestamp}, is ${timestamp - nowMs} ms ahead of the clock, and the source's ` +
          `maxFutureMs allows ${maxFutureMs}. Check that its producer counts in milliseconds.`,
      )
    }
    // Warn again only if the timestamp jumps by another day.
    this.maxPlausibleMs = timestamp + DAY_MS
    this.scope.rejectionDiagnostics.recordTimeJump(timestamp, input)
    if (!this.scope.options.config.userConfig.trustFutureTimestamps) return undefined
    this.scope.logger.warn(
      { node: this.source.name, ...input, timestamp, nowMs },
      'Stream time jumps more than a day past the clock. Later records will count as late, and brokers may reject ' +
        "records with this timestamp. Check that producers use milliseconds, and set the source's maxFutureMs.",
    )
    return undefined
  }
}
