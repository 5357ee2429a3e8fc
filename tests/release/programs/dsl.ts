// Every stateful operator of the DSL, with work unfinished at the upgrade.
import {
  HeadersMergers,
  JoinWindows,
  type KStream,
  type KTable,
  SessionWindows,
  SlidingWindows,
  StreamsBuilder,
  type TableStoreOptions,
  TimeWindows,
  type Windowed,
} from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import type { Scenario } from './scenario.ts'

const TEXT = Serdes.string
const MERGED = { headersMerger: HeadersMergers.union }
const TUMBLING = TimeWindows.ofSizeAndGrace(10, 5)
const SESSIONS = SessionWindows.ofInactivityGapAndGrace(5, 5)
const JOIN_WINDOWS = JoinWindows.ofTimeDifferenceAndGrace(10, 5)

const createEmptyString = (): string => ''
const identity = (value: string): string => value
const concat = (total: string, value: string): string => total + value
const append = (_key: string, value: string, total: string): string => total + value
const merge = (_key: string, left: string, right: string): string => left + right
const formatPair = (left: unknown, right: unknown): string => `${left}|${right}`

class Sources {
  readonly prefix: string
  readonly builder = new StreamsBuilder()

  constructor(prefix: string) {
    this.prefix = prefix
  }

  stream(topic = 'in'): KStream<string, string> {
    return this.builder.stream(this.prefix + topic, TEXT, TEXT, { dropNulls: 'values' }) as KStream<string, string>
  }

  table(topic = 'table', options: TableStoreOptions = {}): KTable<string, string> {
    return this.builder.table(this.prefix + topic, `${topic}-rows`, TEXT, TEXT, options)
  }
}

type Program = (sources: Sources) => KStream<any, any, any> | KTable<any, any>

function createScenario(input: Omit<Scenario, 'topology'>, program: Program): Scenario {
  const formatKey = (key: string | Windowed<string>): string =>
    typeof key === 'string' ? key : `${key.key}[${key.start},${key.end}]`
  return {
    ...input,
    topology(prefix) {
      const sources = new Sources(prefix)
      const result = program(sources)
      const stream = 'toStream' in result ? result.toStream() : result
      const keys = { serialize: (key: any): Buffer => Buffer.from(formatKey(key)) }
      stream.to(`${prefix}out`, keys, { serialize: (value: unknown) => Buffer.from(String(value)) })
      return sources.builder.build()
    },
  }
}

const KEYED = { before: 'a=1@1 b=2@2 c=3@3 a=4@4', after: 'a=5@5 b=6@6 d=7@7' }
// The first record after the upgrade is late only if the closed state of its window was preserved.
const WINDOWED = { before: 'a=1@1 b=2@3 a=3@12 b=4@21 a=5@22 e=A@27 a=6@29', after: 'a=7@2 a=8@25 b=9@24 c=0@60' }
const STREAMS = {
  before: 'in:a=1@1 in:b=2@20 other:c=3@21 in:d=4@22 in:d=5@22 other:e=6@23 in:f=7@24 other:f=8@25 in:_=9@26',
  after: 'other:d=A@22 in:c=B@27 in:d=C@22 other:f=D@28 other:d=E@29 in:z=F@90',
}
const ROWS = {
  before: 'table:a=x@1 table:b=y@2 other:a=p@3 other:c=q@4 table:d=x@5 table:d=_@6 table:e=x@7',
  after: 'a=?@7 b=?@7 d=?@7 table:a=z@8 other:b=r@9 table:c=x@10 other:d=s@11 table:b=_@12 table:e=y@13',
}
const VERSIONS = 'table:a=x@1 table:a=y@10 table:a=_@20 table:a=z@30 table:b=w@5'
// One response and one subscription are still unconsumed at the upgrade.
const FOREIGN_KEYS = {
  before:
    'other:x=1@1 other:y=2@2 table:a=x@3 table:b=x@4 table:c=y@5 table:b=y@6 table:d=z@7 ' +
    'hold:response table:e=x@8 hold:registration table:f=y@9',
  after: 'b=?@9 d=?@9 other:x=3@10 other:z=4@11 other:y=_@12 table:a=z@13 table:d=_@14 other:z=5@15',
}
const joinOptions = { name: 'joined', valueSerde: TEXT, ...MERGED }
const streamJoinOptions = { name: 'joined', leftSerde: TEXT, rightSerde: TEXT }

/** Merges the updates of `table` with the results of looking up the records of `in` in it. */
const mergeWithLookups = (sources: Sources, table: KTable<string, string>): KStream<any, any, any> =>
  table.toStream().merge(sources.stream().leftJoin(table, formatPair))

