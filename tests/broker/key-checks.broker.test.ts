import { createCrc32Partitioner } from 'millrace'
import { StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { expect } from 'vitest'
import { describeBroker, topics } from '../support/broker.ts'
import { type Application, appTest } from './application.ts'

const TEXT = Serdes.string
const keys = Array.from({ length: 20 }, (_, index) => `customer-${index}`)

/** Writes a table with librdkafka's default partitioner, and returns a topology that joins each of its keys. */
async function prepareJoin(app: Application, tableOptions = {}) {
  const table = `${app.id}.customers`
  await Promise.all([app.createTopics(4), topics.create(table, 4)])
  const timestamp = Date.now() - 60_000
  await topics.produce(
    table,
    keys.map((key) => ({ key, value: key, timestamp })),
    { usesDefaultPartitioner: true },
  )
  await topics.produce(
    app.input,
    keys.map((value, index) => ({ key: `order-${index}`, value })),
  )
  const builder = new StreamsBuilder()
  builder
    .stream(app.input, TEXT, TEXT)
    .selectKey((_, value) => value)
    .repartition('by-customer', TEXT, TEXT)
    .join(builder.table(table, 'customers', TEXT, TEXT, tableOptions), (_, customer) => customer)
    .to(app.output, TEXT, TEXT)
  return builder.build()
}

describeBroker("a table that was written with librdkafka's default partitioner", { concurrent: true }, () => {
  appTest('stops a join with a repartition topic', async ({ app }) => {
    const instance = app.create({}, await prepareJoin(app))
    const startError = await instance.streams.start().catch((error) => error)
    const error = startError ?? (await instance.failure)
    expect(error.message).toMatch(/librdkafka's default partitioner.*createCrc32Partitioner/)
  })

  appTest('matches every key with createCrc32Partitioner', async ({ app }) => {
    await app.start({}, await prepareJoin(app, { partitioner: createCrc32Partitioner(TEXT) }))
    const results = await topics.readUntil(app.output, keys.length)
    expect(results.map(({ value }) => String(value)).sort()).toEqual(keys.toSorted())
  })
})

describeBroker('the property order of stored JSON keys', { concurrent: true }, () => {
  appTest.for(['keyValue', 'window'])('still applies after a restart (%s)', async (kind, { app }) => {
    const buildTopology = () => {
      const builder = new StreamsBuilder()
      const grouped = builder.stream(app.input, Serdes.json(), TEXT).groupByKey()
      const windowed = kind === 'window' ? grouped.windowedBy(TimeWindows.ofSizeWithNoGrace(3_600_000)) : grouped
      windowed
        .count('counts')
        .toStream()
        .selectKey(() => 'k')
        .mapValues(String)
        .to(app.output, TEXT, TEXT)
      return builder.build()
    }
    await app.createTopics(1)
    await topics.produce(app.input, [{ key: '{"bank":"b","number":1}', value: 'v' }])
    const first = await app.start({}, buildTopology())
    await topics.readUntil(app.output, 1)
    await first.streams.close({ leaveGroup: true })

    const second = await app.start({}, buildTopology())
    await topics.produce(app.input, [{ key: '{"number":1,"bank":"b"}', value: 'v' }])
    expect((await second.failure).message).toContain("the store's other keys (bank, number)")
  })
})
