import type { KStream, KTable } from 'millrace/dsl'
import { type Event, extractIds, hashText, incrementSum, type Key, throwIfPoison } from '../events.ts'
import { type GraphBuilder, type Operator, type Operators, SERDES } from './graph-builder.ts'
import type { BuildContext, Shape } from './step.ts'

/** A stream of a simulated graph. */
export type Stream = KStream<any, Event | null, any>

type Spec = ReturnType<Operator>
type Transform = (stream: Stream, check: (event: Event | null) => void, buildContext: BuildContext) => unknown

/** Returns a check that throws for poison events if `throws` is true, and otherwise does nothing. */
export function createPoisonCheck(throws: boolean, name: string): (...events: (Event | null)[]) => void {
  return throws ? (...events) => throwIfPoison(name, ...events) : () => {}
}

/** Hashes a record to one of three keys. */
export function getGroupKey(key: string | null, event: Event | null): string {
  return `k${hashText(`${key} ${event?.ids}`, 3)}`
}

function createStatelessStep(graph: GraphBuilder, transform: Transform): Spec {
  const parent = graph.pickStream()
  const throws = graph.pickThrows()
  return {
    options: { throws },
    parents: [parent],
    preservedParents: [parent],
    shape: parent.shape,
    dependsOn: 'nothing',
    build: (buildContext, stream) => transform(stream, createPoisonCheck(throws, buildContext.name), buildContext),
  }
}

function createRekeyingStep(graph: GraphBuilder, transform: Transform): Spec {
  const spec = createStatelessStep(graph, transform)
  return { ...spec, keepsKeysApart: false, shape: { ...spec.shape, placement: 'scattered', rekeyed: true } }
}

function createFilterStep(graph: GraphBuilder, method: 'filter' | 'filterNot'): Spec {
  const accepts = (id: string): boolean => hashText(id, 4) > 0
  const spec = createStatelessStep(graph, (stream, check) =>
    stream[method]((_, event) => {
      check(event)
      return (event === null || event.ids.some(accepts)) === (method === 'filter')
    }),
  )
  return { ...spec, accepts }
}

/** Adds a remote call followed by `work` for each record. The synchronous run omits the call. */
export function addRemoteCalls(
  stream: Stream,
  { hooks }: BuildContext,
  limit: number,
  work: (event: Event | null) => void,
): Stream {
  const finish = (event: Event | null): Event | null => {
    work(event)
    return incrementSum(event)
  }
  const { remoteCall } = hooks
  if (!remoteCall) return stream.mapValues(finish)
  return stream.mapValuesAsync((event) => remoteCall().then(() => finish(event)), { limit })
}

function createRepartitionStep(graph: GraphBuilder, hasCustomPartitioner: boolean): Spec {
  const parent = graph.pickStream()
  const tasks = graph.random.chance(0.8) ? graph.partitions : graph.random.between(1, 3)
  const renames = graph.random.chance(0.5)
  const partitioner = hasCustomPartitioner ? (_: string, key: any) => hashText(key, tasks) : undefined
  // Kafka puts a record without a key into any partition.
  const getKey = (key: string | null, event: Event | null): string =>
    key === null
      ? `n${extractIds(event).join('').replaceAll('#', '_')}`
      : renames
        ? key.replace(/\d/, (digit) => `${digit}'`)
        : key
  return {
    options: { tasks, renames: renames ? 'keys' : undefined },
    parents: [parent],
    preservedParents: [parent],
    via: 'repartition',
    shape: {
      kind: 'stream',
      tasks,
      placement: tasks === graph.partitions && !hasCustomPartitioner ? 'standard' : 'own',
    },
    dependsOn: 'nothing',
    build: ({ name }, stream: Stream) =>
      stream.selectKey(getKey).repartition(name, ...SERDES, { partitionCount: tasks, partitioner }),
  }
}

/** The operators from streams to streams that have no state. */
export const STREAMS: Operators = {
  filter: (graph) => createFilterStep(graph, 'filter'),
  filterNot: (graph) => createFilterStep(graph, 'filterNot'),
  peek: (graph) => createStatelessStep(graph, (stream, check) => stream.peek((_, event) => check(event))),

  mapValues: (graph) =>
    createStatelessStep(graph, (stream, check) =>
      stream.mapValues((event) => {
        check(event)
        return incrementSum(event)
      }),
    ),

  mapValuesAsync: (graph) => {
    const limit = graph.random.pick([1, 3, 8, 8])
    const spec = createStatelessStep(graph, (stream, check, buildContext) =>
      addRemoteCalls(stream, buildContext, limit, check),
    )
    return { ...spec, options: { ...spec.options, limit } }
  },

  flatMapValues: (graph) =>
    createStatelessStep(graph, (stream, check) =>
      stream.flatMapValues((event, emit) => {
        emit(event)
        check(event)
        return hashText(`${event?.ids}`, 3) === 0 ? [incrementSum(event)] : []
      }),
    ),

  selectKey: (graph) =>
    createRekeyingStep(graph, (stream, check) =>
      stream.selectKey((key, event) => {
        check(event)
        return getGroupKey(key, event)
      }),
    ),

  map: (graph) =>
    createRekeyingStep(graph, (stream, check) =>
      stream.map((key, event) => {
        check(event)
        return [getGroupKey(key, event), incrementSum(event)]
      }),
    ),

  flatMap: (graph) =>
    createRekeyingStep(graph, (stream, check) =>
      stream.flatMap((key, event, emit) => {
        emit(getGroupKey(key, event), event)
        check(event)
        return hashText(`${event?.ids}`, 3) === 0 ? [['k0', incrementSum(event)] as const] : []
      }),
    ),

  /** One branch makes remote calls and the other does not. The branches are then merged. */
  split: (graph) =>
    createStatelessStep(graph, (stream, check, buildContext) => {
      const { slow, quick } = stream
        .split()
        .branch('slow', (_, event) => hashText(`${event?.ids}`, 2) === 0)
        .defaultBranch('quick')
      return addRemoteCalls(slow, buildContext, 4, check).merge(quick)
    }),

  merge: (graph) => {
    const hasAllTasks = ({ tasks, byPattern }: Shape): boolean => tasks === graph.partitions && !byPattern
    const parents = [graph.pickStream(hasAllTasks), graph.pickStream(hasAllTasks)] as const
    const isCopartitioned = parents.every(({ shape }) => shape.placement === 'standard')
    const rekeyed = parents.some(({ shape }) => shape.rekeyed)
    // Both parents can be the same stream, and then its two copies must differ.
    const copy = (stream: Stream): Stream => stream.mapValues(incrementSum)
    return {
      parents,
      preservedParents: parents,
      shape: { ...graph.createStandardShape('stream'), placement: isCopartitioned ? 'standard' : 'scattered', rekeyed },
      dependsOn: 'nothing',
      build: (_, first: Stream, second: Stream) => first.merge(copy(second)),
    }
  },

  repartition: (graph) => createRepartitionStep(graph, false),
  'repartition with a partitioner': (graph) => createRepartitionStep(graph, true),

  toStream: (graph) => {
    const parent = graph.pickTable()
    const { placement, tasks, windowed = false } = parent.shape
    return {
      parents: [parent],
      preservedParents: [parent],
      keepsKeysApart: !windowed,
      shape: { kind: 'stream', placement, tasks, rekeyed: windowed },
      dependsOn: 'nothing',
      build: (_, table: KTable<Key, Event>) =>
        windowed ? table.toStream().selectKey((window: any) => window.key) : table.toStream(),
    }
  },
}
