import type { Deserializer, Serde, Serializer } from '#common'
import type {
  KeyValueStore,
  SessionStore,
  SessionStoreWithHeaders,
  StateStore,
  StoreBuilder,
  StoreDescription,
  TimerStore,
  TimestampedKeyValueStore,
  TimestampedKeyValueStoreWithHeaders,
  TimestampedWindowStore,
  TimestampedWindowStoreWithHeaders,
  Topology,
  VersionedKeyValueStore,
  WindowStore,
} from '#core'
import { findTopicSerdes, type StorePlan } from '#core/internal'
import { checkMs, TestkitError } from '../errors.ts'
import type { DrivenTask } from './driven-task.ts'
import { DriverSession, type RestartOptions, type TestDriverConfig } from './driver-session.ts'
import { getStorePlans } from './instance.ts'
import { adaptStoreFormat, canAdaptFormat } from './store-facade.ts'
import { type InputTimeOptions, InputTopic, type TestInputTopic } from './test-input-topic.ts'
import { OutputTopic, type TestOutputTopic } from './test-output-topic.ts'

/** The counters of one node, summed over all its tasks and restarts. */
export interface TestNodeMetrics {
  readonly processed: number
  /** The number of failures that reached an error handler. */
  readonly failed: number
  /** The number of dropped records, by reason. */
  readonly dropped: Readonly<Record<string, number>>
  /** The number of records for which a join found no match. Present only for a join. */
  readonly joinMisses?: number
}

/** The topology's counters since the driver was created. */
export interface TestDriverMetrics {
  /** The number of records that any node dropped, for any reason. */
  readonly droppedRecords: number
  /** The counters of each node, by node name. */
  readonly nodes: Readonly<Record<string, TestNodeMetrics>>
}

/**
 * Runs a topology without a broker. It uses the same task code as production, with one task for each sub-topology and
 * partition. The driver processes each record, runs any due punctuators and commits before it takes the next. A
 * synchronous topology needs no `await`.
 *
 * @example
 * ```ts
 * import assert from 'node:assert/strict'
 * import type { Topology } from 'millrace'
 * import { Serdes } from 'millrace/serdes'
 * import { TopologyTestDriver } from 'millrace/testkit'
 *
 * declare const topology: Topology
 *
 * using driver = new TopologyTestDriver(topology)
 * const payments = driver.createInputTopic('payments', Serdes.string, Serdes.long)
 * const totals = driver.createOutputTopic('totals', Serdes.string, Serdes.long)
 * payments.pipeInput('ann', 5)
 * payments.pipeInput('ann', 7)
 * assert.deepEqual(totals.readValuesToList(), [5, 12])
 * ```
 */
export class TopologyTestDriver implements Disposable, AsyncDisposable {
  private readonly session: DriverSession
  private readonly abortController = new AbortController()

  /**
   * Starts the tasks of `topology`.
   *
   * @param config Any application setting except `clock`, and the driver's own settings. `applicationId` defaults to
   * `app`, and `logLevel` to `silent`.
   */
  constructor(topology: Topology, config: TestDriverConfig = {}) {
    this.session = new DriverSession(topology, config)
  }

  /**
   * Creates a handle for sending records to a topic. If you omit the serializers, they come from the config's `serdes`.
   * If the topic is a new match of a source's pattern, the driver restarts and keeps its local state. To avoid the
   * restart, list the topic in `partitions`.
   *
   * @param time Supplies the timestamps of records that have none.
   * @throws TestkitError `MISSING_SERDE` if neither the arguments nor `serdes` supply a serializer.
   */
  createInputTopic<K = any, V = any>(
    topic: string,
    keySerializer: Serializer<K> = this.resolveSerde(topic, 'key'),
    valueSerializer: Serializer<V> = this.resolveSerde(topic, 'value'),
    time: InputTimeOptions = {},
  ): TestInputTopic<K, V> {
    const { session } = this
    const { signal } = this.abortController
    const preparing = [
      keySerializer.prepare?.({ topic, isKey: true, signal }),
      valueSerializer.prepare?.({ topic, isKey: false, signal }),
    ]
    session.openInput(topic, preparing.some(Boolean) ? Promise.all(preparing) : undefined)
    return new InputTopic({
      topic,
      keySerializer,
      valueSerializer,
      time,
      wallClockMs: session.context.config.clock.now(),
      pipe: (serialize) => session.pipe(topic, serialize),
    })
  }

