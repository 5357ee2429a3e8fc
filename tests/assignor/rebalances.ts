import { join } from 'node:path'
import { ContextualProcessor, KafkaStreams, type KeyValueStore, type StreamRecord, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { silentLogger } from 'millrace/spi'
import { Stores } from 'millrace/stores'
import { type ClusterConnection, InProcessCluster, ManualClock } from 'millrace/testkit'
import { Random } from '../simulation/random.ts'
import type { Assignor } from './librdkafka-assignor.ts'

const INSTANCE_COUNT = 8
const PARTITION_COUNT = 64

/** The result of `runRebalances`. */
export interface RebalanceReport {
  rebalanceCount: number
  /** The rebalances in which a slot topic had more than one subscriber. */
  contestedCount: number
  /** The error of each rebalance in which the assignor crashed. */
  readonly crashes: string[]
}

class StoreRecord extends ContextualProcessor<string, string, string, string> {
  process({ key, value }: StreamRecord<string, string>): void {
    this.context.getStateStore<KeyValueStore<string, string>>('rows').put(key, value)
  }
}

function buildTopology(): Topology {
  const { string } = Serdes
  return new Topology()
    .addSource({ name: 'in', topics: ['in'], keyDeserializer: string, valueDeserializer: string, dropNulls: 'both' })
    .addProcessor('store', () => new StoreRecord(), 'in')
    .addStateStore(Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('rows'), string, string), 'store')
}

/**
 * Closes, crashes, isolates and restarts instances with standbys on an in-process cluster that uses `assignor`, until
 * the group has rebalanced `minimumCount` times or the assignor has crashed. Rejects unless every task then runs again.
 */
export async function runRebalances(
  assignor: Assignor,
  stateDirectory: string,
  seed: number,
  minimumCount: number,
): Promise<RebalanceReport> {
  const random = new Random(seed)
  const clock = new ManualClock()
  // Occasional slow requests give the members different views of the group and of the status topic.
  const cluster = new InProcessCluster({ clock, latencyMs: () => random.between(1, random.chance(0.05) ? 300 : 20) })
  const report: RebalanceReport = { rebalanceCount: 0, contestedCount: 0, crashes: [] }
  const { broker } = cluster as unknown as { broker: { assignPartitions: Assignor } }
  const inProcessAssignor = broker.assignPartitions
  broker.assignPartitions = (members, partitions) => {
    report.rebalanceCount++
    const slotTopics = members.flatMap(({ topics }) => topics.filter((topic) => topic.includes('-seat-')))
    if (new Set(slotTopics).size < slotTopics.length) report.contestedCount++
    try {
      return assignor(members, partitions)
    } catch (error) {
      report.crashes.push(String(error))
      return inProcessAssignor(members, partitions)
    }
  }

  const instances = new Map<number, { readonly streams: KafkaStreams; readonly ports: ClusterConnection }>()
  const startInstance = (index: number): void => {
    const ports = cluster.connect()
    const streams = new KafkaStreams(buildTopology(), {
      applicationId: 'app',
      numStandbyReplicas: 1 + (seed % 2),
      maxWarmupReplicas: 4,
      sessionTimeoutMs: 3000,
      stateDir: join(stateDirectory, String(index)),
      ports,
      clock,
      logger: silentLogger,
    })
    // These reject if the instance crashes.
    streams.start().catch(() => {})
    streams.closed.catch(() => {})
    instances.set(index, { streams, ports })
  }
  const countRunningTasks = (): number =>
    [...instances.values()].flatMap(({ streams }) => streams.metrics().tasks).filter(({ state }) => state === 'running')
      .length

  cluster.createTopic('in', { partitions: PARTITION_COUNT })
  const indexes = Array.from({ length: INSTANCE_COUNT }, (_, index) => index)
  const records = Array.from({ length: PARTITION_COUNT }, (_, partition) => ({ key: 'key', value: '', partition }))
  cluster.produce('in', records)
  indexes.forEach(startInstance)
  try {
    while (report.rebalanceCount < minimumCount && report.crashes.length === 0) {
      await clock.advance(random.between(100, 4000))
      const index = random.pick(indexes)
      const { streams, ports } = instances.get(index)!
      const event = random.pick(['close', 'leave', 'crash', 'isolate'])
      if (event === 'isolate') ports.isolate({ unaware: random.chance(0.5) })
      else {
        if (event === 'crash') ports.crash()
        await clock.run(streams.close({ leaveGroup: event === 'leave' }))
      }
      await clock.advance(random.between(100, 5000))
      if (event === 'isolate') ports.heal()
      else startInstance(index)
    }
    await clock.advance(5000)
    await clock.runUntil(() => countRunningTasks() === PARTITION_COUNT, { timeoutMs: 120_000 })
  } finally {
    await clock.run(Promise.all(instances.values().map(({ streams }) => streams.close())))
  }
  return report
}
