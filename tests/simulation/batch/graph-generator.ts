import type { Random } from '../random.ts'
import { selectRequiredOperator } from '../required-operator.ts'
import type { Grouping, JoinType, Operation, Step, WindowSpec } from './plan.ts'
import { KEYS } from './values.ts'

/** The scale of a seed's event time. */
export interface TimeScale {
  /** Every duration in the graph and the input is a multiple of this. */
  readonly unitMs: number
  /** The maximum time by which a record is behind an earlier one. Every grace period is at least this long. */
  readonly disorderMs: number
}

/** The unit with which the input spans several calendar days. */
export const CALENDAR_UNIT_MS = 600_000

const WINDOW_TYPES = ['tumbling', 'hopping', 'sliding', 'session', 'custom', 'calendar'] as const
const JOIN_TYPES = ['join', 'leftJoin', 'outerJoin'] as const
const LOOKUP_TYPES = ['join', 'leftJoin'] as const

/** Generates a chain of operators, with the branches that its joins need. */
class GraphGenerator {
  readonly steps: Step[] = []
  readonly random: Random
  private readonly scale: TimeScale
  /** The streams so far, which a later step may read again. */
  private readonly streams: Step[] = []

  constructor(random: Random, scale: TimeScale) {
    this.random = random
    this.scale = scale
  }

  add(operation: Operation, parents: readonly Step[], partitions = parents[0]!.partitions): Step {
    const step = { name: `s${this.steps.length}`, ...operation, parents, partitions, inMemory: this.random.chance(0.5) }
    this.steps.push(step)
    return step
  }

  pickDuration(...units: number[]): number {
    return this.random.pick(units) * this.scale.unitMs
  }

  pickGrace(): number {
    return this.scale.disorderMs + this.pickDuration(0, 0, 0, 10)
  }

  pickPartitions(): number {
    return this.random.pick([1, 2, 2, 2, 3, 4])
  }

  /** Sometimes adds a step that makes one task slower than the others, or makes it fail. */
  addDelay(stream: Step): Step {
    const { random } = this
    if (random.chance(0.5)) return stream
    const key = random.pick(KEYS)
    if (random.chance(0.3)) return this.add({ operator: 'failing call', failingKey: key }, [stream])
    return this.add(
      { operator: 'slow call', slowKey: key, delayMs: random.pick([2, 40, 150]), limit: random.pick([1, 8]) },
      [stream],
    )
  }

  /** Adds the stateless steps before an operator: usually a repartition. */
  addConnection(stream: Step, partitions?: number): Step {
    const { random } = this
    this.streams.push(stream)
    const filtered = random.chance(0.1) ? this.add({ operator: 'filter' }, [stream]) : stream
    const delayed = this.addDelay(filtered)
    const keepsPartitions = (partitions ?? stream.partitions) === stream.partitions
    if (keepsPartitions && random.chance(stream.operator === 'window results' ? 0.8 : 0.35)) return delayed
    const rekey = random.pick(['none', 'byKey', 'byValue', 'byValue'])
    return this.add({ operator: 'repartition', rekey }, [delayed], partitions ?? this.pickPartitions())
  }

  /** Returns a stream that is co-partitioned with `first`, from a new source or from an earlier step. */
  addSecondStream({ partitions }: Step): Step {
    const { random } = this
    if (random.chance(0.25)) return this.addConnection(random.pick(this.streams), partitions)
    const source = this.add({ operator: 'stream' }, [], random.chance(0.7) ? partitions : this.pickPartitions())
    return this.addConnection(source, partitions)
  }

  /** Adds a table with its own topic, which half of the time is re-keyed through a repartition. */
  addSourceTable(partitions: number, historyMs?: number, isOutOfOrder = false): Step {
    const viaStream = this.random.chance(0.5)
    const source = this.add(
      { operator: 'table', viaStream, historyMs, isOutOfOrder },
      [],
      viaStream ? this.pickPartitions() : partitions,
    )
    if (!viaStream) return source
    const rekeyed = this.add({ operator: 'repartition', rekey: 'byKey' }, [this.addDelay(source)], partitions)
    return this.add({ operator: 'toTable', historyMs }, [rekeyed])
  }

  addTableBy(operator: 'tableBy key' | 'tableBy value', partitions: number): Step {
    const table = { operator: 'table', viaStream: true, historyMs: undefined, isOutOfOrder: false } as const
    return this.add({ operator }, [this.add(table, [], this.pickPartitions())], partitions)
  }

  pickGrouping(stream: Step): [grouping: Grouping, parents: Step[]] {
    const grouping = this.random.pick(['groupByKey', 'groupByKey', 'groupBy', 'cogroup'])
    return [grouping, grouping === 'cogroup' ? [stream, this.addSecondStream(stream)] : [stream]]
  }

