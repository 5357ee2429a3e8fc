import type { WriteInto } from '#common'
import {
  cloneBytes,
  type ErrorPlace,
  getFastPath,
  isZeroCopy,
  RecordHeaders,
  ScratchBuffer,
  type Serde,
  type SerdeContext,
  SerdeError,
  type Serializer,
  StoreError,
} from '#common'
import type { ValueTimestampHeaders } from '#core'
import type { StoreAccess } from '#core/spi'
import { EMPTY } from '../format/bytes.ts'
import { encodeEntry, getEntryHeaders, getEntryTimestamp, readValueIntoScratch } from '../format/entry.ts'
import type { PropertyOrders } from './property-orders.ts'

/** The largest serialized key. */
export const MAX_KEY_BYTES = 2 ** 20
const MAX_VALUE_BYTES = 2 ** 28
const LARGE_VALUE_BYTES = 1024

const valueScratch = new ScratchBuffer()

/** Which fields accompany each value. If both are false, values are not wrapped. */
export interface ValueFormat {
  readonly timestamp: boolean
  readonly headers: boolean
}

/** The serdes of a store. */
export interface StoreSerdes {
  readonly key: Serde<any>
  readonly value: Serde<any>
}

/** Serializes and deserializes the keys and values of one partition. */
export class Codec<K, V> {
  private readonly serdes: StoreSerdes
  private readonly valueFormat: ValueFormat
  private readonly location: ErrorPlace
  private readonly keyContext: SerdeContext & { headers: RecordHeaders }
  private readonly propertyOrders: PropertyOrders
  private readonly valueContext: { topic: string; isKey: boolean; inStore: true; headers: RecordHeaders }
  private readonly keyFastPath: WriteInto<unknown> | undefined
  private readonly valueFastPath: WriteInto<unknown> | undefined
  private readonly isKeyZeroCopy: boolean
  private readonly isValueZeroCopy: boolean
  private readonly keyScratch = new ScratchBuffer()
  // A read is usually followed by a write of the same key. An object is cached only while pinned, since it is mutable.
  private lastKey: unknown
  private pinnedKey: unknown
  private lastKeyHeaders: RecordHeaders | undefined
  private lastKeyBytes: Uint8Array = EMPTY
  /** Detects reentrancy: a serde, getter or `toJSON` may call the store while the outer call uses the key buffer. */
  private runningValueSerdes = 0

  constructor(
    serdes: StoreSerdes,
    valueFormat: ValueFormat,
    topic: string,
    location: ErrorPlace,
    propertyOrders: PropertyOrders,
  ) {
    this.propertyOrders = propertyOrders
    this.serdes = serdes
    this.valueFormat = valueFormat
    this.location = location
    this.keyFastPath = getFastPath(serdes.key)
    this.valueFastPath = getFastPath(serdes.value)
    this.isKeyZeroCopy = isZeroCopy(serdes.key)
    this.isValueZeroCopy = isZeroCopy(serdes.value)
    this.keyContext = {
      topic,
      isKey: true,
      inStore: true,
      headers: RecordHeaders.empty,
      onJsonKeyWritten: propertyOrders.check,
    }
    this.valueContext = { topic, isKey: false, inStore: true, headers: RecordHeaders.empty }
  }

  /** Serializes `key` into a buffer that is not reused. */
  serializeKey(key: unknown, access: StoreAccess, serializer: Serializer<any> = this.serdes.key): Uint8Array {
    this.keyContext.headers = access.headers
    let bytes: Uint8Array | null
    try {
      bytes = key === null || key === undefined ? null : serializer.serialize(key, this.keyContext)
    } catch (error) {
      throw this.addStoreName(error)
    }
    if (bytes === null)
      throw this.createArgumentError('A key must not be null. Skip such records, or set dropNulls on the source.')
    this.checkBytes(bytes, 'key', MAX_KEY_BYTES)
    return bytes
  }

