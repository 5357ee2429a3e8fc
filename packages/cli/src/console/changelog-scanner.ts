import type { Page, PageQuery } from '#console'
import type { StoreRow } from '#core/internal'
import type { OffsetRange } from '#kafka'
import { createUsageError } from '../errors.ts'
import type { StoreReader } from '../records/store-reader.ts'
import { PAGE_SIZE } from './record-views.ts'

const IDLE_TIMEOUT_MS = 120_000

/** A partition's temporary copy, positioned at the row with `rowIndex`. */
interface OpenScan {
  readonly store: string
  readonly partition: number
  readonly rows: AsyncGenerator<StoreRow>
  rowIndex: number
  nextRow: StoreRow | undefined
}

/** Pages through stores as `store scan` reads them. It retains the last page's copy, so the next page needs no replay. */
export class ChangelogScanner {
  private idleScan: { readonly scan: OpenScan; readonly timer: NodeJS.Timeout } | undefined

  /** The cursor is the partition and the index of the next row in it. */
  async readPage(
    store: StoreReader,
    { partition: selectedPartition, cursor = '0.0' }: PageQuery,
  ): Promise<Page<{ partition: number; row: StoreRow }>> {
    if (!/^\d+\.\d+$/.test(cursor)) throw createUsageError('The cursor is invalid.')
    const [startPartition, startIndex] = cursor.split('.').map(Number) as [number, number]
    const items: { partition: number; row: StoreRow }[] = []
    for (const range of await store.fetchRanges(selectedPartition)) {
      const { partition } = range
      if (partition < startPartition || range.start >= range.end) continue
      if (items.length === PAGE_SIZE) return { items, nextCursor: `${partition}.0` }
      const firstIndex = partition === startPartition ? startIndex : 0
      const scan = this.takeIdleScan(store.plan.name, partition, firstIndex) ?? (await openScan(store, range))
      while (scan.nextRow && items.length < PAGE_SIZE) {
        if (scan.rowIndex++ >= firstIndex) items.push({ partition, row: scan.nextRow })
        scan.nextRow = (await scan.rows.next()).value
      }
      if (!scan.nextRow) continue
      const nextCursor = `${partition}.${scan.rowIndex}`
      await this.setIdleScan(scan)
      return { items, nextCursor }
    }
    return { items, nextCursor: undefined }
  }

  /** Deletes the retained copy. */
  close(): Promise<void> {
    return this.setIdleScan(undefined)
  }

  private takeIdleScan(store: string, partition: number, rowIndex: number): OpenScan | undefined {
    const { scan, timer } = this.idleScan ?? {}
    if (scan?.store !== store || scan.partition !== partition || scan.rowIndex !== rowIndex) return undefined
    clearTimeout(timer)
    this.idleScan = undefined
    return scan
  }

  private async setIdleScan(scan: OpenScan | undefined): Promise<void> {
    const previous = this.idleScan
    this.idleScan = scan && { scan, timer: setTimeout(() => this.close(), IDLE_TIMEOUT_MS).unref() }
    clearTimeout(previous?.timer)
    await previous?.scan.rows.return(undefined)
  }
}

async function openScan(store: StoreReader, range: OffsetRange): Promise<OpenScan> {
  const rows = store.readEntries(range)
  return { store: store.plan.name, partition: range.partition, rows, rowIndex: 0, nextRow: (await rows.next()).value }
}
