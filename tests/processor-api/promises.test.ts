import { PunctuationType, StreamRecord, Topology } from 'millrace'
import { describe, expect, test } from 'vitest'
import {
  AT_LEAST_ONCE,
  buildChain,
  catchError,
  createDeferred,
  createDriver,
  createStringStore,
  createSupplier,
  passThrough,
} from './fixture.ts'

const waitForever = () => new Promise(() => {})
const cause = new Error('refused')

test('init calls run one after another, and records wait for the last', async () => {
  const events = []
  const slowInit = createSupplier(
    (record, context) => {
      events.push(`process ${context.nodeName()}`)
      context.forward(record)
    },
    async (context) => {
      events.push(`begin ${context.nodeName()}`)
      await new Promise(setImmediate)
      events.push(`end ${context.nodeName()}`)
    },
  )
  await createDriver(buildChain(slowInit, slowInit)).input.pipeInput('k', 'v')
  expect(events).toEqual(['begin p1', 'end p1', 'begin p2', 'end p2', 'process p1', 'process p2'])
})

test('a node handles one call at a time, and what is forwarded to it waits in order', async () => {
  let activeCallCount = 0
  const split = createSupplier((record, context) => {
    for (const part of record.value) context.forward(record.withValue(part))
  })
  const slow = createSupplier(async (record, context) => {
    activeCallCount++
    await new Promise(setImmediate)
    context.forward(record.withValue(`${record.value}${activeCallCount--}@${context.recordMetadata().offset}`))
  })
  const { input, output } = createDriver(buildChain(split, slow))
  await input.pipeValueList(['abc', 'de'])
  expect(output.readValuesToList()).toEqual(['a1@0', 'b1@0', 'c1@0', 'd1@1', 'e1@1'])
})

test("a synchronous sibling goes on, but the task's next record and its commit wait", async () => {
  const deferred = createDeferred()
  const slow = createSupplier((record, context) => {
    context.getStateStore('s').put(record.key, record.value)
    return deferred.promise
  })
  const topology = new Topology()
    .addSource('source', 'in')
    .addProcessor({ name: 'slow', supplier: slow, parents: ['source'], stores: [createStringStore()] })
    .addSink('sink', 'out', 'source')
  const { driver, input, output } = createDriver(topology, AT_LEAST_ONCE)
  const piped = input.pipeKeyValueList([...'ab'].map((key) => ({ key, value: key })))
  await driver.runUntilBlocked()
  expect(output.readValuesToList()).toEqual(['a'])
  expect(driver.producedTopicNames()).toEqual(new Set(['out']))
  deferred.open()
  await piped
  expect(output.readValuesToList()).toEqual(['b'])
})

test.each(Object.values(PunctuationType))('an asynchronous %s punctuator overlaps no record', async (type) => {
  const deferred = createDeferred()
  const tick = createSupplier(
    (record, context) => context.forward(record),
    (context) =>
      context.schedule({ intervalMs: 10, type, startMs: 10 }, async (time) => {
        await deferred.promise
        context.forward(new StreamRecord('k', 'tick', time))
      }),
  )
  const { driver, input, output } = createDriver(buildChain(tick))
  input.pipeInput('k', 'before', 10)
  driver.advanceWallClockTime(10)
  const piped = input.pipeInput('k', 'after', 11)
  deferred.open()
  await piped
  expect(output.readValuesToList()).toEqual(['before', 'tick', 'after'])
})

test('a rejection fails the task, or is skipped by the handler', async () => {
  const rejectBadValue = createSupplier(async (record, context) => {
    if ((await record.value) === 'bad') throw cause
    context.forward(record)
  })
  const failing = createDriver(buildChain(rejectBadValue))
  await expect(failing.input.pipeValueList(['a', 'bad', 'b'])).rejects.toMatchObject({ node: 'p1', offset: 1, cause })
  expect(failing.output.readValuesToList()).toEqual(['a'])
  const skipping = createDriver(buildChain(rejectBadValue), { processingErrorHandler: 'continue' })
  await skipping.input.pipeValueList(['a', 'bad', 'b'])
  expect(skipping.output.readValuesToList()).toEqual(['a', 'b'])
})

