import { isKafkaError, KafkaError } from '#kafka'
import type { StreamTask } from '../tasks/stream-task.ts'

/**
 * Returns the tasks that caused a failure, with their errors. A record that a broker rejects fails every task that
 * shares the writer. If its sender is unknown, all candidates are isolated, so that the next rejection identifies it.
 */
export function attributeFailures(
  failed: ReadonlyMap<StreamTask, Error>,
  rolledBack: readonly StreamTask[],
): Map<StreamTask, Error> {
  const result = new Map([...failed].filter(([, error]) => !isKafkaError(error, 'record')))
  for (const rejection of new Set([...failed.values()].filter((error) => isKafkaError(error, 'record')))) {
    const senders = [
      ...new Set([...rolledBack, ...[...failed.keys()].filter((task) => failed.get(task) === rejection)]),
    ]
    const owner = senders.find(({ stores }) => stores.findStoreByChangelog(rejection))
    if (owner) {
      result.set(owner, createChangelogError(owner, rejection))
      continue
    }
    for (const task of senders) {
      if (senders.length === 1 || task.isIsolated) result.set(task, rejection)
      else
        task.logger.warn({ cause: rejection.message }, 'A broker rejected a record; the task is committed separately')
      task.history.isolate()
    }
  }
  return result
}

function createChangelogError({ name, stores, processor }: StreamTask, cause: KafkaError): KafkaError {
  const { code, kind, topic, partition } = cause
  const store = stores.findStoreByChangelog(cause)!.name
  const details = { taskId: name, store, topic, partition, cause }
  return new KafkaError(code, kind, processor?.explainRejection(store, cause) ?? cause.message, details)
}
