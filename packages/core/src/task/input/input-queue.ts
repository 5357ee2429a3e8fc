import type { Deserializer, SerdeHookContext } from '#common'
import { monotonicNow, RecordHeaders, StreamRecord, StreamsError } from '#common'
import type { PartitionBatch, RawRecord } from '#kafka'
import { isValidTimestamp } from '../../api/timestamp-extractors.ts'
import type { SourcePlan } from '../../topology/plan/plan-types.ts'
import { unescapeRecord } from '../escape.ts'
import { logDrop, onDeserializationError } from '../failures.ts'
import { HeaderChanges } from '../header-changes.ts'
import type { AnyRecord, Children } from '../nodes/node.ts'
import type { NodeCounters, TaskInput } from '../options.ts'
import { LATEST } from '../order/position.ts'
import { getErrorLocation, type Origin } from '../origin.ts'
import type { TaskScope } from '../scope.ts'
import { type InputTime, MAX_CONFIRMATION_AGE_MS } from '../time/input-time.ts'
import { InputWatermark } from '../time/upstream-watermarks.ts'
import type { AncestorBarrier } from './ancestor-barrier.ts'
import { EventTimeResolver } from './event-time-resolver.ts'
import { KeyPartitionCheck } from './key-partition-check.ts'
import { RecordBuffer } from './record-buffer.ts'

/** Whether a record of a repartition topic is a time mark of Millrace 0.2.0, which is not passed to the topology. */
function isTimeMark({ key, value, headers }: RawRecord): boolean {
  return value === null && key === null && headers?.lastHeader('__millrace.time-mark') !== undefined
}

/** Deserializes the keys, or the values, of one topic. It is also the context that the deserializer and its hook get. */
class FieldReader extends HeaderChanges implements SerdeHookContext {
  readonly topic: string
  readonly isKey: boolean
  readonly signal: AbortSignal
  headers: RecordHeaders = RecordHeaders.empty
  private readonly deserializer: Deserializer<unknown>

  constructor(deserializer: Deserializer<unknown>, topic: string, isKey: boolean, signal: AbortSignal) {
    super()
    this.deserializer = deserializer
    this.topic = topic
    this.isKey = isKey
    this.signal = signal
  }

  ready(bytes: Buffer | null, { headers }: RawRecord): Promise<void> | undefined {
    this.headers = headers ?? RecordHeaders.empty
    return bytes === null ? undefined : this.deserializer.ready?.(bytes, this)
  }

  read(bytes: Buffer | null, headers: RecordHeaders): unknown {
    this.clearChanges()
    if (bytes === null) return null
    this.headers = headers
    return this.deserializer.deserialize(bytes, this) ?? null
  }
}

/** The buffered records of one input partition. Only the first is deserialized. */
export class InputQueue {
  readonly topic: string
  readonly partition: number
  readonly source: SourcePlan
  readonly keyChecks: readonly KeyPartitionCheck[]
  readonly children: Children
  /** The first record, once `fillHead` has deserialized it. */
  head: AnyRecord | undefined
  /** The event time that `head` advances the task to. It is lower than the timestamp of a record from the future. */
  headTimeMs = -1
  /** The index among the task's inputs. */
  readonly index: number
  /** Undefined unless the input is a repartition topic. */
  readonly watermark: InputWatermark | undefined
  /** Undefined unless the partition was added to its topic. `Inputs` sets it. */
  barrier: AncestorBarrier | undefined
  /** For an input without a watermark, the event time of its unread records, or Infinity. `Inputs` maintains it. */
  unreadTimeMs = -1
  /** It is 0 unless the task loads a global store. */
  readonly loadEndOffset: number
  /** The fetch position. */
  position: number
  partitionTimeMs: number
  /** The lag beyond what is buffered; undefined while unknown. */
  lag: number | undefined
  takenRecords = 0
  /** Whether a serde's `ready` hook is pending for the first record. */
  waitingForSerde = false
  private emptySinceMs: number | undefined
  readonly counters: NodeCounters
  private readyOffset = -1
  private readonly records = new RecordBuffer()
  private readonly scope: TaskScope
  private readonly key: FieldReader
  private readonly value: FieldReader
  private readonly hasHooks: boolean
  private readonly eventTimeResolver: EventTimeResolver
  private lastDataMs: number

