import { describe, expect, it } from 'vitest'
import { Topology, TopologyError } from '../src/index.ts'
import { planTopology } from '../src/internal.ts'
import {
  createNoopProcessor,
  createResolver,
  createSerde,
  createStoreBuilder,
  stringSerde,
} from './topology-fixtures.ts'

const serdes = createResolver({ key: stringSerde, value: stringSerde })
const sharedProcessor = createNoopProcessor()
const createSupplierWithStores = (...stores) => Object.assign(() => createNoopProcessor(), { stores: () => stores })
const createStoreOptions = (overrides = {}) => ({
  store: createStoreBuilder('fed'),
  topic: 'fed',
  sourceName: 'fed-in',
  processorName: 'fed-update',
  supplier: createNoopProcessor,
  ...overrides,
})

function createSampleTopology(): any {
  return new Topology()
    .addSource('in', 'a')
    .addSource('matching', /m-.*/)
    .addProcessor('p', createNoopProcessor, 'in')
    .addStateStore(createStoreBuilder('counts'), 'p')
    .addSink('out', 'z', 'p')
    .addRepartition({ name: 'two', parents: ['p'], partitionCount: 2 })
    .addRepartition({ name: 'three', parents: ['p'], partitionCount: 3 })
    .addGlobalStore(
      createStoreOptions({ store: createStoreBuilder('g'), topic: 'gt', sourceName: 'gs', processorName: 'gp' }),
    )
}

class Counter {
  process() {}
}

