import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises'
import {
  type KafkaPorts,
  type PartitionBatch,
  partitionForKey,
  type RawRecord,
  type Reader,
  type Writer,
} from 'millrace/spi'
import { InProcessCluster } from 'millrace/testkit'
import type { Job } from './job.ts'

const RECORDS_PER_POLL = 1000
const VALUE = Buffer.from(JSON.stringify({ id: 1, padding: 'x'.repeat(80) }))

type MutableRecord = { -readonly [Field in keyof RawRecord]: RawRecord[Field] }

/** Reuses its record objects, which is safe because the pool is much larger than the runtime's input buffer. */
function createStubReader({ input, partitions, keys, records, firstTimestamp }: Job): Reader {
  const pools = Array.from({ length: partitions }, (): MutableRecord[] => [])
  for (let index = 0; index < keys; index++) {
    const key = Buffer.from(`user-${(index * 7_368_787) % keys}`)
    pools[partitionForKey(key, partitions)]!.push({ offset: 0, key, value: VALUE, timestamp: firstTimestamp })
  }
  const positions = new Map<number, number>()
  const paused = new Set<number>()
  let remainingCount = records
  let pollCount = 0
  return {
    assign: (starts) => starts.map(({ partition, offset }) => positions.set(partition, offset)),
    unassign: (removed) => removed.map(({ partition }) => positions.delete(partition)),
    pause: (targets) => targets.map(({ partition }) => paused.add(partition)),
    resume: (targets) => targets.map(({ partition }) => paused.delete(partition)),
    close: async () => {},
    async poll(): Promise<PartitionBatch[]> {
      await (remainingCount === 0 || positions.size === 0 ? delay(10) : nextTurn())
      const partition = pollCount++ % partitions
      let position = positions.get(partition)
      if (position === undefined || paused.has(partition) || remainingCount === 0) return []
      const pool = pools[partition]!
      const batch: RawRecord[] = []
      for (; batch.length < RECORDS_PER_POLL && remainingCount > 0; remainingCount--) {
        const record = pool[position % pool.length]!
        record.offset = position++
        batch.push(record)
      }
      positions.set(partition, position)
      return [{ topic: input, partition, records: batch, position, lag: remainingCount }]
    },
  }
}

/** Returns ports of the in-process cluster, with a stub reader and a stub writer of negligible CPU cost. */
export function createStubPorts(job: Job): { ports: KafkaPorts; written: () => number } {
  const cluster = new InProcessCluster()
  for (const topic of [job.input, job.output]) cluster.createTopic(topic, { partitions: job.partitions })
  const clusterPorts = cluster.connect()
  let writtenCount = 0
  const noOp = async (): Promise<void> => {}
  const writer: Writer = {
    send(topic) {
      if (topic === job.output) writtenCount++
    },
    hasRoom: () => true,
    hasFailures: () => false,
    waitForRoom: noOp,
    flush: noOp,
    close: noOp,
    sendOffsets: noOp,
    commitTransaction: noOp,
    abortTransaction: noOp,
  }
  const ports: KafkaPorts = {
    admin: (options) => clusterPorts.admin(options),
    membership: (options) => clusterPorts.membership(options),
    reader: async (options) =>
      options.clientId.endsWith('-data') ? createStubReader(job) : clusterPorts.reader(options),
    writer: async () => writer,
  }
  return { ports, written: () => writtenCount }
}
