// The global is a getter, which costs a call on each use.
import { Buffer } from 'node:buffer'
import type { Serde } from '#common'
import { cloneBytes, lending, markZeroCopy, type Room, readInt64, writeInt64 } from '#common'
import { createLengthError, createReadError, createTypeError, createWriteError } from './errors.ts'
import { fitsFloat32, isMalformedUtf8 } from './lossless.ts'

// Up to these lengths, a JavaScript loop is faster than a call to Node's encoder or decoder.
const MAX_INLINE_ENCODE_LENGTH = 32
const MAX_INLINE_DECODE_LENGTH = 20
const LONE_SURROGATE = /\p{Surrogate}/gu
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i

function defineSerde<T>(
  name: string,
  serialize: Serde<T>['serialize'],
  deserialize: Serde<T>['deserialize'],
): Serde<T> {
  return Object.freeze({ serialize, deserialize: markZeroCopy(deserialize), describe: () => ({ name }) })
}

function encodeAscii(text: string, buffers: Room): Buffer | undefined {
  const bytes = buffers.take(text.length)
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index)
    if (unit > 0x7f) return undefined
    bytes[index] = unit
  }
  return bytes
}

function encodeText(text: string, buffers: Room): Buffer {
  const ascii = text.length <= MAX_INLINE_ENCODE_LENGTH ? encodeAscii(text, buffers) : undefined
  if (ascii) return ascii
  const bytes = buffers.encode(text)
  // Equal lengths imply ASCII.
  if (bytes.length === text.length || text.isWellFormed()) return bytes
  throw createWriteError('string', 'it has a lone surrogate. Call toWellFormed() on it, or use Serdes.lossyString')
}

// One array per length, since resizing one costs more than the decoding.
const codeUnits = Array.from({ length: MAX_INLINE_DECODE_LENGTH + 1 }, (_, length) => Array.from({ length }, () => 0))

function decodeUtf8(bytes: Buffer): string {
  const text = bytes.toString()
  if (!isMalformedUtf8(text, bytes)) return text
  throw createReadError('string', 'they are not valid UTF-8. Use Serdes.bytes, or Serdes.lossyString to read U+FFFD')
}

function decodeText(bytes: Buffer): string {
  const units = bytes.length <= MAX_INLINE_DECODE_LENGTH ? codeUnits[bytes.length]! : undefined
  if (units === undefined) return decodeUtf8(bytes)
  for (let index = 0; index < units.length; index++) {
    const unit = bytes[index]!
    if (unit > 0x7f) return decodeUtf8(bytes)
    units[index] = unit
  }
  return String.fromCharCode.apply(null, units)
}

function createIntegerError(name: string, range: string, value: unknown): Error {
  if (typeof value !== 'number') return createTypeError(name, 'a number', value)
  return createWriteError(name, Number.isInteger(value) ? `it is outside ${range}` : 'it is not an integer')
}

function createIntegerSerde(name: string, size: number): Serde<number> {
  const limit = 2 ** (size * 8 - 1)
  return defineSerde(
    name,
    lending((value, buffers) => {
      if (!Number.isInteger(value) || value < -limit || value >= limit) {
        throw createIntegerError(name, `${-limit} to ${limit - 1}`, value)
      }
      const bytes = buffers.take(size)
      bytes.writeIntBE(value, 0, size)
      return bytes
    }),
    (bytes) => {
      if (bytes.length !== size) throw createLengthError(name, size, bytes)
      return bytes.readIntBE(0, size)
    },
  )
}

function createFloatSerde(name: 'float' | 'double', canonicalNaN: string): Serde<number> {
  const size = canonicalNaN.length / 2
  return defineSerde(
    name,
    lending((value, buffers) => {
      if (typeof value !== 'number') throw createTypeError(name, 'a number', value)
      if (Number.isNaN(value)) return Buffer.from(canonicalNaN, 'hex')
      if (size === 4 && !fitsFloat32(value)) {
        throw createWriteError(name, 'it does not fit a 32-bit float. Use Serdes.double, or round it with Math.fround')
      }
      const bytes = buffers.take(size)
      if (size === 8) bytes.writeDoubleBE(value)
      else bytes.writeFloatBE(value)
      return bytes
    }),
    (bytes) => {
      if (bytes.length !== size) throw createLengthError(name, size, bytes)
      return size === 8 ? bytes.readDoubleBE() : bytes.readFloatBE()
    },
  )
}

export const stringSerde: Serde<string> = defineSerde(
  'string',
  lending((value, buffers) => {
    if (typeof value !== 'string') throw createTypeError('string', 'a string', value)
    return encodeText(value, buffers)
  }),
  decodeText,
)

