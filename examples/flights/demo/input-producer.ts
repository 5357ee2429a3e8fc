import { RecordHeaders, type Serializer } from 'millrace'
import { Serdes } from 'millrace/serdes'
import {
  type Admin,
  isKafkaError,
  type KafkaPorts,
  type Membership,
  partitionForKey,
  silentLogger,
  type Writer,
} from 'millrace/spi'
import type { TimedFlight } from '../data.ts'
import { type Airport, airportSerde, flightSerde } from '../model.ts'
import { getTopicNames } from '../topology.ts'

export const PARTITIONS = 4

const CLIENT = { clientId: 'millrace-demo', logger: silentLogger, requestTimeoutMs: 15_000 }

/**
 * Produces the demo's input and reads the application's committed offsets. It uses Millrace's ports only to support
 * both kinds of cluster with the same code: any Kafka producer can write an application's input.
 */
export class InputProducer {
  readonly topics: ReturnType<typeof getTopicNames>
  private readonly applicationId: string
  private readonly producedCounts: number[] = Array(PARTITIONS).fill(0)
  private admin: Admin | undefined
  private writer: Writer | undefined
  private group: Membership | undefined

  /** Every topic's name starts with the application id. */
  constructor(applicationId: string) {
    this.applicationId = applicationId
    this.topics = getTopicNames(`${applicationId}-`)
  }

  async createTopics(ports: KafkaPorts): Promise<void> {
    this.admin = await ports.admin(CLIENT)
    // Kafka's retention is based on record timestamps, and these flights are old.
    const config = { 'retention.ms': '-1' }
    for (const name of Object.values(this.topics))
      await this.admin.createTopic({ name, partitionCount: PARTITIONS, config })
    this.writer = await ports.writer(CLIENT)
    const timeouts = { sessionTimeoutMs: 10_000, maxPollIntervalMs: 300_000 }
    this.group = await ports.membership({ ...CLIENT, ...timeouts, groupId: this.applicationId })
  }

  produceAirports(airports: ReadonlyMap<string, Airport>): Promise<void> {
    for (const [code, airport] of airports) this.send(this.topics.airports, code, airport, airportSerde, Date.now())
    return this.writer!.flush()
  }

  produceFlights(flights: readonly TimedFlight[]): Promise<void> {
    for (const { timestamp, ...flight } of flights) {
      this.producedCounts[this.send(this.topics.flights, flight.origin, flight, flightSerde, timestamp)]!++
    }
    return this.writer!.flush()
  }

  /** Advances every partition's stream time, so that its last day is emitted. */
  produceEndMarkers(timestamp: number): Promise<void> {
    for (const partition of this.producedCounts.keys()) {
      this.writer!.send(this.topics.flights, partition, Buffer.from('end'), null, timestamp, RecordHeaders.empty)
      this.producedCounts[partition]!++
    }
    return this.writer!.flush()
  }

  /** Whether the application has committed all produced flights. */
  async isAllCommitted(): Promise<boolean> {
    const partitions = this.producedCounts.map((_, partition) => ({ topic: this.topics.flights, partition }))
    try {
      const committed = await this.group!.committed(partitions)
      return this.producedCounts.every((count, partition) => (committed[partition]?.offset ?? 0) >= count)
    } catch (error) {
      // The offset fetch fails with a retriable error while a crashed instance's transaction is open.
      if (isKafkaError(error, 'retriable')) return false
      throw error
    }
  }

  /** Deletes this run's topics, including the application's internal topics. */
  async close(): Promise<void> {
    await Promise.all([this.writer?.close(), this.group?.close()])
    if (!this.admin) return
    try {
      const demoTopics = (await this.admin.listTopics()).filter((topic) => topic.startsWith(`${this.applicationId}-`))
      for (const topic of demoTopics) await this.admin.deleteTopic(topic)
    } finally {
      await this.admin.close()
    }
  }

  /** Returns the partition. */
  private send<V>(topic: string, key: string, value: V, serializer: Serializer<V>, timestamp: number): number {
    const headers = RecordHeaders.empty
    const keyBytes = Serdes.string.serialize(key, { topic, isKey: true, headers })!
    const valueBytes = serializer.serialize(value, { topic, isKey: false, headers })
    const partition = partitionForKey(keyBytes, PARTITIONS)
    this.writer!.send(topic, partition, keyBytes, valueBytes, timestamp, headers)
    return partition
  }
}
