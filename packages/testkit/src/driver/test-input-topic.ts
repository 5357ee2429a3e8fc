import { type HeaderValue, RecordHeaders, type Serializer } from '#common'
import type { KeyValue } from '#core'
import { checkMs, TestkitError } from '../errors.ts'
import { copyBytes } from './copy-bytes.ts'

/** A record to send to a test input topic. */
export interface TestRecord<K, V> {
  /** The record's key. Default null. */
  readonly key?: K | null | undefined
  readonly value: V | null
  /**
   * The record's timestamp. Default: the current time of the input topic's own clock. -1 means that the record has no
   * timestamp.
   */
  readonly timestamp?: number | undefined
  readonly headers?:
    | RecordHeaders
    | Iterable<readonly [string, HeaderValue]>
    | Readonly<Record<string, HeaderValue>>
    | undefined
  /** The partition to write to. By default, keys are hashed with murmur2, and records without a key go round-robin. */
  readonly partition?: number | undefined
}

/** Configures the clock that supplies timestamps for records that are sent without one. */
export interface InputTimeOptions {
  /** The first record's timestamp. Default: the driver's wall-clock time when the input topic is created. */
  readonly startTimestampMs?: number | undefined
  /** How far the clock advances after each record. Default 0. */
  readonly autoAdvanceMs?: number | undefined
}

/** A serialized record to append to a driver topic. */
export interface PipedRecord {
  readonly topic: string
  readonly partition: number | undefined
  readonly key: Buffer | null
  readonly value: Buffer | null
  readonly timestamp: number
  readonly headers: RecordHeaders
}

/**
 * Sends records to one topic of a test driver. Each `pipe…` method runs the topology on its records. It returns nothing
 * if processing finished synchronously, and otherwise a promise that you must await.
 */
export interface TestInputTopic<K, V> {
  pipeInput(key: K | null, value: V | null, timestampMs?: number): void | Promise<void>
  pipeInput(record: TestRecord<K, V>): void | Promise<void>
  pipeRecordList(records: Iterable<TestRecord<K, V>>): void | Promise<void>
  /** Sends key-value pairs. `time` applies only to these records, and does not move the topic's clock. */
  pipeKeyValueList(pairs: Iterable<KeyValue<K | null, V | null>>, time?: InputTimeOptions): void | Promise<void>
  /** Sends values without keys. */
  pipeValueList(values: Iterable<V | null>, time?: InputTimeOptions): void | Promise<void>
  /** Advances this topic's clock. Stream time does not advance until a record carries the new time. */
  advanceTime(durationMs: number): void
}

class InputClock {
  nowMs: number
  private readonly stepMs: number

  constructor(options: InputTimeOptions, defaultStartMs: number) {
    this.nowMs = checkMs('startTimestampMs', options.startTimestampMs ?? defaultStartMs)
    this.stepMs = checkMs('autoAdvanceMs', options.autoAdvanceMs ?? 0)
  }

  next(): number {
    this.nowMs += this.stepMs
    return this.nowMs - this.stepMs
  }
}

function resolveTimestamp(record: TestRecord<unknown, unknown>, clock: InputClock): number {
  if (typeof record !== 'object' || record === null || !('value' in record)) {
    throw new TestkitError(
      'INVALID_ARGUMENT',
      'Pipe a key and a value, or one record such as { key, value }. For no key, pass null.',
    )
  }
  const timestamp = record.timestamp ?? clock.next()
  // Kafka marks a record that has no timestamp with -1.
  return timestamp === -1 ? timestamp : checkMs('timestamp', timestamp)
}

interface InputTopicDependencies<K, V> {
  readonly topic: string
  readonly keySerializer: Serializer<K>
  readonly valueSerializer: Serializer<V>
  readonly time: InputTimeOptions
  readonly wallClockMs: number
  /** The driver calls `serialize` later, because it may first have to await the serializers' `prepare`. */
  readonly pipe: (serialize: () => PipedRecord[]) => void | Promise<void>
}

/** The driver's implementation of `TestInputTopic`. */
export class InputTopic<K, V> implements TestInputTopic<K, V> {
  private readonly dependencies: InputTopicDependencies<K, V>
  private readonly clock: InputClock

  constructor(dependencies: InputTopicDependencies<K, V>) {
    this.dependencies = dependencies
    this.clock = new InputClock(dependencies.time, dependencies.wallClockMs)
  }

  pipeInput(...args: [K | null, V | null, (number | undefined)?] | [TestRecord<K, V>]): void | Promise<void> {
    return this.pipe([args.length === 1 ? args[0] : { key: args[0], value: args[1], timestamp: args[2] }])
  }

  pipeRecordList(records: Iterable<TestRecord<K, V>>): void | Promise<void> {
    return this.pipe(Array.from(records))
  }

  pipeKeyValueList(pairs: Iterable<KeyValue<K | null, V | null>>, time?: InputTimeOptions): void | Promise<void> {
    return this.pipe(Array.from(pairs), time)
  }

  pipeValueList(values: Iterable<V | null>, time?: InputTimeOptions): void | Promise<void> {
    return this.pipe(
      Array.from(values, (value) => ({ value })),
      time,
    )
  }

  advanceTime(durationMs: number): void {
    this.clock.nowMs += checkMs('durationMs', durationMs)
  }

  private pipe(records: TestRecord<K, V>[], time?: InputTimeOptions): void | Promise<void> {
    const clock = time ? new InputClock(time, this.clock.nowMs) : this.clock
    const timestamps = records.map((record) => resolveTimestamp(record, clock))
    return this.dependencies.pipe(() => records.map((record, index) => this.serialize(record, timestamps[index]!)))
  }

  private serialize(record: TestRecord<K, V>, timestamp: number): PipedRecord {
    const { topic, keySerializer, valueSerializer } = this.dependencies
    const headers = record.headers === undefined ? RecordHeaders.empty : RecordHeaders.from(record.headers)
    const toBytes = <T>(serializer: Serializer<T>, data: T | null | undefined, isKey: boolean): Buffer | null => {
      const bytes = data === null || data === undefined ? null : serializer.serialize(data, { topic, isKey, headers })
      return copyBytes(bytes)
    }
    return {
      topic,
      partition: record.partition,
      key: toBytes(keySerializer, record.key, true),
      value: toBytes(valueSerializer, record.value, false),
      timestamp,
      headers,
    }
  }
}
