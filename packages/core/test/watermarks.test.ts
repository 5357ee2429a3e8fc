import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { Topology } from '../src/index.ts'
import { markTableLookup, planTopology, UpstreamTracker } from '../src/internal.ts'
import { decodeOffsetMetadata, encodeOffsetMetadata } from '../src/task/input/offset-metadata.ts'
import { FloorMap } from '../src/task/time/floor-map.ts'
import { createNoopProcessor, createResolver, createStoreBuilder, stringSerde } from './topology-fixtures.ts'

const createPlan = (topology) =>
  planTopology(topology, { applicationId: 'app', serdes: createResolver({ key: stringSerde, value: stringSerde }) })

/** Returns a function that samples the chain `in`, `first`, `second`, given each topic's committed and end offset. */
function createSampler() {
  const topology = new Topology()
    .addSource('in', 'in')
    .addRepartition({ name: 'first', parents: ['in'], topicName: 'first' })
    .addRepartition({ name: 'second', parents: ['first'], topicName: 'second' })
    .addSink('out', 'out', 'second')
  const tracker = new UpstreamTracker(createPlan(topology), ({ topics }) => [{ topic: topics[0], partitionCount: 1 }])
  return (input, first) => {
    const sample = tracker.startSample(['app-second'], 0)
    const states = [input, first, { offset: 0, end: 0 }]
    const commits = states.map(({ offset, ...metadata }) => ({
      offset,
      metadata: encodeOffsetMetadata({ partitionTimeMs: -1, watermarks: new Map(), ...metadata }),
    }))
    const endOffsets = states.map(({ end }) => end)
    const { bounds, hold } = sample.complete(commits, endOffsets).get('app-second').progress
    const [{ timeMs, caughtUpAt, partition }] = bounds
    return { timeMs, sequence: caughtUpAt.sequence, topic: partition.topic, holdMs: hold?.timeMs }
  }
}

it('passes on the progress of a chain only as far as the middle task has committed', () => {
  const sample = createSampler()
  expect(sample({ offset: 5, end: 9, partitionTimeMs: 50 }, { offset: 0, end: 5 })).toEqual({
    timeMs: -1,
    sequence: 0,
    topic: 'app-first',
  })
  const input = { offset: 9, end: 12, partitionTimeMs: 90 }
  expect(sample(input, { offset: 6, end: 9, partitionTimeMs: 999 })).toEqual({
    timeMs: 50,
    sequence: 0,
    topic: 'app-first',
  })
  // The source has reached the end offset of the first sample, but not that of a later one.
  const holds = new Map([['app-second', 70]])
  expect(sample(input, { offset: 9, end: 9, holds })).toEqual({ timeMs: 90, sequence: 1, topic: 'in', holdMs: 70 })
})

it.each([0, 1])('does not count task %i of a chain as caught up while it has deferred work', (index) => {
  const sample = createSampler()
  const states = [0, 1].map(() => ({ offset: 1, end: 1 }))
  expect(sample(...states.with(index, { offset: 1, end: 1, hasDeferredWork: true })).sequence).toBe(0)
  expect(sample(...states).sequence).toBe(2)
})

/** Returns a function that samples the topic `in`, after a first sample in which it is caught up at offset 100. */
function createCaughtUpSampler() {
  const topology = new Topology()
    .addSource('in', 'in')
    .addRepartition({ name: 'first', parents: ['in'], topicName: 'first' })
    .addSink('out', 'out', 'first')
  let currentTopicId = 'old'
  const tracker = new UpstreamTracker(createPlan(topology), ({ topics }) => [
    { topic: topics[0], partitionCount: 1, topicId: currentTopicId },
  ])
  const sampleInput = ({ offset, endOffset, topicId = 'old', partitionTimeMs = 500 }) => {
    currentTopicId = topicId
    const sample = tracker.startSample(['app-first'], 0)
    const metadata = encodeOffsetMetadata({ partitionTimeMs, watermarks: new Map() })
    const commit = offset === undefined ? undefined : { offset, metadata }
    const [bound] = sample.complete([commit, undefined], [endOffset, 0]).get('app-first').progress.bounds
    return { timeMs: bound.timeMs, isCaughtUp: bound.caughtUpAt.sequence === sample.sequence }
  }
  expect(sampleInput({ offset: 100, endOffset: 100 })).toEqual({ timeMs: 500, isCaughtUp: true })
  return sampleInput
}

