export type {
  ConfigurableStoreBuilder,
  KeyValueStoreBuilder,
  RetainingStoreBuilder,
  SessionStoreBuilder,
  VersionedStoreBuilder,
  WindowStoreBuilder,
} from './builder-types.ts'
export type { StoreEngine, StoreEngineContext, StoreEngineFactory, StoreEngineRange } from './engine/store-engine.ts'
export type { IndexOptions } from './indexes/index-definition.ts'
export type { TtlOptions } from './key-value/ttl-partition.ts'
export { Stores } from './stores.ts'
export type {
  KeyValueStoreSupplier,
  SessionStoreSupplier,
  StoreSupplier,
  TimerStoreSupplier,
  VersionedStoreSupplier,
  WindowStoreSupplier,
} from './suppliers.ts'
