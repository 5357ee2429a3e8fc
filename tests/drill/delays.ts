import { OutputVerifier } from '../chaos/output-verifier.ts'
import type { RecordTracker } from '../chaos/traffic.ts'

/** Output arrives several times per second, and a rebalance alone pauses it for less than this. */
const MIN_PAUSE_MS = 2000

/** Formats a duration in seconds. */
export const formatSeconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`

/** Measures each record's delay from production until its committed output is read, and verifies that output. */
export class DelayTracker implements RecordTracker {
  readonly verifier: OutputVerifier = new OutputVerifier()
  private readonly sentAtMs = new Map<string, number>()
  private maxDelayMs = 0
  private lastOutputMs = 0
  private readonly pausesMs: number[] = []

  recordSend(key: string): number {
    const sequence = this.verifier.recordSend(key)
    this.sentAtMs.set(`${key} ${sequence}`, performance.now())
    return sequence
  }

  verifyRecord(key: string, value: string): void {
    this.verifier.verifyRecord(key, value)
    const id = `${key} ${Number.parseInt(value, 10)}`
    const nowMs = performance.now()
    this.maxDelayMs = Math.max(this.maxDelayMs, nowMs - (this.sentAtMs.get(id) ?? nowMs))
    this.sentAtMs.delete(id)
    if (nowMs - this.lastOutputMs >= MIN_PAUSE_MS) this.pausesMs.push(Math.round(nowMs - this.lastOutputMs))
    this.lastOutputMs = nowMs
  }

  /** Returns the duration of each output pause since the last call. */
  takePausesMs(): number[] {
    return this.pausesMs.splice(0)
  }

  /** Returns the maximum output delay since the last call. */
  takeMaxDelayMs(): number {
    const { maxDelayMs } = this
    this.maxDelayMs = 0
    return Math.round(maxDelayMs)
  }
}