  /** The serialized key, valid until the next call. */
  serializeKeyToScratch(key: unknown, access: StoreAccess): Uint8Array {
    if (this.runningValueSerdes > 0) return this.serializeKey(key, access)
    if (Object.is(key, this.lastKey) && access.headers === this.lastKeyHeaders) return this.lastKeyBytes
    this.lastKeyHeaders = undefined
    this.keyContext.headers = access.headers
    const fastPath = key === null || key === undefined ? undefined : this.keyFastPath
    let bytes: Uint8Array
    try {
      bytes = fastPath ? fastPath(key, this.keyScratch, this.keyContext) : this.serializeKey(key, access)
    } catch (error) {
      throw this.addStoreName(error)
    }
    if (bytes.length > MAX_KEY_BYTES) throw this.createSizeError(bytes, 'key', MAX_KEY_BYTES)
    if (typeof key !== 'object' || key === this.pinnedKey) {
      this.lastKey = key
      this.lastKeyHeaders = access.headers
      this.lastKeyBytes = bytes
    }
    return bytes
  }

  /** See `KeyPinner`. */
  pinKey(key: unknown): void {
    this.pinnedKey = key
    if (typeof this.lastKey === 'object') this.lastKey = this.lastKeyHeaders = undefined
  }

  /** Serializes a range bound. Returns null for null or undefined. */
  serializeBound(key: unknown, access: StoreAccess): Uint8Array | null {
    return key === null || key === undefined ? null : this.serializeKey(key, access)
  }

  /** Records the property orders of stored JSON keys. `keys` is only iterated for a JSON key serde. */
  addPropertyOrders(keys: Iterable<Buffer>): void {
    if (!this.serdes.key.describe?.().name.includes('json')) return
    const context = { ...this.keyContext, headers: RecordHeaders.empty, onJsonKeyRead: this.propertyOrders.add }
    for (const key of keys) {
      try {
        this.serdes.key.deserialize(key, context)
      } catch {
        // An unreadable key is reported to the caller that reads its row.
      }
    }
  }

  readKey(bytes: Buffer, access: StoreAccess): K {
    this.keyContext.headers = access.headers
    try {
      return this.serdes.key.deserialize(this.isKeyZeroCopy ? bytes : cloneBytes(bytes), this.keyContext)
    } catch (error) {
      throw this.markUnreadable(error)
    }
  }

  /** The entry for a value or a deletion, valid until the next entry is built. */
  serializeEntry(
    userValue: V | null | undefined,
    access: StoreAccess,
    expiryMs: number | null,
    defaultTimestamp: number = access.timestamp,
  ): Buffer {
    if (userValue !== null) this.propertyOrders.addLastKey()
    const valueFormat = this.valueFormat
    let value: unknown = userValue
    let timestamp = defaultTimestamp
    let headers = access.headers
    if ((valueFormat.timestamp || valueFormat.headers) && userValue !== null && userValue !== undefined) {
      const wrapped = this.checkWrapped(userValue)
      value = wrapped.value
      if (valueFormat.timestamp) timestamp = this.checkTimestamp(wrapped.timestamp)
      if (valueFormat.headers) headers = wrapped.headers
    }
    const bytes = value === null || value === undefined ? null : this.serializeValue(value, headers)
    if (bytes !== null && bytes.length > LARGE_VALUE_BYTES) access.noteLargeValue?.(this.location.store!, bytes.length)
    return encodeEntry(
      bytes,
      timestamp,
      valueFormat.headers ? headers : RecordHeaders.empty,
      bytes === null ? null : expiryMs,
    )
  }

  readValue(entry: Buffer, access: StoreAccess): V {
    const valueFormat = this.valueFormat
    const headers = valueFormat.headers ? getEntryHeaders(entry) : access.headers
    const timestamp = valueFormat.timestamp ? getEntryTimestamp(entry) : 0
    this.valueContext.headers = headers
    const value = this.deserializeValue(entry)
    if (valueFormat.timestamp) return (valueFormat.headers ? { value, timestamp, headers } : { value, timestamp }) as V
    return valueFormat.headers ? ({ value, headers } as V) : value
  }

  /** Returns `timeMs`, or throws if it is not a safe integer. */
  checkTime(timeMs: unknown, parameterName: string): number {
    if (Number.isSafeInteger(timeMs)) return timeMs as number
    throw this.createArgumentError(
      `${parameterName} must be an integer number of milliseconds, not ${formatValue(timeMs)}.`,
    )
  }

  /** Checks the timestamp of a value. */
  checkTimestamp(timestamp: number): number {
    if (this.checkTime(timestamp, 'timestamp') >= 0) return timestamp
    throw this.createArgumentError(`timestamp must not be negative, but is ${timestamp}.`)
  }

