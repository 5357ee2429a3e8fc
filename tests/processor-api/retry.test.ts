import { concurrent, StreamRecord } from 'millrace'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { MockProcessorContext } from 'millrace/testkit'
import { expect, test } from 'vitest'
import { buildChain, catchError, createDeferred, createDriver, createStringStore } from './fixture.ts'

const transientError = new Error('503')

/** Moves the driver's clock a millisecond at a time. */
async function advanceClock(driver, durationMs) {
  for (let remainingMs = durationMs; remainingMs > 0; remainingMs--) {
    driver.advanceWallClockTime(1)?.catch(() => {})
    await driver.runUntilBlocked()
  }
}

test("the backoff doubles, with jitter, on the driver's clock, and results keep their order", async () => {
  const times = { a: [], b: [], c: [] }
  const flaky = concurrent({ limit: 3, retry: { attempts: 4, backoffMs: 40 } }, async (record, call) => {
    const attempt = times[record.key].push(call.currentSystemTimeMs())
    if (record.key !== 'c' && attempt < 4) throw transientError
    call.forward(record)
  })
  const { driver, input, output } = createDriver(buildChain(flaky))
  input.pipeKeyValueList([...'abc'].map((key) => ({ key, value: key })))
  await driver.runUntilBlocked()
  expect(times).toEqual({ a: [0], b: [0], c: [0] })
  await advanceClock(driver, 280)
  expect(output.readValuesToList()).toEqual(['a', 'b', 'c'])
  for (const attemptTimes of [times.a, times.b]) {
    for (const [index, fullMs] of [40, 80, 160].entries()) {
      expect(attemptTimes[index + 1] - attemptTimes[index]).toSatisfy(
        (waitMs) => waitMs >= fullMs / 2 && waitMs <= fullMs,
      )
    }
  }
  expect(times.a).not.toEqual(times.b)
})

test.each([
  ['throws', (work) => work()],
  ['rejects', (work) => Promise.resolve().then(work)],
])('an attempt that %s leaves no forward and no write, not even the last', async (_, run) => {
  const store = createStringStore()
  const attempts = { good: 0, bad: 0 }
  const counting = concurrent({ limit: 2, stores: [store], retry: { attempts: 3, backoffMs: 0 } }, (record, call) =>
    run(() => {
      const counts = call.getStateStore(store)
      counts.put(record.key, `${Number(counts.get(record.key)) + 1}`)
      call.forward(record.withValue(counts.get(record.key)))
      if (++attempts[record.value] % 3 !== 0 || record.value === 'bad') throw transientError
    }),
  )
  const errors = []
  const { driver, input, output } = createDriver(buildChain(counting), {
    processingErrorHandler: (error) => errors.push(error) && 'continue',
  })
  await input.pipeKeyValueList(['good', 'bad', 'good'].map((value) => ({ key: 'k', value })))
  expect([attempts, errors, output.readValuesToList()]).toEqual([{ good: 6, bad: 3 }, [transientError], ['1', '2']])
  driver.restart({ disk: 'lost' })
  expect(driver.getStateStore(store).get('k')).toBe('2')
})

test('what a failed attempt left running can do nothing in the next', async () => {
  const calls = []
  const second = createDeferred()
  const flaky = concurrent(
    { limit: 1, stores: [createStringStore()], retry: { attempts: 2, backoffMs: 0 } },
    (_, call) => (calls.push(call) === 1 ? Promise.reject(transientError) : second.promise),
  )
  const { driver, input } = createDriver(buildChain(flaky))
  input.pipeInput('k', 'v')
  await driver.runUntilBlocked()
  expect(calls).toHaveLength(2)
  expect(catchError(() => calls[0].getStateStore('s').put('k', 'v'))).toMatchObject({ code: 'NODE_IDLE' })
  expect(catchError(() => calls[0].forward(new StreamRecord('k', 'v', 0)))).toMatchObject({ code: 'NODE_IDLE' })
})

test('`when` decides which errors are retried', async () => {
  const predicateCalls = []
  const when = (error, attempt) => predicateCalls.push([error.message, attempt]) && error === transientError
  const failing = concurrent({ limit: 1, retry: { attempts: 9, backoffMs: 0, when } }, async () => {
    throw predicateCalls.length < 2 ? transientError : new Error('404')
  })
  await expect(createDriver(buildChain(failing)).input.pipeInput('k', 'v')).rejects.toMatchObject({
    cause: { message: '404' },
  })
  expect(predicateCalls.join(' ')).toBe('503,1 503,2 404,3')
})

