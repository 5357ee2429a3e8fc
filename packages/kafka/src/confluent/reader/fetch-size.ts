import type { ClientSettings } from '../../ports/connection-config.ts'
import { RECORD_OVERHEAD_BYTES } from './cursor.ts'

const KIB = 1024
const MIN_FETCH_BYTES = 16 * KIB
const SIZES = [MIN_FETCH_BYTES, 64 * KIB, 256 * KIB, 1024 * KIB]
/** The memory budget for one decompressed fetch. */
const UNCOMPRESSED_BUDGET_BYTES = 16 * 1024 * KIB
/** The size shrinks only above this multiple of the budget, so that it does not oscillate between two sizes. */
const TOLERANCE = 2
/** The size grows only after a sample of this many full fetches. */
const FETCHES_FOR_GROWTH = 4
const STATISTICS_INTERVAL_MS = 1000
/** Decay factors per report. The maximum expansion ratio has a half-life of about ten minutes. */
const TRAFFIC_DECAY = 0.5
const EXPANSION_DECAY = 0.999

/** The totals are at the end of the statistics JSON, which is long with many partitions. */
const TOTALS = /"rx_bytes":(\d+),.*"rxmsgs":(\d+), "rxmsg_bytes":(\d+)\}$/
const TOTALS_LENGTH = 400

interface Traffic {
  readonly wireBytes: number
  readonly uncompressedBytes: number
}

const NO_TRAFFIC: Traffic = { wireBytes: 0, uncompressedBytes: 0 }

/**
 * Chooses `fetch.max.bytes`. It limits compressed bytes, and the client decompresses whole fetches, to thousands
 * of times their size at worst. So the size starts small, and grows as far as the compression ratio allows.
 */
export class FetchSize {
  private readonly baseSettings: ClientSettings
  targetBytes: number = MIN_FETCH_BYTES
  private readonly topics = new Set<string>()
  private reportedTraffic = NO_TRAFFIC
  private recentTraffic = NO_TRAFFIC
  private expansion = 1
  /** Whether the user has set `fetch.max.bytes`, which is then never changed. */
  private readonly isFixed: boolean

  constructor(baseSettings: ClientSettings) {
    this.baseSettings = baseSettings
    this.isFixed = 'fetch.max.bytes' in baseSettings
  }

  /** Returns the client settings for the current `targetBytes`. */
  getSettings(): ClientSettings {
    const { baseSettings, targetBytes: bytes } = this
    if (this.isFixed) return baseSettings
    return {
      ...baseSettings,
      'fetch.max.bytes': bytes,
      // It does not limit what a consumer reads, but the client requires it to be <= `fetch.max.bytes`.
      'message.max.bytes': bytes,
      'statistics.interval.ms': STATISTICS_INTERVAL_MS,
    }
  }

  /** Resets the size for a new topic, whose compression ratio is unknown. */
  onTopic(topic: string): void {
    if (this.topics.has(topic)) return
    this.topics.add(topic)
    this.targetBytes = MIN_FETCH_BYTES
    this.recentTraffic = NO_TRAFFIC
  }

  onNewClient(): void {
    this.reportedTraffic = NO_TRAFFIC
  }

  /** Updates `targetBytes`. It grows only if `isBehind`, i.e. the reader has lag. */
  onStatistics(json: string, isBehind: boolean): void {
    const totals = TOTALS.exec(json.slice(-TOTALS_LENGTH))
    if (!totals || this.isFixed) return
    const [wireBytes, records, recordBytes] = totals.slice(1).map(Number) as [number, number, number]
    this.recordTraffic({ wireBytes, uncompressedBytes: recordBytes + records * RECORD_OVERHEAD_BYTES })
    const largestSafeBytes =
      SIZES.findLast((size) => size * this.expansion <= UNCOMPRESSED_BUDGET_BYTES) ?? MIN_FETCH_BYTES
    const isTooLarge = this.targetBytes * this.expansion > TOLERANCE * UNCOMPRESSED_BUDGET_BYTES
    const sampleBytes = Math.min(this.recentTraffic.wireBytes, this.recentTraffic.uncompressedBytes)
    const mayGrow =
      isBehind && largestSafeBytes > this.targetBytes && sampleBytes >= FETCHES_FOR_GROWTH * this.targetBytes
    if (isTooLarge || mayGrow) this.targetBytes = largestSafeBytes
  }

  private recordTraffic(total: Traffic): void {
    // A total decreases when the client removes a broker or a topic.
    const computeDecayedSum = (name: keyof Traffic): number =>
      this.recentTraffic[name] * TRAFFIC_DECAY + Math.max(0, total[name] - this.reportedTraffic[name])
    this.recentTraffic = {
      wireBytes: computeDecayedSum('wireBytes'),
      uncompressedBytes: computeDecayedSum('uncompressedBytes'),
    }
    this.reportedTraffic = total
    const { wireBytes, uncompressedBytes } = this.recentTraffic
    this.expansion = Math.max(this.expansion * EXPANSION_DECAY, uncompressedBytes / Math.max(wireBytes, KIB))
  }
}
