import {
  type ChangelogSettings,
  type IndexKeySelector,
  type KeyValueStore,
  PunctuationType,
  type ReadOnlyKeyValueStore,
  type ReadOnlySessionStore,
  type ReadOnlyTimerStore,
  type ReadOnlyVersionedKeyValueStore,
  type ReadOnlyWindowStore,
  type SessionStore,
  type StateStore,
  type TimerStore,
  type VersionedKeyValueStore,
  type WindowStore,
} from '#core'
import { isBufferStore } from '#core/internal'
import { BaseBuilder, type KindDescription } from './base-builder.ts'
import { createIndexDefinition, type IndexOptions } from './indexes/index-definition.ts'
import { BufferPartition } from './key-value/buffer-partition.ts'
import { KeyValuePartition } from './key-value/key-value-partition.ts'
import { KEY_VALUE_QUERY_METHODS } from './key-value/key-value-view.ts'
import { LruPartition } from './key-value/lru-partition.ts'
import { type TtlOptions, TtlPartition } from './key-value/ttl-partition.ts'
import type { PartitionSetup } from './partition/partition.ts'
import { SessionPartition } from './session/session-partition.ts'
import { SESSION_QUERY_METHODS } from './session/session-view.ts'
import {
  checkInteger,
  createInvalidStoreError,
  type KeyValueStoreSupplier,
  type SessionStoreSupplier,
  type TimerStoreSupplier,
  type VersionedStoreSupplier,
  type WindowStoreSupplier,
} from './suppliers.ts'
import type { Timing } from './table/setup.ts'
import { TIMER_QUERY_METHODS, TimerPartition } from './timer/timer-partition.ts'
import { VersionedPartition } from './versioned/versioned-partition.ts'
import { VERSIONED_QUERY_METHODS } from './versioned/versioned-view.ts'
import { WindowPartition } from './window/window-partition.ts'
import { WINDOW_QUERY_METHODS } from './window/window-view.ts'

/** Added to a versioned changelog's compaction lag to allow for clock drift, as in Java. */
const CHANGELOG_ADDITIONAL_RETENTION_MS = 24 * 60 * 60 * 1000

/** Builds key-value stores, LRU maps included. */
export class KeyValueBuilder<K, V> extends BaseBuilder<
  KeyValueStoreSupplier,
  KeyValueStore<K, V>,
  ReadOnlyKeyValueStore<K, V>
> {
  protected readonly queryMethods = KEY_VALUE_QUERY_METHODS
  private ttl: TtlOptions | undefined

  withTtl(options: TtlOptions): this {
    if (this.supplier.maxEntries !== undefined)
      throw createInvalidStoreError(this.name, 'An LRU map cannot have a time to live.')
    if (options?.type !== PunctuationType.STREAM_TIME && options?.type !== PunctuationType.WALL_CLOCK_TIME) {
      throw createInvalidStoreError(
        this.name,
        "withTtl takes { ttlMs, type }, where type is 'stream_time' or 'wall_clock_time'.",
      )
    }
    this.ttl = { ttlMs: checkInteger(this.name, 'ttlMs', options.ttlMs, 1), type: options.type }
    return this
  }

  /** `KeyValueStoreBuilder` declares the return type, which adds the index to the store's type. */
  withIndex(name: string, selectKey: IndexKeySelector<K, V>, options: IndexOptions = {}): any {
    const definition = createIndexDefinition(this.name, name, selectKey, options)
    if (this.indexes.some((index) => index.name === name))
      throw createInvalidStoreError(this.name, `The store already has an index "${name}".`)
    this.indexes = [...this.indexes, definition].sort((a, b) => (a.name < b.name ? -1 : 1))
    return this
  }

  protected createPartition(setup: PartitionSetup): KeyValuePartition<K, V> {
    if (this.supplier.maxEntries !== undefined) return new LruPartition(setup, this.supplier.maxEntries)
    if (isBufferStore(this)) return new BufferPartition(setup)
    return this.ttl ? new TtlPartition(setup, this.ttl) : new KeyValuePartition(setup)
  }

  protected override describeKind(): KindDescription {
    return this.ttl ? { ttlMs: this.ttl.ttlMs } : {}
  }

  protected override getTiming(): Timing {
    return this.ttl ? 'given' : 'none'
  }
}

abstract class RetainingBuilder<
  P extends WindowStoreSupplier | SessionStoreSupplier,
  S extends StateStore,
  Q,
> extends BaseBuilder<P, S, Q> {
  protected localRetentionMs = this.supplier.retentionMs

  withExpiryDisabled(): this {
    this.localRetentionMs = Number.POSITIVE_INFINITY
    return this
  }

  protected override describeKind(): KindDescription {
    return { retentionMs: this.supplier.retentionMs }
  }

  protected override getTiming(): Timing {
    return 'inKey'
  }

  /** The broker would delete rows by the wall clock, however far event time lags it. Tombstones bound the topic. */
  protected override getChangelogSettings(): ChangelogSettings {
    return { ...super.getChangelogSettings(), overrides: { 'cleanup.policy': 'compact', 'retention.ms': '-1' } }
  }
}

/** Builds window stores. */
export class WindowBuilder<K, V> extends RetainingBuilder<
  WindowStoreSupplier,
  WindowStore<K, V>,
  ReadOnlyWindowStore<K, V>
> {
  protected readonly queryMethods = WINDOW_QUERY_METHODS

  protected createPartition(setup: PartitionSetup): WindowPartition<K, V> {
    return new WindowPartition(setup, this.localRetentionMs, this.supplier)
  }

  protected override describeKind(): KindDescription {
    const { retentionMs, windowSizeMs, retainDuplicates } = this.supplier
    return { retentionMs, windowSizeMs, retainDuplicates }
  }
}

/** Builds session stores. */
export class SessionBuilder<K, V> extends RetainingBuilder<
  SessionStoreSupplier,
  SessionStore<K, V>,
  ReadOnlySessionStore<K, V>
> {
  protected readonly queryMethods = SESSION_QUERY_METHODS

  protected createPartition(setup: PartitionSetup): SessionPartition<K, V> {
    return new SessionPartition(setup, this.localRetentionMs)
  }
}

/** Builds versioned stores. */
export class VersionedBuilder<K, V> extends BaseBuilder<
  VersionedStoreSupplier,
  VersionedKeyValueStore<K, V>,
  ReadOnlyVersionedKeyValueStore<K, V>
> {
  protected readonly queryMethods = VERSIONED_QUERY_METHODS
  protected override caching = false

  override withCachingEnabled(): this {
    throw createInvalidStoreError(this.name, 'A versioned store logs every version, so it cannot have caching enabled.')
  }

  protected createPartition(setup: PartitionSetup): VersionedPartition<K, V> {
    return new VersionedPartition(setup, this.supplier.retentionMs)
  }

  protected override describeKind(): KindDescription {
    return { retentionMs: this.supplier.retentionMs }
  }

  protected override getChangelogSettings(): ChangelogSettings {
    const lagMs = Math.min(this.supplier.retentionMs + CHANGELOG_ADDITIONAL_RETENTION_MS, Number.MAX_SAFE_INTEGER)
    return { ...super.getChangelogSettings(), overrides: { 'min.compaction.lag.ms': String(lagMs) } }
  }
}

/** Builds timer stores. */
export class TimerBuilder<K> extends BaseBuilder<TimerStoreSupplier, TimerStore<K>, ReadOnlyTimerStore<K>> {
  protected readonly queryMethods = TIMER_QUERY_METHODS

  protected createPartition(setup: PartitionSetup): TimerPartition<K> {
    return new TimerPartition(setup)
  }
}