describe('an invalid call throws and changes nothing', () => {
  it.each<[string, (topology: any) => unknown]>([
    ["A source's name must be a non-empty string, not null", (t) => t.addSource(null, 'b')],
    ['without control characters', (t) => t.addSource('a\nb', 'b')],
    ['A topic of source "s" must be a string, not undefined', (t) => t.addSource('s', undefined)],
    ['must be a string, not an array', (t) => t.addSource('s', ['b'])],
    ['The topics of source "s" must be an array, not "b"', (t) => t.addSource({ name: 's', topics: 'b' })],
    ['needs at least one topic', (t) => t.addSource('s')],
    ['"b c", has characters other than', (t) => t.addSource('s', 'b c')],
    ['"..", is reserved', (t) => t.addSink('s', '..', 'in')],
    ['is longer than 249', (t) => t.addSink('s', 'x'.repeat(250), 'in')],
    ['"../up", has characters other than', (t) => t.addStateStore(createStoreBuilder('../up'), 'p')],
    ['no option "topic". Did you mean "topics"?', (t) => t.addSource({ name: 's', topic: 'b' })],
    ['takes nothing after its options', (t) => t.addSink({ name: 's', topic: 'b', parents: ['in'] }, 'p')],
    ['offsetReset of source "s"', (t) => t.addSource({ name: 's', topics: ['b'], offsetReset: { byDurationMs: -1 } })],
    ['dropNulls of source "s"', (t) => t.addSource({ name: 's', topics: ['b'], dropNulls: true })],
    ['with a deserialize method', (t) => t.addSource({ name: 's', topics: ['b'], keyDeserializer: null })],
    ['partitioner of sink "s"', (t) => t.addSink({ name: 's', topic: 'b', parents: ['in'], partitioner: 1 })],
    ['which source "in" reads already', (t) => t.addSource('s', 'b', 'a')],
    ['which source "matching" reads already', (t) => t.addSource('s', 'm-1')],
    ['would read topic "a"', (t) => t.addSource('s', /[ab]/g)],
    ['A node named "p" is already added', (t) => t.addSink('p', 'b', 'in')],
    ['needs at least one parent', (t) => t.addProcessor('q', createNoopProcessor)],
    ['cannot be its own parent', (t) => t.addProcessor('q', createNoopProcessor, 'q')],
    ['is not added yet. Did you mean "matching"?', (t) => t.addProcessor('q', createNoopProcessor, 'matchng')],
    ['sinks have no children', (t) => t.addProcessor('q', createNoopProcessor, 'out')],
    ['feeds a global store', (t) => t.addProcessor('q', createNoopProcessor, 'gs')],
    ['must be a function that makes a processor', (t) => t.addProcessor('q', sharedProcessor, 'in')],
    ['Pass () => new Counter() instead', (t) => t.addProcessor('q', Counter, 'in')],
    ['but returned a promise', (t) => t.addProcessor('q', async () => createNoopProcessor(), 'in')],
    ['returns the same object each time', (t) => t.addProcessor('q', () => sharedProcessor, 'in')],
    [
      'returns the same object each time',
      (t) => t.addGlobalStore(createStoreOptions({ supplier: () => sharedProcessor })),
    ],
    ['supplier of processor "q" threw', (t) => t.addProcessor('q', () => JSON.parse(''), 'in')],
    [
      'A different store named "counts"',
      (t) => t.addProcessor('q', createSupplierWithStores(createStoreBuilder('counts')), 'in'),
    ],
    [
      'A different store named "x"',
      (t) => t.addProcessor('q', createSupplierWithStores(createStoreBuilder('x'), createStoreBuilder('x')), 'in'),
    ],
    ['A different store named "counts"', (t) => t.connectProcessorAndStateStores('p', createStoreBuilder('counts'))],
    ['must be a store builder', (t) => t.addStateStore({ name: 'supplier' }, 'p')],
    ['it is a source, not a processor', (t) => t.addStateStore(createStoreBuilder('x'), 'p', 'in')],
    ['can use no other', (t) => t.addStateStore(createStoreBuilder('x'), 'gp')],
    ['Did you mean "counts"?', (t) => t.connectProcessorAndStateStores('p', 'count')],
    ['Store "g" is global', (t) => t.connectProcessorAndStateStores('p', 'g')],
    [
      'no topic can be bound to it',
      (t) => t.addReadOnlyStateStore(createStoreOptions({ store: createStoreBuilder('counts') })),
    ],
    [
      'also provides the store "x"',
      (t) =>
        t.addReadOnlyStateStore(createStoreOptions({ supplier: createSupplierWithStores(createStoreBuilder('x')) })),
    ],
    ['must be an object of options, not null', (t) => t.addGlobalStore(null)],
    [
      'an integer from 1 to 2147483647, not 0',
      (t) => t.addRepartition({ name: 'r', parents: ['p'], partitionCount: 0 }),
    ],
    ['Another repartition', (t) => t.addRepartition({ name: 'r', parents: ['p'], topicName: 'two-repartition' })],
    ['"two" has 2, "three" has 3', (t) => t.requireCopartitioned('two', 'three')],
    ['it reads a pattern', (t) => t.requireCopartitioned('in', 'matching')],
    ['it is a processor', (t) => t.requireCopartitioned('in', 'p')],
    ['describe has no option "appId"', (t) => t.describe({ appId: 'a' })],
    ['Did you mean "processorWrapper"?', () => new Topology({ processorWraper: 1 } as any)],
  ])('%s', (message, call) => {
    const topology = createSampleTopology()
    const before = topology.describe()
    expect(() => call(topology)).toThrow(TopologyError)
    expect(() => call(topology)).toThrow(message)
    expect(topology.describe()).toEqual(before)
  })
})

it('finds unequal partition counts across overlapping groups', () => {
  const topology = createSampleTopology().requireCopartitioned('in', 'two')
  expect(() => topology.requireCopartitioned('three', 'in')).toThrow('the same partitionCount')
})

it('wraps every processor, and keeps the stores that the wrapper does not forward', () => {
  const wrapped = new Map()
  const topology = new Topology({
    processorWrapper: (name, supplier) => wrapped.set(name, () => supplier()).get(name),
  })
    .addSource('in', 'a')
    .addProcessor('p', createSupplierWithStores(createStoreBuilder('own')), 'in')
    .addGlobalStore(createStoreOptions())
  const plan = planTopology(topology, { applicationId: 'app', serdes })
  expect(plan.subtopologies[0].nodes[1]).toMatchObject({ supplier: wrapped.get('p'), stores: ['own'] })
  expect(plan.globalStores[0].processor.supplier).toBe(wrapped.get('fed-update'))
})

