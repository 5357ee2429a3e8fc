import { expect, test } from 'vitest'
import { sleep } from '#common'
import { buildPipeline, createProcessor, RuntimeFixture } from '../fixture.ts'

const CALL_TIMEOUT_MS = 1000

/** Partition 0 awaits `getResponse`, while partition 1 blocks the event loop for a minute. */
async function blockEventLoopDuringCall(fixture: RuntimeFixture, getResponse: () => Promise<void>) {
  let blockedMs = 0
  const clock = { now: () => fixture.clock.now() + blockedMs, setTimer: fixture.clock.setTimer.bind(fixture.clock) }
  const supplier = createProcessor((record, context) => {
    if (record.key === 'call') return getResponse().then(() => context.forward(record))
    blockedMs += 60_000
  })
  const app = await fixture.run(buildPipeline(supplier), {
    clock,
    callTimeoutMs: CALL_TIMEOUT_MS,
    commitIntervalMs: 5000,
  })
  fixture.send('call', 'in', 0)
  await fixture.clock.advance(10)
  fixture.send('block', 'in', 1)
  await fixture.clock.runUntil(() => blockedMs > 0)
  return app
}

test('a call does not time out because another task blocked the event loop', async () => {
  const fixture = new RuntimeFixture(2)
  // Node runs overdue timers before it reads the sockets, so the timeout fires before the response arrives.
  const app = await blockEventLoopDuringCall(fixture, () => sleep(fixture.clock, CALL_TIMEOUT_MS + 1))
  await fixture.clock.advance(3 * CALL_TIMEOUT_MS)
  expect([app.streams.state(), fixture.read()]).toEqual(['RUNNING', 'call'])
})

test('a call that hangs still times out, within one more deadline', async () => {
  const fixture = new RuntimeFixture(2)
  const app = await blockEventLoopDuringCall(fixture, () => new Promise(() => {}))
  await fixture.clock.advance(2 * CALL_TIMEOUT_MS + 100)
  expect(app.streams.state()).toBe('ERROR')
  expect(await app.waitForFailure()).toMatchObject({ code: 'CALL_TIMEOUT', partition: 0 })
})
