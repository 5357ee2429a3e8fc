// Stress-tests every client type, and fails on an incorrect record or a resource leak. See scripts/soak.
import assert from 'node:assert/strict'
import { readdirSync } from 'node:fs'
import { parseArgs } from 'node:util'
import type { ReaderKind } from 'millrace'
import { openPorts } from 'millrace/spi'
import { brokers, startProxy, topics, uniqueName, waitFor } from '../support/broker.ts'
import { CloseStressTest } from './close-stress-test.ts'
import { createRecord, PARTITIONS, RECORDS, ReaderStressTest } from './reader-stress-test.ts'

const STEPS_PER_READER = 60
const MAX_GROWTH_RATIO = 1.25

const { values } = parseArgs({
  options: {
    seconds: { type: 'string', default: '600' },
    seed: { type: 'string', default: '1' },
    reader: { type: 'string', default: 'native' },
  },
})
const durationMs = 1000 * Number(values.seconds)
assert.ok(durationMs > 0, '--seconds must be a positive number.')
assert.ok(brokers, 'There is no broker. Run scripts/kafka start.')

const topic = await topics.create(uniqueName('soak'), PARTITIONS, { 'retention.ms': '-1' })
for (let partition = 0; partition < PARTITIONS; partition++) {
  await topics.produce(
    topic,
    Array.from({ length: RECORDS }, (_, offset) => createRecord(partition, offset)),
  )
}
const proxy = await startProxy(brokers)
const ports = await openPorts({ bootstrapServers: proxy.address, reader: values.reader as ReaderKind })
const stressTest = new ReaderStressTest(ports, proxy, topic, Number(values.seed))
const closeTest = await CloseStressTest.create(ports, proxy, Number(values.seed))
const countProcEntries = (kind: 'fd' | 'task'): number => readdirSync(`/proc/self/${kind}`).length

// The first clients allocate permanent resources: the thread pool and the libraries' file descriptors.
await stressTest.useReader(STEPS_PER_READER)
await closeTest.closeDuringEachCall()
const [files, threads] = [countProcEntries('fd'), countProcEntries('task')]
const residentMB: number[] = []
for (const deadlineMs = performance.now() + durationMs; performance.now() < deadlineMs;) {
  await stressTest.useReader(STEPS_PER_READER)
  await closeTest.closeDuringEachCall()
  residentMB.push(Math.round(process.memoryUsage.rss() / 1e6))
}
await waitFor(
  'files and threads to be released',
  () => countProcEntries('fd') <= files && countProcEntries('task') <= threads,
)
await proxy.close()

function computeQuarterMedian(quarter: number): number | undefined {
  const samples = residentMB.slice((quarter * residentMB.length) / 4, ((quarter + 1) * residentMB.length) / 4)
  return samples.sort((a, b) => a - b)[samples.length >> 1]
}

const medianMB = [0, 1, 2, 3].map(computeQuarterMedian)
console.log(JSON.stringify({ ...stressTest.counts, ...closeTest.counts, medianMB }))
// Memory takes a minute to level off.
if (durationMs >= 240_000) assert.ok(medianMB[3]! <= MAX_GROWTH_RATIO * medianMB[1]!, 'Memory keeps growing.')
