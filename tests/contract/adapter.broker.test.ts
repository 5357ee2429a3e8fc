// Tests specific to the adapter for Confluent's client. The shared contract covers that client's other edge cases:
// empty bytes, null header values, a timestamp of 0, unfenced offsets, dropped errors and an unacknowledged rebalance.
import { once } from 'node:events'
import { stat } from 'node:fs/promises'
import { createServer } from 'node:http'
import { setTimeout as delay } from 'node:timers/promises'
import { Worker } from 'node:worker_threads'
import { RecordHeaders } from 'millrace'
import { openPorts as openDefaultPorts, partitionForKey } from 'millrace/spi'
import { describe, expect, test, vi } from 'vitest'
import { brokers, describeBroker, spawnProgram, startProxy, topics, uniqueName, waitFor } from '../support/broker.ts'
import { createBrokerTest, createNumberStrings, getValues, OPTIONS, READER_KINDS, sendValues } from './fixture.ts'

const FIND_COORDINATOR = 10
const ADD_OFFSETS_TO_TXN = 25
const API_KEYS = { ListOffsets: 2, OffsetFetch: 9, DescribeGroups: 15, DeleteRecords: 21, ConsumerGroupDescribe: 69 }

async function startOutageProgram(fixture, proxy, topic, kind) {
  const child = spawnProgram(new URL('programs/close-in-outage.ts', import.meta.url), [proxy.address, topic, kind])
  await fixture.trackClient(Promise.resolve({ close: () => child.kill() }))
  await child.waitForLine(/^ready/)
  return child
}

function retryUntilDone(description, attempt) {
  return waitFor(description, () =>
    attempt().then(
      () => true,
      (error) => void expect(error.kind).toBe('retriable'),
    ),
  )
}

describe('client settings', () => {
  const openPortsWith = async (config) => openDefaultPorts({ bootstrapServers: '127.0.0.1:1', ...config })

  test.each([
    [{ client: { 'sasl.pasword': 'hunter2' } }, /"sasl.pasword" in "client" is unknown. Did you mean "sasl.password"/],
    [{ producer: { 'linger.ms': 'soon' } }, /"linger.ms" in "producer" is not valid/],
    [{ producer: { acks: 1 } }, /"acks".*guarantees depend on it/],
    [{ client: { 'enable.idempotence': false } }, /guarantees depend on it/],
    [{ consumer: { 'isolation.level': 'read_uncommitted' } }, /guarantees depend on it/],
    [{ consumer: { 'check.crcs': false } }, /guarantees depend on it/],
    [{ client: { 'sasl.password': 'hunter2' } }, /"sasl.password" is set without "security.protocol"/],
    [
      { client: { 'ssl.ca.pem': 'x' }, consumer: { 'security.protocol': 'ssl' } },
      /the producer would connect in plaintext/,
    ],
    [{ consumer: { 'session.timeout.ms': 5 } }, /Use sessionTimeoutMs/],
    [{ admin: { 'ssl.ca.location': undefined } }, /must be a string, a number or a boolean/],
  ])('%j is rejected', async (config, message) => {
    const error = await openPortsWith(config).catch((error) => error)
    expect(error).toMatchObject({ name: 'ConfigError', message: expect.stringMatching(message) })
    expect(error.message).not.toContain('hunter2')
  })

  test('a worker thread is rejected', async () => {
    const worker = new Worker(new URL('programs/open-in-worker.ts', import.meta.url), {
      execArgv: ['--conditions=millrace-source'],
    })
    const [error] = await once(worker, 'error')
    expect(error).toMatchObject({ code: 'INVALID_CONFIG', message: expect.stringMatching(/worker thread/) })
  })

  test.each(['admin', 'writer', 'reader'])('a file that the %s cannot read is named', async (kind) => {
    const ports = await openPortsWith({
      client: { 'security.protocol': 'ssl', 'ssl.ca.location': '/no/such/file.pem' },
    })
    await expect(ports[kind]({ ...OPTIONS, groupId: 'group' })).rejects.toMatchObject({
      kind: 'fatal',
      message: expect.stringMatching(/rejected its settings.*ssl\.ca\.location/),
    })
  })
})

