import { setTimeout as delay, setImmediate as yieldToEventLoop } from 'node:timers/promises'
import { getErrorMessage, getTopicNameError, RecordHeaders } from '#common'
import type { InputView } from '#console'
import { KafkaStreams, type StreamsConfig } from '#core'
import { findTopicSerdes, findTopicSource, planTopology, type TopologyPlan, TRACER } from '#core/internal'
import { InProcessCluster } from '#testkit'
import { createUsageError } from '../errors.ts'
import type { Application } from '../input/module.ts'
import { getTopicNames } from '../records/topic-decoders.ts'
import { serializeJsonData } from '../stores/field-codec.ts'
import { formatSuggestion, quoteName } from '../text-format.ts'
import { InterruptibleClock, SteppedClock } from './clock.ts'
import { formatRecord } from './format-data.ts'
import { formatRecordForm, type RecordStep, type Step, type TopicSerdes } from './steps.ts'
import { TraceRecorder } from './trace-recorder.ts'

// The cluster answers a request in one iteration of the event loop. A commit or a sample takes several requests.
const IDLE_ITERATION_COUNT = 40
const ITERATIONS_PER_TIMER_FIRING = 4
// A paused task can wait for a service indefinitely.
const STALL_TIMEOUT_MS = 30_000
// Each read and each write of a record counts.
const MAX_PROGRESS_PER_STEP = 200_000
// Below the limit of 1 MiB, which includes the record's overhead.
const MAX_RECORD_BYTES = 1_000_000

/** The settings of one run. */
export interface RunOptions {
  readonly stateDir: string
  readonly startTimeMs: number
}

type EncodedRecord = {
  topic: string
  key: Buffer | null
  value: Buffer | null
  timestamp: number
  headers: RecordHeaders
}

/** Runs a topology with a tracer on an in-process cluster, one step at a time. */
export class Runner {
  readonly config: StreamsConfig
  readonly plan: TopologyPlan
  readonly streams: KafkaStreams
  readonly recorder: TraceRecorder
  readonly clock: SteppedClock
  readonly cluster: InProcessCluster
  /** The step with id `n` has the index `n - 1`. */
  readonly steps: Step[] = []
  failure: { readonly message: string; readonly stepId: number } | undefined
  private readonly clusterClock = new InterruptibleClock()
  private readonly topics = new Set<string>()
  private readonly serdesByTopic = new Map<string, Promise<TopicSerdes>>()
  /** The first step since the topology last settled. */
  private batchStartId = 0
  /** Whether the topology reads what it writes. The order of those reads then depends on how records are batched. */
  private readonly hasFeedback: boolean

  constructor({ topology, config }: Application, { stateDir, startTimeMs }: RunOptions) {
    this.clock = new SteppedClock(startTimeMs)
    this.cluster = new InProcessCluster({ clock: this.clusterClock })
    this.config = {
      ...config,
      applicationId: config.applicationId ?? 'dev',
      logLevel: config.logLevel ?? 'warn',
      trustFutureTimestamps: config.trustFutureTimestamps ?? true,
      // A failure must not abort the results of the records before it.
      processingGuarantee: 'at_least_once',
      commitIntervalMs: 0,
      stateDir,
      ports: this.cluster.connect(),
      clock: this.clock,
      applicationServer: undefined,
      groupInstanceId: undefined,
      numStandbyReplicas: undefined,
    }
    this.plan = planTopology(topology, { applicationId: this.config.applicationId, serdes: config.serdes })
    this.recorder = new TraceRecorder(this.plan, (topic) => this.createTopic(topic))
    this.streams = new KafkaStreams(topology, { ...this.config, [TRACER]: this.recorder } as StreamsConfig)
    this.streams.closed.catch((error) => this.fail(error))
    this.hasFeedback = this.plan.subtopologies
      .flatMap(({ nodes }) => nodes.filter((node) => node.kind === 'sink'))
      .some(({ topic }) => typeof topic !== 'string' || findTopicSource(this.plan, topic))
  }

