import {
  type KeyValueStore,
  type ProcessorContext,
  PunctuationType,
  type StoreBuilder,
  StreamRecord,
  type TimerStore,
} from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { addEvents, applyState, EMPTY_EVENT, type Event, json } from '../events.ts'
import {
  type GraphBuilder,
  isKeyed,
  isPartitionedByKey,
  isStandard,
  type Operator,
  type Operators,
  SERDES,
} from './graph-builder.ts'
import {
  type Context,
  createKeyValueStore,
  createSupplier,
  describeCallMode,
  type EventRecord,
  type Logic,
  pickCallMode,
  pickStoreOptions,
  type StoreOptions,
} from './processor-support.ts'
import type { BuildContext, Dependence } from './step.ts'
import { addRemoteCalls, createPoisonCheck, type Stream } from './streams.ts'

type Spec = ReturnType<Operator>
/** The maximum time for which a wall-clock punctuator buffers an event. */
export const RELEASE_INTERVAL_MS = 700

const RETENTION_MS = 200

/** Creates a step with one processor on one stream, and dedicated stores. */
function createProcessorStep(
  graph: GraphBuilder,
  dependsOn: Dependence,
  logic: Logic,
  createStores: (name: string, storeOptions: StoreOptions) => StoreBuilder[],
  sharesKeys = dependsOn === 'order',
): Spec {
  const parent = graph.pickStream(isPartitionedByKey)
  // If keys share a store's stream time or capacity, calls for different keys interact and must not overlap.
  const [callMode, storeOptions] = [pickCallMode(graph, { oneAtATime: sharesKeys }), pickStoreOptions(graph)]
  return {
    options: { ...callMode, ...storeOptions },
    parents: [parent],
    preservedParents: [parent],
    shape: parent.shape,
    dependsOn,
    build: (buildContext, stream: Stream) =>
      stream.processValues(
        createSupplier(buildContext, callMode, logic),
        ...createStores(buildContext.name, storeOptions).map(buildContext.hooks.wrapStore),
      ),
  }
}

const accumulate: Logic = (record, context, name) => {
  const totals = context.getStateStore<KeyValueStore<string, Event>>(name)
  const total = totals.get(record.key)
  return () => {
    totals.put(record.key, addEvents(total ?? EMPTY_EVENT, record.value))
    context.forward(record.withValue(applyState(record.value, total)))
  }
}

/** Also counts in a second store, which it writes before the call. Every third record deletes the count. */
const accumulateAndCount: Logic = (record, context, name) => {
  const counts = context.getStateStore<KeyValueStore<string, Event>>(`${name}-counts`)
  const count = counts.get(record.key)
  counts.put(record.key, count?.sum === 2 ? null : { ids: [], sum: (count?.sum ?? 0) + 1 })
  return accumulate(record.withValue(applyState(record.value, count)), context, name)
}

const getRecordId = ({ key, value }: EventRecord): string => `${key}/${value.ids.join(' ')}`

const dedupe: Logic = (record, context, name) => {
  const seen = context.getStateStore<KeyValueStore<string, number>>(name)
  const isNew = seen.get(getRecordId(record)) === null
  return () => {
    seen.put(getRecordId(record), 1)
    if (isNew) context.forward(record)
  }
}

/** Forwards each event combined with the store's entries near its timestamp, and stores the event. */
function createTimeRangeLogic(
  read: (store: any, key: string, timestamp: number) => Iterable<{ value: Event }>,
  write: (store: any, record: EventRecord) => void,
): Logic {
  return (record, context, name) => {
    const store = context.getStateStore(name)
    const seen = [...read(store, record.key, record.timestamp)].map(({ value }) => value).reduce(addEvents, EMPTY_EVENT)
    return () => {
      write(store, record)
      context.forward(record.withValue(applyState(record.value, seen)))
    }
  }
}

