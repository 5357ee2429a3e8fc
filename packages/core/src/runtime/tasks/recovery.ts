import type { Logger } from '#common'
import { abortable } from '#common'
import type { TaskId } from '../../api/processor.ts'
import type { NodeCounters, TaskInput } from '../../task/options.ts'
import { Task } from '../../task/task.ts'
import type { SubtopologyPlan } from '../../topology/plan/plan-types.ts'
import { createMissingInputError, type SourcePartition } from '../kafka/topic-catalog.ts'
import { OutputBuffer, type TaskTraits } from '../output/output-buffer.ts'
import type { StartOffsets } from '../restore/start-offsets.ts'
import { withGenerations } from '../restore/topic-ids.ts'
import type { TaskStores } from '../state/task-stores.ts'
import { BarrierSampler } from './barrier-sampler.ts'
import { EndOffsetMonitor } from './end-offset-monitor.ts'
import type { InputGrowthCheck } from './input-growth.ts'
import type { RuntimeContext } from './runtime-context.ts'
import { createTaskConfig } from './task-config.ts'

/** One attempt to recover one task. Its stores are open, and at their last commit. */
export interface RecoveryAttempt {
  readonly id: TaskId
  readonly plan: SubtopologyPlan
  readonly inputPartitions: readonly SourcePartition[]
  readonly growthCheck: InputGrowthCheck
  readonly traits: TaskTraits
  readonly stores: TaskStores
  readonly startOffsets: StartOffsets
  readonly counters: Map<string, NodeCounters>
  readonly logger: Logger
  readonly signal: AbortSignal
  /** Called as soon as a restore fails. Aborts `signal`, which cancels the other restores. */
  readonly onFailure: (error: unknown) => void
}

/** Processors that have not been started, and the start offsets of their inputs. */
export interface RecoveredTask {
  readonly processor: Task
  readonly inputs: readonly TaskInput[]
  readonly output: OutputBuffer
  readonly barrierSampler: BarrierSampler
  readonly growthCheck: InputGrowthCheck
  /** The offsets to skip, by `partitionKey`. */
  readonly skippedOffsets: ReadonlyMap<string, ReadonlySet<number>>
  /** The ids of the inputs and of the stores' topics. */
  readonly topicIds: ReadonlyMap<string, string>
}

/** The only recovery path: fetches the committed offsets, restores the stores, then creates new processors. */
export async function recoverTask(context: RuntimeContext, attempt: RecoveryAttempt): Promise<RecoveredTask> {
  const { config, catalog, restorer, globalStores, stateDir, wakeup } = context
  const { id, plan, inputPartitions, growthCheck, stores, counters, logger, signal } = attempt
  const { partition } = id
  const currentTopics = new Set(catalog.getInputs(plan, partition).map(({ topic }) => topic))
  if (inputPartitions.some(({ topic }) => !currentTopics.has(topic))) throw createMissingInputError()
  const topicNames = [
    ...inputPartitions.map(({ topic }) => topic),
    ...plan.stores.flatMap(({ backing, topic }) => (backing === 'none' ? [] : topic)),
  ]
  const brokerTopicIds = new Map(topicNames.map((topic) => [topic, catalog.getTopicInfo(topic)?.id ?? '']))
  const changelogPartitions = stores.getChangelogPartitions(stores.all)
  const [inputs, skippedOffsets] = await Promise.all([
    attempt.startOffsets.find(
      inputPartitions,
      changelogPartitions,
      () => verifyTopicIds(context, brokerTopicIds, signal),
      signal,
    ),
    abortable(context.skipList.find(inputPartitions, brokerTopicIds), signal),
    growthCheck.verify(signal),
  ])
  const changelogs = changelogPartitions.map(({ topic }) => topic)
  const topicIds = withGenerations(brokerTopicIds, changelogs, inputs)
  // No restore may outlive its recovery, so all are awaited even after one has failed.
  await Promise.all(
    stores.all.map((store) =>
      restorer.restore({ store, partition, inputs, topicIds, logger, signal }).catch(attempt.onFailure),
    ),
  )
  signal.throwIfAborted()

  const output = new OutputBuffer(context, attempt.traits)
  const endOffsetMonitor = new EndOffsetMonitor({
    clock: config.clock,
    offsets: context.offsets,
    getProgress: () => processor.getProgress(),
    signal,
  })
  const processor: Task = new Task({
    id,
    plan,
    inputs,
    stores: stores.getStoresByName(),
    globalStores,
    output,
    config: createTaskConfig(config),
    counters,
    enablesRollbackLazily: config.exactlyOnce,
    wake: wakeup.wake,
    stateDir,
    // A tracer's clock jumps, and its in-process cluster has no leader that could be down.
    endConfirmedAtMs: config.tracer ? undefined : (input) => endOffsetMonitor.getConfirmedAtMs(input),
  })
  try {
    await abortable(Promise.resolve(processor.prepare()), signal)
  } catch (error) {
    processor.halt()
    throw error
  }
  const barrierSampler = new BarrierSampler(context, processor.barriers, signal, attempt.onFailure)
  return { processor, inputs, output, barrierSampler, growthCheck, skippedOffsets, topicIds }
}

/**
 * Throws if a topic's id differs from `expectedIds`. The offsets of a recreated topic would invalidate valid store
 * files.
 */
async function verifyTopicIds(
  context: RuntimeContext,
  expectedIds: ReadonlyMap<string, string>,
  signal: AbortSignal,
): Promise<void> {
  const topics = [...expectedIds.keys()]
  const currentIds = await context.offsets.fetchTopicIds(
    topics.map((topic) => ({ topic, partition: 0 })),
    signal,
  )
  if (topics.every((topic, index) => expectedIds.get(topic) === currentIds[index])) return
  context.refreshTopics()
  throw createMissingInputError()
}
