import { partitionForKey } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { describe, expect, test } from 'vitest'
import { buildCountTopology, buildPipeline, createProcessor, EXACTLY_ONCE, RuntimeFixture } from '../fixture.ts'

const KEYS = Array.from({ length: 30 }, (_, index) => `key-${index}`)
const getPartition = (key) => partitionForKey(Buffer.from(key), 2)
const matchError = (code) => expect.objectContaining({ code })

test.each([
  [undefined, '1', 1],
  ['read_uncommitted', '2', 2],
])(
  'with queryIsolationLevel %s, a query during a call that then fails returns %s',
  async (queryIsolationLevel, count, offset) => {
    const fixture = new RuntimeFixture()
    let call: PromiseWithResolvers<void> | undefined
    const topology = buildCountTopology(({ value }) => {
      if (value !== 'fail') return undefined
      call = Promise.withResolvers()
      return call.promise
    })
    const app = await fixture.run(topology, { ...EXACTLY_ONCE, queryIsolationLevel })
    await fixture.process('a')
    fixture.send('a=fail')
    await fixture.clock.runUntil(() => call !== undefined)
    expect(app.streams.store('counts').get('a')).toBe(count)
    expect(app.getEntries()).toEqual({ a: count })
    expect(app.streams.query({ store: 'counts', run: (store) => store.get('a') })).toMatchObject([
      { result: count, position: [{ offset }] },
    ])
    call.reject(new Error('declined'))
    await app.waitForFailure()
  },
)

describe('a view of one of two partitions', () => {
  async function startTwoInstances(createTopology, selectPartition) {
    const fixture = new RuntimeFixture(2)
    const apps = [await fixture.run(createTopology()), await fixture.run(createTopology())]
    await fixture.clock.runUntil(() => apps.every((app) => app.getRunningTaskIds().length === 1))
    for (const key of KEYS.slice(0, 20)) fixture.send(key, 'in', selectPartition(key))
    await fixture.waitUntilCaughtUp()
    return apps.find((app) => app.getRunningTaskIds()[0] === '0_0').streams
  }

  test('throws for the keys of the other partition, and returns null for its own missing keys', async () => {
    const store = (await startTwoInstances(buildCountTopology, getPartition)).store('counts')
    for (const [index, key] of KEYS.entries()) {
      if (getPartition(key) === 1) expect(() => store.get(key)).toThrow(matchError('STORE_MOVED'))
      else expect(store.get(key)).toBe(index < 20 ? '1' : null)
    }
  })

  test('never returns null for a key that another partitioner has put elsewhere', async () => {
    const streams = await startTwoInstances(buildCountTopology, (key) => 1 - getPartition(key))
    for (const key of KEYS.slice(0, 20)) {
      if (getPartition(key) === 1) expect(streams.store('counts').get(key)).toBe('1')
      else expect(() => streams.store('counts').get(key)).toThrow(matchError('STORE_MOVED'))
    }
    expect(streams.store('counts', { partition: 0 }).get('missing')).toBeNull()
  })

  test('never returns null for a key of the other partition if the local one is empty', async () => {
    const streams = await startTwoInstances(buildCountTopology, () => 1)
    for (const key of KEYS.slice(0, 20))
      expect(() => streams.store('counts').get(key)).toThrow(matchError('STORE_MOVED'))
    expect(streams.store('counts', { partition: 0 }).get('missing')).toBeNull()
  })

  test("throws for the windows of the other partition's key, but not for a key range", async () => {
    const windows = Stores.windowStoreBuilder(Stores.persistentWindowStore('w', 1000, 10), Serdes.string, Serdes.string)
    const save = createProcessor(({ key }, context) => context.getStateStore(windows).put(key, 'x', 10))
    const store = (await startTwoInstances(() => buildPipeline(save, windows), getPartition)).store(windows)
    const [localKey, remoteKey] = [0, 1].map((partition) => KEYS.find((key) => getPartition(key) === partition))
    expect([[...store.fetch(localKey, 0, 10)], [...store.fetch(localKey, 20, 30)]]).toEqual([
      [{ key: 10, value: 'x' }],
      [],
    ])
    expect(() => store.fetch(remoteKey, 0, 10)).toThrow(matchError('STORE_MOVED'))
    expect([...store.fetch(remoteKey, remoteKey, 0, 10)]).toEqual([])
  })
})

test('a query during start() waits, within its timeout', async () => {
  const fixture = new RuntimeFixture()
  const first = await fixture.run(buildCountTopology())
  await fixture.process('a')
  await first.close()
  const { streams } = fixture.create(buildCountTopology())
  const remote = streams.remoteQueries({ stores: ['counts'], authorize: () => true })
  const starting = streams.start()
  const timedOut = remote.get('counts', 'a', { timeoutMs: 0 }).catch((error) => error)
  const queries = [remote.get('counts', 'a'), streams.queryMetadataForKey('counts', 'a', Serdes.string)]
  expect(() => streams.store('counts')).toThrow(matchError('STORE_RESTORING'))
  expect(await fixture.clock.run(Promise.all([timedOut, ...queries, starting]))).toMatchObject([
    { code: 'STORE_RESTORING' },
    { result: '1' },
    { partition: 0 },
    undefined,
  ])
})
