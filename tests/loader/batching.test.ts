import * as fc from 'fast-check'
import { StorageError } from 'millrace/loader'
import { describe, expect, test } from 'vitest'
import { sleep } from '#common'
import { Harness, MemoryStorage, range, sortNumbers } from './support/harness.ts'

const createRejectingHook = (isBad) => (items) => {
  if (items.some(isBad)) throw new StorageError('ROW_REJECTED', 'rejected', 'No.')
}

describe('limits', () => {
  test.each([
    [{ maxRecords: 4 }, [4, 4, 2]],
    [{ maxBytes: 6 }, [3, 3, 3, 1]],
  ])('%j', async (batch, sizes) => {
    const harness = new Harness()
    const storage = new MemoryStorage()
    harness.produce(range(10, 20))
    await harness.loadAll(storage.sink({ batch }))
    expect(storage.batchSizes).toEqual(sizes)
  })

  test('age', async () => {
    const harness = new Harness()
    const storage = new MemoryStorage()
    harness.produce([1])
    await harness.start(storage.sink({ batch: { maxAgeMs: 5000 } }))
    await harness.clock.advance(4900)
    expect(storage.items).toEqual([])
    await harness.clock.advance(400)
    expect(storage.items).toEqual([1])
  })
})

test('a system clock that steps back delays neither heartbeats nor batches', async () => {
  const harness = new Harness()
  const storage = new MemoryStorage()
  let stepMs = 0
  const clock = { now: () => harness.clock.now() - stepMs, setTimer: harness.clock.setTimer.bind(harness.clock) }
  harness.produce([1])
  await harness.start(storage.sink({ batch: { maxAgeMs: 5000 } }), { clock })
  await harness.clock.advance(1000)
  stepMs = 600_000
  await harness.clock.advance(5000)
  expect(storage.items).toEqual([1])
})

