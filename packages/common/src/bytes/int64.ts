const TWO_TO_32 = 2 ** 32

/** Writes a safe integer as a big-endian int64, without a BigInt. */
export function writeInt64(target: Uint8Array, offset: number, value: number): void {
  const high = Math.floor(value / TWO_TO_32)
  const low = value | 0
  target[offset] = high >> 24
  target[offset + 1] = high >> 16
  target[offset + 2] = high >> 8
  target[offset + 3] = high
  target[offset + 4] = low >> 24
  target[offset + 5] = low >> 16
  target[offset + 6] = low >> 8
  target[offset + 7] = low
}

/** Reads a big-endian int64. The result is exact if, and only if, it is a safe integer. */
export function readInt64(source: Uint8Array, offset: number): number {
  return readInt32(source, offset) * TWO_TO_32 + (readInt32(source, offset + 4) >>> 0)
}

function readInt32(source: Uint8Array, offset: number): number {
  return (source[offset]! << 24) | (source[offset + 1]! << 16) | (source[offset + 2]! << 8) | source[offset + 3]!
}
