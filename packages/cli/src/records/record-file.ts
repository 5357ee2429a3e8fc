import { createHash } from 'node:crypto'
import { appendFileSync, closeSync, fstatSync, openSync, readSync, writeFileSync } from 'node:fs'
import { PREFIX_BYTES, packRecord, readRecordLength, unpackRecord } from '#core/internal'
import type { RawRecord } from '#kafka'
import { createFileError } from '../errors.ts'

const BLOCK_BYTES = 128 * 1024

/** The size and checksum of a complete record file. */
export interface RecordFileSummary {
  readonly recordCount: number
  readonly bytes: number
  /** The SHA-256 of the file, in hex. */
  readonly sha256: string
}

// All writers share one buffer, which is empty between two calls of `append`.
let block = Buffer.allocUnsafeSlow(BLOCK_BYTES)
let blockEnd = 0

function reserveBytes(length: number): { bytes: Buffer; position: number } {
  const position = blockEnd
  blockEnd += length
  if (blockEnd > block.length) block = Buffer.concat([block], 2 * blockEnd)
  return { bytes: block, position }
}

/** Writes a file of records that only its owner can read. It holds no descriptor or buffer, so thousands can coexist. */
export class RecordFileWriter {
  readonly path: string
  private readonly hash = createHash('sha256')
  private recordCount = 0
  private bytes = 0

  /** Creates the file, or truncates it. */
  constructor(path: string) {
    this.path = path
    writeFileSync(path, '', { mode: 0o600 })
  }

  /** Appends a batch with one system call. */
  append(records: readonly RawRecord[]): void {
    if (records.length === 0) return
    blockEnd = 0
    for (const record of records) packRecord(record, reserveBytes)
    const packed = block.subarray(0, blockEnd)
    appendFileSync(this.path, packed)
    this.hash.update(packed)
    this.recordCount += records.length
    this.bytes += packed.length
  }

  /** The number of records so far. */
  get length(): number {
    return this.recordCount
  }

  /** Syncs the file to disk. No `append` may follow. */
  finish(): RecordFileSummary {
    appendFileSync(this.path, '', { flush: true })
    return { recordCount: this.recordCount, bytes: this.bytes, sha256: this.hash.digest('hex') }
  }
}

/** Yields a file's records in batches, which the caller may keep. */
export function* readRecordFile(path: string): Generator<RawRecord[]> {
  const descriptor = openSync(path, 'r')
  try {
    const { size } = fstatSync(descriptor)
    let minBytes = PREFIX_BYTES
    for (let filePosition = 0; filePosition < size;) {
      if (minBytes > size - filePosition || minBytes < PREFIX_BYTES)
        throw createFileError(path, undefined, `the record at byte ${filePosition} is truncated.`)
      const bytes = Buffer.allocUnsafeSlow(Math.max(BLOCK_BYTES, minBytes))
      const end = readSync(descriptor, bytes, 0, bytes.length, filePosition)
      const records: RawRecord[] = []
      let position = 0
      for (;;) {
        minBytes = position + PREFIX_BYTES > end ? PREFIX_BYTES : readRecordLength(bytes, position)
        if (position + minBytes > end || minBytes < PREFIX_BYTES) break
        records.push(unpackRecord(bytes, position))
        position += minBytes
      }
      filePosition += position
      if (records.length > 0) yield records
    }
  } finally {
    closeSync(descriptor)
  }
}