  /**
   * Creates a handle for reading any topic that the topology writes: a sink's topic, a changelog, a repartition topic
   * or the dead-letter topic. If you omit the deserializers, they come from the config's `serdes`.
   */
  createOutputTopic<K = any, V = any>(
    topic: string,
    keyDeserializer: Deserializer<K> = this.resolveSerde(topic, 'key'),
    valueDeserializer: Deserializer<V> = this.resolveSerde(topic, 'value'),
  ): TestOutputTopic<K, V> {
    const { scheduler, context } = this.session
    return new OutputTopic({
      topic,
      keyDeserializer,
      valueDeserializer,
      getQueue: () => {
        scheduler.assertSettled()
        return context.logs.getUnreadRecords(topic)
      },
    })
  }

  /**
   * Returns the key and value serdes that the topology uses for a topic. Where it has only a serializer or only a
   * deserializer, the result is a UTF-8 serde, which writes any value other than a string as JSON.
   *
   * @throws TestkitError `INVALID_ARGUMENT` if no source or sink uses `topic`.
   * @example
   * ```ts
   * import type { TopologyTestDriver } from 'millrace/testkit'
   *
   * declare const driver: TopologyTestDriver
   *
   * const payments = driver.createInputTopic('payments', ...driver.getSerdes('payments'))
   * ```
   */
  getSerdes<K = any, V = any>(topic: string): [key: Serde<K>, value: Serde<V>] {
    const serdes = findTopicSerdes(this.session.instance.topics.plan, topic)
    if (serdes) return serdes
    throw new TestkitError('INVALID_ARGUMENT', 'No source or sink uses this topic.', { topic })
  }

  /**
   * Advances the wall clock, which otherwise stands still. Calls time out, wall-clock punctuators fire, store entries
   * expire, and the tasks commit. An input that has had no record for `inputIdleMs` becomes idle.
   */
  advanceWallClockTime(durationMs: number): void | Promise<void> {
    return this.session.advanceWallClock(checkMs('durationMs', durationMs))
  }

  /**
   * Closes the processors and starts new ones on the same topics, offsets and changelogs. After a failure, this
   * simulates a crash, so uncommitted records are processed again. You must fetch stores again afterwards. Test topics
   * and the views from `store` remain valid.
   */
  restart(options: RestartOptions = {}): void | Promise<void> {
    return this.session.restart(options)
  }

  /** Resolves when all pending work is done, such as asynchronous `init` calls. It rejects if that work fails. */
  async idle(): Promise<void> {
    await this.session.scheduler.submit()
  }

  /**
   * Resolves when the topology is only waiting for calls in flight. You can then read output and stores, until you next
   * give the driver work.
   */
  runUntilBlocked(): Promise<void> {
    return this.session.scheduler.runUntilBlocked()
  }

  /** Returns the names of the topics that the topology has written to. */
  producedTopicNames(): Set<string> {
    this.session.scheduler.assertSettled()
    return new Set(this.session.context.logs.produced)
  }

  metrics(): TestDriverMetrics {
    this.session.scheduler.assertSettled()
    let droppedRecords = 0
    const nodes = Array.from(this.session.context.counters, ([name, { dropped, processingTimeMs: _, ...counts }]) => {
      for (const count of dropped.values()) droppedRecords += count
      return [name, { ...counts, dropped: Object.fromEntries(dropped) }] as const
    })
    return { droppedRecords, nodes: Object.fromEntries(nodes) }
  }

  /**
   * Returns a store as its processors see it, so that you can read or populate it. If the store has several partitions,
   * you must pass `partition`. Pass the builder to get a typed store.
   */
  getStateStore<S extends StateStore>(store: StoreBuilder<S> | string, partition?: number): S {
    const { name } = this.getStorePlan(store)
    const tasks = this.getTasksWithStore(name)
    const task = partition === undefined && tasks.length === 1 ? tasks[0] : tasks[partition ?? -1]
    if (task) return task.createStoreView(name) as S
    throw new TestkitError(
      'INVALID_ARGUMENT',
      `Name one of the store's partitions, 0 to ${tasks.length - 1}, or read them all through driver.store().`,
      { store: name, partition },
    )
  }

  /** Returns every store of one partition, by name. Global stores have only partition 0. */
  getAllStateStores(partition?: number): Map<string, StateStore> {
    const names = getStorePlans(this.session.instance.topics.plan).map(({ name }) => name)
    const hostedNames = names.filter((name) => this.getTasksWithStore(name).length > (partition ?? 0))
    return new Map(hostedNames.map((name) => [name, this.getStateStore(name, partition)]))
  }

