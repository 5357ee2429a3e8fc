import { expect, test } from 'vitest'
import { brokers, describeBroker, topics, uniqueName, waitFor } from '../support/broker.ts'
import { RegistryApp } from './registry-app.ts'

describeBroker('Schema Registry', () => {
  test('an outage pauses one task at its offset, and loses nothing', async () => {
    const app = new RegistryApp(uniqueName('registry'))
    await app.server.start()
    const [input, output] = await Promise.all([topics.create(`${app.id}-in`, 2), topics.create(`${app.id}-out`)])
    const [known, unknown] = [app.getSchemaId('v1'), app.getSchemaId('v2')]
    const record = (key: string, id: number, n: number) => ({
      key,
      value: app.encodeAmount(id, n),
      partition: key === 'a' ? 0 : 1,
    })
    const lines = async (count: number) => (await topics.readUntil(output, count)).map(({ value }) => String(value))
    await topics.produce(input, [record('a', known, 1), record('b', known, 1)])
    await app.start('v1', { bootstrapServers: brokers })
    await lines(2)

    await app.server.stop()
    await topics.produce(input, [record('a', unknown, 2), record('a', known, 3)])
    await waitFor('retries', () => app.failedAttempts > 3)
    await topics.produce(input, [record('b', known, 5)])
    await waitFor("the other task's commit", async () => (await topics.fetchCommittedOffsets(app.id, input))[1] === 2)
    expect(await topics.fetchCommittedOffsets(app.id, input)).toEqual([1, 2])

    await app.server.start()
    expect((await lines(5)).slice(2)).toEqual(['b=6', 'a=3', 'a=6'])
    expect(app.skipped).toEqual([])
  })
})
