import { type Clock, monotonicNow } from '#common'
import type { NodeCounters } from '../options.ts'

// The processing time between two samples. A sample costs several microseconds, since its code runs rarely.
const SAMPLE_PERIOD_MS = 10
// A task with few and cheap records is still sampled about this often.
const MAX_SAMPLE_GAP_MS = 500
const MAX_INTERVAL = 16_384
// Operators may run a short punctuation for each record.
const PUNCTUATION_INTERVAL = 64
// How much one sample changes the interval: it follows a mean over about this many samples.
const SMOOTHING_SAMPLE_COUNT = 16
// One sample counts as at most this multiple of the mean, plus MIN_CALL_MS.
const MAX_CALL_RATIO = 16
const MIN_CALL_MS = 0.001

/** The values of `TimeSampler.state`. */
export const IDLE = 0
export const SKIPPING = 1
export const SAMPLING = 2

/** A period that is timed as a whole, although calls inside it are sampled separately. */
export interface Span {
  readonly startMs: number
  readonly attributedMs: number
  readonly weight: number
}

/**
 * Estimates the time that each node of a task takes, excluding its children. The unit of sampling is an outermost
 * call, with all that it forwards. Each is sampled with the probability 1 / `interval` and weighted by `interval`,
 * which depends only on earlier calls, so the sums are unbiased.
 */
export class TimeSampler {
  /** Whether an outermost call is in progress, and whether it is sampled. */
  state: number = IDLE
  /** Callers decrement it for each outermost call, and call `begin` when it reaches 0. */
  countdown = 1
  /** The weight of the current sample, or of the next one. */
  interval = 1
  private readonly clock: Clock
  private current: NodeCounters | undefined
  private startMs = 0
  private lastReadMs = 0
  private meanCallMs = SAMPLE_PERIOD_MS
  /** The mean time from one outermost call to the next, including idle time. */
  private meanGapMs = 0
  /** The sum of what has been added to all nodes. */
  private attributedMs = 0
  private randomState = 0x2545f491

  constructor(clock: Clock) {
    this.clock = clock
  }

  /** Starts a sample in the node of `counters`. */
  begin(counters: NodeCounters): void {
    this.state = SAMPLING
    this.current = counters
    const nowMs = monotonicNow(this.clock)
    const gapMs = Math.min((nowMs - this.startMs) / this.interval, MAX_SAMPLE_GAP_MS)
    this.meanGapMs += (gapMs - this.meanGapMs) / SMOOTHING_SAMPLE_COUNT
    this.startMs = this.lastReadMs = nowMs
  }

  /** Attributes the time from now on to `counters`, and returns those that it was attributed to. */
  switchTo(counters: NodeCounters): NodeCounters {
    const previous = this.current!
    const nowMs = monotonicNow(this.clock)
    this.attribute(previous, (nowMs - this.lastReadMs) * this.interval)
    this.lastReadMs = nowMs
    this.current = counters
    return previous
  }

  /** Ends the sample, and selects the next one. */
  end(): void {
    this.switchTo(this.current!)
    this.state = IDLE
    this.updateMean(this.lastReadMs - this.startMs)
    this.setInterval(Math.min(MAX_INTERVAL, SAMPLE_PERIOD_MS / this.meanCallMs, MAX_SAMPLE_GAP_MS / this.meanGapMs))
  }

  /** Shortens the interval if the next sample is overdue, since calls have become slower or rarer. */
  adaptToSlowdown(): void {
    if (monotonicNow(this.clock) - this.startMs > 2 * MAX_SAMPLE_GAP_MS) this.setInterval(this.interval / 4)
  }

  /** Starts to time a punctuation, unless it is not sampled. One that follows a short one usually is not. */
  beginPunctuation(previousDurationMs: number): Span | undefined {
    if (previousDurationMs >= SAMPLE_PERIOD_MS / PUNCTUATION_INTERVAL) return this.beginSpan(1)
    return this.nextRandom() * PUNCTUATION_INTERVAL < 1 ? this.beginSpan(PUNCTUATION_INTERVAL) : undefined
  }

  private beginSpan(weight: number): Span {
    return { startMs: monotonicNow(this.clock), attributedMs: this.attributedMs, weight }
  }

  /** Attributes the span's time to `counters`, except for what other calls have taken meanwhile, and returns it. */
  endSpan({ startMs, attributedMs, weight }: Span, counters: NodeCounters): number {
    const ownMs = Math.max(0, monotonicNow(this.clock) - startMs - (this.attributedMs - attributedMs))
    this.attribute(counters, ownMs * weight)
    return ownMs
  }

  /** Starts to time the wait for a promise that the current call has returned, if that call is sampled. */
  beginWait(): Span | undefined {
    if (this.state !== SAMPLING) return undefined
    this.switchTo(this.current!)
    return this.beginSpan(this.interval)
  }

  /** Ends a span from `beginWait`. Slow promises shorten the interval, as slow calls do. */
  endWait(span: Span, counters: NodeCounters): void {
    this.updateMean(this.endSpan(span, counters))
  }

  private setInterval(interval: number): void {
    this.interval = Math.max(1, interval)
    // A geometric distribution, since a fixed stride could coincide with a pattern in the input.
    this.countdown = 1 + Math.floor(Math.log(1 - this.nextRandom()) / Math.log(1 - 1 / this.interval))
  }

  /** Xorshift, from 0 to 1. Unlike `Math.random`, it keeps a run on a virtual clock reproducible. */
  private nextRandom(): number {
    let state = this.randomState
    state ^= state << 13
    state ^= state >>> 17
    state ^= state << 5
    this.randomState = state
    return (state >>> 0) / 2 ** 32
  }

  private attribute(counters: NodeCounters, timeMs: number): void {
    counters.processingTimeMs += timeMs
    this.attributedMs += timeMs
  }

  private updateMean(callMs: number): void {
    // The limits keep one pause, such as a garbage collection, from shortening the interval for long.
    this.meanCallMs +=
      (Math.min(callMs, 2 * SAMPLE_PERIOD_MS, MAX_CALL_RATIO * this.meanCallMs + MIN_CALL_MS) - this.meanCallMs) /
      SMOOTHING_SAMPLE_COUNT
  }
}