  /** Starts the topology. A pattern source reads only the topics that exist by then, so `steps` must name them. */
  async start(steps: readonly Step[]): Promise<void> {
    const sentTopics = steps.flatMap((step) =>
      'topic' in step && findTopicSource(this.plan, step.topic) ? step.topic : [],
    )
    for (const topic of [getTopicNames(this.plan), sentTopics, this.config.deadLetterTopic ?? []].flat())
      this.createTopic(topic)
    this.clock.resume()
    await this.streams.start()
    while (this.streams.state() !== 'RUNNING' && !this.failure) await delay(1)
    await this.waitUntilSettled()
  }

  fail(error: unknown): void {
    const stepId = this.recorder.steps.findLast(({ view }) => view.hasError)?.view.id ?? 0
    // With calls in flight, the failing record may be older than the current one.
    const isCurrentBatch = stepId >= this.batchStartId
    this.failure ??= { message: getErrorMessage(error), stepId: isCurrentBatch ? stepId : this.recorder.currentStepId }
  }

  hasTopic(topic: string): boolean {
    return this.topics.has(topic)
  }

  listInputs(): InputView[] {
    const { subtopologies, globalStores } = this.plan
    const sources = [...subtopologies.flatMap(({ sources }) => sources), ...globalStores.map(({ source }) => source)]
    return sources.flatMap(({ topics, internal }): InputView[] => {
      if (internal) return []
      if (topics instanceof RegExp)
        return [
          {
            name: topics.source.replace(/^\^\(\?:(.*)\)\$$/, '$1'),
            isPattern: true,
            keySerde: undefined,
            valueSerde: undefined,
          },
        ]
      return topics.map((name) => {
        const [keySerde, valueSerde] = findTopicSerdes(this.plan, name)!.map((serde) => serde.describe?.().name)
        const lastStep = this.steps.findLast((step): step is RecordStep => 'topic' in step && step.topic === name)
        return {
          name,
          isPattern: false,
          keySerde,
          valueSerde,
          lastRecord: lastStep && formatRecordForm(lastStep, findTopicSerdes(this.plan, name)!),
        }
      })
    })
  }

  /** Returns the prepared serdes of an input topic. Throws a usage error for any other topic. */
  getInputSerdes(topic: string): Promise<TopicSerdes> {
    if (getTopicNameError(topic) || findTopicSource(this.plan, topic)?.internal !== false) {
      const names = this.listInputs().map(({ name }) => name)
      const hint = formatSuggestion(topic, names) || ` It reads: ${names.join(', ')}.`
      throw createUsageError(`The topology has no input topic ${quoteName(topic)}.${hint}`)
    }
    return this.serdesByTopic.getOrInsertComputed(topic, async () => {
      const serdes = findTopicSerdes(this.plan, topic)!
      const signal = AbortSignal.timeout(STALL_TIMEOUT_MS)
      const preparing = Promise.all(
        serdes.map(async (serde, index) => serde.prepare?.({ topic, isKey: index === 0, signal })),
      )
      await preparing.catch((error) => {
        this.serdesByTopic.delete(topic)
        throw error
      })
      return serdes
    })
  }

  /** Serializes a record. Throws a usage error if the topology cannot take it. */
  async encodeRecord({ topic, timestamp = this.clock.now(), ...step }: RecordStep): Promise<EncodedRecord> {
    const [keySerde, valueSerde] = await this.getInputSerdes(topic)
    const headers = RecordHeaders.from(step.headers)
    const encode = (name: 'key' | 'value'): Buffer | null => {
      const [data, serde] = [step[name], name === 'key' ? keySerde : valueSerde]
      try {
        const isRaw = data === null || data instanceof Uint8Array
        const bytes = isRaw
          ? data
          : serializeJsonData(data, (value) => serde.serialize(value, { topic, isKey: name === 'key', headers }))
        return bytes && Buffer.from(bytes)
      } catch (error) {
        throw createUsageError(`The ${name} cannot be serialized for ${quoteName(topic)}: ${getErrorMessage(error)}`)
      }
    }
    const [key, value] = [encode('key'), encode('value')]
    const byteCount = (key?.length ?? 0) + (value?.length ?? 0) + Buffer.byteLength(step.headers.join())
    if (byteCount > MAX_RECORD_BYTES)
      throw createUsageError(`The record has ${byteCount} bytes. The limit is ${MAX_RECORD_BYTES}.`)
    return { topic, key, value, timestamp, headers }
  }