  /**
   * Returns a read-only view of all partitions of a store, like `KafkaStreams.store`. The view stays valid after a
   * restart.
   */
  store<Q = any>(store: StoreBuilder<any, Q> | string): Q {
    const { name, builder } = this.getStorePlan(store)
    return builder.queryView(() => this.getTasksWithStore(name).map((task) => task.createStoreView(name))) as Q
  }

  /**
   * Returns a key-value store with plain values. If the store also keeps timestamps or headers, they are hidden, as
   * they are by `getWindowStore` and `getSessionStore`.
   */
  getKeyValueStore<K = any, V = any>(name: string, partition?: number): KeyValueStore<K, V> {
    return this.getTypedStore(name, partition, 'keyValue', 'plain')
  }

  getTimestampedKeyValueStore<K = any, V = any>(name: string, partition?: number): TimestampedKeyValueStore<K, V> {
    return this.getTypedStore(name, partition, 'keyValue', 'timestamped')
  }

  getTimestampedKeyValueStoreWithHeaders<K = any, V = any>(
    name: string,
    partition?: number,
  ): TimestampedKeyValueStoreWithHeaders<K, V> {
    return this.getTypedStore(name, partition, 'keyValue', 'headers')
  }

  getVersionedKeyValueStore<K = any, V = any>(name: string, partition?: number): VersionedKeyValueStore<K, V> {
    return this.getTypedStore(name, partition, 'versioned')
  }

  getWindowStore<K = any, V = any>(name: string, partition?: number): WindowStore<K, V> {
    return this.getTypedStore(name, partition, 'window', 'plain')
  }

  getTimestampedWindowStore<K = any, V = any>(name: string, partition?: number): TimestampedWindowStore<K, V> {
    return this.getTypedStore(name, partition, 'window', 'timestamped')
  }

  getTimestampedWindowStoreWithHeaders<K = any, V = any>(
    name: string,
    partition?: number,
  ): TimestampedWindowStoreWithHeaders<K, V> {
    return this.getTypedStore(name, partition, 'window', 'headers')
  }

  getSessionStore<K = any, V = any>(name: string, partition?: number): SessionStore<K, V> {
    return this.getTypedStore(name, partition, 'session', 'plain')
  }

  getSessionStoreWithHeaders<K = any, V = any>(name: string, partition?: number): SessionStoreWithHeaders<K, V> {
    return this.getTypedStore(name, partition, 'session', 'headers')
  }

  getTimerStore<K = any>(name: string, partition?: number): TimerStore<K> {
    return this.getTypedStore(name, partition, 'timer')
  }

  /** Closes the processors, aborts calls in flight and deletes all state. You can still read the output afterwards. */
  close(): void | Promise<void> {
    this.abortController.abort()
    return this.session.close()
  }

  [Symbol.dispose](): void {
    if (this.close() === undefined) return
    throw new TestkitError(
      'DRIVER_BUSY',
      "A processor's close is asynchronous, so declare the driver with await using.",
    )
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close()
  }

  private resolveSerde(topic: string, component: 'key' | 'value'): Serde<any> {
    const serde = this.session.context.config.userConfig.serdes?.forTopic(topic)[component]
    if (serde) return serde
    const message = `The topic has no ${component} serde. Pass one, or bind one in the config's serdes.`
    throw new TestkitError('MISSING_SERDE', message, { topic })
  }

  private getStorePlan(store: StoreBuilder<any, any> | string): StorePlan {
    const name = typeof store === 'string' ? store : store.name
    const plans = getStorePlans(this.session.instance.topics.plan)
    const plan = plans.find((candidatePlan) => candidatePlan.name === name)
    if (plan) return plan
    const names = plans.map((candidatePlan) => candidatePlan.name).join(', ') || 'none'
    const message = `No processor is connected to a store of this name. The stores are: ${names}.`
    throw new TestkitError('INVALID_ARGUMENT', message, { store: name })
  }

  private getTasksWithStore(store: string): DrivenTask[] {
    this.session.assertOpen()
    this.session.scheduler.assertSettled()
    return this.session.instance.tasks.filter((task) => task.stores.has(store))
  }

  private getTypedStore<S>(
    name: string,
    partition: number | undefined,
    kind: string,
    valueFormat?: StoreDescription['values'],
  ): S {
    const actual = this.getStorePlan(name).description
    const requestedFormat = valueFormat ?? actual.values
    if (actual.kind !== kind || !canAdaptFormat(actual.values, requestedFormat)) {
      const message = `It is a ${actual.kind} store with ${actual.values} values. Use the matching getter, or getStateStore.`
      throw new TestkitError('INVALID_ARGUMENT', message, { store: name })
    }
    return adaptStoreFormat(this.getStateStore(name, partition), actual.values, requestedFormat) as S
  }
}
