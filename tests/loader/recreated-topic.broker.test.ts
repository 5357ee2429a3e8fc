import { StreamLoader } from 'millrace/loader'
import { Serdes } from 'millrace/serdes'
import { openPorts, silentLogger } from 'millrace/spi'
import { expect, onTestFinished, test } from 'vitest'
import { brokers, describeBroker, topics, uniqueName, waitFor } from '../support/broker.ts'
import { range } from './support/harness.ts'
import { createInsertOptions, readColumn, sqlite } from './support/tables.ts'

describeBroker('a topic that is deleted and created again', () => {
  test('stops a running loader and its restart, and is fully loaded once the position is deleted', async () => {
    const database = sqlite()
    const topic = await topics.create(uniqueName('recreated'))
    const produce = (from, to) =>
      topics.produce(
        topic,
        range(from, to).map((n) => ({ value: String(n) })),
      )
    const startLoader = async () => {
      const loader = new StreamLoader(database.sink({ ...createInsertOptions(), batch: { maxAgeMs: 1000 } }), {
        groupId: topic,
        topics: [topic],
        bootstrapServers: brokers,
        keyDeserializer: Serdes.string,
        valueDeserializer: Serdes.json(),
        metadataRefreshMs: 1000,
        logLevel: 'silent',
      })
      loader.closed.catch(() => {})
      onTestFinished(async () => void (await loader.close()))
      await loader.start()
      return loader
    }
    const waitForRows = (count) => waitFor(`${count} rows`, async () => (await readColumn(database)).length >= count)

    await produce(0, 1000)
    const runningLoader = await startLoader()
    await waitForRows(1000)
    const ports = await openPorts({ bootstrapServers: brokers })
    const admin = await ports.admin({ clientId: 'test', logger: silentLogger, requestTimeoutMs: 60_000 })
    await admin.deleteTopic(topic).finally(() => admin.close())
    await topics.create(topic)
    await produce(1000, 4000)
    await expect(runningLoader.closed).rejects.toMatchObject({ code: 'TOPIC_RECREATED', topic })
    await expect((await startLoader()).closed).rejects.toMatchObject({ code: 'TOPIC_RECREATED', topic })

    await database.query('DELETE FROM millrace_offsets')
    await startLoader()
    await waitForRows(4000)
    expect(await readColumn(database)).toEqual(range(0, 4000))
  })
})
