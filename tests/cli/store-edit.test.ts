import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { PunctuationType, RecordHeaders } from 'millrace'
import { deleteStoreEntry, exportStore, importStore, putStoreEntry } from 'millrace/cli'
import { JoinWindows, StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { InMemorySchemaRegistry, SchemaRegistrySerdes } from 'millrace/serdes/schema-registry'
import { Stores } from 'millrace/stores'
import { describe, expect, test } from 'vitest'
import { readTextLines } from '../../packages/cli/src/input/text-file.ts'
import { main } from '../../packages/cli/src/main.ts'
import { runCommand } from '../release/support/run-command.ts'
import { buildCountTopology, buildPipeline, CHANGELOG, createProcessor, RuntimeFixture } from '../runtime/fixture.ts'

const { string, long } = Serdes
const KEYS = ['ann', 'bob', 'cat', 'dan', 'eve', 'fay']

/** Runs the store functions and commands against a fixture's cluster. */
function createTools(fixture, buildTopology, store = 'counts') {
  const { cluster, clock, serdes, directory } = fixture
  const call = (operation, ...args) =>
    clock.run(
      operation(buildTopology(), { applicationId: 'app', ports: cluster.connect(), clock, serdes }, store, ...args),
    )
  const file = join(directory, `${store}.jsonl`)
  return {
    call,
    file,
    run: (command, ...args) =>
      runCommand(main, fixture, { topology: buildTopology, config: { serdes } }, ['store', command], [store, ...args]),
    async exportLines() {
      await call(exportStore, file)
      return readFileSync(file, 'utf8').split('\n').slice(0, -1).sort()
    },
    async importLines(lines) {
      writeFileSync(file, lines.join('\n'))
      return call(importStore, file, { execute: true })
    },
  }
}

async function createStoppedApplication(settings = {}) {
  const fixture = new RuntimeFixture(2)
  const app = await fixture.run(buildCountTopology(), { disk: 'a', ...settings })
  await fixture.process('ann ann bob')
  await app.close()
  return { fixture, ...createTools(fixture, buildCountTopology) }
}

describe('store import', () => {
  test('gives opening balances to an application that has never run, and whose input has records', async () => {
    const fixture = new RuntimeFixture(3)
    const { run, file } = createTools(fixture, buildCountTopology)
    fixture.send(KEYS.join(' '))
    writeFileSync(file, `\ufeff${KEYS.map((key) => `{"key":"${key}","value":"10"}\r\n\r\n`).join('')}`)
    expect(await run('import', file)).toMatch(/add or replace: 6\n.*Nothing was changed/s)
    expect(fixture.cluster.topics().has(CHANGELOG)).toBe(false)
    for (let attempt = 0; attempt < 2; attempt++) expect(await run('import', file, '--execute')).toContain('Done.')
    const app = await fixture.run(buildCountTopology())
    await fixture.waitUntilCaughtUp()
    expect(app.getEntries()).toEqual(Object.fromEntries(KEYS.map((key) => [key, '11'])))
  })

  test('records that inputs with 2 and 4 partitions have not grown', async () => {
    const fixture = new RuntimeFixture(2)
    fixture.cluster.createTopic('table', { partitions: 4 })
    const buildTopology = () => {
      const builder = new StreamsBuilder()
      builder.stream('in', string, string).join(builder.table('table', 'counts', string, string), (value) => value)
      return builder.build()
    }
    await createTools(fixture, buildTopology).importLines(['{"key":"ann","value":"1"}'])
    const app = await fixture.run(buildTopology())
    expect(app.getRunningTaskIds()).toEqual(['0_0', '0_1'])
    expect(
      fixture
        .read('app-millrace-metadata')
        .match(/"counts":\[.*?\]/g)
        .sort(),
    ).toEqual(['"counts":[2]', '"counts":[4]'])
  })

  test.each([
    ['{"key":"x","value":', 'not valid JSON'],
    ['["x","1"]', 'must be a JSON object'],
    ['{"key":"x"}', 'either "value" or "valueBytes"'],
    ['{"key":null,"value":"1"}', 'rejects "key"'],
    ['{"key":"x","value":1}', 'rejects "value"'],
    ['{"key":"x","vaule":"1"}', 'Did you mean value?'],
    ['{"key":"x","valueBytes":"0x1"}', 'pairs of hex digits'],
    ['{"key":"x","value":"1","timestamp":"2025-01-31"}', '"timestamp" must be an integer'],
    ['{"key":"x","value":"1","window":{"start":0}}', 'has no "window"'],
    ['{"key":"x","value":"1","partition":2}', 'from 0 to 1'],
    ['{"key":"x","value":"1","partition":0,"partitionCount":4}', "not the store's count"],
    ['{"key":"cat","value":"2"}', 'Line 1 has the same'],
    [`{"key":"x","value":"${'x'.repeat(2_000_000)}"}`, 'bytes'],
  ])('names bad line %#, and writes nothing', async (line, reason) => {
    const { fixture, importLines } = await createStoppedApplication()
    const changelog = fixture.read(CHANGELOG)
    const error = await importLines(['{"key":"cat","value":"1"}', '', line]).catch((error) => error)
    expect(error).toMatchObject({ code: 'UNREADABLE_FILE', message: expect.stringMatching(/jsonl, line 3: /) })
    expect(error.message).toContain(reason)
    expect(fixture.read(CHANGELOG)).toBe(changelog)
  })

  test('completes when it is run again after a crash', async () => {
    const { fixture, file, importLines, exportLines } = await createStoppedApplication()
    const lines = ['{"key":"ann","value":null}', '{"key":"cat","value":"7","timestamp":5}']
    writeFileSync(file, lines.join('\n'))
    const { clock, serdes } = fixture
    const ports = fixture.cluster.connect()
    ports.inject({ at: 'writer.flush', effect: 'crash' })
    const config = { applicationId: 'app', ports, clock, serdes }
    await expect(
      clock.run(importStore(buildCountTopology(), config, 'counts', file, { execute: true })),
    ).rejects.toThrow()
    expect(await importLines(lines)).toMatchObject({ putCount: 1, deleteCount: 1 })
    expect((await exportLines()).map((line) => JSON.parse(line).key)).toEqual(['bob', 'cat'])
  })

  test('reads the same lines wherever a chunk of the file ends', async () => {
    const path = join(new RuntimeFixture().directory, 'lines')
    const lineBreak = fc.constantFrom('\n', '\r\n', '\r')
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 65_530, max: 65_537 }), lineBreak, (length, separator) => {
        const lines = ['x'.repeat(length), 'é€', '', 'y'.repeat(70_000), 'z']
        writeFileSync(path, lines.join(separator))
        return [...readTextLines(path)].join('|') === lines.join('|')
      }),
      { seed: 1 },
    )
  })
})

