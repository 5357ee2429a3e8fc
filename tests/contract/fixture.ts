import { type ReaderKind, RecordHeaders } from 'millrace'
import {
  type Admin,
  type KafkaPorts,
  type Membership,
  type MembershipListener,
  type MembershipOptions,
  openPorts,
  type PartitionBatch,
  partitionKey,
  type RawRecord,
  type Reader,
  silentLogger,
  type TopicPartition,
  type Writer,
} from 'millrace/spi'
import { InProcessCluster } from 'millrace/testkit'
import { describe, type TestAPI, test } from 'vitest'
import { brokers, describeBroker, startProxy, uniqueName, waitFor } from '../support/broker.ts'

/** Ports whose network connection to the cluster can be blocked. */
export interface FaultyPorts {
  readonly ports: KafkaPorts
  isolate(): void
  heal(): void
}

/** The client options of these tests. */
export const OPTIONS = { clientId: 'contract', logger: silentLogger, requestTimeoutMs: 30_000 }

/** Records a member's partitions and rebalance events. */
export class RecordingListener implements MembershipListener {
  readonly owned = new Set<string>()
  readonly events: [event: string, partitions: string[]][] = []
  failure: Error | undefined

  assigned(partitions: readonly TopicPartition[]): void | Promise<void> {
    for (const key of this.recordEvent('assigned', partitions)) this.owned.add(key)
  }

  revoked(partitions: readonly TopicPartition[]): void | Promise<void> {
    for (const key of this.recordEvent('revoked', partitions)) this.owned.delete(key)
  }

  lost(partitions: readonly TopicPartition[]): void | Promise<void> {
    for (const key of this.recordEvent('lost', partitions)) this.owned.delete(key)
  }

  failed(error: Error): void {
    this.failure = error
  }

  /** Returns the partitions of all events of type `kind`. */
  getPartitions(kind: string): string[] {
    return this.events.flatMap(([event, partitions]) => (event === kind ? partitions : []))
  }

  waitForPartitionCount(count: number): Promise<boolean> {
    return waitFor(`${count} partitions`, () => this.owned.size === count)
  }

  private recordEvent(event: string, partitions: readonly TopicPartition[]): string[] {
    const keys = partitions.map(partitionKey).sort()
    this.events.push([event, keys])
    return keys
  }
}

/** Opens clients for one test, and closes them after it. */
export class ContractFixture {
  readonly ports: KafkaPorts
  readonly createFaultyPorts: () => Promise<FaultyPorts>
  readonly groupId: string = uniqueName('group')
  private readonly openClients: { close(): Promise<void> }[] = []
  private sharedAdmin: Promise<Admin> | undefined

  constructor(ports: KafkaPorts, createFaultyPorts: () => Promise<FaultyPorts>) {
    this.ports = ports
    this.createFaultyPorts = createFaultyPorts
  }

  getAdmin(): Promise<Admin> {
    this.sharedAdmin ??= this.trackClient(this.ports.admin(OPTIONS))
    return this.sharedAdmin
  }

  async createTopic(partitionCount = 1, config: Record<string, string> = {}): Promise<string> {
    const name = uniqueName('contract')
    await (await this.getAdmin()).createTopic({ name, partitionCount, config })
    return name
  }

  openReader(): Promise<Reader> {
    return this.trackClient(this.ports.reader({ ...OPTIONS, groupId: this.groupId }))
  }

  openWriter(): Promise<Writer> {
    return this.trackClient(this.ports.writer(OPTIONS))
  }

  openTransactionalWriter(id = uniqueName('writer'), timeoutMs = 60_000, ports = this.ports): Promise<Writer> {
    return this.trackClient(ports.writer({ ...OPTIONS, transaction: { id, timeoutMs } }))
  }

  openMember(options: Partial<MembershipOptions> = {}, ports = this.ports): Promise<Membership> {
    const timeouts = { sessionTimeoutMs: 30_000, maxPollIntervalMs: 60_000 }
    return this.trackClient(ports.membership({ ...OPTIONS, ...timeouts, groupId: this.groupId, ...options }))
  }

  /** Opens a member and subscribes it to `topic`. */
  async join(
    topic: string,
    options: Partial<MembershipOptions> = {},
    listener = new RecordingListener(),
    ports = this.ports,
  ): Promise<{ member: Membership; listener: RecordingListener }> {
    const member = await this.openMember(options, ports)
    member.subscribe([topic], listener)
    return { member, listener }
  }

