const COMPACTION_THRESHOLD = 1024

/** A queue whose `shift` takes constant time at any length. */
export class Fifo<T> {
  private items: (T | undefined)[] = []
  private headIndex = 0

  get length(): number {
    return this.items.length - this.headIndex
  }

  push(item: T): void {
    this.items.push(item)
  }

  peek(): T | undefined {
    return this.items[this.headIndex]
  }

  shift(): T | undefined {
    if (this.headIndex === this.items.length) return undefined
    const item = this.items[this.headIndex]
    this.items[this.headIndex++] = undefined
    if (this.headIndex >= COMPACTION_THRESHOLD && this.headIndex * 2 >= this.items.length) {
      this.items = this.items.slice(this.headIndex)
      this.headIndex = 0
    }
    return item
  }

  /** Removes and returns all items. */
  takeAll(): T[] {
    const removedItems = this.items.slice(this.headIndex) as T[]
    this.items = []
    this.headIndex = 0
    return removedItems
  }
}
