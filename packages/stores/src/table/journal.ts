import { copyInto } from '#common'
import { EMPTY } from '../format/bytes.ts'
import type { GuardedEngine } from './guarded-engine.ts'

const HEADER_BYTES = 8

/** An ordered buffer of pending changelog writes outside the cache. It spills to the engine above its memory limit. */
export class Journal {
  /** The total size of the writes, including spilled chunks. */
  bytes = 0
  private readonly engine: GuardedEngine
  private chunk = EMPTY
  private end = 0
  private spilledChunks = 0

  constructor(engine: GuardedEngine) {
    this.engine = engine
  }

  append(key: Uint8Array, entry: Uint8Array, limitBytes: number): void {
    const size = HEADER_BYTES + key.length + entry.length
    if (this.end > 0 && this.end + size > limitBytes) this.spill()
    if (this.end + size > this.chunk.length) {
      const resizedChunk = Buffer.allocUnsafeSlow(
        Math.max(this.end + size, Math.min(limitBytes, this.chunk.length * 2)),
      )
      this.chunk.copy(resizedChunk, 0, 0, this.end)
      this.chunk = resizedChunk
    }
    this.chunk.writeUInt32BE(key.length, this.end)
    this.chunk.writeUInt32BE(entry.length, this.end + 4)
    copyInto(this.chunk, this.end + HEADER_BYTES, key)
    copyInto(this.chunk, this.end + HEADER_BYTES + key.length, entry)
    this.end += size
    this.bytes += size
  }

  /** Passes each write to `consume` as zero-copy views. */
  forEach(consume: (key: Buffer, entry: Buffer) => void): void {
    for (let index = 0; index < this.spilledChunks; index++) {
      const chunk = this.engine.runGuarded((engine) => engine.readSpill(index))
      readChunk(chunk, chunk.length, consume)
    }
    readChunk(this.chunk, this.end, consume)
  }

  clear(limitBytes: number): void {
    for (let index = 0; index < this.spilledChunks; index++)
      this.engine.runGuarded((engine) => engine.deleteSpill(index))
    if (this.chunk.length > limitBytes) this.chunk = EMPTY
    this.spilledChunks = 0
    this.end = 0
    this.bytes = 0
  }

  private spill(): void {
    this.engine.runGuarded((engine) => engine.writeSpill(this.spilledChunks, this.chunk.subarray(0, this.end)))
    this.spilledChunks++
    this.end = 0
  }
}

function readChunk(chunk: Buffer, end: number, consume: (key: Buffer, entry: Buffer) => void): void {
  for (let offset = 0; offset < end;) {
    const keyEnd = offset + HEADER_BYTES + chunk.readUInt32BE(offset)
    const entryEnd = keyEnd + chunk.readUInt32BE(offset + 4)
    consume(chunk.subarray(offset + HEADER_BYTES, keyEnd), chunk.subarray(keyEnd, entryEnd))
    offset = entryEnd
  }
}
