import { createTopologyError, type Serde } from '#common'
import type { IndexKeySelector, KeyValueStore, StoreBuilder, VersionedKeyValueStore } from '#core'
import { declareKeyLayout } from '#core/internal'
import { type ConfigurableStoreBuilder, type IndexOptions, type StoreEngineFactory, Stores } from '#stores'
import { checkFunctions, type OptionKind } from './arguments.ts'
import type { Row, RowLookup, TableRequirements, TableRows } from './flows.ts'

/** Settings of an operator's stores. */
export interface StoreOptions {
  /** Keeps the contents in memory, and restores them from the changelog at each start. */
  readonly inMemory?: boolean | undefined
  /** Topic settings for the changelog. */
  readonly changelogConfig?: Readonly<Record<string, string>> | undefined
  /** With `false` there is no changelog: the contents are lost with the disk, or when the task moves. */
  readonly logging?: boolean | undefined
  /** Keeps the contents in storage of your own instead of SQLite. */
  readonly engine?: StoreEngineFactory | undefined
}

/** The secondary indexes of a table's store. */
export interface TableIndexOptions<K, V> {
  /**
   * Maps each index's name to the function that returns a row's index key, or to that function and a version. A
   * versioned table cannot have indexes.
   */
  readonly indexes?:
    | Readonly<Record<string, IndexKeySelector<K, V> | (IndexOptions & { readonly selectKey: IndexKeySelector<K, V> })>>
    | undefined
}

/** The option types of `StoreOptions`, for `checkOptions`. */
export const STORE_OPTIONS = {
  inMemory: 'boolean',
  changelogConfig: 'object',
  logging: 'boolean',
  engine: 'function',
} satisfies Record<string, OptionKind>

/** The name, serdes and options of one store. */
export interface StoreSpec {
  readonly name: string
  readonly keySerde: Serde<any>
  readonly valueSerde: Serde<any>
  readonly options: StoreOptions & TableIndexOptions<any, any>
}

function applyStoreOptions(
  builder: ConfigurableStoreBuilder<any, any>,
  { changelogConfig, logging = true, engine }: StoreOptions,
): StoreBuilder {
  if (engine) builder.withEngine(engine)
  if (logging) return builder.withLoggingEnabled({ ...changelogConfig })
  if (changelogConfig)
    throw createTopologyError(`Store "${builder.name}" has logging off, so it takes no changelogConfig.`)
  return builder.withLoggingDisabled()
}

/** Applies the options of a store whose keys are the keys of its records. */
function configureKeyedStore(
  builder: ConfigurableStoreBuilder<any, any>,
  { keySerde, options }: StoreSpec,
): StoreBuilder {
  return declareKeyLayout(applyStoreOptions(builder, options), { keySerde })
}

function createKeyValueSupplier({ name, options }: StoreSpec): ReturnType<typeof Stores.persistentKeyValueStore> {
  return options.inMemory ? Stores.inMemoryKeyValueStore(name) : Stores.persistentKeyValueStore(name)
}

/** Creates a key-value store of values without timestamps. Pass it to `declareKeyLayout`, so that it can be split. */
export function createPlainStore(spec: StoreSpec): StoreBuilder {
  return applyStoreOptions(
    Stores.keyValueStoreBuilder(createKeyValueSupplier(spec), spec.keySerde, spec.valueSerde),
    spec.options,
  )
}

/** Creates a timestamped key-value store. */
export function createRowStore(spec: StoreSpec, withHeaders: boolean): StoreBuilder {
  const supplier = createKeyValueSupplier(spec)
  const builder = withHeaders
    ? Stores.timestampedKeyValueStoreWithHeadersBuilder(supplier, spec.keySerde, spec.valueSerde)
    : Stores.timestampedKeyValueStoreBuilder(supplier, spec.keySerde, spec.valueSerde)
  for (const [name, index] of Object.entries(spec.options.indexes ?? {})) {
    const { selectKey, version = '' } = typeof index === 'function' ? { selectKey: index } : { ...index }
    checkFunctions(`index "${name}"`, { selectKey })
    // The wrapper's source text is constant, so the version must cover that of `selectKey`.
    builder.withIndex(name, (row: Row, key: unknown) => selectKey(row.value, key), {
      version: `${version}:${selectKey}`,
    })
  }
  return configureKeyedStore(builder, spec)
}

