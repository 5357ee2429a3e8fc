import { checkConfig, Rules, type RulesOf, StoreError } from '#common'
import type { PositionRange, ScannedRow } from '../spi/store-scan.ts'
import type { QueryClient } from './client.ts'
import type { ExposedStore } from './exposed-store.ts'
import { decodeCursor, encodeCursor, type ScanIdentity } from './scan-cursor.ts'
import { createScanStepQuery, waitForScanTurn } from './scan-wire.ts'
import type { RemoteScanOptions, RemoteScanPage, RemoteScanRow } from './types.ts'

const DEFAULT_LIMIT = 100
const MAX_LIMIT = 10_000
/** The number of rows, and of their bytes, that are deserialized without yielding to the event loop. */
const ROWS_PER_TURN = 256
const BYTES_PER_TURN = 256 * 1024
/** Added to each partition's share of a page, so that an uneven distribution seldom needs a second request. */
const EXTRA_STEP_ROWS = 16

type ScanOptions = RemoteScanOptions<any, any>

const TIME = { expected: 'a number', accepts: (value: unknown) => typeof value === 'number' && !Number.isNaN(value) }
const RULES: RulesOf<ScanOptions> = {
  index: Rules.string,
  from: Rules.any,
  to: Rules.any,
  prefix: Rules.any,
  prefixSerializer: Rules.any,
  fromMs: TIME,
  toMs: TIME,
  reverse: Rules.flag,
  limit: Rules.integer(1, MAX_LIMIT),
  cursor: Rules.string,
  routingKey: Rules.any,
  routingSerializer: Rules.any,
  partitioner: Rules.callback,
  partition: Rules.integer(0, 2 ** 31 - 1),
  timeoutMs: TIME,
  maxStandbyLag: TIME,
  signal: Rules.any,
}

/** One partition's progress in a merge. */
interface PartitionScan {
  readonly partition: number
  /** The fetched rows that have not been merged yet, with the next one last. */
  rows: ScannedRow[]
  remainingRange: PositionRange | undefined
}

/**
 * Reads one page of a scan, merged by position and then by partition.
 *
 * @param mapValue Converts a stored value. A null result skips the row.
 */
export async function readScanPage(
  client: QueryClient,
  store: ExposedStore,
  options: ScanOptions,
  mapValue: (key: any, value: unknown) => unknown,
): Promise<RemoteScanPage<any, any>> {
  checkConfig(options, RULES)
  const { limit = DEFAULT_LIMIT, signal = new AbortController().signal } = options
  const scan = await planScan(store, options, signal)
  const cursor = options.cursor === undefined ? undefined : decodeCursor(scan, options.cursor)
  const direction = scan.reverse ? -1 : 1
  const partitions = await selectPartitions(client, store, options)
  const scans = partitions
    .toSorted((a, b) => direction * (a - b))
    .map((partition): PartitionScan => {
      if (!cursor) return { partition, rows: [], remainingRange: scan }
      // Several partitions can have a row at the cursor's position.
      const isInclusive = direction * (partition - cursor.partition) > 0
      const remainingRange = store.scanPlanner.resumeRange(scan, cursor.position, scan.reverse, isInclusive)
      return { partition, rows: [], remainingRange }
    })
  const rows: RemoteScanRow<unknown, unknown>[] = []
  let standbyLag: number | undefined

  async function fetchRows(partitionScan: PartitionScan): Promise<void> {
    while (partitionScan.rows.length === 0 && partitionScan.remainingRange) {
      const remainingCount = limit - rows.length
      const activeCount = scans.filter(({ remainingRange }) => remainingRange).length
      const stepLimit = Math.min(remainingCount + 1, Math.ceil(remainingCount / activeCount) + EXTRA_STEP_ROWS)
      const query = createScanStepQuery(scan.store, { ...scan, ...partitionScan.remainingRange, limit: stepLimit })
      const response = await client.queryPartition(store, partitionScan.partition, query, options)
      if (response.standbyLag !== undefined) standbyLag = Math.max(standbyLag ?? 0, response.standbyLag)
      partitionScan.rows = response.result.rows.toReversed()
      partitionScan.remainingRange = response.result.remainingRange
    }
  }

  await Promise.all(scans.map(fetchRows))
  for (let turnRows = 0, turnBytes = 0; ;) {
    const next = selectNextScan(scans, direction)
    if (!next) return { rows, cursor: undefined, standbyLag }
    const { partition } = next
    const row = next.rows.pop()!
    const { key, value: storedValue } = await store.decodeScannedRow(row, signal)
    const value = mapValue(key, storedValue)
    if (value !== null && rows.push({ key, value, partition }) === limit) {
      const hasMore = scans.some((other) => other.rows.length > 0 || other.remainingRange)
      return {
        rows,
        cursor: hasMore ? encodeCursor(scan, { partition, position: row.position }) : undefined,
        standbyLag,
      }
    }
    turnBytes += row.value!.length
    if (++turnRows >= ROWS_PER_TURN || turnBytes >= BYTES_PER_TURN) {
      await waitForScanTurn()
      turnRows = turnBytes = 0
    }
    await fetchRows(next)
  }
}

/** Returns the scan whose next row comes first. Of equal rows, it selects the one that is first in `scans`. */
function selectNextScan(scans: readonly PartitionScan[], direction: number): PartitionScan | undefined {
  let next: PartitionScan | undefined
  for (const scan of scans) {
    const row = scan.rows.at(-1)
    if (row && (!next || direction * row.position.compare(next.rows.at(-1)!.position) < 0)) next = scan
  }
  return next
}

async function planScan(store: ExposedStore, options: ScanOptions, signal: AbortSignal): Promise<ScanIdentity> {
  const { index, reverse = false, fromMs = Number.NEGATIVE_INFINITY, toMs = Number.POSITIVE_INFINITY } = options
  if (!store.hasWindows && (options.fromMs !== undefined || options.toMs !== undefined))
    throw createArgumentError(store, 'fromMs and toMs apply only to window and session stores.')
  const encodeBound = async (bound: unknown, serializer?: ScanOptions['prefixSerializer']): Promise<unknown> => {
    if (bound === null || bound === undefined) return undefined
    return index === undefined ? store.serializeKey(bound, signal, serializer) : bound
  }
  const range = store.scanPlanner.createRange({
    index,
    from: await encodeBound(options.from),
    to: await encodeBound(options.to),
    prefix: await encodeBound(options.prefix, options.prefixSerializer),
  })
  return { ...range, store: store.plan.name, index, reverse, fromMs, toMs }
}

async function selectPartitions(client: QueryClient, store: ExposedStore, options: ScanOptions): Promise<number[]> {
  const { partition, routingKey } = options
  if (routingKey !== undefined) {
    if (partition !== undefined) throw createArgumentError(store, 'Set either routingKey or partition, not both.')
    return [await client.findPartition(store, routingKey, options)]
  }
  const partitionCount = await client.getPartitionCount(store, options)
  if (partition === undefined) return Array.from({ length: partitionCount }, (_, index) => index)
  if (partition < partitionCount) return [partition]
  throw createArgumentError(store, `partition must be below ${partitionCount}, but is ${partition}.`)
}

function createArgumentError({ plan }: ExposedStore, message: string): StoreError {
  return new StoreError('INVALID_STORE_ARGUMENT', message, { store: plan.name })
}
