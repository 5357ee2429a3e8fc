import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { Topology } from '../src/index.ts'
import { planTopology } from '../src/internal.ts'
import {
  createNoopProcessor,
  createResolver,
  createSerde,
  createStoreBuilder,
  stringSerde,
} from './topology-fixtures.ts'

const defaults = createResolver({ key: stringSerde, value: stringSerde })
const createPlan = (topology, serdes = defaults, applicationId = 'app') =>
  planTopology(topology, { applicationId, serdes })
const createStoreOptions = (name) => ({
  store: createStoreBuilder(name),
  topic: `${name}-topic`,
  sourceName: `${name}-in`,
  processorName: `${name}-update`,
  supplier: createNoopProcessor,
})

it('binds stores, repartitions and co-partitioned topics to the application', () => {
  const result = createPlan(
    new Topology()
      .addGlobalStore(createStoreOptions('global'))
      .addSource('in', 'a')
      .addRepartition({ name: 'moved', parents: ['in'] })
      .addRepartition({ name: 'reply', parents: ['moved'], topicName: 'reply-topic', partitionCount: 3 })
      .addSource('table', 'b')
      .addProcessor('join', createNoopProcessor, 'reply', 'table')
      .addStateStore(createStoreBuilder('logged'), 'join')
      .addStateStore(createStoreBuilder('unlogged', { changelog: undefined }), 'join')
      .addStateStore(createStoreBuilder('unconnected', { keySerde: undefined }))
      .addReadOnlyStateStore(createStoreOptions('prices'))
      .requireCopartitioned('reply', 'table')
      .requireCopartitioned('table', 'in'),
  )
  expect(result.globalStores).toMatchObject([{ id: 0, topic: 'global-topic', source: { dropNulls: 'keys' } }])
  expect(
    result.subtopologies.map(({ id, assignmentTopic }) => [id, assignmentTopic.internal || assignmentTopic.topic]),
  ).toEqual([
    [1, 'a'],
    [2, 'app-moved-repartition'],
    [3, true],
    [4, 'prices-topic'],
  ])
  expect(result.subtopologies.flatMap(({ stores }) => stores.map((s) => [s.backing, s.topic, s.writer]))).toEqual([
    ['changelog', 'app-logged-changelog', undefined],
    ['none', 'app-unlogged-changelog', undefined],
    ['source', 'prices-topic', 'prices-update'],
  ])
  expect(result.subtopologies[0].sources[0].children).toEqual(['moved'])
  expect(result.subtopologies[3].sources[0]).toMatchObject({ offsetReset: 'earliest', dropNulls: 'keys' })
  const [input, moved, reply] = ['in', 'moved-repartition-source', 'reply-repartition-source'].map((name) =>
    expect.objectContaining({ name }),
  )
  expect(result.repartitions).toEqual([
    { topic: 'app-moved-repartition', partitionCount: undefined, writers: [1], source: moved, writerSources: [input] },
    { topic: 'app-reply-topic', partitionCount: 3, writers: [2], source: reply, writerSources: [moved] },
  ])
  expect(result.copartitionGroups).toEqual([['app-reply-topic', 'b', 'a']])
})

it('matches entire names with a stateless pattern', () => {
  const { topics } = createPlan(new Topology().addSource('in', /a|b/gy)).subtopologies[0].sources[0]
  expect(['a', 'a', 'b', 'ab', 'xb'].map((name) => topics.test(name))).toEqual([true, true, true, false, false])
})

it('is not affected by later changes to the topology', () => {
  const topology = new Topology().addSource('in', 'a').addProcessor('p', createNoopProcessor, 'in')
  const earlierPlan = createPlan(topology)
  topology.addStateStore(createStoreBuilder('s'), 'p').addSink('out', 'z', 'p')
  expect(earlierPlan.subtopologies[0].nodes[1]).toMatchObject({ stores: [], children: [] })
})

