import type { FailedProduction, Serializer, StreamPartitioner } from '#common'
import {
  cloneBytes,
  getFastPath,
  getTopicNameError,
  MillraceError,
  partitionForKey,
  RecordHeaders,
  ScratchBuffer,
  StreamsError,
  type WriteInto,
} from '#common'
import { isKafkaError } from '#kafka'
import type { SinkPlan } from '../../topology/plan/plan-types.ts'
import { type FailureSite, onProcessingError, onProductionError } from '../failures.ts'
import { HeaderChanges } from '../header-changes.ts'
import { getErrorLocation, getRecordMetadata, type Origin } from '../origin.ts'
import { runAll, type TaskScope } from '../scope.ts'
import { type AnyRecord, TaskNode } from './node.ts'
import { checkPartitions } from './partitions.ts'

// A record is sent before the next is serialized, so all sinks can share these.
const keyBuffer = new ScratchBuffer()
const valueBuffer = new ScratchBuffer()

/** Serializes the keys, or the values, of one topic. It is also the context that the serializer gets. */
class FieldWriter extends HeaderChanges {
  readonly topic: string
  readonly isKey: boolean
  readonly inRepartition: boolean
  headers: RecordHeaders = RecordHeaders.empty
  private readonly serializer: Serializer<unknown>
  private readonly fastPath: WriteInto<unknown> | undefined

  constructor(serializer: Serializer<unknown>, topic: string, isKey: boolean, inRepartition: boolean) {
    super()
    this.inRepartition = inRepartition
    this.serializer = serializer
    this.fastPath = getFastPath(serializer)
    this.topic = topic
    this.isKey = isKey
  }

  prepare(signal: AbortSignal): void | Promise<void> {
    return this.serializer.prepare?.({ topic: this.topic, isKey: this.isKey, signal })
  }

  /** The bytes are valid until the next record. */
  write(value: unknown, headers: RecordHeaders): Uint8Array | null {
    this.clearChanges()
    if (value === null || value === undefined) return null
    this.headers = headers
    if (this.fastPath !== undefined) return this.fastPath(value, this.isKey ? keyBuffer : valueBuffer, this)
    const bytes = this.serializer.serialize(value, this)
    if (bytes === null || ArrayBuffer.isView(bytes)) return bytes
    throw new StreamsError(
      'PRODUCTION_FAILED',
      `The ${this.isKey ? 'key' : 'value'} serializer returned ${typeof bytes}, not bytes.`,
    )
  }
}

/** The serializers of one topic. */
export interface Route {
  readonly topic: string
  readonly key: FieldWriter
  readonly value: FieldWriter
}

/** Serializes, partitions and sends records. The node is blocked during the metadata lookup of a new topic. */
export class SinkNode extends TaskNode {
  private readonly plan: SinkPlan
  private readonly partitioner: StreamPartitioner | undefined
  private readonly routes = new Map<string, Route>()
  private fixedRoute: Route | undefined

  constructor(plan: SinkPlan, scope: TaskScope) {
    super(plan.name, scope)
    this.plan = plan
    this.partitioner = plan.partitioner ?? (plan.internal ? undefined : scope.options.config.userConfig.partitioner)
  }

  /** Prepares the route of a fixed topic. Returns a promise only if that is asynchronous. */
  prepare(): Promise<unknown> | undefined {
    return typeof this.plan.topic === 'string' ? this.addRoute(this.plan.topic) : undefined
  }

  protected handle(record: AnyRecord, origin: Origin): void {
    this.counters.processed++
    if (this.fixedRoute) this.write(this.fixedRoute, record, origin)
    else this.routeRecord(record, origin)
  }

  protected addRoute(topic: string): Promise<unknown> | undefined {
    const { key, value } = this.plan.getSerializers(topic)
    const { internal } = this.plan
    const route = {
      topic,
      key: new FieldWriter(key, topic, true, internal),
      value: new FieldWriter(value, topic, false, internal),
    }
    this.routes.set(topic, route)
    if (topic === this.plan.topic) this.fixedRoute = route
    const { signal, options } = this.scope
    return runAll([
      () => route.key.prepare(signal),
      () => route.value.prepare(signal),
      () => options.output.partitionCount(topic),
    ])
  }

  private routeRecord(record: AnyRecord, origin: Origin): void {
    const { scope } = this
    const topic = this.extractTopic(record, origin)
    if (topic === undefined) return
    const fail = (cause: unknown): never => {
      const code = cause instanceof MillraceError ? cause.code : 'PRODUCTION_FAILED'
      const details = { ...getErrorLocation(scope.name, this.name, origin), cause }
      throw scope.fail(
        new StreamsError(code, `Cannot write to "${topic}": ${scope.options.config.formatUserError(cause)}`, details),
      )
    }
    let pending: Promise<unknown> | undefined
    try {
      pending = this.routes.has(topic) ? undefined : this.addRoute(topic)
    } catch (error) {
      fail(error)
    }
    if (!pending) {
      this.write(this.routes.get(topic)!, record, origin)
      return
    }
    const suspendedOrigin = this.suspend(origin)
    scope.track(pending, this.name, suspendedOrigin, {
      resolved: () => {
        this.write(this.routes.get(topic)!, record, suspendedOrigin)
        this.endSuspended(suspendedOrigin)
      },
      rejected: (error) => (isKafkaError(error, 'retriable') ? scope.fail(error) : fail(error)),
      timedOut: fail,
    })
  }

