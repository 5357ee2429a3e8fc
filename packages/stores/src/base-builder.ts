import { join } from 'node:path'
import { ConfigError, type Serde, type SerdePair, type SerdeResolver } from '#common'
import type { ChangelogSettings, StateStore, StoreDescription } from '#core'
import { INSPECT, SCAN_STEP, type ScanStep, type ScanStepRequest, type StoreInspector } from '#core/internal'
import type { ManagedStore, StoreContext } from '#core/spi'
import type { ConfigurableStoreBuilder } from './builder-types.ts'
import { createStoreEditor } from './editor.ts'
import type { Engine } from './engine/engine.ts'
import { EngineAdapter } from './engine/engine-adapter.ts'
import { SqliteEngine } from './engine/sqlite-engine.ts'
import { FILE_NAME } from './engine/sqlite-file.ts'
import type { StoreEngineFactory } from './engine/store-engine.ts'
import type { IndexDefinition } from './indexes/index-definition.ts'
import { createStoreCopy, parseChangelogRecord } from './inspection.ts'
import type { ValueFormat } from './partition/codec.ts'
import type { Partition, PartitionSetup } from './partition/partition.ts'
import { createMergedView, type QueryMethods, type View } from './partition/view.ts'
import { createScanPlanner, readScanStep } from './scan-step.ts'
import { createInvalidStoreError, type StoreSupplier } from './suppliers.ts'
import type { Timing } from './table/setup.ts'

/** The fields of `StoreDescription` that depend on the store kind. */
export type KindDescription = Pick<StoreDescription, 'retentionMs' | 'windowSizeMs' | 'retainDuplicates' | 'ttlMs'>

