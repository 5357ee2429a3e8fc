import * as fc from 'fast-check'
import { concurrent, PunctuationType, StreamRecord } from 'millrace'
import { expect, test } from 'vitest'
import {
  AT_LEAST_ONCE,
  buildChain,
  catchError,
  createDeferred,
  createDriver,
  createStringStore,
  createSupplier,
} from './fixture.ts'

/** Creates a concurrent processor whose calls, keyed by record value, are completed by the test. */
function createManualProcessor(options) {
  const calls = new Map()
  const supplier = concurrent(options, async (record, call) => {
    const deferred = createDeferred()
    calls.set(record.value, { ...deferred, call })
    await deferred.promise
    call.forward(record)
  })
  return { calls, supplier, getStartedValues: () => [...calls.keys()] }
}

/** Records such as `a1`, whose key is the letter and whose timestamp is the number. */
const createRecords = (...values) =>
  values.map((value) => ({ key: value[0], value, timestamp: Number(value.slice(1)) }))

async function completeCalls(driver, calls, ...values) {
  for (const value of values) {
    calls.get(value).open()
    await driver.runUntilBlocked()
  }
}

test('at most `limit` calls are in flight, and their forwards leave in input order', async () => {
  const { calls, supplier, getStartedValues } = createManualProcessor({ limit: 2 })
  const { driver, input, output } = createDriver(buildChain(supplier), AT_LEAST_ONCE)
  input.pipeRecordList(createRecords('a1', 'b2', 'c3', 'd4'))
  expect(getStartedValues()).toEqual(['a1', 'b2'])
  await completeCalls(driver, calls, 'b2')
  expect(getStartedValues()).toEqual(['a1', 'b2', 'c3'])
  expect(output.isEmpty()).toBe(true)
  await completeCalls(driver, calls, 'a1')
  expect(output.readValuesToList()).toEqual(['a1', 'b2'])
  await completeCalls(driver, calls, 'd4', 'c3')
  expect(output.readValuesToList()).toEqual(['c3', 'd4'])
})

test('calls with the same key run sequentially, and calls with null keys do not', async () => {
  const { calls, supplier, getStartedValues } = createManualProcessor({ limit: 9 })
  const { driver, input } = createDriver(buildChain(supplier))
  input.pipeRecordList([...createRecords('a1', 'a2', 'b3'), { value: 'x' }, { value: 'y' }])
  expect(getStartedValues()).toEqual(['a1', 'b3', 'x', 'y'])
  await completeCalls(driver, calls, 'a1')
  expect(getStartedValues().at(-1)).toBe('a2')
})

test('object keys are equal by content, or as keyIdentity says', async () => {
  const boxKey = createSupplier((record, context) => context.forward(record.withKey({ id: record.key })))
  for (const [keyIdentity, expected] of [
    [undefined, ['a1', 'b3']],
    [() => 'one', ['a1']],
  ]) {
    const { supplier, getStartedValues } = createManualProcessor({ limit: 9, keyIdentity })
    const { driver, input } = createDriver(buildChain(boxKey, supplier))
    input.pipeRecordList(createRecords('a1', 'a2', 'b3'))
    await driver.runUntilBlocked()
    expect(getStartedValues()).toEqual(expected)
  }
})

test('behind a slow call, no more than maxBuffered are taken', async () => {
  const { calls, supplier, getStartedValues } = createManualProcessor({ limit: 2, maxBuffered: 3 })
  const { driver, input } = createDriver(buildChain(supplier))
  input.pipeRecordList(createRecords('a1', 'b2', 'c3', 'd4'))
  await completeCalls(driver, calls, 'b2', 'c3')
  expect(getStartedValues()).toEqual(['a1', 'b2', 'c3'])
})

test('a rejection goes to the handler with its own record', async () => {
  const { calls, supplier } = createManualProcessor({ limit: 3 })
  const handlerCalls = []
  const processingErrorHandler = (error, { offset }, record) =>
    handlerCalls.push([error.message, offset, record.value]) && 'continue'
  const { driver, input, output } = createDriver(buildChain(supplier), { processingErrorHandler })
  input.pipeRecordList(createRecords('a1', 'b2', 'c3'))
  calls.get('b2').fail(new Error('503'))
  await completeCalls(driver, calls, 'c3', 'a1')
  expect(handlerCalls).toEqual([['503', 1, 'b2']])
  expect(output.readValuesToList()).toEqual(['a1', 'c3'])
})

test('a failure aborts the other calls, and no offset is committed past an unfinished one', async () => {
  const { calls, supplier } = createManualProcessor({ limit: 3 })
  const { driver, input, output } = createDriver(buildChain(supplier))
  const piped = input.pipeRecordList(createRecords('a1', 'b2', 'c3'))
  await completeCalls(driver, calls, 'b2')
  calls.get('c3').fail(new Error('503'))
  await expect(piped).rejects.toMatchObject({ code: 'PROCESSING_FAILED', node: 'p1', offset: 2 })
  expect(calls.get('a1').call.signal.aborted).toBe(true)
  driver.restart()
  await completeCalls(driver, calls, 'a1', 'b2', 'c3')
  expect(output.readValuesToList()).toEqual(['a1', 'b2', 'c3'])
})