  /** Creates a topic with one partition per list of values. */
  async createFilledTopic(...partitions: string[][]): Promise<string> {
    const topic = await this.createTopic(partitions.length)
    const writer = await this.openWriter()
    for (const [partition, values] of partitions.entries()) sendValues(writer, topic, values, partition)
    await writer.flush()
    return topic
  }

  /** The committed records of a partition, once the transactions that have ended are marked in it. */
  async readRecords(topic: string, partition = 0): Promise<RawRecord[]> {
    const [end] = await (await this.getAdmin()).endOffsets([{ topic, partition }])
    const reader = await this.openReader()
    reader.assign([{ topic, partition, offset: 0 }])
    return getRecords(await pollUntil(reader, (batch) => batch.position >= end!))
  }

  async trackClient<T extends { close(): Promise<void> }>(opening: Promise<T>): Promise<T> {
    const client = await opening
    this.openClients.push(client)
    return client
  }

  async close(): Promise<void> {
    await Promise.all(this.openClients.map((client) => client.close()))
  }
}

/** Queues one keyless record for each value. */
export function sendValues(writer: Writer, topic: string, values: readonly string[], partition = 0): void {
  for (const value of values) writer.send(topic, partition, null, Buffer.from(value), 1000, RecordHeaders.empty)
}

/** Polls until `isLast` is true for a batch, and returns all batches. */
export async function pollUntil(reader: Reader, isLast: (batch: PartitionBatch) => boolean): Promise<PartitionBatch[]> {
  const allBatches: PartitionBatch[] = []
  const deadline = Date.now() + 60_000
  while (Date.now() < deadline) {
    const batches = await reader.poll(1000)
    allBatches.push(...batches)
    if (batches.map(isLast).includes(true)) return allBatches
  }
  throw new Error(`Timed out waiting for a matching batch. The last position was ${allBatches.at(-1)?.position}.`)
}

export const getRecords = (batches: PartitionBatch[]): RawRecord[] => batches.flatMap(({ records }) => records)
export const getValues = (records: RawRecord[]): string[] => records.map(({ value }) => String(value))
export const createNumberStrings = (count: number): string[] =>
  Array.from({ length: count }, (_, index) => String(index))

/** `test`, with a `ContractFixture`. */
export type FixtureTest = TestAPI<{ fixture: ContractFixture }>

function extendWithFixture(create: () => Promise<ContractFixture>): FixtureTest {
  return test.extend<{ fixture: ContractFixture }>({
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
    fixture: async ({}, use) => {
      const fixture = await create()
      await use(fixture)
      await fixture.close()
    },
  })
}

/** Whether the native driver supports this platform. */
export const HAS_NATIVE_READER: boolean = process.platform === 'linux' && ['x64', 'arm64'].includes(process.arch)

/** The drivers that can be tested here. */
export const READER_KINDS: readonly ReaderKind[] = HAS_NATIVE_READER ? ['native', 'binding'] : ['binding']

/** `test`, with a fixture on the real broker and one driver. */
export const createBrokerTest = (reader: ReaderKind): FixtureTest =>
  extendWithFixture(async () => {
    const fixture: ContractFixture = new ContractFixture(
      await openPorts({ bootstrapServers: brokers, reader }),
      async () => {
        const proxy = await fixture.trackClient(startProxy(brokers))
        return {
          ports: await openPorts({ bootstrapServers: proxy.address, reader }),
          isolate: proxy.hold,
          heal: proxy.restore,
        }
      },
    )
    return fixture
  })

/** `test`, with a fixture on the real broker. */
export const brokerTest: FixtureTest = createBrokerTest(READER_KINDS[0]!)

const inProcessTest = extendWithFixture(async () => {
  const cluster = new InProcessCluster()
  return new ContractFixture(cluster.connect(), async () => {
    const ports = cluster.connect()
    return { ports, isolate: () => ports.isolate(), heal: () => ports.heal() }
  })
})

/**
 * Runs the same tests on the in-process cluster and on the real broker, with each driver. The binding lacks the
 * optional methods of the ports, so `define` leaves out their tests unless `hasOptionalMethods` is true.
 */
export function describeContract(port: string, define: (test: FixtureTest, hasOptionalMethods: boolean) => void): void {
  describe(`${port} of the in-process cluster`, { concurrent: true }, () => define(inProcessTest, true))
  describeBroker(`${port} on the real broker`, { concurrent: true }, () => define(brokerTest, HAS_NATIVE_READER))
  if (!HAS_NATIVE_READER) return
  describeBroker(`${port} through the binding`, { concurrent: true }, () => define(createBrokerTest('binding'), false))
}