  constructor(input: TaskInput, index: number, partitionTimeMs: number, children: Children, scope: TaskScope) {
    const { source, topic } = input
    const { key, value } = source.getDeserializers(topic)
    this.topic = topic
    this.partition = input.partition
    this.index = index
    this.children = children
    this.counters = scope.getCounters(source.name)
    this.partitionTimeMs = partitionTimeMs
    this.position = input.offset
    this.loadEndOffset = input.loadEndOffset ?? 0
    this.source = source
    this.keyChecks = (source.joinedRepartitions ?? []).map((joined) => new KeyPartitionCheck(joined, input, scope))
    this.scope = scope
    this.key = new FieldReader(key, topic, true, scope.signal)
    this.value = new FieldReader(value, topic, false, scope.signal)
    this.hasHooks = key.ready !== undefined || value.ready !== undefined
    this.eventTimeResolver = new EventTimeResolver(source, scope)
    this.watermark = source.internal ? new InputWatermark(this) : undefined
    this.lastDataMs = monotonicNow(scope.options.config.clock)
  }

  get length(): number {
    return this.records.length
  }

  get bufferedBytes(): number {
    return this.records.bytes
  }

  /** The offset to commit: that of the first buffered record, else the fetch position after any trailing markers. */
  get nextOffset(): number {
    return this.records.first?.offset ?? this.position
  }

  /** The monotonic time at which the input was last confirmed empty, or -Infinity while it has records or lag. */
  get knownEmptyAtMs(): number {
    const { endConfirmedAtMs, config } = this.scope.options
    const confirmedMs = this.watermark?.caughtUpAt.startedAtMs ?? endConfirmedAtMs?.(this) ?? monotonicNow(config.clock)
    return this.length === 0 && this.lag === 0 ? confirmedMs : Number.NEGATIVE_INFINITY
  }

  get closingLimitMs(): number {
    return this.watermark === undefined ? this.unreadTimeMs : this.watermark.timeMs
  }

  get inputTime(): InputTime {
    if (this.watermark) return this.watermark.getInputTime(monotonicNow(this.scope.options.config.clock))
    const timeMs = this.partitionTimeMs
    const isEmpty = this.length === 0 && this.lag === 0
    return { timeMs, maxTimeMs: timeMs, isIdle: isEmpty && this.isIdle(), emptyPartition: isEmpty ? this : undefined }
  }

  /** Buffers a batch, and returns whether it counts as activity. */
  add({ records, position, lag }: PartitionBatch): boolean {
    const hasData = records.length > 0
    const wasBusy = hasData || this.lag !== 0
    this.records.add(this.source.internal ? records.map(unescapeRecord) : records)
    if (hasData) this.lastDataMs = monotonicNow(this.scope.options.config.clock)
    if (hasData || lag !== 0) this.emptySinceMs = undefined
    if (position > this.position) this.scope.markProgress()
    this.position = Math.max(this.position, position)
    this.lag = lag
    return wasBusy
  }

  /** Deserializes up to the first record that is not dropped. */
  fillHead(): void {
    while (this.head === undefined && this.records.length > 0 && !this.waitingForSerde) {
      const raw = this.records.first!
      if (this.hasHooks && this.mustWait(raw)) return
      if (this.watermark === undefined || !isTimeMark(raw))
        this.head = --this.scope.sampler.countdown > 0 ? this.decode(raw) : this.decodeSampled(raw)
      if (this.head === undefined) this.removeFirst()
      else this.headTimeMs = this.resolveTime(this.head.timestamp, raw)
    }
  }

