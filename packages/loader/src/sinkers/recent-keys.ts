/** The key by which records are deduplicated. */
export type DeduplicationKey = string | number | bigint

interface KeyEntry {
  readonly key: DeduplicationKey
  position: number
  older: KeyEntry | undefined
  newer: KeyEntry | undefined
}

/**
 * An LRU set of at most `maxKeys` keys seen within `span` of a non-decreasing position (offset or watermark). Its
 * contents depend only on the occurrences within `span`, so replaying that interval rebuilds it exactly.
 */
export class RecentKeys {
  private readonly span: number
  private readonly maxKeys: number
  private readonly entries = new Map<DeduplicationKey, KeyEntry>()
  private oldest: KeyEntry | undefined
  private newest: KeyEntry | undefined

  constructor(span: number, maxKeys: number) {
    this.span = span
    this.maxKeys = maxKeys
  }

  /** Whether recording `key` at `position` would evict a key that is still within `span`. */
  wouldEvict(key: DeduplicationKey, position: number): boolean {
    return this.entries.size >= this.maxKeys && this.oldest!.position >= position - this.span && !this.entries.has(key)
  }

  /** Records an occurrence of `key` at `position`, and returns whether the key was already cached. */
  recordKey(key: DeduplicationKey, position: number): boolean {
    while (this.oldest && this.oldest.position < position - this.span) this.evictEntry(this.oldest)
    const existingEntry = this.entries.get(key)
    if (existingEntry) this.unlink(existingEntry)
    else if (this.entries.size >= this.maxKeys) this.evictEntry(this.oldest!)
    const entry = existingEntry ?? { key, position, older: undefined, newer: undefined }
    if (!existingEntry) this.entries.set(key, entry)
    entry.position = position
    entry.older = this.newest
    entry.newer = undefined
    if (this.newest) this.newest.newer = entry
    else this.oldest = entry
    this.newest = entry
    return existingEntry !== undefined
  }

  private evictEntry(entry: KeyEntry): void {
    this.unlink(entry)
    this.entries.delete(entry.key)
  }

  private unlink({ older, newer }: KeyEntry): void {
    if (older) older.newer = newer
    else this.oldest = newer
    if (newer) newer.older = older
    else this.newest = older
  }
}