test('the deadline aborts the call, and names its node and offset', async () => {
  const { calls, supplier } = createManualProcessor({ limit: 3 })
  const { driver, input } = createDriver(buildChain(supplier), { callTimeoutMs: 100 })
  input.pipeRecordList(createRecords('a1', 'b2'))
  await completeCalls(driver, calls, 'a1')
  await expect(driver.advanceWallClockTime(100)).rejects.toMatchObject({ code: 'CALL_TIMEOUT', node: 'p1', offset: 1 })
  expect(calls.get('b2').call.signal.reason).toMatchObject({ code: 'CALL_TIMEOUT' })
})

test('a handler may skip a call that is past its deadline, which can then do nothing more', async () => {
  const { calls, supplier } = createManualProcessor({ limit: 3, stores: [createStringStore()] })
  const { driver, input, output } = createDriver(buildChain(supplier), {
    callTimeoutMs: 100,
    processingErrorHandler: 'continue',
  })
  input.pipeRecordList(createRecords('a1', 'b2'))
  await completeCalls(driver, calls, 'b2')
  await driver.advanceWallClockTime(100)
  await completeCalls(driver, calls, 'a1')
  expect(output.readValuesToList()).toEqual(['b2'])
  expect(catchError(() => calls.get('a1').call.getStateStore('s').put('k', 'v'))).toMatchObject({ code: 'NODE_IDLE' })
})

test('closing the task aborts its calls', async () => {
  const { calls, supplier } = createManualProcessor({ limit: 3 })
  const { driver, input } = createDriver(buildChain(supplier))
  input.pipeRecordList(createRecords('a1'))
  await driver.runUntilBlocked()
  driver.close()
  expect(calls.get('a1').call.signal.reason).toMatchObject({ code: 'TASK_CLOSED' })
})

const tickAndReport = createSupplier(
  (record, context) => context.forward(record.withValue(`${record.value}@${context.currentStreamTimeMs()}`)),
  (context) =>
    context.schedule({ intervalMs: 10, type: PunctuationType.STREAM_TIME, startMs: 10 }, (time) =>
      context.forward(new StreamRecord('k', `tick@${time}`, time)),
    ),
)

test('a stream-time punctuator waits for earlier calls, and later records wait for it', async () => {
  const { calls, supplier, getStartedValues } = createManualProcessor({ limit: 9 })
  const { driver, input, output } = createDriver(buildChain(supplier, tickAndReport))
  input.pipeRecordList(createRecords('a1', 'b10', 'c11'))
  await completeCalls(driver, calls, 'b10')
  expect(getStartedValues()).toEqual(['a1', 'b10'])
  await completeCalls(driver, calls, 'a1', 'c11')
  expect(output.readValuesToList()).toEqual(['a1@1', 'b10@10', 'tick@10', 'c11@11'])
})

test('the output and the state are those of limit 1, however long each call takes', async () => {
  const call = fc.record({
    key: fc.constantFrom(...'abcd'),
    timestamp: fc.nat(40),
    delay: fc.nat(30),
    forwards: fc.nat(2),
    fails: fc.nat(9),
  })
  async function run(script, limit) {
    const store = createStringStore()
    const delaying = concurrent({ limit, maxBuffered: 2 * limit }, async (record, { forward }) => {
      for (let microtaskCount = script[record.value].delay; microtaskCount > 0; microtaskCount--) await null
      forward(record)
    })
    const summing = concurrent({ limit, stores: [store] }, async (record, call) => {
      const { delay, forwards, fails } = script[record.value]
      const before = call.getStateStore(store).get(record.key) ?? ''
      for (let microtaskCount = (delay * 7) % 31; microtaskCount > 0; microtaskCount--) await null
      call.getStateStore(store).put(record.key, `${before},${record.value}`)
      for (let i = 0; i < forwards; i++)
        call.forward(record.withValue(`${before}/${call.recordMetadata().offset}/${i}`))
      if (fails === 0) throw new Error('skipped')
    })
    const { driver, input, output } = createDriver(buildChain(delaying, summing, tickAndReport), {
      processingErrorHandler: 'continue',
    })
    await input.pipeRecordList(script.map(({ key, timestamp }, index) => ({ key, timestamp, value: `${index}` })))
    driver.restart({ disk: 'lost' })
    const result = [output.readRecordsToList(), [...driver.getStateStore(store).all()]]
    driver.close()
    return result
  }
  const property = fc.property(
    fc.array(call, { maxLength: 30, size: 'max' }),
    fc.integer({ min: 2, max: 8 }),
    async (script, limit) => {
      expect(await run(script, limit)).toEqual(await run(script, 1))
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 100 })
})

test.each([{ limit: 0 }, { limit: 1.5 }, {}, { limit: 1, limt: 2 }])('%j is rejected', (options) => {
  expect(catchError(() => concurrent(options, () => {}))).toMatchObject({ name: 'ConfigError' })
})