describeBroker.each(READER_KINDS)('the adapter on the %s driver', { concurrent: true }, (kind) => {
  const brokerTest = createBrokerTest(kind)
  const openPorts = (config) => openDefaultPorts({ reader: kind, ...config })

  brokerTest('does not resolve a commit before the broker has responded', async ({ fixture }) => {
    const [topic, faulty] = await Promise.all([fixture.createTopic(), fixture.createFaultyPorts()])
    const member = await fixture.openMember({ requestTimeoutMs: 3000 }, faulty.ports)
    await member.commit([{ topic, partition: 0, offset: 1 }])
    faulty.isolate()
    await expect(member.commit([{ topic, partition: 0, offset: 2 }])).rejects.toMatchObject({ kind: 'retriable' })
    expect(await topics.fetchCommittedOffsets(fixture.groupId, topic)).toEqual([1])
  })

  brokerTest('fails a commit that the broker accepts only in part', async ({ fixture }) => {
    const [topic, member] = await Promise.all([fixture.createTopic(), fixture.openMember()])
    const offsets = [topic, uniqueName('missing')].map((topic) => ({ topic, partition: 0, offset: 1 }))
    await expect(member.commit(offsets)).rejects.toMatchObject({ code: 'KAFKA_UNKNOWN_TOPIC' })
  })

  brokerTest('rejects offsets and metadata that the client would change', async ({ fixture }) => {
    const [topic, member] = await Promise.all([fixture.createTopic(), fixture.openMember()])
    for (const invalidFields of [{ offset: 5n }, { offset: -1 }, { offset: 1, metadata: 'a\0b' }]) {
      await expect(member.commit([{ topic, partition: 0, ...invalidFields }])).rejects.toMatchObject({
        kind: 'fatal',
        topic,
      })
    }
    expect(await member.committed([{ topic, partition: 0 }])).toEqual([undefined])
  })

  brokerTest('has the broker fence a member that does not know of its eviction', async ({ fixture }) => {
    const [topic, writer, faulty] = await Promise.all([
      fixture.createTopic(),
      fixture.openTransactionalWriter(),
      fixture.createFaultyPorts(),
    ])
    const zombie = await fixture.join(topic, { instanceId: 'twin' }, undefined, faulty.ports)
    await zombie.listener.waitForPartitionCount(1)
    faulty.isolate()
    await (await fixture.join(topic, { instanceId: 'twin' })).listener.waitForPartitionCount(1)
    expect(zombie.member.isLost()).toBe(false)
    const sending = writer.sendOffsets([{ topic, partition: 0, offset: 1 }], zombie.member)
    await expect(sending).rejects.toMatchObject({ kind: 'rebalance', message: expect.stringMatching(/fenced/i) })
    faulty.heal()
  })

  brokerTest('rejoins after the JoinGroup of a dead client has fenced a static member', async ({ fixture }) => {
    const topic = await fixture.createTopic()
    const options = { instanceId: 'static-1' }
    const { member, listener } = await fixture.join(topic, options)
    await listener.waitForPartitionCount(1)
    const predecessor = await fixture.join(topic, options)
    await predecessor.listener.waitForPartitionCount(1)
    await predecessor.member.close({ leaveGroup: false })
    await waitFor('the second assignment', () => listener.failure ?? listener.getPartitions('assigned').length === 2)
    expect(listener.failure).toBeUndefined()
    expect(listener.getPartitions('lost')).toHaveLength(1)
    await member.commit([{ topic, partition: 0, offset: 7 }])
    expect(await topics.fetchCommittedOffsets(fixture.groupId, topic)).toEqual([7])
  })

  brokerTest('fails one of two live members with the same instance id', async ({ fixture }) => {
    const topic = await fixture.createTopic()
    const first = await fixture.join(topic, { instanceId: 'duplicate' })
    await first.listener.waitForPartitionCount(1)
    const second = await fixture.join(topic, { instanceId: 'duplicate' })
    const failure = await waitFor('the failure', () => first.listener.failure)
    expect(failure).toMatchObject({ kind: 'fatal', message: expect.stringMatching(/instance id of its own/) })
    await expect(first.member.commit([{ topic, partition: 0, offset: 1 }])).rejects.toMatchObject({ kind: 'rebalance' })
    await second.listener.waitForPartitionCount(1)
    await second.member.commit([{ topic, partition: 0, offset: 2 }])
    expect(second.listener.failure).toBeUndefined()
    expect(await topics.fetchCommittedOffsets(fixture.groupId, topic)).toEqual([2])
  })

  brokerTest('rejects an empty list of offsets, which the broker would never see', async ({ fixture }) => {
    const [writer, member] = await Promise.all([fixture.openTransactionalWriter(), fixture.openMember()])
    await expect(writer.sendOffsets([], member)).rejects.toMatchObject({ kind: 'fatal' })
  })

  brokerTest("partitions keys as the client's own murmur2 does", async ({ fixture }) => {
    const topic = await fixture.createTopic(12)
    await topics.produce(
      topic,
      createNumberStrings(200).map((key) => ({ key, value: null })),
    )
    const records = await topics.readUntil(topic, 200)
    expect(records.map(({ key }) => partitionForKey(key, 12))).toEqual(records.map(({ partition }) => partition))
  })

  brokerTest('blocks in send while the queue is full, and loses nothing', async ({ fixture }) => {
    const ports = await openPorts({ bootstrapServers: brokers, producer: { 'queue.buffering.max.messages': 500 } })
    const [topic, writer] = await Promise.all([fixture.createTopic(), fixture.trackClient(ports.writer(OPTIONS))])
    sendValues(writer, topic, createNumberStrings(5000))
    await writer.flush()
    expect(getValues(await fixture.readRecords(topic))).toEqual(createNumberStrings(5000))
  })

  brokerTest('offers a record for skipping only if it was rejected for its own size', async ({ fixture }) => {
    const topic = await fixture.createTopic(1, { 'max.message.bytes': '2000' })
    const largeValue = 'x'.repeat(3000)
    const collectErrorKinds = async (producer) => {
      const ports = await openPorts({ bootstrapServers: brokers, producer: { 'linger.ms': 5000, ...producer } })
      const writer = await fixture.trackClient(ports.writer(OPTIONS))
      sendValues(writer, topic, ['before', largeValue, largeValue, 'after'])
      const kinds: string[] = []
      await writer.flush(({ error }) => kinds.push(error.kind) > 0)
      return kinds
    }
    expect(await collectErrorKinds({})).toEqual(['fatal', 'fatal', 'fatal', 'fatal'])
    expect(await collectErrorKinds({ 'batch.size': 2000 })).toEqual(['record', 'record'])
    expect(getValues(await fixture.readRecords(topic))).toEqual(['before', 'after'])
  })

  brokerTest('keeps the bytes of records that wait for the queue, and drops them in an abort', async ({ fixture }) => {
    const ports = await openPorts({ bootstrapServers: brokers, producer: { 'queue.buffering.max.messages': 100 } })
    const [topic, writer] = await Promise.all([
      fixture.createTopic(),
      fixture.openTransactionalWriter(undefined, undefined, ports),
    ])
    sendValues(writer, topic, createNumberStrings(190))
    await writer.abortTransaction()
    const reusedBuffer = Buffer.alloc(1)
    const headers = RecordHeaders.from([['empty', Buffer.alloc(0)]])
    for (let count = 0; count < 190; count++) writer.send(topic, 0, reusedBuffer.fill(count), reusedBuffer, 1, headers)
    await writer.commitTransaction()
    const actual = (await fixture.readRecords(topic)).map(({ key, value, headers }) => [key[0], value[0], headers.size])
    expect(actual).toEqual(createNumberStrings(190).map((_, count) => [count, count, 1]))
  })

  brokerTest('rejects a record for its headers exactly where the client would', async ({ fixture }) => {
    const [topic, writer] = await Promise.all([fixture.createTopic(), fixture.openWriter()])
    // Each header's name and value come with their lengths, of 1 byte up to 63 and 2 bytes up to 8,191.
    const headers = RecordHeaders.from([63, 64, 8191, 8192].map((size) => ['é', Buffer.alloc(size)]))
    const remainingBytes = 1_048_512 - (4 * 3 + 64 + 66 + 8193 + 8195)
    writer.send(topic, 0, null, Buffer.alloc(remainingBytes), 1, headers)
    expect(() => writer.send(topic, 0, null, Buffer.alloc(remainingBytes + 1), 1, headers)).toThrow(/1048513 bytes/)
    await writer.flush()
  })

  brokerTest.for(['key', 'value'])(
    'hasRoom() is false while the broker is stalled, counting the bytes of %ss',
    async (part, { fixture }) => {
      const [topic, faulty] = await Promise.all([fixture.createTopic(), fixture.createFaultyPorts()])
      const writer = await fixture.trackClient(faulty.ports.writer(OPTIONS))
      faulty.isolate()
      let count = 0
      for (; writer.hasRoom() && count < 1000; count++) {
        const bytes = Buffer.alloc(500_000)
        writer.send(topic, 0, part === 'key' ? bytes : null, part === 'value' ? bytes : null, 1, RecordHeaders.empty)
      }
      expect(count).toBeLessThan(40)
      faulty.heal()
      await writer.waitForRoom()
      await writer.flush()
      expect(await (await fixture.getAdmin()).endOffsets([{ topic, partition: 0 }])).toEqual([count])
    },
  )

  brokerTest('fails records that are not acknowledged in time, or whose topic is missing', async ({ fixture }) => {
    const [topic, proxy] = await Promise.all([fixture.createTopic(), fixture.trackClient(startProxy(brokers))])
    const ports = await openPorts({ bootstrapServers: proxy.address, producer: { 'delivery.timeout.ms': 4000 } })
    const writer = await fixture.trackClient(ports.writer({ ...OPTIONS, requestTimeoutMs: 3000 }))
    const missing = uniqueName('missing')
    sendValues(writer, missing, ['a'])
    await expect(writer.flush()).rejects.toMatchObject({ code: 'KAFKA_UNKNOWN_TOPIC', topic: missing })
    proxy.cut()
    sendValues(writer, topic, ['b'])
    // The error has a topic only if the client's timeout expired before the adapter's.
    await expect(writer.flush()).rejects.toMatchObject({ kind: 'retriable', code: 'KAFKA_UNAVAILABLE' })
    proxy.restore()
    await retryUntilDone('a later record to be written', () => {
      sendValues(writer, topic, ['c'])
      return writer.flush()
    })
    expect(getValues(await fixture.readRecords(topic)).at(-1)).toBe('c')
  })

  brokerTest('names the topic of a record that the client has timed out', async ({ fixture }) => {
    const [topic, proxy] = await Promise.all([fixture.createTopic(), fixture.trackClient(startProxy(brokers))])
    // A client that never rebootstraps always enforces its delivery timeout.
    const producer = { 'delivery.timeout.ms': 1000, 'metadata.recovery.strategy': 'none' }
    const writer = await fixture.trackClient(
      (await openPorts({ bootstrapServers: proxy.address, producer })).writer(OPTIONS),
    )
    proxy.cut()
    sendValues(writer, topic, ['a'])
    await expect(writer.flush()).rejects.toMatchObject({ kind: 'retriable', topic })
  })

  brokerTest('settles a commit of unknown outcome when it is called again', async ({ fixture }) => {
    const [topic, faulty] = await Promise.all([fixture.createTopic(), fixture.createFaultyPorts()])
    const transaction = { id: topic, timeoutMs: 120_000 }
    const writer = await fixture.trackClient(faulty.ports.writer({ ...OPTIONS, requestTimeoutMs: 3000, transaction }))
    sendValues(writer, topic, ['once'])
    await writer.flush()
    faulty.isolate()
    await expect(writer.commitTransaction()).rejects.toMatchObject({ kind: 'retriable' })
    await expect(writer.abortTransaction()).rejects.toMatchObject({ kind: 'fenced' })
    faulty.heal()
    await retryUntilDone('the commit', () => writer.commitTransaction())
    expect(getValues(await fixture.readRecords(topic))).toEqual(['once'])
  })

  // Without the adapter, a failed offset request returns -1001, and a failed group request crashes the client.
  brokerTest.for(Object.keys(API_KEYS))(
    'returns correct results after a disconnect during a request (%s)',
    async (request, { fixture }) => {
      const [topic, proxy] = await Promise.all([
        fixture.createFilledTopic(['a', 'b', 'c']),
        fixture.trackClient(startProxy(brokers)),
      ])
      const ports = await openPorts({ bootstrapServers: proxy.address })
      const [admin, member] = await Promise.all([
        fixture.trackClient(ports.admin(OPTIONS)),
        fixture.openMember({}, ports),
      ])
      const offsets = [{ topic, partition: 0, offset: 1 }]
      await member.commit(offsets)
      const runAllRequests = async () => {
        await admin.deleteRecords(offsets)
        return [
          await admin.endOffsets(offsets),
          await admin.startOffsets(offsets),
          await member.committed(offsets),
          await admin.describeGroup(fixture.groupId),
        ]
      }
      const restored = proxy.cutOnRequest(({ apiKey }) => apiKey === API_KEYS[request]).then(proxy.restore)
      expect(await runAllRequests()).toEqual([[3], [1], offsets, { stable: true, members: [] }])
      await restored
    },
  )

  brokerTest('adds offsets to a transaction again after all brokers were gone', async ({ fixture }) => {
    const [topic, member, proxy] = await Promise.all([
      fixture.createTopic(),
      fixture.openMember(),
      fixture.trackClient(startProxy(brokers)),
    ])
    const writer = await fixture.openTransactionalWriter(
      topic,
      120_000,
      await openPorts({ bootstrapServers: proxy.address }),
    )
    const commitAt = async (offset: number) => {
      sendValues(writer, topic, ['a'])
      await writer.sendOffsets([{ topic, partition: 0, offset }], member)
      await writer.commitTransaction()
    }
    await commitAt(1)
    proxy.cut()
    // The outage lasts long enough for the client to discard its known broker.
    await delay(2000)
    proxy.restore()
    await commitAt(2)
    expect(await member.committed([{ topic, partition: 0 }])).toMatchObject([{ offset: 2 }])
  })

  brokerTest.for(['hold', 'cut'])('closes, and lets the process end, in an outage (%s)', async (fault, { fixture }) => {
    const [topic, proxy] = await Promise.all([fixture.createTopic(), fixture.trackClient(startProxy(brokers))])
    const child = await startOutageProgram(fixture, proxy, topic, kind)
    proxy[fault]()
    child.send('close')
    expect(await child.waitForLine(/^closed/)).toBe(`closed${' KafkaError'.repeat(5)}`)
    expect(await child.exited).toBe(0)
  })

  if (kind === 'native') {
    brokerTest('lets the process end with a plain commit in flight', async ({ fixture }) => {
      const [topic, proxy] = await Promise.all([fixture.createTopic(), fixture.trackClient(startProxy(brokers))])
      const child = await startOutageProgram(fixture, proxy, topic, kind)
      proxy.hold()
      child.send('close during a plain commit')
      expect(await child.waitForLine(/^closed/)).toBe(`closed${' KafkaError'.repeat(5)}`)
      expect(await child.exited).toBe(0)
    })
  }

  // From here the client waits for the group's coordinator without any timeout. Other clients look for it too, and a
  // cut at their request could come before the writer has got this far.
  function cutWhileAddingOffsets(proxy) {
    let writerId: string | undefined
    return proxy.cutOnRequest(({ apiKey, clientId }) => {
      if (apiKey === ADD_OFFSETS_TO_TXN) writerId = clientId
      return apiKey === FIND_COORDINATOR && clientId === writerId
    })
  }

  brokerTest(
    'closes in the middle of adding offsets, and lets the process end once a broker is back',
    async ({ fixture }) => {
      const [topic, proxy] = await Promise.all([fixture.createTopic(), fixture.trackClient(startProxy(brokers))])
      const child = await startOutageProgram(fixture, proxy, topic, kind)
      const wasCut = cutWhileAddingOffsets(proxy)
      child.send('close after the cut')
      await wasCut
      child.send('cut')
      await child.waitForLine(/^closed/)
      proxy.restore()
      expect(await child.exited).toBe(0)
    },
  )

  brokerTest('lets process.exit() end the process while no broker comes back', async ({ fixture }) => {
    async function exitInOutage() {
      const [topic, proxy] = await Promise.all([fixture.createTopic(), fixture.trackClient(startProxy(brokers))])
      const child = await startOutageProgram(fixture, proxy, topic, kind)
      const wasCut = cutWhileAddingOffsets(proxy)
      child.send('exit after the cut')
      await wasCut
      child.send('cut')
      const status = await child.exited
      expect(child.lines.at(-1)).toBe('the exit listeners ran')
      return status
    }
    // Sometimes the client's call returns and the process exits normally. The guard needs a blocked call, so retry.
    let status = await exitInOutage()
    for (let attemptCount = 1; kind === 'binding' && status === 7 && attemptCount < 5; attemptCount++)
      status = await exitInOutage()
    expect(status).toBe(kind === 'binding' ? 'SIGKILL' : 7)
  })

  brokerTest.for([
    [401, { code: 'KAFKA_AUTHENTICATION_FAILED', message: expect.stringMatching(/client\.secret.*invalid_client/) }],
    [404, { code: 'KAFKA_UNAVAILABLE', message: expect.stringMatching(/OIDC token.*404/) }],
  ])('reports a token endpoint that responds with %i', async ([status, expected], { fixture }) => {
    const server = createServer((_, response) => response.writeHead(status).end('{"error":"invalid_client"}'))
    await once(server.listen(0, '127.0.0.1'), 'listening')
    await fixture.trackClient(Promise.resolve({ close: async () => void server.close() }))
    const client = {
      'security.protocol': 'sasl_plaintext',
      'sasl.mechanisms': 'OAUTHBEARER',
      'sasl.oauthbearer.method': 'oidc',
      'sasl.oauthbearer.client.id': 'payments',
      'sasl.oauthbearer.client.secret': 'hunter2',
      'sasl.oauthbearer.token.endpoint.url': `http://127.0.0.1:${server.address().port}/token`,
    }
    const ports = await openPorts({ bootstrapServers: brokers, client })
    for (const kind of ['admin', 'writer']) {
      await expect(ports[kind]({ ...OPTIONS, requestTimeoutMs: 3000 })).rejects.toMatchObject(expected)
    }
  })
})

