import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { KafkaStreams } from 'millrace'
import { expect, onTestFinished, test } from 'vitest'
import { brokers, describeBroker, spawnProgram, topics, uniqueName, waitFor } from '../support/broker.ts'
import { buildTopology, joinValues, TEXT } from './fixture.ts'

const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index)
const formatLines = (records) => records.map(({ key, value }) => `${key}=${value}`).sort()

function createTempDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'millrace-dsl-'))
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }))
  return directory
}

describeBroker('the DSL on a real broker', () => {
  test('a repartition, a join and a windowed count are exact through a SIGKILL and a lost disk', async () => {
    const app = uniqueName('dsl')
    await Promise.all(['views', 'clicks', 'pairs', 'counts'].map((name) => topics.create(`${app}-${name}`, 2)))
    const baseMs = Math.floor(Date.now() / 1000) * 1000 - 600_000
    const getPage = (id) => `page${id % 7}`
    const send = (ids, getTimestamp) =>
      Promise.all([
        topics.produce(
          `${app}-views`,
          ids.map((id) => ({ key: getPage(id), value: `v${id}`, timestamp: getTimestamp(id) })),
        ),
        topics.produce(
          `${app}-clicks`,
          ids.map((id) => ({ key: `v${id}`, value: 'click', timestamp: getTimestamp(id) })),
        ),
      ])
    const start = () => {
      const child = spawnProgram(new URL('./fixtures/clicks.ts', import.meta.url), [
        brokers,
        app,
        createTempDirectory(),
      ])
      onTestFinished(() => child.kill())
      return child
    }

    const total = 8000
    await send(range(0, total / 2), (id) => baseMs + id)
    const first = start()
    await topics.readUntil(`${app}-pairs`, 1)
    await send(range(total / 2, total - 1000), (id) => baseMs + id)
    expect(await first.kill()).toBe('SIGKILL')
    await send(range(total - 1000, total), (id) => baseMs + id)

    start()
    // Once every pair has been counted, far later ones close the windows of every page.
    const isFullyCounted = async () => {
      const [offsets, records] = await Promise.all([
        topics.fetchCommittedOffsets(app, `${app}-per-page-repartition`),
        topics.readAll(`${app}-per-page-repartition`),
      ])
      return records.every(({ partition, offset }) => offset < offsets[partition])
    }
    await topics.readUntil(`${app}-pairs`, total)
    await waitFor('every pair to be counted', isFullyCounted)
    await send(range(total, total + 7), () => baseMs + 300_000)

    const expected = new Map()
    for (const id of range(0, total)) {
      const window = `${getPage(id)}@${baseMs + id - (id % 1000)}`
      expected.set(window, (expected.get(window) ?? 0) + 1)
    }
    const counts = await topics.readUntil(`${app}-counts`, expected.size)
    expect(formatLines(counts)).toEqual([...expected].map(([window, count]) => `${window}=${count}`).sort())
    const pairs = await topics.readUntil(
      `${app}-pairs`,
      (all) => all.filter(({ timestamp }) => timestamp > baseMs + total).length >= 7,
    )
    expect(formatLines(pairs)).toEqual(
      range(0, total + 7)
        .map((id) => `v${id}=${getPage(id)}`)
        .sort(),
    )
  }, 240_000)

  test('a backlog on both inputs of a join is taken in order of time, also with one input at its end', async () => {
    const app = uniqueName('dsl')
    const [events, rows, out] = await Promise.all(
      ['events', 'rows', 'out'].map((name) => topics.create(`${app}-${name}`)),
    )
    const nowMs = Date.now()
    const keys = range(0, 5000).map(String)
    const runWith = async (records, expectedCount) => {
      const program = (builder) =>
        builder.stream(events, TEXT, TEXT).leftJoin(builder.table(rows, 'rows', TEXT, TEXT), joinValues)
      const config = {
        applicationId: app,
        bootstrapServers: brokers,
        stateDir: createTempDirectory(),
        logLevel: 'silent',
      }
      const streams = new KafkaStreams(buildTopology(program, out), config)
      await topics.produce(events, records)
      await streams.start()
      return topics.readUntil(out, expectedCount).finally(() => streams.close())
    }
    // The rows are large, so that the events are fetched first, and the first event needs the last row.
    const row = 'r'.repeat(600)
    await topics.produce(
      rows,
      keys.map((key) => ({ key, value: row, timestamp: nowMs - 1000 })),
    )
    await runWith(
      keys.toReversed().map((key) => ({ key, value: 'x', timestamp: nowMs })),
      keys.length,
    )
    const joined = await runWith([{ key: '0', value: 'x', timestamp: nowMs }], keys.length + 1)
    expect(joined.filter(({ value }) => String(value) === `x|${row}`)).toHaveLength(keys.length + 1)
  })
})