  /** Runs `steps` in order. After a failure of the topology, steps are only listed. */
  async runSteps(steps: readonly Step[]): Promise<void> {
    for (const [index, step] of steps.entries()) {
      this.steps.push(step)
      if (!('topic' in step)) await this.advanceClock(step.durationMs)
      else {
        await this.sendRecord(step)
        // One partition keeps the order of its records, so they need no wait between them.
        const nextTopic = (steps[index + 1] as Partial<RecordStep> | undefined)?.topic
        if (this.hasFeedback || nextTopic !== step.topic) await this.waitUntilSettled()
      }
    }
  }

  private async sendRecord(step: RecordStep): Promise<void> {
    const { topic, timestamp = this.clock.now() } = step
    const view = { topic, record: formatRecord({ ...step, timestamp, headers: RecordHeaders.from(step.headers) }) }
    const record = await this.encodeRecord(step).catch(getErrorMessage)
    const trace = this.recorder.addStep({ ...view, rejection: typeof record === 'string' ? record : undefined })
    if (typeof record === 'string' || this.failure) return
    this.recorder.expectRecord(record, trace)
    this.cluster.produce(topic, [record])
  }

  private async advanceClock(durationMs: number): Promise<void> {
    const trace = this.recorder.addStep({ durationMs })
    if (this.failure) return
    this.recorder.beginStep(trace)
    // Behind a repartition, a task is idle only up to its last sample, so that sample must precede the punctuators.
    for (const { upstream } of this.recorder.tasks.values()) if (upstream) upstream.tracksIdleTime = true
    this.clock.advanceMonotonicTime(durationMs)
    await this.waitUntilSettled()
    this.clock.wallClockMs += durationMs
    await this.waitUntilSettled()
  }

  private createTopic(topic: string): void {
    const { repartitions, subtopologies } = this.plan
    const changelogs = subtopologies.flatMap(({ stores }) => stores.filter(({ backing }) => backing === 'changelog'))
    if (this.topics.has(topic) || [...repartitions, ...changelogs].some((internal) => internal.topic === topic)) return
    this.topics.add(topic)
    this.cluster.createTopic(topic, { config: { 'retention.ms': '-1' } })
  }

  /** Waits until every record is processed and committed, and the watermarks have followed. */
  private async waitUntilSettled(): Promise<void> {
    const { recorder, clock } = this
    clock.resume()
    let progressCount = -1
    let progressAtMs = 0
    let committedOffsets = ''
    const maxProgressCount = recorder.progressCount + MAX_PROGRESS_PER_STEP
    for (let iterationCount = 0, idleCount = 0; idleCount < IDLE_ITERATION_COUNT && !this.failure; iterationCount++) {
      const tasks = [...recorder.tasks.values()]
      const hasCalls = tasks.some((task) => !task.isDrained || task.isWaitingForSerde)
      const hasWork =
        recorder.hasUnreadRecords || tasks.some((task) => task.hasProgressed || task.wakeAtMs <= clock.now())
      idleCount = hasCalls || hasWork || progressCount !== recorder.progressCount ? 0 : idleCount + 1
      if (progressCount !== recorder.progressCount)
        [progressCount, progressAtMs] = [recorder.progressCount, performance.now()]
      else if (performance.now() - progressAtMs > STALL_TIMEOUT_MS) return
      if (this.hasFeedback && progressCount > maxProgressCount) {
        this.fail(
          `One step read and wrote more than ${MAX_PROGRESS_PER_STEP} records. Check the topology for an endless loop.`,
        )
        await this.streams.close({ timeoutMs: 0 })
      }
      // The timers of calls in flight, such as their timeouts and retries, must run in real time.
      if (!hasCalls && iterationCount % ITERATIONS_PER_TIMER_FIRING === 0) {
        clock.fireTimers()
        this.clusterClock.fireTimers()
        // A watermark passes from task to task in the metadata of offsets, without any record.
        const previousOffsets = committedOffsets
        committedOffsets = JSON.stringify(this.cluster.committedOffsets(this.config.applicationId))
        if (committedOffsets !== previousOffsets) idleCount = 0
      }
      await (hasCalls ? delay(1) : yieldToEventLoop())
    }
    this.batchStartId = recorder.steps.length
    clock.stop()
  }
}
