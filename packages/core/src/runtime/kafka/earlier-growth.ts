// A topic can have grown before the application first read it. Only the partitions of its keys show that.
import { partitionForKey } from '#common'
import { type Fetcher, type OffsetRange, PartitionCursor } from '#kafka'
import { computeCrc32Partition } from '../../api/partitioners.ts'

const SAMPLE_RECORD_COUNT = 100

interface KeySample {
  readonly key: Uint8Array
  readonly partition: number
}

/** Whether Java's or librdkafka's partitioner wrote `samples` with several counts, each a multiple of the previous one. */
function hasGrownByMultiples(samples: readonly KeySample[], partitionCount: number): boolean {
  return [partitionForKey, computeCrc32Partition].some((getPartition) => {
    const filterMoved = (keys: readonly KeySample[], count: number): KeySample[] =>
      keys.filter(({ key, partition }) => getPartition(key, count) !== partition)
    const fitsDivisors = (keys: readonly KeySample[], count: number): boolean => {
      if (keys.length === 0) return true
      const maxPartition = keys.reduce((max, { partition }) => Math.max(max, partition), 0)
      for (let divisor = maxPartition + 1; divisor < count; divisor++)
        if (count % divisor === 0 && fitsDivisors(filterMoved(keys, divisor), divisor)) return true
      return false
    }
    const moved = filterMoved(samples, partitionCount)
    return moved.length > 0 && fitsDivisors(moved, partitionCount)
  })
}

async function fetchKeySamples(fetcher: Fetcher, range: OffsetRange, signal: AbortSignal): Promise<KeySample[]> {
  const samples: KeySample[] = []
  let recordCount = 0
  const cursor = new PartitionCursor(fetcher, [range], { signal, maxBatchRecords: SAMPLE_RECORD_COUNT })
  for await (const { partition, records } of cursor) {
    for (const { key } of records) if (key?.length) samples.push({ key, partition })
    recordCount += records.length
    if (recordCount >= SAMPLE_RECORD_COUNT) break
  }
  return samples
}

/** Whether the first keys of `ranges`, one for each partition of a topic, show that it has grown, and only to multiples. */
export async function detectGrowthByMultiples(
  fetcher: Fetcher,
  ranges: readonly OffsetRange[],
  signal: AbortSignal,
): Promise<boolean> {
  if (ranges.filter(({ start, end }) => start < end).length < 2) return false
  // If one read fails, the others must release their partitions before a retry.
  const sampling = new AbortController()
  const samplingSignal = AbortSignal.any([signal, sampling.signal])
  try {
    const samples = await Promise.all(ranges.map((range) => fetchKeySamples(fetcher, range, samplingSignal)))
    return hasGrownByMultiples(samples.flat(), ranges.length)
  } finally {
    sampling.abort()
  }
}
