// Converts librdkafka's public structs, as rdkafka.h declares them on a 64-bit little-endian machine.
import type { TopicPartition } from '../../ports/ports.ts'
import type { FailureReport, Metadata, PartitionResult } from '../driver.ts'
import { decodeCString, type Librdkafka, readField } from './librdkafka.ts'

// The size of each struct, and the byte offsets of its fields.
const LIST = { bytes: 16, count: 0, elements: 8 }
const PARTITION = { bytes: 64, topic: 0, partition: 8, offset: 16, metadata: 24, metadataSize: 32, error: 48 }
const MESSAGE = { bytes: 56, error: 0, topic: 8, partition: 16, value: 24, key: 40 }
const METADATA = { bytes: 32, brokerCount: 0, brokers: 8, topicCount: 16, topics: 24 }
const METADATA_BROKER = { bytes: 24, id: 0 }
const METADATA_TOPIC = { bytes: 32, name: 0, partitionCount: 8, partitions: 16 }
const METADATA_PARTITION = { bytes: 40, id: 0, leader: 8 }

type ListElement = TopicPartition & { readonly offset?: number; readonly metadata?: string | undefined }

/** Creates an `rd_kafka_topic_partition_list_t`, which is freed at the end of a `using` block. */
export function createPartitionList(
  library: Librdkafka,
  elements: readonly ListElement[],
): Disposable & { readonly address: number } {
  const { c } = library
  const list = library.own(c.listNew(elements.length), c.listDestroy)
  // The adjacent fields `offset`, `metadata` and `metadata_size`.
  const fields = new BigInt64Array(3)
  for (const { topic, partition, offset, metadata } of elements) {
    const element: number = c.listAdd(list.address, topic, partition)
    if (offset === undefined) continue
    const size = metadata ? Buffer.byteLength(metadata) : 0
    // The list frees this copy.
    const copy: number = size > 0 ? c.malloc(0, size) : 0
    if (size > 0) c.writeMemory(copy, Buffer.from(metadata!), size)
    fields.set([BigInt(offset), BigInt(copy), BigInt(size)])
    c.writeMemory(element + PARTITION.offset, fields, fields.byteLength)
  }
  return list
}

function decodePartition(library: Librdkafka, struct: Buffer): PartitionResult {
  const code = struct.readInt32LE(PARTITION.error)
  const metadata = library.readBytes(readField(struct, PARTITION.metadata), readField(struct, PARTITION.metadataSize))
  return {
    topic: library.readString(readField(struct, PARTITION.topic)),
    partition: struct.readInt32LE(PARTITION.partition),
    offset: readField(struct, PARTITION.offset),
    // Metadata that the binding has committed ends in a NUL byte.
    metadata: decodeCString(metadata),
    error: code === 0 ? undefined : library.createError(code),
  }
}

/** Copies an `rd_kafka_topic_partition_t`. */
export function readPartition(library: Librdkafka, address: number): PartitionResult {
  return decodePartition(library, library.readBytes(address, PARTITION.bytes))
}

/** Copies an `rd_kafka_topic_partition_list_t`. A null pointer gives an empty list. */
export function readPartitionList(library: Librdkafka, address: number): PartitionResult[] {
  if (address === 0) return []
  const list = library.readBytes(address, LIST.bytes)
  return library
    .readStructs(readField(list, LIST.elements), list.readInt32LE(LIST.count), PARTITION.bytes)
    .map((struct) => decodePartition(library, struct))
}

/** Copies only the offsets of an `rd_kafka_topic_partition_list_t`. */
export function readOffsets(library: Librdkafka, address: number): number[] {
  const list = library.readBytes(address, LIST.bytes)
  return library
    .readStructs(readField(list, LIST.elements), list.readInt32LE(LIST.count), PARTITION.bytes)
    .map((struct) => readField(struct, PARTITION.offset))
}

/** Copies the `rd_kafka_message_t` of a delivery report. */
export function readFailureReport(library: Librdkafka, address: number): FailureReport {
  const message = library.readBytes(address, MESSAGE.bytes)
  const readNullableBytes = (field: number): Buffer | null => {
    const bytes = readField(message, field)
    return bytes === 0 ? null : library.readBytes(bytes, readField(message, field + 8))
  }
  return {
    cause: library.createError(message.readInt32LE(MESSAGE.error)),
    topic: library.topicName(readField(message, MESSAGE.topic)),
    partition: message.readInt32LE(MESSAGE.partition),
    key: readNullableBytes(MESSAGE.key),
    value: readNullableBytes(MESSAGE.value),
  }
}

/** Copies an `rd_kafka_metadata_t`. */
export function readMetadata(library: Librdkafka, address: number): Metadata {
  const metadata = library.readBytes(address, METADATA.bytes)
  const readArray = (struct: Buffer, arrayField: number, countField: number, structBytes: number): Buffer[] =>
    library.readStructs(readField(struct, arrayField), struct.readInt32LE(countField), structBytes)
  const brokers = readArray(metadata, METADATA.brokers, METADATA.brokerCount, METADATA_BROKER.bytes)
  const topics = readArray(metadata, METADATA.topics, METADATA.topicCount, METADATA_TOPIC.bytes)
  return {
    brokers: brokers.map((broker) => ({ id: broker.readInt32LE(METADATA_BROKER.id) })),
    topics: topics.map((topic) => ({
      name: library.readString(readField(topic, METADATA_TOPIC.name)),
      partitions: readArray(
        topic,
        METADATA_TOPIC.partitions,
        METADATA_TOPIC.partitionCount,
        METADATA_PARTITION.bytes,
      ).map((partition) => ({
        id: partition.readInt32LE(METADATA_PARTITION.id),
        leader: partition.readInt32LE(METADATA_PARTITION.leader),
      })),
    })),
  }
}
