// DSL operators behave the same under a processor wrapper that passes them its own context object.
import { StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { TopologyTestDriver } from 'millrace/testkit'
import { expect, test } from 'vitest'
import { createWords, RECORD_COUNT } from '../../support/backlogs.ts'
import { RuntimeFixture } from '../fixture.ts'

const { string } = Serdes

/** Returns an object that has the methods of `context`, but neither its prototype nor its symbols. */
function copyContext(context) {
  const names = ['forward', ...Object.getOwnPropertyNames(Object.getPrototypeOf(context))]
  return Object.fromEntries(names.map((name) => [name, (...args) => context[name](...args)]))
}

const createWrapper = (callInit) => (_, supplier) => () => {
  const inner = supplier()
  return {
    init: (context) => callInit(() => inner.init?.(copyContext(context))),
    process: (record) => inner.process(record),
  }
}
const syncWrapper = createWrapper((init) => init())
const asyncWrapper = createWrapper((init) => Promise.resolve().then(init))

function buildWindowedCount(processorWrapper) {
  const builder = new StreamsBuilder({ processorWrapper })
  builder
    .stream('in', string, string)
    .groupBy((_, word) => word, string, string)
    .windowedBy(TimeWindows.ofSizeAndGrace(60_000, 5000), { emitOnClose: true })
    .count('counts')
    .toStream(({ key }) => key)
    .mapValues(String)
    .to('out', string, string)
  return builder.build()
}

test.each([
  ['synchronous', syncWrapper],
  ['asynchronous', asyncWrapper],
])('a windowed count waits for the upstream watermark, if init is %s', async (_, wrapper) => {
  const fixture = new RuntimeFixture(2)
  fixture.cluster.produce('in', createWords(fixture.clock.now()))
  await fixture.run(buildWindowedCount(wrapper))
  await fixture.clock.advance(3000)
  const counts = fixture.cluster.read('out').map(({ value }) => Number(String(value)))
  expect(counts.reduce((sum, count) => sum + count, 0)).toBe(2 * RECORD_COUNT)
})

test('a late record of a versioned table goes to the dead-letter topic', () => {
  const builder = new StreamsBuilder({ processorWrapper: syncWrapper })
  builder.table('in', 'rows', string, string, { historyRetentionMs: 5 })
  using driver = new TopologyTestDriver(builder.build(), { deadLetterTopic: 'dead-letters' })
  const input = driver.createInputTopic('in', string, string)
  input.pipeInput('a', 'current', 100)
  input.pipeInput('b', 'late', 1)
  expect(driver.createOutputTopic('dead-letters', string, string).readRecordsToList()).toMatchObject([{ key: 'b' }])
})

test('an operator that gets such a context after init fails with an error that names the wrapper', () => {
  const lazyWrapper = (_, supplier) => () => {
    const inner = supplier()
    let context: object
    return {
      init(nodeContext) {
        context = copyContext(nodeContext)
      },
      process(record) {
        inner.init?.(context)
        return inner.process(record)
      },
    }
  }
  using driver = new TopologyTestDriver(buildWindowedCount(lazyWrapper))
  expect(() => driver.createInputTopic('in', string, string).pipeInput('key', 'word', 5)).toThrow(/processorWrapper/)
})
