import { mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { Topology } from 'millrace'
import { SerdeRegistry, Serdes } from 'millrace/serdes'
import { InMemorySchemaRegistry, SchemaRegistrySerdes } from 'millrace/serdes/schema-registry'
import { Stores } from 'millrace/stores'
import { afterAll, describe, expect, test } from 'vitest'
import {
  buildChain,
  catchError,
  countByKey,
  createDriver,
  createStringStore,
  createSupplier,
  passThrough,
} from '../processor-api/fixture.ts'

const temporaryDirectory = mkdtempSync(join(tmpdir(), 'millrace-driver-'))
afterAll(() => rmSync(temporaryDirectory, { recursive: true }))

describe.each([
  ['in memory', undefined],
  ['in files', temporaryDirectory],
])('with stores %s', (_, stateDir) => {
  test('restarts change no result', async () => {
    const action = fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...'abcde') }, fc.constantFrom('kept', 'lost'))
    const property = fc.property(
      fc.array(action, { maxLength: 20, size: 'max' }),
      fc.integer({ min: 1, max: 3 }),
      (actions, partitions) => {
        const { driver, input, output } = createDriver(
          buildChain(countByKey).addStateStore(createStringStore(), 'p1'),
          { stateDir, partitions },
        )
        const expectedCounts = new Map()
        for (const key of actions) {
          if (key.length > 1) {
            driver.restart({ disk: key })
            continue
          }
          expectedCounts.set(key, (expectedCounts.get(key) ?? 0) + 1)
          input.pipeInput(key, '')
          expect(output.readValuesToList()).toEqual([String(expectedCounts.get(key))])
        }
        driver.close()
      },
    )
    await fc.assert(property, { seed: 1, numRuns: stateDir ? 5 : 40 })
  })

  test.each([
    ['persistentKeyValueStore', 'kept', '2'],
    ['persistentKeyValueStore', 'lost', '1'],
    ['inMemoryKeyValueStore', 'kept', '1'],
  ])('without a changelog, a %s whose disk is %s counts to %s', (supplier, disk, expected) => {
    const store = Stores.keyValueStoreBuilder(Stores[supplier]('s')).withLoggingDisabled()
    const { driver, input, output } = createDriver(buildChain(countByKey).addStateStore(store, 'p1'), { stateDir })
    input.pipeInput('k', '')
    driver.restart({ disk })
    input.pipeInput('k', '')
    expect(output.readValuesToList()).toEqual(['1', expected])
  })

  test('an upgrade resumes from the old offsets and state, though sub-topologies are renumbered', () => {
    const { driver, input, output } = createDriver(buildChain(countByKey).addStateStore(createStringStore(), 'p1'), {
      stateDir,
    })
    input.pipeInput('k', '')
    const topology = new Topology()
      .addSource('added', 'other')
      .addSource('source', 'in')
      .addProcessor({ name: 'renamed', supplier: countByKey, parents: ['source'], stores: [createStringStore()] })
      .addSink('sink', 'out', 'renamed')
    driver.restart({ topology })
    input.pipeInput('k', '')
    expect(output.readValuesToList()).toEqual(['1', '2'])
  })

  test('an upgrade to a serde that cannot read the old state fails', () => {
    const { driver, input } = createDriver(buildChain(countByKey).addStateStore(createStringStore(), 'p1'), {
      stateDir,
    })
    input.pipeInput('k', '')
    const longs = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), Serdes.string, Serdes.long)
    expect(() => {
      driver.restart({ topology: buildChain(countByKey).addStateStore(longs, 'p1') })
      input.pipeInput('k', '')
    }).toThrow('long')
  })
})

test('state in a field is lost', () => {
  let total: number
  const inField = createSupplier(
    (record, context) => context.forward(record.withValue(String(++total))),
    () => {
      total = 0
    },
  )
  const { driver, input, output } = createDriver(buildChain(inField))
  input.pipeValueList(['', ''])
  driver.restart()
  input.pipeValueList([''])
  expect(output.readValuesToList()).toEqual(['1', '2', '1'])
})

test('a JSON store rejects a value that would be restored with another type', () => {
  const store = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), Serdes.string, Serdes.json())
  const { driver } = createDriver(buildChain(passThrough).addStateStore(store, 'p1'))
  expect(() => driver.getStateStore(store).put('k', { at: new Date(0) })).toThrow(/cannot represent a Date/)
})

