import type { RawRecord } from '#kafka'
import { readRecordFile } from '../records/record-file.ts'
import type { Resizing, Router } from './key-router.ts'
import { getRecordFilePath } from './manifest.ts'

/** The saved records of one changelog or repartition topic. */
export interface Transfer extends Resizing {
  readonly topic: string
  /** The store's name in the savepoint, or the saved repartition topic. */
  readonly source: { readonly name: string } | { readonly topic: string }
  readonly recordCount: number
  readonly isCompacted: boolean
  readonly router: Router
}

/** Yields the records of `transfer` in batches, each with its new partition. Throws `SPLIT_REFUSED` at a misplaced one. */
export async function* routeRecords(
  directory: string,
  { source, savedCount, count, isCompacted, router }: Transfer,
): AsyncGenerator<[partition: number, records: RawRecord[]]> {
  for (let savedPartition = 0; savedPartition < savedCount; savedPartition++) {
    for (const records of readRecordFile(getRecordFilePath(directory, source, savedPartition))) {
      await router.prepare(records)
      const batches: RawRecord[][] = []
      const addRecord = (partition: number, record: RawRecord): void => {
        batches[partition] ??= []
        batches[partition].push(record)
      }
      for (const record of records) {
        if (!isCompacted || record.value !== null)
          addRecord(router.selectPartition(record, savedPartition), router.relocate(record))
        // The only tombstone carries the store's watermark, which every child task needs.
        else
          for (let partition = savedPartition; partition < count; partition += savedCount) addRecord(partition, record)
      }
      for (const [partition, batch] of batches.entries()) if (batch) yield [partition, batch]
    }
  }
}
