import { createBufferView, ScratchBuffer } from '#common'
import type { RawRecord } from '#kafka'
import { packRecord, unpackRecord } from './packed-record.ts'
import { PairSorter, type SorterLimits } from './pair-sorter.ts'

/** The default memory limits of a sort. */
export const SORTER_LIMITS: SorterLimits = {
  runBytes: 4 * 1024 * 1024,
  blockBytes: 8 * 1024,
  mergeBytes: 32 * 1024 * 1024,
}

const scratch = new ScratchBuffer()

/** An external sort of records by key, in which equal keys keep their order. Add all records, and then take them. */
export class RecordSorter {
  private readonly limits: SorterLimits
  private readonly pairs: PairSorter

  constructor(directory: string, limits: SorterLimits = SORTER_LIMITS) {
    this.limits = limits
    this.pairs = new PairSorter(directory, limits)
  }

  get isFull(): boolean {
    return this.pairs.isFull
  }

  get isEmpty(): boolean {
    return this.pairs.isEmpty
  }

  /** Records without a key are dropped, as a restore would. */
  add(records: readonly RawRecord[]): void {
    let bytes: Buffer
    const reserve = (length: number): { bytes: Buffer; position: number } => {
      bytes = scratch.take(length)
      return { bytes, position: 0 }
    }
    for (const { key, value, headers, offset, timestamp } of records) {
      if (key === null) continue
      packRecord({ key: null, value, headers, offset, timestamp }, reserve)
      this.pairs.add(key, bytes!)
    }
  }

  /** Sorts what has been added since the last run, and writes it to the file. */
  endRun(): void {
    this.pairs.endRun()
  }

  /** The next records in order. The caller may keep them. */
  take(limit: number): RawRecord[] {
    const records: RawRecord[] = []
    this.pairs.take('all', limit, this.limits.runBytes, (block, _view, keyStart, keyLength) => {
      const key = createBufferView(block.buffer, block.byteOffset + keyStart, keyLength)
      records.push(Object.assign(unpackRecord(block, keyStart + keyLength), { key }))
    })
    return records
  }

  close(): void {
    this.pairs.close()
  }
}
