import { isFullPage, type Range, type Row } from '../engine/engine.ts'
import { applyOverlay, type BoundedPage, compareRows, mergePages } from './ranges.ts'
import type { Table } from './table.ts'

/** Returns a read-only table whose reads return the rows that `table` had at its last `markCommitted`. */
export function createCommittedTable(table: Table): Table {
  const reads: Pick<Table, 'get' | 'readPage' | 'prepareScanStep' | 'readBoundedPage' | 'count'> = {
    get(key: Uint8Array, timeMs?: number): Buffer | null {
      const savedEntry = table.getBeforeImages()?.getIndex().get(key)
      return savedEntry === undefined ? table.get(key, timeMs) : savedEntry
    },

    readPage(range: Range, after: Row | undefined, limit: number): Row[] {
      const index = table.getBeforeImages()?.getIndex()
      if (!index) return table.readPage(range, after, limit)
      const savedRows = index.readPage(range, after, limit)
      // If the saved rows fill the page, no later row can be in it.
      const lastSavedRow = isFullPage(savedRows, limit) ? savedRows.at(-1) : undefined
      const unchangedRows: Row[] = []
      for (let last = after; !isFullPage(unchangedRows, limit);) {
        const remainingCount = limit - unchangedRows.length
        const page = table.readPage(range, last, remainingCount)
        unchangedRows.push(...page.filter(({ key }) => !index.has(key)))
        if (!isFullPage(page, remainingCount)) break
        last = page.at(-1)!
        if (lastSavedRow && compareRows(range, last, lastSavedRow) >= 0) break
      }
      return mergePages(range, savedRows, unchangedRows, limit)
    },

    prepareScanStep: () => table.prepareScanStep(),

    readBoundedPage(range: Range, limit: number): BoundedPage {
      const current = table.readBoundedPage(range, limit)
      const index = table.getBeforeImages()?.getIndex()
      return index ? applyOverlay(range, current, index, (key) => index.has(key), limit) : current
    },

    count(): number {
      const beforeImages = table.getBeforeImages()
      if (!beforeImages) return table.count()
      const replacedCount = beforeImages.getIndex().writtenCount
      const writtenCount = beforeImages.keys.filter((key) => table.get(key) !== null).length
      return Math.max(0, table.count() - writtenCount + replacedCount)
    },
  }
  // The inherited `findFirst` and `findEarliest` call `readPage`.
  return Object.assign(Object.create(table), reads)
}