test('a serde that does not round-trip changes the restored value', () => {
  const store = Stores.keyValueStoreBuilder(
    Stores.persistentKeyValueStore('s'),
    Serdes.string,
    Serdes.json({ lossy: true }),
  )
  const { driver } = createDriver(buildChain(passThrough).addStateStore(store, 'p1'))
  driver.getStateStore(store).put('k', { at: new Date(0) })
  driver.restart({ disk: 'lost' })
  expect(driver.getStateStore(store).get('k')).toEqual({ at: '1970-01-01T00:00:00.000Z' })
})

test('files are made under stateDir, and removed by close', () => {
  const stateDir = join(temporaryDirectory, 'own')
  const { driver, input } = createDriver(buildChain(countByKey).addStateStore(createStringStore(), 'p1'), { stateDir })
  input.pipeInput('k', '')
  expect(readdirSync(stateDir, { recursive: true }).length).toBeGreaterThan(2)
  driver.close()
  expect(readdirSync(stateDir)).toEqual([])
})

test('a store without a changelog survives an upgrade only with stateDir', () => {
  const build = () => buildChain(countByKey).addStateStore(createStringStore().withLoggingDisabled(), 'p1')
  expect(() => createDriver(build()).driver.restart({ topology: build() })).toThrow('stateDir')
  const { driver, input, output } = createDriver(build(), { stateDir: temporaryDirectory })
  input.pipeInput('k', '')
  driver.restart({ topology: build() })
  input.pipeInput('k', '')
  expect(output.readValuesToList()).toEqual(['1', '2'])
})

test('an upgrade that needs another number of changelog partitions is rejected, and the old topology continues', () => {
  const { driver, input, output } = createDriver(buildChain(countByKey).addStateStore(createStringStore(), 'p1'), {
    partitions: { wide: 3 },
  })
  const topology = new Topology()
    .addSource('source', 'wide')
    .addProcessor('p', countByKey, 'source')
    .addStateStore(createStringStore(), 'p')
  expect(catchError(() => driver.restart({ topology }))).toMatchObject({ code: 'INTERNAL_TOPIC_MISMATCH' })
  input.pipeInput('k', '')
  expect(output.readValue()).toBe('1')
})

test.each([
  ['earliest', ['old', 'recent', 'new']],
  [{ byDurationMs: 10 }, ['recent', 'new']],
  ['latest', ['new']],
])('a source that an upgrade adds starts at %j', (offsetReset, expected) => {
  const { driver, input } = createDriver(buildChain(), { initialWallClockTimeMs: 100 })
  input.pipeInput('k', 'old', 50)
  input.pipeInput('k', 'recent', 95)
  driver.restart({
    topology: buildChain()
      .addSource({ name: 'added', topics: ['out'], offsetReset })
      .addSink('copy', 'copy', 'added'),
  })
  input.pipeInput('k', 'new', 100)
  expect(driver.createOutputTopic('copy').readValuesToList()).toEqual(expected)
})

test.each([
  ['at_least_once', ['1', '2', '2']],
  ['exactly_once_v2', ['1', '2']],
])('%s: after a failure, restart processes the record again', (processingGuarantee, expected) => {
  let shouldFail = false
  const flaky = createSupplier((record, context) => {
    context.forward(record)
    if (shouldFail) throw new Error('down')
  })
  const { driver, input, output } = createDriver(
    buildChain(countByKey, flaky).addStateStore(createStringStore(), 'p1'),
    { processingGuarantee },
  )
  input.pipeInput('k', '')
  shouldFail = true
  expect(() => input.pipeInput('k', '')).toThrow('down')
  expect(catchError(() => input.pipeInput('k', ''))).toMatchObject({ code: 'DRIVER_FAILED' })
  shouldFail = false
  driver.restart()
  expect(output.readValuesToList()).toEqual(expected)
})

test('serdes of the in-memory schema registry serve topics and stores without an await', () => {
  const value = SchemaRegistrySerdes.avro(new InMemorySchemaRegistry(), { schema: 'string' })
  const store = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'))
  const serdes = new SerdeRegistry({ key: Serdes.string, value })
  const { driver, input, output } = createDriver(buildChain(countByKey).addStateStore(store, 'p1'), { serdes })
  input.pipeInput('k', '')
  driver.restart({ disk: 'lost' })
  input.pipeInput('k', '')
  expect(output.readValuesToList()).toEqual(['1', '2'])
})
