import assert from 'node:assert/strict'
import { setTimeout as delay } from 'node:timers/promises'
import type { KafkaPorts, PartitionBatch, RawRecord, Reader } from 'millrace/spi'
import { silentLogger } from 'millrace/spi'
import { Random } from '../simulation/random.ts'
import type { BrokerProxy } from '../support/proxy.ts'
import type { TestRecord } from '../support/topics.ts'

/** The partition count of the topic. `RECORDS` is the record count of each partition. */
export const PARTITIONS = 3
export const RECORDS = 6000

/** The record at an offset. Some have no key, no value, headers or many bytes. */
export function createRecord(partition: number, offset: number): TestRecord {
  const length = offset % 1500 === 7 ? 300_000 : (offset * 37) % 400
  return {
    partition,
    key: offset % 5 === 0 ? null : `${partition}/${offset}`,
    value: offset % 11 === 0 ? null : String(offset).padEnd(length, String(partition)),
    timestamp: Date.UTC(2020, 0) + offset,
    headers: offset % 3 === 0 ? [{ offset: String(offset) }] : undefined,
  }
}

function checkRecord(partition: number, { offset, key, value, timestamp, headers }: RawRecord): void {
  const expected = createRecord(partition, offset)
  const isCorrect =
    (key?.toString() ?? null) === expected.key &&
    (value?.toString() ?? null) === expected.value &&
    timestamp === expected.timestamp &&
    headers?.lastHeader('offset')?.value?.toString() === expected.headers?.[0]?.offset
  assert.ok(isCorrect, `The record at ${partition}/${offset} is wrong.`)
}

/** Reads a topic while it seeks, pauses, loses its broker and is closed at random, and checks every record. */
export class ReaderStressTest {
  private readonly ports: KafkaPorts
  private readonly proxy: BrokerProxy
  private readonly topic: string
  readonly counts = { records: 0, seeks: 0, pauses: 0, outages: 0, readers: 0 }
  private readonly random: Random
  private readonly nextOffsets = new Map<number, number>()

  constructor(ports: KafkaPorts, proxy: BrokerProxy, topic: string, seed: number) {
    this.ports = ports
    this.proxy = proxy
    this.topic = topic
    this.random = new Random(seed)
  }

  /** Opens a reader, applies `steps` random actions, and closes it during a poll. */
  async useReader(steps: number): Promise<void> {
    const options = { clientId: 'soak', groupId: this.topic, logger: silentLogger, requestTimeoutMs: 60_000 }
    const reader = await this.ports.reader(options)
    this.counts.readers++
    this.nextOffsets.clear()
    for (let partition = 0; partition < PARTITIONS; partition++) this.seek(reader, partition)
    for (let step = 0; step < steps; step++) {
      const polling = reader.poll(50)
      await this.applyRandomAction(reader, polling)
    }
    await this.readToEnd(reader)
    this.seek(reader, 0)
    const polling = reader.poll(60_000)
    await delay(this.random.between(0, 9))
    const outage = this.random.between(0, 3)
    if (outage === 0) this.proxy.cut()
    if (outage === 1) this.proxy.hold()
    await Promise.all([reader.close(), polling, delay(200).then(this.proxy.restore)])
    // A closed reader ignores further calls.
    this.seek(reader, 1)
    assert.deepEqual(await reader.poll(1000), [])
  }

  private async applyRandomAction(reader: Reader, polling: Promise<PartitionBatch[]>): Promise<void> {
    const topicPartition = { topic: this.topic, partition: this.random.between(0, PARTITIONS - 1) }
    const choice = this.random.between(0, 99)
    // A poll that has resolved already is from before the seek.
    const resolvedBatches = await Promise.race([polling, delay(this.random.between(0, 2))])
    if (resolvedBatches) this.checkBatches(resolvedBatches)
    if (choice < 25) this.seek(reader, topicPartition.partition)
    else if (choice < 35) {
      reader.pause([topicPartition])
      this.counts.pauses++
    } else if (choice < 55) reader.resume([topicPartition])
    else if (choice < 58) {
      reader.unassign([topicPartition])
      this.nextOffsets.delete(topicPartition.partition)
    } else if (choice < 60) {
      this.proxy.cut()
      this.proxy.restore()
      this.counts.outages++
    }
    if (!resolvedBatches) this.checkBatches(await polling)
  }

  private async readToEnd(reader: Reader): Promise<void> {
    reader.resume([...this.nextOffsets.keys()].map((partition) => ({ topic: this.topic, partition })))
    const deadlineMs = performance.now() + 100_000
    while ([...this.nextOffsets.values()].some((offset) => offset < RECORDS)) {
      assert.ok(performance.now() < deadlineMs, `Reading has stalled at ${[...this.nextOffsets]}.`)
      this.checkBatches(await reader.poll(1000))
    }
  }

  private seek(reader: Reader, partition: number): void {
    const offset = this.random.between(0, RECORDS - 1)
    reader.assign([{ topic: this.topic, partition, offset }])
    this.nextOffsets.set(partition, offset)
    this.counts.seeks++
  }

  private checkBatches(batches: readonly PartitionBatch[]): void {
    for (const { partition, records, position } of batches) {
      let next = this.nextOffsets.get(partition)!
      for (const record of records) {
        assert.equal(record.offset, next++)
        checkRecord(partition, record)
      }
      assert.equal(position, next)
      this.nextOffsets.set(partition, next)
      this.counts.records += records.length
    }
  }
}
