import { StreamsError } from '#common'

/** Returns the distinct partitions in a partitioner's `result`. Throws if `topic` lacks one of them. */
export function checkPartitions(result: number | Iterable<number>, topic: string, partitionCount: number): number[] {
  const partitions = typeof result === 'number' ? [result] : [...new Set(result)]
  const invalidIndex = partitions.findIndex(
    (partition) => !Number.isInteger(partition) || partition < 0 || partition >= partitionCount,
  )
  if (invalidIndex >= 0) {
    const message = `The partitioner chose ${String(partitions[invalidIndex])}, but "${topic}" has partitions 0 to ${partitionCount - 1}.`
    throw new StreamsError('INVALID_PARTITION', message)
  }
  return partitions
}