function createWindowStoreOperator(retainDuplicates: boolean): Operator {
  const logic = createTimeRangeLogic(
    (store, key, timestamp) => store.fetch(key, timestamp - RETENTION_MS, timestamp),
    (store, { key, value, timestamp }) => store.put(key, value, timestamp - (timestamp % 20)),
  )
  return (graph) =>
    createProcessorStep(graph, 'order', logic, (name, { inMemory }) => {
      const supplier = inMemory ? Stores.inMemoryWindowStore : Stores.persistentWindowStore
      return [Stores.windowStoreBuilder(supplier(name, RETENTION_MS, 20, retainDuplicates), ...SERDES)]
    })
}

function createTtlOperator(type: PunctuationType, dependsOn: Dependence, ttlMs: number): Operator {
  return (graph) =>
    createProcessorStep(graph, dependsOn, accumulate, (name, storeOptions) => [
      createKeyValueStore(name, storeOptions).withTtl({ ttlMs, type }),
    ])
}

interface BufferedEvent {
  readonly event: Event
  readonly timestamp: number
}

/** Buffers each event in a store, with a timer in a second store, until a punctuator forwards it. */
function createTimerOperator(type: PunctuationType): Operator {
  return (graph) => {
    const parent = graph.pickStream(isPartitionedByKey)
    const [callMode, storeOptions] = [pickCallMode(graph, { oneAtATime: true }), pickStoreOptions(graph)]
    const usesStreamTime = type === PunctuationType.STREAM_TIME
    const getStores = (
      context: Context,
      name: string,
    ): [KeyValueStore<string, BufferedEvent[]>, TimerStore<string>] => [
      context.getStateStore(name),
      context.getStateStore(`${name}-timers`),
    ]
    const bufferEvent: Logic = (record, context, name) => () => {
      const [buffer, timerStore] = getStores(context, name)
      const recordId = getRecordId(record)
      buffer.put(recordId, [...(buffer.get(recordId) ?? []), { event: record.value, timestamp: record.timestamp }])
      timerStore.set(recordId, usesStreamTime ? context.currentStreamTimeMs() + 50 : 0)
    }
    const schedule = (context: ProcessorContext, { name, hooks: { remoteCall } }: BuildContext): void => {
      const [buffer, timerStore] = getStores(context, name)
      const release = (nowMs: number): void => {
        for (const { key: recordId } of timerStore.fire(nowMs)) {
          for (const { event, timestamp } of buffer.delete(recordId) ?? []) {
            context.forward(new StreamRecord(recordId.split('/')[0], event, timestamp))
          }
        }
      }
      // Each recovery fires a stream-time schedule at once, so only one that fires at every tick is repeatable.
      context.schedule(usesStreamTime ? 1 : RELEASE_INTERVAL_MS, type, (nowMs) =>
        remoteCall && callMode.async && timerStore.nextDueMs() !== null
          ? remoteCall().then(() => release(nowMs))
          : release(nowMs),
      )
    }
    return {
      options: { ...callMode, ...storeOptions },
      parents: [parent],
      preservedParents: [parent],
      bufferStores: usesStreamTime ? /^$/ : undefined,
      punctuates: true,
      shape: { ...parent.shape, rekeyed: true },
      dependsOn: usesStreamTime ? 'stream time' : 'delay',
      build(buildContext, stream: Stream) {
        const { name, hooks } = buildContext
        const supplier = storeOptions.inMemory ? Stores.inMemoryTimerStore : Stores.persistentTimerStore
        const stores = [
          createKeyValueStore(name, storeOptions),
          Stores.timerStoreBuilder(supplier(`${name}-timers`), Serdes.string),
        ]
        const processor = createSupplier(buildContext, callMode, bufferEvent, (context) =>
          schedule(context, buildContext),
        )
        return stream.process(processor, ...stores.map(hooks.wrapStore))
      },
    }
  }
}

