import { RecordHeaders } from '#common'
import { escapeHeaders, escapeTimestamp } from '#core/internal'
import type { RawRecord, TopicPartition, Writer } from '#kafka'

/**
 * Sends unescaped records to a partition of a changelog or repartition topic, and waits while the writer's queue is
 * full. It rejects if an earlier send has failed. The caller must flush the writer after the last batch.
 */
export async function sendRecords(
  writer: Writer,
  { topic, partition }: TopicPartition,
  records: readonly Omit<RawRecord, 'offset'>[],
): Promise<void> {
  for (const { key, value, timestamp, headers = RecordHeaders.empty } of records) {
    if (!writer.hasRoom()) await writer.waitForRoom()
    // A record without a timestamp is restored with timestamp 0.
    const timeMs = Math.max(0, timestamp)
    writer.send(topic, partition, key, value, escapeTimestamp(timeMs), escapeHeaders(timeMs, headers))
  }
  if (writer.hasFailures()) await writer.flush()
}
