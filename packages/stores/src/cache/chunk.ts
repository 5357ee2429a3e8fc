/** The capacity of a `Chunk`. */
export const CHUNK_ITEMS = 128

/** A section of an `ItemIndex`: a list of items, each with the hash by which it is sorted. */
export class Chunk {
  length = 0
  /** The hash of the last item. The search among chunks reads it, which saves a CPU cache miss in `pairs`. */
  lastHash = 0
  private readonly pairs = new Int32Array(2 * CHUNK_ITEMS)

  getItem(index: number): number {
    return this.pairs[2 * index]!
  }

  getHash(index: number): number {
    return this.pairs[2 * index + 1]!
  }

  /** The chunk must not be full. */
  insert(index: number, item: number, hash: number): void {
    const { pairs } = this
    if (index < this.length) pairs.copyWithin(2 * index + 2, 2 * index, 2 * this.length)
    pairs[2 * index] = item
    pairs[2 * index + 1] = hash
    this.setLength(this.length + 1)
  }

  remove(index: number, count: number): void {
    this.pairs.copyWithin(2 * index, 2 * (index + count), 2 * this.length)
    this.setLength(this.length - count)
  }

  /** Moves the upper half of a full chunk to a new chunk, and returns that. */
  split(): Chunk {
    const upperChunk = new Chunk()
    upperChunk.pairs.set(this.pairs.subarray(CHUNK_ITEMS))
    upperChunk.setLength(CHUNK_ITEMS / 2)
    this.setLength(CHUNK_ITEMS / 2)
    return upperChunk
  }

  private setLength(length: number): void {
    this.length = length
    if (length > 0) this.lastHash = this.getHash(length - 1)
  }
}
