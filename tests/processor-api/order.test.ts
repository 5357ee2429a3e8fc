// Asynchronous and concurrent nodes keep the order of a synchronous run, in any graph.
import * as fc from 'fast-check'
import { concurrent, PunctuationType, StreamRecord, Topology } from 'millrace'
import { JoinWindows, StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { silentLogger } from 'millrace/spi'
import { TopologyTestDriver } from 'millrace/testkit'
import { describe, expect, test } from 'vitest'
import {
  AT_LEAST_ONCE,
  buildChain,
  createDeferred,
  createDriver,
  createStringStore,
  createSupplier,
  passThrough,
  stringSerdes,
} from './fixture.ts'

/** Creates a concurrent processor that forwards a record when the test resolves the promise for its value. */
function createManualProcessor(options, before = (_record, _call) => {}) {
  const deferreds = new Map()
  const supplier = concurrent(options, async (record, call) => {
    before(record, call)
    deferreds.set(record.value, createDeferred())
    await deferreds.get(record.value).promise
    call.forward(record)
  })
  const completeCalls = async (driver, ...values) => {
    for (const value of values) {
      deferreds.get(value).open()
      await driver.runUntilBlocked()
    }
  }
  return { supplier, completeCalls, getStartedValues: () => [...deferreds.keys()] }
}

const save = createSupplier((record, context) => context.getStateStore('s').put(record.key, record.value))
const lookUp = createSupplier((record, context) =>
  context.forward(record.withValue(`${record.value}:${context.getStateStore('s').get(record.key)}`)),
)

function buildJoinTopology(supplier) {
  return buildChain(supplier, lookUp)
    .addSource('table', 'updates')
    .addProcessor('save', save, 'table')
    .addStateStore(createStringStore(), 'p2', 'save')
}

test('an update of a table waits for earlier calls, while later calls start', async () => {
  const { supplier, completeCalls, getStartedValues } = createManualProcessor({ limit: 8 })
  const { driver, input, output } = createDriver(buildJoinTopology(supplier))
  const updates = driver.createInputTopic('updates')
  updates.pipeInput('k', 'old')
  input.pipeInput('k', 'first')
  updates.pipeInput('k', 'new')
  updates.pipeInput('j', 'other')
  input.pipeInput('j', 'second')
  expect(getStartedValues()).toEqual(['first', 'second'])
  await completeCalls(driver, 'second', 'first')
  expect(output.readValuesToList()).toEqual(['first:old', 'second:other'])
})

test('no more than maxBuffered records wait behind a call', async () => {
  const { supplier, completeCalls, getStartedValues } = createManualProcessor({ limit: 2, maxBuffered: 3 })
  const { driver, input } = createDriver(buildJoinTopology(supplier))
  input.pipeInput('a', 'first')
  driver.createInputTopic('updates').pipeKeyValueList([...'xyz'].map((key) => ({ key, value: key })))
  input.pipeInput('b', 'second')
  await driver.runUntilBlocked()
  expect(getStartedValues()).toEqual(['first'])
  await completeCalls(driver, 'first')
  expect(getStartedValues()).toEqual(['first', 'second'])
})

test('a branch that shares nothing with the calls does not wait for them', async () => {
  const { supplier } = createManualProcessor({ limit: 8 })
  const { driver, input } = createDriver(buildChain(supplier).addSink('side', 'copies', 'p0'), AT_LEAST_ONCE)
  input.pipeValueList(['a', 'b'])
  await driver.runUntilBlocked()
  expect(driver.createOutputTopic('copies').readValuesToList()).toEqual(['a', 'b'])
})

test('a stream-stream join behind concurrent calls keeps its match', async () => {
  const { string } = Serdes
  const builder = new StreamsBuilder()
  const left = builder.stream('left', string, string).mapValuesAsync(async (value) => value, { limit: 8 })
  left
    .join(builder.stream('right', string, string), (l, r) => `${l}|${r}`, JoinWindows.ofTimeDifferenceWithNoGrace(5), {
      name: 'join',
      leftSerde: string,
      rightSerde: string,
    })
    .to('out', string, string)
  const { driver, output } = createDriver(builder.build())
  const right = driver.createInputTopic('right')
  right.pipeInput('k', 'r', 10)
  driver.createInputTopic('left').pipeInput('k', 'l', 12)
  await right.pipeInput('z', 'much later', 1000)
  expect(output.readValuesToList()).toEqual(['l|r'])
})

test('calls whose store a descendant uses run one at a time, with one warning', async () => {
  const readValues = []
  const read = (record, call) => readValues.push(call.getStateStore('s').get(record.key))
  const { supplier, completeCalls, getStartedValues } = createManualProcessor({ limit: 8 }, read)
  const writeOtherKey = createSupplier((record, context) => context.getStateStore('s').put('b', record.value))
  const warnings = []
  const logger = { ...silentLogger, warn: (fields) => warnings.push(fields), child: () => logger }
  const topology = buildChain(supplier, writeOtherKey).addStateStore(createStringStore(), 'p1', 'p2')
  const { driver, input } = createDriver(topology, { logger, logLevel: 'warn', partitions: { in: 2 } })
  input.pipeRecordList([
    { key: 'a', value: 'first', partition: 0 },
    { key: 'b', value: 'second', partition: 0 },
  ])
  expect(getStartedValues()).toEqual(['first'])
  await completeCalls(driver, 'first', 'second')
  expect(readValues).toEqual([null, 'first'])
  expect(warnings).toEqual([{ node: 'p1', processor: 'p1', stores: ['s'] }])
})

test('readers of a read-only store on both sides do not stop calls from overlapping', async () => {
  const { supplier, completeCalls, getStartedValues } = createManualProcessor({ limit: 8 })
  const store = createStringStore()
  const topology = buildChain(lookUp, supplier, lookUp)
    .addReadOnlyStateStore({ store, topic: 'updates', sourceName: 'table', processorName: 'save', supplier: save })
    .connectProcessorAndStateStores('p1', store)
    .connectProcessorAndStateStores('p3', store)
  const { driver, input, output } = createDriver(topology)
  input.pipeInput('a', 'x')
  input.pipeInput('b', 'y')
  driver.createInputTopic('updates').pipeInput('a', 'later')
  expect(getStartedValues()).toEqual(['x:null', 'y:null'])
  await completeCalls(driver, 'y:null', 'x:null')
  expect(output.readValuesToList()).toEqual(['x:null:null', 'y:null:null'])
})

test('a task is idle only from the end of its last call', async () => {
  const { supplier, completeCalls } = createManualProcessor({ limit: 8 })
  const idleTimes = []
  const recordIdleTime = createSupplier(
    () => {},
    (context) =>
      context.schedule(100, PunctuationType.WALL_CLOCK_TIME, () => void idleTimes.push(context.idleTimeMs())),
  )
  const { driver, input } = createDriver(buildChain(supplier, passThrough, recordIdleTime))
  input.pipeInput('k', 'v')
  driver.advanceWallClockTime(5000)
  await completeCalls(driver, 'v')
  await driver.advanceWallClockTime(100)
  expect(idleTimes).toEqual([0, 100])
})

describe('in a random graph', () => {
  const KEYS = ['a', 'b', 'c', 'd']
  const STORES = ['s0', 's1', 's2']
  const TOPICS = ['out0', 'out1', 'dead']
  const createRareBoolean = (oneIn) => fc.nat(oneIn - 1).map((randomValue) => randomValue === 1)
  const createNodesArbitrary = (usesStoreAfterForward) =>
    fc.array(
      fc.record({
        kind: fc.constantFrom('plain', 'plain', 'promise', 'concurrent', 'concurrent'),
        parents: fc.array(fc.nat(20), { minLength: 1, maxLength: 2 }),
        store: fc.constantFrom(undefined, undefined, undefined, ...STORES),
        sink: fc.constantFrom(undefined, 'out0', 'out1', 'by key'),
        schedules: fc.constantFrom('never', 'never', 'never', 'never', 'in init', 'in process'),
        rekeys: createRareBoolean(4),
        usesStoreAfterForward,
      }),
      { minLength: 2, maxLength: 7, size: 'max' },
    )
  const records = fc.array(
    fc.record({
      source: fc.nat(1),
      key: fc.constantFrom(...KEYS),
      timestamp: fc.nat(80),
      unreadable: createRareBoolean(15),
    }),
    { maxLength: 14, size: 'max' },
  )

  function computeHash(input) {
    let sum = 7
    for (const character of input) sum = (Math.imul(sum, 31) + character.charCodeAt(0)) >>> 0
    return (Math.imul(sum ^ (sum >>> 15), 0x2c1b3c6d) >>> 8) % 1_000_003
  }

  /** Every result depends on all that its node and its store have seen, in order. A call uses only its own key. */
  function createNodeSupplier(node, index, limit) {
    const updateState = (context, key, value) => {
      if (!node.store) return `${computeHash(value)}`
      const store = context.getStateStore(node.store)
      store.put(key, `${computeHash(`${store.get(key)} ${value}`)}`)
      return store.get(key)
    }
    const processRecord = (record, context, history) => {
      const recordHash = computeHash(`${index} ${record.value}`)
      const key = node.rekeys ? KEYS[recordHash % 4] : record.key
      const storeKey = node.kind === 'concurrent' ? record.key : key
      const value = updateState(context, storeKey, `${history} ${record.value} ${context.currentStreamTimeMs()}`)
      if (recordHash % 11 === 0) throw new Error(value)
      for (let copy = [0, 1, 1, 1, 1, 2, 1][recordHash % 7]; copy > 0; copy--) {
        context.forward(record.withKey(key).withValue(`${value}.${copy}`))
        if (node.usesStoreAfterForward) updateState(context, storeKey, 'after')
      }
    }
    const runWithDelay = (record, work) => {
      if (node.kind === 'plain' || limit === 'synchronous') return work()
      return (async () => {
        for (
          let microtaskCount = computeHash(`${limit} ${index} ${record.value}`) % 40;
          microtaskCount >= 0;
          microtaskCount--
        )
          await null
        work()
      })()
    }
    if (node.kind === 'concurrent') {
      const options = limit === 'synchronous' ? { limit: 1 } : { limit, maxBuffered: 3 * limit }
      return concurrent(options, (record, call) => runWithDelay(record, () => processRecord(record, call, '')))
    }
    return () => {
      let context: any
      let history = 0
      let activeSchedule: any
      // No two nodes are ever due at the same time, since the order of such punctuators is not promised.
      const schedule = () =>
        context.schedule({ type: PunctuationType.STREAM_TIME, intervalMs: 16, startMs: index }, (time) =>
          processRecord(new StreamRecord('a', `tick ${time}`, time), context, history++),
        )
      return {
        init(initContext) {
          context = initContext
          if (node.schedules === 'in init') schedule()
        },
        process: (record) =>
          runWithDelay(record, () => {
            history = computeHash(`${history} ${record.value}`)
            if (node.schedules === 'in process' && (!activeSchedule || history % 4 === 0)) {
              activeSchedule?.cancel()
              activeSchedule = schedule()
            }
            processRecord(record, context, history)
          }),
      }
    }
  }

  async function run(graph, script, limit) {
    const valueDeserializer = { deserialize: (bytes) => String(JSON.parse(bytes.toString())) }
    const names = ['in0', 'in1']
    const topology = new Topology()
    for (const name of names) topology.addSource({ name, topics: [name], valueDeserializer })
    const stores = new Map(STORES.map((name) => [name, createStringStore(name)]))
    for (const [index, node] of graph.entries()) {
      const name = `p${index}`
      const parents = [...new Set(node.parents.map((randomValue) => names[randomValue % names.length]))]
      const supplier = createNodeSupplier(node, index, limit)
      topology.addProcessor({ name, supplier, parents, stores: node.store ? [stores.get(node.store)] : [] })
      names.push(name)
      const topic = node.sink === 'by key' ? ({ key }) => (key < 'c' ? 'out0' : 'out1') : node.sink
      if (topic) topology.addSink({ name: `${name}-sink`, topic, parents: [name] })
    }
    // This node puts all nodes in one task, since nothing orders two tasks.
    topology.addProcessor('tie', () => ({ process() {} }), 'in0', 'in1')
    const driver = new TopologyTestDriver(topology, {
      serdes: stringSerdes,
      initialWallClockTimeMs: 0,
      deserializationErrorHandler: 'continue',
      processingErrorHandler: 'continue',
      deadLetterTopic: 'dead',
    })
    const inputs = [driver.createInputTopic('in0'), driver.createInputTopic('in1')]
    for (const [index, { source, key, timestamp, unreadable }] of script.entries()) {
      inputs[source].pipeInput(key, unreadable ? `bad ${index}` : `${index}`, timestamp)
    }
    await driver.idle()
    const formatRecord = ({ key, value, timestamp, headers }) =>
      `${key}=${value}@${timestamp} ${headers.lastHeader('__streams.errors.message')?.value ?? ''}`
    const result = {
      topics: TOPICS.map((topic) => driver.createOutputTopic(topic).readRecordsToList().map(formatRecord)),
      stores: graph.map(({ store }) => store && [...driver.getStateStore(store).all()]),
    }
    driver.close()
    return result
  }

  const limits = fc.integer({ min: 2, max: 8 })
  const numRuns = 200

  test('every topic and every store ends as with limit 1', async () => {
    const property = fc.property(
      createNodesArbitrary(createRareBoolean(2)),
      records,
      limits,
      async (graph, script, limit) => {
        expect(await run(graph, script, limit)).toEqual(await run(graph, script, 1))
      },
    )
    await fc.assert(property, { seed: 1, numRuns })
  })

  test('they end as in a synchronous run, if no processor goes back to its store after a forward', async () => {
    const property = fc.property(
      createNodesArbitrary(fc.constant(false)),
      records,
      limits,
      async (graph, script, limit) => {
        expect(await run(graph, script, limit)).toEqual(await run(graph, script, 'synchronous'))
      },
    )
    await fc.assert(property, { seed: 2, numRuns })
  })
})
