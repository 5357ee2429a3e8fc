import { markAsUntransferable } from 'node:worker_threads'

// The global is a getter, which costs a call on each use. An import would rename the type in the API report.
const { Buffer } = globalThis

const SCRATCH_BYTES = 1024
const LARGE_SCRATCH_BYTES = 32 * 1024
const MAX_LOOP_COPY_BYTES = 24
const MAX_WORD_COPY_BYTES = 256

type ViewClass = new (memory: ArrayBufferLike, start: number, length: number) => Buffer
const View = (Buffer as unknown as { [Symbol.species]: ViewClass })[Symbol.species]

/** Creates a Buffer view of `memory`, in less than half the time of `subarray` or `Buffer.from`. */
export function createBufferView(memory: ArrayBufferLike, start: number, length: number): Buffer {
  return new View(memory, start, length)
}

/** Copies all of `source`. For a few bytes a loop is faster than a call into the runtime. */
export function copyInto(target: Uint8Array, offset: number, source: Uint8Array): void {
  const length = source.length
  if (length > MAX_LOOP_COPY_BYTES) target.set(source, offset)
  else for (let i = 0; i < length; i++) target[offset + i] = source[i]!
}

/** Returns a DataView of the same bytes. */
export function createDataView(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
}

/** Copies `length` bytes between ranges that do not overlap. For a short range it creates no view. */
export function copyRange(
  target: DataView,
  targetStart: number,
  source: DataView,
  start: number,
  length: number,
): void {
  if (length > MAX_WORD_COPY_BYTES) {
    const range = new Uint8Array(source.buffer, source.byteOffset + start, length)
    new Uint8Array(target.buffer, target.byteOffset + targetStart, length).set(range)
    return
  }
  let index = 0
  for (; index + 4 <= length; index += 4)
    target.setInt32(targetStart + index, source.getInt32(start + index, true), true)
  for (; index < length; index++) target.setUint8(targetStart + index, source.getUint8(start + index))
}

const POOL_BYTES = 32 * 1024
const MAX_POOLED_BYTES = 1024
let pool: ArrayBufferLike = new ArrayBuffer(0)
let poolOffset = POOL_BYTES

/** Like `Buffer.allocUnsafe`, but with a larger pool: allocating and freeing its small pools dominates its cost. */
function allocate(length: number): Buffer {
  if (length === 0 || length > MAX_POOLED_BYTES) return Buffer.allocUnsafe(length)
  if (poolOffset + length > POOL_BYTES) {
    pool = Buffer.allocUnsafeSlow(POOL_BYTES).buffer
    // Transferring one buffer to a worker would detach all other buffers of the pool.
    markAsUntransferable(pool)
    poolOffset = 0
  }
  const bytes = new View(pool, poolOffset, length)
  poolOffset += (length + 7) & ~7
  return bytes
}

/** Copies `bytes`, twice as fast as `Buffer.from`. */
export function cloneBytes(bytes: Uint8Array): Buffer {
  const copy = allocate(bytes.length)
  copy.set(bytes)
  return copy
}

/** A reusable buffer that a serializer writes its bytes into. */
export interface Room {
  /** Returns a buffer of exactly `length` bytes, whose initial contents are arbitrary. */
  take(length: number): Buffer
  /** Returns the text encoded as UTF-8. */
  encode(text: string): Buffer
}

/** Allocates a buffer that is never reused, so its bytes may be kept. */
export const heapAllocator: Room = {
  take: allocate,
  encode: (text) => Buffer.from(text),
}

/** A reusable buffer. Each result is valid until the next call, and results up to `LARGE_SCRATCH_BYTES` reuse memory. */
export class ScratchBuffer implements Room {
  private readonly bytes = Buffer.allocUnsafeSlow(SCRATCH_BYTES)
  /** Allocated for the first result that exceeds `SCRATCH_BYTES`. */
  private largeBytes: Buffer | undefined
  /** Cached views, indexed by length. Creating a view costs more than filling it. */
  private readonly views: (Buffer | undefined)[] = []

  take(length: number): Buffer {
    const { views } = this
    return (length < views.length ? views[length] : undefined) ?? this.createView(length)
  }

  encode(text: string): Buffer {
    if (text.length < SCRATCH_BYTES) {
      const length = this.bytes.write(text)
      // A character has up to 4 bytes and is never written partially, so this length rules out truncation.
      if (length <= SCRATCH_BYTES - 4) return this.take(length)
    }
    if (text.length < LARGE_SCRATCH_BYTES) {
      const largeBytes = this.getLargeBytes()
      const length = largeBytes.write(text)
      if (length <= LARGE_SCRATCH_BYTES - 4) return new View(largeBytes.buffer, 0, length)
    }
    return Buffer.from(text)
  }

  /** Returns a range of `source`, valid until the next call. Copying a short range is faster than creating a view. */
  sliceTransient(source: Buffer, start: number, end: number): Buffer {
    if (end - start > 2 * MAX_LOOP_COPY_BYTES) return source.subarray(start, end)
    const slice = this.take(end - start)
    for (let index = start; index < end; index++) slice[index - start] = source[index]!
    return slice
  }

  private getLargeBytes(): Buffer {
    this.largeBytes ??= Buffer.from(new ArrayBuffer(LARGE_SCRATCH_BYTES))
    return this.largeBytes
  }

  private createView(length: number): Buffer {
    if (length > LARGE_SCRATCH_BYTES) return Buffer.allocUnsafe(length)
    if (length > SCRATCH_BYTES) return new View(this.getLargeBytes().buffer, 0, length)
    while (this.views.length <= length) this.views.push(undefined)
    this.views[length] = this.bytes.subarray(0, length)
    return this.views[length]
  }
}
