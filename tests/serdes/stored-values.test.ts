import { type ProcessorContext, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { TopologyTestDriver } from 'millrace/testkit'
import { expect, onTestFinished, test } from 'vitest'

const { string } = Serdes

/** Each record reads what the one before it stored. The store writes with one serde and reads with another. */
function startDriver(written, readWith, processingErrorHandler) {
  const serde = { serialize: written.serialize, deserialize: readWith.deserialize }
  const totals = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('totals'), string, serde)
  const sum = () => {
    let context: ProcessorContext<string, string>
    return {
      init(initContext) {
        context = initContext
      },
      process({ key }) {
        context.getStateStore(totals).get(key)
        context.getStateStore(totals).put(key, 1)
      },
    }
  }
  const topology = new Topology()
    .addSource({ name: 'in', topics: ['in'], keyDeserializer: string, valueDeserializer: string })
    .addProcessor('sum', sum, 'in')
    .addStateStore(totals, 'sum')
  const driver = new TopologyTestDriver(topology, { processingErrorHandler, deadLetterTopic: 'dead' })
  onTestFinished(() => driver.close())
  const input = driver.createInputTopic('in', string, string)
  input.pipeInput({ key: 'k', value: 'first' })
  return { driver, pipe: () => input.pipeInput({ key: 'k', value: 'second' }) }
}

const failOnUnreadableState = (error) => (error.code === 'UNREADABLE_STORE_ENTRY' ? 'fail' : 'continue')
const createVersionedSerde = (number) => Serdes.versioned({ version: number, serde: Serdes.long })

test.each([
  [Serdes.long, Serdes.json()],
  [Serdes.long, { deserialize: (bytes) => JSON.parse(bytes) }],
  [createVersionedSerde(2), createVersionedSerde(1)],
])('a handler can fail the task for an unreadable store entry (%#)', (written, readWith) => {
  expect(startDriver(written, readWith, failOnUnreadableState).pipe).toThrow(/\[store totals\]/)
})

test('its dead letter names the store', () => {
  const { driver, pipe } = startDriver(Serdes.long, Serdes.json(), 'continue')
  pipe()
  const { value, headers } = driver.createOutputTopic('dead', string, string).readRecord()
  expect([value, `${headers.lastHeader('__millrace.errors.store')?.value}`]).toEqual(['second', 'totals'])
})
