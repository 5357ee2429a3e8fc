import { ConfigError, checkConfig, Rules } from '#common'
import { LoaderError } from '../model/errors.ts'
import { PartitionMap } from '../model/partition-map.ts'
import type { Awaitable, KafkaContext, LoaderRecord, PartitionGroupSinker, PartitionPosition } from '../model/sink.ts'
import { type DeduplicationKey, RecentKeys } from './recent-keys.ts'
import { RewindingPartitionGroupSinker, type StreamInterval } from './rewinding.ts'

/** Defines which records are duplicates. */
export interface DeduplicationOptions<K, V> {
  /** Identifies a record within its partition. A record with a null or undefined result is always written. */
  readonly keyOf: (record: LoaderRecord<K, V>) => DeduplicationKey | null | undefined
  /** The maximum distance to an earlier record with the same key. This interval is read again after a restart. */
  readonly window: StreamInterval
  /** The maximum number of cached keys per partition, up to 10,000,000. Default 1,000,000. */
  readonly maxKeys?: number | undefined
  /**
   * What to do if `window` has more than `maxKeys` keys. `fail`, the default, stops the loader. `evict` removes the
   * least recently seen key, whose next duplicate is then written.
   */
  readonly onMaxKeys?: 'fail' | 'evict' | undefined
}

const DEFAULT_MAX_KEYS = 1_000_000

const RULES = {
  keyOf: Rules.required(Rules.callback),
  window: Rules.required(Rules.object),
  maxKeys: Rules.integer(1, 10_000_000),
  onMaxKeys: Rules.oneOf('fail', 'evict'),
}

/** Drops a record whose key occurred within `window` in the same partition, also across a restart or rebalance. */
export class DeduplicatingPartitionGroupSinker<K, V> extends RewindingPartitionGroupSinker<K, V> {
  private readonly options: DeduplicationOptions<K, V>
  private readonly caches = new PartitionMap<RecentKeys>()
  private context!: KafkaContext

  constructor(base: PartitionGroupSinker<K, V>, options: DeduplicationOptions<K, V>) {
    super(base, options?.window)
    this.options = options
    checkConfig(options, RULES)
  }

  override initialize(context: KafkaContext): Promise<readonly PartitionPosition[]> {
    this.context = context
    return super.initialize(context)
  }

  protected touchRecord(record: LoaderRecord<K, V>): void {
    let key: DeduplicationKey | undefined
    try {
      key = this.getKey(record)
    } catch {
      // The stored position is past this record, so it was reported and skipped when it was first read.
    }
    this.isDuplicate(record, key)
  }

  protected override writeRecord(record: LoaderRecord<K, V>): Awaitable<void> {
    let key: DeduplicationKey | undefined
    try {
      key = this.getKey(record)
    } catch (error) {
      return this.context.reportBadRecord(record, 'mapping', error)
    }
    if (!this.isDuplicate(record, key)) return super.writeRecord(record)
  }

  private getKey(record: LoaderRecord<K, V>): DeduplicationKey | undefined {
    const key = this.options.keyOf(record) ?? undefined
    if (typeof key === 'object') {
      throw new ConfigError('INVALID_CONFIG', '"keyOf" must return a string or a number: objects are never equal.')
    }
    if (Number.isNaN(key)) throw new ConfigError('INVALID_CONFIG', '"keyOf" returned NaN, which identifies no record.')
    return key
  }

  private isDuplicate(record: LoaderRecord<K, V>, key: DeduplicationKey | undefined): boolean {
    if (key === undefined) return false
    const cache = this.getOrCreateCache(record)
    const position = 'offsets' in this.interval ? record.offset : record.watermark
    if (this.options.onMaxKeys !== 'evict' && cache.wouldEvict(key, position)) {
      const { topic, partition, offset } = record
      const message =
        `The de-duplication window has more than ${this.options.maxKeys ?? DEFAULT_MAX_KEYS} keys, so a duplicate could ` +
        `be missed. Raise "maxKeys" or shorten "window", or accept duplicates with onMaxKeys: 'evict'.`
      throw new LoaderError('DEDUPLICATION_CACHE_FULL', message, { topic, partition, offset })
    }
    return cache.recordKey(key, position)
  }

  private getOrCreateCache(record: LoaderRecord<K, V>): RecentKeys {
    let cache = this.caches.get(record)
    if (!cache) {
      const span = 'offsets' in this.interval ? this.interval.offsets : this.interval.durationMs
      cache = new RecentKeys(span, this.options.maxKeys ?? DEFAULT_MAX_KEYS)
      this.caches.set(record, cache)
    }
    return cache
  }
}
