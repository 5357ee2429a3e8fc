import { copyInto, copyRange, createDataView, Heap, type ItemKeys, sortByKey } from '#common'
import { TemporaryFile } from './temporary-file.ts'

/** The sizes that bound a sorter's memory. */
export interface SorterLimits {
  /** The size of one run, which is sorted synchronously in memory. */
  readonly runBytes: number
  /** The merge holds one block of each run. A larger pair is a block of its own. */
  readonly blockBytes: number
  /** The sorter is full when the largest blocks of its runs add up to this. */
  readonly mergeBytes: number
}

/** Receives a key at `keyStart`, which its value follows. `valueLength` is -1 for null. `block` is never reused. */
export type PairConsumer = (
  block: Buffer,
  view: DataView,
  keyStart: number,
  keyLength: number,
  valueLength: number,
) => void

// A pair is the length of its key, the length of its value, the key and the value.
const VALUE_LENGTH = 4
const HEADER_BYTES = 8
const NULL_LENGTH = -1
const RANK_BYTES = 6

const readKeyLength = (view: DataView, position: number): number => view.getInt32(position, true)
const readValueLength = (view: DataView, position: number): number => view.getInt32(position + VALUE_LENGTH, true)
const readPairLength = (view: DataView, position: number): number =>
  HEADER_BYTES + readKeyLength(view, position) + Math.max(0, readValueLength(view, position))

/** Compares the keys of two pairs, which are equal before `from`. Keys are short, so a loop beats a call. */
function compareKeys(a: DataView, aPosition: number, b: DataView, bPosition: number, from: number): number {
  const aLength = readKeyLength(a, aPosition)
  const bLength = readKeyLength(b, bPosition)
  for (let index = HEADER_BYTES + from, end = HEADER_BYTES + Math.min(aLength, bLength); index < end; index++) {
    const difference = a.getUint8(aPosition + index) - b.getUint8(bPosition + index)
    if (difference !== 0) return difference
  }
  return aLength - bLength
}

/** A sorted run in the temporary file, with the merge's read position. */
interface Run {
  /** The run's sequence number, which orders pairs with equal keys. */
  readonly number: number
  /** The file offset of each block, followed by the end offset of the last one. */
  readonly bounds: readonly number[]
  nextBlock: number
  block: Buffer
  view: DataView
  position: number
  /** The current key's first bytes after the common prefix, as a number. It decides most comparisons. */
  rank: number
}

const isBefore = (a: Run, b: Run): boolean =>
  (a.rank - b.rank || compareKeys(a.view, a.position, b.view, b.position, 0) || a.number - b.number) < 0

/** An external merge sort of keys with values, in which equal keys keep their order. Add all pairs, then take them. */
export class PairSorter {
  private readonly limits: SorterLimits
  private readonly file: TemporaryFile
  private readonly unmergedRuns: Run[] = []
  private readonly runs = new Heap(isBefore)
  private unsorted: Buffer = Buffer.alloc(0)
  private unsortedView = createDataView(this.unsorted)
  private unsortedEnd = 0
  private pairCount = 0
  private mergeBytes = 0
  private firstKey: Uint8Array | undefined
  /** The length of the prefix that all keys have in common. */
  private prefixLength = 0

  constructor(directory: string, limits: SorterLimits) {
    this.limits = limits
    this.file = new TemporaryFile(directory)
  }

  get isFull(): boolean {
    return this.mergeBytes >= this.limits.mergeBytes || this.file.isAtDiskQuota
  }

  get isEmpty(): boolean {
    return this.runs.length === 0 && this.unmergedRuns.length === 0 && this.pairCount === 0
  }

  /** Copies `key` and `value`. */
  add(key: Uint8Array, value: Uint8Array | null): void {
    const position = this.unsortedEnd
    const valueStart = position + HEADER_BYTES + key.length
    const end = valueStart + (value === null ? 0 : value.length)
    if (end > this.unsorted.length) {
      this.unsorted = Buffer.concat([this.unsorted], Math.min(2 * end, this.limits.runBytes + 2 * (end - position)))
      this.unsortedView = createDataView(this.unsorted)
    }
    this.unsortedView.setInt32(position, key.length, true)
    this.unsortedView.setInt32(position + VALUE_LENGTH, value === null ? NULL_LENGTH : value.length, true)
    copyInto(this.unsorted, position + HEADER_BYTES, key)
    if (value !== null) copyInto(this.unsorted, valueStart, value)
    this.updatePrefixLength(key)
    this.pairCount++
    this.unsortedEnd = end
    if (end >= this.limits.runBytes) this.endRun()
  }

