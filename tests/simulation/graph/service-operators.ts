import type { KeyValue } from 'millrace'
import { TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { type Event, formatKey, hashText, json, type Key } from '../events.ts'
import { isKeyed, type Operators, SERDES } from './graph-builder.ts'
import { computeFinalRows, type Result } from './step.ts'
import { getGroupKey, type Stream } from './streams.ts'
import type { Table } from './tables.ts'

/** Distinct rows have distinct scores, because the model does not know the bytes of a windowed key. */
function getScore(row: Event, key: Key): number {
  return hashText(`${row.ids}`, 4) * 1e9 + hashText(formatKey(key)!, 1e9)
}

/** Combines a `topN` result into an event whose ids depend on the order of the rows. */
function combineRanked(rows: readonly KeyValue<Key, Event>[]): Event {
  return {
    ids: rows.map(({ key }, index) => `#${index}-${hashText(formatKey(key)!, 1e9)}`),
    sum: rows.reduce((sum, { value }) => sum + value.sum, 0),
  }
}

/** Deduplication, rankings and late records. */
export const SERVICE_OPERATORS: Operators = {
  // The batch model checks its exact results. Here it must lose no event, under either guarantee.
  deduplicate: (graph) => {
    const parent = graph.pickStream(isKeyed)
    const options = { periodMs: 100, graceMs: graph.random.pick([0, 40]), inMemory: graph.random.chance(0.25) }
    return {
      options,
      parents: [parent],
      preservedParents: [parent],
      bufferStores: /-buffer/,
      shape: parent.shape,
      dependsOn: 'chance',
      build: ({ name }, stream: Stream) =>
        stream.deduplicate(name, json, { id: ({ ids }) => `${ids}`, perKey: true, ...options }),
    }
  },

  topN: (graph) => {
    const parent = graph.pickTable(({ tasks }) => tasks === graph.partitions)
    const [limit, isGrouped] = [graph.random.between(1, 3), graph.random.chance(0.6)]
    const groupBy = (row: Event, key: Key): string => (isGrouped ? getGroupKey(formatKey(key), row) : 'all')
    return {
      options: { limit, isGrouped },
      parents: [parent],
      via: 'repartition',
      keepsKeysApart: false,
      shape: { ...graph.createStandardShape('table'), stored: true },
      dependsOn: 'key order until the end',
      computeRows: ([updates]) => {
        const rows = Array.from(computeFinalRows(updates!, parent.shape), ([key, value]) => ({ key, value }))
        rows.sort((a, b) => getScore(b.value, b.key) - getScore(a.value, a.key))
        const groups = Map.groupBy(rows, ({ key, value }) => groupBy(value, key))
        return new Map(Array.from(groups, ([group, members]) => [group, combineRanked(members.slice(0, limit))]))
      },
      build: ({ name }, table: Table) =>
        table
          .topN(name, json, { limit, score: getScore, ...(isGrouped && { groupBy, groupSerde: Serdes.string }) })
          .mapValues(combineRanked),
    }
  },

  tableBy: (graph) => {
    const parent = graph.add('stream')
    return {
      parents: [parent],
      via: 'repartition',
      keepsKeysApart: false,
      shape: { ...graph.createStandardShape('table'), stored: true },
      dependsOn: 'key order until the end',
      computeRows: ([records]) => {
        const latest = new Map<string | null, Result>(records!.map((record) => [record.key, record]))
        const rows = [...latest.values()].filter(({ key, event }) => key !== null && event !== null)
        // The last entry of a selected key wins: the newest row, and among those the one with the smallest key.
        rows.sort((a, b) => a.timestamp - b.timestamp || (a.key! < b.key! ? 1 : -1))
        return new Map(rows.map(({ key, event }) => [getGroupKey(key, event), event!]))
      },
      build: ({ name, builder }) =>
        builder.tableBy(parent.topics![0]!, name, ...SERDES, (row, key) => getGroupKey(key, row), Serdes.string),
    }
  },

  'late records': (graph) => {
    const parent = graph.pickStream(isKeyed)
    return {
      options: { graceMs: 0 },
      parents: [parent],
      shape: parent.shape,
      dependsOn: 'order',
      build({ name }, stream: Stream) {
        const lateStreams: Stream[] = []
        const lateRecords = (late: any): number => lateStreams.push(late)
        stream.groupByKey().windowedBy(TimeWindows.ofSizeWithNoGrace(20), { lateRecords }).count(name)
        return lateStreams[0]
      },
    }
  },
}
