// Writes the format that SQLite specifies in "Database File Format", and keeps stable across releases.
import { closeSync, fdatasyncSync, openSync, writeSync } from 'node:fs'
import { copyRange, createDataView, removeWithoutBlocking } from '#common'
import { computePackedRowChecksum } from './checksum.ts'
import { openDatabase, PAGE_BYTES, type SqliteFile } from './sqlite-file.ts'

// Offsets in the database header.
const WRITE_AND_READ_VERSIONS = 18
const PAGE_COUNT = 28
const WAL_VERSIONS = 0x0202

// A table without a rowid is an index b-tree. These are its page types, and the offsets in a page header.
const INTERIOR_PAGE = 2
const LEAF_PAGE = 10
const CELL_COUNT = 3
const CONTENT_START = 5
const RIGHT_CHILD = 8
const CHILD_BYTES = 4

// The serial types in a record header.
const NULL_TYPE = 0
const INT48_TYPE = 5
const EMPTY_BLOB_TYPE = 12

// With incremental vacuum, page 2 and every 820th page after it hold the parent of each of the pages in between.
const FIRST_POINTER_MAP_PAGE = 2
const POINTER_BYTES = 5
const POINTER_MAP_INTERVAL = Math.floor(PAGE_BYTES / POINTER_BYTES) + 1
const CHILD_PAGE_POINTER = 5
/** SQLite never uses the page at 1 GiB. With this page size it is no pointer map page. */
const LOCK_BYTE_PAGE = 2 ** 30 / PAGE_BYTES + 1

/** Left free in each page, so that the first insert does not split it. */
const FREE_BYTES_PER_PAGE = 256
const PAGES_PER_WRITE = 64
/** Limits the time for which one sync blocks. */
const PAGES_PER_SYNC = 4096

const isPointerMapPage = (pageNumber: number): boolean =>
  (pageNumber - FIRST_POINTER_MAP_PAGE) % POINTER_MAP_INTERVAL === 0

/** Returns the length of the varint of a `value` below 2^14. */
const getVarintLength = (value: number): number => (value < 0x80 ? 1 : 2)

/** Writes a `value` below 2^14, and returns the offset after it. */
function writeVarint(bytes: Buffer, offset: number, value: number): number {
  if (value < 0x80) {
    bytes[offset] = value
    return offset + 1
  }
  bytes[offset] = 0x80 | (value >> 7)
  bytes[offset + 1] = value & 0x7f
  return offset + 2
}

/** The rightmost page of one level of the b-tree. Cells grow from its end, and their offsets from its header. */
class OpenPage {
  readonly bytes = Buffer.alloc(PAGE_BYTES)
  readonly view = createDataView(this.bytes)
  readonly isLeaf: boolean
  private readonly headerBytes: number
  private cellCount = 0
  private contentStart = PAGE_BYTES

  constructor(isLeaf: boolean) {
    this.isLeaf = isLeaf
    this.headerBytes = isLeaf ? RIGHT_CHILD : RIGHT_CHILD + CHILD_BYTES
  }

  hasRoom(cellBytes: number): boolean {
    return this.headerBytes + 2 * (this.cellCount + 1) + FREE_BYTES_PER_PAGE <= this.contentStart - cellBytes
  }

  /** Returns the offset of a new last cell. */
  allocateCell(cellBytes: number): number {
    this.contentStart -= cellBytes
    this.view.setUint16(this.headerBytes + 2 * this.cellCount++, this.contentStart)
    return this.contentStart
  }

  /** Removes the last of at least two cells, and returns a copy of it. */
  removeLastCell(): Buffer {
    const start = this.contentStart
    this.contentStart = this.getCellOffset(--this.cellCount - 1)
    return Buffer.from(this.bytes.subarray(start, this.contentStart))
  }

  /** Completes the header, empties the page for its next use, and returns the page numbers of its children. */
  seal(rightChild: number): number[] {
    const { view, cellCount } = this
    view.setUint8(0, this.isLeaf ? LEAF_PAGE : INTERIOR_PAGE)
    view.setUint16(CELL_COUNT, cellCount)
    view.setUint16(CONTENT_START, this.contentStart)
    this.bytes.fill(0, this.headerBytes + 2 * cellCount, this.contentStart)
    this.cellCount = 0
    this.contentStart = PAGE_BYTES
    if (this.isLeaf) return []
    view.setUint32(RIGHT_CHILD, rightChild)
    return [...Array.from({ length: cellCount }, (_, index) => view.getUint32(this.getCellOffset(index))), rightChild]
  }

  private getCellOffset(index: number): number {
    return this.view.getUint16(this.headerBytes + 2 * index)
  }
}

/**
 * Builds a store file from rows in key order, bottom-up and sequentially. That is several times as quick as inserts, and
 * needs no write-ahead log. The file has no state row.
 */
export class SqliteFileBuilder {
  private readonly path: string
  /** An empty database, which SQLite has created. */
  private readonly template: Buffer
  private readonly rootPage: number
  private descriptor: number | undefined
  /** The leaf comes first. */
  private readonly levels = [new OpenPage(true)]
  private readonly pointerMaps: Buffer[]
  /** The pages after the first `writtenPageCount`. */
  private readonly pendingPages = Buffer.alloc(PAGES_PER_WRITE * PAGE_BYTES)
  private writtenPageCount: number
  private pageCount: number

  constructor(path: string, file: SqliteFile) {
    this.path = path
    const database = openDatabase({ ...file, path: undefined })
    try {
      this.template = database.serialize()
      this.rootPage = database
        .prepare("SELECT rootpage FROM sqlite_schema WHERE name = 'entries'")
        .pluck()
        .get() as number
    } finally {
      database.close()
    }
    this.pointerMaps = [this.template.subarray(PAGE_BYTES, 2 * PAGE_BYTES)]
    this.pageCount = this.template.length / PAGE_BYTES
    this.writtenPageCount = this.pageCount
    this.descriptor = openSync(path, 'w', 0o600)
  }

