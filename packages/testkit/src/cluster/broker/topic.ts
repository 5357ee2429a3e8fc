import type { KafkaError } from '#kafka'
import { createKafkaError, createUnknownTopicError } from '../errors.ts'
import { type NewRecord, PartitionLog } from './partition-log.ts'

/** The default maximum record size of both topics and the client. */
export const DEFAULT_MAX_MESSAGE_BYTES = 1_048_588
const DEFAULT_CONFIG = {
  'cleanup.policy': 'delete',
  'delete.retention.ms': '86400000',
  'max.message.bytes': String(DEFAULT_MAX_MESSAGE_BYTES) as string,
  'message.timestamp.type': 'CreateTime',
  'min.compaction.lag.ms': '0',
  'retention.bytes': '-1',
  // The cluster never deletes records by itself.
  'retention.ms': '-1',
}
const BATCH_OVERHEAD_BYTES = 76

/** Estimates the wire size in bytes of a batch that contains only this record. */
export function estimateRecordSize({ key, value, headers }: NewRecord): number {
  let size = BATCH_OVERHEAD_BYTES + (key?.length ?? 0) + (value?.length ?? 0)
  if (headers?.size) for (const header of headers) size += header.key.length + (header.value?.length ?? 0) + 2
  return size
}

/** A topic: its settings and its logs. */
export class Topic {
  readonly name: string
  readonly id: string
  readonly replicationFactor: number
  readonly logs: PartitionLog[] = []
  /** The settings that override the defaults. */
  config: Readonly<Record<string, string>> = {}
  effectiveConfig: typeof DEFAULT_CONFIG = DEFAULT_CONFIG
  private nextPartition = 0

  constructor(name: string, id: string, replicationFactor: number, config: Readonly<Record<string, string>>) {
    this.name = name
    this.id = id
    this.replicationFactor = replicationFactor
    this.alterConfig(config)
  }

  get compacted(): boolean {
    return this.effectiveConfig['cleanup.policy'].includes('compact')
  }

  get allowsDeletion(): boolean {
    return this.effectiveConfig['cleanup.policy'].includes('delete')
  }

  /** Applies `changes`, in which null restores a setting's default. */
  alterConfig(changes: Readonly<Record<string, string | null>>): void {
    const entries = Object.entries({ ...this.config, ...changes })
    this.config = Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== null))
    this.effectiveConfig = { ...DEFAULT_CONFIG, ...this.config }
  }

  growTo(partitionCount: number): void {
    while (this.logs.length < partitionCount) this.logs.push(new PartitionLog())
  }

  /** Returns the next partition in round-robin order, for records without a key. */
  selectRoundRobinPartition(): number {
    return this.nextPartition++ % this.logs.length
  }

  /** Returns the error with which the broker rejects `record`, or undefined if it is valid. */
  validateRecord(partition: number, record: NewRecord): KafkaError | undefined {
    if (!this.logs[partition]) return createUnknownTopicError({ topic: this.name, partition })
    const reason = this.getRejectionReason(record)
    return reason === undefined ? undefined : createKafkaError('record', reason, { topic: this.name, partition })
  }

  compact(nowMs: number): void {
    const deleteRetentionMs = Number(this.effectiveConfig['delete.retention.ms'])
    const lagMs = Number(this.effectiveConfig['min.compaction.lag.ms'])
    for (const log of this.logs) log.compact(nowMs, deleteRetentionMs, lagMs)
  }

  private getRejectionReason(record: NewRecord): string | undefined {
    if (this.compacted && record.key === null) return 'A compacted topic does not accept a record without a key.'
    const maxMessageBytes = Number(this.effectiveConfig['max.message.bytes'])
    if (estimateRecordSize(record) <= maxMessageBytes) return undefined
    return `The record is too large: the topic's max.message.bytes is ${maxMessageBytes}.`
  }
}
