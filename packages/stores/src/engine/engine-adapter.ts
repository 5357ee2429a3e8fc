import { type ErrorPlace, getRedactedMessage, MillraceError, StoreError } from '#common'
import { asBuffer, EMPTY, getSuccessorKey, readSortableTime, writeSortableTime } from '../format/bytes.ts'
import type { Change, Engine, Range, Row } from './engine.ts'
import type { StoreEngine } from './store-engine.ts'

// The first byte of a key identifies its section.
const STATE = 0
const ENTRY = 1
const BY_TIME = 2
const SPILL = 3

const PAGE_ROWS = 256

const encodeEntryKey = (key: Uint8Array): Buffer => Buffer.concat([Buffer.of(ENTRY), key])

function encodeNumberedKey(section: number, sortableNumber: number, rest: Uint8Array = EMPTY): Buffer {
  const key = Buffer.allocUnsafe(9 + rest.length)
  key[0] = section
  writeSortableTime(key, 1, sortableNumber)
  key.set(rest, 9)
  return key
}

/** Prefixes `entry` with `time`, so that the row's time index entry can be found and deleted. */
function toValue(entry: Uint8Array, time: number | null): Buffer {
  return time === null ? Buffer.concat([Buffer.of(0), entry]) : encodeNumberedKey(1, time, entry)
}

function toRow(key: Buffer, value: Uint8Array): Row {
  const bytes = asBuffer(value)
  if (bytes[0] === 0) return { key, entry: bytes.subarray(1), time: null }
  return { key, entry: bytes.subarray(9), time: readSortableTime(bytes, 1) }
}

/** Stores the rows, the time index, the spilled chunks and the state in the single map of a custom engine. */
export class EngineAdapter implements Engine {
  private readonly open: () => StoreEngine
  private readonly location: ErrorPlace
  private openedEngine: StoreEngine | undefined

  constructor(open: () => StoreEngine, location: ErrorPlace) {
    this.open = open
    this.location = location
  }

  get(key: Uint8Array): Buffer | null {
    return this.readRow(key)?.entry ?? null
  }

  write(changes: readonly Change[]): number {
    let rowCountDelta = 0
    for (const { key, entry, time } of changes) {
      const existingRow = this.readRow(key)
      const oldTime = existingRow?.time ?? null
      rowCountDelta += (entry === null ? 0 : 1) - (existingRow ? 1 : 0)
      const newTime = entry === null ? null : time
      if (oldTime !== newTime && oldTime !== null) this.map.delete(encodeNumberedKey(BY_TIME, oldTime, key))
      if (oldTime !== newTime && newTime !== null) this.map.put(encodeNumberedKey(BY_TIME, newTime, key), EMPTY)
      if (entry === null) this.map.delete(encodeEntryKey(key))
      else this.map.put(encodeEntryKey(key), toValue(entry, time))
    }
    return rowCountDelta
  }

  scan(range: Range, after: Row | undefined, limit: number): Row[] {
    const rows: Row[] = []
    const { times, reverse } = range
    const from = times ? encodeNumberedKey(BY_TIME, times.fromMs) : encodeEntryKey(range.from)
    const keysEnd = range.to ? encodeEntryKey(range.to) : Buffer.of(ENTRY + 1)
    const to = times ? encodeNumberedKey(BY_TIME, times.toMs + 1) : keysEnd
    const lastKey = after && (times ? encodeNumberedKey(BY_TIME, after.time!, after.key) : encodeEntryKey(after.key))
    for (const [storedKey, value] of this.iteratePairs(from, to, reverse, lastKey, limit)) {
      const key = storedKey.subarray(times ? 9 : 1)
      if (key.compare(range.from) < 0 || (range.to && key.compare(range.to) >= 0)) continue
      if (rows.push(times ? this.readRow(key)! : toRow(key, value)) === limit) break
    }
    return rows
  }

  deleteThrough(timeMs: number, limit: number): number {
    let deletedCount = 0
    while (deletedCount < limit) {
      const { length } = this.takeThrough(timeMs, Math.min(PAGE_ROWS, limit - deletedCount))
      if (length === 0) break
      deletedCount += length
    }
    return deletedCount
  }

  takeThrough(timeMs: number, limit: number): Buffer[] {
    const times = { fromMs: Number.MIN_SAFE_INTEGER, toMs: timeMs }
    const keys = this.scan({ from: EMPTY, to: null, times, reverse: false }, undefined, limit).map(({ key }) => key)
    this.write(keys.map((key) => ({ key, entry: null, time: null })))
    return keys
  }

  count(): number {
    let count = 0
    for (const _ of this.iteratePairs(Buffer.of(ENTRY), Buffer.of(ENTRY + 1), false, undefined, PAGE_ROWS)) count++
    return count
  }

  writeSpill(index: number, chunk: Buffer): void {
    this.map.put(encodeNumberedKey(SPILL, index), Buffer.from(chunk))
  }

  readSpill(index: number): Buffer {
    return Buffer.from(this.map.get(encodeNumberedKey(SPILL, index))!)
  }

  deleteSpill(index: number): void {
    this.map.delete(encodeNumberedKey(SPILL, index))
  }

  readState(): string | undefined {
    const state = this.map.get(Buffer.of(STATE))
    return state ? asBuffer(state).toString() : undefined
  }

  commit(state: string): void {
    this.map.put(Buffer.of(STATE), Buffer.from(state))
    this.map.commit()
  }

  rollback(): void {
    this.map.rollback()
  }

  wipe(): void {
    this.map.wipe()
  }

  setCacheSize(): number {
    return 0
  }

  getDiskBytes(): number {
    return this.openedEngine?.diskBytes?.() ?? 0
  }

  translateError(thrown: unknown): Error {
    if (thrown instanceof MillraceError) return thrown
    const details = { ...this.location, cause: thrown }
    return new StoreError('STORE_FAILED', `The store's custom engine failed: ${getRedactedMessage(thrown)}`, details)
  }

  close(): void {
    this.openedEngine?.close()
  }

  private get map(): StoreEngine {
    this.openedEngine ??= this.open()
    return this.openedEngine
  }

  private readRow(key: Uint8Array): Row | undefined {
    const value = this.map.get(encodeEntryKey(key))
    return value ? toRow(asBuffer(key), value) : undefined
  }

  /** Yields the pairs in a range that follow `last`. Each page is copied, because the engine may reuse its buffers. */
  private *iteratePairs(
    from: Buffer,
    to: Buffer,
    reverse: boolean,
    lastKey: Buffer | undefined,
    limit: number,
  ): Generator<[Buffer, Buffer]> {
    for (let cursorKey = lastKey; ;) {
      const range = {
        from: cursorKey && !reverse ? getSuccessorKey(cursorKey) : from,
        to: cursorKey && reverse ? cursorKey : to,
      }
      if (range.from.compare(range.to) >= 0) return
      const pairs = this.map.scan({ ...range, reverse, limit })
      const page = Array.from(pairs, ([key, value]): [Buffer, Buffer] => [Buffer.from(key), Buffer.from(value)])
      yield* page
      if (page.length < limit) return
      cursorKey = page.at(-1)![0]
    }
  }
}
