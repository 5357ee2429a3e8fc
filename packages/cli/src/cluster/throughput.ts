import type { TaskStatus } from './status.ts'

// Offsets advance only at commits, so a shorter window would make the rate fluctuate.
const WINDOW_MS = 30_000

/** A task's processing rate and estimated catch-up time. The estimates need two samples, and are null before that. */
export interface Throughput {
  /** Committed offsets per second. */
  readonly rate: number | null
  /** Also null while the lag is not decreasing. */
  readonly catchUpSeconds: number | null
}

interface Sample {
  readonly timeMs: number
  readonly lag: number
  readonly committedOffsetSum: number
}

/** Computes each task's throughput from a sliding window of lag samples. */
export class ThroughputMeter {
  private readonly samples = new Map<string, Sample[]>()

  recordSample({ id, lag, inputs }: TaskStatus, timeMs: number): Throughput {
    const sample = { timeMs, lag, committedOffsetSum: inputs.reduce((sum, input) => sum + input.end - input.lag, 0) }
    const previousSamples = this.samples.get(id) ?? []
    const windowSamples = previousSamples.filter(
      (sample, index) => timeMs - sample.timeMs <= WINDOW_MS || index === previousSamples.length - 1,
    )
    this.samples.set(id, [...windowSamples, sample])
    const [oldestSample] = windowSamples
    if (!oldestSample || oldestSample.timeMs >= timeMs) return { rate: null, catchUpSeconds: lag === 0 ? 0 : null }
    const elapsedSeconds = (timeMs - oldestSample.timeMs) / 1000
    const lagDecreasePerSecond = (oldestSample.lag - lag) / elapsedSeconds
    return {
      rate:
        Math.round((10 * Math.max(0, sample.committedOffsetSum - oldestSample.committedOffsetSum)) / elapsedSeconds) /
        10,
      catchUpSeconds: lag === 0 ? 0 : lagDecreasePerSecond > 0 ? Math.ceil(lag / lagDecreasePerSecond) : null,
    }
  }
}
