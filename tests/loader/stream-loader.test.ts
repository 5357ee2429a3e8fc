import { PartitionGroupingSink, StreamLoader, WrappedPartitionGroupSinker, WrappedSink } from 'millrace/loader'
import { SerdeRegistry, Serdes } from 'millrace/serdes'
import { describe, expect, test } from 'vitest'
import { sleep } from '#common'
import { Harness, MemoryStorage, range, sortNumbers, writeTransaction } from './support/harness.ts'

function createRecordingSink(overrides = {}) {
  const noop = () => {}
  return {
    records: [],
    initialize(context) {
      this.context = context
    },
    write(record) {
      this.records.push(record)
    },
    assignPartitions: noop,
    revokePartitions: noop,
    heartbeat: noop,
    close: noop,
    ...overrides,
  }
}

describe('construction', () => {
  const config = { groupId: 'g', topics: ['in'], bootstrapServers: 'unused', logLevel: 'silent' }
  const serdes = new SerdeRegistry({ key: Serdes.string, value: Serdes.string })

  test.each([
    [{ serdes, groupID: 'g' }, /Did you mean "groupId"/],
    [{ serdes, topics: [] }, /"topics" must be/],
    [{ serdes, bootstrapServers: undefined }, /bootstrapServers/],
    [{ keyDeserializer: Serdes.string }, /no deserializer for values.*topic in/],
    [{ topics: /in.*/ }, /no deserializer for keys/],
  ])('rejects an invalid config (%#)', (overrides, message) => {
    expect(() => new StreamLoader(createRecordingSink(), { ...config, ...overrides })).toThrow(message)
  })

  test('rejects an incomplete sink, and unknown batch settings', () => {
    expect(() => new StreamLoader({ write() {} }, { ...config, serdes })).toThrow(/"sink" must be/)
    expect(() => new MemoryStorage().sink({ batch: { maxRecord: 1 } })).toThrow(/Did you mean "maxRecords"/)
  })
})

describe('life cycle', () => {
  test('calls never overlap, and come in order through the wrappers', async () => {
    const harness = new Harness()
    const calls = []
    let isBusy = false
    const createSlowMethod = (name) => async (_, reason) => {
      expect(isBusy).toBe(false)
      isBusy = true
      if (calls.at(-1) !== name) calls.push(reason ?? name)
      await sleep(harness.clock, 70)
      isBusy = false
    }
    const names = ['initialize', 'assignPartitions', 'revokePartitions', 'write', 'heartbeat', 'close']
    harness.produce(range(0, 10))
    const { loader } = await harness.loadAll(
      new WrappedSink(Object.fromEntries(names.map((name) => [name, createSlowMethod(name)]))),
    )
    expect(calls.filter((name) => name !== 'heartbeat').slice(0, 3)).toEqual([
      'initialize',
      'assignPartitions',
      'write',
    ])
    expect(calls.slice(-2)).toEqual(['revoked', 'close'])
    // Heartbeats continue while the sink processes a backlog.
    expect(calls.filter((name) => name === 'write').length).toBeGreaterThan(2)
    expect(loader.state()).toBe('NOT_RUNNING')
    expect(harness.cluster.describeGroup('g').members).toEqual([])
    expect(harness.clock.pendingTimers).toBe(0)
    await expect(loader.start()).rejects.toMatchObject({ code: 'ILLEGAL_STATE' })
  })

  test('start() rejects for a missing topic or a sink that fails, which is closed', async () => {
    const harness = new Harness()
    await expect(harness.start(createRecordingSink(), { topics: ['nope'] })).rejects.toMatchObject({ topic: 'nope' })
    let closed = false
    const cause = new Error('no')
    const { loader } = harness.create(
      createRecordingSink({ initialize: () => Promise.reject(cause), close: () => (closed = true) }),
    )
    await expect(harness.run(loader.start())).rejects.toMatchObject({ code: 'SINK_FAILED', cause })
    expect([closed, loader.state()]).toEqual([true, 'ERROR'])
  })

  test('close() works before and during start()', async () => {
    const harness = new Harness({}, { latencyMs: 10 })
    const unused = harness.create(createRecordingSink()).loader
    await unused.close()
    await unused.closed
    const { loader } = harness.create(createRecordingSink())
    const started = loader.start().catch((error) => error.message)
    await harness.run(loader.close())
    expect([await started, loader.state()]).toEqual([expect.stringContaining('closed while'), 'NOT_RUNNING'])
  })

  test('an error of the sink rejects `closed`, with the record location and without its contents', async () => {
    const harness = new Harness()
    harness.produce([0, 1])
    const write = ({ offset }) => (offset === 1 ? Promise.reject(new Error('secret')) : undefined)
    const place = { code: 'SINK_FAILED', topic: 'in', partition: 0, offset: 1 }
    await expect(harness.loadAll(createRecordingSink({ write }))).rejects.toMatchObject(place)
    expect(harness.logs.join()).not.toContain('secret')
  })

  test('a write that waits on the signal does not block close()', async () => {
    const harness = new Harness()
    harness.produce([0])
    const reasons = []
    const sink = createRecordingSink({ revokePartitions: (_, reason) => void reasons.push(reason) })
    sink.write = (record) => sink.records.push(record) && sleep(harness.clock, 1e9, sink.context.signal)
    const { loader } = await harness.start(sink)
    await harness.waitUntil(() => sink.records.length > 0)
    await harness.run(loader.close())
    expect([loader.state(), reasons]).toEqual(['NOT_RUNNING', ['lost']])
  })

  test('a pattern subscribes to new topics whose entire name matches', async () => {
    const harness = new Harness()
    const storage = new MemoryStorage()
    await harness.start(storage.sink(), { topics: /t\d/g })
    for (const [value, topic] of ['t0', 't1', 't1x'].entries()) {
      harness.cluster.createTopic(topic)
      harness.cluster.produce(topic, [{ value: String(value) }])
      await harness.clock.advance(40_000)
    }
    expect(storage.items).toEqual([0, 1])
  })
})

