// A key's queue of concurrent calls stays short enough for a commit to wait for it.
import { concurrent } from 'millrace'
import { expect, test } from 'vitest'
import { buildPipeline, EXACTLY_ONCE, RuntimeFixture } from '../fixture.ts'

const TRANSACTION_TIMEOUT_MS = 20_000

/** Starts an instance whose calls each take `record.value` milliseconds. */
async function startInstance(fixture: RuntimeFixture) {
  const calls = { inFlight: 0, maxInFlight: 0, startedCount: 0 }
  const remote = concurrent({ limit: 32 }, async (record, call) => {
    calls.startedCount++
    calls.maxInFlight = Math.max(calls.maxInFlight, ++calls.inFlight)
    await new Promise((resolve) => fixture.clock.setTimer(() => resolve(undefined), Number(record.value)))
    calls.inFlight--
    call.forward(record)
  })
  return { calls, app: await fixture.run(buildPipeline(remote), EXACTLY_ONCE) }
}

test.each([
  ['from the start', ''],
  ['after quick calls', 'a=1 b=1 hot=1'],
])('ten slow calls of one key are committed in parts, %s', async (_, warmUp) => {
  const fixture = new RuntimeFixture()
  const { calls } = await startInstance(fixture)
  if (warmUp) await fixture.process(warmUp)
  const before = calls.startedCount
  fixture.send('hot=3000 '.repeat(10).trim())
  let maxWaitMs = 0
  while ((fixture.getCommittedOffset() ?? 0) < before + 10) {
    const [offset, sinceMs] = [fixture.getCommittedOffset(), fixture.clock.now()]
    await fixture.clock.runUntil(() => fixture.getCommittedOffset() !== offset)
    maxWaitMs = Math.max(maxWaitMs, fixture.clock.now() - sinceMs)
  }
  expect(maxWaitMs).toBeLessThan(TRANSACTION_TIMEOUT_MS)
  expect(calls.startedCount).toBe(before + 10)
})

test('runs of one key do not keep quick calls of other keys waiting', async () => {
  const fixture = new RuntimeFixture()
  const { calls } = await startInstance(fixture)
  await fixture.process([...'abcdefgh'].map((key) => `${key}=5 `.repeat(8).trim()).join(' '))
  expect(calls.maxInFlight).toBeGreaterThanOrEqual(4)
})