const countByValue: Program = (sources) =>
  sources
    .stream()
    .groupBy((_, value) => value, TEXT, TEXT)
    .count('totals')

const buildCogroup = (sources: Sources) =>
  sources.stream().groupByKey().cogroup(append).cogroup(sources.stream('other').groupByKey(), append)
const COGROUPED = { before: 'a=1@1 other:a=2@12 b=3@21 other:a=4@22', after: 'other:b=5@23 a=6@24 a=7@2' }

const windowedScenarios = Object.entries({
  tumbling: TUMBLING,
  hopping: TUMBLING.advanceBy(5),
  sliding: SlidingWindows.ofTimeDifferenceAndGrace(10, 5),
  session: SESSIONS,
}).flatMap(([name, windows]): [string, Scenario][] => {
  const buildTotals = (sources: Sources, emitOnClose: boolean): KTable<Windowed<string>, string> =>
    sources
      .stream()
      .groupByKey(emitOnClose ? MERGED : {})
      .windowedBy(windows as TimeWindows, { emitOnClose })
      .reduce('totals', TEXT, concat)
  const suppressed: Program = (sources) => buildTotals(sources, false).suppress('held', TEXT, { until: 'windowCloses' })
  return [
    [`${name}-updates`, createScenario(WINDOWED, (sources) => buildTotals(sources, false))],
    [`${name}-on-close`, createScenario(WINDOWED, (sources) => buildTotals(sources, true))],
    [`${name}-suppressed`, createScenario(WINDOWED, suppressed)],
  ]
})

