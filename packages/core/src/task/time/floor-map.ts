const MAX_SIZE = 64

/**
 * A bounded map from ascending keys to values, in which a lookup returns the value of the largest key that is not above
 * the given one. When it is full, it discards every second entry, so a lookup may return an older value.
 */
export class FloorMap<T> {
  private entries: { readonly key: number; readonly value: T }[] = []

  get size(): number {
    return this.entries.length
  }

  get last(): T | undefined {
    return this.entries.at(-1)?.value
  }

  /** Appends an entry. It replaces the entries with the same or a larger key. */
  set(key: number, value: T): void {
    while (this.entries.length > 0 && this.entries.at(-1)!.key >= key) this.entries.pop()
    // The first two entries stay, or a reader that is slower than the writer might never reach another one.
    if (this.size >= MAX_SIZE) this.entries = this.entries.filter((_, index) => index === 0 || index % 2 === 1)
    this.entries.push({ key, value })
  }

  get(key: number): T | undefined {
    return this.entries.findLast((entry) => entry.key <= key)?.value
  }

  /** Returns `get(key)`, and removes that entry and all earlier ones. */
  take(key: number): T | undefined {
    let value: T | undefined
    while (this.entries.length > 0 && this.entries[0]!.key <= key) value = this.entries.shift()!.value
    return value
  }

  /** Removes the entries that no lookup of `key` or a larger key returns. */
  deleteBefore(key: number): void {
    while (this.entries.length > 1 && this.entries[1]!.key <= key) this.entries.shift()
  }

  forEach(callback: (value: T) => void): void {
    for (const { value } of this.entries) callback(value)
  }
}