describe('a storage that fails', () => {
  test('is retried indefinitely, with a bounded queue and the assignment retained', async () => {
    const harness = new Harness()
    const storage = new MemoryStorage()
    const { loader } = await harness.start(storage.sink({ batch: { maxRecords: 10, maxQueued: 2 } }), {
      sinkHeartbeatMs: 1000,
    })
    await harness.waitUntil(() => harness.getCommittedOffsets()[0] === 0)
    const members = harness.cluster.describeGroup('g').members
    storage.isDown = true
    harness.produce(range(0, 1000))
    await harness.clock.advance(600_000)
    expect(loader.metrics()).toMatchObject({ readRecords: 30, partitions: [{ paused: true, lag: 970 }] })
    expect(harness.cluster.describeGroup('g').members).toEqual(members)
    const backoffsMs = harness.logs.flatMap((line) => line.match(/"backoffMs":(\d+)/)?.[1] ?? []).map(Number)
    expect(backoffsMs.slice(0, 8)).toEqual([100, 200, 400, 800, 1600, 3200, 5000, 5000])
    storage.isDown = false
    await harness.waitUntil(() => harness.getCommittedOffsets()[0] === 1000)
    expect(storage.items).toEqual(range(0, 1000))
  })

  test('blocks neither a rebalance nor close()', async () => {
    const harness = new Harness({ partitions: 4 })
    const storage = new MemoryStorage()
    const sink = () => storage.sink({ batch: { maxRecords: 10 } })
    const first = await harness.start(sink())
    await harness.waitUntil(() => harness.getCommittedOffsets().length === 4)
    storage.isDown = true
    harness.produce(range(0, 200))
    await harness.clock.advance(1000)
    await harness.start(sink())
    await harness.clock.advance(5000)
    expect(harness.cluster.describeGroup('g').members.map(({ partitions }) => partitions.length)).toEqual([2, 2])
    await harness.run(first.loader.close())
    await first.loader.closed
    storage.isDown = false
    await harness.waitUntil(() => harness.getCommittedOffsets().every((offset) => offset === 50))
    expect(sortNumbers(storage.items)).toEqual(range(0, 200))
  })

  test.each([
    ['works', () => {}, true],
    ['is down', () => Promise.reject(new Error('down')), false],
    ['hangs', () => new Promise(() => {}), false],
  ])('close() returns whether the buffer was stored, if the storage %s', async (_, before, isStored) => {
    const harness = new Harness()
    const storage = Object.assign(new MemoryStorage(), { before })
    harness.produce([1])
    const { loader } = await harness.start(storage.sink({ batch: { maxAgeMs: 1e6 } }))
    await harness.waitUntil(() => loader.metrics().readRecords === 1)
    expect(await harness.run(loader.close({ timeoutMs: 500 }))).toBe(isStored)
    await loader.closed
    expect([storage.items, harness.cluster.describeGroup('g').members]).toEqual([isStored ? [1] : [], []])
  })

  test('after storing a batch does not get it twice', async () => {
    const harness = new Harness({ partitions: 2 })
    const storage = new MemoryStorage()
    let attemptCount = 0
    storage.before = () => attemptCount++
    storage.after = () => Promise.reject(new Error('The response was lost.'))
    harness.produce(range(0, 30))
    await harness.start(storage.sink({ batch: { maxRecords: 10 } }))
    await harness.waitUntil(() => harness.getCommittedOffsets().join() === '15,15')
    expect([sortNumbers(storage.items), attemptCount]).toEqual([range(0, 30), 3])
  })

  test('by timing out halves the batch size, which grows again after fast writes', async () => {
    const harness = new Harness({ partitions: 3 })
    const storage = new MemoryStorage()
    const timedOutSizes = []
    let msPerItem = 100
    storage.before = async ({ length }) => {
      await sleep(harness.clock, Math.min(length * msPerItem, 1000))
      if (length * msPerItem < 1000) return
      timedOutSizes.push(length)
      throw new StorageError('STORAGE_TIMEOUT', 'retriable', 'Too slow.')
    }
    harness.produce(range(0, 600))
    await harness.start(storage.sink({ batch: { maxRecords: 60 } }))
    await harness.waitUntil(() => harness.getCommittedOffsets().join() === '200,200,200')
    expect(timedOutSizes).toEqual([60, 30, 15])
    msPerItem = 0
    harness.produce(range(600, 1200))
    await harness.waitUntil(() => harness.getCommittedOffsets().join() === '400,400,400')
    expect(storage.batchSizes).toContain(60)
    expect(sortNumbers(storage.items)).toEqual(range(0, 1200))
  })

  test('by timing out after a successful write receives no duplicates', async () => {
    const harness = new Harness({ partitions: 2 })
    const storage = new MemoryStorage()
    storage.after = () => Promise.reject(new StorageError('STORAGE_TIMEOUT', 'retriable', 'No response.'))
    harness.produce(range(0, 30))
    await harness.start(storage.sink({ batch: { maxRecords: 10 } }))
    await harness.waitUntil(() => harness.getCommittedOffsets().join() === '15,15')
    expect(sortNumbers(storage.items)).toEqual(range(0, 30))
  })

  test('stops the loader after maxAttempts', async () => {
    const harness = new Harness()
    const storage = new MemoryStorage()
    const cause = new Error('down')
    let attemptCount = 0
    storage.before = () => ++attemptCount && Promise.reject(cause)
    harness.produce(range(0, 5))
    const { loader } = await harness.start(storage.sink({ retry: { maxAttempts: 3 } }))
    await expect(harness.run(loader.closed)).rejects.toMatchObject({ cause })
    expect(attemptCount).toBe(3)
  })

  test('to mirror its offsets continues loading, and mirrors them later', async () => {
    const harness = new Harness()
    const storage = new MemoryStorage()
    const { ports } = await harness.start(storage.sink())
    const fault = ports.inject({ at: 'membership.commit', effect: 'retriable', times: Infinity })
    harness.produce(range(0, 5))
    await harness.waitUntil(() => storage.items.length === 5 && fault.hits > 1)
    expect(harness.getCommittedOffsets()).toEqual([])
    fault.cancel()
    await harness.waitUntil(() => harness.getCommittedOffsets()[0] === 5)
  })
})

