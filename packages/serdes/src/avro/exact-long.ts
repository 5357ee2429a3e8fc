import avsc from 'avsc'
import { BinaryReader } from './binary-reader.ts'
import { BinaryWriter } from './binary-writer.ts'

const writer = new BinaryWriter()

/** The bytes are valid until the next call, and avsc copies them at once. */
function encode(value: number | bigint): Buffer {
  writer.writeLong(value)
  return writer.takeFrom(0)
}

/** Whether the value is a number or a bigint that a long holds exactly. */
export function isLong(value: unknown): value is number | bigint {
  return typeof value === 'bigint' ? BigInt.asIntN(64, value) === value : Number.isSafeInteger(value)
}

/** A long over all 64 bits. avsc's own stops at 2^53, and silently changes values below −2^52. */
export const exactLong: avsc.Type = avsc.types.LongType.__with(
  {
    fromBuffer: (bytes: Buffer) => new BinaryReader(bytes).readLong(),
    toBuffer: encode,
    fromJSON: (value: number) => value,
    toJSON: (value: number | bigint) => value,
    isValid: isLong,
    compare: (a: number | bigint, b: number | bigint) => (a < b ? -1 : Number(a > b)),
  },
  true,
)
