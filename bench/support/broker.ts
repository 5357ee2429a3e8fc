import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { setTimeout as delay } from 'node:timers/promises'
import { partitionForKey, RecordHeaders } from 'millrace'
import { type ClientOptions, type KafkaPorts, openPorts, type RawRecord, silentLogger } from 'millrace/spi'

const OPTIONS: ClientOptions = { clientId: 'bench', logger: silentLogger, requestTimeoutMs: 60_000 }

interface TextRecord {
  readonly key: string
  readonly value: string
  readonly timestamp: number
}

/** Topics on a running broker, deleted at the end. */
export class BenchTopics {
  readonly brokers: string
  private readonly ports: KafkaPorts
  readonly prefix: string = `bench-${randomUUID().slice(0, 8)}`

  private constructor(brokers: string, ports: KafkaPorts) {
    this.brokers = brokers
    this.ports = ports
  }

  /** Connects to KAFKA_BROKERS. If it is unset, runs `scripts/kafka start` and uses that broker. */
  static async open(): Promise<BenchTopics> {
    const brokers = process.env.KAFKA_BROKERS ?? execFileSync('scripts/kafka', ['start'], { encoding: 'utf8' }).trim()
    return new BenchTopics(brokers, await openPorts({ bootstrapServers: brokers }))
  }

  /** Creates a topic with `count` records that have distinct keys. */
  create(suffix: string, count = 0, valueBytes = 100): Promise<string> {
    const value = 'x'.repeat(valueBytes)
    function* records(): Iterable<TextRecord> {
      for (let index = 0; index < count; index++) yield { key: `key-${index}`, value, timestamp: Date.now() }
    }
    return this.createWithRecords(suffix, records())
  }

  /** Creates a topic with these records, round-robin. */
  async createWithRecords(suffix: string, records: Iterable<TextRecord>, partitionCount = 1): Promise<string> {
    const name = `${this.prefix}-${suffix}`
    const [admin, writer] = await Promise.all([this.ports.admin(OPTIONS), this.ports.writer(OPTIONS)])
    await admin.createTopic({ name, partitionCount })
    let sentCount = 0
    for (const { key, value, timestamp } of records) {
      writer.send(
        name,
        sentCount++ % partitionCount,
        Buffer.from(key),
        Buffer.from(value),
        timestamp,
        RecordHeaders.empty,
      )
    }
    await writer.flush()
    await Promise.all([admin.close(), writer.close()])
    return name
  }

  /** Creates a topic and produces `recordsPerSecond` records, round-robin, until `stop` is called. */
  async startProducing(
    suffix: string,
    partitionCount: number,
    recordsPerSecond: number,
  ): Promise<{ topic: string; stop(): Promise<number> }> {
    const topic = `${this.prefix}-${suffix}`
    const [admin, writer] = await Promise.all([this.ports.admin(OPTIONS), this.ports.writer(OPTIONS)])
    await admin.createTopic({ name: topic, partitionCount })
    const startedMs = performance.now()
    let sentCount = 0
    const timer = setInterval(() => {
      for (; sentCount < ((performance.now() - startedMs) * recordsPerSecond) / 1000; sentCount++) {
        const bytes = Buffer.from(`key-${sentCount}`)
        writer.send(topic, partitionForKey(bytes, partitionCount), bytes, bytes, Date.now(), RecordHeaders.empty)
      }
    }, 10)
    const stop = async (): Promise<number> => {
      clearInterval(timer)
      await writer.flush()
      await Promise.all([admin.close(), writer.close()])
      return sentCount
    }
    return { topic, stop }
  }

  /** Calls `onRecord` for every committed record. The topic must have no active producer. */
  async read(topic: string, onRecord: (record: RawRecord) => void): Promise<void> {
    const reader = await this.ports.reader({ ...OPTIONS, groupId: this.prefix })
    reader.assign([{ topic, partition: 0, offset: 0 }])
    for (let lag: number | undefined; lag !== 0;) {
      for (const batch of await reader.poll(1000)) {
        for (const record of batch.records) onRecord(record)
        lag = batch.lag
      }
    }
    await reader.close()
  }

  async deleteAll(): Promise<void> {
    const admin = await this.ports.admin(OPTIONS)
    for (const topic of await admin.listTopics()) if (topic.startsWith(this.prefix)) await admin.deleteTopic(topic)
    await admin.close()
  }
}

/** Polls `condition` every `intervalMs`, with a timeout of ten minutes. */
export async function waitUntil(condition: () => boolean, intervalMs = 5): Promise<void> {
  for (const deadlineMs = Date.now() + 600_000; !condition(); await delay(intervalMs)) {
    if (Date.now() > deadlineMs) throw new Error(`Timed out waiting for ${condition}`)
  }
}
