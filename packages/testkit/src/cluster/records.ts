import { type ConsumerRecord, type Deserializer, RecordHeaders, type Serializer } from '#common'
import type { RawRecord, TopicPartition } from '#kafka'
import { TestkitError } from '../errors.ts'
import type { NewRecord } from './broker/partition-log.ts'

/** A record for `InProcessCluster.produce`. */
export interface ProducedRecord<K, V> {
  readonly key?: K | null | undefined
  readonly value: V | null
  /** The record's timestamp. Default: the current time of the cluster's clock. */
  readonly timestamp?: number | undefined
  readonly headers?: Parameters<typeof RecordHeaders.from>[0] | undefined
  /** The partition to write to. By default, keys are hashed with murmur2, and records without a key go round-robin. */
  readonly partition?: number | undefined
}

/**
 * Options of `InProcessCluster.produce`. Without a serializer, a key or value must be bytes, or a string to write as
 * UTF-8.
 */
export interface ProduceOptions<K, V> {
  readonly keySerializer?: Serializer<K> | undefined
  readonly valueSerializer?: Serializer<V> | undefined
}

/** Options of `InProcessCluster.read`. Without a deserializer, a key or value is returned as bytes. */
export interface ReadOptions<K, V> {
  readonly keyDeserializer?: Deserializer<K> | undefined
  readonly valueDeserializer?: Deserializer<V> | undefined
  /** The partition to read. By default, all partitions are read, one after the other. */
  readonly partition?: number | undefined
}

/** Serializes a record that a test produces. */
export function encodeRecord<K, V>(
  topic: string,
  record: ProducedRecord<K, V>,
  options: ProduceOptions<K, V>,
  nowMs: number,
): NewRecord {
  const { timestamp = nowMs } = record
  if (!Number.isInteger(timestamp) || timestamp < -1 || timestamp >= 2 ** 63) {
    const message = `timestamp must be an integer number of milliseconds, or -1 for none, but is ${timestamp}.`
    throw new TestkitError('INVALID_ARGUMENT', message, { topic })
  }
  const headers = record.headers ? RecordHeaders.from(record.headers) : RecordHeaders.empty
  const toBytes = <T>(
    data: T | null | undefined,
    serializer: Serializer<T> | undefined,
    isKey: boolean,
  ): Buffer | null => {
    if (data === null || data === undefined) return null
    const bytes = serializer ? serializer.serialize(data, { topic, isKey, headers }) : data
    if (bytes === null) return null
    if (typeof bytes === 'string') return Buffer.from(bytes)
    if (ArrayBuffer.isView(bytes)) return Buffer.from(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength))
    const part = isKey ? 'key' : 'value'
    throw new TestkitError('INVALID_ARGUMENT', `A ${part} that is neither text nor bytes needs a ${part}Serializer.`, {
      topic,
    })
  }
  const key = toBytes(record.key, options.keySerializer, true)
  return { key, value: toBytes(record.value, options.valueSerializer, false), timestamp, headers }
}

/** Deserializes a log record. The result shares no buffers with the log. */
export function decodeRecord<K, V>(
  { topic, partition }: TopicPartition,
  { offset, key, value, timestamp, headers = RecordHeaders.empty }: RawRecord,
  options: ReadOptions<K, V>,
): ConsumerRecord<K | null, V | null> {
  const fromBytes = <T>(bytes: Buffer | null, deserializer: Deserializer<T> | undefined, isKey: boolean): T | null =>
    bytes && (deserializer ? deserializer.deserialize(bytes, { topic, isKey, headers }) : (Buffer.from(bytes) as T))
  return {
    topic,
    partition,
    offset,
    key: fromBytes(key, options.keyDeserializer, true),
    value: fromBytes(value, options.valueDeserializer, false),
    timestamp,
    headers,
  }
}
