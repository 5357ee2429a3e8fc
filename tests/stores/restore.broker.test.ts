import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ContextualProcessor, KafkaStreams, RecordHeaders, type StreamRecord, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { expect, it } from 'vitest'
import { brokers, describeBroker, topics, uniqueName } from '../support/broker.ts'

const { string } = Serdes
const unlimitedRetention = { 'retention.ms': -1 }
const expiring = Stores.timestampedKeyValueStoreWithHeadersBuilder(
  Stores.persistentKeyValueStore('kv'),
  string,
  string,
).withTtl({ ttlMs: 100, type: 'stream_time' })
const duplicates = Stores.windowStoreBuilder(
  Stores.persistentWindowStore('window', 1000, 10, true),
  string,
  string,
).withLoggingEnabled(unlimitedRetention)
const sessions = Stores.sessionStoreBuilder(
  Stores.inMemorySessionStore('session', 1000),
  string,
  string,
).withLoggingEnabled(unlimitedRetention)
const versions = Stores.versionedKeyValueStoreBuilder(
  Stores.persistentVersionedKeyValueStore('versioned', 1000),
  string,
  string,
)
const timers = Stores.timerStoreBuilder(Stores.persistentTimerStore('timer'), string)

/** Writes each value to every store, and then reports all that they hold. */
class Recorder extends ContextualProcessor<string, string, string, string> {
  process(record: StreamRecord<string, string>) {
    const { key, value, timestamp } = record
    const { context } = this
    context.getStateStore(expiring).put(value, { value, timestamp: 0, headers: RecordHeaders.from({ h: null }) })
    context.getStateStore(duplicates).put(key, value, 0)
    context.getStateStore(sessions).put({ key, start: timestamp, end: timestamp }, value)
    context.getStateStore(versions).put(key, value, timestamp)
    context.getStateStore(timers).set(value, timestamp + 100)
    context.getStateStore(sessions).raiseWatermark(2000 - timestamp)
    const getValues = (rows: Iterable<{ value: string }>) => Array.from(rows, (row) => row.value)
    const report = {
      live: Array.from(context.getStateStore(expiring).all(), ({ value }) => ({
        ...value,
        headers: [...value.headers],
      })),
      duplicates: getValues(context.getStateStore(duplicates).all()),
      sessions: getValues(context.getStateStore(sessions).fetch(key)),
      watermark: context.getStateStore(sessions).watermark(),
      version: context.getStateStore(versions).get(key, 1010),
      fired: [...context.getStateStore(timers).fire(timestamp)],
    }
    context.forward(record.withValue(JSON.stringify(report)))
  }
}

describeBroker('stores on a real changelog', () => {
  it('of every kind are fully restored after the disk is lost', async () => {
    const applicationId = uniqueName('stores')
    const [input, output] = await Promise.all(
      ['in', 'out'].map((name) => topics.create(`${applicationId}-${name}`, 1, { 'retention.ms': '-1' })),
    )
    const topology = new Topology()
      .addSource({
        name: 'in',
        topics: [input!],
        keyDeserializer: string,
        valueDeserializer: string,
        dropNulls: 'both',
      })
      .addProcessor({
        name: 'record',
        supplier: () => new Recorder(),
        parents: ['in'],
        stores: [expiring, duplicates, sessions, versions, timers],
      })
      .addSink({ name: 'out', topic: output!, parents: ['record'], keySerializer: string, valueSerializer: string })
    const runOnNewDisk = async (timestamps: Record<string, number>, reports: number) => {
      await topics.produce(
        input!,
        Object.entries(timestamps).map(([value, timestamp]) => ({ key: 'k', value, timestamp })),
      )
      const stateDir = mkdtempSync(join(tmpdir(), 'millrace-stores-'))
      const config = { applicationId, bootstrapServers: brokers, stateDir, logLevel: 'error' } as const
      const streams = new KafkaStreams(topology, { ...config, processingGuarantee: 'exactly_once_v2' })
      try {
        await streams.start()
        return JSON.parse(String((await topics.readUntil(output!, reports)).at(-1)!.value))
      } finally {
        await streams.close()
        rmSync(stateDir, { recursive: true })
      }
    }

    await runOnNewDisk({ a: 1000, b: 1050 }, 2)
    expect(await runOnNewDisk({ c: 1100 }, 3)).toEqual({
      live: ['b', 'c'].map((value) => ({ value, timestamp: 0, headers: [{ key: 'h', value: null }] })),
      duplicates: ['a', 'b', 'c'],
      sessions: ['a', 'b', 'c'],
      watermark: 1000,
      version: { value: 'a', timestamp: 1000 },
      fired: [{ key: 'a', dueMs: 1100 }],
    })
  })
})