it.each([
  ['a new id and the old end offset', { endOffset: 100, topicId: 'new' }],
  ['a stale id and a lower end offset', { endOffset: 7 }],
  ['a stale id and a higher end offset', { endOffset: 120 }],
  ['the old commit beyond its end offset', { offset: 100, endOffset: 7 }],
])('reports no progress until the first commit of a recreated topic with %s', (_, state) => {
  const sampleInput = createCaughtUpSampler()
  expect([sampleInput(state), sampleInput(state)]).toEqual(Array(2).fill({ timeMs: -1, isCaughtUp: false }))
  expect(sampleInput({ ...state, offset: state.endOffset, partitionTimeMs: 9 })).toEqual({
    timeMs: 9,
    isCaughtUp: true,
  })
})

it('reports an empty recreated topic as caught up', () => {
  expect(createCaughtUpSampler()({ endOffset: 0, topicId: 'new' })).toEqual({ timeMs: -1, isCaughtUp: true })
})

it('keeps the progress of an idle partition whose committed offset has expired', () => {
  expect(createCaughtUpSampler()({ endOffset: 100 })).toEqual({ timeMs: 500, isCaughtUp: true })
})

it('plans no cycle of waits and repartitions, for any graph', async () => {
  const step = fc.record({
    kind: fc.constantFrom('repartition', 'writer', 'lookup'),
    parent: fc.nat(),
    store: fc.nat(2),
  })
  let waitCount = 0
  const property = fc.property(fc.array(step, { minLength: 4, maxLength: 14, size: 'max' }), (steps) => {
    const topology = new Topology().addSource('a', 'a').addSource('b', 'b').addSource('c', 'c')
    const names = ['a', 'b', 'c']
    const stores = [0, 1, 2].map((index) => createStoreBuilder(`store-${index}`))
    for (const [index, { kind, parent, store }] of steps.entries()) {
      const node = { name: `node-${index}`, parents: [names[parent % names.length]] }
      const supplier = () => createNoopProcessor()
      if (kind === 'repartition') topology.addRepartition(node)
      else
        topology.addProcessor({
          ...node,
          supplier: kind === 'lookup' ? markTableLookup(supplier) : supplier,
          stores: [stores[store]],
        })
      names.push(node.name)
    }
    const { subtopologies, repartitions } = createPlan(topology)
    const waits = subtopologies.flatMap(({ tableWaits }) => tableWaits)
    const getWriters = (name) =>
      repartitions.find(({ source }) => source.name === name)?.writerSources.map((writer) => writer.name) ?? []
    // A mutual wait lasts only while the table's queue is empty, so it depends only on the table's writers.
    const getDependencies = (name) => [
      ...getWriters(name),
      ...waits
        .filter(({ source }) => source === name)
        .flatMap(({ table, isMutual }) => (isMutual ? getWriters(table) : table)),
    ]
    for (const { source } of waits) {
      const reached = new Set(getDependencies(source))
      for (const name of reached) for (const next of getDependencies(name)) reached.add(next)
      expect([...reached]).not.toContain(source)
    }
    waitCount += waits.length
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
  expect(waitCount).toBeGreaterThan(100)
})

it('lets a reader of a full FloorMap progress, and never returns a value ahead of it', () => {
  const map = new FloorMap()
  let lastTaken = -1
  for (let key = 0; key < 10_000; key++) {
    map.set(key, key)
    lastTaken = map.take(key / 10) ?? lastTaken
    expect(lastTaken).toBeLessThanOrEqual(key / 10)
    expect(map.size).toBeLessThanOrEqual(64)
  }
  expect(lastTaken).toBeGreaterThan(100)
})

it('round-trips holds, deferred work and the upstream watermark in offset metadata', () => {
  const metadata = {
    partitionTimeMs: 5,
    watermarks: new Map([['store', 3]]),
    holds: new Map([['app-moved-repartition', 2]]),
    hasDeferredWork: true,
    upstream: { timeMs: -1, blockedBy: { topic: 'in', partition: 7 } },
  }
  expect(decodeOffsetMetadata(encodeOffsetMetadata(metadata))).toEqual(metadata)
})