describeBroker.each(READER_KINDS)('unresponsive brokers, with the %s driver', (kind) => {
  const brokerTest = createBrokerTest(kind)
  const openPorts = (config) => openDefaultPorts({ reader: kind, ...config })

  brokerTest('fail every kind of client in bounded time, and leave a thread for files', async ({ fixture }) => {
    const proxy = await fixture.trackClient(startProxy(brokers))
    proxy.hold()
    const ports = await openPorts({ bootstrapServers: proxy.address })
    const options = {
      ...OPTIONS,
      requestTimeoutMs: 1000,
      groupId: 'g',
      sessionTimeoutMs: 6000,
      maxPollIntervalMs: 6000,
    }
    const errors = []
    const openings = ['admin', 'reader', 'writer', 'membership', 'admin'].map((kind) =>
      ports[kind](options).catch((error) => errors.push(error)),
    )
    await stat('.')
    expect(errors).toEqual([])
    await Promise.all(openings)
    const unavailable = { code: 'KAFKA_UNAVAILABLE', message: expect.stringContaining(proxy.address) }
    expect(errors).toMatchObject(Array(5).fill(unavailable))
  })
})

describeBroker('under node --watch', () => {
  createBrokerTest('binding')('the binding describes a group', async ({ fixture, onTestFinished }) => {
    // With this variable, Node.js reports each loaded module on a child's IPC channel.
    vi.stubEnv('WATCH_REPORT_DEPENDENCIES', '1')
    onTestFinished(() => void vi.unstubAllEnvs())
    expect(await (await fixture.getAdmin()).describeGroup(fixture.groupId)).toEqual({
      stable: true,
      members: [],
      isNotFound: true,
    })
  })
})
