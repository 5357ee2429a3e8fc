import { expect, test } from 'vitest'
import { markThreadBlocked, runBlocking } from '../src/confluent/thread-pool.ts'

test('calls fail instead of waiting once every thread is marked as blocked, and run again if one returns', async () => {
  const callbacks = []
  const threadCount = (Number(process.env.UV_THREADPOOL_SIZE) || 4) - 1
  const blockedCalls = Array.from({ length: threadCount }, () =>
    runBlocking(() => new Promise((resolve) => callbacks.push(resolve))),
  )
  const runCall = () => runBlocking(async () => 42)
  const queuedCall = runCall()

  for (const call of blockedCalls) markThreadBlocked(call)
  await expect(queuedCall).rejects.toMatchObject({
    kind: 'fatal',
    message: expect.stringMatching(/Restart the process/),
  })
  await expect(runCall()).rejects.toMatchObject({ kind: 'fatal' })

  for (const callback of callbacks) callback()
  await Promise.all(blockedCalls)
  expect(await runCall()).toBe(42)
})
