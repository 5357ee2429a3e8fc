// Failures that the adapter must tolerate on three brokers. The tests share one cluster, and leave it stable.
import { spawnSync } from 'node:child_process'
import { RecordHeaders } from 'millrace'
import { openPorts } from 'millrace/spi'
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest'
import { startProxy, waitFor } from '../support/broker.ts'
import { COORDINATOR_TOPICS, getReplicasWithLeader, ReplicatedCluster } from '../support/replicated-cluster.ts'
import { ContractFixture, OPTIONS, sendValues } from './fixture.ts'

const hasJava = spawnSync('java', ['-version']).status === 0
const PRODUCE = 0

describe.skipIf(!hasJava)('the adapter on three brokers', { timeout: 300_000 }, () => {
  let cluster: ReplicatedCluster
  let fixture: ContractFixture

  beforeAll(async () => {
    cluster = await ReplicatedCluster.start()
  }, 400_000)
  afterAll(() => cluster?.stop())
  beforeEach(async () => {
    // Rules out periodic refreshes. From 716,000 on, the client's arithmetic overflows, and it caches nothing.
    const client = { 'topic.metadata.refresh.interval.ms': 600_000 }
    fixture = new ContractFixture(await openPorts({ bootstrapServers: cluster.brokers.address, client }), undefined)
  })
  afterEach(() => fixture.close())

  const moveLeader = (topic, leader, partition = 0) =>
    cluster.reassign([{ topic, partition, replicas: getReplicasWithLeader(leader) }])

  test('replicates topics, and finds their ends after a leader has moved', async () => {
    const [topic, admin] = [await fixture.createFilledTopic(['a', 'b']), await fixture.getAdmin()]
    expect((await cluster.listPartitions()).find((it) => it.topic === topic).replicas).toHaveLength(3)
    for (const leader of [1, 2, 3]) {
      await moveLeader(topic, leader)
      expect(await admin.endOffsets([{ topic, partition: 0 }])).toEqual([2])
    }
  })

  test('describes a group and reads its offsets after its coordinator has moved', async () => {
    const [topic, admin, member] = [await fixture.createTopic(), await fixture.getAdmin(), await fixture.openMember()]
    await member.commit([{ topic, partition: 0, offset: 7 }])
    for (const leader of [1, 2, 3]) {
      await moveLeader(COORDINATOR_TOPICS.group, leader)
      // A new coordinator serves reads at its high watermark, which lags until its followers have fetched.
      const fetchOffset = async () => (await admin.lastCommittedOffsets(fixture.groupId, [{ topic, partition: 0 }]))[0]
      expect(await waitFor('the committed offset', fetchOffset)).toMatchObject({ offset: 7 })
      expect(await admin.describeGroup(fixture.groupId)).toMatchObject({ members: [] })
    }
  })

  test("writes to other partitions while one partition's broker does not answer", async () => {
    const topic = await fixture.createTopic(2)
    await moveLeader(topic, 1, 0)
    await moveLeader(topic, 2, 1)
    const proxy = await fixture.trackClient(startProxy(cluster.brokers.address))
    proxy.delayRequests(({ apiKey, brokerIndex }) => (apiKey === PRODUCE && brokerIndex === 0 ? 600_000 : 0))
    const ports = await openPorts({
      bootstrapServers: proxy.address,
      producer: { 'queue.buffering.max.messages': 100 },
    })
    const [writer, admin] = [await fixture.trackClient(ports.writer(OPTIONS)), await fixture.getAdmin()]
    sendValues(writer, topic, ['held'], 0)
    for (let count = 0; count < 2000; count++) {
      await writer.waitForRoom()
      writer.send(topic, 1, null, Buffer.from('passes'), 1, RecordHeaders.empty)
    }
    const fetchEndOffsets = () => admin.endOffsets([0, 1].map((partition) => ({ topic, partition })))
    await waitFor('the records of the other partition', async () => (await fetchEndOffsets())[1] === 2000)
    expect(await fetchEndOffsets()).toEqual([0, 2000])
    expect(writer.hasFailures()).toBe(false)
  })

  test("commits a transaction whose writer has seen the group coordinator's broker leave", async () => {
    const [topic, member] = [await fixture.createTopic(), await fixture.openMember()]
    const producer = { 'topic.metadata.refresh.interval.ms': 100 }
    const ports = await openPorts({ bootstrapServers: cluster.brokers.address, producer })
    const writer = await fixture.openTransactionalWriter(topic, 300_000, ports)
    await member.committed([{ topic, partition: 0 }])
    // Every connection that the writer will need is open beforehand, since a new one would wake the client by itself.
    await moveLeader(COORDINATOR_TOPICS.group, 1)
    await moveLeader(COORDINATOR_TOPICS.transaction, 2)
    const commitAt = async (offset) => {
      sendValues(writer, topic, ['a'])
      await writer.flush()
      await writer.sendOffsets([{ topic, partition: 0, offset }], member)
      await writer.commitTransaction()
    }
    for (const leader of [2, 3]) {
      await moveLeader(topic, leader)
      await commitAt(leader)
    }
    await cluster.brokers.halt('clean', 1)
    await cluster.awaitFailover(1)
    await commitAt(4)
    expect(await member.committed([{ topic, partition: 0 }])).toMatchObject([{ offset: 4 }])
    await cluster.brokers.restart('clean', 1)
    await cluster.waitUntilSettled()
  })
})
