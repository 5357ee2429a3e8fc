/** A binary heap that sifts like Java's `PriorityQueue`, so equal items are popped in the same order as in Java. */
export class Heap<T> {
  private readonly items: T[] = []
  private readonly isBefore: (a: T, b: T) => boolean

  constructor(isBefore: (a: T, b: T) => boolean) {
    this.isBefore = isBefore
  }

  get length(): number {
    return this.items.length
  }

  peek(): T | undefined {
    return this.items[0]
  }

  push(item: T): void {
    const { items } = this
    let index = items.length
    for (let parent = (index - 1) >> 1; index > 0 && this.isBefore(item, items[parent]!); parent = (index - 1) >> 1) {
      items[index] = items[parent]!
      index = parent
    }
    items[index] = item
  }

  /** Removes the first item, which must exist. */
  pop(): T {
    const { items } = this
    const root = items[0]!
    const lastItem = items.pop()!
    if (items.length > 0) this.replaceFirst(lastItem)
    return root
  }

  /** Replaces the first item, which must exist. Pass that item itself after its priority has changed. */
  replaceFirst(item: T): void {
    const { items } = this
    let index = 0
    for (let child = 1; child < items.length; child = 2 * index + 1) {
      if (child + 1 < items.length && this.isBefore(items[child + 1]!, items[child]!)) child++
      if (!this.isBefore(items[child]!, item)) break
      items[index] = items[child]!
      index = child
    }
    items[index] = item
  }
}
