import { partitionForKey } from '#common'
import { type Admin, KafkaError, type Reader } from '#kafka'
import { computeCrc32Partition } from '../../api/partitioners.ts'

const SAMPLE_RECORD_COUNT = 100
/** Keys of another partitioner pass for an invalid count with a probability of at most 2 to the minus this. */
const MIN_EVIDENCE_BITS = 20

/** A change of a topic's partition count, between two observations. */
export interface Growth {
  readonly topic: string
  readonly previousCount: number
  readonly count: number
}

/** The dependencies of `fetchUnseenInvalidCount`. */
export interface KeySampleDependencies {
  readonly admin: Admin
  readonly openReader: () => Promise<Reader>
  readonly timeoutMs: number
}

/**
 * Returns an invalid partition count with which the first `keys` of an added partition were produced, by Java's or
 * librdkafka's partitioner. The keys must be distinct, and in offset order. At least one must fit no valid count.
 */
export function findInvalidCount(
  { previousCount, count }: Growth,
  partition: number,
  keys: readonly Uint8Array[],
): number | undefined {
  const candidates = Array.from({ length: count - partition }, (_, index) => partition + 1 + index)
  const isValid = (candidate: number): boolean => candidate % previousCount === 0 && count % candidate === 0
  const validCounts = candidates.filter(isValid)
  // The second term accounts for the number of pairs of a partition and a count that are tried.
  const minBits = MIN_EVIDENCE_BITS + 2 * Math.log2(count)
  for (const getPartition of [partitionForKey, computeCrc32Partition]) {
    const misplacedIndex = keys.findIndex((key) => validCounts.every((valid) => getPartition(key, valid) !== partition))
    if (misplacedIndex < 0) continue
    const invalidCount = candidates.findLast((candidate) => {
      const keyCount = Math.max(misplacedIndex + 1, Math.ceil(minBits / Math.log2(candidate)))
      return (
        keyCount <= keys.length && keys.slice(0, keyCount).every((key) => getPartition(key, candidate) === partition)
      )
    })
    if (invalidCount !== undefined) return invalidCount
  }
  return undefined
}

/** Reads the first records of the added partitions, and returns an invalid count that no instance has seen, if they show one. */
export async function fetchUnseenInvalidCount(
  { admin, openReader, timeoutMs }: KeySampleDependencies,
  growth: Growth,
): Promise<number | undefined> {
  const { topic, previousCount, count } = growth
  // The last partition exists only with the current count.
  const partitions = Array.from({ length: count - previousCount - 1 }, (_, index) => ({
    topic,
    partition: previousCount + index,
  }))
  if (partitions.length === 0) return undefined
  const [starts, ends] = await Promise.all([admin.startOffsets(partitions), admin.endOffsets(partitions, 'committed')])
  const samples = partitions
    .map((partition, index) => ({
      ...partition,
      offset: starts[index]!,
      end: Math.min(ends[index]!, starts[index]! + SAMPLE_RECORD_COUNT),
      keys: new Map<string, Uint8Array>(),
    }))
    .filter(({ offset, end }) => offset < end)
  if (samples.length === 0) return undefined
  const incomplete = new Map(samples.map((sample) => [sample.partition, sample]))
  const reader = await openReader()
  try {
    reader.assign(samples.map(({ partition, offset }) => ({ topic, partition, offset })))
    while (incomplete.size > 0) {
      const batches = await reader.poll(timeoutMs)
      if (batches.length === 0 || batches.some(({ outOfRange }) => outOfRange))
        throw new KafkaError('KAFKA_UNAVAILABLE', 'retriable', 'Could not fetch from an added partition.', { topic })
      for (const { partition, position, records } of batches) {
        const sample = incomplete.get(partition)
        if (!sample) continue
        for (const { key, offset } of records)
          if (key?.length && offset < sample.end) sample.keys.set(key.toString('latin1'), key)
        if (position < sample.end) continue
        incomplete.delete(partition)
        reader.unassign([{ topic, partition }])
      }
    }
  } finally {
    await reader.close()
  }
  return samples
    .values()
    .map(({ partition, keys }) => findInvalidCount(growth, partition, [...keys.values()]))
    .find((invalidCount) => invalidCount !== undefined)
}
