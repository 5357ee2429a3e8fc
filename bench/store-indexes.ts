// Measures the CPU time of index writes, scans and builds in a store of ENTRIES (default 50,000), and of ten times that.
//   node --conditions=millrace-source bench/store-indexes.ts [ENTRIES]
import assert from 'node:assert/strict'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Serdes } from 'millrace/serdes'
import { CacheBudget } from 'millrace/spi'
import { Stores } from 'millrace/stores'
import { openStore } from './support/stores.ts'

const ENTRIES_PER_ACCOUNT = 20
const SAMPLE_COUNT = 20_000

interface Payment {
  readonly account: string
  readonly status: string
  readonly cents: number
}

const createBuilder = () =>
  Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('payments'), Serdes.string, Serdes.json<Payment>())
const indexedBuilder = createBuilder().withIndex('byStatus', ({ account, status }) => [account, status])

/** Returns the CPU microseconds of `work` per operation. */
async function measureCpu(operationCount: number, work: () => unknown): Promise<number> {
  const started = process.cpuUsage()
  await work()
  const { user, system } = process.cpuUsage(started)
  return (user + system) / operationCount
}

async function measureSize(entryCount: number, directory: string): Promise<Record<string, number>> {
  const accountCount = Math.ceil(entryCount / ENTRIES_PER_ACCOUNT)
  const results: Record<string, number> = {}
  const plain = openStore(createBuilder(), new CacheBudget(32 * 2 ** 20), directory)
  const indexed = openStore(indexedBuilder, new CacheBudget(32 * 2 ** 20), directory)
  for (const [label, { store, commit }] of Object.entries({ 'no index': plain, 'one index': indexed })) {
    const measureWrites = (count: number, status: string, cents: number): Promise<number> =>
      measureCpu(count, () => {
        for (let i = 0; i < count; i++) {
          const id = (i * 7_368_787) % entryCount
          store.put(`payment-${id}`, { account: `account-${id % accountCount}`, status, cents })
        }
        commit()
      })
    results[`insert, ${label}`] = await measureWrites(entryCount, 'held', 1)
    results[`update of another field, ${label}`] = await measureWrites(SAMPLE_COUNT, 'held', 2)
    results[`update of the indexed field, ${label}`] = await measureWrites(SAMPLE_COUNT, 'paid', 2)
  }
  results['row of an index scan'] = await measureCpu(SAMPLE_COUNT, () => {
    for (let rowCount = 0, i = 0; rowCount < SAMPLE_COUNT; i++)
      rowCount += indexed.store.indexScan('byStatus', `account-${(i * 7919) % accountCount}`).toArray().length
  })
  indexed.managed.close()
  plain.managed.close()
  const rebuilt = indexedBuilder.open(plain.context)
  results['row of a build'] = await measureCpu(entryCount, () => rebuilt.prepare())
  rebuilt.close()
  return results
}

const entryCount = Number(process.argv[2] ?? 50_000)
assert(Number.isSafeInteger(entryCount) && entryCount >= SAMPLE_COUNT, 'usage: store-indexes.ts [ENTRIES >= 20000]')
const directory = mkdtempSync(join(tmpdir(), 'millrace-bench-'))
try {
  const [small, large] = [await measureSize(entryCount, directory), await measureSize(10 * entryCount, directory)]
  console.log(`CPU microseconds at ${entryCount} and ${10 * entryCount} entries`)
  for (const [name, micros] of Object.entries(small))
    console.log(`${name}: ${micros.toFixed(1)}, ${large[name]!.toFixed(1)} (${(large[name]! / micros).toFixed(2)} x)`)
} finally {
  rmSync(directory, { recursive: true })
}
