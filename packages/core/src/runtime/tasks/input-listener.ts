import type { FetchListener, PartitionBatch } from '#kafka'
import { createOutOfRangeError, partitionKey } from '#kafka'
import type { RecoveredTask } from './recovery.ts'

/** Returns a listener that passes fetched batches to `processor`, without the records in `skippedOffsets`. */
export function createInputListener(
  { processor, skippedOffsets, barrierSampler }: RecoveredTask,
  wake: () => void,
): FetchListener {
  const removeSkipped = (batch: PartitionBatch): PartitionBatch => {
    const skipped = skippedOffsets.size > 0 ? skippedOffsets.get(partitionKey(batch)) : undefined
    if (!skipped) return batch
    for (const { offset } of batch.records) if (skipped.has(offset)) processor.recordSkipped({ ...batch, offset })
    return { ...batch, records: batch.records.filter(({ offset }) => !skipped.has(offset)) }
  }
  return {
    onBatch(batch) {
      if (batch.outOfRange) processor.fail(createOutOfRangeError(batch, batch.position))
      else processor.addBatch(removeSkipped(batch))
      barrierSampler.sampleIfNeeded()
      wake()
    },
    bufferedBytes: (partition) => processor.getBufferedBytes(partition),
  }
}
