import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { silentLogger, systemClock } from '#common'
import { Fetcher, PartitionCursor } from '#kafka'

const PARTITION = { topic: 'events', partition: 0 }

function createBatch(offsets, position, extra = {}) {
  const records = offsets.map((offset) => ({ offset, key: null, value: null, timestamp: 1 }))
  return { ...PARTITION, records, position, lag: undefined, ...extra }
}

/** Creates a cursor over a reader that returns one of `batches` for each poll, and then blocks. */
function createFixture(batches, end, options = {}) {
  const controller = new AbortController()
  const assigned = Promise.withResolvers()
  const reader = {
    isAssigned: false,
    assign() {
      reader.isAssigned = true
      assigned.resolve()
    },
    unassign() {
      reader.isAssigned = false
    },
    poll: () => assigned.promise.then(() => (batches.length > 0 ? [batches.shift()] : new Promise(() => {}))),
  }
  const { signal } = controller
  const fetcher = new Fetcher(reader, { clock: systemClock, logger: silentLogger }, new AbortController().signal)
  void fetcher.run()
  const cursor = new PartitionCursor(fetcher, [{ ...PARTITION, start: 0, end }], { signal, ...options })
  return { cursor, reader, controller }
}

const getOffsets = (batches) => batches.flatMap(({ records }) => records.map(({ offset }) => offset))

test('yields exactly the records below the end offset, for any gaps and batch sizes', async () => {
  const logs = fc.array(fc.array(fc.boolean(), { maxLength: 8 }), { maxLength: 8 })
  const property = fc.property(logs, fc.nat(), fc.integer({ min: 1, max: 9 }), async (log, seed, maxBatchRecords) => {
    let position = 0
    const batches = log.map((flags) => {
      const offsets = flags.map(() => position++).filter((_, index) => flags[index])
      return createBatch(offsets, position)
    })
    const end = seed % (position + 1)
    const expected = getOffsets(batches).filter((offset) => offset < end)
    const { cursor, reader } = createFixture(batches, end, { maxBatchRecords })
    const actual = await Array.fromAsync(cursor)
    expect(getOffsets(actual)).toEqual(expected)
    expect(actual.at(-1)?.position ?? 0).toBe(end)
    expect(actual.filter(({ records }) => records.length > maxBatchRecords)).toEqual([])
    expect(reader.isAssigned).toBe(false)
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

test.each([
  ['OFFSET_OUT_OF_RANGE', [createBatch([], 1, { outOfRange: true })]],
  ['KAFKA_UNAVAILABLE', []],
])('rejects an incomplete read with %s', async (code, laterBatches) => {
  const { cursor, reader } = createFixture([createBatch([0], 1), ...laterBatches], 5, { timeoutMs: 20 })
  await expect(Array.fromAsync(cursor)).rejects.toMatchObject({ code, kind: 'retriable' })
  expect(reader.isAssigned).toBe(false)
})

test('unassigns the partition synchronously when the signal aborts', async () => {
  const { cursor, reader, controller } = createFixture([], 5)
  const next = cursor[Symbol.asyncIterator]().next()
  expect(reader.isAssigned).toBe(true)
  controller.abort(new Error('aborted'))
  expect(reader.isAssigned).toBe(false)
  await expect(next).rejects.toThrow('aborted')
})

test('buffers the records at the offset limit until the limit increases', async () => {
  let limit = 2
  const { cursor } = createFixture([createBatch([0, 1, 2, 3], 4)], 4, { getOffsetLimit: () => limit })
  const iterator = cursor[Symbol.asyncIterator]()
  expect(getOffsets([(await iterator.next()).value])).toEqual([0, 1])
  cursor.wake()
  expect((await iterator.next()).value).toMatchObject({ records: [], position: 2 })
  const next = iterator.next()
  limit = 4
  cursor.wake()
  expect(getOffsets([(await next).value])).toEqual([2, 3])
  expect((await iterator.next()).done).toBe(true)
})
