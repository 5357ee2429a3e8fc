import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { RecordHeaders } from '#core'
import { partitionKey, silentLogger } from '#core/spi'
import { assignSticky } from '../src/cluster/broker/sticky-assignor.ts'
import { InProcessCluster, ManualClock } from '../src/index.ts'

// The contract suite covers behavior shared with a real broker. These tests cover features of the in-process cluster.

const client = { clientId: 'test', logger: silentLogger, requestTimeoutMs: 15_000 }
const t0 = { topic: 't', partition: 0 }

function setUp(options = {}, config = {}) {
  const clock = new ManualClock()
  const cluster = new InProcessCluster({ clock, ...options })
  cluster.createTopic('t', { config })
  const openWriter = async (id) => {
    const connection = cluster.connect()
    const port = await clock.run(connection.writer({ ...client, transaction: id && { id, timeoutMs: 20_000 } }))
    const send = (value) => port.send('t', 0, Buffer.from('k'), Buffer.from(value), 1, RecordHeaders.empty)
    return { connection, port, send }
  }
  const joinMember = async (extra = {}) => {
    const connection = cluster.connect()
    const settings = { ...client, groupId: 'g', sessionTimeoutMs: 10_000, maxPollIntervalMs: 60_000, ...extra }
    const port = await clock.run(connection.membership(settings))
    const events = []
    const createEventRecorder = (name) => (partitions) => {
      if (partitions.length > 0) events.push(`${name} ${partitions.map((topicPartition) => topicPartition.partition)}`)
      return extra[name]?.()
    }
    const failed = () => events.push('failed')
    port.subscribe(['t'], {
      assigned: createEventRecorder('assigned'),
      revoked: createEventRecorder('revoked'),
      lost: createEventRecorder('lost'),
      failed,
    })
    await clock.advance(1)
    return { connection, port, events }
  }
  const readValues = () => cluster.read('t').map(({ value }) => value?.toString() ?? null)
  return { clock, cluster, openWriter, joinMember, readValues }
}

describe('topics', () => {
  test('keys are partitioned as in Java, and serdes apply both ways', () => {
    const cluster = new InProcessCluster()
    cluster.createTopic('wide', { partitions: 12 })
    const json = { serialize: (value) => Buffer.from(JSON.stringify(value)), deserialize: (bytes) => JSON.parse(bytes) }
    cluster.produce('wide', [{ key: '100:48069', value: { a: 1 }, timestamp: 0 }], { valueSerializer: json })
    expect(cluster.read('wide', { valueDeserializer: json })).toMatchObject([
      { partition: 9, offset: 0, key: Buffer.from('100:48069'), value: { a: 1 }, timestamp: 0 },
    ])
  })

  test('an invalid argument throws a specific error and writes nothing', () => {
    const { cluster, readValues } = setUp()
    expect(() => cluster.produce('nope', [])).toThrow(/does not exist.*nope/)
    expect(() => cluster.produce('t', [{ value: 'a' }, { value: 5 }])).toThrow(/needs a valueSerializer/)
    expect(() => cluster.produce('t', [{ value: 'a' }, { value: 'b', partition: 1 }])).toThrow(/not exist.*partition 1/)
    expect(() => cluster.createTopic('t')).toThrow(/already exists/)
    expect(() => cluster.createTopic('a b')).toThrow(/letters, digits/)
    expect(() => cluster.createTopic('u', { partitions: 0 })).toThrow(/1 to 10000 partitions/)
    expect(() => cluster.compact('t')).toThrow(/cleanup.policy/)
    expect(() => cluster.connect().inject({ at: 'commit', effect: 'crash' })).toThrow(/membership.commit/)
    expect(readValues()).toEqual([])
    expect([...cluster.topics().keys()]).toEqual(['t'])
  })

  test('compaction keeps last committed values, and tombstones for delete.retention.ms', async () => {
    const { clock, cluster, openWriter, readValues } = setUp(
      {},
      { 'cleanup.policy': 'compact', 'delete.retention.ms': '100' },
    )
    const records = ['k:1', 'gone:2', 'k:3', 'gone'].map((text) => text.split(':'))
    cluster.produce(
      't',
      records.map(([key, value = null]) => ({ key, value })),
    )
    const { port, send } = await openWriter('id')
    send('aborted')
    await clock.run(port.flush())
    cluster.compact()
    await clock.run(port.abortTransaction())
    await clock.advance(99)
    cluster.compact()
    expect(readValues()).toEqual(['3', null])
    await clock.advance(1)
    cluster.compact()
    expect(cluster.read('t')).toMatchObject([{ offset: 2 }])
  })

  test('compaction stops at the first record within min.compaction.lag.ms', async () => {
    const { clock, cluster, readValues } = setUp({}, { 'cleanup.policy': 'compact', 'min.compaction.lag.ms': '100' })
    const ages = { a: 500, b: 100, c: 99, d: 500 }
    const records = Object.entries(ages).map(([value, ageMs]) => ({ key: 'k', value, timestamp: clock.now() - ageMs }))
    cluster.produce('t', records)
    cluster.compact()
    expect(readValues()).toEqual(['b', 'c', 'd'])
    await clock.advance(1)
    cluster.compact()
    expect(readValues()).toEqual(['d'])
  })

  test('catching up waits for repartition topics, but not for those of another application', async () => {
    const { clock, cluster } = setUp()
    cluster.describeGroup('app-two')
    for (const name of ['app-r-repartition', 'app-two-r-repartition']) {
      cluster.createTopic(name)
      cluster.produce(name, [{ value: 'v' }])
    }
    expect(cluster.isCaughtUp('app', ['t'])).toBe(false)
    const member = await clock.run(cluster.connect().membership({ ...client, groupId: 'app' }))
    member.commit([{ topic: 'app-r-repartition', partition: 0, offset: 1 }])
    await cluster.waitUntilCaughtUp('app', ['t'])
    expect(cluster.isCaughtUp('app-two', ['t'])).toBe(false)
  })
})

