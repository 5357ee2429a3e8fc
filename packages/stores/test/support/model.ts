import assert from 'node:assert/strict'
import type { WatermarkedStore } from '#core'
import { supportsSortedRestore } from '#core/internal'
import { CacheBudget } from '#core/spi'
import type { ConfigurableStoreBuilder } from '../../src/index.ts'
import { createMapEngineFactory, createTemporaryDirectory, StoreFixture } from './store-fixture.ts'

/** A seeded pseudorandom generator. */
export class SeededRandom {
  private state: number

  constructor(state: number) {
    this.state = state
  }

  nextInt(bound: number) {
    this.state = (Math.imul(this.state, 1103515245) + 12345) >>> 0
    return Math.floor((this.state / 2 ** 32) * bound)
  }

  pick<T>(choices: readonly T[]) {
    return choices[this.nextInt(choices.length)]!
  }

  /** Returns a key that is often a prefix of another, made of the bytes that are edge cases for escaping. */
  nextKey(maxLength: number) {
    return Array.from({ length: this.nextInt(maxLength + 1) }, () => this.pick(['\0', '\x01', 'a', '\xff'])).join('')
  }

  nextBound(maxLength: number) {
    return this.nextInt(4) === 0 ? null : this.nextKey(maxLength)
  }

  /** Returns a value that is sometimes null and sometimes larger than a small cache. */
  nextValue() {
    if (this.nextInt(6) === 0) return null
    return String(this.nextInt(1e6)).repeat(this.nextInt(40) === 0 ? 500 : this.nextInt(8))
  }
}

/** A store and a plain model of it. `M` must survive `structuredClone`. */
export interface Model<S extends WatermarkedStore, M> {
  createBuilder(): ConfigurableStoreBuilder<S, unknown>
  initialModel: M
  /** Applies one random operation to the store and the model, and compares the results. */
  applyRandomOperation(random: SeededRandom, fixture: StoreFixture<S>, model: M): void
  /** Compares all contents. */
  compare(fixture: StoreFixture<S>, model: M): void
}

/** Seeds that cover each mix of storage, budget and caching twice. */
export const SEEDS = Array.from({ length: 24 }, (_, seed) => seed)

/** Runs random steps between commits, aborts, restarts and lost disks. */
export function runModel<S extends WatermarkedStore, M>(spec: Model<S, M>, seed: number) {
  const random = new SeededRandom(seed * 7919 + 1)
  const builder = spec.createBuilder()
  if (seed % 3 === 2) builder.withEngine(createMapEngineFactory())
  if (seed & 2) builder.withCachingDisabled()
  const budget = new CacheBudget([2 ** 20, 0, 2 ** 20, 0, 2 ** 20, 140_000, 12_000, 0][seed % 8]!)
  const fixture = new StoreFixture(builder, {
    budget,
    directory: seed % 3 === 1 ? undefined : createTemporaryDirectory(),
  })
  let model = structuredClone(spec.initialModel)
  let changelogSnapshot = { model: structuredClone(model), records: 0 }
  const writeChangelog = (commitsLocally: boolean) => {
    if (commitsLocally) fixture.commit()
    else fixture.drain()
    assert.equal(fixture.managed.pendingBytes(), 0)
    changelogSnapshot = { model: structuredClone(model), records: fixture.log.length }
  }
  const recover = (discardState: () => void) => {
    if (random.nextInt(2) === 0) fixture.drain()
    discardState()
    fixture.log.length = changelogSnapshot.records
    model = structuredClone(changelogSnapshot.model)
    fixture.catchUp()
  }
  const events = [
    () => writeChangelog(true),
    () => writeChangelog(false),
    () => writeChangelog(false),
    () => recover(() => fixture.managed.rollback()),
    () => recover(() => fixture.reopen()),
    () => recover(() => fixture.managed.wipe()),
    () => {
      writeChangelog(false)
      fixture.restoreCompacted()
    },
    () => {
      writeChangelog(false)
      if (supportsSortedRestore(fixture.managed)) fixture.restoreSorted()
    },
  ]
  for (let round = 0; round < 16; round++) {
    for (let steps = random.nextInt(70); steps > 0; steps--) spec.applyRandomOperation(random, fixture, model)
    random.pick(events)()
    if (random.nextInt(2) === 0) spec.compare(fixture, model)
  }
  spec.compare(fixture, model)
  assert.deepEqual(fixture.failures, [])
}

/** Returns a comparator that compares the columns lexicographically. */
export function createColumnComparator<T>(getColumns: (row: T) => (string | number)[]) {
  return (a: T, b: T) => {
    const [left, right] = [getColumns(a), getColumns(b)]
    const column = left.findIndex((cell, index) => cell !== right[index])
    return column < 0 ? 0 : left[column]! < right[column]! ? -1 : 1
  }
}

export const isInRange = (key: string, low: string | null, high: string | null) =>
  (low === null || key >= low) && (high === null || key <= high)
