import { partitionKey } from '../../ports/ports.ts'

/** One partition's fetch state in librdkafka's statistics. */
interface PartitionStatistics {
  readonly partition: number
  readonly fetch_state: string
  readonly next_offset: number
  readonly ls_offset: number
}

/** A partition that was never assigned has this state too, but the offset 0. The test avoids parsing most statistics. */
const STOPPED_PARTITION = /"fetch_state":"none", "query_offset":-?\d+, "next_offset":[^0]/

/** Returns the non-zero results of `getOffset`, by partition key. */
function parseOffsets(json: string, getOffset: (statistics: PartitionStatistics) => number): Map<string, number> {
  const topics: Record<string, { partitions: Record<string, PartitionStatistics> }> = JSON.parse(json).topics
  const offsets = new Map<string, number>()
  for (const [topic, { partitions }] of Object.entries(topics)) {
    for (const statistics of Object.values(partitions)) {
      const offset = getOffset(statistics)
      if (offset !== 0) offsets.set(partitionKey({ topic, partition: statistics.partition }), offset)
    }
  }
  return offsets
}

/**
 * Returns the offsets, by partition key, at which the client has stopped fetching because they were out of range or
 * it detected a truncation. The client also reports that as an error, but the binding may drop it and omits the partition.
 * An offset is negative if the client has discarded it, which depends on a race between its threads.
 */
export function parseStoppedOffsets(json: string): Map<string, number> {
  if (!STOPPED_PARTITION.test(json)) return new Map()
  return parseOffsets(json, (statistics) => (statistics.fetch_state === 'none' ? statistics.next_offset : 0))
}

/** Returns the last stable offsets, by partition key. A fetch reports them even for a partition that it has no room for. */
export function parseStableOffsets(json: string): Map<string, number> {
  return parseOffsets(json, (statistics) => statistics.ls_offset)
}