describe('faults', () => {
  test('after a crash the broker waits for the session and the transaction to time out', async () => {
    const { clock, cluster, openWriter, joinMember: member, readValues } = setUp()
    const [first, second, { connection, port, send }] = [await member(), await member(), await openWriter('id')]
    send('open')
    await clock.run(port.flush())
    cluster.produce('t', [{ value: 'behind' }])
    const pending = port.commitTransaction()
    connection.crash()
    first.connection.crash()
    await expect(pending).rejects.toMatchObject({ kind: 'fatal' })
    await first.port.close()
    await clock.advance(9999)
    expect([first.events, second.events]).toEqual([['assigned 0', 'failed'], []])
    await clock.advance(1)
    expect([second.events, readValues()]).toEqual([['assigned 0'], []])
    await clock.advance(10_000)
    expect(readValues()).toEqual(['behind'])
  })

  test('no timer remains after all clients stop, but their timeouts still expire', async () => {
    const { clock, cluster, joinMember: member } = setUp()
    ;(await member()).connection.crash()
    expect(clock.pendingTimers).toBe(0)
    expect(cluster.describeGroup('g').members).toHaveLength(1)
    await clock.advance(10_001)
    expect(cluster.describeGroup('g').members).toEqual([])
  })

  test.each([false, true])('an isolated member is evicted (unaware: %s)', async (unaware) => {
    const { clock, joinMember: member } = setUp()
    const [zombie, other] = [await member(), await member()]
    zombie.connection.isolate({ unaware })
    await clock.advance(10_001)
    expect(other.events).toEqual(['assigned 0'])
    expect(zombie.events.includes('lost 0')).toBe(!unaware)
    const lateCommit = zombie.port.commit([{ ...t0, offset: 1 }])
    zombie.connection.heal()
    await expect(clock.run(lateCommit)).rejects.toMatchObject({ kind: 'rebalance' })
    await clock.advance(5000)
    expect(zombie.events).toEqual(['assigned 0', 'lost 0'])
  })

  test("a zombie's writes arrive late, unless its transaction has timed out", async () => {
    const { clock, cluster, openWriter, readValues } = setUp()
    const [plain, transactional] = [await openWriter(), await openWriter('id')]
    transactional.send('never')
    await clock.advance(1)
    for (const { connection, send } of [plain, transactional]) {
      connection.isolate()
      send('late')
    }
    await clock.advance(25_000)
    cluster.produce('t', [{ value: 'new owner' }])
    for (const { connection } of [plain, transactional]) connection.heal()
    await expect(clock.run(transactional.port.commitTransaction())).rejects.toMatchObject({ kind: 'fenced' })
    expect(readValues()).toEqual(['new owner', 'late'])
  })

  test.each([
    ['before', []],
    ['after', ['v']],
  ])('a commit that fails %s the broker acts can be repeated', async (when, visible) => {
    const { clock, openWriter, readValues } = setUp()
    const { connection, port, send } = await openWriter('id')
    const fault = connection.inject({ at: 'writer.commitTransaction', when, effect: 'retriable' })
    send('v')
    await expect(clock.run(port.commitTransaction())).rejects.toMatchObject({ kind: 'retriable' })
    expect(readValues()).toEqual(visible)
    await clock.run(port.commitTransaction())
    expect([readValues(), fault.hits]).toEqual([['v'], 1])
  })

  test('a crash can occur between two records', async () => {
    const { clock, openWriter, readValues } = setUp()
    const { connection, send } = await openWriter()
    connection.inject({ at: 'writer.deliver', effect: 'crash', skip: 2 })
    for (const value of 'abcd') send(value)
    await clock.advance(1)
    expect([readValues(), connection.state]).toEqual([['a', 'b'], 'crashed'])
  })

  test('a fault with a topic counts only the records of that topic', async () => {
    const { clock, cluster, openWriter, readValues } = setUp()
    const { connection, port, send } = await openWriter()
    cluster.createTopic('other')
    connection.inject({ at: 'writer.deliver', topic: 'other', effect: 'crash', skip: 1 })
    for (const value of 'abc') {
      send(value)
      port.send('other', 0, null, Buffer.from(value), 1, RecordHeaders.empty)
    }
    await clock.advance(1)
    expect([readValues(), cluster.read('other').length]).toEqual([['a', 'b'], 1])
    expect(() => connection.inject({ at: 'writer.flush', topic: 'other', effect: 'crash' })).toThrow(/writer.deliver/)
  })

  test("the writer's queue is bounded, and loses nothing when it overflows", async () => {
    const { clock, openWriter, readValues } = setUp({ writerQueueRecords: 5 })
    const { port, send } = await openWriter()
    for (const value of 'abcd') send(value)
    expect([port.hasRoom(), readValues()]).toEqual([false, []])
    await clock.run(port.waitForRoom())
    for (const value of 'efghijkl') send(value)
    expect(readValues()).toHaveLength(9)
    await clock.run(port.flush())
    expect(readValues().join('')).toBe('abcdefghijkl')
  })
})

