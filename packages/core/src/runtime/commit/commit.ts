import { monotonicNow } from '#common'
import { type CommittedOffset, partitionKey, type SendFailure } from '#kafka'
import type { Output } from '../output/output.ts'
import type { RuntimeContext } from '../tasks/runtime-context.ts'
import type { OffsetLookup } from '../tasks/store-checkpointer.ts'
import type { StreamTask } from '../tasks/stream-task.ts'
import type { ChangelogEndOffsets } from './changelog-end-offsets.ts'
import { getChangelogOrder } from './changelog-order.ts'

/**
 * Commits drained tasks, and returns the committed offsets. The order provides the guarantee: output, changelogs,
 * offsets, store files. So state is never ahead of output, offsets never ahead of state, and no file ahead of Kafka.
 * A task whose step throws fails individually; under exactly-once nothing is committed then. If the promise rejects,
 * all tasks in the transaction must recover.
 */
export async function commitTasks(
  { config, output, transaction, member, signal }: RuntimeContext,
  changelogEndOffsets: ChangelogEndOffsets,
  tasks: readonly StreamTask[],
): Promise<CommittedOffset[]> {
  const prepared = tasks.flatMap((task) => task.runOrFail(() => ({ task, ...task.prepareCommit() })) ?? [])
  const getHealthy = (): typeof prepared => prepared.filter(({ task }) => !task.failure)
  // A transaction cannot exclude a task that has written to it.
  const canCommit = (): boolean => getHealthy().length >= (config.exactlyOnce ? tasks.length : 1)
  // This request runs concurrently with the flush. Without a transaction, it must complete before the changelogs are sent.
  const inputsVerified = Promise.all(prepared.map(({ task }) => task.verifyInputs(signal)))

  // 1. Output. A transaction makes it visible together with the changelogs, so it needs no flush between them.
  for (const { task } of prepared) task.runOrFail(() => task.output.release())
  if (!config.exactlyOnce) await Promise.all([output.flushOutput(), inputsVerified])
  member.requireOwnership()

  // 2. Changelogs. Their end offsets are read before the fenced step 3, whose success proves that no other owner wrote.
  if (config.exactlyOnce) {
    for (const { task } of getHealthy()) task.runOrFail(() => task.sendChangelogs())
    if (canCommit()) await Promise.all([output.flush(), inputsVerified])
  } else await sendChangelogsInOrder(output, tasks)
  if (!canCommit()) return []
  const endOffsets = await changelogEndOffsets.fetch(getHealthy().flatMap(({ changelogs }) => changelogs))
  if (!canCommit()) return []

  // 3. Offsets.
  const committed = getHealthy()
  const offsetsByPartition = new Map(endOffsets.map((entry) => [partitionKey(entry), entry.offset]))
  const getOffset: OffsetLookup = (partition) => offsetsByPartition.get(partitionKey(partition))
  const offsets = committed.flatMap((entry) => entry.getOffsets(getOffset))
  await transaction.commit(offsets)

  // 4. Store files.
  signal.throwIfAborted()
  for (const entry of offsets) offsetsByPartition.set(partitionKey(entry), entry.offset)
  for (const { task } of committed) task.runOrFail(() => task.postCommit())
  const saveStartedMs = monotonicNow(config.clock)
  for (const { task } of committed) {
    await task.saveStores(getOffset).catch((error) => signal.aborted || task.fail(error))
    signal.throwIfAborted()
  }
  for (const { task } of committed) task.recordCheckpointDuration(monotonicNow(config.clock) - saveStartedMs)
  return offsets
}

/** Without a transaction, a crash can occur between any two changelogs, so each group is flushed before the next. */
async function sendChangelogsInOrder(output: Output, tasks: readonly StreamTask[]): Promise<void> {
  const failOwner = ({ error, ...topicPartition }: SendFailure): boolean => {
    const owner =
      error.kind === 'record' ? tasks.find(({ stores }) => stores.findStoreByChangelog(topicPartition)) : undefined
    owner?.fail(error)
    return owner !== undefined
  }
  const groupCount = Math.max(...tasks.map(({ plan }) => getChangelogOrder(plan).length))
  for (let groupIndex = 0; groupIndex < groupCount; groupIndex++) {
    const tombstonesByTask = new Map<StreamTask, (() => void)[]>()
    for (const task of tasks.filter(({ failure }) => !failure)) {
      const tombstones: (() => void)[] = []
      task.runOrFail(() => task.sendChangelogs(getChangelogOrder(task.plan)[groupIndex] ?? [], tombstones))
      if (tombstones.length > 0) tombstonesByTask.set(task, tombstones)
    }
    await output.flush(failOwner)
    if (tombstonesByTask.size === 0) continue
    for (const [task, tombstones] of tombstonesByTask) {
      for (const send of tombstones) if (!task.failure) task.runOrFail(send)
    }
    await output.flush(failOwner)
  }
}