  /** Returns when the task began to wait for this empty input. The first call starts the wait. */
  getWaitStartMs(): number {
    this.emptySinceMs ??= monotonicNow(this.scope.options.config.clock)
    return this.emptySinceMs
  }

  /** Removes the head for processing, and advances `partitionTimeMs` to `headTimeMs`. */
  takeHead(): RawRecord {
    if (this.headTimeMs > this.partitionTimeMs) this.partitionTimeMs = this.headTimeMs
    this.counters.processed++
    return this.removeFirst()
  }

  /** Reverts the deserializers' changes to `headers`. The raw bytes may be unreadable without the original headers. */
  headersForRawBytes(raw: RawRecord, headers: RecordHeaders): RecordHeaders {
    return [...this.key.changedNames, ...this.value.changedNames].reduce((restored, name) => {
      const original = raw.headers?.lastHeader(name)
      return original ? restored.set(name, original.value) : restored.remove(name)
    }, headers)
  }

  private isIdle(): boolean {
    const { clock, userConfig } = this.scope.options.config
    const nowMs = monotonicNow(clock)
    if (nowMs - this.lastDataMs < (userConfig.inputIdleMs ?? Number.POSITIVE_INFINITY)) return false
    return nowMs - this.knownEmptyAtMs <= MAX_CONFIRMATION_AGE_MS
  }

  private resolveTime(timestamp: number, { offset }: RawRecord): number {
    const { eventTimeResolver, topic, partition } = this
    if (!this.scope.eventTime.isTrusted(timestamp))
      return Math.max(
        this.partitionTimeMs,
        eventTimeResolver.resolveFutureTime(timestamp, { topic, partition, offset }),
      )
    eventTimeResolver.aheadSinceMs = undefined
    return timestamp
  }

  private removeFirst(): RawRecord {
    const raw = this.records.shift()
    this.head = undefined
    this.takenRecords++
    this.scope.markProgress()
    return raw
  }

  private mustWait(raw: RawRecord): boolean {
    if (this.readyOffset === raw.offset) return false
    const keyReady = this.key.ready(raw.key, raw)
    // Avoids an unhandled rejection if the value's hook throws before a handler is attached to this promise.
    keyReady?.then(undefined, () => {})
    const valueReady = this.value.ready(raw.value, raw)
    if (keyReady === undefined && valueReady === undefined) return false
    this.waitingForSerde = true
    Promise.all([keyReady, valueReady]).then(
      () => {
        this.readyOffset = raw.offset
        this.waitingForSerde = false
        this.scope.options.wake()
      },
      (cause) => this.fail('DESERIALIZATION_FAILED', 'A serde could not get ready for a record', cause, raw),
    )
    return true
  }

  private decodeSampled(raw: RawRecord): AnyRecord | undefined {
    const { sampler, hotKeys, options } = this.scope
    hotKeys.add(this.topic, raw.key, sampler.interval, monotonicNow(options.config.clock))
    sampler.begin(this.counters)
    const record = this.decode(raw)
    sampler.end()
    return record
  }

  // Rare cases are in separate methods, so that this one is small enough to be inlined.
  private decode(raw: RawRecord): AnyRecord | undefined {
    const headers = raw.headers ?? RecordHeaders.empty
    let key: unknown
    let value: unknown
    try {
      key = this.key.read(raw.key, headers)
      value = this.value.read(raw.value, headers)
    } catch (error) {
      return this.skipUnreadable(error, raw, headers)
    }
    if ((key === null || value === null) && this.dropIfNull(key, value, raw)) return undefined
    if (this.keyChecks.length > 0 && this.rejectMisplacedKey(key, raw, headers)) return undefined
    const timestamp = this.eventTimeResolver.usesRecordTimestamp(raw.timestamp)
      ? raw.timestamp
      : this.extractTime(raw, key, value, headers)
    if (!isValidTimestamp(timestamp)) return this.dropInvalidTimestamp(raw)
    if (timestamp > this.eventTimeResolver.maxPlausibleMs && this.rejectFutureTimestamp(timestamp, raw, headers))
      return undefined
    return new StreamRecord(key, value, timestamp, this.value.applyChanges(this.key.applyChanges(headers)))
  }

