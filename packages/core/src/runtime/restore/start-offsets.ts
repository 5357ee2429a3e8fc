import type { Logger } from '#common'
import { abortable, StreamsError } from '#common'
import type { Admin, CommittedOffset, OffsetLookups, TopicPartition } from '#kafka'
import { fetchResetOffsets, KafkaError, type OffsetResetTarget, resolveResetTarget, retryRequest } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import type { TaskInput } from '../../task/options.ts'
import type { SourcePlan } from '../../topology/plan/plan-types.ts'
import { createMissingInputError, type SourcePartition, type TopicCatalog } from '../kafka/topic-catalog.ts'
import type { InputHistory, InputPartition } from './input-history.ts'
import type { Restorer } from './restorer.ts'
import { requireSameInput } from './topic-ids.ts'

const REPAIR_COMMAND = 'millrace reset --keep-state --only-invalid --to'

/** The dependencies of `StartOffsets`. */
export interface StartOffsetDependencies {
  readonly config: ResolvedConfig
  readonly admin: Admin
  readonly catalog: TopicCatalog
  readonly offsets: OffsetLookups
  readonly inputHistory: InputHistory
  readonly restorer: Restorer
}

/** An input partition with the bounds of its log, and its committed offset. */
interface InputState extends InputPartition {
  readonly source: SourcePlan
  readonly ancestors: readonly number[]
  readonly start: number
  readonly end: number
  readonly committed: CommittedOffset | undefined
}

/** Returns the reset target of a source without a committed offset: `earliest`, `latest`, `none` or a timestamp. */
export function getResetTarget(source: SourcePlan, config: ResolvedConfig): OffsetResetTarget | 'none' {
  return resolveResetTarget(source.internal ? 'earliest' : (source.offsetReset ?? config.offsetReset), config.clock)
}

/** Resolves the start offsets of one task's inputs: the committed offset, or the reset target if there never was one. */
export class StartOffsets {
  private readonly dependencies: StartOffsetDependencies
  private readonly logger: Logger
  /**
   * Earlier reset results, by partition and topic id. Resolving `latest` again after an abort would skip the records in between.
   */
  private readonly resets = new Map<string, number>()

  constructor(dependencies: StartOffsetDependencies, logger: Logger) {
    this.dependencies = dependencies
    this.logger = logger
  }

  /** Throws if an offset has been lost. `confirmIds` throws if a topic's id differs from the one in the catalog. */
  async find(
    partitions: readonly SourcePartition[],
    changelogs: readonly TopicPartition[],
    confirmIds: () => Promise<void>,
    signal: AbortSignal,
  ): Promise<TaskInput[]> {
    const { offsets, config, catalog, inputHistory } = this.dependencies
    const committed = await offsets.fetchCommitted(partitions, signal)
    const [starts, ends] = await Promise.all([
      offsets.fetchStartOffsets(partitions, signal),
      offsets.fetchEndOffsets(partitions, signal),
      confirmIds(),
    ])
    const states = partitions.map(({ source, topic, partition, ancestors }, index): InputState => {
      const topicId = catalog.getTopicInfo(topic)?.id
      if (topicId === undefined) throw createMissingInputError()
      requireSameInput(committed[index], topicId)
      return {
        source,
        topic,
        partition,
        ancestors,
        topicId,
        start: starts[index]!,
        end: ends[index]!,
        committed: committed[index],
      }
    })
    for (const input of await this.findLostOffsets(states, changelogs, signal)) await this.reportLoss(input, signal)
    inputHistory.recordCommitted(states.filter((input) => input.committed))
    // Without a transaction, a crash in the first commit leaves changelog records and no offsets.
    if (!config.exactlyOnce && changelogs.length > 0 && !committed.some(Boolean))
      await abortable(inputHistory.recordStarted(states), signal)
    const inputs: TaskInput[] = []
    for (const input of states) {
      const { source, topic, partition, ancestors, committed: commit } = input
      const offset = await this.resolveStartOffset(input, signal)
      inputs.push({ topic, partition, ancestors, source, offset, metadata: commit && (commit.metadata ?? '') })
    }
    return inputs
  }

