import type { SerdeContext, Serializer, StreamPartitioner, WriteInto } from '#common'
import { getFastPath, partitionForKey, RecordHeaders, ScratchBuffer, StreamsError } from '#common'
import { computeCrc32Partition } from '../../api/partitioners.ts'
import type { JoinedRepartition } from '../../topology/plan/store-inputs.ts'
import type { TaskInput } from '../options.ts'
import type { TaskScope } from '../scope.ts'

const MAX_INITIAL_FAILURES = 100
const SCHEMA_ID_PREFIX_SIZE = 5

const keyBuffer = new ScratchBuffer()

// Any use of this value throws, which identifies a partitioner that does not decide by the key alone.
const { proxy: INACCESSIBLE_VALUE, revoke } = Proxy.revocable({}, {})
revoke()

type Selection = number | readonly number[]

/** Checks that the keys of one input partition are in the partition that a joined repartition topic uses for them. */
export class KeyPartitionCheck {
  private readonly input: TaskInput
  /** The task's partitions of the repartition topic. */
  private readonly partitions: readonly number[]
  private readonly scope: TaskScope
  private readonly context: SerdeContext
  private readonly serializer: Serializer<unknown>
  private readonly fastPath: WriteInto<unknown> | undefined
  private readonly partitioner: StreamPartitioner | undefined
  private readonly convertKey: ((key: unknown) => unknown) | undefined
  private readonly isReplicated: ((key: unknown, partitionCount: number) => boolean) | undefined
  /** The check ends at 0: the serializer or the partitioner rejects all keys, so the topics are not joined by them. */
  private remainingFailures = MAX_INITIAL_FAILURES
  private hasWarned = false

  constructor({ sink, keyAccess }: JoinedRepartition, input: TaskInput, scope: TaskScope) {
    const topic = sink.topic as string
    this.input = input
    this.partitions = scope.options.inputs.flatMap((other) => (other.topic === topic ? other.partition : []))
    this.scope = scope
    this.context = { topic, isKey: true, headers: RecordHeaders.empty }
    this.serializer = sink.getSerializers(topic).key
    this.fastPath = getFastPath(this.serializer)
    this.partitioner = sink.partitioner
    this.convertKey = keyAccess?.createConverter(this.serializer)
    this.isReplicated = keyAccess?.isReplicated
  }

  prepare(): void | Promise<void> {
    return this.serializer.prepare?.({ topic: this.context.topic, isKey: true, signal: this.scope.signal })
  }

  /** Throws `WRONG_KEY_PARTITION` unless `sourceKey`, which was deserialized from `rawKey`, is in the right partition. */
  verify(sourceKey: unknown, rawKey: Buffer): void {
    const partitionCount = this.scope.options.output.partitionCount(this.context.topic) as number
    if (partitionCount === 1 || this.remainingFailures === 0) return
    let key: unknown
    let selection: Selection
    try {
      key = this.convertKey ? this.convertKey(sourceKey) : sourceKey
      if (key === null) return
      selection = this.selectPartitions(key, partitionCount)
      this.remainingFailures = Number.POSITIVE_INFINITY
      if (this.includesInput(selection) || this.isExempt(sourceKey, key, selection, partitionCount)) return
    } catch {
      // The repartition topic cannot hold this key, or does not partition by the key.
      this.remainingFailures--
      return
    }
    throw new StreamsError(
      'WRONG_KEY_PARTITION',
      `The key is in partition ${this.input.partition} of "${this.input.topic}", but the joined topic ` +
        `"${this.context.topic}" puts it in partition ${selection}, so they would not match. ` +
        `${this.diagnose(key, rawKey, partitionCount)} Reset the application if it already has state. If the topics ` +
        'are not joined by this key, set copartitioned to false on the source.',
    )
  }

  private selectPartitions(key: unknown, partitionCount: number): Selection {
    const selection = this.partitioner?.(this.context.topic, key, INACCESSIBLE_VALUE, partitionCount)
    return selection ?? partitionForKey(this.serialize(key), partitionCount)
  }

  private serialize(key: unknown): Uint8Array {
    return this.fastPath ? this.fastPath(key, keyBuffer, this.context) : this.serializer.serialize(key, this.context)!
  }

  private includesInput(selection: Selection): boolean {
    return typeof selection === 'number'
      ? this.partitions.includes(selection)
      : selection.some((partition) => this.partitions.includes(partition))
  }

  /** Whether the key is filtered out, is replicated, or may have been written before the topic got more partitions. */
  private isExempt(sourceKey: unknown, key: unknown, selection: Selection, partitionCount: number): boolean {
    if (typeof selection !== 'number' && selection.length === 0) return true
    if (this.isReplicated?.(sourceKey, partitionCount)) return true
    const { topic, partition } = this.input
    for (let divisor = partitionCount >> 1; divisor > this.partitions[0]!; divisor--) {
      if (partitionCount % divisor !== 0 || !this.includesInput(this.selectPartitions(key, divisor))) continue
      if (!this.hasWarned) {
        this.scope.logger.warn(
          { topic, partition, partitionCount, divisor, joinedTopic: this.context.topic },
          'A key is in the partition for a smaller partition count, and does not match until it is produced again',
        )
      }
      this.hasWarned = true
      return true
    }
    return false
  }

  /** Returns the likely cause of a mismatch, and its remedy. */
  private diagnose(key: unknown, rawKey: Buffer, partitionCount: number): string {
    const bytes = Buffer.from(this.serializer.serialize(key, this.context) ?? [])
    const [producerId, ownId] = [rawKey, bytes].map(readSchemaId)
    const hasEqualBody = (): boolean =>
      bytes.subarray(SCHEMA_ID_PREFIX_SIZE, rawKey.length).equals(rawKey.subarray(SCHEMA_ID_PREFIX_SIZE))
    const usesRegistry = this.serializer.describe?.().name.includes('registry')
    if (usesRegistry && producerId !== undefined && producerId !== ownId && hasEqualBody()) {
      return (
        `The producer's key has the schema id ${producerId}, but the key serde writes ${ownId}, and the id is hashed ` +
        `with the key. Set useSchemaId to ${producerId} on the key serde.`
      )
    }
    const repartitionHint = 'repartition the source before the join.'
    const isMurmur2 = this.includesInput(partitionForKey(rawKey, partitionCount))
    if (isMurmur2 && !bytes.subarray(0, rawKey.length).equals(rawKey))
      return `The key serde writes other bytes than the producer. Use the producer's key format, or ${repartitionHint}`
    if (this.includesInput(computeCrc32Partition(rawKey, partitionCount))) {
      return (
        "The producer probably uses librdkafka's default partitioner (CRC32). Pass createCrc32Partitioner(keySerde) " +
        `as the partitioner of the DSL's source or of addRepartition, or ${repartitionHint}`
      )
    }
    return (
      'The producer probably uses another partitioner, or the partition count has changed. Pass its partitioner to ' +
      `the DSL's source or to addRepartition, or ${repartitionHint}`
    )
  }
}

function readSchemaId(key: Buffer): number | undefined {
  return key.length >= SCHEMA_ID_PREFIX_SIZE && key[0] === 0 ? key.readInt32BE(1) : undefined
}