  /** Sorts what has been added since the last run, and writes it to the file. */
  endRun(): void {
    if (this.pairCount === 0) return
    const { unsortedView: view } = this
    const starts = this.sortPairs()
    const sorted = Buffer.allocUnsafeSlow(this.unsortedEnd)
    const sortedView = createDataView(sorted)
    const bounds = [0]
    let largestBlock = 0
    for (let index = 0, blockStart = 0, end = 0; index < starts.length; index++) {
      const length = readPairLength(view, starts[index]!)
      copyRange(sortedView, end, view, starts[index]!, length)
      end += length
      if (end - blockStart < this.limits.blockBytes && index < starts.length - 1) continue
      largestBlock = Math.max(largestBlock, end - blockStart)
      bounds.push(end)
      blockStart = end
    }
    const from = this.file.append(sorted)
    this.mergeBytes += largestBlock
    this.pairCount = 0
    this.unsortedEnd = 0
    const block = Buffer.alloc(0)
    this.unmergedRuns.push({
      number: this.unmergedRuns.length,
      bounds: bounds.map((bound) => from + bound),
      nextBlock: 0,
      block,
      view: createDataView(block),
      position: 0,
      rank: 0,
    })
  }

  /** Takes up to `maxCount` pairs or about `maxBytes`, in order. With `last`, `consume` gets only each key's last pair. */
  take(selection: 'all' | 'last', maxCount: number, maxBytes: number, consume: PairConsumer): void {
    const { runs } = this
    this.endRun()
    for (const run of this.unmergedRuns.splice(0)) if (this.readPair(run)) runs.push(run)
    for (
      let count = 0, bytes = 0, run = runs.peek();
      run !== undefined && count < maxCount && bytes < maxBytes;
      count++
    ) {
      const { block, view, position, rank } = run
      const length = readPairLength(view, position)
      bytes += length
      run.position += length
      if (this.readPair(run)) runs.replaceFirst(run)
      else runs.pop()
      run = runs.peek()
      const isRepeated = run?.rank === rank && compareKeys(view, position, run.view, run.position, 0) === 0
      if (selection === 'all' || !isRepeated)
        consume(block, view, position + HEADER_BYTES, readKeyLength(view, position), readValueLength(view, position))
    }
  }

  close(): void {
    this.file.close()
  }

  private updatePrefixLength(key: Uint8Array): void {
    if (this.firstKey === undefined) {
      this.firstKey = Buffer.from(key)
      this.prefixLength = key.length
    }
    const { firstKey } = this
    const maxLength = Math.min(this.prefixLength, key.length)
    let length = 0
    while (length < maxLength && key[length] === firstKey[length]) length++
    this.prefixLength = length
  }

  /** Returns the positions of the unsorted pairs, in key order. */
  private sortPairs(): Int32Array {
    const { unsortedView: view, prefixLength } = this
    const starts = new Int32Array(this.pairCount)
    for (let index = 1; index < starts.length; index++)
      starts[index] = starts[index - 1]! + readPairLength(view, starts[index - 1]!)
    sortByKey(starts, new SuffixKeys(view, prefixLength))
    return starts
  }

  /** Loads the block and the rank of the pair at the run's position. Returns false if the run is exhausted. */
  private readPair(run: Run): boolean {
    if (run.position === run.block.length) {
      const to = run.bounds[run.nextBlock + 1]
      if (to === undefined) return false
      run.block = this.file.read(run.bounds[run.nextBlock++]!, to)
      run.view = createDataView(run.block)
      run.position = 0
    }
    const { view, position } = run
    const keyEnd = position + HEADER_BYTES + readKeyLength(view, position)
    let rank = 0
    for (let offset = position + HEADER_BYTES + this.prefixLength, end = offset + RANK_BYTES; offset < end; offset++)
      rank = rank * 256 + (offset < keyEnd ? view.getUint8(offset) : 0)
    run.rank = rank
    return true
  }
}

/** The keys of the pairs in `view`, without their common prefix. Unlike closures, its methods can be inlined in every run. */
class SuffixKeys implements ItemKeys {
  private readonly view: DataView
  private readonly prefixLength: number

  constructor(view: DataView, prefixLength: number) {
    this.view = view
    this.prefixLength = prefixLength
  }

  digit(position: number, index: number): number {
    const offset = this.prefixLength + index
    return offset < readKeyLength(this.view, position) ? this.view.getUint8(position + HEADER_BYTES + offset) + 1 : 0
  }

  compare(a: number, b: number, from: number): number {
    return compareKeys(this.view, a, this.view, b, this.prefixLength + from)
  }
}