  private skipUnreadable(error: unknown, raw: RawRecord, headers: RecordHeaders): undefined {
    const timestamp = isValidTimestamp(raw.timestamp) ? raw.timestamp : this.scope.options.config.clock.now()
    const site = { node: this.source.name, origin: this.createOrigin(raw), timestamp, headers }
    onDeserializationError(this.scope, error, site)
  }

  /** Passes a record whose key is in the wrong partition to the deserialization error handler, and returns whether it did. */
  private rejectMisplacedKey(key: unknown, raw: RawRecord, headers: RecordHeaders): boolean {
    try {
      // librdkafka assigns an empty key to a random partition, like a null key.
      if (key !== null && raw.key!.length > 0) for (const check of this.keyChecks) check.verify(key, raw.key!)
      return false
    } catch (error) {
      this.skipUnreadable(error, raw, headers)
      return true
    }
  }

  private dropIfNull(key: unknown, value: unknown, raw: RawRecord): boolean {
    const { dropNulls, name } = this.source
    if (dropNulls === undefined) return false
    const hasNullKey = key === null && dropNulls !== 'values'
    const shouldDrop = hasNullKey || (value === null && dropNulls !== 'keys')
    if (shouldDrop)
      this.scope.countDrop(name, hasNullKey ? 'null-key' : 'null-value', this.scope.tracer && this.createOrigin(raw))
    return shouldDrop
  }

  private dropInvalidTimestamp(raw: RawRecord): undefined {
    const { name } = this.source
    const origin = this.createOrigin(raw)
    const fields = { ...getErrorLocation(this.scope.name, name, origin), reason: 'invalid-timestamp' }
    logDrop(this.scope.logger, this.scope.countDrop(name, fields.reason, origin), fields)
  }

  private extractTime(raw: RawRecord, key: unknown, value: unknown, headers: RecordHeaders): number {
    const { topic, partition } = this
    const record = { topic, partition, offset: raw.offset, key, value, timestamp: raw.timestamp, headers }
    try {
      return this.eventTimeResolver.extract(record, this.partitionTimeMs)
    } catch (cause) {
      throw this.fail('INVALID_TIMESTAMP', 'Cannot extract a timestamp', cause, raw)
    }
  }

  /** Passes a record beyond `maxFutureMs` to the deserialization error handler, and returns whether it did. */
  private rejectFutureTimestamp(timestamp: number, raw: RawRecord, headers: RecordHeaders): boolean {
    const site = { node: this.source.name, origin: this.createOrigin(raw), timestamp, headers }
    const error = this.eventTimeResolver.check(timestamp, {
      topic: this.topic,
      partition: this.partition,
      offset: raw.offset,
    })
    if (error) onDeserializationError(this.scope, error, site)
    return error !== undefined
  }

  private createOrigin(raw: RawRecord): Origin {
    return {
      input: this,
      raw,
      streamTimeMs: this.scope.streamTimeMs,
      position: LATEST,
      buffered: undefined,
      rollbackScope: undefined,
      span: this.scope.tracer?.startRecord(this.source.name, this.topic, raw, this.scope.streamTimeMs),
    }
  }

  private fail(code: string, messagePrefix: string, cause: unknown, raw: RawRecord): Error {
    const origin = this.createOrigin(raw)
    origin.span?.addError(cause)
    const details = { ...getErrorLocation(this.scope.name, this.source.name, origin), cause }
    return this.scope.fail(
      new StreamsError(code, `${messagePrefix}: ${this.scope.options.config.formatUserError(cause)}`, details),
    )
  }
}
