import { HttpError } from '#console'
import type { PositionRange, ScannedRow, ScanPlanner } from '#core/internal'
import type { ScanStepReader } from './instances.ts'

const ALL_ROWS = { index: undefined, reverse: false, fromMs: Number.NEGATIVE_INFINITY, toMs: Number.POSITIVE_INFINITY }
const STEP_ROW_COUNT = 51

/** The reader of each partition's owner, in ascending order of the partitions. */
export type PartitionOwners = ReadonlyMap<number, ScanStepReader>

/** The row that a scan starts at. */
export interface ScanPosition {
  readonly partition: number
  readonly position: Buffer
}

/** Reads a store from the instances that own its partitions, through their remote scans. */
export async function* scanLiveStore(
  store: string,
  planner: ScanPlanner,
  owners: PartitionOwners,
  { key, start }: { readonly key?: Buffer; readonly start?: ScanPosition | undefined },
  signal: AbortSignal,
): AsyncGenerator<{ partition: number; row: ScannedRow }> {
  const fullRange = planner.createRange({ index: undefined, from: key, to: key, prefix: undefined })
  for (const [partition, readScanStep] of owners) {
    if (start && partition < start.partition) continue
    let range: PositionRange | undefined =
      partition === start?.partition ? planner.resumeRange(fullRange, start.position, false, true) : fullRange
    while (range) {
      const step = await readScanStep(store, partition, { ...ALL_ROWS, ...range, limit: STEP_ROW_COUNT }, signal)
      for (const row of step.rows) yield { partition, row }
      range = step.remainingRange
    }
  }
}

/** Creates the error for a read that only the instances could serve. */
export function createOwnerUnreachableError(): HttpError {
  return new HttpError(
    503,
    "This read needs the store's instances, but a partition has no reachable owner that exposes its stores.",
  )
}
