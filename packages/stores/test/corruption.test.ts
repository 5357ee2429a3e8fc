import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import * as fc from 'fast-check'
import { afterEach, expect, it } from 'vitest'
import { StoreError } from '#core'
import { Stores } from '../src/index.ts'
import { cleanUp, latin1Serde, StoreFixture } from './support/store-fixture.ts'

afterEach(cleanUp)

const FLIP_COUNT = Number(process.env.FLIP_COUNT ?? 300)
const KEYS = Array.from({ length: 400 }, (_, index) => `key-${index}`)
const keyValueBuilder = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, latin1Serde)
const windowBuilder = Stores.windowStoreBuilder(Stores.persistentWindowStore('s', 1e6, 10), latin1Serde, latin1Serde)
const getStartMs = (index) => 1000 + 10 * (index % 20)
const putValues = (store, key, index) => store.put(key, `${index}`.repeat(index % 100 === 1 ? 1500 : 1))
const putWindows = (store, key, index) => store.put(key, `${index}`, getStartMs(index))

// Each kind of query has its own case, so that no other kind can detect the corruption for it.
const CASES = {
  'key lookups': [keyValueBuilder, putValues, KEYS.map((key) => (store) => store.get(key))],
  'key lookups after enough misses to build the key filter': [
    keyValueBuilder,
    putValues,
    [...KEYS.map((_, index) => `absent-${index}`), ...KEYS].map((key) => (store) => store.get(key)),
  ],
  'key ranges': [
    keyValueBuilder,
    putValues,
    KEYS.slice(10, 40).flatMap((key) => [
      (store) => [...store.prefixScan(key)],
      (store) => [...store.reverseRange(key, `${key}~`)],
    ]),
  ],
  'windows of a key': [windowBuilder, putWindows, KEYS.map((key) => (store) => [...store.fetch(key, 0, 2000)])],
  'time ranges': [
    windowBuilder,
    putWindows,
    KEYS.slice(0, 20).flatMap((_, index) => [
      (store) => [...store.fetchAll(getStartMs(index), getStartMs(index))],
      (store) => [...store.backwardFetchAll(getStartMs(index), getStartMs(index))],
    ]),
  ],
}

it.each(Object.entries(CASES))(
  'at most 1% of random bit flips give a wrong result before an error: %s',
  async (name, [builder, write, storeQueries]) => {
    const fixture = new StoreFixture(builder)
    for (const [index, key] of KEYS.entries()) write(fixture.store, key, index)
    fixture.store.raiseWatermark(1234)
    fixture.commit()
    const queries = [() => [fixture.managed.watermark(), fixture.managed.checkpoint()], ...storeQueries]
    const expected = queries.map((query) => query(fixture.store))
    fixture.managed.close()
    const original = readFileSync(fixture.file)
    const counts = { detected: 0, harmless: 0, unnoticed: 0 }
    const bitIndexes = fc.noBias(fc.nat(original.length * 8 - 1))
    for (const bitIndex of await fc.sample(bitIndexes, { seed: 1, numRuns: FLIP_COUNT })) {
      const bytes = Buffer.from(original)
      bytes[bitIndex >> 3] ^= 1 << (bitIndex & 7)
      rmSync(`${fixture.file}-wal`, { force: true })
      writeFileSync(fixture.file, bytes)
      try {
        fixture.reopen()
        const isCorrect = queries.every((query, index) => isDeepStrictEqual(query(fixture.store), expected[index]))
        counts[isCorrect ? 'harmless' : 'unnoticed']++
      } catch (error) {
        if (!(error instanceof StoreError)) throw error
        counts.detected++
      }
      fixture.managed.close()
    }
    if (process.env.FLIP_COUNT) console.log(name, counts)
    expect(counts.detected).toBeGreaterThan(FLIP_COUNT / 10)
    expect(counts.unnoticed).toBeLessThanOrEqual(FLIP_COUNT / 100)
  },
  120_000,
)
