import type { RecordHeaders } from '#common'
import { cloneBytes } from '#common'
import type { ResolvedConfig } from '../../config/streams.ts'
import type { TaskOutput } from '../../task/options.ts'
import type { Output } from './output.ts'
import type { Transaction } from './transaction.ts'

// The memory that a record uses in addition to its key and value.
const RECORD_OVERHEAD_BYTES = 200
// For a synchronous task, copying more than this costs more than it saves.
const MAX_SYNCHRONOUS_BYTES = 64 * 1024
const COMMIT_THRESHOLD_BYTES = 4 * 1024 * 1024
const MAX_BUFFERED_BYTES = 4 * COMMIT_THRESHOLD_BYTES

type SendArguments = Parameters<TaskOutput['send']>

/** The subset of the runtime context that an output buffer uses. */
interface OutputContext {
  readonly config: ResolvedConfig
  readonly output: Output
  readonly transaction: Transaction
}

/** The properties of a task that persist across recoveries. */
export interface TaskTraits {
  /** Whether a task of its sub-topology has awaited a promise. */
  readonly isAsynchronous: boolean
  /** Whether it is committed separately, because it may have caused a commit to fail. */
  readonly isIsolated: boolean
}

/**
 * Buffers one task's output until the commit, before which exactly-once consumers cannot read it anyway. A task that
 * has sent nothing is not part of the open transaction: its slow calls delay no other task, its failure causes no
 * abort, and no abort rolls it back. Only a task that exceeds the buffer limit sends directly.
 */
export class OutputBuffer implements TaskOutput {
  private readonly context: OutputContext
  private readonly traits: TaskTraits
  private records: SendArguments[] = []
  private bufferedBytes = 0
  private hasSentSinceCommit = false
  /** Whether records bypass the buffer until the next commit. */
  private isReleased = false

  constructor(context: OutputContext, traits: TaskTraits) {
    this.context = context
    this.traits = traits
  }

  /** Whether the writer has received records from this task since the task's last commit. */
  get hasSent(): boolean {
    return this.hasSentSinceCommit
  }

  get bytes(): number {
    return this.bufferedBytes
  }

  /** A full buffer requests a commit. */
  get isFull(): boolean {
    return this.bufferedBytes >= COMMIT_THRESHOLD_BYTES
  }

  /** Whether the output of a call that completes during another task's commit can be excluded from that commit. */
  get canBuffer(): boolean {
    return this.context.output.canCheck && !this.hasSentSinceCommit
  }

  partitionCount(topic: string): number | Promise<number> {
    return this.context.output.partitionCount(topic)
  }

  check(...record: SendArguments): void {
    this.context.output.check(...record)
  }

  hasRoom(): boolean {
    return this.bufferedBytes < COMMIT_THRESHOLD_BYTES && this.context.output.hasRoom()
  }

  send(
    topic: string,
    partition: number,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
    isInternalTopic: boolean,
  ): void {
    if (!this.isReleased && !this.mustBuffer()) this.release()
    if (this.isReleased) this.context.output.send(topic, partition, key, value, timestamp, headers, isInternalTopic)
    else
      this.bufferRecord([
        topic,
        partition,
        key && cloneBytes(key),
        value && cloneBytes(value),
        timestamp,
        headers,
        isInternalTopic,
      ])
  }

  /** Sends the buffered records, and bypasses the buffer until the next commit. */
  release(): void {
    const { records, context } = this
    this.records = []
    this.bufferedBytes = 0
    this.isReleased = true
    this.hasSentSinceCommit = true
    context.transaction.begin()
    for (const record of records) context.output.send(...record)
  }

  /** Restarts buffering during a commit, whose flush would otherwise include the records of this task. */
  suspend(): void {
    this.isReleased = false
  }

  /** Sends the records that were buffered only because of `suspend`. */
  resume(): void {
    if (this.records.length > 0 && !this.mustBuffer()) this.release()
  }

  onCommit(): void {
    this.isReleased = false
    this.hasSentSinceCommit = false
  }

  private mustBuffer(): boolean {
    const { config, output, transaction } = this.context
    const { isAsynchronous, isIsolated } = this.traits
    if (!output.canCheck) return false
    if (transaction.isEnding) return true
    if (isIsolated) return this.bufferedBytes < MAX_BUFFERED_BYTES
    return config.exactlyOnce && this.bufferedBytes < (isAsynchronous ? MAX_BUFFERED_BYTES : MAX_SYNCHRONOUS_BYTES)
  }

  /** A record that the writer would reject throws here, where the production error handler knows its source. */
  private bufferRecord(record: SendArguments): void {
    const [, , key, value, , headers] = record
    this.context.output.check(...record)
    this.records.push(record)
    this.bufferedBytes += RECORD_OVERHEAD_BYTES + (key?.length ?? 0) + (value?.length ?? 0)
    if (headers.size > 0) for (const header of headers.toArray()) this.bufferedBytes += header.value?.length ?? 0
  }
}