describe('records', () => {
  test('late and far-future timestamps do not move the watermark, which a seek restores', async () => {
    const harness = new Harness()
    const times = [1, 400, 600, 550, harness.clock.now() + 7_200_000, 700]
    harness.produce(range(0, 6), (n) => times[n])
    const sink = createRecordingSink({
      assignPartitions: ([partition]) => [{ ...partition, offset: 1, watermark: 500 }],
    })
    await harness.loadAll(sink)
    expect(sink.records.map((record) => record.watermark)).toEqual([500, 600, 600, 600, 700])
  })

  test('a deserializer is waited for, and never sees null', async () => {
    const harness = new Harness()
    harness.cluster.produce('in', [{ value: null }, { value: 'a', headers: { h: 'x' } }])
    let isReady = false
    const ready = () => sleep(harness.clock, 50).then(() => (isReady = true))
    const deserialize = (bytes, { headers }) => `${bytes} ${isReady} ${headers.size}`
    const sink = createRecordingSink()
    await harness.loadAll(sink, { valueDeserializer: { ready, deserialize } })
    expect(sink.records.map(({ key, value }) => [key, value])).toEqual([
      [null, null],
      [null, 'a true 1'],
    ])
  })

  test('aborted records are omitted, and the stored position advances past trailing markers', async () => {
    const harness = new Harness()
    const storage = new MemoryStorage()
    await harness.run(writeTransaction(harness.cluster.connect(), 'in', [0, 1], true))
    await harness.run(writeTransaction(harness.cluster.connect(), 'in', [99], false))
    await harness.start(storage.sink()).then(async ({ loader }) => {
      await harness.waitUntil(() => harness.getCommittedOffsets()[0] === 5)
      await harness.run(loader.close())
    })
    harness.cluster.deleteRecords('in', 0, 5)
    harness.produce([2])
    await harness.loadAll(storage.sink())
    expect(storage.items).toEqual([0, 1, 2])
  })

  test('a stored position in a compacted gap is valid', async () => {
    const harness = new Harness({ compact: true })
    const storage = new MemoryStorage()
    const produceValues = (...values) =>
      harness.cluster.produce(
        'in',
        values.map((n) => ({ key: 'k', value: String(n) })),
      )
    produceValues(0)
    await harness.loadAll(storage.sink())
    produceValues(1, 2, 3)
    harness.cluster.compact()
    await harness.loadAll(storage.sink())
    expect(storage.items).toEqual([0, 3])
  })
})