  /** Adds a row without a time. Its entry follows its key, and both have at most `MAX_INLINE_BYTES` together. */
  addRow(source: Buffer, sourceView: DataView, keyStart: number, keyLength: number, entryLength: number): void {
    const keyType = EMPTY_BLOB_TYPE + 2 * keyLength
    const entryType = EMPTY_BLOB_TYPE + 2 * entryLength
    const headerBytes = 3 + getVarintLength(keyType) + getVarintLength(entryType)
    const recordBytes = headerBytes + keyLength + entryLength + 6
    const { bytes, view } = this.levels[0]!
    let offset = this.allocateCell(0, getVarintLength(recordBytes) + recordBytes)
    offset = writeVarint(bytes, offset, recordBytes)
    bytes[offset++] = headerBytes
    offset = writeVarint(bytes, offset, keyType)
    offset = writeVarint(bytes, offset, entryType)
    bytes[offset++] = NULL_TYPE
    bytes[offset++] = INT48_TYPE
    copyRange(view, offset, sourceView, keyStart, keyLength + entryLength)
    offset += keyLength + entryLength
    const checksum = computePackedRowChecksum(source, keyStart, keyLength, entryLength)
    view.setUint16(offset, checksum / 2 ** 32)
    view.setUint32(offset + 2, checksum)
  }

  /** Completes the file, syncs it and closes it. */
  finish(): void {
    const root = this.levels.at(-1)!
    let rightChild = 0
    for (const page of this.levels.slice(0, -1)) rightChild = this.appendPage(page, rightChild)
    this.writePendingPages()
    this.setParent(root.seal(rightChild), this.rootPage)
    root.bytes.copy(this.template, (this.rootPage - 1) * PAGE_BYTES)
    this.template.writeUInt16BE(WAL_VERSIONS, WRITE_AND_READ_VERSIONS)
    this.template.writeUInt32BE(this.pageCount, PAGE_COUNT)
    this.writePages(this.template, 1)
    for (const [index, pointerMap] of this.pointerMaps.entries())
      this.writePages(pointerMap, FIRST_POINTER_MAP_PAGE + index * POINTER_MAP_INTERVAL)
    fdatasyncSync(this.descriptor!)
    this.closeFile()
  }

  /** Deletes the file. */
  discard(): void {
    this.closeFile()
    removeWithoutBlocking(this.path)
  }

  /** Returns the offset of a new cell in the open page of `level`. */
  private allocateCell(level: number, cellBytes: number): number {
    const page = this.levels[level]!
    if (!page.hasRoom(cellBytes)) this.closePage(level)
    return page.allocateCell(cellBytes)
  }

  /** Writes a full page. Its last row becomes the divider in its parent, so that no page ends up without a cell. */
  private closePage(level: number): void {
    const page = this.levels[level]!
    const cell = page.removeLastCell()
    const divider = page.isLeaf ? cell : cell.subarray(CHILD_BYTES)
    const pageNumber = this.appendPage(page, page.isLeaf ? 0 : cell.readUInt32BE(0))
    this.levels[level + 1] ??= new OpenPage(false)
    const parent = this.levels[level + 1]!
    const offset = this.allocateCell(level + 1, CHILD_BYTES + divider.length)
    parent.view.setUint32(offset, pageNumber)
    parent.bytes.set(divider, offset + CHILD_BYTES)
  }

  /** Returns the page's number. */
  private appendPage(page: OpenPage, rightChild: number): number {
    do {
      if (this.pageCount - this.writtenPageCount === PAGES_PER_WRITE) this.writePendingPages()
      if (isPointerMapPage(++this.pageCount)) this.pointerMaps.push(Buffer.alloc(PAGE_BYTES))
    } while (isPointerMapPage(this.pageCount) || this.pageCount === LOCK_BYTE_PAGE)
    this.setParent(page.seal(rightChild), this.pageCount)
    this.pendingPages.set(page.bytes, (this.pageCount - this.writtenPageCount - 1) * PAGE_BYTES)
    return this.pageCount
  }

  private setParent(children: readonly number[], parent: number): void {
    for (const child of children) {
      const distance = child - FIRST_POINTER_MAP_PAGE
      const pointerMap = this.pointerMaps[Math.floor(distance / POINTER_MAP_INTERVAL)]!
      const offset = ((distance % POINTER_MAP_INTERVAL) - 1) * POINTER_BYTES
      pointerMap[offset] = CHILD_PAGE_POINTER
      pointerMap.writeUInt32BE(parent, offset + 1)
    }
  }

  private writePendingPages(): void {
    const pendingCount = this.pageCount - this.writtenPageCount
    this.writePages(this.pendingPages.subarray(0, pendingCount * PAGE_BYTES), this.writtenPageCount + 1)
    this.writtenPageCount = this.pageCount
    if (this.pageCount % PAGES_PER_SYNC < pendingCount && this.pageCount >= PAGES_PER_SYNC)
      fdatasyncSync(this.descriptor!)
  }

  private writePages(pages: Buffer, firstPageNumber: number): void {
    const position = (firstPageNumber - 1) * PAGE_BYTES
    for (let offset = 0; offset < pages.length;)
      offset += writeSync(this.descriptor!, pages, offset, pages.length - offset, position + offset)
  }

  private closeFile(): void {
    const { descriptor } = this
    this.descriptor = undefined
    if (descriptor !== undefined) closeSync(descriptor)
  }
}
