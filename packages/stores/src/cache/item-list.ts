import { releaseMemory } from './release-memory.ts'

const INITIAL_CAPACITY = 16

/** A growable list of item ids. */
export class ItemList {
  private items = new Int32Array(INITIAL_CAPACITY)
  length = 0

  push(item: number): void {
    if (this.length === this.items.length) {
      const resizedItems = new Int32Array(this.length * 2)
      resizedItems.set(this.items)
      releaseMemory(this.items.buffer)
      this.items = resizedItems
    }
    this.items[this.length++] = item
  }

  clear(keepsCapacity: boolean): void {
    this.length = 0
    if (!keepsCapacity) this.items = new Int32Array(INITIAL_CAPACITY)
  }

  /** Removes and returns every `stride`-th item. The result is valid until the next `push`. */
  take(stride = 1): Int32Array {
    const { items, length } = this
    if (stride === 1 || length === 0) {
      this.length = 0
      return items.subarray(0, length)
    }
    for (let index = length - 1 - ((length - 1) % stride); index >= 0; index -= stride) {
      const item = items[index]!
      items[index] = items[--this.length]!
      items[this.length] = item
    }
    return items.subarray(this.length, length)
  }
}
