import { RecordHeaders } from 'millrace'
import { expect } from 'vitest'
import { uniqueName, waitFor } from '../support/broker.ts'
import { describeContract, sendValues } from './fixture.ts'

describeContract('Admin', (test, hasOptionalMethods) => {
  test('creates, lists, grows and deletes a topic, each idempotently', async ({ fixture }) => {
    const admin = await fixture.getAdmin()
    const name = uniqueName('admin')
    const describe = async () => (await admin.describeTopics([name, uniqueName('missing')])).values().next().value
    expect(await describe()).toBeUndefined()
    await admin.createTopic({ name, partitionCount: 2 })
    await admin.createTopic({ name, partitionCount: 5 })
    const created = await describe()
    expect(created).toMatchObject({ name, partitionCount: 2 })
    const names = await admin.listTopics()
    expect(names).toContain(name)
    expect(names).not.toContain('__consumer_offsets')

    expect(await admin.endOffsets([{ topic: name, partition: 1 }])).toEqual([0])
    await admin.growTopic(name, 3)
    await admin.growTopic(name, 3)
    await admin.growTopic(name, 1)
    expect(await describe()).toEqual({ ...created, partitionCount: 3 })
    expect(await admin.endOffsets([{ topic: name, partition: 2 }])).toEqual([0])

    await admin.deleteTopic(name)
    await admin.deleteTopic(name)
    expect(await describe()).toBeUndefined()
    await admin.createTopic({ name, partitionCount: 1 })
    expect((await describe()).id).not.toBe(created.id)
  })

  if (hasOptionalMethods) {
    test('reads and alters the settings of a topic', async ({ fixture }) => {
      const admin = await fixture.getAdmin()
      const topic = await fixture.createTopic(1, { 'delete.retention.ms': '1234', 'retention.ms': '5678' })
      const configs = await admin.describeTopicConfigs([topic, uniqueName('missing')])
      expect([...configs.keys()]).toEqual([topic])
      expect(configs.get(topic)).toMatchObject({ 'cleanup.policy': 'delete', 'delete.retention.ms': '1234' })
      expect((await admin.describeTopicConfigs([])).size).toBe(0)

      await admin.alterTopicConfig(topic, { 'cleanup.policy': 'compact', 'delete.retention.ms': null })
      const readConfig = async () => (await admin.describeTopicConfigs([topic])).get(topic)
      await waitFor('the new settings', async () => (await readConfig())['cleanup.policy'] === 'compact')
      expect(await readConfig()).toMatchObject({ 'delete.retention.ms': '86400000', 'retention.ms': '5678' })
      const missingTopic = uniqueName('missing')
      await expect(admin.alterTopicConfig(missingTopic, { 'retention.ms': '1' })).rejects.toMatchObject({
        name: 'KafkaError',
        topic: missingTopic,
      })
    })

    test('reports the default replication factor, which a new topic has', async ({ fixture }) => {
      const admin = await fixture.getAdmin()
      const topic = await fixture.createTopic(2)
      expect(await admin.defaultReplicationFactor()).toBe(1)
      expect((await admin.describeTopics([topic])).get(topic).replicationFactor).toBe(1)
    })
  }

  test('lists offsets in request order', async ({ fixture }) => {
    const admin = await fixture.getAdmin()
    const [topic, otherTopic] = await Promise.all([
      fixture.createFilledTopic(['a'], ['b', 'c', 'd'], []),
      fixture.createFilledTopic(['e', 'f']),
    ])
    const partitions = [
      { topic, partition: 2 },
      { topic: otherTopic, partition: 0 },
      { topic, partition: 1 },
      { topic, partition: 0 },
      { topic, partition: 1 },
    ]
    await admin.deleteRecords([{ topic, partition: 1, offset: 2 }])
    expect(await admin.endOffsets(partitions)).toEqual([0, 2, 3, 1, 3])
    expect(await admin.startOffsets(partitions)).toEqual([0, 0, 2, 0, 2])
  })

  test('accepts empty lists', async ({ fixture }) => {
    const admin = await fixture.getAdmin()
    expect(await admin.endOffsets([])).toEqual([])
    expect(await admin.offsetsForTimes([])).toEqual([])
    expect((await admin.describeTopics([])).size).toBe(0)
    await admin.deleteRecords([])
  })

  test('counts an open transaction in the end, but not in the committed end', async ({ fixture }) => {
    const topic = await fixture.createFilledTopic(['a'])
    const writer = await fixture.openTransactionalWriter()
    sendValues(writer, topic, ['b', 'c'])
    await writer.flush()
    const admin = await fixture.getAdmin()
    const partitions = [{ topic, partition: 0 }]
    expect(await admin.endOffsets(partitions)).toEqual([3])
    expect(await admin.endOffsets(partitions, 'committed')).toEqual([1])
    await writer.commitTransaction()
    await waitFor('the marker', async () => (await admin.endOffsets(partitions, 'committed'))[0] === 4)
  })

  test('finds offsets by time', async ({ fixture }) => {
    const topic = await fixture.createTopic()
    const writer = await fixture.openWriter()
    for (const timestamp of [100, 200, 300]) writer.send(topic, 0, null, null, timestamp, RecordHeaders.empty)
    await writer.flush()
    const queries = [201, 0, 301, 200].map((timestamp) => ({ topic, partition: 0, timestamp }))
    expect(await (await fixture.getAdmin()).offsetsForTimes(queries)).toEqual([2, 0, undefined, 1])
  })

  test('rejects a request for a partition that does not exist', async ({ fixture }) => {
    const admin = await fixture.getAdmin()
    const topic = await fixture.createTopic()
    await expect(admin.endOffsets([{ topic, partition: 7 }])).rejects.toMatchObject({ name: 'KafkaError', topic })
    const missing = { topic: uniqueName('missing'), partition: 0 }
    await expect(admin.endOffsets([missing])).rejects.toMatchObject({ name: 'KafkaError', topic: missing.topic })
  })

  test('describes a group, and one that does not exist', async ({ fixture }) => {
    const admin = await fixture.getAdmin()
    expect(await admin.describeGroup(fixture.groupId)).toMatchObject({ stable: true, members: [] })
    const topic = await fixture.createTopic()
    const { listener } = await fixture.join(topic, { clientId: 'who', instanceId: 'static-1' })
    await listener.waitForPartitionCount(1)
    expect(await admin.describeGroup(fixture.groupId)).toMatchObject({
      stable: true,
      members: [{ clientId: 'who', instanceId: 'static-1', partitions: [{ topic, partition: 0 }] }],
    })
  })

  test('rejects calls once it is closed', async ({ fixture }) => {
    const admin = await fixture.getAdmin()
    await admin.close()
    await expect(admin.listTopics()).rejects.toMatchObject({ name: 'KafkaError' })
  })
})
