import { rmSync } from 'node:fs'
import { Serdes } from 'millrace/serdes'
import { InProcessCluster } from 'millrace/testkit'
import { expect, test } from 'vitest'
import { waitFor } from '../support/wait.ts'
import { RegistryApp } from './registry-app.ts'

async function setUp() {
  const app = new RegistryApp('app')
  await app.server.start()
  const cluster = new InProcessCluster()
  for (const topic of ['app-in', 'app-out']) cluster.createTopic(topic, { partitions: 2 })
  const output = () =>
    cluster
      .read('app-out', { valueDeserializer: Serdes.string })
      .map(({ value }) => value)
      .sort()
  return {
    app,
    cluster,
    output,
    start: (version: string) => app.start(version, { ports: cluster.connect() }),
    // Key a belongs to task 0, and key b to task 1.
    send: (key: 'a' | 'b', id: number, n: number) =>
      cluster.produce('app-in', [{ key, value: app.encodeAmount(id, n), partition: key === 'a' ? 0 : 1 }]),
    waitForOutput: (line: string) => waitFor(line, () => output().includes(line)),
    blockSchema(id: number) {
      app.server.fault = ({ url }) => (url.split('?')[0] === `/schemas/ids/${id}` ? [503, {}] : undefined)
    },
  }
}

test('an unknown id at a source pauses only its task, and keeps the order', async () => {
  const { app, start, send, waitForOutput, output, blockSchema } = await setUp()
  const [known, unknown] = [app.getSchemaId('v1'), app.getSchemaId('v2')]
  blockSchema(unknown)
  await start('v1')
  send('a', unknown, 1)
  send('a', known, 2)
  await waitFor('retries', () => app.failedAttempts > 3)
  send('b', known, 5)
  await waitForOutput('b=5')
  expect(output()).toEqual(['b=5'])

  blockSchema(0)
  await waitForOutput('a=3')
  expect(output()).toEqual(['a=1', 'a=3', 'b=5'])
  expect(app.skipped).toEqual([])
})

test.each(['lost', 'kept'])('an unknown id in state pauses only its task, with the disk %s', async (disk) => {
  const { app, cluster, start, send, waitForOutput, output, blockSchema } = await setUp()
  const [old, current] = [app.getSchemaId('v1'), app.getSchemaId('v2')]
  const first = await start('v1')
  send('a', old, 1)
  await cluster.waitUntilCaughtUp('app', ['app-in'])
  await first.close()
  if (disk === 'lost') rmSync(app.stateDir, { recursive: true })

  blockSchema(old)
  await start('v2')
  send('a', current, 2)
  await waitFor('retries', () => app.failedAttempts > 3)
  send('b', current, 5)
  await waitForOutput('b=5')
  expect(output()).toEqual(['a=1', 'b=5'])

  blockSchema(0)
  await waitForOutput('a=3')
})

test('a registry that is down at the start is waited for, and close() ends the wait', async () => {
  const { app, cluster, start, send, waitForOutput, output } = await setUp()
  await app.server.stop()
  send('a', app.getSchemaId('v1'), 1)
  const first = await start('v1')
  await waitFor('retries', () => app.failedAttempts > 3)
  expect(await first.close()).toBe(true)
  expect([output(), cluster.isCaughtUp('app', ['app-in'])]).toEqual([[], false])

  app.failedAttempts = 0
  await start('v1')
  await waitFor('retries', () => app.failedAttempts > 3)
  await app.server.start()
  await waitForOutput('a=1')
  expect(app.skipped).toEqual([])
})

test('an id that does not exist is a bad record, but a rejected request stops the instance', async () => {
  const { app, cluster, start, send, waitForOutput } = await setUp()
  const streams = await start('v1')
  send('a', 99, 1)
  send('a', app.getSchemaId('v1'), 2)
  await waitForOutput('a=2')

  app.server.fault = () => [401, { message: 'Unauthorized' }]
  send('a', app.getSchemaId('v2'), 3)
  await expect(streams.closed).rejects.toThrow(/status 401/)
  expect(app.skipped).toEqual([0])
  expect(cluster.isCaughtUp('app', ['app-in'])).toBe(false)
})
