import type { InProcessCluster } from 'millrace/testkit'

/** The id of every application, and the group of every loader. */
export const GROUP = 'app'
/** The partition count of each input topic. */
export const PARTITION_COUNT = 2

const RECORD_PATTERN = /^(?:(\w+):)?(\w+)=([\w?]+)@(\d+)$/

interface ScenarioRecord {
  readonly topic: string
  readonly key: string | null
  readonly value: string | null
  readonly timestamp: number
  readonly headers: Record<string, string>
}

/** Creates the topics that the programs use. `global` is the source of global stores. */
export function createTopics(cluster: InProcessCluster): void {
  for (const topic of ['in', 'table', 'other', 'global']) cluster.createTopic(topic, { partitions: PARTITION_COUNT })
  cluster.createTopic('out')
}

/** Parses a record in scenario notation, and adds an identifying header. */
export function parseRecord(text: string): ScenarioRecord {
  const parseNullable = (part: string | undefined): string | null => (part === '_' ? null : part!)
  const [, topic = 'in', key, value, time] = RECORD_PATTERN.exec(text)!
  return {
    topic,
    key: parseNullable(key),
    value: parseNullable(value),
    timestamp: Number(time),
    headers: { at: time! },
  }
}

export function produce(cluster: InProcessCluster, records: string): void {
  for (const { topic, ...record } of records.split(' ').map(parseRecord)) {
    cluster.produce(topic, [record.key === null ? { ...record, partition: 0 } : record])
  }
}
