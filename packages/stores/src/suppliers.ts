import { ConfigError, Rules } from '#common'

/**
 * Sets a store's name, its kind and where it is kept. A builder then adds the serdes and decides what is stored with
 * each value.
 */
export interface StoreSupplier {
  readonly kind: 'keyValue' | 'window' | 'session' | 'versioned' | 'timer'
  readonly name: string
  /** Whether the store is kept in a file rather than in memory. Both kinds are restored from their changelog. */
  readonly persistent: boolean
}

/** The supplier of a key-value store. */
export interface KeyValueStoreSupplier extends StoreSupplier {
  readonly kind: 'keyValue'
  /** The maximum number of entries per partition. Only an LRU map has it. */
  readonly maxEntries?: number
}

/** The supplier of a window store. */
export interface WindowStoreSupplier extends StoreSupplier {
  readonly kind: 'window'
  readonly retentionMs: number
  readonly windowSizeMs: number
  readonly retainDuplicates: boolean
  /** Returns the end of the window at `startMs`, if sizes vary. Default: `startMs + windowSizeMs`. */
  readonly getWindowEnd?: ((startMs: number) => number) | undefined
}

/** The supplier of a session store. */
export interface SessionStoreSupplier extends StoreSupplier {
  readonly kind: 'session'
  readonly retentionMs: number
}

/** The supplier of a versioned store. */
export interface VersionedStoreSupplier extends StoreSupplier {
  readonly kind: 'versioned'
  /** How long the store keeps history, measured back from the latest timestamp written to it. */
  readonly retentionMs: number
}

/** The supplier of a timer store. */
export interface TimerStoreSupplier extends StoreSupplier {
  readonly kind: 'timer'
}

/** Creates the error for an invalid argument in a store definition. */
export function createInvalidStoreError(store: string | undefined, message: string): ConfigError {
  return new ConfigError('INVALID_STORE', message, { store })
}

/** Validates a count or a duration. Maps Infinity to the largest safe integer, which JSON can represent. */
export function checkInteger(store: string, parameterName: string, value: number, minimum: number): number {
  if (value === Number.POSITIVE_INFINITY) return Number.MAX_SAFE_INTEGER
  if (Number.isSafeInteger(value) && value >= minimum) return value
  throw createInvalidStoreError(
    store,
    `${parameterName} must be an integer of at least ${minimum}, not ${String(value)}.`,
  )
}

/** Validates `name`, which becomes part of a topic name and of a path. */
function checkName(name: string): string {
  if (Rules.name.accepts(name) && name.length <= 200) return name
  const formattedName = typeof name === 'string' ? JSON.stringify(name.slice(0, 210)) : String(name)
  throw createInvalidStoreError(
    undefined,
    `A store's name must have 1 to 200 characters from a-z, A-Z, 0-9, ".", "_" and "-", not ${formattedName}.`,
  )
}

/** Returns a factory of key-value store suppliers. */
export function createKeyValueSupplierFactory(persistent: boolean): (name: string) => KeyValueStoreSupplier {
  return (name) => Object.freeze({ kind: 'keyValue', name: checkName(name), persistent })
}

/** Returns the supplier of an LRU map. */
export function createLruSupplier(name: string, maxEntries: number): KeyValueStoreSupplier {
  const supplier = createKeyValueSupplierFactory(false)(name)
  return Object.freeze({ ...supplier, maxEntries: checkInteger(name, 'maxEntries', maxEntries, 0) })
}

/** Returns a factory of window store suppliers. */
export function createWindowSupplierFactory(
  persistent: boolean,
): (name: string, retentionMs: number, windowSizeMs: number, retainDuplicates?: boolean) => WindowStoreSupplier {
  return (name, retention, size, retainDuplicates = false) => {
    const retentionMs = checkInteger(checkName(name), 'retentionMs', retention, 0)
    const windowSizeMs = checkInteger(name, 'windowSizeMs', size, 0)
    if (windowSizeMs > retentionMs) {
      throw createInvalidStoreError(
        name,
        `retentionMs (${retentionMs}) must be at least windowSizeMs (${windowSizeMs}).`,
      )
    }
    if (typeof retainDuplicates !== 'boolean')
      throw createInvalidStoreError(name, 'retainDuplicates must be true or false.')
    return Object.freeze({ kind: 'window', name, persistent, retentionMs, windowSizeMs, retainDuplicates })
  }
}

/** Returns a factory of session store suppliers. */
export function createSessionSupplierFactory(
  persistent: boolean,
): (name: string, retentionMs: number) => SessionStoreSupplier {
  return (name, retention) => {
    const retentionMs = checkInteger(checkName(name), 'retentionMs', retention, 0)
    return Object.freeze({ kind: 'session', name, persistent, retentionMs })
  }
}

/** Returns a factory of versioned store suppliers. */
export function createVersionedSupplierFactory(
  persistent: boolean,
): (name: string, historyRetentionMs: number) => VersionedStoreSupplier {
  return (name, retention) => {
    const retentionMs = checkInteger(checkName(name), 'historyRetentionMs', retention, 0)
    return Object.freeze({ kind: 'versioned', name, persistent, retentionMs })
  }
}

/** Returns a factory of timer store suppliers. */
export function createTimerSupplierFactory(persistent: boolean): (name: string) => TimerStoreSupplier {
  return (name) => Object.freeze({ kind: 'timer', name: checkName(name), persistent })
}
