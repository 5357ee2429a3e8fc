import { Topology } from 'millrace'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { TopologyTestDriver } from 'millrace/testkit'
import { describe, expect, onTestFinished, test } from 'vitest'
import { createProcessor, RuntimeFixture } from '../runtime/fixture.ts'
import { COLUMNS, FORMATS, loadEvents } from './debezium-fixtures.ts'

const NOTES = 'n'.repeat(2100)

function createFedStoreOptions(key, row, isVersioned = false) {
  return {
    store: isVersioned
      ? Stores.versionedKeyValueStoreBuilder(Stores.persistentVersionedKeyValueStore('rows', 1e9), key, row)
      : Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('rows'), key, row),
    topic: 'accounts',
    sourceName: 'changes',
    processorName: 'update',
    keyDeserializer: key,
    valueDeserializer: row,
    supplier: createProcessor((record, context) =>
      context.getStateStore('rows').put(record.key, record.value, ...(isVersioned ? [record.timestamp] : [])),
    ),
  }
}

function buildTopology(addTable) {
  const builder = new StreamsBuilder()
  addTable(builder)
  return builder.build()
}

const TOPOLOGIES = {
  table: (key, row) => buildTopology((builder) => builder.table('accounts', 'rows', key, row)),
  versionedTable: (key, row) =>
    buildTopology((builder) => builder.table('accounts', 'rows', key, row, { historyRetentionMs: 1e9 })),
  tableBy: (key, row) =>
    buildTopology((builder) => builder.tableBy('accounts', 'rows', key, row, ({ id }) => ({ id }), key)),
  globalTable: (key, row) => buildTopology((builder) => builder.globalTable('accounts', 'rows', key, row)),
  mappedGlobalTable: (key, row) =>
    buildTopology((builder) =>
      builder.globalTable('accounts', 'rows', key, row, {
        mapValues: ({ owner, notes }) => ({ owner, notes: notes ?? 'none' }),
        storeSerde: Serdes.json(),
      }),
    ),
  globalStore: (key, row) => new Topology().addGlobalStore(createFedStoreOptions(key, row)),
  versionedGlobalStore: (key, row) => new Topology().addGlobalStore(createFedStoreOptions(key, row, true)),
  readOnlyStore: (key, row) => new Topology().addReadOnlyStateStore(createFedStoreOptions(key, row)),
}

const CASES = [...FORMATS.map((format) => [format, 'defaults']), ['envelope', 'connect']]

describe.each(CASES)('%s in the fixture %s', (format, fixtureName) => {
  const { serdes, records } = loadEvents(format, fixtureName)
  const key = serdes.key({ columns: { id: 'bigint' }, isPlainJson: format === 'plain' })
  const row = serdes.row({ columns: COLUMNS })
  const lenientRow = serdes.row({ columns: COLUMNS, unavailableValues: 'allow' })

  test.each(Object.keys(TOPOLOGIES))('%s keeps TOAST values and applies deletes, also after a restore', (name) => {
    const driver = new TopologyTestDriver(TOPOLOGIES[name](key, lenientRow))
    onTestFinished(() => driver.close())
    const pipeRecords = (start, end) => {
      const input = driver.createInputTopic('accounts', Serdes.bytes, Serdes.bytes)
      for (const record of records.slice(start, end)) input.pipeInput(record)
    }
    const getRow = (id) => {
      const stored = driver.getStateStore('rows').get({ id })
      return stored?.value ?? stored
    }
    pipeRecords(0, 7)
    expect(getRow(2n)).toMatchObject({ owner: 'Bo', notes: NOTES })
    driver.restart({ disk: 'lost' })
    // The last of these is the delete of row 3, without its tombstone.
    pipeRecords(7, 9)
    for (const _ of ['processed', 'restored']) {
      expect([getRow(1n).owner, getRow(3n)]).toEqual(['Zoë', null])
      expect(getRow(2n)).toMatchObject({ owner: 'Bob', notes: NOTES })
      driver.restart({ disk: 'lost' })
    }
    pipeRecords(9, -1)
    expect([getRow(1n), getRow(2n), getRow(5n).notes]).toEqual([null, null, NOTES])
  })

  test.each(Object.keys(TOPOLOGIES))('%s rejects a TOAST column that no previous row supplies', (name) => {
    // Record 6 is what compaction can leave of row 2. The other follows the change of its primary key.
    for (const [start, failingIndex] of [
      [6, 6],
      [0, fixtureName === 'defaults' ? 12 : 10],
    ]) {
      using driver = new TopologyTestDriver(TOPOLOGIES[name](key, row), { logLevel: 'silent' })
      const input = driver.createInputTopic('accounts', Serdes.bytes, Serdes.bytes)
      for (const record of records.slice(start, failingIndex)) input.pipeInput(record)
      expect(() => input.pipeInput(records[failingIndex])).toThrow('column "notes" is an unchanged TOAST value')
    }
  })

  test('the runtime restores a read-only store from change events', async () => {
    const fixture = new RuntimeFixture(1)
    fixture.cluster.createTopic('accounts', { partitions: 1, config: { 'cleanup.policy': 'compact' } })
    fixture.cluster.produce('accounts', records.slice(0, 9))
    const first = await fixture.run(TOPOLOGIES.readOnlyStore(key, row))
    await fixture.waitUntilCaughtUp(['accounts'])
    await first.close()
    const second = await fixture.run(TOPOLOGIES.readOnlyStore(key, row))
    const store = second.streams.store('rows')
    const metadata = second.streams.queryMetadataForKey('rows', { id: 2n }, key)
    if (format === 'plain') expect(await metadata).toMatchObject({ partition: 0 })
    else await expect(metadata).rejects.toThrow('re-key the table with tableBy')
    expect(second.restoredRecords).toBe(9)
    expect([store.get({ id: 2n }), store.get({ id: 3n })]).toMatchObject([{ owner: 'Bob', notes: NOTES }, null])
  })
})

