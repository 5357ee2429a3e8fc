import { StreamsError } from '#common'
import { isKafkaError } from '#kafka'
import type { ChangelogEmitter } from '../spi/store.ts'
import type { StorePlan } from '../topology/plan/plan-types.ts'
import type { TaskScope } from './scope.ts'
import { TombstoneBuffer } from './tombstone-buffer.ts'

/** Sends the pending writes of one store to the task's output. `Task.drainChangelogs` describes `deferredSends`. */
export function drainChangelog(scope: TaskScope, plan: StorePlan, deferredSends: (() => void)[] | undefined): void {
  const { output, id, stores } = scope.options
  const send: ChangelogEmitter = (key, value, timestamp, headers) =>
    output.send(plan.topic, id.partition, key, value, timestamp, headers, true)
  const tombstones = deferredSends && new TombstoneBuffer(send)
  wrapChangelogErrors(scope, plan, () => stores.get(plan.name)!.drainChangelog(tombstones?.emit ?? send))
  if (tombstones && !tombstones.isEmpty)
    deferredSends.push(() => wrapChangelogErrors(scope, plan, () => tombstones.release()))
}

function wrapChangelogErrors(scope: TaskScope, { name, topic }: StorePlan, callback: () => void): void {
  try {
    callback()
  } catch (cause) {
    if (!isKafkaError(cause, 'record')) throw cause
    const details = { taskId: scope.name, store: name, topic, partition: scope.options.id.partition, cause }
    throw new StreamsError('PRODUCTION_FAILED', scope.rejectionDiagnostics.explain(name, cause), details)
  }
}
