import { dirname } from 'node:path'
import { PairSorter, SORTER_LIMITS } from '#core/internal'
import type { RawRecord } from '#kafka'
import { type RecordFileWriter, readRecordFile } from '../records/record-file.ts'

/** A key is sorted with its record's index, followed by a byte that is 1 for a tombstone. */
const INDEX_BYTES = 6
const MERGE_BATCH_RECORDS = 1000

/** Selects records of a file. `index` counts the file's records from 0. */
export type RecordFilter = (record: RawRecord, index: number) => boolean

/**
 * Returns a filter that keeps each key's last record unless it is a tombstone. It keeps the latest of those tombstones,
 * whose header has the store's watermark. An external sort finds the records, so memory use is one bit for each.
 */
export function createCompactionFilter(file: RecordFileWriter, onRecords: (count: number) => void): RecordFilter {
  const keptBits = new Uint8Array(Math.ceil(file.length / 8))
  let tombstoneIndex = -1
  const sorter = new PairSorter(dirname(file.path), SORTER_LIMITS)
  try {
    const entry = Buffer.alloc(INDEX_BYTES + 1)
    let nextIndex = 0
    for (const records of readRecordFile(file.path)) {
      for (const { key, value } of records) {
        entry.writeUIntLE(nextIndex++, 0, INDEX_BYTES)
        entry[INDEX_BYTES] = Number(value === null)
        if (key !== null) sorter.add(key, entry)
      }
      onRecords(records.length)
    }
    let remainingCount = file.length
    while (!sorter.isEmpty) {
      let keyCount = 0
      sorter.take('last', MERGE_BATCH_RECORDS, SORTER_LIMITS.runBytes, (block, _view, keyStart, keyLength) => {
        const index = block.readUIntLE(keyStart + keyLength, INDEX_BYTES)
        if (block[keyStart + keyLength + INDEX_BYTES] === 1) tombstoneIndex = Math.max(tombstoneIndex, index)
        else keptBits[Math.floor(index / 8)]! |= 1 << (index % 8)
        keyCount++
      })
      onRecords(keyCount)
      remainingCount -= keyCount
    }
    onRecords(remainingCount)
  } finally {
    sorter.close()
  }
  return (_, index) => index === tombstoneIndex || (keptBits[Math.floor(index / 8)]! & (1 << (index % 8))) !== 0
}
