import { Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { TopologyTestDriver } from 'millrace/testkit'
import { expect, onTestFinished, test, vi } from 'vitest'
import {
  buildChain,
  catchError,
  countByKey,
  createDeferred,
  createDriver,
  createStringStore,
  createSupplier,
  stringSerdes,
} from '../processor-api/fixture.ts'

const BUSY = { code: 'DRIVER_BUSY', message: expect.stringContaining('await') }

const asyncForwarder = createSupplier(async (record, context) => {
  await null
  context.forward(record)
})

test('a forgotten await is an error, whatever is read', async () => {
  const { driver, input, output } = createDriver(
    buildChain(asyncForwarder, countByKey).addStateStore(createStringStore(), 'p2'),
  )
  const piped = input.pipeInput('k', 'v')
  const reads = [
    () => output.readValuesToList(),
    () => output.isEmpty(),
    () => driver.getKeyValueStore('s'),
    () => driver.metrics(),
    () => driver.producedTopicNames(),
  ]
  for (const read of reads) expect(catchError(read)).toMatchObject(BUSY)
  await piped
  expect(output.readValuesToList()).toEqual(['1'])
})

test('a forgotten await is an error at close, too', () => {
  const { driver, input } = createDriver(buildChain(asyncForwarder))
  input.pipeInput('k', 'v')
  expect(catchError(() => driver.close())).toMatchObject(BUSY)
})

test('a test can hold a call in flight, while other tasks continue', async () => {
  const callGate = createDeferred()
  const slow = createSupplier(async (record, context) => {
    if (record.value === 'held') await callGate.promise
    context.forward(record)
  })
  const { driver, input, output } = createDriver(buildChain(slow), { partitions: 2 })
  const piped = input.pipeRecordList([
    { value: 'held', partition: 0 },
    { value: 'behind', partition: 0 },
    { value: 'elsewhere', partition: 1 },
  ])
  await driver.runUntilBlocked()
  expect(output.readValuesToList()).toEqual(['elsewhere'])
  callGate.open()
  await piped
  expect(output.readValuesToList()).toEqual(['held', 'behind'])
})

test('queued records are processed in piping order, and each is committed', async () => {
  const topology = new Topology()
    .addSource('source', 'in', 'other')
    .addProcessor('later', asyncForwarder, 'source')
    .addProcessor({ name: 'count', supplier: countByKey, parents: ['later'], stores: [createStringStore()] })
    .addSink('sink', 'out', 'later')
  const { driver, input, output } = createDriver(topology)
  input.pipeInput('k', 'first', 30)
  input.pipeInput('k', 'second', 20)
  await driver.createInputTopic('other').pipeInput('k', 'third', 10)
  expect(output.readValuesToList()).toEqual(['first', 'second', 'third'])
  expect(driver.createOutputTopic('app-s-changelog').readValuesToList()).toEqual(['1', '2', '3'])
})

test('a restart waits for the calls in flight', async () => {
  const { driver, input, output } = createDriver(
    buildChain(asyncForwarder, countByKey).addStateStore(createStringStore(), 'p2'),
  )
  input.pipeInput('k', '')
  driver.restart({ disk: 'lost' })
  await input.pipeInput('k', '')
  expect(output.readValuesToList()).toEqual(['1', '2'])
})

test('an init that rejects while no caller awaits it is thrown by the next call', async () => {
  const init = createDeferred()
  const { output } = createDriver(
    buildChain(
      createSupplier(
        () => {},
        () => init.promise,
      ),
    ),
  )
  init.fail(new Error('no database'))
  await new Promise(setImmediate)
  expect(() => output.isEmpty()).toThrow('no database')
})

test("an input's serializer is prepared before it is used", async () => {
  let prefix: string
  const prepared = {
    prepare: async () => {
      await null
      prefix = 'ready:'
    },
    serialize: (value) => Buffer.from(prefix + value),
  }
  const { driver, output } = createDriver(buildChain())
  await driver.createInputTopic('in', Serdes.string, prepared).pipeInput('k', 'v')
  expect(output.readValue()).toBe('ready:v')
})

test('fake timers do not stop the driver', async () => {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  const { driver, input, output } = createDriver(buildChain(asyncForwarder))
  input.pipeInput('k', 'v')
  await driver.runUntilBlocked()
  expect(output.readValue()).toBe('v')
})

test('using and await using close the processors', async () => {
  const closed = []
  const createTopologyWithClose = (close) => buildChain(() => ({ process() {}, close }))
  const asynchronous = createTopologyWithClose(async () => void closed.push(await 'async'))
  {
    using _driver = new TopologyTestDriver(
      createTopologyWithClose(() => void closed.push('sync')),
      { serdes: stringSerdes },
    )
  }
  {
    await using _driver = new TopologyTestDriver(asynchronous, { serdes: stringSerdes })
  }
  expect(closed).toEqual(['sync', 'async'])
  expect(() => {
    using _driver = new TopologyTestDriver(asynchronous, { serdes: stringSerdes })
  }).toThrow('await using')
})