test("the owner resumes at the position that a zombie's delayed batch stored", async () => {
  const harness = new Harness()
  const storage = new MemoryStorage()
  harness.produce(range(0, 10))
  storage.before = () => {
    storage.before = () => {}
    storage.items.push(0, 1, 2)
    storage.positions.set('in:0', { topic: 'in', partition: 0, offset: 3, watermark: 1 })
  }
  await harness.start(storage.sink({ batch: { maxRecords: 4 } }))
  await harness.waitUntil(() => harness.getCommittedOffsets()[0] === 10)
  expect(storage.items).toEqual(range(0, 10))
})

describe('bad records', () => {
  const stages = {
    deserialization: () => ({}),
    mapping: () => ({ toItem: ({ value }) => (value === 5 ? JSON.parse('secret') : value) }),
    storage: (storage) => {
      storage.before = createRejectingHook((n) => n === 5)
      return {}
    },
  }

  test.each(Object.keys(stages))('at %s stop the loader at their offset, or go to the handler', async (stage) => {
    const harness = new Harness()
    const storage = new MemoryStorage()
    const options = stages[stage](storage)
    harness.cluster.produce(
      'in',
      range(0, 10).map((n) => ({ value: n === 5 && stage === 'deserialization' ? 'secret' : `${n}` })),
    )
    const expectedError = { code: 'BAD_RECORD', topic: 'in', partition: 0, offset: 5 }
    await expect(harness.loadAll(storage.sink(options))).rejects.toMatchObject(expectedError)
    await expect(harness.loadAll(storage.sink(options), { errorHandler: () => JSON.parse('{') })).rejects.toMatchObject(
      expectedError,
    )
    expect(storage.items).toEqual(range(0, 5))

    const handlerCalls = []
    const errorHandler = async (error, record, failedStage) =>
      handlerCalls.push([error.code, record.offset, failedStage]) && 'continue'
    const { loader } = await harness.loadAll(storage.sink(options), { errorHandler })
    expect(storage.items).toEqual([0, 1, 2, 3, 4, 6, 7, 8, 9])
    expect(handlerCalls).toEqual([['BAD_RECORD', 5, stage]])
    expect(loader.metrics().skippedRecords).toBe(1)
    expect(harness.logs.join()).not.toContain('secret')
  })

  test('ranges that were stored before another was rejected are not written again', async () => {
    const harness = new Harness({ partitions: 3 })
    const storage = new MemoryStorage()
    const store = storage.store.bind(storage)
    storage.before = createRejectingHook((n) => n === 5)
    storage.store = async (batch) => {
      for (const batchRange of batch) await store([batchRange])
    }
    harness.produce(range(0, 9))
    await harness.loadAll(storage.sink(), { errorHandler: 'continue' })
    expect(sortNumbers(storage.items)).toEqual([0, 1, 2, 3, 4, 6, 7, 8])
  })

  test('at any batch index, and with lost responses, all other records are stored once', async () => {
    const badValues = fc.uniqueArray(fc.nat(59), { maxLength: 20 })
    const property = fc.property(badValues, fc.integer({ min: 1, max: 70 }), async (numbers, maxRecords) => {
      const harness = new Harness({ partitions: 3 })
      const storage = new MemoryStorage()
      let storeCount = 0
      storage.before = createRejectingHook((n) => numbers.includes(n))
      storage.after = () => ++storeCount % 3 === 0 && Promise.reject(new Error('The response was lost.'))
      harness.produce(range(0, 60))
      const skipped = []
      const errorHandler = (_, { value }) => skipped.push(value) && 'continue'
      await harness.start(storage.sink({ batch: { maxRecords } }), { errorHandler })
      await harness.waitUntil(() => harness.getCommittedOffsets().join() === '20,20,20')
      expect(sortNumbers(skipped)).toEqual(sortNumbers(numbers))
      expect(sortNumbers([...storage.items, ...skipped])).toEqual(range(0, 60))
    })
    await fc.assert(property, { seed: 1, numRuns: 25 })
  })
})
