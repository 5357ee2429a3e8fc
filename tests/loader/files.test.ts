import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import avsc from 'avsc'
import { avroContainer, fileSink } from 'millrace/loader/files'
import { describe, expect, test } from 'vitest'
import {
  createTemporaryDirectory,
  Harness,
  listPublishedFiles,
  range,
  readPublishedEntries,
  sortNumbers,
} from './support/harness.ts'
import { produceKeyedRecords } from './support/tables.ts'

const HOUR_MS = 3_600_000
const config = { sessionTimeoutMs: 100 }

function createFixture(clusterOptions = {}) {
  const directory = createTemporaryDirectory()
  const harness = new Harness({ realTime: true }, clusterOptions)
  const sink = (options) => fileSink({ directory, folders: 'hour', ...options })
  return { harness, directory, sink, workDirectory: join(directory, '_millrace-v1', 'g', 'in', '0') }
}

test('files go into directories by record time, and are named by partition and offsets', async () => {
  const { harness, directory, sink, workDirectory } = createFixture()
  harness.produce(range(0, 4), (n) => 1 + (n % 2) * 25 * HOUR_MS)
  harness.cluster.produce('in', [{ value: null }])
  await harness.loadAll(sink({ toEntry: ({ value }) => value }))
  const name = '0-0000000000000000-0000000000000005-[0-9a-f]{16}\\.jsonl'
  expect(listPublishedFiles(directory)).toEqual([
    expect.stringMatching(`^in/date=1970-01-01/hour=00/${name}$`),
    expect.stringMatching(`^in/date=1970-01-02/hour=01/${name}$`),
  ])
  expect(readPublishedEntries(directory)).toEqual([0, 2, 1, 3])
  expect(harness.getCommittedOffsets()).toEqual([5])
  expect(readdirSync(workDirectory)).toEqual([expect.stringMatching(/\.receipt$/)])
})

test('a tombstone is a bad record unless toEntry is set', async () => {
  const { harness, sink } = createFixture()
  produceKeyedRecords(harness, [
    ['ann', 5],
    ['ann', null],
  ])
  await expect(harness.loadAll(sink())).rejects.toThrow(/tombstone.*"toEntry".*offset 1/)
})

test('record contents cannot cause path traversal', async () => {
  const { harness, directory, sink } = createFixture()
  const keys = ['..', '../../up', '/abs', '_millrace-v1', 'a\0b', '', 'x'.repeat(300)]
  harness.cluster.produce(
    'in',
    keys.map((key) => ({ key, value: '1' })),
  )
  const { loader } = await harness.loadAll(sink({ folders: ({ key }) => [key] }), { errorHandler: 'continue' })
  const folders = ['%2E.', '%2E.%2F..%2Fup', '%2Fabs', '%5Fmillrace-v1', 'a%00b'].map((name) => `in/${name}`)
  expect(listPublishedFiles(directory).map(dirname).sort()).toEqual(folders)
  expect(readdirSync(directory).sort()).toEqual(['_millrace-v1', 'in'])
  expect(loader.metrics().skippedRecords).toBe(2)
})

test.each(['null', 'deflate'])('avsc reads the Avro containers, with codec %s', async (codec) => {
  const { harness, directory, sink } = createFixture()
  const fields = [
    { name: 'n', type: 'long' },
    { name: 'text', type: 'string' },
  ]
  const format = avroContainer({ type: 'record', name: 'Row', doc: 'é', fields }, { codec })
  const toEntry = ({ value }) => ({ n: value === 7 ? 'bad' : value, text: 'é'.repeat(500) })
  harness.produce(range(0, 1000))
  await harness.loadAll(sink({ format, toEntry, timeOf: () => 0 }), { errorHandler: 'continue' })
  const [file, ...otherFiles] = listPublishedFiles(directory)
  const rows = await avsc.createFileDecoder(join(directory, file)).toArray()
  expect(rows.map(({ n }) => n)).toEqual(range(0, 1000).filter((n) => n !== 7))
  expect([rows[0].text, otherFiles]).toEqual(['é'.repeat(500), []])
})

test('JSON Lines lose nothing that a serde reads', async () => {
  const { harness, directory, sink } = createFixture()
  const entries = [{ id: 2n ** 63n - 1n }, [Number.NaN, -Infinity, null], Uint8Array.of(1), { tags: new Set('a') }]
  harness.produce(range(0, entries.length))
  const { loader } = await harness.loadAll(sink({ toEntry: ({ value }) => entries[value] }), {
    errorHandler: 'continue',
  })
  expect(
    listPublishedFiles(directory)
      .map((file) => readFileSync(join(directory, file), 'utf8'))
      .join(''),
  ).toBe('{"id":9223372036854775807}\n["NaN","-Infinity",null]\n{"type":"Buffer","data":[1]}\n')
  expect(loader.metrics().skippedRecords).toBe(1)
})

