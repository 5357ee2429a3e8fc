import type { TopicPartition } from '#kafka'
import { StorageError } from '../model/errors.ts'
import { PartitionMap } from '../model/partition-map.ts'
import type { PartitionPosition } from '../model/sink.ts'

/** The version in each row. A row of another version is neither used nor changed. */
export const OFFSETS_FORMAT = 1

/** A row of the offsets table. Drivers return 64-bit integers as strings or as numbers. */
export interface OffsetRow {
  readonly topic: string
  readonly partition_number: number
  readonly next_offset: number | string
  readonly watermark: number | string
  readonly format_version: number
  /** Tables of release 0.1.0 lack the column until a loader adds it. */
  readonly topic_id?: string | null
}

/** Builds the CREATE TABLE statement. `table` must be quoted already. */
export function buildCreateOffsetsTableSql(table: string): string {
  return `CREATE TABLE IF NOT EXISTS ${table} (
    group_id TEXT NOT NULL,
    topic TEXT NOT NULL,
    partition_number INTEGER NOT NULL,
    next_offset BIGINT NOT NULL,
    watermark BIGINT NOT NULL,
    format_version INTEGER NOT NULL,
    topic_id TEXT,
    PRIMARY KEY (group_id, topic, partition_number)
  )`
}

/** Builds the statement that migrates a table of release 0.1.0. That release can still use the table afterwards. */
export function buildAddTopicIdColumnSql(table: string): string {
  return `ALTER TABLE ${table} ADD COLUMN topic_id TEXT`
}

/** Extracts the positions of `partitions` from the `rows` of a group. */
export function toPositions(rows: readonly OffsetRow[], partitions: readonly TopicPartition[]): PartitionPosition[] {
  const requestedPartitions = PartitionMap.of(partitions)
  return rows.flatMap((row) => {
    const partition = { topic: row.topic, partition: Number(row.partition_number) }
    if (!requestedPartitions.get(partition)) return []
    if (Number(row.format_version) !== OFFSETS_FORMAT) {
      const message = 'The stored position was written by a newer version of Millrace. Upgrade this instance.'
      throw new StorageError('UNSUPPORTED_LOADER_FORMAT', 'fatal', message, partition)
    }
    const topicId = row.topic_id ?? undefined
    return { ...partition, offset: Number(row.next_offset), watermark: Number(row.watermark), topicId }
  })
}
