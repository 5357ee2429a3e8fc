import { expect, test } from 'vitest'
import { buildCountTopology, createTextStore, RuntimeFixture } from '../fixture.ts'

test('a failed assertion stops the instance, regardless of the handler', async () => {
  const fixture = new RuntimeFixture()
  const store = createTextStore()
  const open = store.open.bind(store)
  // This store omits its writes from the changelog, so its file would be ahead of Kafka.
  store.open = (context) => Object.assign(open(context), { drainChangelog() {} })
  const app = await fixture.run(buildCountTopology(undefined, store), { checkpointIntervalMs: 0 })
  app.streams.setUncaughtExceptionHandler(() => 'restart_task')
  fixture.send('a')
  expect(await app.waitForFailure()).toMatchObject({
    code: 'ASSERTION_FAILED',
    message: expect.stringMatching(/ahead of its changelog/),
  })
})
