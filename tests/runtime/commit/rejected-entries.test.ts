// The error about a changelog record names its store, its size and the input record that led to it.
import { describe, expect, test } from 'vitest'
import { buildPipeline, CHANGELOG, createProcessor, createTextStore, GUARANTEES, RuntimeFixture } from '../fixture.ts'

const paddingProcessor = createProcessor((record, context) =>
  context.getStateStore('counts').put(record.key, 'x'.repeat(Number(record.value))),
)

describe.each(GUARANTEES)('%s', (processingGuarantee) => {
  test.each([
    ['the producer', 2_000_000, 'PRODUCTION_FAILED'],
    ['the topic', 20_000, 'RECORD_REJECTED'],
  ])('a value that is too large for %s', async (_, bytes, code) => {
    const fixture = new RuntimeFixture()
    fixture.cluster.createTopic(CHANGELOG, { config: { 'max.message.bytes': '10000' } })
    const app = await fixture.run(buildPipeline(paddingProcessor, createTextStore()), { processingGuarantee })
    fixture.send(`a=5000 b=${bytes} c=6000`)
    const expectedDetail = `has ${bytes} bytes; node "work" wrote it for the input record at topic in, partition 0, offset 1.`
    expect(await app.waitForFailure()).toMatchObject({
      code,
      store: 'counts',
      message: expect.stringContaining(expectedDetail),
    })
  })
})
