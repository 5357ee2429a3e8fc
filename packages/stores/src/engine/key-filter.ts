import { EMPTY } from '../format/bytes.ts'
import { computeChecksum } from './checksum.ts'

const INITIAL_DELAY_MISSES = 256
const MISSES_PER_BATCH = 32
/** At this load about a tenth of the missing keys pass the filter. */
const MAX_KEYS_PER_WORD = 6

/** Passes a batch of the keys from `from` to `consume`. Returns the next `from`, or undefined after the last key. */
export type KeyScanner = (from: Buffer, consume: (key: Uint8Array) => void) => Buffer | undefined

/**
 * A Bloom filter of a file's keys, which answers most lookups of missing keys without a query. It is built in batches
 * while such lookups occur, and discarded when it is full.
 */
export class KeyFilter {
  /** The size of the next filter. */
  maxBytes = 0
  private readonly scanKeys: KeyScanner
  private words: Int32Array | undefined
  /** The start of the next batch. Undefined if the filter has all keys. */
  private nextKey: Buffer | undefined = EMPTY
  private keyCount = 0
  private missesUntilBatch = INITIAL_DELAY_MISSES

  constructor(scanKeys: KeyScanner) {
    this.scanKeys = scanKeys
  }

  get usedBytes(): number {
    return this.words?.byteLength ?? 0
  }

  /** Returns true only if the file has no row with `key`. */
  excludes(key: Uint8Array): boolean {
    const { words } = this
    if (!words || this.nextKey) return false
    const hash = computeChecksum(key, EMPTY)
    const mask = getMask(hash)
    return (words[getWordIndex(hash, words)]! & mask) !== mask
  }

  /** Call this for each key that is written. */
  add(key: Uint8Array): void {
    const { words } = this
    if (!words) return
    const hash = computeChecksum(key, EMPTY)
    const mask = getMask(hash)
    const index = getWordIndex(hash, words)
    if ((words[index]! & mask) === mask) return
    words[index]! |= mask
    // The delay keeps the cost of rebuilding small, even if the keys never fit.
    if (++this.keyCount > MAX_KEYS_PER_WORD * words.length) this.reset(4 * this.keyCount)
  }

  /** Call this after each query for a missing key. It advances the build. */
  recordMiss(): void {
    if (!this.nextKey || this.maxBytes < 4 || --this.missesUntilBatch > 0) return
    this.missesUntilBatch = MISSES_PER_BATCH
    this.words ??= new Int32Array(this.maxBytes >> 2)
    const nextKey = this.scanKeys(this.nextKey, (key) => this.add(key))
    // `add` has discarded the filter if it became full.
    if (this.words) this.nextKey = nextKey
  }

  /** Discards the filter. The next build starts after `delayMisses` misses. */
  reset(delayMisses: number = INITIAL_DELAY_MISSES): void {
    this.words = undefined
    this.nextKey = EMPTY
    this.keyCount = 0
    this.missesUntilBatch = delayMisses
  }
}

const getWordIndex = (hash: number, words: Int32Array): number => (hash >>> 0) % words.length

/** Selects three bits of a word. */
function getMask(hash: number): number {
  const mixed = Math.imul(hash, 0x9e3779b1)
  return (1 << (mixed >>> 27)) | (1 << (mixed >>> 22)) | (1 << (mixed >>> 17))
}