test('a table forwards the completed row', () => {
  const { serdes, records } = loadEvents('envelope')
  const [key, row] = [serdes.key(), serdes.row()]
  const driver = new TopologyTestDriver(
    buildTopology((builder) => builder.table('accounts', 'rows', key, row).toStream().to('out', key, row)),
  )
  onTestFinished(() => driver.close())
  const input = driver.createInputTopic('accounts', Serdes.bytes, Serdes.bytes)
  for (const record of records.slice(5, 8)) input.pipeInput(record)
  const output = driver.createOutputTopic('out', key, row).readRecordsToList()
  expect(output.map(({ value }) => value.notes)).toEqual([NOTES, NOTES, NOTES])
})

test('a mapped global table accepts an unavailable column that mapValues does not read', () => {
  const { serdes, records } = loadEvents('envelope')
  const options = { mapValues: ({ owner }) => owner, storeSerde: Serdes.string }
  using driver = new TopologyTestDriver(
    buildTopology((builder) => builder.globalTable('accounts', 'rows', serdes.key(), serdes.row(), options)),
  )
  driver.createInputTopic('accounts', Serdes.bytes, Serdes.bytes).pipeInput(records[7])
  expect(driver.getStateStore('rows').get({ id: 2 }).value).toBe('Bob')
})

test('a restore stops at a TOAST column that compaction has removed', async () => {
  const { serdes, records } = loadEvents('envelope')
  const fixture = new RuntimeFixture(1)
  fixture.cluster.createTopic('accounts', { partitions: 1, config: { 'cleanup.policy': 'compact' } })
  fixture.cluster.produce('accounts', [records[7]])
  const app = fixture.create(TOPOLOGIES.globalStore(serdes.key(), serdes.row()))
  await app.start().catch(() => {})
  expect((await app.waitForFailure()).message).toContain('unchanged TOAST value')
})

test('a key serde locates a partition only if it is declared as plain JSON, which it then verifies', () => {
  const { serdes, records } = loadEvents('envelope')
  const context = { topic: 'accounts', isKey: true, locatesInput: true }
  expect(() => serdes.key({ columns: { id: 'integer' } }).serialize({ id: 1 }, context)).toThrow('set isPlainJson')
  const idKey = serdes.key({ columns: { id: 'integer' }, isPlainJson: true })
  expect(() => idKey.deserialize(records[0].key, context)).toThrow('an envelope or another column order')
  const pairKey = serdes.key({ columns: { a: 'integer', b: 'string' }, isPlainJson: true })
  expect(pairKey.deserialize(Buffer.from('{"a":1,"b":"é"}'), context)).toEqual({ a: 1, b: 'é' })
  expect(() => pairKey.deserialize(Buffer.from('{"b":"x","a":1}'), context)).toThrow('another column order')
  expect(() => serdes.key({ columns: { day: 'date' }, isPlainJson: true })).toThrow('The option isPlainJson')
})
