import { crc32 } from 'node:zlib'
import { RecordHeaders, type Serializer, type StreamPartitioner } from '#common'

/** Returns the partition that librdkafka's default partitioner selects for the non-empty `key`. */
export function computeCrc32Partition(key: Uint8Array, partitionCount: number): number {
  return crc32(key) % partitionCount
}

/**
 * Creates librdkafka's default partitioner, `consistent_random`, which takes the CRC32 of the key's bytes. Null and
 * empty keys, which librdkafka assigns randomly, get the default partitioning.
 *
 * @param keySerializer Must write the same bytes as the topic's producers.
 */
export function createCrc32Partitioner<K>(keySerializer: Serializer<K>): StreamPartitioner<K | null, unknown> {
  return (topic, key, _value, partitionCount) => {
    if (key === null || key === undefined) return undefined
    const bytes = keySerializer.serialize(key, { topic, isKey: true, headers: RecordHeaders.empty })
    return bytes?.length ? computeCrc32Partition(bytes, partitionCount) : undefined
  }
}