/** The DSL's scenarios, by name. */
export const DSL_SCENARIOS: Readonly<Record<string, Scenario>> = {
  ...Object.fromEntries(windowedScenarios),
  count: createScenario({ ...KEYED, atLeastOnce: true }, (sources) => sources.stream().groupByKey().count('totals')),
  'aggregate-with-headers': createScenario(KEYED, (sources) =>
    sources.stream().groupByKey(MERGED).aggregate('totals', TEXT, createEmptyString, append),
  ),
  'group-by': createScenario({ before: 'a=x@1 b=y@2 hold:repartition c=x@3 d=y@4', after: 'e=x@5' }, countByValue),
  // The client cannot write a timestamp of 0, so internal topics carry it in a header.
  'repartition-and-state': createScenario({ before: 'a=x@1 hold:repartition b=x@1 c=y@3', after: 'd=x@4' }, (sources) =>
    sources.builder
      .stream(`${sources.prefix}in`, TEXT, TEXT, {
        dropNulls: 'both',
        timestampExtractor: ({ timestamp }) => timestamp - 1,
      })
      .map((key, value) => [value, key])
      .repartition('moved', TEXT, TEXT)
      .processValues<string>('seen', TEXT, ({ value, timestamp }, state, forward) => {
        state.set(`${state.get() ?? ''}${value}${timestamp}`)
        if (timestamp > 0) forward(state.get()!)
      }),
  ),
  // The fixture of 0.2.0 has time marks in its repartition topic, which later releases skip.
  'time-marks': createScenario(
    { before: 'a=x@1 b=y@2 +1000 hold:repartition c=x@3 +1000', after: 'd=y@4' },
    countByValue,
  ),
  placement: createScenario(
    { before: 'a=x@1 b=y@2 c=x@3 d=y@4', after: 'e=x@5', config: { numStandbyReplicas: 1 } },
    countByValue,
  ),
  'task-assignment': createScenario({ ...KEYED, config: { assignmentUnit: 'task' } }, countByValue),
  'versioned-values': createScenario(KEYED, (sources) =>
    sources
      .stream()
      .groupByKey()
      .reduce('totals', Serdes.versioned({ version: 2, serde: TEXT }), concat),
  ),
  'idle-windows': createScenario({ before: 'a=1@1 +3000 a=2@10000 b=3@10001', after: 'a=4@2 +5000' }, (sources) =>
    sources.stream().groupByKey().windowedBy(TUMBLING, { emitOnClose: true, closeWhenIdleMs: 2000 }).count('totals'),
  ),
  cogroup: createScenario(COGROUPED, (sources) => buildCogroup(sources).aggregate('totals', TEXT, createEmptyString)),
  'cogroup-windows': createScenario(COGROUPED, (sources) =>
    buildCogroup(sources).windowedBy(TUMBLING).aggregate('totals', TEXT, createEmptyString),
  ),
  'cogroup-sessions': createScenario(COGROUPED, (sources) =>
    buildCogroup(sources).windowedBy(SESSIONS).aggregate('totals', TEXT, createEmptyString, merge),
  ),
  'suppress-time-limit': createScenario(
    { before: 'table:a=1@1 table:b=2@2 table:a=3@3 table:b=_@4', after: 'table:c=4@5 table:d=5@6 table:e=6@40' },
    (sources) => sources.table().suppress('held', TEXT, { until: 'timeLimit', timeLimitMs: 20, maxRecords: 3 }),
  ),
  // The buffer holds a row's previous value too, which the aggregation subtracts.
  'suppress-before-group-by': createScenario(
    { before: 'table:a=x@1 table:b=x@20 table:a=y@21', after: 'table:b=y@22 table:c=z@50' },
    (sources) =>
      sources
        .table()
        .suppress('held', TEXT, { until: 'timeLimit', timeLimitMs: 10 })
        .groupBy((key, value) => [value, key], TEXT, TEXT)
        .count('totals'),
  ),
  'table-group-by': createScenario(
    {
      before: 'table:a=x@1 table:b=x@2 table:c=y@3 hold:repartition table:a=y@4 table:c=y@5 table:b=_@6',
      after: 'table:a=x@7 table:c=_@8',
    },
    (sources) =>
      sources
        .table()
        .groupBy((key, value) => [value, key], TEXT, TEXT)
        .reduce('totals', TEXT, concat, (total, value) => total.replace(value, '')),
  ),
  'to-table-and-materialize': createScenario(
    { ...ROWS, after: 'other:a=r@8 other:b=s@9 other:d=t@10 other:e=u@11' },
    (sources) => {
      const rows = sources.builder.stream(`${sources.prefix}table`, TEXT, TEXT).toTable('rows', TEXT)
      const upper = rows.mapValues((value) => value.toUpperCase()).materialize('upper', TEXT)
      return sources.stream('other').leftJoin(upper, formatPair).leftJoin(rows, formatPair)
    },
  ),
  'stream-join': createScenario(STREAMS, (sources) =>
    sources.stream().join(sources.stream('other'), formatPair, JOIN_WINDOWS, streamJoinOptions),
  ),
  'stream-left-join': createScenario({ ...STREAMS, atLeastOnce: true }, (sources) =>
    sources.stream().leftJoin(sources.stream('other'), formatPair, JOIN_WINDOWS, streamJoinOptions),
  ),
  'stream-outer-join': createScenario(STREAMS, (sources) =>
    sources.stream().outerJoin(sources.stream('other'), formatPair, JOIN_WINDOWS, { ...streamJoinOptions, ...MERGED }),
  ),
  'versioned-table-join': createScenario(
    { before: VERSIONS, after: 'a=1@5 a=2@15 a=3@25 a=4@35 b=5@4 b=6@36' },
    (sources) => sources.stream().leftJoin(sources.table('table', { historyRetentionMs: 100 }), formatPair),
  ),
  'buffered-table-join': createScenario(
    { before: `${VERSIONS} a=1@5 a=2@31 a=3@31 b=4@25`, after: 'table:b=v@24 a=5@31 a=6@32 c=7@90' },
    (sources) =>
      sources.stream().leftJoin(sources.table('table', { historyRetentionMs: 100 }), formatPair, {
        buffer: { name: 'waiting', graceMs: 20, valueSerde: TEXT },
        ...MERGED,
      }),
  ),
  'global-table-join': createScenario(
    { before: 'global:x=1@1 global:y=2@2 global:y=_@3 a=x@4', after: 'global:z=3@5 b=x@6 c=y@7 d=z@8' },
    (sources) => {
      const rows = sources.builder.globalTable(`${sources.prefix}global`, 'rows', TEXT, TEXT)
      return sources.stream().leftJoin(rows, (_, value) => value, formatPair)
    },
  ),
  'table-join': createScenario(ROWS, (sources) =>
    mergeWithLookups(sources, sources.table().outerJoin(sources.table('other'), formatPair, joinOptions)),
  ),
  'versioned-tables-join': createScenario({ ...ROWS, after: `table:e=late@2 other:e=t@3 ${ROWS.after}` }, (sources) => {
    const history = { historyRetentionMs: 100 }
    return mergeWithLookups(
      sources,
      sources.table('table', history).join(sources.table('other', history), formatPair, joinOptions),
    )
  }),
  'foreign-key-join': createScenario(FOREIGN_KEYS, (sources) =>
    mergeWithLookups(
      sources,
      sources
        .table()
        .join(sources.table('other'), identity, formatPair, { name: 'joined', valueSerde: TEXT, rightSerde: TEXT }),
    ),
  ),
  'foreign-key-left-join': createScenario(FOREIGN_KEYS, (sources) =>
    mergeWithLookups(
      sources,
      sources.table().leftJoin(sources.table('other'), identity, formatPair, { ...joinOptions, rightSerde: TEXT }),
    ),
  ),
}
