import { afterEach, expect, it, vi } from 'vitest'
import { getInspector, SCAN_STEP } from '#core/internal'
import { CacheBudget } from '#core/spi'
import { ItemIndex } from '../src/cache/item-index.ts'
import { SqliteRowReader } from '../src/engine/sqlite-row-reader.ts'
import { Stores } from '../src/index.ts'
import { SeededRandom } from './support/model.ts'
import { cleanUp, latin1Serde, StoreFixture } from './support/store-fixture.ts'

afterEach(() => {
  vi.restoreAllMocks()
  cleanUp()
})

const createBuilder = () => Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, latin1Serde)

/** Yields the rows of each step of a scan of the committed view. */
function* scanInSteps({ builder, managed, access }, { index, reverse = false, limit }) {
  const view = builder.queryView(() => [managed.committedView(access)])
  for (let range = getInspector(builder).scanPlanner.createRange({ index }); range;) {
    const step = view[SCAN_STEP]({ ...range, index, reverse, limit, fromMs: -Infinity, toMs: Infinity })
    yield step.rows.map(({ key, value }) => [key.toString('latin1'), value.toString('latin1')])
    range = step.remainingRange
  }
}

it('steps return the committed rows of a Map model, despite writes between them', () => {
  for (let seed = 1; seed <= 12; seed++) {
    const random = new SeededRandom(seed)
    const builder = createBuilder().withIndex('initial', (value) => value[0])
    const fixture = new StoreFixture(builder, { budget: new CacheBudget([2 ** 20, 140_000, 0][seed % 3]) })
    const model = new Map()
    const write = (count) => {
      for (let i = 0; i < count; i++) {
        const key = random.nextKey(4)
        const value = random.nextInt(3) === 0 ? null : `${random.nextInt(10)}`.repeat(random.pick([1, 200]))
        fixture.store.put(key, value)
        if (value === null) model.delete(key)
        else model.set(key, value)
      }
    }
    write(200)
    fixture.commit()
    fixture.managed.markCommitted()
    const options = { index: seed > 6 ? 'initial' : undefined, reverse: seed % 2 === 0, limit: 1 + random.nextInt(9) }
    const getSortKey = ([key, value]) => (options.index ? value[0] + key : key)
    const expected = [...model].sort((a, b) => (getSortKey(a) < getSortKey(b) ? -1 : 1))
    write(random.pick([0, 700]))
    const rows = []
    for (const stepRows of scanInSteps(fixture, options)) {
      rows.push(...stepRows)
      write(3)
    }
    expect(rows).toEqual(options.reverse ? expected.reverse() : expected)
  }
})

it.each([undefined, 'value'])('a step with index %s sorts and reads a bounded number of rows', (index) => {
  const rowCount = 5000
  const fixture = new StoreFixture(
    createBuilder().withIndex('value', (value) => value),
    { budget: new CacheBudget(2 ** 24) },
  )
  for (let i = 0; i < rowCount; i++) fixture.store.put(`old-${i}`, 'committed')
  fixture.commit()
  fixture.reopen()
  fixture.managed.markCommitted()
  for (let i = 0; i < rowCount; i++) for (const age of ['new', 'old']) fixture.store.put(`${age}-${i}`, 'uncommitted')
  const insert = vi.spyOn(ItemIndex.prototype, 'insert')
  const verifyEntry = vi.spyOn(SqliteRowReader.prototype, 'verifyEntry')
  const values = []
  for (const rows of scanInSteps(fixture, { index, limit: 10_000 })) {
    expect(insert.mock.calls.length + verifyEntry.mock.calls.length + rows.length).toBeLessThan(4000)
    values.push(...rows.map(([, value]) => value))
    vi.clearAllMocks()
  }
  expect(values).toEqual(new Array(rowCount).fill('committed'))
})
