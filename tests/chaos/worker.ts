// One instance of the application under test. It counts each key twice, in two sub-topologies. Its argument is its config.
// With the further argument --join, a third sub-topology joins orders with payments.
import { createInterface } from 'node:readline'
import {
  ContextualProcessor,
  KafkaStreams,
  type KeyValueStore,
  type ReadOnlyKeyValueStore,
  type StandbyProgress,
  type StreamRecord,
  Topology,
} from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import type { WorkerQuery } from './worker-query.ts'

const config = JSON.parse(process.argv[2]!)
const { string, long } = Serdes
const createCountStore = (name: string) =>
  Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(name), string, long)
const reverseText = (text: string): string => [...text].reverse().join('')

/** Appends the key's count to the value, and reverses the key, so that the record moves to another partition. */
class Count extends ContextualProcessor<string, string, string, string> {
  private readonly storeName: string

  constructor(storeName: string) {
    super()
    this.storeName = storeName
  }

  process(record: StreamRecord<string, string>): void {
    const counts = this.context.getStateStore<KeyValueStore<string, number>>(this.storeName)
    const count = (counts.get(record.key) ?? 0) + 1
    counts.put(record.key, count)
    this.context.forward(record.withKey(reverseText(record.key)).withValue(`${record.value},${count}`))
  }
}

// The import is dynamic because scripts/drill copies this file alone into another checkout.
const topology: Topology = process.argv.includes('--join')
  ? (await import('./join-topology.ts')).buildJoinTopology()
  : new Topology().addSource({ name: 'in', topics: ['input'], keyDeserializer: string, valueDeserializer: string })
topology.addProcessor('first', () => new Count('first-counts'), 'in')
topology.addStateStore(createCountStore('first-counts'), 'first')
topology.addRepartition({ name: 'shuffle', parents: ['first'], keySerde: string, valueSerde: string })
topology.addProcessor('second', () => new Count('second-counts'), 'shuffle')
topology.addStateStore(createCountStore('second-counts'), 'second')
topology.addSink({ name: 'out', topic: 'output', parents: ['second'], keySerializer: string, valueSerializer: string })

const streams = new KafkaStreams(topology, config)
streams.setStateListener((state) => console.log(`state ${state}`))
let restoreCount = 0
const countRestores = (change: number) => (): void => {
  restoreCount += change
  console.log(`restores ${restoreCount}`)
}
streams.setGlobalStateRestoreListener({
  onRestoreStart({ startOffset, endOffset }) {
    if (startOffset === 0 && endOffset > 0) console.log('full restore')
    countRestores(1)()
  },
  onRestoreEnd: countRestores(-1),
  onRestoreSuspended: countRestores(-1),
})
const firstLoads = new Set<string>()
function recordLoad({ store, partition }: StandbyProgress, isLoading: boolean): void {
  const previousSize = firstLoads.size
  firstLoads[isLoading ? 'add' : 'delete'](`${store} ${partition}`)
  if (firstLoads.size !== previousSize) countRestores(firstLoads.size - previousSize)()
}
// With standbys, a lost disk is rebuilt by their first loads, and no active task is restored for long.
streams.setStandbyUpdateListener({
  onUpdateStart: (progress) => recordLoad(progress, progress.offset === 0 && progress.endOffset > 0),
  onBatchLoaded: (progress) => recordLoad(progress, progress.offset === 0),
  onUpdateSuspended: (progress) => recordLoad(progress, false),
})
let lastReport = ''
function reportTaskCounts(): void {
  const { tasks, standbyTasks } = streams.metrics()
  const running = tasks.filter(({ state }) => state === 'running')
  const report = `share ${running.length} ${standbyTasks.filter(({ lag = Infinity }) => lag <= 10_000).length}`
  if (report !== lastReport) console.log(report)
  lastReport = report
}
if (config.numStandbyReplicas !== undefined) setInterval(reportTaskCounts, 250).unref()
const probe = setInterval(() => {
  if (!streams.health().ready) return
  console.log('ready')
  clearInterval(probe)
}, 100).unref()
process.once('SIGTERM', () => void streams.close())
// Standard input ends if the supervisor exits.
process.stdin.on('end', () => process.kill(process.pid, 'SIGKILL'))

function readRows(includeStandbys: boolean): string[] {
  // A store cannot be read while its task moves.
  if (streams.state() !== 'RUNNING') return []
  return ['first-counts', 'second-counts'].flatMap((name) => {
    const counts = streams.store<ReadOnlyKeyValueStore<string, number>>(name, { includeStandbys })
    return Array.from(counts.all(), ({ key, value }) => `${name} ${key} ${value}`)
  })
}
const QUERY_HANDLERS: Record<WorkerQuery, () => unknown> = {
  rollbacks: () => streams.metrics().tasks.reduce((sum, { restarts }) => sum + restarts, 0),
  'active rows': () => readRows(false),
  'all rows': () => readRows(true),
}
createInterface({ input: process.stdin }).on('line', (query) => {
  console.log(`${query}: ${JSON.stringify(QUERY_HANDLERS[query as WorkerQuery]())}`)
})
process.stdin.unref()

try {
  await streams.start()
} catch (error) {
  // start() is expected to fail during an outage.
  const isExpected = ['KAFKA_UNAVAILABLE', 'ILLEGAL_STATE'].includes((error as { code: string }).code)
  if (!isExpected) throw error
}
