import type { Serde, Windowed, WriteInto } from '#common'
import { copyInto, createTransientSerializer, inheritZeroCopy, lending, readInt64, writeInt64 } from '#common'
import {
  createReadError,
  createSerdeConfigError,
  createTypeError,
  createWriteError,
  requireOptions,
  requireSerde,
} from './errors.ts'
import { createDelegatingHooks } from './nested.ts'

/** Options of `Serdes.timeWindowed`. */
export interface TimeWindowedOptions {
  /**
   * Whether to read the keys of a window store's changelog, which end in a sequence number. It does not affect writing.
   */
  readonly changelog?: boolean
}

const TIME_SIZE = 8
const SEQUENCE_SIZE = 4
const INVALID_TIMES_REASON = 'the times of a window must be integers with 0 ≤ start ≤ end < 2^53'

function isWindow(start: number, end: number): boolean {
  return Number.isSafeInteger(start) && Number.isSafeInteger(end) && start >= 0 && end >= start
}

/** Creates a function that writes the inner key's bytes, followed by `suffixSize` uninitialized bytes for the timestamps. */
function createPaddedKeyWriter<K>(name: string, inner: Serde<K>, suffixSize: number): WriteInto<Windowed<K>> {
  const serializeKey = createTransientSerializer(inner)
  return (value, room, context) => {
    if (typeof value !== 'object' || !('key' in value)) throw createTypeError(name, '{ key, start, end }', value)
    if (!isWindow(value.start, value.end)) throw createWriteError(name, INVALID_TIMES_REASON)
    const key = serializeKey(value.key, context)
    if (key === null) throw createWriteError(name, 'the key inside a window cannot be null')
    const bytes = room.take(key.length + suffixSize)
    copyInto(bytes, 0, key)
    return bytes
  }
}

function getInnerKeyBytes(name: string, bytes: Buffer, suffixSize: number): Buffer {
  if (bytes.length < suffixSize)
    throw createReadError(name, `it needs at least ${suffixSize} bytes, but got ${bytes.length}`)
  return bytes.subarray(0, bytes.length - suffixSize)
}

export function createTimeWindowedSerde<K>(
  inner: Serde<K>,
  windowSizeMs: number,
  options: TimeWindowedOptions = {},
): Serde<Windowed<K>> {
  const name = 'timeWindowed'
  requireSerde(inner, 'The first argument of Serdes.timeWindowed')
  requireOptions(options, ['changelog'], 'Serdes.timeWindowed')
  if (!Number.isSafeInteger(windowSizeMs) || windowSizeMs < 0) {
    throw createSerdeConfigError(
      `Serdes.timeWindowed needs a non-negative integer windowSizeMs, not ${String(windowSizeMs)}.`,
    )
  }
  const suffixSize = options.changelog ? TIME_SIZE + SEQUENCE_SIZE : TIME_SIZE
  const writePaddedKey = createPaddedKeyWriter(name, inner, TIME_SIZE)
  return {
    ...createDelegatingHooks(name, inner, (bytes) => [getInnerKeyBytes(name, bytes, suffixSize)]),
    serialize: lending((value, room, context) => {
      const bytes = writePaddedKey(value, room, context)
      writeInt64(bytes, bytes.length - TIME_SIZE, value.start)
      return bytes
    }),
    deserialize: inheritZeroCopy(inner, (bytes, context) => {
      const key = getInnerKeyBytes(name, bytes, suffixSize)
      const start = readInt64(bytes, key.length)
      const end = Math.min(start + windowSizeMs, Number.MAX_SAFE_INTEGER)
      if (!isWindow(start, end)) throw createReadError(name, INVALID_TIMES_REASON)
      return { key: inner.deserialize(key, context), start, end }
    }),
  }
}

export function createSessionWindowedSerde<K>(inner: Serde<K>): Serde<Windowed<K>> {
  const name = 'sessionWindowed'
  requireSerde(inner, 'The argument of Serdes.sessionWindowed')
  const writePaddedKey = createPaddedKeyWriter(name, inner, 2 * TIME_SIZE)
  return {
    ...createDelegatingHooks(name, inner, (bytes) => [getInnerKeyBytes(name, bytes, 2 * TIME_SIZE)]),
    serialize: lending((value, room, context) => {
      const bytes = writePaddedKey(value, room, context)
      writeInt64(bytes, bytes.length - 2 * TIME_SIZE, value.end)
      writeInt64(bytes, bytes.length - TIME_SIZE, value.start)
      return bytes
    }),
    deserialize: inheritZeroCopy(inner, (bytes, context) => {
      const key = getInnerKeyBytes(name, bytes, 2 * TIME_SIZE)
      const end = readInt64(bytes, key.length)
      const start = readInt64(bytes, key.length + TIME_SIZE)
      if (!isWindow(start, end)) throw createReadError(name, INVALID_TIMES_REASON)
      return { key: inner.deserialize(key, context), start, end }
    }),
  }
}
