import type { InputMetrics, NodeMetrics, StoreMetrics, StreamsMetrics, TaskMetrics } from '../runtime/metrics.ts'

export type Labels = Readonly<Record<string, string | number | boolean>>

type Point = readonly [value: number | undefined, labels?: Labels]

interface Instrument {
  readonly name: string
  readonly kind: 'counter' | 'gauge'
  readonly unit: string
  readonly description: string
  readonly getPoints: (snapshot: StreamsMetrics) => Point[]
}

type PointCollector<Subject> = (subject: Subject) => Point[]

function flatMapPoints<Outer, Inner>(
  getChildren: (outer: Outer) => readonly Inner[],
  getLabels: (inner: Inner) => Labels,
  getPoints: PointCollector<Inner>,
): PointCollector<Outer> {
  return (outer) =>
    getChildren(outer).flatMap((inner) =>
      getPoints(inner).map(([value, childLabels]): Point => [value, { ...getLabels(inner), ...childLabels }]),
    )
}

function collectPerTask(getPoints: PointCollector<TaskMetrics>): PointCollector<StreamsMetrics> {
  return flatMapPoints(
    ({ tasks, globalStores }) => [...tasks, ...globalStores],
    ({ id }) => ({ task: id }),
    getPoints,
  )
}

function collectPerNode(getPoints: PointCollector<NodeMetrics>): PointCollector<StreamsMetrics> {
  return collectPerTask(
    flatMapPoints(
      ({ nodes }) => nodes,
      ({ name }) => ({ node: name }),
      getPoints,
    ),
  )
}

function collectPerStore(value: (store: StoreMetrics) => number | undefined): PointCollector<StreamsMetrics> {
  return collectPerTask(
    flatMapPoints(
      ({ stores }) => stores,
      ({ name }) => ({ store: name }),
      (store) => [[value(store)]],
    ),
  )
}

function collectPerInput(value: (input: InputMetrics) => number | undefined): PointCollector<StreamsMetrics> {
  return collectPerTask(
    flatMapPoints(
      ({ inputs }) => inputs,
      ({ topic, partition }) => ({ topic, partition }),
      (input) => [[value(input)]],
    ),
  )
}

function createInstrumentFactory(kind: Instrument['kind']) {
  return (name: string, unit: string, description: string, getPoints: Instrument['getPoints']): Instrument => ({
    kind,
    unit,
    description,
    getPoints,
    name: `millrace.${name}`,
  })
}

const defineCounter = createInstrumentFactory('counter')
const defineGauge = createInstrumentFactory('gauge')

/**
 * All published metrics, which the doc comment of `observeMetrics` lists for users. This file must not import
 * OpenTelemetry, because the CLI uses it without that dependency.
 */
export const INSTRUMENTS: readonly Instrument[] = [
  defineGauge('running', '', '1 while all tasks run', ({ state }) => [[Number(state === 'RUNNING')]]),
  defineGauge('tasks', '', 'Tasks on this instance', ({ tasks }) =>
    ['running', 'restoring', 'failed'].map((state) => [tasks.filter((task) => task.state === state).length, { state }]),
  ),
  defineGauge('reader', '', '1 for the kind of reader in use', ({ reader }) => (reader ? [[1, { kind: reader }]] : [])),
  defineGauge('standby.lag', '', 'Offsets that a standby is behind', ({ standbyTasks = [] }) =>
    standbyTasks.map(({ id, lag }) => [lag, { task: id }]),
  ),
  defineGauge('standby.failing', '', '1 while a standby keeps failing', ({ standbyTasks = [] }) =>
    standbyTasks.map(({ id, failure }) => [Number(failure !== undefined), { task: id }]),
  ),
  defineCounter('commits', '', 'Commits that succeeded', ({ commits }) => [[commits.count]]),
  defineCounter('commits.failed', '', 'Commits that failed', ({ failedCommits }) => [[failedCommits]]),
  defineCounter('commit.time', 's', 'Time spent in commits', ({ commits }) => [[commits.totalMs / 1000]]),
  defineCounter('commit.wait', 's', 'Time that commits waited for calls', ({ commitWaits }) => [
    [commitWaits.totalMs / 1000],
  ]),
  defineGauge(
    'calls.in_flight',
    '',
    'Asynchronous calls that have not ended',
    collectPerTask(({ callsInFlight }) => [[callsInFlight]]),
  ),
  defineGauge(
    'task.failing',
    '',
    '1 while a task keeps failing',
    collectPerTask(({ failure }) => [[Number(failure !== undefined)]]),
  ),
  defineGauge(
    'task.watermark',
    's',
    'The event time up to which a task has read the output of its upstream tasks',
    collectPerTask(({ watermark }) => (watermark && watermark.timeMs >= 0 ? [[watermark.timeMs / 1000]] : [])),
  ),
  defineGauge(
    'task.blocked',
    '',
    "1 for the upstream partition that holds back a task's watermark",
    collectPerTask(({ watermark }) => (watermark?.blockedBy ? [[1, { ...watermark.blockedBy }]] : [])),
  ),
  defineGauge(
    'store.watermark',
    's',
    'The event time up to which a store is finalized',
    collectPerStore(({ watermarkMs }) => watermarkMs && watermarkMs / 1000),
  ),
  defineCounter('records.refused', '', 'Records that a broker rejected', ({ refusedRecords }) => [[refusedRecords]]),
  defineCounter(
    'records.processed',
    '',
    'Records that a node received',
    collectPerNode(({ processed }) => [[processed]]),
  ),
  defineCounter(
    'processing.time',
    's',
    'Time spent in a node, excluding its children, estimated by sampling',
    collectPerNode(({ processingTimeMs }) => [[processingTimeMs / 1000]]),
  ),
  defineCounter(
    'records.failed',
    '',
    'Records on which a node failed',
    collectPerNode(({ failed }) => [[failed]]),
  ),
  defineCounter(
    'records.dropped',
    '',
    'Records that a node dropped',
    collectPerNode(({ dropped }) => Object.entries(dropped).map(([reason, count]) => [count, { reason }])),
  ),
  defineCounter(
    'join.misses',
    '',
    'Records for which a join found no match',
    collectPerNode(({ joinMisses }) => (joinMisses === undefined ? [] : [[joinMisses]])),
  ),
  defineCounter(
    'task.restarts',
    '',
    'Task restarts from the last commit',
    collectPerTask(({ id, restarts }) => (id === 'global' ? [] : [[restarts]])),
  ),
  defineGauge(
    'task.latency',
    's',
    "From a record's timestamp until it was processed",
    collectPerTask(({ endToEndLatency }) => (endToEndLatency.count > 0 ? [[endToEndLatency.lastMs / 1000]] : [])),
  ),
  defineGauge(
    'input.lag',
    '',
    'Records not processed yet',
    collectPerInput(({ lag }) => lag),
  ),
  defineGauge(
    'store.size',
    'By',
    "The size of a store's files",
    collectPerStore(({ diskBytes }) => diskBytes),
  ),
  defineCounter(
    'store.cache.hits',
    '',
    'Reads answered from the cache',
    collectPerStore(({ cacheHits }) => cacheHits),
  ),
  defineCounter(
    'store.cache.misses',
    '',
    'Reads that went to SQLite',
    collectPerStore(({ cacheMisses }) => cacheMisses),
  ),
  defineGauge(
    'store.restore.progress',
    '',
    'The restored fraction of a store',
    collectPerStore(({ restoreProgress }) => restoreProgress),
  ),
]
