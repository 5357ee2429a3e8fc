import * as fc from 'fast-check'
import { batched, concurrent, StreamRecord } from 'millrace'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { MockProcessorContext } from 'millrace/testkit'
import { expect, test } from 'vitest'
import { buildChain, catchError, createDriver, createStringStore } from './fixture.ts'

const SKIPPING = { processingErrorHandler: 'continue', deadLetterTopic: 'dead' }
const createRecords = (values) => [...values].map((value) => ({ key: `${value}`, value: `${value}` }))
const readDeadLetters = (driver) => driver.createOutputTopic('dead', Serdes.string, Serdes.string).readValuesToList()

async function advanceClock(driver, durationMs) {
  await driver.runUntilBlocked()
  driver.advanceWallClockTime(durationMs)?.catch(() => {})
  await driver.runUntilBlocked()
}

test('a batch has up to maxSize records, with a result or a failure for each', async () => {
  const batches = []
  const results = { b: () => new Error('b'), c: () => null, d: (record) => [record, record.withValue('d2')] }
  const supplier = batched({ maxSize: 3, lingerMs: 60_000 }, async (records) => {
    batches.push(records.map(({ value }) => value).join(''))
    return records.map((record) => (record.value in results ? results[record.value](record) : record))
  })
  const { driver, input, output } = createDriver(buildChain(supplier), SKIPPING)
  await input.pipeKeyValueList(createRecords('abcdefg'))
  expect(batches).toEqual(['abc', 'def', 'g'])
  expect(output.readValuesToList()).toEqual(['a', 'd', 'd2', 'e', 'f', 'g'])
  expect(readDeadLetters(driver)).toEqual(['b'])
})

test.each([
  ['throws', () => Promise.reject(new Error('503'))],
  ['returns too few results', (records) => records.slice(1)],
  ['returns values that are not records', (records) => records.map(({ value }) => value)],
])('a handler that %s fails every record of its batch', async (_, handler) => {
  const { driver, input, output } = createDriver(buildChain(batched({ maxSize: 5 }, handler)), SKIPPING)
  await input.pipeKeyValueList(createRecords('abc'))
  expect(output.readValuesToList()).toEqual([])
  expect(readDeadLetters(driver)).toEqual(['a', 'b', 'c'])
})

test('results keep the input order, and batches that share a key never overlap', async () => {
  const recordArbitrary = fc.record({ key: fc.nat(12), delay: fc.nat(20), fails: fc.boolean() })
  const options = fc.record({ maxSize: fc.integer({ min: 1, max: 5 }), limit: fc.integer({ min: 1, max: 4 }) })
  const property = fc.asyncProperty(fc.array(recordArbitrary, { size: 'medium' }), options, async (specs, limits) => {
    const busyKeys = new Set()
    let overlapCount = 0
    const supplier = batched(limits, async (records) => {
      const keys = new Set(records.map(({ key }) => key))
      overlapCount += keys.intersection(busyKeys).size
      for (const key of keys) busyKeys.add(key)
      for (let count = specs[records[0].value].delay; count > 0; count--) await null
      for (const key of keys) busyKeys.delete(key)
      return records.map((record) => (specs[record.value].fails ? new Error('bad') : record))
    })
    const { driver, input, output } = createDriver(buildChain(supplier), {
      ...SKIPPING,
      processingErrorHandler: 'rollback',
    })
    await input.pipeKeyValueList(specs.map(({ key }, index) => ({ key: `${key}`, value: `${index}` })))
    const selectIndexes = (fails) => specs.flatMap((spec, index) => (spec.fails === fails ? `${index}` : []))
    expect(output.readValuesToList()).toEqual(selectIndexes(false))
    expect(readDeadLetters(driver)).toEqual(selectIndexes(true))
    expect(overlapCount).toBe(0)
  })
  await fc.assert(property, { seed: 1, numRuns: 40 })
})

test('a retry and a pause repeat only the records whose errors they accept', async () => {
  const batches = []
  const errors = { b: ['bad'], c: ['flaky'], d: ['outage', 'outage'] }
  const builder = new StreamsBuilder()
  builder
    .stream('in', Serdes.string, Serdes.string)
    .mapValuesBatched(
      async (values, keys) => {
        batches.push(keys.join(''))
        return values.map((value) => (errors[value]?.length ? new Error(errors[value].shift()) : value.toUpperCase()))
      },
      {
        maxSize: 4,
        retry: { attempts: 2, backoffMs: 0, when: ({ message }) => message === 'flaky' },
        pause: { when: ({ message }) => message === 'outage', backoffMs: 100 },
      },
    )
    .to('out', Serdes.string, Serdes.string)
  const { driver, input, output } = createDriver(builder.build(), SKIPPING)
  input.pipeKeyValueList(createRecords('abcde'))
  await advanceClock(driver, 100)
  await advanceClock(driver, 199)
  expect(batches).toEqual(['abcd', 'c', 'd'])
  await advanceClock(driver, 1)
  expect(batches).toEqual(['abcd', 'c', 'd', 'd', 'e'])
  expect(output.readValuesToList()).toEqual(['A', 'C', 'D', 'E'])
  expect(readDeadLetters(driver)).toEqual(['b'])
})

test('a call that times out can pause the task, and its writes are undone', async () => {
  const store = createStringStore()
  let callCount = 0
  const pause = { when: ({ code }) => code === 'CALL_TIMEOUT' }
  const supplier = concurrent({ limit: 1, stores: [store], pause }, async (record, call) => {
    const counts = call.getStateStore(store)
    counts.put(record.key, `${Number(counts.get(record.key)) + 1}`)
    if (++callCount === 1) await new Promise(() => {})
    call.forward(record.withValue(`${counts.get(record.key)} ${call.signal.aborted}`))
  })
  const { driver, input, output } = createDriver(buildChain(supplier), { callTimeoutMs: 50 })
  input.pipeKeyValueList(createRecords('a'))
  await advanceClock(driver, 50)
  await advanceClock(driver, 1000)
  expect(output.readValuesToList()).toEqual(['1 false'])
})

test('retries count against the rate limit, and their wait does not count against callTimeoutMs', async () => {
  const startTimes = []
  const options = { limit: 4, rateLimit: { calls: 1 }, retry: { attempts: 3, backoffMs: 0 } }
  const supplier = concurrent(options, async (record, call) => {
    if (startTimes.push(call.currentSystemTimeMs()) < 3) throw new Error('503')
    call.forward(record)
  })
  const { driver, input, output } = createDriver(buildChain(supplier), { callTimeoutMs: 200 })
  input.pipeKeyValueList(createRecords('a'))
  for (let count = 0; count < 4; count++) await advanceClock(driver, 500)
  expect(startTimes).toEqual([0, 1000, 2000])
  expect(output.readValuesToList()).toEqual(['a'])
})

test('a mock context gets batches of one record', async () => {
  const processor = batched({ maxSize: 10 }, (records) => records.map((record) => record.withValue(records.length)))()
  const context = new MockProcessorContext()
  processor.init(context)
  await processor.process(new StreamRecord('a', 'a', 0))
  expect(context.forwarded().map(({ record }) => record.value)).toEqual([1])
})

test.each([
  [{}, 'maxSize'],
  [{ maxSize: 1, lingerMs: -1 }, 'lingerMs'],
  [{ maxSize: 1, rateLimit: { calls: 0 } }, 'calls'],
  [{ maxSize: 1, pause: {} }, 'when'],
])('the options %j are rejected', (options, name) => {
  const error = catchError(() => batched(options, () => []))
  expect(error).toMatchObject({ code: 'INVALID_CONFIG', message: expect.stringContaining(name) })
})
