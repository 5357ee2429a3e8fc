import type { KeyValueStore, ProcessorContext, StreamRecord } from 'millrace'
import { Stores } from 'millrace/stores'
import type { Event } from '../events.ts'
import { type GraphBuilder, type Operator, type Operators, SERDES } from './graph-builder.ts'
import type { StepSpec } from './step.ts'

type Spec = ReturnType<Operator>

function createStreamSource(graph: GraphBuilder, suffixes: readonly string[], byPattern: boolean): Spec {
  const topics = suffixes.map((suffix) => `in-${graph.name}${suffix}`)
  return {
    topics,
    parents: [],
    shape: { ...graph.createStandardShape('stream'), byPattern },
    dependsOn: 'nothing',
    build: ({ name, builder }) => builder.stream(byPattern ? new RegExp(`in-${name}-.*`) : topics, ...SERDES),
  }
}

function createTableSource(graph: GraphBuilder, historyMs: number | undefined): Spec {
  const topic = `in-${graph.name}`
  const inMemory = graph.random.chance(0.25)
  return {
    topics: [topic],
    options: { historyMs, inMemory },
    parents: [],
    shape: { ...graph.createStandardShape('table'), stored: true, historyMs },
    dependsOn: historyMs === undefined ? 'key order' : 'order',
    build: ({ name, builder }) => builder.table(topic, name, ...SERDES, { inMemory, historyRetentionMs: historyMs }),
  }
}

function createReadOnlyStore(topic: string): StepSpec['build'] {
  return ({ name, hooks, afterBuild }) => {
    const builder = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(name), ...SERDES).withLoggingDisabled()
    const supplier = () => {
      let store: KeyValueStore<string, Event>
      return {
        init(context: ProcessorContext<unknown, unknown>): void {
          store = context.getStateStore(name)
        },
        process: ({ key, value }: StreamRecord<string, Event | null>) => store.put(key, value),
      }
    }
    const [keyDeserializer, valueDeserializer] = SERDES
    afterBuild((topology) =>
      topology.addReadOnlyStateStore({
        store: hooks.wrapStore(builder),
        topic,
        sourceName: `${name}-source`,
        processorName: name,
        supplier,
        keyDeserializer,
        valueDeserializer,
      }),
    )
  }
}

/** The suffix of a topic that is created only when its first record is due. */
export const LATE_SUFFIX = '-late'

/** How long versioned tables keep history. Event time spans about a second. */
export const HISTORIES_MS = [60, 250, 100_000] as const

/** The operators that read topics. */
export const SOURCES: Operators = {
  stream: (graph) => createStreamSource(graph, [''], false),
  'stream of two topics': (graph) => createStreamSource(graph, ['-a', '-b'], false),
  pattern: (graph) => createStreamSource(graph, ['-a', '-b'], true),
  'pattern with a new topic': (graph) => ({
    ...createStreamSource(graph, ['-a', LATE_SUFFIX], true),
    via: 'changing topics',
  }),
  'growing topic': (graph) => ({
    ...createStreamSource(graph, [''], false),
    via: 'changing topics',
    shape: { kind: 'stream', placement: 'scattered', tasks: 0 },
  }),
  table: (graph) => createTableSource(graph, undefined),
  'versioned table': (graph) => createTableSource(graph, graph.random.pick(HISTORIES_MS)),

  'global table': (graph) => {
    const topic = `in-${graph.name}`
    const inMemory = graph.random.chance(0.25)
    return {
      topics: [topic],
      options: { inMemory },
      parents: [],
      shape: graph.createStandardShape('global'),
      dependsOn: 'key order',
      build: ({ name, builder }) => builder.globalTable(topic, name, ...SERDES, { inMemory }),
    }
  },

  'read-only store': (graph) => ({
    topics: [`in-${graph.name}`],
    parents: [],
    shape: graph.createStandardShape('readOnly'),
    dependsOn: 'key order',
    build: createReadOnlyStore(`in-${graph.name}`),
  }),
}
