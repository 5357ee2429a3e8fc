import { Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { expect } from 'vitest'
import { describeBroker, topics, waitFor } from '../support/broker.ts'
import { appTest } from './application.ts'

async function processAndClose(app, recordCount) {
  const { streams } = await app.start()
  await app.produceInput(recordCount)
  await app.waitForCommit()
  await streams.close()
}

describeBroker('an application stops instead of losing or repeating records', () => {
  appTest('if its offsets are gone', async ({ app }) => {
    await app.createTopics(1)
    await processAndClose(app, 3)
    // Deleting the group removes its offsets, as their expiry does.
    await topics.deleteGroup(app.id)
    expect(await (await app.start()).failure).toMatchObject({ code: 'OFFSET_LOST', topic: app.input })
    const entries = await topics.readUntil(`${app.id}-millrace-metadata`, 4)
    expect(entries.map(({ key }) => JSON.parse(String(key))[0])).toEqual([
      'partitions',
      'store',
      'release',
      'committed',
    ])
    expect(await app.readResults()).toEqual(app.expected)
  })

  appTest('if unprocessed input is deleted', async ({ app }) => {
    await app.createTopics(1)
    await processAndClose(app, 1)
    await app.produceInput(2)
    await (await app.openAdmin()).deleteRecords([{ topic: app.input, partition: 0, offset: 2 }])
    expect(await (await app.start()).failure).toMatchObject({ code: 'OFFSET_LOST', offset: 1 })
  })

  appTest('if retention can delete rows from its changelog', async ({ app }) => {
    await app.createTopics(1)
    await topics.create(app.changelog, 1, { 'cleanup.policy': 'delete', 'retention.ms': '604800000' })
    await expect(app.start()).rejects.toMatchObject({ code: 'UNSAFE_TOPIC_CONFIG', topic: app.changelog })
  })

  appTest('if a restore needs deleted changelog records', async ({ app }) => {
    await app.createTopics(1)
    await topics.create(app.changelog, 1, { 'cleanup.policy': 'compact,delete', 'retention.ms': '-1' })
    await processAndClose(app, 3)
    await (await app.openAdmin()).deleteRecords([{ topic: app.changelog, partition: 0, offset: 1 }])
    const instance = await app.start({ stateDir: `${app.stateDir}/empty` })
    expect(await instance.failure).toMatchObject({ code: 'CHANGELOG_LOST', topic: app.changelog })
  })
})

describeBroker('a window changelog of an earlier release', () => {
  appTest('is changed to compaction only', async ({ app }) => {
    await app.createTopics(1)
    await topics.create(app.changelog, 1, { 'cleanup.policy': 'compact,delete', 'retention.ms': '86401000' })
    const { string } = Serdes
    const store = Stores.windowStoreBuilder(Stores.persistentWindowStore('counts', 1000, 1000), string, string)
    const topology = new Topology()
      .addSource({ name: 'in', topics: [app.input], keyDeserializer: string, valueDeserializer: string })
      .addProcessor({ name: 'work', supplier: () => ({ process() {} }), parents: ['in'], stores: [store] })
    await app.start({}, topology)
    const admin = await app.openAdmin()
    const fetchPolicy = async () =>
      (await admin.describeTopicConfigs([app.changelog])).get(app.changelog)['cleanup.policy']
    await waitFor('the new cleanup.policy', async () => (await fetchPolicy()) === 'compact')
  })
})
