// Tests specific to the librdkafka readers, in addition to the shared contract.
import { randomBytes } from 'node:crypto'
import { setTimeout as delay } from 'node:timers/promises'
import { openPorts, silentLogger } from 'millrace/spi'
import { expect } from 'vitest'
import { brokers, describeBroker, spawnProgram, startProxy, topics } from '../support/broker.ts'
import { TestTopics } from '../support/topics.ts'
import {
  createBrokerTest,
  createNumberStrings,
  getRecords,
  getValues,
  OPTIONS,
  pollUntil,
  READER_KINDS,
  sendValues,
} from './fixture.ts'

const LIST_OFFSETS = 2
/** In a batch of one record without a key, the distance from the magic byte to a short value. */
const MAGIC_TO_VALUE_BYTES = 51
const MB = 1_000_000
const createPaddedValues = (count, length) => createNumberStrings(count).map((number) => number.padEnd(length))

describeBroker.each(READER_KINDS)('the %s reader', { concurrent: true }, (kind) => {
  const config = { bootstrapServers: brokers, reader: kind }
  const brokerTest = createBrokerTest(kind)

  brokerTest('bounds its memory on a backlog with a compression ratio in the thousands', async ({ fixture }) => {
    const topic = await fixture.createTopic()
    const records = Array(600).fill({ value: Buffer.concat([randomBytes(350)], 900_000) })
    await new TestTopics(brokers, { 'compression.codec': 'zstd' }).produce(topic, records)
    const child = spawnProgram(new URL('programs/read-slowly.ts', import.meta.url), [JSON.stringify(config), topic])
    await fixture.trackClient(Promise.resolve({ close: () => child.kill() }))
    const { bytes, grownBytes } = JSON.parse(await child.waitForLine(/^{/, 100_000))
    expect(bytes).toBe(540 * MB)
    expect(grownBytes).toBeLessThan(250 * MB)
  })

  brokerTest('loses nothing when its fetches grow, and shrink for a new topic', async ({ fixture }) => {
    const values = createPaddedValues(3000, 4000)
    const [topic, otherTopic, ports] = await Promise.all([
      fixture.createFilledTopic(values),
      fixture.createFilledTopic(['a']),
      openPorts(config),
    ])
    const sizes: number[] = []
    const logger = { ...silentLogger, debug: ({ fetchBytes }) => void (fetchBytes && sizes.push(fetchBytes)) }
    const reader = await fixture.trackClient(ports.reader({ ...OPTIONS, logger, groupId: fixture.groupId }))
    const readToEnd = async () => {
      reader.assign([{ topic, partition: 0, offset: 0 }])
      const batches = await pollUntil(reader, (batch) => batch.topic === topic && batch.position === values.length)
      const offsets = getRecords(batches.filter((batch) => batch.topic === topic)).map(({ offset }) => String(offset))
      expect(offsets).toEqual(createNumberStrings(values.length))
    }
    while (sizes.length === 0) await readToEnd()
    reader.assign([{ topic: otherTopic, partition: 0, offset: 0 }])
    await readToEnd()
    expect(sizes.slice(0, 2)).toEqual([1024 * 1024, 16 * 1024])
  })

  brokerTest("reads a partition while another's backlog would fill every fetch", async ({ fixture }) => {
    const backlog = createPaddedValues(200_000, 50)
    const [topic, reader, writer] = await Promise.all([
      fixture.createTopic(3),
      fixture.openReader(),
      fixture.openWriter(),
    ])
    const batches = []
    const pollSlowlyUntil = async (condition) => {
      while (!condition()) {
        // The consumer is slower than the fetches, so the client's queue stays full.
        await delay(100)
        batches.push(...(await reader.poll(1000)))
      }
    }
    const countRecords = () => batches.reduce((count, { records }) => count + records.length, 0)
    const getPartitionRecords = (index) => getRecords(batches.filter(({ partition }) => partition === index))
    // In either order of the partitions, a backlog precedes partition 1.
    for (const partition of [0, 2]) sendValues(writer, topic, backlog, partition)
    await writer.flush()
    reader.assign([0, 1, 2].map((partition) => ({ topic, partition, offset: 0 })))
    // By then the reader has replaced its first client, whose successor starts with an empty queue.
    await pollSlowlyUntil(() => countRecords() > 20_000)
    sendValues(writer, topic, ['update'], 1)
    await writer.flush()
    await pollSlowlyUntil(() => getPartitionRecords(1).length > 0)
    expect(countRecords()).toBeLessThan(150_000)
    while (countRecords() <= 2 * backlog.length) batches.push(...(await reader.poll(1000)))
    for (const partition of [0, 2]) expect(getValues(getPartitionRecords(partition)).join()).toBe(backlog.join())
  })

  brokerTest('stops fetching a partition that stays paused, and loses nothing of it', async ({ fixture }) => {
    const values = createPaddedValues(3000, 4000)
    const [topic, ports] = await Promise.all([fixture.createFilledTopic(values, values), openPorts(config)])
    const reader = await fixture.trackClient(ports.reader({ ...OPTIONS, groupId: fixture.groupId }))
    reader.assign([0, 1].map((partition) => ({ topic, partition, offset: 0 })))
    reader.pause([{ topic, partition: 0 }])
    const unpausedBatches = await pollUntil(reader, ({ lag }) => lag === 0)
    expect(unpausedBatches.map(({ partition }) => partition)).not.toContain(0)
    reader.resume([{ topic, partition: 0 }])
    const resumed = await pollUntil(reader, ({ partition, lag }) => partition === 0 && lag === 0)
    expect(resumed[0].records.length).toBeLessThan(1100)
    expect(getValues(getRecords(resumed)).join()).toBe(values.join())
  })

  brokerTest.for([
    ['value', 7],
    ['magic byte', -MAGIC_TO_VALUE_BYTES],
  ])('stops at a batch with a corrupt %s, also in a backlog', async ([, distance], { fixture }) => {
    const [topic, writer, proxy] = await Promise.all([
      fixture.createTopic(),
      fixture.openWriter(),
      fixture.trackClient(startProxy(brokers)),
    ])
    for (const values of [createNumberStrings(50), ['amount=100'], createNumberStrings(500)]) {
      sendValues(writer, topic, values)
      await writer.flush()
    }
    proxy.editResponses((response) => {
      const index = response.indexOf('amount=100')
      if (index >= 0) response[index + distance] ^= 8
    })
    const ports = await openPorts({ bootstrapServers: proxy.address, reader: kind })
    const reader = await fixture.trackClient(ports.reader({ ...OPTIONS, groupId: fixture.groupId }))
    reader.assign([{ topic, partition: 0, offset: 0 }])
    await expect(pollUntil(reader, ({ position }) => position > 50)).rejects.toMatchObject({
      kind: 'fatal',
      message: expect.stringContaining(topic),
    })
  })

  brokerTest('stops if the log was shorter than its position, and has grown past it', async ({ fixture }) => {
    const [topic, writer, proxy] = await Promise.all([
      fixture.createFilledTopic(createNumberStrings(5)),
      fixture.openWriter(),
      fixture.trackClient(startProxy(brokers)),
    ])
    const ports = await openPorts({ bootstrapServers: proxy.address, reader: kind })
    // If the client has lost the offset at which it stopped, the reader fails after `requestTimeoutMs`.
    const options = { ...OPTIONS, requestTimeoutMs: 10_000, groupId: fixture.groupId }
    const reader = await fixture.trackClient(ports.reader(options))
    // The log grows after the fetch has failed, and before the reader looks up the end offset.
    await new Promise<void>((resolve) => {
      proxy.delayRequests(({ apiKey }) => {
        if (apiKey !== LIST_OFFSETS) return 0
        proxy.hold()
        proxy.delayRequests(() => 0)
        resolve()
        return 0
      })
      reader.assign([{ topic, partition: 0, offset: 10 }])
    })
    sendValues(writer, topic, createNumberStrings(10))
    await writer.flush()
    proxy.restore()
    await expect(pollUntil(reader, ({ records }) => records.length > 0)).rejects.toMatchObject({
      code: 'LOG_TRUNCATED',
      topic,
      partition: 0,
      offset: 10,
    })
  })

  brokerTest('continues reading after a disconnect', async ({ fixture }) => {
    const [topic, proxy] = await Promise.all([
      fixture.createFilledTopic(['a']),
      fixture.trackClient(startProxy(brokers)),
    ])
    const ports = await openPorts({ bootstrapServers: proxy.address, reader: kind })
    const reader = await fixture.trackClient(ports.reader({ ...OPTIONS, groupId: fixture.groupId }))
    reader.assign([{ topic, partition: 0, offset: 0 }])
    await pollUntil(reader, ({ lag }) => lag === 0)
    proxy.cut()
    await topics.produce(topic, [{ value: 'b' }])
    proxy.restore()
    expect(getValues(getRecords(await pollUntil(reader, ({ position }) => position === 2)))).toEqual(['b'])
  })
})

describeBroker('the binding', () => {
  // The client does not return a read until it is full, as long as records keep arriving.
  createBrokerTest('binding')(
    'requests few records at the end of a log, and many when lagging',
    async ({ fixture }) => {
      const [topic, reader, writer] = await Promise.all([
        fixture.createFilledTopic(['first']),
        fixture.openReader(),
        fixture.openWriter(),
      ])
      reader.assign([{ topic, partition: 0, offset: 0 }])
      await pollUntil(reader, ({ lag }) => lag === 0)
      sendValues(writer, topic, createNumberStrings(5000))
      await writer.flush()
      const batches = await pollUntil(reader, ({ position }) => position > 5000)
      const sizes = batches.map(({ records }) => records.length).filter((size) => size > 0)
      expect(sizes[0]).toBeLessThanOrEqual(8)
      expect(Math.max(...sizes)).toBeGreaterThan(100)
      expect(getValues(getRecords(batches))).toEqual(createNumberStrings(5000))
    },
  )
})
