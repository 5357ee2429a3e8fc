import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { InProcessCluster } from 'millrace/testkit'
import { describe, expect, test } from 'vitest'
import { postgresUrl, querySqlite } from '../loader/support/databases.ts'
import { createTemporaryDirectory } from '../loader/support/harness.ts'
import {
  createFileSink,
  createPostgresSink,
  createSqliteSink,
  getSqlitePath,
  LOADED_AFTER,
} from './programs/loaders.ts'
import { type LoaderFixture, listFixtures } from './support/fixtures.ts'
import { loadAll } from './support/load-all.ts'
import { withSchema } from './support/postgres.ts'
import { listFiles, loadDirectory, loadKafka, withSavedIds } from './support/snapshot.ts'
import { GROUP, produce } from './support/topics.ts'

const SELECT = 'SELECT value, watermark FROM loaded ORDER BY value'
// Each value once, with the largest timestamp of its partition up to there.
const EXPECTED_ROWS = [
  ['1', 1000],
  ['2', 2000],
  ['3', 90_000_000],
  ['4', 4000],
  ['5', 90_000_000],
  ['6', 180_000_000],
  ['7', 180_000_000],
  ['8', 4000],
]

const fixtures = listFixtures<LoaderFixture>('loaders')
const selectFixtures = (prefix) => fixtures.filter(({ name }) => name.startsWith(prefix))

// Kafka expires the offsets of a group that has been empty for a week.
describe.each(['kept', 'expired'])("with Kafka's offsets %s", (offsets) => {
  async function resumeLoader(fixture, createSink) {
    const kafka = offsets === 'kept' ? fixture.kafka : { ...fixture.kafka, offsets: [] }
    const [cluster, directory] = [new InProcessCluster(), createTemporaryDirectory()]
    await loadKafka(kafka, cluster.connect(), GROUP)
    loadDirectory(fixture.disk, directory)
    produce(cluster, LOADED_AFTER)
    await loadAll(cluster, createSink(directory), withSavedIds(cluster.connect(), kafka))
    return directory
  }

  test.each(selectFixtures('sqlite'))('the SQLite tables of $release get each record once', async ({ read }) => {
    expect(querySqlite(getSqlitePath(await resumeLoader(read(), createSqliteSink)), SELECT)).toEqual(EXPECTED_ROWS)
  })

  test.skipIf(!postgresUrl).each(selectFixtures('postgres'))(
    'the PostgreSQL tables of $release get each record once',
    ({ read }) =>
      withSchema(postgresUrl, async (query, connection) => {
        for (const statement of read().sql) await query(statement)
        await resumeLoader(read(), () => createPostgresSink(connection))
        expect(await query(SELECT)).toEqual(EXPECTED_ROWS)
      }),
  )

  test.each(selectFixtures('files'))('$name of $release ends with each record published once', async ({ read }) => {
    const directory = await resumeLoader(read(), createFileSink)
    const lines = listFiles(join(directory, 'in')).flatMap((path) =>
      readFileSync(join(directory, 'in', path), 'utf8')
        .trim()
        .split('\n'),
    )
    expect(lines.map((line) => Object.values(JSON.parse(line))).sort()).toEqual(EXPECTED_ROWS)
    expect(listFiles(directory).filter((path) => path.endsWith('.staged'))).toEqual([])
  })
})