  pickWindows(type: WindowSpec['type'] = this.random.pick(WINDOW_TYPES.slice(0, -1))): WindowSpec {
    const sizeMs = this.pickDuration(10, 30, 60)
    if (type === 'calendar') return { type }
    if (type === 'sliding') return { type, sizeMs }
    if (type === 'session') return { type, gapMs: sizeMs }
    const advanceMs = { tumbling: sizeMs, hopping: sizeMs / 2, custom: sizeMs * 2 }[type]
    // Flush records are at multiples of 1,200 units, which must not fall between two custom windows.
    return { type, sizeMs, advanceMs, offsetMs: type === 'custom' ? 0 : this.pickDuration(0, 0, 3) }
  }

  addWindows(stream: Step, windows: WindowSpec, emit: 'updates' | 'emitOnClose' | 'windowCloses'): Step {
    const [grouping, parents] = this.pickGrouping(stream)
    return this.add({ operator: 'windows', grouping, windows, graceMs: this.pickGrace(), emit }, parents)
  }

  addAggregate(stream: Step): Step {
    const [grouping, parents] = this.pickGrouping(stream)
    return this.add({ operator: 'aggregate', grouping }, parents)
  }

  addStreamJoin(stream: Step, type: JoinType): Step {
    const [beforeMs, afterMs] = [this.pickDuration(0, 10, 40), this.pickDuration(5, 10, 40)]
    const sides = [stream, this.addSecondStream(stream)]
    if (this.random.chance(0.5)) sides.reverse()
    return this.add({ operator: 'stream join', type, beforeMs, afterMs, graceMs: this.pickGrace() }, sides)
  }

  addVersionedJoin(stream: Step, isBuffered: boolean): Step {
    const graceMs = this.pickGrace()
    const table = this.addSourceTable(stream.partitions, graceMs + this.pickDuration(1, 50, 10_000), isBuffered)
    const type = this.random.pick(LOOKUP_TYPES)
    return this.add({ operator: 'versioned table join', type, bufferMs: isBuffered ? graceMs : undefined }, [
      stream,
      table,
    ])
  }

  addPlainJoin(stream: Step, type: JoinType): Step {
    return this.add({ operator: 'plain table join', type }, [stream, this.addSourceTable(stream.partitions)])
  }
}

type AddOperator = (graph: GraphGenerator, stream: Step) => Step

function createForEach<T extends string>(
  choices: readonly T[],
  label: string,
  create: (choice: T) => AddOperator,
): Record<string, AddOperator> {
  return Object.fromEntries(choices.map((choice) => [`${choice} ${label}`, create(choice)]))
}

/** Operators whose result is a deterministic stream, which another operator can follow. */
const INTERMEDIATE_OPERATORS: Record<string, AddOperator> = {
  ...createForEach(WINDOW_TYPES, 'windows, final', (type) => (graph, stream) => {
    const table = graph.addWindows(stream, graph.pickWindows(type), graph.random.pick(['emitOnClose', 'windowCloses']))
    return graph.add({ operator: 'window results' }, [table], graph.pickPartitions())
  }),
  ...createForEach(JOIN_TYPES, 'of streams', (type) => (graph, stream) => graph.addStreamJoin(stream, type)),
  'leftJoin with a plain table': (graph, stream) => graph.addPlainJoin(stream, 'leftJoin'),
  'join with a versioned table': (graph, stream) => graph.addVersionedJoin(stream, false),
  'join with a buffer': (graph, stream) => graph.addVersionedJoin(stream, true),
  'join with a global table': (graph, stream) =>
    graph.add({ operator: 'global join' }, [stream, graph.add({ operator: 'global table' }, [], 1)]),
  'window store': (graph, stream) =>
    graph.add({ operator: 'window store', rangeMs: graph.pickDuration(5, 30), graceMs: graph.pickGrace() }, [stream]),
  merge: (graph, stream) => graph.add({ operator: 'merge' }, [stream, graph.addSecondStream(stream)]),
}

