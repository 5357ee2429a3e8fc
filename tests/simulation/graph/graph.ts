import type { ProcessorContext, ProcessorWrapper, StreamRecord, Topology } from 'millrace'
import { StreamsBuilder } from 'millrace/dsl'
import { extractIds, formatKey, type Key } from '../events.ts'
import type { Random } from '../random.ts'
import { selectRequiredOperator } from '../required-operator.ts'
import { AGGREGATIONS } from './aggregations.ts'
import { GraphBuilder, isPartitionedByKey, type Operators, SERDES } from './graph-builder.ts'
import { JOINS } from './joins.ts'
import { createStuckTask, PROCESSORS } from './processors.ts'
import { SERVICE_OPERATORS } from './service-operators.ts'
import { SOURCES } from './sources.ts'
import type { RunHooks, Step } from './step.ts'
import { STREAMS } from './streams.ts'
import { TABLES } from './tables.ts'

/** The operator whose task keeps failing until `stuckTaskFix` is aborted, after the faults have ended. */
export const STUCK = 'stuck task'

const BASE_OPERATORS: Operators = { ...SOURCES, ...STREAMS, ...AGGREGATIONS, ...TABLES, ...JOINS, ...PROCESSORS }

/** All operators that a graph can contain. */
export const OPERATORS: Operators = { ...BASE_OPERATORS, ...SERVICE_OPERATORS }

/** The names of `OPERATORS`. */
export const OPERATOR_NAMES: readonly string[] = Object.keys(OPERATORS)

// These operators connect the others, so they have a higher weight.
const FREQUENT_OPERATORS = [
  'mapValuesAsync',
  'mapValuesAsync',
  'repartition',
  'repartition',
  'toStream',
  'toStream',
  'merge',
]
const CHOICES = [
  ...Object.keys(BASE_OPERATORS),
  ...FREQUENT_OPERATORS,
  ...FREQUENT_OPERATORS,
  ...Object.keys(JOINS),
  ...Object.keys(PROCESSORS),
]

/** Generates a graph that contains the required operator of `seed`. Parents precede their children. */
export function generateGraph(random: Random, partitions: number, seed: number): Step[] {
  const requiredOperator = selectRequiredOperator(seed, Object.keys(BASE_OPERATORS), Object.keys(SERVICE_OPERATORS))
  const callbackModes = { throwing: random.chance(0.35), waiting: random.chance(0.65) }
  const graph = new GraphBuilder(random, partitions, callbackModes, { ...OPERATORS, [STUCK]: createStuckTask })
  const growTo = (size: number): void => {
    while (graph.steps.length < size) graph.add(random.pick(CHOICES))
  }
  const extraSteps = random.pick([1, 2, 2, 4])
  growTo(random.between(0, extraSteps))
  const requiredStep = graph.add(requiredOperator)
  // Add a stateful child: it must not lose records that are forwarded only once, although the changelogs are separate.
  if (requiredStep.bufferStores || requiredStep.operator === 'dedupe') {
    if (requiredStep.shape.kind === 'table')
      graph.add(random.pick(['suppress for a time', 'materialize', 'toStream']), requiredStep)
    else if (isPartitionedByKey(requiredStep.shape))
      graph.add(random.pick(['key-value stores', 'stream-time timers']), requiredStep)
  }
  growTo(Math.min(graph.steps.length + random.between(0, extraSteps), 8))
  if (random.chance(0.08)) graph.add(STUCK)
  return graph.steps
}

/** Returns the topic that receives the step's output, or undefined if the step has no output. */
export function getResultsTopic({ name, shape }: Step): string | undefined {
  return shape.kind === 'global' || shape.kind === 'readOnly' ? undefined : `out-${name}`
}

function createResultReporter(): unknown {
  let context: ProcessorContext
  return {
    init(processorContext: ProcessorContext): void {
      context = processorContext
    },
    process(record: StreamRecord<Key, unknown>): void {
      const value = { task: context.taskId().partition, event: record.value }
      context.forward(record.withKey(formatKey(record.key)).withValue(value))
    },
  }
}

/** Records the ids of the events that a step's node drops. The metrics have only a count, which ends with the task. */
function createDropRecorder(hooks: RunHooks): ProcessorWrapper {
  return (node, supplier) => {
    const step = /:(s\d+)$/.exec(node)?.[1]
    if (!step) return supplier
    return () => {
      const inner = supplier()
      let current: unknown
      return {
        init(context: ProcessorContext) {
          const count = context.recordDropped.bind(context)
          context.recordDropped = (reason) => {
            hooks.onDropped(step, extractIds(current))
            count(reason)
          }
          return inner.init?.(context)
        },
        process(record: StreamRecord<unknown, unknown>) {
          current = record.value
          return inner.process(record)
        },
        close: () => inner.close?.(),
      }
    }
  }
}

/** The topology of a graph, in which every step also writes its results to a topic. */
export function buildTopology(steps: readonly Step[], hooks: RunHooks): Topology {
  const builder = new StreamsBuilder({ processorWrapper: createDropRecorder(hooks) })
  const flows = new Map<Step, any>()
  const changes: ((topology: Topology) => void)[] = []
  for (const step of steps) {
    const buildContext = { name: step.name, builder, hooks, afterBuild: changes.push.bind(changes) }
    const flow: any = step.build(buildContext, ...step.parents.map((parent) => flows.get(parent)))
    flows.set(step, flow)
    const topic = getResultsTopic(step)
    if (topic) (step.shape.kind === 'table' ? flow.toStream() : flow).process(createResultReporter).to(topic, ...SERDES)
  }
  const topology = builder.build()
  for (const change of changes) change(topology)
  return topology
}
