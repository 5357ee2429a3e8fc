// Compares the native driver with the binding: identical records, driver selection, and safety under stress.
import { createHash } from 'node:crypto'
import { promisify } from 'node:util'
import { RecordHeaders, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { openPorts } from 'millrace/spi'
import { describe, expect } from 'vitest'
import { appTest } from '../broker/application.ts'
import { Random } from '../simulation/random.ts'
import { brokers, spawnProgram, startProxy, topics, waitFor } from '../support/broker.ts'
import { loadKafkaClient, TestTopics } from '../support/topics.ts'
import {
  brokerTest,
  createNumberStrings,
  getRecords,
  getValues,
  HAS_NATIVE_READER,
  OPTIONS,
  pollUntil,
  RecordingListener,
  sendValues,
} from './fixture.ts'

const FIND_COORDINATOR = 10
const JOIN_GROUP = 11

const computeDigest = (bytes) => bytes && `${bytes.length} ${createHash('md5').update(bytes).digest('hex')}`

const summarizeRecord = ({ key, value, timestamp, headers }) => ({
  key: computeDigest(key),
  value: computeDigest(value),
  timestamp,
  headers: headers?.size
    ? headers.toArray().map((createHeader) => [createHeader.key, computeDigest(createHeader.value)])
    : undefined,
})

function createRandomRecords(seed, count) {
  const random = new Random(seed)
  const bytes = (length) => Buffer.alloc(length, Buffer.from(Array.from({ length: 50 }, () => random.between(0, 255))))
  const createRandomBytes = () => bytes([0, 1, random.between(0, 99), random.between(0, 4999)][random.between(0, 3)])
  const createNullableBytes = () => (random.between(0, 4) === 0 ? null : createRandomBytes())
  const names = ['a', 'a', '', 'trace-é😀', '__proto__']
  const createHeader = () => [names[random.between(0, names.length - 1)], createRandomBytes()] as const
  return Array.from({ length: count }, (_, index) => ({
    key: createNullableBytes(),
    value: index % 400 === 300 ? bytes(900_000) : createNullableBytes(),
    timestamp: [-1, 1, Date.now(), 2 ** 31, 2 ** 32 + 5][random.between(0, 4)],
    headers: RecordHeaders.from(Array.from({ length: Math.max(0, random.between(0, 7) - 4) }, createHeader)),
  }))
}

function sendAll(writer, topic, records) {
  for (const { key, value, timestamp, headers } of records) writer.send(topic, 0, key, value, timestamp, headers)
}

/** Reads a partition from `offset` to its end with each reader. */
async function readWithBoth(fixture, topic, offset = 0) {
  const [end] = await (await fixture.getAdmin()).endOffsets([{ topic, partition: 0 }])
  const read = async (kind) => {
    const ports = await openPorts({ bootstrapServers: brokers, reader: kind })
    const reader = await fixture.trackClient(ports.reader({ ...OPTIONS, groupId: fixture.groupId }))
    expect(reader.kind).toBe(kind)
    reader.assign([{ topic, partition: 0, offset }])
    const batches = await pollUntil(reader, ({ position, lag }) => position >= end && lag === 0)
    return getRecords(batches).map((record) => ({ offset: record.offset, ...summarizeRecord(record as any) }))
  }
  const [native, binding] = await Promise.all([read('native'), read('binding')])
  return { native, binding }
}

/** The binding writes a null header value for a buffer that has no memory. */
async function produceNullHeader(topic) {
  const producer = new (loadKafkaClient().Producer)({ 'bootstrap.servers': brokers })
  await promisify(producer.connect).call(producer, { topic })
  producer.produce(topic, 0, null, null, 1, undefined, [{ none: Buffer.alloc(0) }, { some: 'x' }])
  await promisify(producer.disconnect).call(producer, 30_000)
}

describe.skipIf(brokers === '' || !HAS_NATIVE_READER)('the native driver', { concurrent: true }, () => {
  brokerTest('does not wait for linger.ms while a send is blocked on a full queue', async ({ fixture }) => {
    // Without a flush, the sends would take 18 times `linger.ms`, which exceeds the test's timeout.
    const producer = { 'queue.buffering.max.messages': 100, 'linger.ms': 20_000 }
    const ports = await openPorts({ bootstrapServers: brokers, reader: 'native', producer })
    const [topic, writer] = await Promise.all([fixture.createTopic(), fixture.trackClient(ports.writer(OPTIONS))])
    sendValues(writer, topic, createNumberStrings(2000))
    await writer.flush()
    expect(getValues(await fixture.readRecords(topic))).toEqual(createNumberStrings(2000))
  })

  brokerTest.for(['none', 'gzip', 'snappy', 'lz4', 'zstd'])(
    'gives the records that the binding gives, and that were committed (%s)',
    async (codec, { fixture }) => {
      const ports = await openPorts({ bootstrapServers: brokers, producer: { 'compression.codec': codec } })
      const [topic, writer] = await Promise.all([
        fixture.createTopic(1, { 'retention.ms': '-1' }),
        fixture.openTransactionalWriter(undefined, undefined, ports),
      ])
      const committed = []
      for (const [seed, commits] of [true, false, true, false].entries()) {
        const records = createRandomRecords(seed, 600)
        sendAll(writer, topic, records)
        await writer.flush()
        await (commits ? writer.commitTransaction() : writer.abortTransaction())
        if (commits) committed.push(...records)
      }
      const { native, binding } = await readWithBoth(fixture, topic)
      expect(native).toEqual(binding)
      expect(native).toMatchObject(committed.map(summarizeRecord))
      expect((await readWithBoth(fixture, topic, 333)).native).toEqual(native.slice(333))
    },
  )

  brokerTest.for(['none', 'gzip', 'snappy', 'lz4', 'zstd'])(
    'writes the bytes that the binding writes (%s)',
    async (codec, { fixture }) => {
      const manyHeaders = RecordHeaders.from(
        Array.from({ length: 100 }, (_, index) => [`h${index}`, 'x'.repeat(index)]),
      )
      const records = [...createRandomRecords(9, 750), { key: null, value: null, timestamp: 1, headers: manyHeaders }]
      const write = async (reader) => {
        const ports = await openPorts({ bootstrapServers: brokers, reader, producer: { 'compression.codec': codec } })
        const [topic, writer] = await Promise.all([
          fixture.createTopic(1, { 'retention.ms': '-1' }),
          fixture.trackClient(ports.writer(OPTIONS)),
        ])
        expect(writer.writesNullHeaderValues).toBe(reader === 'native')
        sendAll(writer, topic, records)
        await writer.flush()
        return (await fixture.readRecords(topic)).map(summarizeRecord)
      }
      const [native, binding] = await Promise.all([write('native'), write('binding')])
      expect(native).toEqual(binding)
      expect(native).toEqual(records.map(summarizeRecord))
    },
  )

  brokerTest("commits metadata without an extra byte, and reads the binding's", async ({ fixture }) => {
    const bindingPorts = await openPorts({ bootstrapServers: brokers, reader: 'binding' })
    const [topic, native, binding] = await Promise.all([
      fixture.createTopic(2),
      fixture.openMember(),
      fixture.openMember({}, bindingPorts),
    ])
    const offsets = [0, 1].map((partition) => ({ topic, partition, offset: 1, metadata: 'abcd' }))
    await native.commit([offsets[0]])
    await binding.commit([offsets[1]])
    expect(await native.committed(offsets)).toEqual(offsets)
    // The binding always drops the last byte.
    expect((await binding.committed(offsets)).map(({ metadata }) => metadata)).toEqual(['abc', 'abcd'])
  })

  brokerTest('rejects the offsets of a static member that was evicted during a join', async ({ fixture }) => {
    const [topic, writer, proxy] = await Promise.all([
      fixture.createTopic(),
      fixture.openTransactionalWriter(),
      fixture.trackClient(startProxy(brokers)),
    ])
    const recovery = Promise.withResolvers<void>()
    class RecoveringListener extends RecordingListener {
      override lost(partitions) {
        super.lost(partitions)
        return recovery.promise
      }
    }
    const ports = await openPorts({ bootstrapServers: proxy.address })
    const options = { instanceId: 'zombie', sessionTimeoutMs: 6000 }
    const zombie = await fixture.join(topic, options, new RecoveringListener(), ports)
    await zombie.listener.waitForPartitionCount(1)
    expect(zombie.member.pinsGeneration).toBe(true)
    void proxy.cutOnRequest(({ apiKey }) => apiKey === JOIN_GROUP)
    const successor = await fixture.join(topic)
    await successor.listener.waitForPartitionCount(1)
    const createOffsets = (offset) => [{ topic, partition: 0, offset }]
    await successor.member.commit(createOffsets(5))
    await successor.member.close()
    const expectRejection = async () => {
      sendValues(writer, topic, ['stale'])
      await expect(writer.sendOffsets(createOffsets(1), zombie.member)).rejects.toMatchObject({ kind: 'rebalance' })
      await expect(writer.commitTransaction()).rejects.toMatchObject({ kind: 'abortable' })
      await writer.abortTransaction()
    }
    await expectRejection()
    proxy.restore()
    await waitFor('the loss', () => zombie.listener.getPartitions('lost').length === 1)
    await expectRejection()
    expect(await zombie.member.committed(createOffsets(0))).toEqual(createOffsets(5))

    recovery.resolve()
    await zombie.listener.waitForPartitionCount(1)
    sendValues(writer, topic, ['fresh'])
    await writer.sendOffsets(createOffsets(6), zombie.member)
    await writer.commitTransaction()
    expect((await fixture.readRecords(topic)).map(({ value }) => String(value))).toEqual(['fresh'])
  })

  brokerTest('describes a group whose coordinator becomes available after a timeout', async ({ fixture }) => {
    const proxy = await fixture.trackClient(startProxy(brokers))
    const admin = await fixture.trackClient((await openPorts({ bootstrapServers: proxy.address })).admin(OPTIONS))
    const delaysMs = [4000]
    proxy.delayRequests(({ apiKey }) => (apiKey === FIND_COORDINATOR ? (delaysMs.pop() ?? 0) : 0))
    expect(await admin.describeGroup(fixture.groupId)).toEqual({ stable: true, members: [], isNotFound: true })
    expect(delaysMs).toEqual([])
  })

  brokerTest('gives the records that the binding gives of a compacted topic', async ({ fixture }) => {
    const config = { 'cleanup.policy': 'compact', 'segment.ms': '1', 'min.cleanable.dirty.ratio': '0' }
    const topic = await fixture.createTopic(1, { ...config, 'compression.type': 'lz4' })
    const records = Array.from({ length: 900 }, (_, index) => ({
      key: String(index % 3 === 0 ? index : 'often'),
      value: index % 30 === 0 ? null : String(index),
    }))
    await topics.produce(topic, records)
    // The newest segment is never compacted.
    await topics.produce(topic, [{ key: 'last', value: 'a' }])
    await waitFor('compaction', async () => (await topics.readAll(topic)).length === 302, 100_000)
    const { native, binding } = await readWithBoth(fixture, topic)
    expect(native).toEqual(binding)
    expect(native.slice(0, 3).map(({ offset }) => offset)).toEqual([0, 3, 6])
    expect(native).toHaveLength(302)
  })

  brokerTest('gives a null header value as null, where the binding gives empty bytes', async ({ fixture }) => {
    const topic = await fixture.createTopic()
    await produceNullHeader(topic)
    const { native, binding } = await readWithBoth(fixture, topic)
    expect(Object.fromEntries(native[0].headers)).toEqual({ none: null, some: computeDigest('x') })
    expect(Object.fromEntries(binding[0].headers)).toEqual({
      none: computeDigest(Buffer.alloc(0)),
      some: computeDigest('x'),
    })
  })

  appTest.for([
    [undefined, 'native'],
    ['binding', 'binding'],
  ] as const)('with reader: %s, copies a null header value as it was read', async ([reader, kind], { app }) => {
    await app.createTopics(1)
    await produceNullHeader(app.input)
    const { bytes } = Serdes
    const topology = new Topology()
      .addSource({ name: 'in', topics: [app.input], keyDeserializer: bytes, valueDeserializer: bytes })
      .addSink({ name: 'out', topic: app.output, parents: ['in'], keySerializer: bytes, valueSerializer: bytes })
    const { streams } = await app.start({ reader }, topology)
    await topics.readUntil(app.output, 1)
    const outputReader = await (await openPorts({ bootstrapServers: brokers })).reader({
      ...OPTIONS,
      groupId: app.output,
    })
    outputReader.assign([{ topic: app.output, partition: 0, offset: 0 }])
    const batches = await pollUntil(outputReader, ({ records }) => records.length > 0).finally(() =>
      outputReader.close(),
    )
    expect(getRecords(batches)[0].headers.toArray()).toEqual([
      { key: 'none', value: kind === 'native' ? null : Buffer.alloc(0) },
      { key: 'some', value: Buffer.from('x') },
    ])
    expect(streams.metrics().reader).toBe(kind)
  })

  brokerTest.for([
    ['platform', /platform linux-s390x/],
    ['version', /librdkafka 3\.0\.0/],
    ['library', /another machine|Koffi/],
    ['symbol', /rd_kafka_version_str/],
  ] as const)(
    'falls back to the binding with one warning, given an unusable %s',
    async ([fault, cause], { fixture }) => {
      const topic = await fixture.createFilledTopic(['read'])
      const child = spawnProgram(new URL('programs/without-native.ts', import.meta.url), [brokers, topic, fault])
      await fixture.trackClient(Promise.resolve({ close: () => child.kill() }))
      expect(JSON.parse(await child.waitForLine(/^{/))).toEqual({
        kinds: ['binding', 'binding', 'binding'],
        value: 'read',
        warnings: [{ cause: expect.stringMatching(cause) }],
        loadError: { code: 'INVALID_CONFIG', message: expect.stringMatching(cause) },
      })
    },
  )

  brokerTest('fails on a batch that it cannot decompress, and names the partition', async ({ fixture }) => {
    const topic = await fixture.createFilledTopic(['fine'], ['before'])
    const tooLarge = { partition: 1, value: Buffer.alloc(5_000_000) }
    await new TestTopics(brokers, { 'compression.codec': 'zstd' }).produce(topic, [tooLarge])
    await topics.produce(topic, [{ partition: 1, value: 'after' }])
    const ports = await openPorts({ bootstrapServers: brokers, consumer: { 'receive.message.max.bytes': 2_000_000 } })
    const reader = await fixture.trackClient(ports.reader({ ...OPTIONS, groupId: fixture.groupId }))
    reader.assign([0, 1].map((partition) => ({ topic, partition, offset: 0 })))
    const reading = pollUntil(reader, ({ position }) => position > 1)
    await expect(reading).rejects.toMatchObject({ kind: 'fatal', topic, partition: 1 })
  })

  brokerTest(
    'survives seeks, disconnects and closes during calls, and leaks no files or threads',
    async ({ fixture }) => {
      const child = spawnProgram(new URL('../soak/main.ts', import.meta.url), ['--seconds', '4'])
      await fixture.trackClient(Promise.resolve({ close: () => child.kill() }))
      expect([await child.exited, child.stderr()]).toEqual([0, ''])
      expect(JSON.parse(child.lines[0]).records).toBeGreaterThan(0)
    },
  )
})
