import { afterEach, expect, it, vi } from 'vitest'
import { CacheBudget } from '#core/spi'
import { releaseMemory } from '../src/cache/release-memory.ts'
import { Stores } from '../src/index.ts'
import { SeededRandom } from './support/model.ts'
import { cleanUp, latin1Serde, StoreFixture } from './support/store-fixture.ts'

afterEach(() => {
  vi.restoreAllMocks()
  cleanUp()
})

const MIB = 2 ** 20

it('frees a buffer only after the synchronous run, and retains at most 64 MiB until then', async () => {
  for (const _ of [1, 2]) {
    const buffers = Array.from({ length: 3 }, () => new ArrayBuffer(30 * MIB))
    buffers.forEach(releaseMemory)
    expect(buffers.map(({ detached }) => detached)).toEqual([false, false, false])
    await null
    expect(buffers.map(({ detached }) => detached)).toEqual([true, true, false])
  }
})

it('caches that compete for a budget free the buffers that they replace, and keep their rows', async () => {
  const { allocUnsafeSlow } = Buffer
  const allocated = []
  vi.spyOn(Buffer, 'allocUnsafeSlow').mockImplementation((size) => {
    const bytes = allocUnsafeSlow(size)
    // The journals have smaller buffers.
    if (size >= MIB / 2) allocated.push(bytes.buffer)
    return bytes
  })
  const budget = new CacheBudget(8 * MIB)
  const builder = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, latin1Serde)
  const stores = [1, 2, 3].map(() => ({ fixture: new StoreFixture(builder, { budget }), expected: new Map() }))
  const random = new SeededRandom(1)
  for (let round = 0; round < 120; round++) {
    const { fixture, expected } = stores[Math.floor(round / 20) % 3]
    for (let step = 0; step < 500; step++) {
      const key = `${random.nextInt(20_000)}`.padEnd(40, 'k')
      if (fixture.store.get(key) !== (expected.get(key) ?? null)) expect.fail(`wrong value of ${key} in round ${round}`)
      fixture.store.put(key, expected.set(key, `${round}`.padEnd(random.nextInt(600), 'v')).get(key))
    }
    fixture.drain()
    fixture.log = []
    await null
    expect(allocated.reduce((sum, { byteLength }) => sum + byteLength, 0)).toBeLessThanOrEqual(8 * MIB)
  }
  expect(allocated.filter(({ detached }) => detached).length).toBeGreaterThan(8)
  for (const { fixture } of stores) fixture.managed.close()
  await null
  expect(allocated.filter(({ detached }) => !detached)).toEqual([])
})
