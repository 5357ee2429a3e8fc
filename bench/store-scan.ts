// Shows that a store's memory does not grow with its size. A store of ENTRIES (default 5 million) and one of a fifth of
// that are each filled, scanned, and rewritten in one call, in separate processes; the peaks are compared.
//   node --conditions=millrace-source bench/store-scan.ts [ENTRIES]
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { Serdes } from 'millrace/serdes'
import { CacheBudget } from 'millrace/spi'
import { Stores } from 'millrace/stores'
import { openStore, withTemporaryDirectory } from './support/stores.ts'

const MAX_RATIO = 1.25
const MIB = 2 ** 20

type Phases = Record<string, { peakBytes: number; perSecond: number }>

function measurePhases(entries: number, directory: string): Phases {
  const builder = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('scan'), Serdes.string, Serdes.long)
  const { managed, store, commit } = openStore(builder, new CacheBudget(16 * MIB), directory)
  const phases: Phases = {}
  const runPhase = (name: string, work: () => void): void => {
    const startedMs = performance.now()
    work()
    const perSecond = Math.round((entries * 1000) / (performance.now() - startedMs))
    phases[name] = { peakBytes: process.resourceUsage().maxRSS * 1024, perSecond }
  }
  runPhase('fill', () => {
    for (let i = 0; i < entries; i++) store.put(`key-${String(i).padStart(9, '0')}`, 1)
    assert.equal(commit(), entries)
  })
  runPhase('scan', () => {
    let sum = 0
    for (const { value } of store.all()) sum += value
    assert.equal(sum, entries)
  })
  runPhase('rewrite', () => {
    for (const { key, value } of store.all()) store.put(key, value + 1)
    assert.equal(commit(), entries)
  })
  managed.close()
  return phases
}

function measureInChildProcess(entries: number): Phases {
  const args = [...process.execArgv, fileURLToPath(import.meta.url), String(entries), '--child']
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }))
}

const entries = Number(process.argv[2] ?? 5_000_000)
assert(Number.isSafeInteger(entries) && entries >= 5, 'usage: store-scan.ts [ENTRIES]')
if (process.argv[3] === '--child') {
  console.log(JSON.stringify(withTemporaryDirectory((directory) => measurePhases(entries, directory))))
} else {
  const smallEntryCount = Math.floor(entries / 5)
  const small = measureInChildProcess(smallEntryCount)
  for (const [name, { peakBytes, perSecond }] of Object.entries(measureInChildProcess(entries))) {
    const ratio = peakBytes / small[name]!.peakBytes
    const peak = `${Math.round(peakBytes / MIB)} MiB at ${entries} entries, ${ratio.toFixed(2)} x the peak at ${smallEntryCount}`
    console.log(`${name}: ${perSecond} entries/s; ${peak}`)
    if (ratio > MAX_RATIO) process.exitCode = 1
  }
}