// A symlink maps two names to one directory, which simulates a case-insensitive file system.
describe('on a case-insensitive file system', () => {
  function createDirectoryAlias(parent, name, otherName) {
    mkdirSync(join(parent, name), { recursive: true })
    symlinkSync(name, join(parent, otherName))
  }
  const folders = ({ value }) => [['US', 'us', 'us.'][value]]
  const readValues = (directory) =>
    sortNumbers(readdirSync(directory).map((name) => Number(readFileSync(join(directory, name)))))

  test('files of one batch do not collide', async () => {
    const { harness, directory, sink } = createFixture()
    for (const name of ['us', 'us.']) createDirectoryAlias(join(directory, 'in'), 'US', name)
    harness.produce([0, 1, 2])
    await harness.loadAll(sink({ folders }))
    expect(readValues(join(directory, 'in', 'US'))).toEqual([0, 1, 2])
  })

  test('files that release 0.1.0 staged under one name do not collide', async () => {
    const { harness, directory, sink, workDirectory } = createFixture()
    createDirectoryAlias(join(directory, 'in'), 'US', 'us')
    harness.produce([0, 1])
    const { loader, ports } = harness.create(sink({ folders, batch: { maxRecords: 2 } }), config)
    ports.inject({ at: 'membership.commit', effect: 'crash', when: 'after' })
    await loader.start()
    await expect(loader.closed).rejects.toThrow()
    const manifest = join(workDirectory, readdirSync(workDirectory)[0], 'manifest')
    const { marker, targets } = JSON.parse(readFileSync(manifest, 'utf8'))
    writeFileSync(manifest, JSON.stringify({ marker, targets: [targets[0], targets[0].replace('US', 'us')] }))
    await harness.loadAll(sink({ folders }))
    expect(readValues(join(directory, 'in', 'US'))).toEqual([0, 1])
  })

  test("a group does not use another group's receipts", async () => {
    const { harness, directory, sink } = createFixture()
    createDirectoryAlias(join(directory, '_millrace-v1'), 'g', 'G')
    harness.produce([0, 1])
    await harness.loadAll(sink())
    await expect(harness.loadAll(sink(), { groupId: 'G' })).rejects.toThrow(/differ only in case/)
    harness.produce([2])
    await harness.loadAll(sink())
    expect(sortNumbers(readPublishedEntries(directory))).toEqual([0, 1, 2])
  })
})

test('start() rejects a directory that cannot be created', async () => {
  const { harness, directory } = createFixture()
  writeFileSync(join(directory, 'file'), '')
  await expect(harness.start(fileSink({ directory: join(directory, 'file') }))).rejects.toMatchObject({
    code: 'STORAGE_FAILED',
  })
})

describe('recovery', () => {
  /** Leaves ten records staged in two files, with their marker in Kafka; or published too, without the last commit. */
  async function createCrashedFixture(fault, clusterOptions) {
    const fixture = createFixture(clusterOptions)
    fixture.harness.produce(range(0, 10), (n) => 1 + (n % 2) * HOUR_MS)
    const { loader, ports } = fixture.harness.create(fixture.sink({ batch: { maxRecords: 10 } }), config)
    // A crash after the broker applies the commit drops the response, so the next step never starts.
    ports.inject({ at: 'membership.commit', effect: 'crash', ...fault })
    await loader.start()
    await expect(loader.closed).rejects.toThrow()
    return { ...fixture, staging: join(fixture.workDirectory, readdirSync(fixture.workDirectory).sort()[0]) }
  }
  const waitForOffsetExpiry = (harness) => harness.waitUntil(() => harness.getCommittedOffsets().length === 0)

  test.each(['1.staged', '.'])('fails if staging (%s) and target are both missing', async (path) => {
    const { harness, sink, staging } = await createCrashedFixture({ when: 'after' })
    rmSync(join(staging, path), { recursive: true })
    await expect(harness.loadAll(sink())).rejects.toMatchObject({ code: 'STAGED_FILE_MISSING', topic: 'in', offset: 0 })
    expect(harness.getCommittedOffsets()).toEqual([0])
  })

  test('continues if the staging directory is missing but all files were published', async () => {
    const { harness, directory, sink, workDirectory } = await createCrashedFixture({ skip: 1 })
    rmSync(workDirectory, { recursive: true })
    await harness.loadAll(sink())
    expect([sortNumbers(readPublishedEntries(directory)), harness.getCommittedOffsets()]).toEqual([range(0, 10), [10]])
  })

  test('rejects a manifest with a target outside the topic directory', async () => {
    const { harness, sink, staging } = await createCrashedFixture({ when: 'after' })
    const path = join(staging, 'manifest')
    writeFileSync(path, readFileSync(path, 'utf8').replace('date=', '../date='))
    await expect(harness.loadAll(sink())).rejects.toThrow(/is corrupted/)
  })

  test('deletes orphaned staging only once it starts below the committed offset', async () => {
    const { harness, sink, workDirectory, staging } = await createCrashedFixture({})
    const futureAttempt = `${'10'.padStart(16, '0')}-${'12'.padStart(16, '0')}-${'a'.repeat(16)}`
    writeFileSync(join(workDirectory, futureAttempt), '')
    await harness.loadAll(sink())
    expect(readdirSync(workDirectory).filter((name) => !name.endsWith('.receipt'))).toEqual([futureAttempt])
    expect(() => readdirSync(staging)).toThrow()
  })

  test('loads no duplicates after the offsets in Kafka expire, even if the files were removed', async () => {
    const { harness, directory, sink } = createFixture({ offsetsRetentionMs: 50 })
    harness.produce(range(0, 10))
    await harness.loadAll(sink({ batch: { maxRecords: 4 } }))
    rmSync(join(directory, 'in'), { recursive: true })
    await waitForOffsetExpiry(harness)
    harness.produce([10])
    await harness.loadAll(sink())
    expect(readPublishedEntries(directory)).toEqual([10])
  })

  test('completes a partial publish whose marker has expired in Kafka', async () => {
    const { harness, directory, sink, staging } = await createCrashedFixture({ skip: 1 }, { offsetsRetentionMs: 50 })
    renameSync(join(directory, listPublishedFiles(directory)[1]), join(staging, '1.staged'))
    await waitForOffsetExpiry(harness)
    await harness.loadAll(sink())
    expect(sortNumbers(readPublishedEntries(directory))).toEqual(range(0, 10))
  })
})
