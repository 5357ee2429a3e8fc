import type { Deserializer, Fifo, RecordHeaders } from '#common'
import type { KeyValue } from '#core'
import { TestkitError } from '../errors.ts'
import type { LoggedRecord } from './topic-logs.ts'

/** A record that the topology wrote. */
export interface TestOutputRecord<K, V> extends KeyValue<K, V> {
  readonly timestamp: number
  readonly headers: RecordHeaders
  readonly partition: number
}

/**
 * Reads the records that the topology wrote to one topic, from all partitions, in the order in which they were written.
 * Each record is returned only once. Every method throws while the driver has work that the test has not awaited.
 */
export interface TestOutputTopic<K, V> {
  /** Returns the next record's value. Like `readKeyValue` and `readRecord`, it throws if there is no unread record. */
  readValue(): V | null
  readKeyValue(): KeyValue<K | null, V | null>
  readRecord(): TestOutputRecord<K | null, V | null>
  readValuesToList(): (V | null)[]
  readKeyValuesToList(): KeyValue<K | null, V | null>[]
  readRecordsToList(): TestOutputRecord<K | null, V | null>[]
  /** Returns the last value of each key. Keys with equal bytes count as one key. It throws if a key is null. */
  readKeyValuesToMap(): Map<K, V | null>
  getQueueSize(): number
  isEmpty(): boolean
}

interface OutputTopicDependencies<K, V> {
  readonly topic: string
  readonly keyDeserializer: Deserializer<K>
  readonly valueDeserializer: Deserializer<V>
  readonly getQueue: () => Fifo<LoggedRecord>
}

/** The driver's implementation of `TestOutputTopic`. */
export class OutputTopic<K, V> implements TestOutputTopic<K, V> {
  private readonly dependencies: OutputTopicDependencies<K, V>

  constructor(dependencies: OutputTopicDependencies<K, V>) {
    this.dependencies = dependencies
  }

  readValue(): V | null {
    return this.readRecord().value
  }

  readKeyValue(): KeyValue<K | null, V | null> {
    const { key, value } = this.readRecord()
    return { key, value }
  }

  readRecord(): TestOutputRecord<K | null, V | null> {
    const record = this.dependencies.getQueue().shift()
    if (record) return this.deserialize(record)
    throw new TestkitError(
      'NO_OUTPUT',
      'The topic has no unread record. producedTopicNames() lists the topics that were written to.',
      { topic: this.dependencies.topic },
    )
  }

  readValuesToList(): (V | null)[] {
    return this.readRecordsToList().map((record) => record.value)
  }

  readKeyValuesToList(): KeyValue<K | null, V | null>[] {
    return this.readRecordsToList().map(({ key, value }) => ({ key, value }))
  }

  readRecordsToList(): TestOutputRecord<K | null, V | null>[] {
    return this.takeAll().map((record) => this.deserialize(record))
  }

  readKeyValuesToMap(): Map<K, V | null> {
    const latest = new Map<string, LoggedRecord>()
    for (const record of this.takeAll()) {
      if (record.key === null) {
        throw new TestkitError('INVALID_ARGUMENT', 'A record has no key, so read this topic as a list.', {
          topic: this.dependencies.topic,
        })
      }
      latest.set(record.key.toString('latin1'), record)
    }
    const records = Array.from(latest.values(), (record) => this.deserialize(record))
    return new Map(records.map(({ key, value }) => [key as K, value]))
  }

  getQueueSize(): number {
    return this.dependencies.getQueue().length
  }

  isEmpty(): boolean {
    return this.getQueueSize() === 0
  }

  private takeAll(): LoggedRecord[] {
    return this.dependencies.getQueue().takeAll()
  }

  private deserialize({
    key,
    value,
    timestamp,
    headers,
    partition,
  }: LoggedRecord): TestOutputRecord<K | null, V | null> {
    const { topic, keyDeserializer, valueDeserializer } = this.dependencies
    return {
      key: key && keyDeserializer.deserialize(key, { topic, isKey: true, headers }),
      value: value && valueDeserializer.deserialize(value, { topic, isKey: false, headers }),
      timestamp,
      headers,
      partition,
    }
  }
}
