import { ItemList } from './item-list.ts'

/** Maps the ids of an arena's items before a compaction to their ids after it. */
export class Renumbering {
  private readonly previousIds = new ItemList()
  private readonly newIds = new ItemList()
  private end = 0

  /** Records the next item that the compaction keeps. */
  add(item: number, sizeBytes: number): void {
    this.previousIds.push(item)
    this.newIds.push(this.end)
    this.end += sizeBytes >> 2
  }

  /** Returns the mapping. Any id that was not kept maps to the next kept item, or to the arena's new end. */
  finish(): (item: number) => number {
    const previousIds = this.previousIds.take()
    const newIds = this.newIds.take()
    return (item) => {
      let low = 0
      for (let high = previousIds.length; low < high;) {
        const middle = (low + high) >> 1
        if (previousIds[middle]! < item) low = middle + 1
        else high = middle
      }
      return low < newIds.length ? newIds[low]! : this.end
    }
  }
}