test('every processor is closed, in order, although one rejects', async () => {
  const closed = []
  const createClosingSupplier = (close) => () => ({ process() {}, close })
  const slow = createClosingSupplier(() => new Promise(setImmediate).then(() => closed.push('slow')))
  const { driver } = createDriver(
    buildChain(
      slow,
      createClosingSupplier(() => Promise.reject(cause)),
      createClosingSupplier(() => void closed.push('last')),
    ),
  )
  await expect(driver.close()).rejects.toMatchObject({ node: 'p2', cause })
  expect(closed).toEqual(['slow', 'last'])
})

describe('the deadline', () => {
  const config = { callTimeoutMs: 500, processingErrorHandler: 'continue' }

  test('of process names the node and the offset, and no handler can skip it', async () => {
    const { driver, input } = createDriver(buildChain(passThrough, createSupplier(waitForever)), config)
    input.pipeInput('k', 'v')
    driver.advanceWallClockTime(499)
    await driver.runUntilBlocked()
    await expect(driver.advanceWallClockTime(1)).rejects.toMatchObject({
      code: 'CALL_TIMEOUT',
      node: 'p2',
      topic: 'in',
      offset: 0,
    })
  })

  test('holds for init', async () => {
    const { driver } = createDriver(buildChain(createSupplier(() => {}, waitForever)), config)
    const started = driver.idle()
    driver.advanceWallClockTime(500)
    await expect(started).rejects.toMatchObject({ code: 'CALL_TIMEOUT', node: 'p1' })
  })

  test('holds for a punctuator', async () => {
    const { driver } = createDriver(
      buildChain(
        createSupplier(
          () => {},
          (context) => context.schedule(1, PunctuationType.WALL_CLOCK_TIME, waitForever),
        ),
      ),
      config,
    )
    driver.advanceWallClockTime(1)
    await expect(driver.advanceWallClockTime(500)).rejects.toMatchObject({ code: 'CALL_TIMEOUT', node: 'p1' })
  })

  test('holds for close', async () => {
    let closeCount = 0
    const { driver } = createDriver(
      buildChain(() => ({ process() {}, close: () => (closeCount++ === 0 ? waitForever() : undefined) })),
      config,
    )
    driver.restart()
    await expect(driver.advanceWallClockTime(500)).rejects.toMatchObject({ code: 'CALL_TIMEOUT', node: 'p1' })
  })
})

describe('outside a call', () => {
  function leakContext() {
    let leaked: any
    const leak = createSupplier((_, context) => {
      leaked = context
    })
    const fixture = createDriver(buildChain(leak).addStateStore(createStringStore(), 'p1'))
    fixture.input.pipeInput('k', 'v')
    const store = leaked.getStateStore('s')
    return { ...fixture, store, forward: () => leaked.forward(new StreamRecord('k', 'v', 0)) }
  }

  test('a forward or a store write is an error that names the node, and a read is not', () => {
    const { store, forward, output } = leakContext()
    expect(catchError(forward)).toMatchObject({ code: 'NODE_IDLE', node: 'p1' })
    expect(catchError(() => store.put('k', 'v'))).toMatchObject({ code: 'NODE_IDLE', node: 'p1' })
    expect(store.get('k')).toBeNull()
    expect(output.isEmpty()).toBe(true)
  })

  test("a closed task's processor reaches nothing of its successor", () => {
    const { driver, store, forward } = leakContext()
    driver.restart()
    expect(catchError(forward)).toMatchObject({ code: 'TASK_CLOSED', node: 'p1' })
    expect(catchError(() => store.put('k', 'v'))).toMatchObject({ code: 'TASK_CLOSED' })
  })

  test('close cannot forward', () => {
    const forwardOnClose = () => {
      let forward: any
      return {
        init(context) {
          forward = context.forward
        },
        process() {},
        close: () => forward(new StreamRecord('k', 'v', 0)),
      }
    }
    expect(catchError(() => createDriver(buildChain(forwardOnClose)).driver.close())).toMatchObject({
      cause: { code: 'TASK_CLOSED' },
    })
  })
})