  /** Returns the inputs whose committed offsets are outside the log, or have expired. */
  private async findLostOffsets(
    inputs: readonly InputState[],
    changelogs: readonly TopicPartition[],
    signal: AbortSignal,
  ): Promise<InputState[]> {
    const { config, catalog, inputHistory, restorer } = this.dependencies
    const outOfRange = inputs.filter((input) => input.committed && !isInLog(input, input.committed.offset))
    // No record can be skipped or repeated in a partition that has never had one.
    const missing = inputs.filter(({ committed, end }) => !committed && end > 0)
    if (missing.length === 0) return outOfRange
    const statuses = await abortable(inputHistory.fetchStatuses(missing), signal)
    const expired = missing.filter((_, index) => statuses[index]!.wasCommitted)
    if (expired.length > 0 || inputs.some(({ committed }) => committed)) return [...outOfRange, ...expired]
    // Java and releases up to 0.2.0 record no history, so their state is the only evidence of a commit.
    const isKnownAsNew = ({ wasStarted, hasPredecessor }: (typeof statuses)[number]): boolean =>
      hasPredecessor || (wasStarted && !config.exactlyOnce)
    if (missing.some(({ topic }) => catalog.wasRecreated(topic)) || statuses.some(isKnownAsNew)) return []
    if (this.resets.size > 0 || !(await restorer.hasRecords(changelogs, signal))) return []
    // If this instance has been evicted, the next owner may have started and written those records meanwhile.
    return (await abortable(inputHistory.fetchStatuses(missing), signal)).some(isKnownAsNew) ? [] : missing
  }

  private async reportLoss(input: InputState, signal: AbortSignal): Promise<void> {
    const { offsets, config } = this.dependencies
    const { topic, partition, committed, start, end } = input
    if (config.userConfig.lostOffsetPolicy === 'reset') {
      const fields = { topic, partition, committedOffset: committed?.offset, logStart: start, logEnd: end }
      return this.logger.warn(
        fields,
        'The committed offset has expired or is not in the log; records may be missed or repeated',
      )
    }
    // If this instance has been evicted, the next owner may have committed and purged since the first request.
    const [current] = await offsets.fetchCommitted([input], signal)
    if (current?.offset === committed?.offset) throw createLostOffsetError(input)
    throw new KafkaError('TASKS_LOST', 'rebalance', 'Another member has committed offsets for this task.')
  }

  private async resolveStartOffset(input: InputState, signal: AbortSignal): Promise<number> {
    const { config, catalog } = this.dependencies
    const { source, topic, partition, topicId, committed, start } = input
    const resetKey = `${topic} ${partition} ${topicId}`
    const knownOffset = [committed?.offset, this.resets.get(resetKey)].find((offset) => isInLog(input, offset))
    if (knownOffset !== undefined) return knownOffset
    // All records of an added partition are newer than the application's first start.
    const isAdded = input.ancestors.length > 0 && !committed
    const reset = isAdded || catalog.wasRecreated(topic) ? 'earliest' : getResetTarget(source, config)
    if (reset === 'none') {
      const message = `The partition has no valid committed offset, and offsetReset is 'none'. Set one with \`${REPAIR_COMMAND} TARGET\`, or choose another offsetReset.`
      throw new StreamsError('NO_VALID_OFFSET', message, { topic, partition, node: source.name })
    }
    const offset = reset === 'earliest' ? start : await this.resolve(reset, { topic, partition }, signal)
    this.resets.set(resetKey, offset)
    return offset
  }

  private resolve(reset: 'latest' | number, topicPartition: TopicPartition, signal: AbortSignal): Promise<number> {
    const { admin, config } = this.dependencies
    return retryRequest('reset an offset', { clock: config.clock, logger: this.logger, signal }, async () => {
      const [offset] = await fetchResetOffsets(admin, [topicPartition], reset)
      return offset!
    })
  }
}

function isInLog({ start, end }: InputState, offset: number | undefined): boolean {
  return offset !== undefined && offset >= start && offset <= end
}

function createLostOffsetError({ source, topic, partition, committed, start, end }: InputState): StreamsError {
  const [cause, target] = !committed
    ? [
        "The partition's committed offset has expired (offsets.retention.minutes) or was deleted, so it is unknown which records were processed.",
        'TIME`, where TIME is not after the timestamp of any unprocessed input record',
      ]
    : committed.offset < start
      ? [
          `The records from the committed offset up to offset ${start} were deleted before they were processed.`,
          'earliest`',
        ]
      : [
          `The log was truncated to offset ${end}, below the committed offset.`,
          'TIME`, where TIME is not after the timestamp of any record written since the truncation',
        ]
  const message = `${cause} The state is kept. To continue with it, stop all instances and run \`${REPAIR_COMMAND} ${target}.`
  return new StreamsError('OFFSET_LOST', message, { topic, partition, node: source.name, offset: committed?.offset })
}