describe('limits', () => {
  const tooLarge = expect.objectContaining({ code: 'TOPOLOGY_TOO_LARGE' })

  it('describes 249 consecutive diamonds, and rejects a longer path', () => {
    const topology: Topology = new Topology().addSource('join0', 'a')
    for (let i = 1; i <= 249; i++) {
      topology
        .addProcessor(`left${i}`, createNoopProcessor, `join${i - 1}`)
        .addProcessor(`right${i}`, createNoopProcessor, `join${i - 1}`)
      topology.addProcessor(`join${i}`, createNoopProcessor, `left${i}`, `right${i}`)
    }
    topology.addProcessor('last', createNoopProcessor, 'join249')
    const names = [...String(topology.describe()).matchAll(/(?:Source|Processor): (\w+)/g)].map((match) => match[1])
    expect(names.slice(0, 4)).toEqual(['join0', 'left1', 'right1', 'join1'])
    expect(names).toHaveLength(749)
    expect(() => topology.addSink('out', 'z', 'last')).toThrow(tooLarge)
  })

  it('accepts at most 5,000 nodes', () => {
    const topology: Topology = new Topology().addSource('in', 'a')
    for (let i = 1; i < 5000; i++) topology.addSink(`s${i}`, 'z', 'in')
    expect(String(topology.describe()).match(/Sink:/g)).toHaveLength(4999)
    expect(() => topology.addSink('more', 'z', 'in')).toThrow(tooLarge)
  })

  it('rejects more than 20,000 edges', () => {
    expect(() => createSampleTopology().addSink({ name: 's', topic: 'z', parents: Array(20_001).fill('in') })).toThrow(
      tooLarge,
    )
  })
})

describe('describe', () => {
  const topology = new Topology()
    .addSource({ name: 'in', topics: ['a', 'b'], keyDeserializer: { deserialize: String }, dropNulls: 'keys' })
    .addRepartition({
      name: 'by-key',
      parents: ['in'],
      keySerde: stringSerde,
      valueSerde: stringSerde,
      partitionCount: 4,
    })
    .addProcessor({
      name: 'count',
      supplier: createNoopProcessor,
      parents: ['by-key'],
      stores: [createStoreBuilder('counts')],
    })
    .addStateStore(createStoreBuilder('scratch', { changelog: undefined }), 'count')
    .addStateStore(createStoreBuilder('unused'))
    .addSink({
      name: 'out',
      parents: ['count'],
      topic: function byRegion() {
        return 'z'
      },
    })
    .addReadOnlyStateStore(createStoreOptions())

  it("prints a repartition as Java does, without the application's id", () => {
    expect(String(topology.describe({ applicationId: 'app' }))).toContain(
      [
        '    Sink: by-key (topic: by-key-repartition)',
        '      <-- in',
        '',
        '  Sub-topology: 1',
        '    Source: by-key-repartition-source (topics: [by-key-repartition])',
        '      --> count',
        '    Processor: count (stores: [counts, scratch])',
        '      --> out',
        '      <-- by-key-repartition-source',
        '    Sink: out (extractor class: byRegion)',
      ].join('\n'),
    )
  })

  it('lists the stores that are created, and every internal topic', () => {
    const json = JSON.parse(JSON.stringify(topology.describe({ applicationId: 'app' })))
    expect(json.formatVersion).toBe(1)
    expect(json.stores.map(({ name, role, topic }) => [name, role, topic])).toEqual([
      ['counts', 'task', 'app-counts-changelog'],
      ['scratch', 'task', undefined],
      ['fed', 'readOnly', 'fed'],
    ])
    expect(json.internalTopics).toMatchObject([
      { kind: 'lead', name: expect.stringMatching(/^app-[0-9a-f]{12}-lead$/), subtopology: 0 },
      { kind: 'repartition', name: 'app-by-key-repartition', partitionCount: 4, config: { 'retention.ms': '-1' } },
      { kind: 'changelog', name: 'app-counts-changelog', subtopology: 1, config: { 'cleanup.policy': 'compact' } },
    ])
    expect(topology.describe().internalTopics[2].name).toBe('<applicationId>-counts-changelog')
  })

  it('lists the serdes of each topic, and omits missing ones', () => {
    const [source] = topology.describe({ serdes: createResolver({}, { b: { value: createSerde('long') } }) })
      .subtopologies[0].nodes
    expect(source.serdes).toStrictEqual([
      { topic: 'a', key: { name: 'unknown' } },
      { topic: 'b', key: { name: 'unknown' }, value: { name: 'long' } },
    ])
  })
})
