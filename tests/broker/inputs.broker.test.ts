import { ContextualProcessor, RecordHeaders, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { expect } from 'vitest'
import { describeBroker, topics, uniqueName, waitFor } from '../support/broker.ts'
import { appTest } from './application.ts'
import { buildCopyingTopology, TEXT_SINK, TEXT_SOURCE } from './counting.ts'

const FAST_METADATA_REFRESH = { metadataRefreshMs: 200, sessionTimeoutMs: 4000 }
const createTextStore = (name: string) =>
  Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(name), Serdes.string, Serdes.string)
const readValues = async (topic: string, count: number) =>
  (await topics.readUntil(topic, count)).map(({ value }) => String(value))

class Put extends ContextualProcessor {
  private readonly storeName: string

  constructor(storeName: string) {
    super()
    this.storeName = storeName
  }

  process({ key, value }) {
    this.context.getStateStore(this.storeName).put(key, value)
  }
}

class LookUp extends ContextualProcessor {
  private readonly storeNames: string[]

  constructor(storeNames: string[]) {
    super()
    this.storeNames = storeNames
  }

  process(record) {
    const values = this.storeNames.map((name) => String(this.context.getStateStore(name).get(record.key)))
    this.context.forward(record.withValue(values.join()))
  }
}

describeBroker('inputs', { concurrent: true }, () => {
  appTest(
    'are merged by time through a backlog, and one at its end stalls nothing after a restart',
    async ({ app }) => {
      await app.createTopics(1)
      const table = await topics.create(uniqueName('table'))
      const keys = Array.from({ length: 20_000 }, (_, index) => String(index))
      const row = 'row'.padEnd(150)
      // The stream looks up the table's last rows first, and the table needs several fetches.
      const events = keys.toReversed().map((key) => ({ key, value: 'event', timestamp: 2000 }))
      await topics.produce(app.input, events)
      await topics.produce(
        table,
        keys.map((key) => ({ key, value: row, timestamp: 1000 })),
      )
      const buildJoinTopology = () =>
        new Topology()
          .addSource({ name: 'stream', topics: [app.input], ...TEXT_SOURCE })
          .addSource({ name: 'table', topics: [table], ...TEXT_SOURCE })
          .addProcessor('join', () => new LookUp(['rows']), 'stream')
          .addProcessor('put', () => new Put('rows'), 'table')
          .addStateStore(createTextStore('rows'), 'join', 'put')
          .addSink({ name: 'out', topic: app.output, parents: ['join'], ...TEXT_SINK })
      const first = await app.start({}, buildJoinTopology())
      expect(new Set(await readValues(app.output, keys.length))).toEqual(new Set([row]))
      await first.streams.close()

      await app.start({}, buildJoinTopology())
      await topics.produce(app.input, [{ key: '0', value: 'event', timestamp: 3000 }])
      expect((await readValues(app.output, keys.length + 1)).slice(keys.length)).toEqual([row])
    },
  )

  appTest('of task and global stores are restored past aborted records and markers', async ({ app }) => {
    await app.createTopics(1)
    const compacted = { 'cleanup.policy': 'compact' }
    const logs = [
      await topics.create(`${app.id}-local-changelog`, 1, compacted),
      await topics.create(uniqueName('global'), 1, compacted),
    ]
    const writer = await app.openTransactionalWriter()
    const write = async (value: string) => {
      for (const topic of logs) writer.send(topic, 0, Buffer.from('a'), Buffer.from(value), 1, RecordHeaders.empty)
      await writer.flush()
    }
    const global = { topic: logs[1], sourceName: 'feed', processorName: 'put', supplier: () => new Put('global') }
    const buildTopology = () =>
      new Topology()
        .addGlobalStore({ store: createTextStore('global'), ...global, ...TEXT_SOURCE })
        .addSource({ name: 'in', topics: [app.input], ...TEXT_SOURCE })
        .addProcessor('look', () => new LookUp(['local', 'global']), 'in')
        .addStateStore(createTextStore('local'), 'look')
        .addSink({ name: 'out', topic: app.output, parents: ['look'], ...TEXT_SINK })
    await write('committed')
    await writer.commitTransaction()

    // The second run keeps its disk, so it has nothing left to read but an aborted record and a marker.
    for (const run of [1, 2]) {
      await write('aborted')
      await writer.abortTransaction()
      await topics.produce(app.input, [{ key: 'a', value: 'question' }])
      // The changelog has records although no offset was committed, which is otherwise reported as OFFSET_LOST.
      const instance = await app.start({ lostOffsetPolicy: 'reset' }, buildTopology())
      expect(await readValues(app.output, run)).toEqual(Array(run).fill('committed,committed'))
      await instance.streams.close()
    }
  })

  appTest('that match a pattern are picked up when they appear', async ({ app }) => {
    await app.createTopics(1)
    const instance = await app.start(
      FAST_METADATA_REFRESH,
      buildCopyingTopology(new RegExp(`^${app.input}.*`), app.output),
    )
    await topics.produce(app.input, [{ value: 'old' }])
    await readValues(app.output, 1)
    const added = await topics.create(`${app.input}-new`, 2)
    await topics.produce(
      added,
      [0, 1].map((partition) => ({ value: `new ${partition}`, partition })),
    )
    expect((await readValues(app.output, 3)).sort()).toEqual(['new 0', 'new 1', 'old'])
    await instance.waitForTasks(2)
  })

  appTest('that gain partitions get new tasks where there is no state', async ({ app }) => {
    await app.createTopics(1)
    const instance = await app.start(FAST_METADATA_REFRESH, buildCopyingTopology([app.input], app.output))
    await instance.waitForTasks(1)
    await topics.addPartitions(app.input, 3)
    await topics.produce(app.input, [{ value: 'new', partition: 2 }])
    expect(await readValues(app.output, 1)).toEqual(['new'])
    await instance.waitForTasks(3)
  })

  appTest('that gain partitions stop an application with state, unless the count is a multiple', async ({ app }) => {
    await app.createTopics(2)
    const instance = await app.start(FAST_METADATA_REFRESH)
    await instance.waitForTasks(2)
    await topics.addPartitions(app.input, 3)
    expect(await instance.failure).toMatchObject({ code: 'PARTITIONS_CHANGED', topic: app.input })
  })

  appTest('whose committed offset has been deleted resume from the log start offset on request', async ({ app }) => {
    await app.createTopics(1)
    const startCopying = () => app.start({ lostOffsetPolicy: 'reset' }, buildCopyingTopology([app.input], app.output))
    await app.produceInput(1)
    const first = await startCopying()
    await waitFor('the commit', async () => (await topics.fetchCommittedOffsets(app.id, app.input))[0] === 1)
    await first.streams.close()
    await app.produceInput(3)
    await (await app.openAdmin()).deleteRecords([{ topic: app.input, partition: 0, offset: 3 }])
    await startCopying()
    expect(await readValues(app.output, 2)).toEqual(['0', '3'])
  })
})
