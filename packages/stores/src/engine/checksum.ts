import { crc32 } from 'node:zlib'

/** Up to this length, a loop is faster than the call into zlib. */
const SHORT_BYTES = 128

/** Four CRC-32 lookup tables, computed with zlib. Table `n` is for a byte that `n` more bytes follow. */
const CRC_TABLES = Int32Array.from({ length: 1024 }, (_, index) => {
  const bytes = Uint8Array.of(index & 0xff, 0, 0, 0).subarray(0, 1 + (index >> 8))
  return ~crc32(bytes, 0xffffffff)
})

function updateCrc(crc: number, bytes: Uint8Array, start = 0, length = bytes.length): number {
  const end = start + length
  if (length > SHORT_BYTES) return crc32(length === bytes.length ? bytes : bytes.subarray(start, end), crc >>> 0) | 0
  let state = ~crc
  let offset = start
  for (; offset + 4 <= end; offset += 4) {
    state =
      CRC_TABLES[768 + ((state ^ bytes[offset]!) & 0xff)]! ^
      CRC_TABLES[512 + (((state >>> 8) ^ bytes[offset + 1]!) & 0xff)]! ^
      CRC_TABLES[256 + (((state >>> 16) ^ bytes[offset + 2]!) & 0xff)]! ^
      CRC_TABLES[(state >>> 24) ^ bytes[offset + 3]!]!
  }
  for (; offset < end; offset++) state = CRC_TABLES[(state ^ bytes[offset]!) & 0xff]! ^ (state >>> 8)
  return ~state
}

/** The CRC-32 of a row's key followed by its entry, as a signed number. */
export function computeChecksum(key: Uint8Array, entry: Uint8Array): number {
  return updateCrc(updateCrc(0, key), entry)
}

const timeBytes = new Uint8Array(8)
const timeView = new DataView(timeBytes.buffer)

/** Continues `keyCrc` with `time` as a float64, unless it is null, and returns the low 15 bits. */
function finishKeyChecksum(keyCrc: number, time: number | null): number {
  if (time === null) return keyCrc & 0x7fff
  // Adding 0 turns -0 into 0, as SQLite does.
  timeView.setFloat64(0, time + 0)
  return updateCrc(keyCrc, timeBytes) & 0x7fff
}

/** The checksum of a row's key and time, which can be verified without reading the entry. */
export function computeKeyChecksum(key: Uint8Array, time: number | null): number {
  return finishKeyChecksum(updateCrc(0, key), time)
}

/** Like `computeRowChecksum`, for a row without a time whose key starts at `keyStart` and is followed by its entry. */
export function computePackedRowChecksum(
  bytes: Buffer,
  keyStart: number,
  keyLength: number,
  entryLength: number,
): number {
  const keyCrc = updateCrc(0, bytes, keyStart, keyLength)
  return finishKeyChecksum(keyCrc, null) * 2 ** 32 + (updateCrc(keyCrc, bytes, keyStart + keyLength, entryLength) >>> 0)
}

/** The key checksum, followed by the 32 bits of `computeChecksum`. It fits SQLite's 6-byte integers. */
export function computeRowChecksum(key: Uint8Array, entry: Uint8Array, time: number | null): number {
  const keyCrc = updateCrc(0, key)
  return finishKeyChecksum(keyCrc, time) * 2 ** 32 + (updateCrc(keyCrc, entry) >>> 0)
}