function createHandlerOperator(method: 'process' | 'processValues'): Operator {
  return (graph) => {
    const parent = graph.pickStream(isKeyed)
    const { async, throws } = pickCallMode(graph, { oneAtATime: true })
    return {
      options: { async, throws },
      parents: [parent],
      preservedParents: [parent],
      storesAllEvents: true,
      shape: { ...parent.shape, rekeyed: method === 'process' },
      dependsOn: 'key order',
      build: ({ name, hooks: { remoteCall } }, stream: any) =>
        stream[method](name, json, (record: EventRecord, state: any, forward: (output: unknown) => void) => {
          if (record.value === null) return
          const total = state.get()
          const finish = (): void => {
            createPoisonCheck(throws, name)(record.value)
            state.set(addEvents(total ?? EMPTY_EVENT, record.value))
            forward(
              method === 'process'
                ? record.withValue(applyState(record.value, total))
                : applyState(record.value, total),
            )
          }
          return remoteCall && async ? remoteCall().then(finish) : finish()
        }),
    }
  }
}

/** The operators that are written with the Processor API. */
export const PROCESSORS: Operators = {
  'process with a handler': createHandlerOperator('process'),
  'processValues with a handler': createHandlerOperator('processValues'),
  'stream-time timers': createTimerOperator(PunctuationType.STREAM_TIME),
  'wall-clock timers': createTimerOperator(PunctuationType.WALL_CLOCK_TIME),
  'stream-time TTL': createTtlOperator(PunctuationType.STREAM_TIME, 'stream time', 100),
  'wall-clock TTL': createTtlOperator(PunctuationType.WALL_CLOCK_TIME, 'chance', 1500),
  'window store': createWindowStoreOperator(false),
  'window store with duplicates': createWindowStoreOperator(true),

  'key-value stores': (graph) => ({
    ...createProcessorStep(graph, 'key order', accumulateAndCount, (name, storeOptions) => [
      createKeyValueStore(name, storeOptions),
      createKeyValueStore(`${name}-counts`, storeOptions),
    ]),
    storesAllEvents: true,
  }),

  dedupe: (graph) => ({
    ...createProcessorStep(graph, 'key order', dedupe, (name, storeOptions) => [
      createKeyValueStore(name, storeOptions),
    ]),
    storesAllEvents: true,
  }),

  // A restore keeps the order of writes and not that of reads.
  'LRU store': (graph) =>
    createProcessorStep(
      graph,
      'chance',
      accumulate,
      (name) => [Stores.keyValueStoreBuilder(Stores.lruMap(name, 2), ...SERDES)],
      true,
    ),

  'session store': (graph) => {
    const logic = createTimeRangeLogic(
      (store, key, timestamp) => store.findSessions(key, timestamp - RETENTION_MS, timestamp),
      (store, { key, value, timestamp }) => store.put({ key, start: timestamp - 10, end: timestamp }, value),
    )
    return createProcessorStep(graph, 'order', logic, (name, { inMemory }) => {
      const supplier = inMemory ? Stores.inMemorySessionStore : Stores.persistentSessionStore
      return [Stores.sessionStoreBuilder(supplier(name, RETENTION_MS), ...SERDES)]
    })
  },

  'versioned store': (graph) => {
    const logic = createTimeRangeLogic(
      (store, key, timestamp) => [store.get(key), store.get(key, timestamp - 30)].filter(Boolean),
      (store, { key, value, timestamp }) => store.put(key, value.sum % 5 === 0 ? null : value, timestamp),
    )
    return createProcessorStep(graph, 'order', logic, (name, { inMemory }) => {
      const supplier = inMemory ? Stores.inMemoryVersionedKeyValueStore : Stores.persistentVersionedKeyValueStore
      return [Stores.versionedKeyValueStoreBuilder(supplier(name, RETENTION_MS), ...SERDES)]
    })
  },

  /** Two streams, each with its own processor, write one store. */
  'shared store': (graph) => {
    const parents = [graph.pickStream(isStandard), graph.pickStream(isStandard)]
    const [callModes, storeOptions] = [[pickCallMode(graph), pickCallMode(graph)], pickStoreOptions(graph)]
    return {
      options: { first: describeCallMode(callModes[0]!), second: describeCallMode(callModes[1]!), ...storeOptions },
      parents,
      preservedParents: parents,
      storesAllEvents: true,
      shape: graph.createStandardShape('stream'),
      dependsOn: 'order',
      build(buildContext, ...streams: Stream[]) {
        const store = buildContext.hooks.wrapStore(createKeyValueStore(buildContext.name, storeOptions))
        const [first, second] = streams.map((stream, index) =>
          stream.processValues(createSupplier(buildContext, callModes[index]!, accumulate), store),
        )
        return first!.merge(second!)
      },
    }
  },

  /** One stream accesses the same store before and after remote calls. */
  'store around calls': (graph) => {
    const parent = graph.pickStream(isPartitionedByKey)
    const [callModes, storeOptions] = [[pickCallMode(graph), pickCallMode(graph)], pickStoreOptions(graph)]
    return {
      options: { first: describeCallMode(callModes[0]!), second: describeCallMode(callModes[1]!), ...storeOptions },
      parents: [parent],
      preservedParents: [parent],
      storesAllEvents: true,
      shape: parent.shape,
      dependsOn: 'key order',
      build(buildContext, stream: Stream) {
        const store = buildContext.hooks.wrapStore(createKeyValueStore(buildContext.name, storeOptions))
        const before: Stream = stream.processValues(createSupplier(buildContext, callModes[0]!, accumulate), store)
        return addRemoteCalls(before, buildContext, 4, () => {}).processValues(
          createSupplier(buildContext, callModes[1]!, accumulate),
          store,
        )
      },
    }
  },

  'read-only store look-up': (graph) => {
    const [stream, store] = [graph.pickStream(isStandard), graph.find('readOnly', () => true, ['read-only store'])]
    const callMode = pickCallMode(graph)
    const logic: Logic = (record, context) => {
      const row = context.getStateStore<KeyValueStore<string, Event>>(store.name).get(record.key)
      return () => context.forward(record.withValue(applyState(record.value, row)))
    }
    return {
      options: { ...callMode },
      parents: [stream, store],
      preservedParents: [stream],
      shape: stream.shape,
      dependsOn: 'order',
      build(buildContext, flow: Stream) {
        buildContext.afterBuild((topology) => topology.connectProcessorAndStateStores(buildContext.name, store.name))
        return flow.processValues(createSupplier(buildContext, callMode, logic)).named(buildContext.name)
      },
    }
  },
}

/** A separate sub-topology, one of whose tasks cannot commit while `isStuck()` is true. */
export const createStuckTask: Operator = (graph) => {
  const topic = `in-${graph.name}`
  const rejectedBy = graph.random.pick(['client', 'broker'])
  const padding = 'x'.repeat(rejectedBy === 'client' ? 1_000_000 : 5000)
  return {
    topics: [topic],
    options: { rejectedBy },
    parents: [],
    shape: graph.createStandardShape('end'),
    dependsOn: 'key order',
    build(buildContext) {
      const { name, builder, hooks } = buildContext
      const store = createKeyValueStore(name, { inMemory: false, uncached: false }).withLoggingEnabled({
        'max.message.bytes': 4000,
      })
      const logic: Logic = (record, context) => () => {
        const isTooLarge = record.key === 'k0' && hooks.isStuck()
        context.getStateStore(store).put(record.key, isTooLarge ? padding : record.value)
        context.forward(record)
      }
      const callMode = { async: false, concurrent: false, throws: false }
      return builder.stream(topic, ...SERDES).processValues(createSupplier(buildContext, callMode, logic), store)
    },
  }
}