/** Creates a versioned key-value store. */
export function createVersionedStore(spec: StoreSpec, historyRetentionMs: number, withHeaders: boolean): StoreBuilder {
  const { name, keySerde, valueSerde, options } = spec
  if (options.indexes) throw createTopologyError(`Table "${name}" is versioned, so it cannot have indexes.`)
  const supplier = options.inMemory
    ? Stores.inMemoryVersionedKeyValueStore(name, historyRetentionMs)
    : Stores.persistentVersionedKeyValueStore(name, historyRetentionMs)
  const builder = withHeaders
    ? Stores.versionedKeyValueStoreWithHeadersBuilder(supplier, keySerde, valueSerde)
    : Stores.versionedKeyValueStoreBuilder(supplier, keySerde, valueSerde)
  return configureKeyedStore(builder, spec)
}

function createWindowSupplier(
  { name, options }: StoreSpec,
  ...windowParameters: [retentionMs: number, sizeMs: number, retainDuplicates: boolean]
): ReturnType<typeof Stores.persistentWindowStore> {
  return options.inMemory
    ? Stores.inMemoryWindowStore(name, ...windowParameters)
    : Stores.persistentWindowStore(name, ...windowParameters)
}

/** Creates a timestamped window store with expiry disabled. Its operator deletes the windows. */
export function createWindowStore(
  spec: StoreSpec,
  sizeMs: number,
  retentionMs: number,
  withHeaders: boolean,
  getWindowEnd?: (startMs: number) => number,
): StoreBuilder {
  const supplier = { ...createWindowSupplier(spec, retentionMs, sizeMs, false), getWindowEnd }
  const builder = withHeaders
    ? Stores.timestampedWindowStoreWithHeadersBuilder(supplier, spec.keySerde, spec.valueSerde)
    : Stores.timestampedWindowStoreBuilder(supplier, spec.keySerde, spec.valueSerde)
  return configureKeyedStore(builder.withExpiryDisabled(), spec)
}

/** Creates a window store of plain values, whose rows expire by event time. */
export function createExpiringWindowStore(spec: StoreSpec, sizeMs: number, retentionMs: number): StoreBuilder {
  const supplier = createWindowSupplier(spec, retentionMs, sizeMs, false)
  return applyStoreOptions(Stores.windowStoreBuilder(supplier, spec.keySerde, spec.valueSerde), spec.options)
}

/** Creates a session store with expiry disabled. Its operator deletes the sessions. */
export function createSessionStore(spec: StoreSpec, retentionMs: number, withHeaders: boolean): StoreBuilder {
  const { name, keySerde, valueSerde, options } = spec
  const supplier = options.inMemory
    ? Stores.inMemorySessionStore(name, retentionMs)
    : Stores.persistentSessionStore(name, retentionMs)
  const builder = withHeaders
    ? Stores.sessionStoreWithHeadersBuilder(supplier, keySerde, valueSerde)
    : Stores.sessionStoreBuilder(supplier, keySerde, valueSerde)
  return configureKeyedStore(builder.withExpiryDisabled(), spec)
}

/** Creates the window store of one side of a stream-stream join. It stores plain values unless `withHeaders`. */
export function createJoinStore(
  spec: StoreSpec,
  sizeMs: number,
  retentionMs: number,
  withHeaders: boolean,
): StoreBuilder {
  const supplier = createWindowSupplier(spec, retentionMs, sizeMs, true)
  const builder = withHeaders
    ? Stores.timestampedWindowStoreWithHeadersBuilder(supplier, spec.keySerde, spec.valueSerde)
    : Stores.windowStoreBuilder(supplier, spec.keySerde, spec.valueSerde)
  return configureKeyedStore(builder, spec)
}

/** Creates read access to a store from `createRowStore`. */
export function createStoredRows(store: string): TableRows {
  return {
    store,
    scan: (rows: KeyValueStore<unknown, Row>) => rows.all(),
    open(context): RowLookup {
      const rows = context.getStateStore<KeyValueStore<unknown, Row>>(store)
      return (key) => rows.get(key)
    },
  }
}

/** Creates read access to a store from `createVersionedStore`. */
export function createVersionedRows(store: string, historyRetentionMs: number, needs: TableRequirements): TableRows {
  return {
    store,
    historyRetentionMs,
    open(context): RowLookup {
      const versions = context.getStateStore<VersionedKeyValueStore<unknown, any>>(store)
      return (key, asOfMs) => {
        const version = versions.get(key, asOfMs)
        return version && needs.headers ? { ...version.value, timestamp: version.timestamp } : version
      }
    },
  }
}