// Described as `string`, so that changing from one to the other is a safe upgrade.
export const lossyStringSerde: Serde<string> = defineSerde(
  'string',
  lending((value, buffers) => {
    if (typeof value !== 'string') throw createTypeError('string', 'a string', value)
    // Java encodes a lone surrogate as "?", and a key must hash to the same partition as in Java.
    return encodeText(value.replace(LONE_SURROGATE, '?'), buffers)
  }),
  (bytes) => bytes.toString(),
)

export const shortSerde: Serde<number> = createIntegerSerde('short', 2)
export const integerSerde: Serde<number> = createIntegerSerde('integer', 4)
export const floatSerde: Serde<number> = createFloatSerde('float', '7fc00000')
export const doubleSerde: Serde<number> = createFloatSerde('double', '7ff8000000000000')

const SAFE_RANGE = '±(2^53 − 1), where a number is exact; use Serdes.bigint, which has the same bytes'

export const longSerde: Serde<number> = defineSerde(
  'long',
  lending((value, buffers) => {
    if (!Number.isSafeInteger(value)) throw createIntegerError('long', SAFE_RANGE, value)
    const bytes = buffers.take(8)
    writeInt64(bytes, 0, value)
    return bytes
  }),
  (bytes) => {
    if (bytes.length !== 8) throw createLengthError('long', 8, bytes)
    const value = readInt64(bytes, 0)
    if (!Number.isSafeInteger(value)) throw createReadError('long', `the value is outside ${SAFE_RANGE}`)
    return value
  },
)

// Described as `long`: the bytes are the same, so changing from one to the other is a safe upgrade.
export const bigintSerde: Serde<bigint> = defineSerde(
  'long',
  lending((value, buffers) => {
    if (typeof value !== 'bigint') throw createTypeError('bigint', 'a bigint', value)
    if (BigInt.asIntN(64, value) !== value) throw createWriteError('bigint', 'it does not fit a signed 64-bit integer')
    const bytes = buffers.take(8)
    bytes.writeBigInt64BE(value)
    return bytes
  }),
  (bytes) => {
    if (bytes.length !== 8) throw createLengthError('bigint', 8, bytes)
    return bytes.readBigInt64BE()
  },
)

export const booleanSerde: Serde<boolean> = defineSerde(
  'boolean',
  lending((value, buffers) => {
    if (typeof value !== 'boolean') throw createTypeError('boolean', 'a boolean', value)
    return buffers.take(1).fill(value ? 1 : 0)
  }),
  (bytes) => {
    if (bytes.length !== 1) throw createLengthError('boolean', 1, bytes)
    if (bytes[0]! > 1) throw createReadError('boolean', 'the byte is neither 0 nor 1')
    return bytes[0] === 1
  },
)

export const uuidSerde: Serde<string> = defineSerde(
  'uuid',
  lending((value, buffers) => {
    if (typeof value !== 'string') throw createTypeError('uuid', 'a string', value)
    if (!UUID.test(value)) throw createWriteError('uuid', 'it is not 8-4-4-4-12 hexadecimal digits')
    return encodeText(value.toLowerCase(), buffers)
  }),
  (bytes) => {
    if (bytes.length !== 36) throw createLengthError('uuid', 36, bytes)
    const text = bytes.toString('latin1')
    if (!UUID.test(text)) throw createReadError('uuid', 'they are not 8-4-4-4-12 hexadecimal digits')
    return text.toLowerCase()
  },
)

export const voidSerde: Serde<null> = defineSerde<null>(
  'void',
  (value) => {
    if (value !== null && value !== undefined) throw createTypeError('void', 'only null', value)
    return null
  },
  (bytes) => {
    throw createReadError('void', `it reads only null, but got ${bytes.length} bytes`)
  },
)

function requireBytes(value: Uint8Array): Buffer {
  if (Buffer.isBuffer(value)) return value
  // Not instanceof, which fails across realms such as Jest's.
  if (!ArrayBuffer.isView(value) || value.BYTES_PER_ELEMENT !== 1) {
    throw createTypeError('bytes', 'a Buffer or a Uint8Array', value)
  }
  // The elements of an Int8Array would hash differently.
  return cloneBytes(value)
}

// Both directions copy: the caller retains the value that it writes, and a store reuses its read buffer.
export const bytesSerde: Serde<Buffer> = defineSerde<Buffer>(
  'bytes',
  lending(requireBytes, (value) => cloneBytes(requireBytes(value))),
  cloneBytes,
)