  private extractTopic(record: AnyRecord, origin: Origin): string | undefined {
    try {
      const { topic: extractor } = this.plan
      const topic: unknown = typeof extractor === 'string' ? extractor : extractor(record, getRecordMetadata(origin))
      if (typeof topic === 'string' && (this.routes.has(topic) || !getTopicNameError(topic))) return topic
      const actual = typeof topic === 'string' ? 'an illegal name' : String(topic === null ? topic : typeof topic)
      throw new StreamsError(
        'INVALID_TOPIC',
        `The topic extractor of sink "${this.name}" returned ${actual}. ` +
          "A topic's name has up to 249 letters, digits, dots, underscores and hyphens.",
      )
    } catch (error) {
      onProcessingError(this.scope, error, this.createFailureSite(record, origin), record)
      return undefined
    }
  }

  private write(route: Route, record: AnyRecord, origin: Origin): void {
    let key: Uint8Array | null
    let value: Uint8Array | null
    try {
      key = route.key.write(record.key, record.headers)
      value = route.value.write(record.value, record.headers)
    } catch (error) {
      const failed = { topic: route.topic, stage: 'serialize', key: record.key, value: record.value } as const
      this.handleProductionError(error, failed, record, origin)
      return
    }
    const partitionCount = this.scope.options.output.partitionCount(route.topic) as number
    const partitions = this.partitioner && this.selectPartitions(route.topic, partitionCount, record, origin)
    if (partitions === undefined) {
      this.send(route, key === null ? -1 : partitionForKey(key, partitionCount), key, value, record, origin)
    } else {
      for (const partition of partitions) this.send(route, partition, key, value, record, origin)
    }
  }

  private selectPartitions(
    topic: string,
    partitionCount: number,
    record: AnyRecord,
    origin: Origin,
  ): Iterable<number> | undefined {
    try {
      const result = this.partitioner!(topic, record.key ?? null, record.value ?? null, partitionCount)
      if (result === undefined || result === null) return undefined
      const partitions = checkPartitions(result, topic, partitionCount)
      if (partitions.length === 0) this.scope.countDrop(this.name, 'partitioner', origin)
      return partitions
    } catch (error) {
      onProcessingError(this.scope, error, this.createFailureSite(record, origin), record)
      return []
    }
  }

  protected send(
    route: Route,
    partition: number,
    key: Uint8Array | null,
    value: Uint8Array | null,
    record: AnyRecord,
    origin: Origin,
  ): void {
    const { scope } = this
    scope.markProgress()
    const { topic } = route
    try {
      const headers = route.value.applyChanges(route.key.applyChanges(record.headers))
      if (origin.rollbackScope === undefined)
        scope.options.output.send(topic, partition, key, value, record.timestamp, headers, this.plan.internal)
      else
        this.sendOnKeep(topic, partition, key && cloneBytes(key), value && cloneBytes(value), headers, record, origin)
    } catch (error) {
      this.handleSendError(error, topic, key, value, record, origin)
    }
  }

  /** Sends the record once no rollback can discard it. Throws now if the output would reject it. */
  private sendOnKeep(
    topic: string,
    partition: number,
    key: Uint8Array | null,
    value: Uint8Array | null,
    headers: RecordHeaders,
    record: AnyRecord,
    origin: Origin,
  ): void {
    const { output } = this.scope.options
    output.check?.(topic, partition, key, value, record.timestamp, headers, this.plan.internal)
    origin.rollbackScope!.onKeep(() => {
      try {
        output.send(topic, partition, key, value, record.timestamp, headers, this.plan.internal)
      } catch (error) {
        this.handleSendError(error, topic, key, value, record, origin)
      }
    })
  }

  private handleSendError(
    error: unknown,
    topic: string,
    key: Uint8Array | null,
    value: Uint8Array | null,
    record: AnyRecord,
    origin: Origin,
  ): void {
    if (!isKafkaError(error, 'record')) throw this.scope.fail(error)
    this.handleProductionError(
      error,
      { topic, stage: 'send', key: key && cloneBytes(key), value: value && cloneBytes(value) },
      record,
      origin,
    )
  }

  private handleProductionError(error: unknown, failed: FailedProduction, record: AnyRecord, origin: Origin): void {
    onProductionError(this.scope, error, this.createFailureSite(record, origin), failed)
  }

  private createFailureSite({ timestamp, headers }: AnyRecord, origin: Origin): FailureSite {
    return { node: this.name, origin, timestamp, headers }
  }
}