  /** Checks the inclusive bounds of a scan, and narrows them to times that can be stored. */
  checkTimeRange(fromMs: unknown, toMs: unknown): { fromMs: number; toMs: number } {
    return { fromMs: Math.ceil(this.checkTimeBound(fromMs)), toMs: Math.floor(this.checkTimeBound(toMs)) }
  }

  /** Checks one bound of a scan, which may be infinite. */
  checkTimeBound(timeMs: unknown): number {
    if (typeof timeMs !== 'number' || Number.isNaN(timeMs)) {
      throw this.createArgumentError(`A time bound must be a number of milliseconds, not ${formatValue(timeMs)}.`)
    }
    return Math.min(Math.max(timeMs, Number.MIN_SAFE_INTEGER), Number.MAX_SAFE_INTEGER)
  }

  createArgumentError(message: string): StoreError {
    return new StoreError('INVALID_STORE_ARGUMENT', message, this.location)
  }

  private serializeValue(value: unknown, headers: RecordHeaders): Uint8Array | null {
    this.valueContext.headers = headers
    this.runningValueSerdes++
    try {
      if (this.valueFastPath) {
        const bytes = this.valueFastPath(value, valueScratch, this.valueContext)
        if (bytes.length > MAX_VALUE_BYTES) throw this.createSizeError(bytes, 'value', MAX_VALUE_BYTES)
        return bytes
      }
      const bytes = this.serdes.value.serialize(value, this.valueContext)
      if (bytes !== null) this.checkBytes(bytes, 'value', MAX_VALUE_BYTES)
      return bytes
    } catch (error) {
      throw this.addStoreName(error)
    } finally {
      this.runningValueSerdes--
    }
  }

  private deserializeValue(entry: Buffer): any {
    this.runningValueSerdes++
    try {
      const bytes = readValueIntoScratch(entry)
      return this.serdes.value.deserialize(this.isValueZeroCopy ? bytes : cloneBytes(bytes), this.valueContext)
    } catch (error) {
      throw this.markUnreadable(error)
    } finally {
      this.runningValueSerdes--
    }
  }

  /** Adds the store name to a serde's error. Mutates `error` instead of wrapping it, since handlers test its class. */
  private addStoreName(error: unknown): unknown {
    const { store } = this.location
    if (error instanceof Error && !('store' in error) && Reflect.set(error, 'store', store)) {
      Reflect.set(error, 'message', `${error.message} [store ${store}]`)
    }
    return error
  }

  /** Sets the code that distinguishes a failed store read from an invalid input record. Keeps a user-defined code. */
  private markUnreadable(error: unknown): unknown {
    if (error instanceof SerdeError || (error instanceof Error && !('code' in error))) {
      Reflect.set(error, 'code', 'UNREADABLE_STORE_ENTRY')
    }
    return this.addStoreName(error)
  }

  private checkBytes(bytes: unknown, part: string, maxBytes: number): void {
    if (!ArrayBuffer.isView(bytes))
      throw this.createArgumentError(`The ${part} serde must return bytes, not ${typeof bytes}.`)
    if (bytes.byteLength > maxBytes) throw this.createSizeError(bytes, part, maxBytes)
  }

  private createSizeError({ byteLength }: ArrayBufferView, part: string, maxBytes: number): StoreError {
    return this.createArgumentError(
      `The serialized ${part} has ${byteLength} bytes, which exceeds the maximum of ${maxBytes}.`,
    )
  }

  private checkWrapped(userValue: unknown): ValueTimestampHeaders<unknown> {
    const { timestamp, headers } = this.valueFormat
    const wrapped = userValue as ValueTimestampHeaders<unknown>
    if (
      typeof userValue !== 'object' ||
      !('value' in wrapped) ||
      (headers && !(wrapped.headers instanceof RecordHeaders))
    ) {
      const fields = `value${timestamp ? ', timestamp' : ''}${headers ? ', headers: RecordHeaders' : ''}`
      throw this.createArgumentError(`A value of this store must have the form { ${fields} }.`)
    }
    return wrapped
  }
}

/** Formats a number as its value and anything else as its type, so that record contents are not disclosed. */
function formatValue(value: unknown): string {
  return typeof value === 'number' ? String(value) : typeof value
}
