import { isRegExp } from 'node:util/types'
import { sleep } from '#common'
import { type Admin, isKafkaError, matchTopics } from '#kafka'
import { LoaderError } from '../model/errors.ts'
import type { LoaderSettings } from './config.ts'

/** Returns the sorted topics to load. Throws if an explicitly listed topic does not exist. */
export async function findTopics(topics: readonly string[] | RegExp, admin: Admin): Promise<string[]> {
  if (isRegExp(topics)) return matchTopics(topics, await admin.listTopics())
  const existingTopics = await admin.describeTopics(topics)
  const topic = topics.find((name) => !existingTopics.has(name))
  if (topic) throw new LoaderError('MISSING_TOPIC', 'A topic to load does not exist. Create it first.', { topic })
  return [...new Set(topics)].sort()
}

/**
 * Subscribes to the topics, and resubscribes when a pattern's matches change, until `signal` aborts. Calls
 * `checkTopics` every `metadataRefreshMs`, because a recreated topic may never yield a record.
 */
export async function watchTopics<K, V>(
  initialTopics: readonly string[],
  subscribe: (topics: readonly string[]) => void,
  checkTopics: () => Promise<void>,
  { config, clock, logger, metadataRefreshMs }: LoaderSettings<K, V>,
  admin: Admin,
  signal: AbortSignal,
): Promise<void> {
  let currentTopics = initialTopics
  if (currentTopics.length > 0) subscribe(currentTopics)
  else logger.warn({ pattern: String(config.topics) }, 'No topic matches the pattern yet')
  while (!signal.aborted) {
    try {
      await sleep(clock, metadataRefreshMs, signal)
      await checkTopics()
      if (!isRegExp(config.topics)) continue
      const topics = await findTopics(config.topics, admin)
      if (signal.aborted || topics.join() === currentTopics.join()) continue
      logger.info({ topics }, 'The topics that match the pattern have changed')
      currentTopics = topics
      subscribe(topics)
    } catch (error) {
      if (!signal.aborted && !isKafkaError(error, 'retriable')) throw error
    }
  }
}
