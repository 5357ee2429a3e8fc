import { createHash } from 'node:crypto'
import { crc32 } from 'node:zlib'
import { expect, test } from 'vitest'
import { computeChecksum } from '../src/engine/checksum.ts'

test("a row's checksum is zlib's CRC-32 of its key and entry, whatever their lengths", () => {
  const generateBytes = (length) => createHash('shake256', { outputLength: length }).update(`${length}`).digest()
  for (const keyLength of [0, 1, 10, 64, 65, 300]) {
    for (let entryLength = 8; entryLength < 140; entryLength++) {
      const [key, entry] = [generateBytes(keyLength), generateBytes(entryLength)]
      expect(computeChecksum(key, entry)).toBe(crc32(Buffer.concat([key, entry])) | 0)
    }
  }
})
