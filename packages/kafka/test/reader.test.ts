import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Assignment } from '../src/confluent/reader/assignment.ts'
import { Cursor } from '../src/confluent/reader/cursor.ts'
import { FetchPriority } from '../src/confluent/reader/fetch-priority.ts'
import { FetchSize } from '../src/confluent/reader/fetch-size.ts'

const KIB = 1024
const MIB = 1024 * KIB

describe('the size of fetches', () => {
  function createFixture(settings = {}) {
    const size = new FetchSize(settings)
    const total = { wire: 0, unpacked: 0 }
    const report = (wire, expansion, isBehind = true) => {
      total.wire += wire
      total.unpacked += wire * expansion
      const totals = `"rx_bytes":${total.wire}, "txmsgs":0, "txmsg_bytes":0, "rxmsgs":1, "rxmsg_bytes":${total.unpacked}`
      size.onStatistics(`{ "topics":{ }, "rx":1, ${totals}}`, isBehind)
      return size.targetBytes
    }
    size.onTopic('first')
    return { size, report }
  }

  test.each([
    [1, MIB],
    [40, 256 * KIB],
    [200, 64 * KIB],
    [1900, 16 * KIB],
  ])('grows for data that expands %i times to %i', (expansion, targetBytes) => {
    expect(createFixture().report(MIB, expansion)).toBe(targetBytes)
  })

  test('does not grow without lag, or on responses without records', () => {
    expect(createFixture().report(MIB, 1, false)).toBe(16 * KIB)
    expect(createFixture().report(MIB, 0)).toBe(16 * KIB)
  })

  test('shrinks when the data changes, and is slow to grow again', () => {
    const { report } = createFixture()
    expect(report(MIB, 1)).toBe(MIB)
    expect(report(MIB, 1900)).toBe(16 * KIB)
    for (let second = 0; second < 60; second++) expect(report(10 * MIB, 1)).toBe(16 * KIB)
  })

  test('resets for a new topic', () => {
    const { size, report } = createFixture()
    report(MIB, 1)
    size.onTopic('first')
    expect(size.targetBytes).toBe(MIB)
    size.onTopic('second')
    expect(report(0, 1)).toBe(16 * KIB)
  })

  test("is the user's, if one is set", () => {
    const { size, report } = createFixture({ 'fetch.max.bytes': 5 * MIB })
    const { targetBytes } = size
    report(10 * MIB, 1)
    expect([size.targetBytes, size.getSettings()]).toEqual([targetBytes, { 'fetch.max.bytes': 5 * MIB }])
  })
})

describe('the priority of starved partitions', () => {
  /** Creates a cursor at offset 0 for each stable offset. The first one receives records in every interval. */
  function createFixture(...stableOffsets) {
    const priority = new FetchPriority()
    const cursors = stableOffsets.map((_, partition) => new Cursor({ topic: 't', partition }, 0))
    const offsetsByKey = new Map(cursors.map(({ key }, index) => [key, stableOffsets[index]]))
    const getDeferred = () => cursors.filter((cursor) => priority.isDeferred(cursor)).map(({ partition }) => partition)
    const reportStatistics = (isDrained = false) => {
      cursors[0].position++
      const fetchingCursors = cursors.filter((cursor) => !priority.isDeferred(cursor))
      priority.onStatistics(fetchingCursors, offsetsByKey, isDrained)
      return getDeferred()
    }
    expect(reportStatistics()).toEqual([])
    return { priority, cursors, getDeferred, reportStatistics }
  }

  test('defers every backlog until the starved partition has caught up', () => {
    const { priority, cursors, getDeferred, reportStatistics } = createFixture(1e6, 1e6, 10, 500)
    expect(reportStatistics()).toEqual([0, 1])
    cursors[2].position = 10
    expect(priority.endIfCaughtUp(() => true)).toBe(false)
    cursors[3].position = 500
    expect(priority.endIfCaughtUp(() => true)).toBe(true)
    expect(getDeferred()).toEqual([])
  })

  test.each([
    ['similar backlogs', [1e6, 1e6, 500_000]],
    ['a partition without lag', [1e6, 0]],
    ['a small backlog', [900, 1]],
  ])('defers nothing for %s', (_, stableOffsets) => {
    expect(createFixture(...stableOffsets).reportStatistics()).toEqual([])
  })

  test('does not wait for a partition that has been paused or unassigned', () => {
    const { priority, cursors, reportStatistics } = createFixture(1e6, 10, 10)
    expect(reportStatistics()).toEqual([0])
    cursors[1].pause()
    expect(priority.endIfCaughtUp((cursor) => cursor !== cursors[2])).toBe(true)
  })

  test('does not defer a backlog again at once for a partition that returns no records', () => {
    const { cursors, reportStatistics } = createFixture(1e6, 10)
    expect([true, true, true, true].map(reportStatistics)).toEqual([[0], [], [], []])
    cursors[1].position++
    expect([false, false].map(reportStatistics)).toEqual([[], [0]])
  })

  test('prioritizes a stalled partition again later, since a backlog keeps it from moving after it has recovered', () => {
    const { reportStatistics } = createFixture(1e6, 10)
    const deferralIndexes = Array.from({ length: 30 }, (_, index) => index).filter(
      () => reportStatistics(true).length > 0,
    )
    expect(deferralIndexes).toEqual([0, 11, 22])
  })

  test('defers a backlog again for a partition that waited for other prioritized ones', () => {
    const { reportStatistics } = createFixture(1e6, 10)
    expect([false, false, false].map(reportStatistics)).toEqual([[0], [], [0]])
  })
})

