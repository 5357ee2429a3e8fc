// Counts the rebalances that one restart costs a large group with standbys, on the in-process cluster.
// Run: node bench/rebalances.ts [INSTANCES] [PARTITIONS]
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import {
  ContextualProcessor,
  KafkaStreams,
  type KeyValueStore,
  type ProcessorContext,
  type StreamRecord,
  Topology,
} from 'millrace'
import { Serdes } from 'millrace/serdes'
import { type KafkaPorts, silentLogger } from 'millrace/spi'
import { Stores } from 'millrace/stores'
import { InProcessCluster, ManualClock } from 'millrace/testkit'

const [instanceCount = 20, partitions = 256] = process.argv.slice(2).map(Number)
const DOWNTIME_MS = 3000
/** Longer than the time for which a replica that is no longer updated counts as warm. */
const STABLE_SECONDS = 12
const MAX_SETTLE_SECONDS = 300

const { string } = Serdes
const clock = new ManualClock()
const cluster = new InProcessCluster({ clock, latencyMs: 1 })
const directory = mkdtempSync(join(tmpdir(), 'millrace-bench-'))
const instances: KafkaStreams[] = []
const counts = { rebalances: 0, fullRestores: 0, taskStarts: 0 }

class StoreRecord extends ContextualProcessor<string, string, string, string> {
  override init(context: ProcessorContext<string, string>): void {
    super.init(context)
    counts.taskStarts++
  }

  process({ key, value }: StreamRecord<string, string>): void {
    this.context.getStateStore<KeyValueStore<string, string>>('rows').put(key, value)
  }
}

/** Counts calls of `assigned`, which follows every rebalance even if the assignment is empty. */
function countRebalances(ports: KafkaPorts): KafkaPorts {
  const open = ports.membership.bind(ports)
  ports.membership = async (options) => {
    const member = await open(options)
    const subscribe = member.subscribe.bind(member)
    member.subscribe = (topics, listener) =>
      subscribe(topics, {
        assigned(assigned) {
          counts.rebalances++
          return listener.assigned(assigned)
        },
        revoked: (revoked) => listener.revoked(revoked),
        lost: (lost) => listener.lost(lost),
        failed: (error) => listener.failed(error),
      })
    return member
  }
  return ports
}

function startInstance(index: number): Promise<void> {
  const topology = new Topology()
    .addSource({ name: 'in', topics: ['in'], keyDeserializer: string, valueDeserializer: string, dropNulls: 'both' })
    .addProcessor('keep', () => new StoreRecord(), 'in')
    .addStateStore(Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('rows'), string, string), 'keep')
  const streams = new KafkaStreams(topology, {
    applicationId: 'app',
    processingGuarantee: 'at_least_once',
    numStandbyReplicas: 1,
    stateDir: join(directory, String(index)),
    ports: index === 0 ? countRebalances(cluster.connect()) : cluster.connect(),
    clock,
    logger: silentLogger,
  })
  streams.setGlobalStateRestoreListener({
    onRestoreStart({ startOffset, endOffset }) {
      if (startOffset === 0 && endOffset > 0) counts.fullRestores++
    },
  })
  instances[index] = streams
  return streams.start()
}

/** Waits until the rebalances have ended, and returns the minimum and maximum task count per instance. */
async function waitUntilStable(): Promise<string> {
  for (let [seconds, stableSeconds] = [0, 0]; stableSeconds < STABLE_SECONDS; seconds++) {
    if (seconds > MAX_SETTLE_SECONDS) throw new Error(`The group is still rebalancing after ${MAX_SETTLE_SECONDS} s.`)
    const previousCount = counts.rebalances
    await clock.advance(1000)
    stableSeconds = counts.rebalances === previousCount ? stableSeconds + 1 : 0
  }
  const taskCounts = instances.map((streams) => streams.metrics().tasks.length)
  if (taskCounts.reduce((sum, taskCount) => sum + taskCount) !== partitions) throw new Error('A task has no owner.')
  return `${Math.min(...taskCounts)} to ${Math.max(...taskCounts)}`
}

const produceRecords = (): void =>
  void cluster.produce(
    'in',
    Array.from({ length: partitions }, (_, partition) => ({ key: `${partition}`, value: '', partition })),
  )

try {
  cluster.createTopic('in', { partitions })
  await clock.run(Promise.all(Array.from({ length: instanceCount }, (_, index) => startInstance(index))))
  await waitUntilStable()
  produceRecords()
  await waitUntilStable()
  console.log('| Restarted instance | Its tasks | Rebalances | Task starts | Full restores | Tasks of each instance |')
  console.log('| --- | --- | --- | --- | --- | --- |')
  for (const index of [1, instanceCount >> 1, instanceCount - 1]) {
    Object.assign(counts, { rebalances: 0, fullRestores: 0, taskStarts: 0 })
    const tasks = instances[index]!.metrics().tasks.length
    await clock.run(instances[index]!.close())
    produceRecords()
    await clock.advance(DOWNTIME_MS)
    await clock.run(startInstance(index))
    const taskCounts = await waitUntilStable()
    console.log(
      `| ${[index, tasks, counts.rebalances, counts.taskStarts, counts.fullRestores, taskCounts].join(' | ')} |`,
    )
  }
} finally {
  await clock.run(Promise.all(instances.map((streams) => streams.close())))
  rmSync(directory, { recursive: true })
}
