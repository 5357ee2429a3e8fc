import { type KafkaPorts, type RawRecord, silentLogger } from 'millrace/spi'

export const CLIENT_OPTIONS = { clientId: 'bench', logger: silentLogger, requestTimeoutMs: 60_000 } as const
const READ_TIMEOUT_MS = 300_000

/** Calls `onRecords` with the committed records of partition 0, until it has had at least `recordCount` of them. */
export async function readRecords(
  ports: KafkaPorts,
  topic: string,
  recordCount: number,
  onRecords: (records: readonly RawRecord[]) => unknown = () => {},
): Promise<void> {
  const reader = await ports.reader({ ...CLIENT_OPTIONS, groupId: topic })
  const deadlineMs = Date.now() + READ_TIMEOUT_MS
  try {
    reader.assign([{ topic, partition: 0, offset: 0 }])
    for (let readCount = 0; readCount < recordCount;) {
      if (Date.now() > deadlineMs)
        throw new Error(`Timed out after ${readCount} of ${recordCount} records of ${topic}.`)
      for (const { records } of await reader.poll(100)) {
        readCount += records.length
        if (records.length > 0) await onRecords(records)
      }
    }
  } finally {
    await reader.close()
  }
}