describe('serdes', () => {
  const matchMissingSerde = (location) =>
    expect.objectContaining({ name: 'ConfigError', code: 'MISSING_SERDE', ...location })

  it("prefers a node's serde, separately for key and value", () => {
    const [nodeSerde, boundSerde] = [createSerde('own'), createSerde('bound')]
    const topology = new Topology().addSource({ name: 'in', topics: ['a', 'b'], keyDeserializer: nodeSerde })
    const [source] = createPlan(
      topology,
      createResolver({ key: stringSerde, value: stringSerde }, { b: { key: boundSerde, value: boundSerde } }),
    ).subtopologies[0].sources
    expect(source.getDeserializers('a')).toEqual({ key: nodeSerde, value: stringSerde })
    expect(source.getDeserializers('b')).toEqual({ key: nodeSerde, value: boundSerde })
  })

  it('names the node and the topic, or the store, that lacks one', () => {
    const onlyA = createResolver({}, { a: { key: stringSerde, value: stringSerde } })
    const createTopology = () => new Topology().addSource('in', 'a')
    expect(() => createPlan(new Topology().addSource('in', 'a', 'b'), onlyA)).toThrow(
      matchMissingSerde({ node: 'in', topic: 'b' }),
    )
    expect(() => createPlan(createTopology().addSink('out', 'z', 'in'), onlyA)).toThrow(
      matchMissingSerde({ node: 'out', topic: 'z' }),
    )
    expect(() => createPlan(createTopology().addRepartition({ name: 'r', parents: ['in'] }), onlyA)).toThrow(
      'option keySerde',
    )
    const store = createStoreBuilder('s', { valueSerde: undefined })
    expect(() =>
      createPlan(createTopology().addProcessor('p', createNoopProcessor, 'in').addStateStore(store, 'p')),
    ).toThrow(matchMissingSerde({ store: 's' }))
  })

  it('defers the check for a pattern source only if topic bindings exist', () => {
    const topology = new Topology().addSource('in', /.*/)
    expect(() => createPlan(topology, createResolver({ key: stringSerde }))).toThrow(matchMissingSerde({ node: 'in' }))
    const [source] = createPlan(topology, createResolver({}, { a: { key: stringSerde, value: stringSerde } }))
      .subtopologies[0].sources
    expect(source.getDeserializers('a').value).toBe(stringSerde)
    expect(() => source.getDeserializers('b')).toThrow(matchMissingSerde({ node: 'in', topic: 'b' }))
  })
})

it.each([
  ['but got undefined', undefined],
  ['Call it', () => new Topology()],
  ['Await it', Promise.resolve()],
  ['Call its build() method', { build() {} }],
  ['It is empty', new Topology()],
  ['both read', new Topology().addSource('x', /a.*/).addSource('y', /a.*/)],
  ['"größe", of source "in"', new Topology().addSource('in', 'größe')],
  [
    '"größe", of store',
    new Topology().addGlobalStore({ ...createStoreOptions('g'), store: createStoreBuilder('größe') }),
  ],
  [
    'is longer than 249',
    new Topology().addSource('in', 'a').addProcessor({
      name: 'p',
      supplier: createNoopProcessor,
      parents: ['in'],
      stores: [createStoreBuilder('s'.repeat(240))],
    }),
  ],
  [
    'both read app-r-repartition',
    new Topology().addSource('in', 'app-r-repartition').addRepartition({ name: 'r', parents: ['in'] }),
  ],
])('rejects an invalid topology: %s', (message, topology) => {
  expect(() => createPlan(topology)).toThrow(message)
})

describe('the fingerprint and the assignment topics', () => {
  type Group = { topics: string[]; stores?: string[] }
  function buildPlan(groups: Group[], prefix = '') {
    const topology: Topology = new Topology()
    for (const [i, { topics, stores = [] }] of groups.entries()) {
      for (const topic of topics) topology.addSource(prefix + topic, topic)
      const parents = topics.map((topic) => prefix + topic)
      topology.addProcessor({
        name: `p${i}`,
        supplier: createNoopProcessor,
        parents,
        stores: stores.map((name) => createStoreBuilder(name)),
      })
    }
    return createPlan(topology)
  }
  const getAssignmentTopics = ({ subtopologies }) =>
    subtopologies.map(({ assignmentTopic }) => assignmentTopic.topic).sort()

  it('are stored, so their values never change', () => {
    const { fingerprint, subtopologies } = buildPlan([{ topics: ['a', 'b'], stores: ['s'] }])
    expect([fingerprint, subtopologies[0].assignmentTopic.topic]).toEqual(['2ccdf2448844', 'app-1b6e27b12061-lead'])
  })

  it('ignore order and the names of nodes', async () => {
    const sizes = fc.array(fc.tuple(fc.integer({ min: 1, max: 3 }), fc.nat(2)), { minLength: 1, maxLength: 5 })
    const createNames = (prefix, count) => Array.from({ length: count }, (_, i) => `${prefix}-${i}`)
    await fc.assert(
      fc.property(sizes, (counts) => {
        const groups = counts.map(([t, s], i) => ({ topics: createNames(`t${i}`, t), stores: createNames(`s${i}`, s) }))
        const reversed = groups.map((g) => ({ topics: g.topics.toReversed(), stores: g.stores.toReversed() })).reverse()
        const [originalPlan, reorderedPlan] = [buildPlan(groups), buildPlan(reversed, 'renamed-')]
        expect([reorderedPlan.fingerprint, getAssignmentTopics(reorderedPlan)]).toEqual([
          originalPlan.fingerprint,
          getAssignmentTopics(originalPlan),
        ])
      }),
      { seed: 1, numRuns: 50 },
    )
  })

  it('differ when sources or stores are grouped differently', () => {
    const layouts: Group[][] = [
      [{ topics: ['a', 'b'], stores: ['s'] }],
      [{ topics: ['a', 'b'] }],
      [{ topics: ['a'], stores: ['s'] }, { topics: ['b'] }],
      [{ topics: ['a'] }, { topics: ['b'], stores: ['s'] }],
    ]
    expect(new Set(layouts.map((layout) => buildPlan(layout).fingerprint)).size).toBe(layouts.length)
  })
})