describe('store put and delete', () => {
  test('refuse while the group has members, whereas export does not', async () => {
    const { fixture, run, file, exportLines } = await createStoppedApplication()
    await fixture.run(buildCountTopology())
    expect(await exportLines()).toHaveLength(2)
    expect([statSync(file).mode & 0o777, existsSync(`${file}.partial`)]).toEqual([0o600, false])
    for (const args of [
      ['put', 'ann', '5'],
      ['delete', 'ann'],
      ['import', file],
    ])
      await expect(run(...args, '--execute')).rejects.toThrow('still has members')
  })

  test('write only if the entry is as expected, and can be repeated', async () => {
    const { fixture, run, exportLines } = await createStoppedApplication()
    const changelog = fixture.read(CHANGELOG)
    expect(await run('put', 'ann', '5')).toMatch(/Before: {"key":"ann","value":"2".*After: +{"key":"ann","value":"5"/s)
    for (const args of [
      ['put', 'ann', '5', '--expect', '3'],
      ['put', 'ann', '5', '--expect-absent'],
      ['put', 'zoe', '5', '--expect', '2'],
      ['delete', 'bob', '--expect', '2'],
    ])
      await expect(run(...args, '--execute')).rejects.toThrow('code 1: Nothing was changed')
    expect(fixture.read(CHANGELOG)).toBe(changelog)
    for (let attempt = 0; attempt < 2; attempt++) {
      await run('put', 'ann', '5', '--expect', '2', '--execute')
      await run('delete', 'bob', '--expect', '1', '--execute')
    }
    expect((await exportLines()).map((line) => JSON.parse(line))).toMatchObject([{ key: 'ann', value: '5' }])
  })

  test("reach every copy, including a standby's", async () => {
    const fixture = new RuntimeFixture(1)
    const run = (disk) => fixture.run(buildCountTopology(), { disk, numStandbyReplicas: 1 })
    const apps = [await run('active'), await run('standby')]
    await fixture.process('ann bob cat')
    await fixture.clock.advance(10_000)
    for (const app of apps.reverse()) await app.close()
    const { call } = createTools(fixture, buildCountTopology)
    await call(putStoreEntry, 'ann', '9', { execute: true })
    await call(deleteStoreEntry, 'bob', { execute: true })
    for (const disk of ['standby', 'active']) {
      const app = await run(disk)
      await fixture.clock.runUntil(() => app.getRunningTaskIds().length === 1)
      expect([app.getEntries(), app.findLogs(/Wiping/)]).toEqual([{ ann: '9', cat: '1' }, []])
      expect(app.restoredRecords).toBeLessThanOrEqual(2)
      await app.close()
    }
  })

  test('find a key that another partitioner has placed, and require the partition of a new one', async () => {
    const fixture = new RuntimeFixture(2)
    const app = await fixture.run(buildCountTopology())
    await fixture.process(KEYS.join(' '), 1)
    await app.close()
    const { call, exportLines } = createTools(fixture, buildCountTopology)
    for (const key of KEYS) expect(await call(putStoreEntry, key, '5')).toMatchObject([{ partition: 1 }])
    await expect(call(putStoreEntry, 'zoe', '5')).rejects.toThrow('needs a "partition"')
    expect((await exportLines()).filter((line) => line.endsWith('"partition":1,"partitionCount":2}'))).toHaveLength(6)
  })
})

describe('each kind of store', () => {
  const headers = RecordHeaders.from([
    ['trace', Buffer.from([0xff])],
    ['hex', '0x00'],
  ])
  const { keyValueStoreBuilder, windowStoreBuilder, persistentKeyValueStore, persistentWindowStore } = Stores
  const listValues = (rows) => Array.from(rows, ({ value }) => value)
  const keyValue = {
    write: (store, key, n) => store.put(key, n),
    read: (store, key) => store.get(key),
    repaired: 7,
    deleted: null,
  }
  const windowed = {
    write: (store, key, n) => store.put(key, n, 100 * n),
    read: (store, key) => listValues(store.fetch(key, 0, 1000)),
    deleted: [],
  }
  const KINDS = {
    'key-value': { ...keyValue, builder: keyValueStoreBuilder(persistentKeyValueStore('counts'), string, long) },
    LRU: { ...keyValue, builder: keyValueStoreBuilder(Stores.lruMap('counts', 100), string, long) },
    'time to live': {
      ...keyValue,
      builder: keyValueStoreBuilder(persistentKeyValueStore('counts'), string, long).withTtl({
        ttlMs: 3_600_000,
        type: PunctuationType.WALL_CLOCK_TIME,
      }),
    },
    headers: {
      builder: Stores.timestampedKeyValueStoreWithHeadersBuilder(persistentKeyValueStore('counts'), string, long),
      write: (store, key, value) => store.put(key, { value, timestamp: 0, headers }),
      read: (store, key) => store.get(key),
      repaired: { value: 7, timestamp: 0, headers },
      deleted: null,
    },
    window: {
      ...windowed,
      builder: windowStoreBuilder(persistentWindowStore('counts', 10_000, 100, false), string, long),
      options: { window: { start: 100 } },
      repaired: [7, 2],
    },
    duplicates: {
      ...windowed,
      builder: windowStoreBuilder(persistentWindowStore('counts', 10_000, 100, true), string, long),
      options: { window: { start: 100 }, sequence: 1000 },
      repaired: [1, 7, 2],
    },
    session: {
      builder: Stores.sessionStoreBuilder(Stores.persistentSessionStore('counts', 10_000), string, long),
      write: (store, key, n) => store.put({ key, start: 100 * n, end: 100 * n + 5 }, n),
      read: (store, key) => listValues(store.fetch(key)),
      options: { window: { start: 100, end: 105 } },
      repaired: [7, 2],
      deleted: [],
    },
    versioned: {
      builder: Stores.versionedKeyValueStoreBuilder(
        Stores.persistentVersionedKeyValueStore('counts', 1e13),
        string,
        long,
      ),
      write: (store, key, n) => store.put(key, n, 100 * n),
      read: (store, key) => [store.get(key, 150)?.value, store.get(key, 250)?.value, store.get(key)?.value],
      repaired: [1, 2, 7],
      deleted: [1, 2, undefined],
    },
    timer: {
      ...keyValue,
      builder: Stores.timerStoreBuilder(Stores.persistentTimerStore('counts'), string),
      write: (store, key, n) => store.set(key, n),
    },
  }

  test.each(Object.entries(KINDS))('%s: is moved to 3 partitions, and repaired', async (_, kind) => {
    let results = {}
    const handle = ({ key, value }, context) => {
      if (value === '') results[key] = kind.read(context.getStateStore('counts'), key)
      else kind.write(context.getStateStore('counts'), key, Number(value))
    }
    const buildTopology = () => buildPipeline(createProcessor(handle), kind.builder)
    const runAndRead = async (fixture, records) => {
      results = {}
      fixture.cluster.compact()
      const app = await fixture.run(buildTopology())
      await fixture.process([...records, ...KEYS].join(' '))
      await app.close()
      return results
    }
    const [source, target] = [new RuntimeFixture(2), new RuntimeFixture(3)]
    const original = await runAndRead(
      source,
      [1, 2].flatMap((n) => KEYS.map((key) => `${key}=${n}`)),
    )
    const lines = await createTools(source, buildTopology).exportLines()
    expect(lines.join()).not.toContain('Bytes')
    const { importLines, exportLines, call } = createTools(target, buildTopology)
    await importLines(lines.toReversed())
    expect(await runAndRead(target, [])).toEqual(original)
    expect(await exportLines()).toEqual(lines)
    await call(putStoreEntry, 'ann', 7, { ...kind.options, execute: true })
    await call(deleteStoreEntry, 'bob', { execute: true })
    expect(await runAndRead(target, [])).toEqual({ ...original, ann: kind.repaired, bob: kind.deleted })
  })

  test('a value that JSON cannot reproduce is exported as bytes, and a large integer exactly', async () => {
    const fixture = new RuntimeFixture()
    const store = keyValueStoreBuilder(persistentKeyValueStore('counts'), Serdes.json(), Serdes.double)
    const { importLines, exportLines } = createTools(fixture, () => buildCountTopology(undefined, store))
    const lines = [
      '{"key":{"id":12345678901234567890},"value":0.1,"timestamp":0}',
      '{"keyBytes":"0x7b207d","valueBytes":"0x8000000000000000","timestamp":1}',
    ]
    await importLines(lines)
    expect(await exportLines()).toEqual(lines)
  })
})

test("the DSL's stores continue with the same results after an export and an import", async () => {
  const buildTopology = () => {
    const builder = new StreamsBuilder()
    const [left, right] = ['in', 'right'].map((topic) => builder.stream(topic, string, string))
    const joinValues = (first, second) => `${first}+${second}`
    const writeOutput = (stream, label) =>
      stream.map((key, value) => [`${label}:${key.key ?? key}`, `${value}`]).to('out', string, string)
    writeOutput(
      left.outerJoin(right, joinValues, JoinWindows.ofTimeDifferenceWithNoGrace(100), {
        name: 'pairs',
        leftSerde: string,
        rightSerde: string,
      }),
      'join',
    )
    const counts = left.groupByKey().windowedBy(TimeWindows.ofSizeWithNoGrace(100)).count('counts')
    writeOutput(counts.suppress('held', long, { until: 'timeLimit', timeLimitMs: 100 }).toStream(), 'count')
    const [orders, customers] = ['orders', 'customers'].map((topic) => builder.table(topic, topic, string, string))
    writeOutput(
      orders
        .join(customers, (value) => value, joinValues, { name: 'owners', valueSerde: string, rightSerde: string })
        .toStream(),
      'owner',
    )
    return builder.build()
  }
  const createFixture = () => {
    const fixture = new RuntimeFixture(2)
    for (const topic of ['right', 'orders', 'customers']) fixture.cluster.createTopic(topic, { partitions: 2 })
    return fixture
  }
  const runPhase = async (fixture, inputs) => {
    const outputCount = fixture.cluster.read('out').length
    const app = await fixture.run(buildTopology())
    for (const [topic, value, timestamp] of inputs) {
      fixture.cluster.produce(
        topic,
        KEYS.map((key) => ({ key, value, timestamp })),
      )
      await fixture.waitUntilCaughtUp([topic])
      await fixture.clock.advance(2000)
    }
    await app.close()
    return fixture.cluster
      .read('out')
      .slice(outputCount)
      .map(({ key, value }) => `${key}=${value}`)
      .sort()
  }
  const [source, target] = [createFixture(), createFixture()]
  await runPhase(source, [
    ['in', 'a', 10],
    ['customers', 'old', 10],
    ['orders', 'ann', 20],
  ])
  for (const { name } of buildTopology().describe().stores) {
    const lines = await createTools(source, buildTopology, name).exportLines()
    await createTools(target, buildTopology, name).importLines(lines)
  }
  const secondPhase = [
    ['right', 'b', 50],
    ['in', 'c', 1000],
    ['customers', 'new', 30],
  ]
  const expected = await runPhase(source, secondPhase)
  expect(expected).toEqual(expect.arrayContaining(['join:bob=a+b', 'count:bob=1', 'owner:bob=ann+new']))
  expect(await runPhase(target, secondPhase)).toEqual(expected)
})

test('only a write with execute registers the schema of a registry serde', async () => {
  const fixture = new RuntimeFixture()
  const registry = new InMemorySchemaRegistry()
  const createSchemaTools = (schema) =>
    createTools(fixture, () => {
      const builder = new StreamsBuilder()
      builder.table('in', 'counts', string, SchemaRegistrySerdes.avro(registry, { schema }))
      return builder.build()
    })
  const deployed = createSchemaTools('int')
  const { call, file } = deployed
  writeFileSync(file, '{"key":"ann","value":1}')
  for (const [operation, ...args] of [
    [importStore, file],
    [putStoreEntry, 'ann', 1],
    [deleteStoreEntry, 'ann'],
  ])
    await expect(call(operation, ...args)).rejects.toThrow(/not registered.*--execute/)
  expect(registry.subjects()).toEqual([])

  await call(importStore, file, { execute: true })
  expect(await call(putStoreEntry, 'ann', 2)).toMatchObject([{ before: { value: 1 }, after: { value: 2 } }])
  expect(await deployed.exportLines()).toEqual([expect.stringContaining('"value":1')])
  await expect(createSchemaTools('long').exportLines()).rejects.toMatchObject({ code: 'SCHEMA_NOT_REGISTERED' })
  expect(registry.schemaByVersion(`${CHANGELOG}-value`, 'latest').version).toBe(1)
})
