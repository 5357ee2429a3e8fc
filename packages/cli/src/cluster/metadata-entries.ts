import { createDeadlineCheck, RecordHeaders } from '#common'
import { getMetadataTopicName, type MetadataEntry } from '#core/internal'
import { isKafkaError, retryRequest, type Writer } from '#kafka'
import { fetchOffsetRanges, readRanges } from '../records/log.ts'
import type { Session } from './session.ts'

/** Calls `request` again after each retriable error, for up to `requestTimeoutMs`. */
export function retrySessionRequest<T>({ config }: Session, request: () => Promise<T>): Promise<T> {
  const { clock, logger, requestTimeoutMs } = config
  const policy = { clock, logger, signal: new AbortController().signal }
  return retryRequest('send a request', { ...policy, mayRetry: createDeadlineCheck(clock, requestTimeoutMs) }, request)
}

/** Reads the current entries of the application's metadata topic. A missing topic has none. */
export function readMetadataEntries(session: Session): Promise<MetadataEntry[]> {
  const topic = getMetadataTopicName(session.applicationId)
  return retrySessionRequest(session, async () => {
    if (!(await session.admin.describeTopics([topic])).has(topic)) return []
    const valuesByKey = new Map<string, string>()
    for await (const { records } of readRanges(session, await fetchOffsetRanges(session, topic), () => {})) {
      for (const { key, value } of records) {
        if (value === null) valuesByKey.delete(String(key))
        else valuesByKey.set(String(key), String(value))
      }
    }
    return Array.from(valuesByKey, ([key, value]) => ({ key: JSON.parse(key), value: JSON.parse(value) }))
  })
}

/** Writes entries to the metadata topic, in order. An entry whose `value` is undefined is deleted. */
export function writeMetadataEntries(
  session: Session,
  writer: Writer,
  entries: readonly MetadataEntry[],
): Promise<void> {
  const topic = getMetadataTopicName(session.applicationId)
  return retrySessionRequest(session, () => {
    const timestamp = Math.max(1, session.config.clock.now())
    for (const { key, value } of entries) {
      const valueBytes = value === undefined ? null : Buffer.from(JSON.stringify(value))
      writer.send(topic, 0, Buffer.from(JSON.stringify(key)), valueBytes, timestamp, RecordHeaders.empty)
    }
    return writer.flush()
  })
}

/** Like `readMetadataEntries`, but returns no entries if the metadata topic may not be read. */
export async function readAccessibleMetadataEntries(session: Session): Promise<MetadataEntry[]> {
  try {
    return await readMetadataEntries(session)
  } catch (error) {
    if (!isKafkaError(error, 'fatal')) throw error
    return []
  }
}
