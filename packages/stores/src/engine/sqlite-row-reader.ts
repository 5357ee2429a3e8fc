import { createBufferView, ScratchBuffer } from '#common'
import { EMPTY, getSuccessorKey } from '../format/bytes.ts'
import { computeChecksum, computeKeyChecksum, computeRowChecksum } from './checksum.ts'
import { getRowBytes, MAX_PAGE_BYTES, type Row } from './engine.ts'
import type { SqliteConnection } from './sqlite-connection.ts'
import { createCorruptionError, type SqliteFile } from './sqlite-file.ts'
import { KEY_NEIGHBORS, LIST_KEYS, type ScanSql } from './sqlite-statements.ts'

const KEYS_PER_BATCH = 256
const COMMA = 0x2c
const ZERO = 0x30
/** Up to this number of digits, an integer is exact in a double. */
const MAX_EXACT_DIGITS = 15

const rowScratch = new ScratchBuffer()

/** Returns the key of a row text in a reused buffer, or undefined if the key or time does not match its checksum. */
function parseRowText(text: string): Buffer | undefined {
  const timeStart = text.indexOf(',') + 1
  const hexStart = text.indexOf(',', timeStart) + 1
  const time = hexStart === timeStart + 1 ? null : Number(text.slice(timeStart, hexStart - 1))
  const key = rowScratch.take((text.length - hexStart) >> 1)
  key.write(text.slice(hexStart), 'hex')
  return timeStart > 1 && computeKeyChecksum(key, time) === Number(text.slice(0, timeStart - 1)) ? key : undefined
}

/**
 * Reads and verifies rows. SQLite detects corrupted page structures, but not corrupted row contents. The addon's Buffers
 * and arrays cost more than SQLite's work for a scanned row, so a scan returns one blob, which is parsed here.
 */
export class SqliteRowReader {
  private readonly connection: SqliteConnection
  private readonly file: SqliteFile
  /** The offset in the page that is being parsed. */
  private position = 0

  constructor(connection: SqliteConnection, file: SqliteFile) {
    this.connection = connection
    this.file = file
  }

  /** Runs a scan. It loads no further large entry once the page has `MAX_PAGE_BYTES`. */
  readRows(sql: ScanSql, parameters: readonly unknown[]): Row[] {
    try {
      return this.parsePage((this.connection.queryScalar(sql.page, ...parameters) as Buffer | null) ?? EMPTY)
    } catch (error) {
      // Only hundreds of very long keys make a page exceed SQLite's limit for a blob.
      if ((error as { code?: unknown }).code !== 'SQLITE_TOOBIG') throw error
      const packedRows = this.connection
        .prepareStatement(sql.rows)
        .pluck()
        .all(...parameters) as Buffer[]
      return this.parsePage(Buffer.concat(packedRows))
    }
  }

  /** Verifies the columns of a lookup. A text in `entry` refers to a row in `large_entries`. */
  readEntry(key: Uint8Array, entry: unknown, time: number | null, crc: number): Buffer {
    const isReference = typeof entry === 'string'
    const bytes = isReference ? Buffer.from(entry) : entry
    if (!Buffer.isBuffer(bytes)) throw this.createChecksumError()
    return this.verifyEntry(key, bytes, time, crc, isReference)
  }

  private readLargeEntry(key: Uint8Array, reference: string): Buffer {
    const [id, entryCrc] = reference.split(',').map(Number)
    return this.verifyBlob(
      key,
      this.connection.queryScalar('SELECT entry FROM large_entries WHERE id = ?', id),
      entryCrc,
    )
  }

  /** Checks `crc` and returns `blob`, which is a large entry or a spilled chunk. */
  verifyBlob(key: Uint8Array, blob: unknown, crc: unknown): Buffer {
    if (Buffer.isBuffer(blob) && computeChecksum(key, blob) === crc) return blob
    throw this.createChecksumError()
  }

  /** A row with a corrupted key or time misleads a b-tree search or ends a scan, and is then adjacent to the result. */
  verifyNeighbors(sql: string, ...positions: unknown[]): void {
    if (this.file.path === undefined) return
    for (const text of (this.connection.queryScalar(sql, ...positions) as string).split(';'))
      if (text !== '') this.readKey(text)
  }

  scanKeys(from: Buffer, consume: (key: Uint8Array) => void): Buffer | undefined {
    this.verifyNeighbors(KEY_NEIGHBORS, from, from)
    const texts = this.connection.prepareStatement(LIST_KEYS).pluck().all(from, KEYS_PER_BATCH) as string[]
    for (const text of texts) consume(this.readKey(text))
    return texts.length < KEYS_PER_BATCH ? undefined : getSuccessorKey(this.readKey(texts.at(-1)!))
  }

  private readKey(rowText: string): Buffer {
    const key = parseRowText(rowText)
    if (key) return key
    throw this.createChecksumError()
  }

  private createChecksumError(): Error {
    return createCorruptionError('a row does not match its checksum', this.file.location)
  }

  /** Returns views of the rows in `page`. It parses no further row once they have `MAX_PAGE_BYTES`. */
  private parsePage(page: Buffer): Row[] {
    const { buffer, byteOffset } = page
    const rows: Row[] = []
    this.position = 0
    for (let pageBytes = 0; this.position < page.length && pageBytes < MAX_PAGE_BYTES;) {
      const crc = this.readNumber(page)
      const time = this.readNumber(page)
      const entryLength = this.readNumber(page) ?? Number.NaN
      const keyLength = this.readNumber(page) ?? Number.NaN
      const keyStart = byteOffset + this.position
      this.position += keyLength + Math.abs(entryLength)
      if (!(keyLength >= 0 && this.position <= page.length)) throw this.createChecksumError()
      const key = createBufferView(buffer, keyStart, keyLength)
      const entry = createBufferView(buffer, keyStart + keyLength, Math.abs(entryLength))
      const row = { key, entry: this.verifyEntry(key, entry, time, crc, entryLength < 0), time }
      rows.push(row)
      pageBytes += getRowBytes(row)
    }
    return rows
  }

  /** Checks `crc`, and returns `entry` or the large entry that it refers to. */
  private verifyEntry(
    key: Uint8Array,
    entry: Buffer,
    time: number | null,
    crc: number | null,
    isReference: boolean,
  ): Buffer {
    if (computeRowChecksum(key, entry, time) !== crc) throw this.createChecksumError()
    return isReference ? this.readLargeEntry(key, entry.toString()) : entry
  }

  /** Reads a field and its comma. An empty field is null. */
  private readNumber(page: Buffer): number | null {
    const start = this.position
    let value = 0
    let end = start
    for (let digit = page[end]! - ZERO; digit >= 0 && digit <= 9; digit = page[++end]! - ZERO)
      value = value * 10 + digit
    if (page[end] !== COMMA || end - start > MAX_EXACT_DIGITS) {
      end = page.indexOf(COMMA, end)
      value = Number(page.toString('latin1', start, end))
    }
    if (end < 0 || Number.isNaN(value)) throw this.createChecksumError()
    this.position = end + 1
    return end === start ? null : value
  }
}