test("all attempts share one deadline, which also rolls back the last attempt's writes", async () => {
  const store = createStringStore()
  const signals = []
  const hanging = concurrent({ limit: 1, stores: [store], retry: { attempts: 9, backoffMs: 20 } }, (_, call) => {
    call.getStateStore(store).put('k', 'v')
    return signals.push(call.signal) < 3 ? Promise.reject(transientError) : createDeferred().promise
  })
  const errors = []
  const processingErrorHandler = (error) => errors.push(error.code) && 'continue'
  const { driver, input } = createDriver(buildChain(hanging), { callTimeoutMs: 100, processingErrorHandler })
  input.pipeInput('k', 'v')
  await driver.runUntilBlocked()
  await advanceClock(driver, 99)
  expect([signals.length, errors]).toEqual([3, []])
  await advanceClock(driver, 1)
  expect([errors, signals[2].aborted, driver.getStateStore(store).get('k')]).toEqual([['CALL_TIMEOUT'], true, null])
})

test('a backoff that would exceed the deadline is skipped, so the original error is reported', async () => {
  const failing = concurrent({ limit: 1, retry: { attempts: 9, backoffMs: 500 } }, () => Promise.reject(transientError))
  await expect(
    createDriver(buildChain(failing), { callTimeoutMs: 100 }).input.pipeInput('k', 'v'),
  ).rejects.toMatchObject({
    cause: transientError,
  })
})

test('a call that wrote to a store which cannot undo is not repeated', async () => {
  const builtIn = createStringStore()
  const open = (context) => Object.assign(builtIn.open(context), { tentativeView: undefined })
  const store = { name: 's', describe: (serdes) => builtIn.describe(serdes), queryView: () => ({}), open }
  const attempts = { reads: 0, writes: 0 }
  const failing = concurrent(
    { limit: 1, stores: [store], retry: { attempts: 3, backoffMs: 0 } },
    async ({ value }, call) => {
      attempts[value]++
      if (value === 'writes') call.getStateStore('s').put('k', 'v')
      else call.getStateStore('s').get('k')
      throw transientError
    },
  )
  await createDriver(buildChain(failing), { processingErrorHandler: 'continue' }).input.pipeValueList([
    'reads',
    'writes',
  ])
  expect(attempts).toEqual({ reads: 3, writes: 1 })
})

test('mapValuesAsync retries too', async () => {
  let attempts = 0
  const builder = new StreamsBuilder()
  const mapper = async (value) => (++attempts < 3 ? Promise.reject(transientError) : `${value}${attempts}`)
  builder
    .stream('in', Serdes.string, Serdes.string)
    .mapValuesAsync(mapper, { limit: 2, retry: { attempts: 3, backoffMs: 0 } })
    .to('out', Serdes.string, Serdes.string)
  const { input, output } = createDriver(builder.build())
  await input.pipeInput('k', 'v')
  expect(output.readValuesToList()).toEqual(['v3'])
})

test('a processor on a mock context retries too', async () => {
  using context = new MockProcessorContext()
  let attempts = 0
  const processor = concurrent({ limit: 1, retry: { attempts: 2, backoffMs: 1 } }, async (record, call) => {
    call.forward(record.withValue(++attempts))
    if (attempts === 1) throw transientError
  })()
  processor.init(context)
  await processor.process(new StreamRecord('k', 'v', 0))
  expect(context.forwarded().map(({ record }) => record.value)).toEqual([2])
})

test('a call knows its task, and logs as its node', async () => {
  const lines = []
  const createLogger = (bound) => {
    const log = (fields, message) => lines.push({ ...bound, ...fields, message })
    return { debug: log, info: log, warn: log, error: log, child: (fields) => createLogger({ ...bound, ...fields }) }
  }
  const logging = concurrent({ limit: 1 }, (_, call) => call.logger().info({}, `in ${call.taskId()}`))
  await createDriver(buildChain(logging), { logger: createLogger({}) }).input.pipeInput('k', 'v')
  expect(lines).toMatchObject([{ task: '0_0', node: 'p1', message: 'in 0_0' }])
})

test.each([
  {},
  { attempts: 0 },
  { attempts: 2, backoffMs: -1 },
  { attempts: 2, when: true },
  { attempts: 2, backoff: 1 },
  3,
])('the retry %j is rejected', (retry) => {
  expect(catchError(() => concurrent({ limit: 1, retry }, () => {}))).toMatchObject({ name: 'ConfigError' })
})