/** Implements the options, `describe` and `open` for all store kinds. */
export abstract class BaseBuilder<P extends StoreSupplier, S extends StateStore, Q>
  implements ConfigurableStoreBuilder<S, Q>
{
  readonly name: string
  protected readonly supplier: P
  protected caching = true
  /** Sorted by name. */
  protected indexes: readonly IndexDefinition[] = []
  protected abstract readonly queryMethods: QueryMethods<Q>
  private readonly valueFormat: ValueFormat
  private readonly serdes: SerdePair
  /** Undefined if logging is off. */
  private topicConfig: Readonly<Record<string, string>> | undefined = {}
  private engineFactory: StoreEngineFactory | undefined

  constructor(kind: P['kind'], supplier: P, valueFormat: ValueFormat, serdes: SerdePair) {
    if (supplier?.kind !== kind) {
      throw createInvalidStoreError(supplier?.name, `supplier.kind must be ${kind}. Create the supplier with Stores.`)
    }
    for (const [part, serde] of Object.entries(serdes)) {
      if (serde && (typeof serde.serialize !== 'function' || typeof serde.deserialize !== 'function')) {
        throw createInvalidStoreError(
          supplier.name,
          `The ${part} serde must have the functions serialize and deserialize.`,
        )
      }
    }
    this.name = supplier.name
    this.supplier = supplier
    this.valueFormat = valueFormat
    this.serdes = serdes
  }

  protected abstract createPartition(setup: PartitionSetup): Partition<S>

  protected describeKind(): KindDescription {
    return {}
  }

  /** Returns the changelog settings without the user's overrides. */
  protected getChangelogSettings(): ChangelogSettings {
    return { defaults: { 'cleanup.policy': 'compact' }, overrides: {} }
  }

  protected getTiming(): Timing {
    return 'given'
  }

  withLoggingEnabled(topicConfig: Readonly<Record<string, string | number | boolean>> = {}): this {
    const settings = typeof topicConfig === 'object' && topicConfig !== null ? Object.entries(topicConfig) : undefined
    if (!settings?.every(([, value]) => ['string', 'number', 'boolean'].includes(typeof value))) {
      throw createInvalidStoreError(
        this.name,
        "withLoggingEnabled takes topic settings, such as { 'retention.ms': '-1' }.",
      )
    }
    this.topicConfig = Object.fromEntries(settings.map(([setting, value]) => [setting, String(value)]))
    return this
  }

  withLoggingDisabled(): this {
    this.topicConfig = undefined
    return this
  }

  withCachingEnabled(): this {
    this.caching = true
    return this
  }

  withCachingDisabled(): this {
    this.caching = false
    return this
  }

  withEngine(open: StoreEngineFactory): this {
    if (typeof open !== 'function')
      throw createInvalidStoreError(this.name, 'withEngine takes a function that opens the engine.')
    this.engineFactory = open
    return this
  }

  describe(resolver?: SerdeResolver): StoreDescription {
    const { name, kind, persistent } = this.supplier
    const { key, value } = this.resolveSerdes(resolver)
    const changelog = this.resolveChangelogSettings()
    const describeSerde = (serde: Serde<unknown>) => serde.describe?.() ?? { name: 'unknown' }
    return {
      name,
      kind,
      values: this.valueFormat.headers ? 'headers' : this.valueFormat.timestamp ? 'timestamped' : 'plain',
      persistent,
      ...(changelog && { changelog }),
      ...this.describeKind(),
      ...(this.indexes.length > 0 && { indexes: this.indexes.map(({ name, fingerprint }) => ({ name, fingerprint })) }),
      ...(key && { keySerde: describeSerde(key) }),
      ...(value && { valueSerde: describeSerde(value) }),
    }
  }

  open(context: StoreContext): ManagedStore<S> {
    return this.openPartition(context, false)
  }

  [INSPECT](resolver: SerdeResolver | undefined): StoreInspector {
    const { key, value } = this.resolveSerdes(resolver)
    return {
      keySerde: key,
      valueSerde: value,
      scanPlanner: createScanPlanner(this.supplier.kind, this.indexes, { store: this.name }),
      decodeRow: (record) => parseChangelogRecord(this.supplier, record),
      openEditor: (context) => createStoreEditor(this.openPartition(context, true), this.supplier),
      openCopy: (context) => createStoreCopy(this.openPartition(context, true), this.supplier),
    }
  }

  private openPartition(context: StoreContext, isCopy: boolean): Partition<S> {
    const { key, value } = this.resolveSerdes(context.serdes)
    if (!key || !value) {
      const missingSerde = key ? 'value' : 'key'
      const message = `The store has no ${missingSerde} serde. Pass one to its builder, or add one to the SerdeRegistry.`
      throw new ConfigError('MISSING_SERDE', message, { store: this.name })
    }
    const logged = context.logged && this.topicConfig !== undefined
    const location = { store: this.name, partition: context.partition }
    const cachedLogging = this.caching ? 'last' : 'every'
    const directory = this.supplier.persistent || isCopy ? context.directory : undefined
    return this.createPartition({
      name: this.name,
      kind: this.supplier.kind,
      context,
      location,
      timing: this.getTiming(),
      engine: this.createEngine(directory, location, logged, isCopy),
      directory,
      indexes: isCopy ? [] : this.indexes,
      logging: logged ? cachedLogging : 'off',
      serdes: { key, value },
      valueFormat: this.valueFormat,
      changelogRetentionMs: this.getChangelogRetentionMs(),
    }).open()
  }

  queryView(partitions: () => readonly S[], getPartitionCount?: () => number): Q {
    const scanStep = (request: ScanStepRequest): ScanStep =>
      (partitions()[0] as unknown as View<Partition>).readPartition((partition, access) =>
        readScanStep(partition, access, this.supplier, request),
      )
    const view = createMergedView<Q>(this.name, this.queryMethods, partitions, getPartitionCount)
    return Object.freeze({ ...view, [SCAN_STEP]: scanStep })
  }

  private createEngine(
    directory: string | undefined,
    location: { store: string; partition: number },
    logged: boolean,
    isCopy: boolean,
  ): Engine {
    const factory = isCopy ? undefined : this.engineFactory
    if (factory) return new EngineAdapter(() => factory({ ...location, directory }), location)
    const path = directory === undefined ? undefined : join(directory, FILE_NAME)
    return new SqliteEngine({ path, location, timed: this.getTiming() !== 'none', logged })
  }

  private resolveSerdes(resolver: SerdeResolver | undefined): SerdePair {
    const { key, value } = this.serdes
    const resolvedSerdes = key && value ? undefined : resolver?.forStore(this.name)
    return { key: key ?? resolvedSerdes?.key, value: value ?? resolvedSerdes?.value }
  }

  private resolveChangelogSettings(): ChangelogSettings | undefined {
    const { defaults, overrides } = this.getChangelogSettings()
    return this.topicConfig && { defaults, overrides: { ...overrides, ...this.topicConfig } }
  }

  private getChangelogRetentionMs(): number {
    const changelog = this.resolveChangelogSettings()
    const settings = { ...changelog?.defaults, ...changelog?.overrides }
    const retentionMs = Number(settings['retention.ms'])
    return settings['cleanup.policy']?.includes('delete') && retentionMs >= 0 ? retentionMs : Number.POSITIVE_INFINITY
  }
}