describe('groups', () => {
  test('a member whose rebalance callback never returns is evicted', async () => {
    const { clock, cluster, joinMember: member } = setUp()
    cluster.growTopic('t', 2)
    const stuck = await member({ revoked: () => new Promise(() => {}) })
    const other = await member()
    await clock.advance(59_000)
    expect([stuck.port.isLost(), other.events]).toEqual([false, []])
    await clock.advance(10_000)
    expect([stuck.port.isLost(), other.events]).toEqual([true, ['assigned 0,1']])
  })

  test('offsets of unsubscribed topics expire in a live group, and the rest once it is empty', async () => {
    const { clock, cluster, joinMember: member } = setUp({ offsetsRetentionMs: 1000 })
    const { port } = await member()
    await clock.run(port.commit(['t', 'other'].map((topic) => ({ topic, partition: 0, offset: 1 }))))
    await clock.advance(1001)
    await port.close()
    expect(cluster.committedOffsets('g')).toEqual([{ ...t0, offset: 1 }])
    await clock.advance(1001)
    expect(cluster.committedOffsets('g')).toEqual([])
  })

  test('two rounds of assignment balance the group, and never give a partition to two members', async () => {
    const owners = fc.array(fc.integer({ min: -1, max: 4 }), { maxLength: 20 })
    const property = fc.property(fc.integer({ min: 1, max: 5 }), owners, (count, ownerIndexes) => {
      const partitions = ownerIndexes.map((_, partition) => ({ topic: 't', partition }))
      const before = Array.from({ length: count }, (_, i) =>
        partitions.filter((topicPartition) => ownerIndexes[topicPartition.partition] === i),
      )
      const runAssignmentRound = (assignments) =>
        assignSticky(
          assignments.map((owned) => ({ topics: ['t'], owned })),
          partitions,
        )
      const first = runAssignmentRound(before)
      for (const [i, assignment] of first.entries()) {
        expect(
          assignment.filter((topicPartition) => before.some((owned, j) => j !== i && owned.includes(topicPartition))),
        ).toEqual([])
      }
      const second = runAssignmentRound(first)
      const sizes = second.map((assignment) => assignment.length)
      expect(second.flat().map(partitionKey).sort()).toEqual(partitions.map(partitionKey).sort())
      expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1)
    })
    await fc.assert(property, { seed: 1, numRuns: 500 })
  })
})
