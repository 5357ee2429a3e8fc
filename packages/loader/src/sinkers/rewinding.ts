import { ConfigError } from '#common'
import { summarizeError } from '../model/errors.ts'
import { PartitionMap } from '../model/partition-map.ts'
import type { Awaitable, KafkaContext, LoaderRecord, PartitionGroupSinker, PartitionPosition } from '../model/sink.ts'
import { WrappedPartitionGroupSinker } from './wrapped.ts'

/** An interval of a partition: a number of offsets, or a duration of watermark time. */
export type StreamInterval = { readonly offsets: number } | { readonly durationMs: number }

function checkInterval(interval: StreamInterval): void {
  const [entry, ...extraEntries] = Object.entries(interval ?? {})
  const [unit, size = -1] = entry ?? []
  const isValidUnit = (unit === 'offsets' || unit === 'durationMs') && extraEntries.length === 0
  if (!isValidUnit || !Number.isSafeInteger(size) || size < 0) {
    throw new ConfigError('INVALID_CONFIG', 'An interval must be { offsets } or { durationMs }, an integer >= 0.')
  }
}

/**
 * Starts before the positions of its base sinker, to warm up state. Records below those positions go to `touchRecord`
 * only. Later ones go to `writeRecord`, which passes them to the base sinker. If the offset lookup in Kafka fails
 * permanently, it logs a warning and starts at the stored positions.
 */
export abstract class RewindingPartitionGroupSinker<K, V> extends WrappedPartitionGroupSinker<K, V> {
  protected readonly interval: StreamInterval
  private storedPositions = new PartitionMap<PartitionPosition>()

  constructor(base: PartitionGroupSinker<K, V>, interval: StreamInterval) {
    super(base)
    this.interval = interval
    checkInterval(interval)
  }

  /** Receives a record that is already stored. */
  protected abstract touchRecord(record: LoaderRecord<K, V>): Awaitable<void>

  /** Receives a record that is not stored yet. */
  protected writeRecord(record: LoaderRecord<K, V>): Awaitable<void> {
    return this.base.write(record)
  }

  override async initialize(context: KafkaContext): Promise<readonly PartitionPosition[]> {
    const positions = await this.base.initialize(context)
    this.storedPositions = PartitionMap.of(positions)
    const size = 'offsets' in this.interval ? this.interval.offsets : this.interval.durationMs
    if (size === 0 || positions.length === 0) return positions
    const { signal } = context
    try {
      return await ('offsets' in this.interval ? rewindByOffsets : rewindByTime)(positions, size, context)
    } catch (error) {
      if (error === signal.reason) throw error
      context.logger.warn({ reason: summarizeError(error) }, 'Rewind failed; resuming at the stored positions')
      return positions
    }
  }

  override write(record: LoaderRecord<K, V>): Awaitable<void> {
    const isStored = record.offset < (this.storedPositions.get(record)?.offset ?? 0)
    return isStored ? this.touchRecord(record) : this.writeRecord(record)
  }

  override heartbeat(progress: readonly PartitionPosition[]): Awaitable<void> {
    return this.base.heartbeat(
      progress.filter((position) => position.offset >= (this.storedPositions.get(position)?.offset ?? 0)),
    )
  }
}

async function rewindByOffsets(
  positions: readonly PartitionPosition[],
  offsets: number,
  context: KafkaContext,
): Promise<PartitionPosition[]> {
  const logStarts = await context.startOffsets(positions)
  return positions.map((position, index) => ({
    ...position,
    // Never seek forward: a position below the log start offset must be reported as missing records.
    offset: Math.min(position.offset, Math.max(position.offset - offsets, logStarts[index]!)),
  }))
}

async function rewindByTime(
  positions: readonly PartitionPosition[],
  durationMs: number,
  context: KafkaContext,
): Promise<PartitionPosition[]> {
  const queries = positions.map((position) => ({
    ...position,
    timestamp: Math.max(position.watermark - durationMs, 0),
  }))
  const offsets = await context.offsetsForTimes(queries)
  return positions.map((position, index) => {
    const offset = offsets[index]
    if (position.watermark < 0 || offset === undefined || offset >= position.offset) return position
    // Rewind the watermark too, so that each replayed record has its original watermark.
    return { ...position, offset, watermark: queries[index]!.timestamp }
  })
}
