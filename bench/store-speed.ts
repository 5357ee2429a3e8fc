// The speed of the stores alone, with a 64 MiB budget and commits as the runtime makes them.
//   node --conditions=millrace-source bench/store-speed.ts WORKLOAD
import type { KeyValueStore, StateStore, StoreBuilder } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { CacheBudget } from 'millrace/spi'
import { Stores } from 'millrace/stores'
import { type BenchStore, openStore, withTemporaryDirectory } from './support/stores.ts'

const OPERATIONS = 3_000_000
const COMMIT_INTERVAL_MS = 5000
const WINDOW_MS = 300_000

const budget = new CacheBudget(64 * 2 ** 20)
const { string, long } = Serdes
const counts = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('counts'), string, long)
const windows = Stores.windowStoreBuilder(Stores.persistentWindowStore('windows', 864e5, WINDOW_MS), string, long)
const sessions = Stores.sessionStoreBuilder(Stores.persistentSessionStore('sessions', 864e5), string, long)

type Step<S extends StateStore> = (opened: BenchStore<S>, key: string, index: number) => void

/** Runs a step for random keys, spread over partitions. Returns the number of steps. */
function runWorkload<S extends StateStore>(
  builder: StoreBuilder<S>,
  shape: { keys: number; partitions: number; operations?: number },
  step: Step<S>,
): number {
  const { keys, operations = OPERATIONS } = shape
  return withTemporaryDirectory((directory) => {
    const partitions = Array.from({ length: shape.partitions }, () => openStore(builder, budget, directory))
    let committedMs = Date.now()
    for (let index = 0, random = 1; index < operations; index++) {
      random = (random * 48271) % 0x7fffffff
      step(partitions[(random % keys) % partitions.length]!, `key-${random % keys}`, index)
      if (index % 1000 !== 0) continue
      const pendingBytes = partitions.reduce((sum, { managed }) => sum + managed.pendingBytes(), 0)
      if (pendingBytes < budget.maxBytes / 2 && Date.now() < committedMs + COMMIT_INTERVAL_MS) continue
      for (const { commit } of partitions) commit()
      committedMs = Date.now()
    }
    for (const { commit } of partitions) commit()
    for (const { managed } of partitions) managed.close()
    return operations
  })
}

const incrementCount: Step<KeyValueStore<string, number>> = ({ store }, key) =>
  store.put(key, (store.get(key) ?? 0) + 1)

const WORKLOADS: Record<string, () => number> = {
  count: () => runWorkload(counts, { keys: 100_000, partitions: 4 }, incrementCount),
  'count-large': () => runWorkload(counts, { keys: 2_000_000, partitions: 4 }, incrementCount),
  'count-wide': () => runWorkload(counts, { keys: 2_000_000, partitions: 256 }, incrementCount),
  window: () =>
    runWorkload(windows, { keys: 100_000, partitions: 4 }, ({ store }, key, timeMs) => {
      const startMs = timeMs - (timeMs % WINDOW_MS)
      store.put(key, (store.fetch(key, startMs) ?? 0) + 1, startMs)
    }),
  session: () =>
    runWorkload(sessions, { keys: 10_000, partitions: 4, operations: 200_000 }, ({ store }, key, timeMs) => {
      const [session] = store.findSessions(key, timeMs - 10_000, timeMs + 10_000)
      if (session) store.remove(session.key)
      store.put({ key, start: session?.key.start ?? timeMs, end: timeMs }, (session?.value ?? 0) + 1)
    }),
  restore: () =>
    runWorkload(counts, { keys: 2_000_000, partitions: 4 }, ({ managed }, key, offset) =>
      managed.restore([{ offset, key: Buffer.from(key), value: Buffer.allocUnsafe(8).fill(0), timestamp: 0 }]),
    ),
  'open-in-memory': () => {
    for (let opened = 0; opened < 1000; opened++) openStore(windows, budget, undefined).managed.close()
    return 1000
  },
}

const name = process.argv[2] ?? ''
if (!Object.hasOwn(WORKLOADS, name)) throw new Error(`Name one workload: ${Object.keys(WORKLOADS).join(', ')}.`)
const startedMs = performance.now()
const operations = WORKLOADS[name]!()
const elapsedMs = performance.now() - startedMs
const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage()
const cpu = `${((userCPUTime + systemCPUTime) / operations).toFixed(2)} µs of CPU each`
console.log(`${name}: ${Math.round((operations * 1000) / elapsedMs)}/s, ${cpu}, peak ${Math.round(maxRSS / 1024)} MiB`)
