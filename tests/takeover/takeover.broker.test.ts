import { execFile, execFileSync, spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { KafkaStreams } from 'millrace'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { executeReset } from '../../packages/cli/src/cluster/reset.ts'
import { withSession } from '../../packages/cli/src/cluster/session.ts'
import { readStatus } from '../../packages/cli/src/cluster/status.ts'
import { brokers, topics, uniqueName } from '../support/broker.ts'
import { ROOT } from '../support/child.ts'
import { buildClickCountTopology, WINDOW_MS } from './click-counts.ts'

const PARTITIONS = 3
const CLICKS_PER_ROUND = 600
const hasJava = spawnSync('javac', ['-version']).status === 0

/** Every round uses the same keys and minutes, so each result depends on the other library's state. */
function createClicks(round, startMs) {
  return Array.from({ length: CLICKS_PER_ROUND }, (_, i) => ({
    key: `usér-${(i * 7 + round) % 41}`,
    // The last few write tombstones for the next round to restore.
    value: i % 97 === 0 || i >= CLICKS_PER_ROUND - 5 ? 'reset' : 'click',
    timestamp: startMs + ((i * 1009 + round) % (5 * WINDOW_MS)),
  }))
}

function computeExpectedCounts(clicks) {
  const totals = new Map()
  const windows = new Map()
  const results = {}
  for (const { key, value, timestamp } of clicks) {
    const window = `${key}@${Math.floor(timestamp / WINDOW_MS)}`
    totals.set(key, value === 'reset' ? 0 : (totals.get(key) ?? 0) + 1)
    windows.set(window, (windows.get(window) ?? 0) + 1)
    results[key] = [...(results[key] ?? []), [totals.get(key), windows.get(window)]]
  }
  return results
}

const parseNumbers = (record) => String(record.value).split(' ').map(Number)

function groupCountsByKey(records) {
  const results = {}
  for (const record of records) results[record.key] = [...(results[record.key] ?? []), parseNumbers(record).slice(0, 2)]
  return results
}

describe.skipIf(brokers === '' || !hasJava)('a Java application and Millrace take over from each other', () => {
  let directory: string
  let classPath: string

  beforeAll(() => {
    directory = mkdtempSync(join(tmpdir(), 'millrace-takeover-'))
    const libs = execFileSync(join(ROOT, 'scripts', 'kafka'), ['libs'], { encoding: 'utf8' }).trim()
    classPath = `${directory}:${libs}/*`
    const source = fileURLToPath(new URL('ClickCounts.java', import.meta.url))
    execFileSync('javac', ['-proc:none', '-cp', classPath, '-d', directory, source])
  })

  afterAll(() => rmSync(directory, { recursive: true, force: true }))

  async function runJava({ applicationId, processingGuarantee, input, output, groupProtocol = 'classic' }, work) {
    const args = [brokers, applicationId, processingGuarantee, join(directory, 'java'), input, output, groupProtocol]
    const options = ['-XX:TieredStopAtLevel=1', '-Xmx256m', `-Djava.io.tmpdir=${directory}`, '-cp', classPath]
    const exited = promisify(execFile)('java', [...options, 'ClickCounts', ...args], { timeout: 200_000 })
    try {
      await Promise.race([work(), exited])
    } finally {
      exited.child.stdin.end()
      await exited
    }
  }

  async function runMillrace({ applicationId, processingGuarantee, input, output }, work) {
    const streams = new KafkaStreams(buildClickCountTopology(input, output), {
      applicationId,
      processingGuarantee,
      bootstrapServers: brokers,
      stateDir: join(directory, 'millrace'),
      logLevel: 'error',
    })
    await streams.start()
    try {
      await Promise.race([work(), streams.closed])
    } finally {
      await streams.close()
    }
  }

  test.concurrent.each(['at_least_once', 'exactly_once_v2'])(
    '%s',
    { timeout: 400_000 },
    async (processingGuarantee) => {
      const applicationId = uniqueName('takeover')
      const input = await topics.create(`${applicationId}-clicks`, PARTITIONS)
      const output = await topics.create(`${applicationId}-counts`, PARTITIONS)
      const application = { applicationId, processingGuarantee, input, output }
      const startMs = Date.now() - 10 * WINDOW_MS
      const clicks = []

      // Millrace's second round starts with the store files of its first, which lag the changelogs after Java's round.
      for (const [round, run] of [runJava, runMillrace, runJava, runMillrace].entries()) {
        clicks.push(...createClicks(round, startMs))
        await topics.produce(input, clicks.slice(-CLICKS_PER_ROUND))
        await run(application, () => topics.readUntil(output, clicks.length, 180_000))
        const results = await topics.readAll(output)
        expect(groupCountsByKey(results)).toEqual(computeExpectedCounts(clicks))
        if (round === 1) expectContinuousStreamTime(results)
      }
    },
  )

  test('status recognizes group.protocol=streams, and reset refuses while it runs', { timeout: 400_000 }, async () => {
    const applicationId = uniqueName('streams-group')
    const input = await topics.create(`${applicationId}-clicks`, 1)
    const output = await topics.create(`${applicationId}-counts`, 1)
    const changelog = `${applicationId}-totals-changelog`
    const application = { applicationId, processingGuarantee: 'at_least_once', input, output, groupProtocol: 'streams' }
    const description = buildClickCountTopology(input, output).describe({ applicationId })
    const partition = { topic: input, partition: 0 }
    const deletionPlan = { moves: [], repartitionPartitions: [], deletions: [changelog] }
    const rewindPlan = { ...deletionPlan, moves: [{ ...partition, offset: 0 }] }
    await topics.produce(input, [{ key: 'ann', value: 'click' }])

    await withSession({ applicationId, bootstrapServers: brokers }, async (session) => {
      const fetchCommittedOffset = async () => (await session.offsets.committed([partition]))[0]?.offset
      expect(await readStatus(session, description)).toMatchObject({ state: 'stopped', otherProtocol: undefined })
      await runJava(application, async () => {
        await expect.poll(fetchCommittedOffset, { timeout: 180_000, interval: 250 }).toBe(1)
        expect(await readStatus(session, description)).toMatchObject({ state: 'unknown', otherProtocol: 'streams' })
        for (const plan of [deletionPlan, rewindPlan])
          await expect(executeReset(session, plan)).rejects.toMatchObject({ code: 'APPLICATION_RUNNING' })
        expect(await session.admin.listTopics()).toContain(changelog)
        expect(await fetchCommittedOffset()).toBe(1)
      })
      await executeReset(session, deletionPlan)
      await expect.poll(() => session.admin.listTopics(), { timeout: 60_000 }).not.toContain(changelog)
      expect(await fetchCommittedOffset()).toBe(1)
    })
  })
})

/** Millrace reads the stream time from Java's offset metadata. The Kafka client truncates its last six bits. */
function expectContinuousStreamTime(results) {
  const maxTimestamps = Array(PARTITIONS).fill(-1)
  for (const record of results) {
    maxTimestamps[record.partition] = Math.max(maxTimestamps[record.partition], record.timestamp)
    const behindMs = maxTimestamps[record.partition] - parseNumbers(record)[2]
    expect(behindMs).toBeGreaterThanOrEqual(0)
    expect(behindMs).toBeLessThan(64)
  }
}
