const CAPACITY = 256
const MAX_KEY_BYTES = 1024
const HALF_LIFE_MS = 30_000
const DECAY_INTERVAL_MS = 1000
const REPORTED_KEY_COUNT = 10
// The summary underestimates a share by up to 2 / CAPACITY, so smaller shares are not meaningful.
const MIN_SHARE = 0.01

/** A frequent key among a task's input records. */
export interface HotKey {
  readonly topic: string
  /** The serialized key, truncated to 1,024 bytes. */
  readonly key: Buffer
  /** The estimated fraction of the task's recent records, from 0 to 1. */
  readonly share: number
}

/** Finds frequent keys in bounded memory, with a weighted Misra-Gries summary whose weights decay exponentially. */
export class HotKeySketch {
  /** The number of samples, which decays as the weights do. */
  private sampleCount = 0
  private totalWeight = 0
  private decayedAtMs: number | undefined
  /** By the topic, a space and the key in Latin-1. A Buffer would retain the whole fetched batch. */
  private readonly weights = new Map<string, number>()

  /** Adds a sampled record that represents `weight` records. */
  add(topic: string, key: Buffer | null, weight: number, nowMs: number): void {
    this.decay(nowMs)
    this.sampleCount++
    this.totalWeight += weight
    if (key === null) return
    const id = `${topic} ${key.toString('latin1', 0, MAX_KEY_BYTES)}`
    this.weights.set(id, (this.weights.get(id) ?? 0) + weight)
    if (this.weights.size > CAPACITY) this.subtractMedian()
  }

  /** Returns the most frequent keys, in descending order of their shares. */
  getSummary(nowMs: number): { sampleCount: number; keys: HotKey[] } {
    this.decay(nowMs)
    const sampleCount = Math.round(this.sampleCount)
    const keys = [...this.weights]
      .filter(([, weight]) => sampleCount > 0 && weight >= MIN_SHARE * this.totalWeight)
      .sort(([, a], [, b]) => b - a)
      .slice(0, REPORTED_KEY_COUNT)
      .map(([id, weight]) => ({
        topic: id.slice(0, id.indexOf(' ')),
        key: Buffer.from(id.slice(id.indexOf(' ') + 1), 'latin1'),
        share: Math.min(1, weight / this.totalWeight),
      }))
    return { sampleCount, keys }
  }

  private subtractMedian(): void {
    const median = Float64Array.from(this.weights.values()).sort()[CAPACITY / 2]!
    for (const [id, weight] of this.weights) {
      if (weight <= median) this.weights.delete(id)
      else this.weights.set(id, weight - median)
    }
  }

  private decay(nowMs: number): void {
    this.decayedAtMs ??= nowMs
    if (nowMs - this.decayedAtMs < DECAY_INTERVAL_MS) return
    const factor = 0.5 ** ((nowMs - this.decayedAtMs) / HALF_LIFE_MS)
    this.decayedAtMs = nowMs
    this.sampleCount *= factor
    this.totalWeight *= factor
    for (const [id, weight] of this.weights) this.weights.set(id, weight * factor)
  }
}
