import { type ErrorPlace, StoreError } from '#common'
import type { PositionRange } from '#core/internal'
import { EMPTY, getPrefixUpperBound, writeSortableTime } from '../format/bytes.ts'
import { encodeTimedKey } from '../format/timed-key.ts'

// Each component starts with a tag above 0 and is self-delimiting, so encoded keys sort like their components.
const FALSE = Buffer.of(1)
const TRUE = Buffer.of(2)
const NUMBER_TAG = 3
const STRING_TAG = Buffer.of(4)

/** Up to this magnitude, the difference between a bigint and the nearest float64 is a safe integer. */
const MAX_BIGINT = 2n ** 104n

/** Encodes the nearest float64, the sign of the rounding error, and that error unless it is 0. */
function encodeNumber(value: number | bigint): Buffer {
  // Adding 0 converts -0 to 0.
  const nearest = Number(value) + 0
  const remainder = typeof value === 'bigint' ? Number(value - BigInt(nearest)) : 0
  const bytes = Buffer.allocUnsafe(remainder === 0 ? 10 : 18)
  bytes[0] = NUMBER_TAG
  bytes.writeDoubleBE(nearest, 1)
  if (nearest >= 0) bytes[1]! ^= 0x80
  else for (let offset = 1; offset < 9; offset++) bytes[offset]! ^= 0xff
  bytes[9] = 1 + Math.sign(remainder)
  if (remainder !== 0) writeSortableTime(bytes, 10, remainder)
  return bytes
}

function encodePart(part: unknown, index: string, location: ErrorPlace): Buffer {
  if (typeof part === 'string') return Buffer.concat([STRING_TAG, encodeTimedKey(Buffer.from(part), 0)])
  if (typeof part === 'boolean') return part ? TRUE : FALSE
  if (typeof part === 'number' && !Number.isNaN(part)) return encodeNumber(part)
  if (typeof part === 'bigint' && part >= -MAX_BIGINT && part <= MAX_BIGINT) return encodeNumber(part)
  throw new StoreError(
    'INVALID_STORE_ARGUMENT',
    `A key of index "${index}" must be a string, a boolean, a number other than NaN, a bigint of up to 104 bits, or ` +
      `an array of those. It contains an invalid ${part === null ? 'null' : typeof part}.`,
    location,
  )
}

/**
 * Encodes an index key, preserving its order. A single component is encoded like a tuple of one.
 *
 * @throws StoreError if `key` is not an `IndexKey`.
 */
export function encodeIndexKey(key: unknown, index: string, location: ErrorPlace): Buffer {
  if (!Array.isArray(key)) return encodePart(key, index, location)
  return Buffer.concat(Array.from(key, (part) => encodePart(part, index, location)))
}

/** Returns the positions of the index keys from `low` to `high` and their extensions. A nullish bound is unbounded. */
export function encodeIndexRange(low: unknown, high: unknown, index: string, location: ErrorPlace): PositionRange {
  const [from, last] = [low, high].map((key) =>
    key === null || key === undefined ? EMPTY : encodeIndexKey(key, index, location),
  )
  return { from: from!, to: getPrefixUpperBound(last!) }
}