test('a partition at its end reports a lag once the statistics show records that it has not received', () => {
  const assignment = new Assignment(() => {})
  const source: any = { assign() {}, getPositions: () => [5], getHighWatermark: () => 5 }
  const start = { topic: 't', partition: 0, offset: 5 }
  const takeLags = () => assignment.takeBatches().map(({ lag }) => lag)
  assignment.assign(start)
  assignment.sync(source, false)
  assignment.accept({ runs: [], ends: [start], errors: [] }, source)
  expect(takeLags()).toEqual([0])
  assignment.updateStarvedCursors(new Map([[assignment.getFetchingCursors()[0].key, 8]]), false)
  expect(takeLags()).toEqual([3])
})

test('a deferred partition is behind, but its lag does not size the reads', () => {
  const assignment = new Assignment(() => {})
  const source: any = { assign() {}, unassign() {} }
  for (const partition of [0, 1]) assignment.assign({ topic: 't', partition, offset: 0 })
  assignment.sync(source, false)
  const [backlog, starved] = assignment.getFetchingCursors()
  const stableOffsets = new Map([
    [backlog.key, 1e6],
    [starved.key, 10],
  ])
  for (const _ of [1, 2]) assignment.updateStarvedCursors(stableOffsets, false)
  assignment.sync(source, false)
  expect(assignment.getKnownLag()).toBe(10)
  starved.lag = 0
  expect([assignment.getKnownLag(), assignment.isBehind]).toEqual([0, true])
})

test('an assignment loses and repeats nothing, whatever happens while a read is in progress', async () => {
  const kinds = ['seek', 'unassign', 'pause', 'resume', 'restart', 'poll', 'read', 'read', 'suspend', 'replace']
  const step = fc.record({
    kind: fc.constantFrom(...kinds, 'statistics'),
    partition: fc.nat(2),
    count: fc.integer({ min: 1, max: 5 }),
  })
  const property = fc.property(fc.array(step, { minLength: 100, maxLength: 300 }), (steps) => {
    const assignment = new Assignment(() => {})
    const client = new Map()
    const source: any = {
      assign(starts) {
        for (const { partition, offset } of starts) {
          expect(client.has(partition)).toBe(false)
          client.set(partition, offset)
        }
      },
      unassign(partitions) {
        for (const { partition } of partitions) expect(client.delete(partition)).toBe(true)
      },
      getPositions: (partitions) => partitions.map(({ partition }) => client.get(partition)),
      getHighWatermark: () => 1e6,
    }
    const expectedOffsets = new Map()
    const paused = new Set()
    const fetch = (partition, count) => {
      const offset = client.get(partition)
      if (offset === undefined) return []
      client.set(partition, offset + count)
      const records = Array.from({ length: count }, (_, index) => ({ offset: offset + index }))
      return { topic: 't', partition, records, bytes: count * 600 * KIB }
    }
    let inFlightRuns = []
    const read = (partitions, count, isSuspended = false) => {
      assignment.accept({ runs: inFlightRuns, ends: [], errors: [] }, source)
      assignment.sync(source, isSuspended)
      inFlightRuns = partitions.flatMap((partition) => fetch(partition, count))
    }
    const poll = () => {
      const batches = assignment.takeBatches()
      for (const { partition, records, position } of batches) {
        expect(paused.has(partition)).toBe(false)
        expect(records.map(({ offset }) => offset)).toEqual(
          records.map((_, index) => expectedOffsets.get(partition) + index),
        )
        expect(position).toBe(expectedOffsets.get(partition) + records.length)
        expectedOffsets.set(partition, position)
      }
      return batches
    }
    for (const { kind, partition, count } of steps) {
      const topicPartition = { topic: 't', partition }
      if (kind === 'read' || kind === 'suspend') read([partition, count % 3, partition], count, kind === 'suspend')
      else if (kind === 'poll') poll()
      else if (kind === 'statistics') {
        const getStableOffset = (cursor) => cursor.position + (cursor.partition === partition ? 1e6 : count)
        const stableOffsets = assignment.getFetchingCursors().map((cursor) => [cursor.key, getStableOffset(cursor)])
        assignment.updateStarvedCursors(new Map(stableOffsets), count > 3)
      } else if (kind === 'pause') {
        assignment.pause(topicPartition)
        paused.add(partition)
      } else if (kind === 'restart') {
        const cursor = assignment.getFetchingCursors().find((candidate) => candidate.partition === partition)
        if (cursor && assignment.isCurrent(cursor)) assignment.restart(cursor)
      } else if (kind === 'replace') {
        client.clear()
        inFlightRuns = []
        assignment.onClientReplaced()
      } else {
        paused.delete(partition)
        if (kind === 'resume') assignment.resume(topicPartition)
        if (kind === 'seek') assignment.assign({ ...topicPartition, offset: count })
        if (kind === 'seek') expectedOffsets.set(partition, count)
        if (kind === 'unassign') assignment.unassign(topicPartition)
        if (kind === 'unassign') expectedOffsets.delete(partition)
      }
    }
    // Whatever is assigned can still be read.
    paused.clear()
    assignment.updateStarvedCursors(new Map(), false)
    for (const partition of expectedOffsets.keys()) assignment.resume({ topic: 't', partition })
    read([0, 1, 2], 1)
    read([], 0)
    const nonEmptyBatches = poll().filter(({ records }) => records.length > 0)
    expect(nonEmptyBatches.map(({ partition }) => partition).sort()).toEqual([...expectedOffsets.keys()].sort())
  })
  await fc.assert(property, { seed: 1, numRuns: 150 })
})
