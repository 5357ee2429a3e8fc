import { TimestampExtractors, Topology } from 'millrace'
import { expect } from 'vitest'
import { describeBroker, topics } from '../support/broker.ts'
import { type Application, appTest, GUARANTEES } from './application.ts'
import { TEXT_SINK, TEXT_SOURCE } from './counting.ts'

const ANY_TIME = { 'message.timestamp.after.max.ms': '9223372036854775807' }

/** Produces `bad` with its timestamp multiplied by `unitsPerMs`, and then `good`. */
async function produceInput(app: Application, unitsPerMs: number): Promise<void> {
  await topics.create(app.input, 1, ANY_TIME)
  await topics.create(app.output)
  await topics.produce(app.input, [
    { key: 'key', value: 'bad', timestamp: Date.now() * unitsPerMs },
    { key: 'key', value: 'good' },
  ])
}

function buildCopyTopology(app: Application, options: object): Topology {
  return new Topology()
    .addSource({ name: 'in', topics: [app.input], ...TEXT_SOURCE, ...options })
    .addSink({ name: 'out', topic: app.output, parents: ['in'], ...TEXT_SINK })
}

const readValues = async (topic: string): Promise<string[]> =>
  (await topics.readUntil(topic, (records) => records.length > 0)).map(({ value }) => String(value))

describeBroker('an invalid timestamp', { concurrent: true }, () => {
  appTest('in nanoseconds is skipped by logAndSkipOnInvalid', async ({ app }) => {
    await produceInput(app, 1_000_000)
    await app.start({}, buildCopyTopology(app, { timestampExtractor: TimestampExtractors.logAndSkipOnInvalid }))
    expect(await readValues(app.output)).toEqual(['good'])
  })

  appTest('beyond maxFutureMs becomes a dead letter that a default topic accepts', async ({ app }) => {
    const deadLetterTopic = `${app.id}.dead`
    await Promise.all([produceInput(app, 1000), topics.create(deadLetterTopic)])
    await app.start(
      { deserializationErrorHandler: 'continue', deadLetterTopic },
      buildCopyTopology(app, { maxFutureMs: 60_000 }),
    )
    expect([await readValues(app.output), await readValues(deadLetterTopic)]).toEqual([['good'], ['bad']])
  })

  appTest.for(GUARANTEES)(
    'that a changelog rejects is named in the error (%s)',
    async (processingGuarantee, { app }) => {
      await topics.create(app.input, 1, ANY_TIME)
      await topics.create(app.output, 1, ANY_TIME)
      await topics.produce(app.input, [{ key: 'key', value: '0', timestamp: Date.now() * 1000 }])
      const error = await (await app.start({ processingGuarantee })).failure
      expect(error).toMatchObject({
        store: 'counts',
        message: expect.stringMatching(/input, partition 0, offset 0.*maxFutureMs/),
      })
    },
  )
})
