import assert from 'node:assert/strict'
import { setTimeout as delay } from 'node:timers/promises'
import { RecordHeaders } from 'millrace'
import type { Admin, KafkaPorts, Membership, Writer } from 'millrace/spi'
import { silentLogger } from 'millrace/spi'
import { Random } from '../simulation/random.ts'
import { topics, uniqueName } from '../support/broker.ts'
import type { BrokerProxy } from '../support/proxy.ts'

const OPTIONS = { clientId: 'soak', logger: silentLogger, requestTimeoutMs: 60_000 }
const MAX_RECORD_BYTES = 100_000
const HEADERS = RecordHeaders.from({ name: 'value', empty: '' })

/** An open client, and a call that is ready to start on it. */
interface PreparedCall {
  readonly clients: readonly { close(): Promise<void> }[]
  start(): unknown
}

/** Closes writers, members and admin clients during each of their calls, with and without a network fault. */
export class CloseStressTest {
  readonly counts = { resolvedCalls: 0, rejectedCalls: 0 }
  private readonly ports: KafkaPorts
  private readonly proxy: BrokerProxy
  private readonly topic: string
  private readonly random: Random

  private constructor(ports: KafkaPorts, proxy: BrokerProxy, topic: string, seed: number) {
    this.ports = ports
    this.proxy = proxy
    this.topic = topic
    this.random = new Random(seed)
  }

  static async create(ports: KafkaPorts, proxy: BrokerProxy, seed: number): Promise<CloseStressTest> {
    const config = { 'max.message.bytes': String(MAX_RECORD_BYTES) }
    return new CloseStressTest(ports, proxy, await topics.create(uniqueName('soak-calls'), 2, config), seed)
  }

  /** Every call must resolve, or reject with a KafkaError. */
  async closeDuringEachCall(): Promise<void> {
    const calls = await Promise.all([
      ...this.prepareAdminCalls(),
      ...this.prepareMemberCalls(),
      ...this.prepareWriterCalls(),
    ])
    const fault = this.random.between(0, 2)
    if (fault === 0) this.proxy.hold()
    const closeDuringCall = async ({ clients, start }: PreparedCall): Promise<void> => {
      const result = Promise.try(start).then(
        () => this.counts.resolvedCalls++,
        (error) => {
          assert.equal(error.name, 'KafkaError', error)
          this.counts.rejectedCalls++
        },
      )
      await delay(this.random.between(0, 9))
      await Promise.all([result, ...clients.map((client) => client.close())])
    }
    const closing = Promise.all(calls.map(closeDuringCall))
    if (fault === 1) void delay(this.random.between(0, 9)).then(this.proxy.cut)
    await Promise.all([closing, delay(200).then(this.proxy.restore)])
  }

  private prepareAdminCalls(): Promise<PreparedCall>[] {
    const { topic } = this
    const offsets = [0, 1].map((partition) => ({ topic, partition, offset: 0, timestamp: 1 }))
    const temporaryTopic = `${topic}-temporary`
    const calls: ((admin: Admin) => unknown)[] = [
      (admin) => admin.listTopics(),
      (admin) => admin.describeTopics([topic, temporaryTopic]),
      (admin) => admin.describeTopicConfigs?.([topic, temporaryTopic]),
      (admin) => admin.alterTopicConfig?.(topic, { 'retention.ms': '60000', 'segment.ms': null }),
      (admin) => admin.defaultReplicationFactor?.(),
      (admin) => admin.createTopic({ name: temporaryTopic, partitionCount: 1, config: { 'retention.ms': '1' } }),
      (admin) => admin.growTopic(temporaryTopic, 2),
      (admin) => admin.deleteTopic(temporaryTopic),
      (admin) => admin.endOffsets(offsets, 'committed'),
      (admin) => admin.offsetsForTimes(offsets),
      (admin) => admin.deleteRecords(offsets),
      (admin) => admin.describeGroup(topic),
      (admin) => admin.lastCommittedOffsets?.(topic, offsets),
    ]
    return calls.map(async (call) => {
      const admin = await this.ports.admin(OPTIONS)
      return { clients: [admin], start: () => call(admin) }
    })
  }

  private prepareMemberCalls(): Promise<PreparedCall>[] {
    const offsets = [{ topic: this.topic, partition: 0, offset: 1, metadata: 'metadata' }]
    const calls: [isJoined: boolean, call: (member: Membership) => unknown][] = [
      [false, (member) => void this.join(member)],
      [true, (member) => member.commit(offsets)],
      [true, (member) => member.committed(offsets)],
    ]
    return calls.map(async ([isJoined, call]) => {
      const member = await this.openMember()
      if (isJoined) await this.join(member)
      return { clients: [member], start: () => call(member) }
    })
  }

  private prepareWriterCalls(): Promise<PreparedCall>[] {
    const offsets = [{ topic: this.topic, partition: 0, offset: 1, metadata: 'metadata' }]
    const calls: [isTransactional: boolean, call: (writer: Writer, member: Membership) => unknown][] = [
      [false, (writer) => writer.flush()],
      [true, (writer) => writer.flush()],
      [true, (writer, member) => writer.sendOffsets(offsets, member)],
      [true, (writer) => writer.commitTransaction()],
      [true, (writer) => writer.abortTransaction()],
    ]
    return calls.map(async ([isTransactional, call]) => {
      const transaction = isTransactional ? { id: uniqueName('soak'), timeoutMs: 60_000 } : undefined
      const [writer, member] = await Promise.all([this.ports.writer({ ...OPTIONS, transaction }), this.openMember()])
      const start = (): unknown => {
        this.sendRecords(writer)
        return call(writer, member)
      }
      return { clients: [writer, member], start }
    })
  }

  /** The broker rejects the last record in half of the calls, which causes a delivery report. */
  private sendRecords(writer: Writer): void {
    for (let index = 0; index < 100; index++) {
      writer.send(this.topic, 0, index % 2 ? null : Buffer.from('key'), Buffer.alloc(index), 1, HEADERS)
    }
    writer.send(this.topic, 1, null, Buffer.alloc(this.random.between(0, 2 * MAX_RECORD_BYTES)), 1, HEADERS)
  }

  private openMember(): Promise<Membership> {
    const timeouts = { sessionTimeoutMs: 30_000, maxPollIntervalMs: 300_000 }
    return this.ports.membership({ ...OPTIONS, ...timeouts, groupId: uniqueName('soak') })
  }

  private join(member: Membership): Promise<void> {
    return new Promise((resolve) => {
      member.subscribe([this.topic], { assigned: () => resolve(), revoked() {}, lost() {}, failed: assert.ifError })
    })
  }
}
