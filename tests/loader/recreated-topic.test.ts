import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { fileSink } from 'millrace/loader/files'
import { silentLogger } from 'millrace/spi'
import { describe, expect, test } from 'vitest'
import { postgresUrl } from './support/databases.ts'
import {
  createTemporaryDirectory,
  Harness,
  MemoryStorage,
  range,
  readPublishedEntries,
  sortNumbers,
} from './support/harness.ts'
import { createHarness, createInsertOptions, postgres, readColumn, sqlite } from './support/tables.ts'

const expectedError = { code: 'TOPIC_RECREATED', topic: 'in' }

async function createTableFixture(open) {
  const database = await open()
  return {
    sink: () => database.sink(createInsertOptions()),
    read: () => readColumn(database),
    deletePositions: () => database.query('DELETE FROM millrace_offsets'),
  }
}

const STORAGES = {
  sqlite: () => createTableFixture(sqlite),
  postgres: () => createTableFixture(postgres),
  files() {
    const directory = createTemporaryDirectory()
    return {
      sink: () => fileSink({ directory, batch: { maxAgeMs: 10 } }),
      read: () => sortNumbers(readPublishedEntries(directory)),
      deletePositions: () => rmSync(join(directory, '_millrace-v1', 'g', 'in'), { recursive: true }),
    }
  },
}

for (const [kind, open] of Object.entries(STORAGES)) {
  test.skipIf(kind === 'postgres' && !postgresUrl)(
    `${kind}: a topic replaced between runs stops each start, until its positions are deleted`,
    async () => {
      const [harness, storage] = [createHarness(), await open()]
      harness.produce(range(0, 3))
      await harness.loadAll(storage.sink())
      harness.recreateTopic(range(3, 10))
      for (const _ of range(0, 2)) await expect(harness.loadAll(storage.sink())).rejects.toMatchObject(expectedError)
      expect(await storage.read()).toEqual(range(0, 3))
      await storage.deletePositions()
      await harness.loadAll(storage.sink())
      expect(await storage.read()).toEqual(range(0, 10))
    },
  )
}

for (const open of [sqlite, postgres]) {
  test.skipIf(open === postgres && !postgresUrl)(
    `${open.name}: an offsets table without topic ids gains them`,
    async () => {
      const [harness, database] = [createHarness(), await open()]
      harness.produce([0])
      await harness.loadAll(database.sink(createInsertOptions()))
      await database.query('ALTER TABLE millrace_offsets DROP COLUMN topic_id')
      harness.produce([1])
      await harness.loadAll(database.sink(createInsertOptions()))
      harness.recreateTopic([2, 3, 4])
      await expect(harness.loadAll(database.sink(createInsertOptions()))).rejects.toMatchObject(expectedError)
      await database.query('UPDATE millrace_offsets SET next_offset = 0')
      await harness.loadAll(database.sink(createInsertOptions()))
      expect(await readColumn(database)).toEqual(range(0, 5))
    },
  )
}

describe('while a loader runs, even with a sink that stores no id', () => {
  test.each([
    ['more', 10, 0],
    ['as many', 3, 0],
    ['fewer', 1, 0],
    ['more, after a while,', 10, 120_000],
  ])('a new topic with %s records stops it', async (_, count, absenceMs) => {
    const harness = new Harness()
    const storage = new MemoryStorage()
    harness.produce(range(0, 3))
    const { loader } = await harness.start(storage.sink())
    await harness.waitUntil(() => harness.getCommittedOffsets()[0] === 3)
    harness.cluster.deleteTopic('in')
    await harness.clock.advance(absenceMs)
    harness.cluster.createTopic('in')
    harness.produce(range(100, 100 + count))
    await expect(harness.run(loader.closed)).rejects.toMatchObject(expectedError)
    expect(storage.items).toEqual(range(0, 3))
  })
})

test('an offset that was committed for the deleted topic is ignored in the new one', async () => {
  const harness = new Harness()
  harness.produce(range(0, 5))
  const options = { clientId: 'late', logger: silentLogger, requestTimeoutMs: 60_000, groupId: 'g' }
  const lateMember = await harness.run(
    harness.cluster.connect().membership({ ...options, sessionTimeoutMs: 1000, maxPollIntervalMs: 1000 }),
  )
  const metadata = '{"millraceLoader":1,"watermark":1,"topicId":"earlier"}'
  await harness.run(lateMember.commit([{ topic: 'in', partition: 0, offset: 3, metadata }]))
  const writtenValues = []
  const noop = () => {}
  await harness.loadAll({
    initialize(context) {
      this.kafka = context
    },
    assignPartitions(partitions) {
      return this.kafka.committed(partitions)
    },
    write: ({ value }) => void writtenValues.push(value),
    revokePartitions: noop,
    heartbeat: noop,
    close: noop,
  })
  expect(writtenValues).toEqual(range(0, 5))
})