/** Operators that end a chain, because their results are updates, depend on timing, or have lowered timestamps. */
const TERMINAL_OPERATORS: Record<string, AddOperator> = {
  ...createForEach(
    WINDOW_TYPES,
    'windows, updates',
    (type) => (graph, stream) => graph.addWindows(stream, graph.pickWindows(type), 'updates'),
  ),
  aggregate: (graph, stream) => graph.addAggregate(stream),
  'suppress for a time': (graph, stream) => {
    const table = graph.random.chance(0.5)
      ? graph.addAggregate(stream)
      : graph.addWindows(stream, graph.pickWindows(), 'updates')
    return graph.add({ operator: 'suppress', timeLimitMs: graph.pickDuration(10, 100) }, [table])
  },
  'join with a plain table': (graph, stream) => graph.addPlainJoin(stream, 'join'),
  'join of tables': (graph, stream) => {
    const sides = [graph.addAggregate(stream), graph.addSourceTable(stream.partitions)]
    return graph.add(
      { operator: 'table join', type: graph.random.pick(JOIN_TYPES) },
      graph.random.chance(0.5) ? sides : sides.reverse(),
    )
  },
  'join of windowed tables': (graph, stream) => {
    const windows = graph.pickWindows()
    const sides = [stream, graph.addSecondStream(stream)].map((side) => graph.addWindows(side, windows, 'updates'))
    return graph.add({ operator: 'table join', type: graph.random.pick(JOIN_TYPES) }, sides)
  },
  'foreign-key join': (graph, stream) => {
    const sides = [graph.addAggregate(stream), graph.addSourceTable(graph.pickPartitions())]
    return graph.add(
      { operator: 'foreign-key join', type: graph.random.pick(LOOKUP_TYPES) },
      graph.random.chance(0.5) ? sides : sides.reverse(),
    )
  },
  'aggregate of a table': (graph, stream) => graph.add({ operator: 'table aggregate' }, [graph.addAggregate(stream)]),
  timers: (graph, stream) =>
    graph.add({ operator: 'timers', delayMs: graph.pickDuration(10, 50), graceMs: graph.pickGrace() }, [stream]),
}

/** These are in a chain only as its required operator. */
const ADDED_INTERMEDIATE_OPERATORS: Record<string, AddOperator> = {
  deduplicate: (graph, stream) =>
    graph.add(
      {
        operator: 'deduplicate',
        periodMs: graph.pickDuration(5, 30, 100),
        graceMs: graph.pickGrace(),
        perKey: graph.steps.length % 2 === 0,
      },
      [stream],
    ),
  'leftJoin with a tableBy': (graph, stream) =>
    graph.add({ operator: 'plain table join', type: 'leftJoin' }, [
      stream,
      graph.addTableBy('tableBy key', stream.partitions),
    ]),
  'batched call': (graph, stream) => {
    const { random } = graph
    const sizes = { maxSize: random.pick([1, 3, 20]), lingerMs: random.pick([0, 5, 200]), limit: random.pick([1, 4]) }
    return graph.add(
      { operator: 'batched call', ...sizes, callsPerInterval: random.pick([1, 50]), outageKey: random.pick(KEYS) },
      [stream],
    )
  },
  // The repartition keeps a rollback from reaching the earlier steps.
  rollback: (graph, stream) =>
    graph.add({ operator: 'rollback', isAsync: graph.random.chance(0.5) }, [
      graph.add({ operator: 'repartition', rekey: 'none' }, [stream]),
    ]),
}
const ADDED_TERMINAL_OPERATORS: Record<string, AddOperator> = {
  topN: (graph, stream) =>
    graph.add({ operator: 'topN', limit: graph.random.between(1, 3), isGrouped: graph.random.chance(0.5) }, [
      graph.random.chance(0.6) ? graph.addAggregate(stream) : graph.addSourceTable(graph.pickPartitions()),
    ]),
  tableBy: (graph, stream) =>
    graph.add({ operator: 'table join', type: graph.random.pick(JOIN_TYPES) }, [
      graph.addAggregate(stream),
      graph.addTableBy('tableBy value', stream.partitions),
    ]),
}

const BASE_OPERATORS = { ...INTERMEDIATE_OPERATORS, ...TERMINAL_OPERATORS }
const ADDED_OPERATORS = { ...ADDED_INTERMEDIATE_OPERATORS, ...ADDED_TERMINAL_OPERATORS }
const OPERATORS = { ...BASE_OPERATORS, ...ADDED_OPERATORS }

/** The operators that a chain can contain. */
export const OPERATOR_NAMES: readonly string[] = Object.keys(OPERATORS)

/** Picks the names of a chain of one to three operators, which includes the required operator of `seed`. */
export function pickChain(random: Random, seed: number): string[] {
  const requiredOperator = selectRequiredOperator(seed, Object.keys(BASE_OPERATORS), Object.keys(ADDED_OPERATORS))
  const chain = Array.from({ length: random.pick([0, 0, 1, 1, 2]) }, () =>
    random.pick(Object.keys(INTERMEDIATE_OPERATORS)),
  )
  const isTerminal = requiredOperator in TERMINAL_OPERATORS || requiredOperator in ADDED_TERMINAL_OPERATORS
  if (isTerminal || chain.length === 0) return [...chain, requiredOperator]
  return [...chain.slice(1), requiredOperator, random.pick(Object.keys(BASE_OPERATORS))]
}

/** Generates the steps of `chain`. Parents precede their children. */
export function generateGraph(random: Random, scale: TimeScale, chain: readonly string[]): Step[] {
  const graph = new GraphGenerator(random, scale)
  let stream = graph.add({ operator: 'stream' }, [], graph.pickPartitions())
  for (const name of chain) stream = OPERATORS[name]!(graph, graph.addConnection(stream))
  return graph.steps
}