describe('positions', () => {
  test("deleted records cause an error with their count, unless onMissingRecords is 'continue'", async () => {
    const harness = new Harness()
    const storage = new MemoryStorage()
    harness.produce(range(0, 3))
    await harness.loadAll(storage.sink())
    harness.produce(range(3, 12))
    harness.cluster.deleteRecords('in', 0, 10)
    const message = expect.stringContaining('7 offsets (3 to 9)')
    await expect(harness.loadAll(storage.sink())).rejects.toMatchObject({ code: 'RECORDS_MISSING', message })
    await harness.loadAll(storage.sink(), { onMissingRecords: 'continue' })
    expect(storage.items).toEqual([0, 1, 2, 10, 11])
  })

  test.each([
    [{ offset: 5 }, 'POSITION_BEYOND_LOG'],
    [{ offset: '0' }, 'SINK_FAILED'],
    [{ offset: -2 }, 'SINK_FAILED'],
  ])('the position %j is rejected', async (position, code) => {
    const sink = createRecordingSink({ assignPartitions: ([partition]) => [{ ...partition, ...position }] })
    await expect(new Harness().loadAll(sink, { onMissingRecords: 'continue' })).rejects.toMatchObject({ code })
  })

  test('an emptied storage is loaded from the start, whatever was mirrored to Kafka', async () => {
    const harness = new Harness()
    harness.produce(range(0, 3))
    await harness.loadAll(new MemoryStorage().sink())
    expect(harness.getCommittedOffsets()).toEqual([3])
    const emptyStorage = new MemoryStorage()
    await harness.loadAll(emptyStorage.sink())
    expect(emptyStorage.items).toEqual([0, 1, 2])
  })

  test('offsetReset applies once, so a restart skips nothing', async () => {
    const harness = new Harness()
    harness.produce(range(0, 3), (n) => harness.clock.now() - (3 - n) * 60_000)
    const [latest, recent] = [new MemoryStorage(), new MemoryStorage()]
    await harness.loadAll(latest.sink(), { offsetReset: 'latest' })
    await harness.loadAll(recent.sink(), { offsetReset: { byDurationMs: 150_000 } })
    harness.produce([3])
    await harness.loadAll(latest.sink(), { offsetReset: 'latest' })
    expect([latest.items, recent.items]).toEqual([[3], [1, 2]])
    await expect(harness.loadAll(createRecordingSink(), { offsetReset: 'none' })).rejects.toMatchObject({
      code: 'NO_VALID_OFFSET',
    })
  })

  test('the context keeps positions in Kafka, for owned partitions only', async () => {
    const harness = new Harness()
    const sink = createRecordingSink()
    const { loader, ports } = await harness.start(sink)
    await harness.waitUntil(() => loader.metrics().partitions.length === 1)
    const position = { topic: 'in', partition: 0, offset: 0, watermark: 7, data: { note: 'é' } }
    await harness.run(sink.context.commit([position]))
    expect(harness.cluster.committedOffsets('g')[0].metadata).toBe(
      `{"millraceLoader":1,"watermark":7,"topicId":"${await harness.fetchTopicId()}","data":{"note":"é"}} `,
    )
    ports.inject({ at: 'membership.committed', effect: 'retriable', times: 2 })
    expect(await harness.run(sink.context.committed([position]))).toEqual([position])
    await expect(sink.context.commit([{ ...position, partition: 1 }])).rejects.toMatchObject({ kind: 'rebalance' })
  })
})

describe('partition groups', () => {
  test('only the groups that change get new sinkers, and all their partitions are sought', async () => {
    const events = []
    const createSinker = ({ name, partitions }) =>
      new WrappedPartitionGroupSinker({
        initialize: () => partitions.filter((p) => p.partition > 0).map((p) => ({ ...p, offset: 9, watermark: 1 })),
        write: (record) => void events.push(`${name} writes ${record.partition}`),
        heartbeat: (progress) => void events.push(`${name} heartbeat ${progress.map((p) => p.partition)}`),
        close: (reason) => void events.push(`${name} ${reason}`),
      })
    const sink = new PartitionGroupingSink({
      groupBy: ({ partition }) => (partition % 2 ? 'odd' : 'even'),
      createSinker,
    })
    const toPartitions = (...numbers) => numbers.map((partition) => ({ topic: 't', partition }))
    const toStoredPosition = (partition) => ({ topic: 't', partition, offset: 9, watermark: 1 })
    expect(await sink.assignPartitions(toPartitions(0, 1))).toEqual([...toPartitions(0), toStoredPosition(1)])
    expect(await sink.assignPartitions(toPartitions(2))).toEqual([...toPartitions(0), toStoredPosition(2)])
    await sink.heartbeat(toPartitions(0, 1, 2))
    expect(await sink.revokePartitions(toPartitions(1, 2), 'lost')).toEqual(toPartitions(0))
    sink.write(toPartitions(0)[0])
    await sink.close()
    const expected = [
      'even revoked',
      'odd heartbeat 1',
      'even heartbeat 0,2',
      'odd lost',
      'even lost',
      'even writes 0',
      'even lost',
    ]
    expect(events).toEqual(expected)
  })

  test('a paused group does not block the others, and its backlog stays bounded', async () => {
    const harness = new Harness({ partitions: 2 }, { maxPollRecords: 20 })
    const storage = new MemoryStorage()
    let release = () => {}
    const blockedWrite = new Promise((resolve) => (release = resolve))
    storage.before = (items) => (items[0] % 2 === 0 ? blockedWrite : undefined)
    harness.produce(range(0, 2000))
    const { loader } = await harness.start(
      storage.sink({ batch: { maxRecords: 10 }, groupBy: (p) => String(p.partition) }),
    )
    await harness.waitUntil(() => storage.items.length === 1000)
    expect(loader.metrics().partitions.find(({ partition }) => partition === 0)).toMatchObject({
      offset: 20,
      paused: true,
    })
    release()
    await harness.waitUntil(() => storage.items.length >= 2000)
    expect(sortNumbers(storage.items)).toEqual(range(0, 2000))
  })
})
