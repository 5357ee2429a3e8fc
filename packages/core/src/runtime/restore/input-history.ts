import type { TopicPartition } from '#kafka'
import { isZeroTopicId, partitionKey } from '#kafka'
import type { MetadataEntry, MetadataTopic } from '../kafka/metadata-topic.ts'

/** A partition of an input, with the id of its topic. */
export interface InputPartition extends TopicPartition {
  readonly topicId: string
}

/** `started` is written before a task first processes an input, and `committed` after its first commit. */
type InputEvent = 'started' | 'committed'

/** What the metadata topic says about one input partition. */
export interface InputStatus {
  readonly wasStarted: boolean
  readonly wasCommitted: boolean
  /** Whether another topic, or an earlier one of this name, was committed with this partition number. */
  readonly hasPredecessor: boolean
}

/** Records which input partitions were ever committed, which distinguishes an expired offset from a new source. */
export class InputHistory {
  private readonly metadata: MetadataTopic
  /** The topic id with which each partition was last passed to `recordCommitted`. */
  private readonly recordedIds = new Map<string, string>()
  private lastWrite: Promise<void> = Promise.resolve()

  constructor(metadata: MetadataTopic) {
    this.metadata = metadata
  }

  async fetchStatuses(inputs: readonly InputPartition[]): Promise<InputStatus[]> {
    const entries = await this.metadata.readEntries()
    return inputs.map(({ topic, partition, topicId }) => {
      const findEntries = (event: InputEvent): MetadataEntry[] =>
        entries.filter(({ key }) => key[0] === event && key[2] === partition)
      const isThisInput = ({ key, value }: MetadataEntry): boolean => {
        const recordedId = (value as { topicId: string }).topicId
        // A broker upgrade assigns ids to existing topics.
        return key[1] === topic && (recordedId === topicId || isZeroTopicId(recordedId))
      }
      return {
        wasStarted: findEntries('started').some(isThisInput),
        wasCommitted: findEntries('committed').some(isThisInput),
        hasPredecessor: !findEntries('committed').every(isThisInput),
      }
    })
  }

  recordStarted(inputs: readonly InputPartition[]): Promise<void> {
    return this.metadata.writeEntries(inputs.map((input) => createEntry('started', input)))
  }

  /** Writes in the background. It is called after every commit, which also retries an earlier failed write. */
  recordCommitted(inputs: readonly InputPartition[]): void {
    const unrecorded = inputs.filter((input) => this.recordedIds.get(partitionKey(input)) !== input.topicId)
    for (const input of unrecorded) this.recordedIds.set(partitionKey(input), input.topicId)
    this.lastWrite = this.metadata.writeEntries(unrecorded.map((input) => createEntry('committed', input)))
  }

  /** Resolves when the writes of `recordCommitted` have succeeded or failed. */
  flush(): Promise<void> {
    return this.lastWrite
  }
}

function createEntry(event: InputEvent, { topic, partition, topicId }: InputPartition): MetadataEntry {
  return { key: [event, topic, partition], value: { topicId } }
}
