import { setImmediate as yieldToEventLoop } from 'node:timers/promises'
import { concurrent, PunctuationType, StreamRecord } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { MockProcessorContext } from 'millrace/testkit'
import { expect, test } from 'vitest'
import { catchError, countByKey, createStringStore } from '../processor-api/fixture.ts'

const record = new StreamRecord('k', 'v', 5)
const getValues = (forwards) => forwards.map((forward) => forward.record.value)

test('a processor runs on a real store', () => {
  using context = new MockProcessorContext()
  const store = context.addStateStore(createStringStore())
  store.put('k', '1')
  const processor = countByKey()
  processor.init(context)
  processor.process(record)
  expect(context.forwarded()).toEqual([{ record: record.withValue('2'), childName: undefined }])
  expect([...store.all()]).toEqual([{ key: 'k', value: '2' }])
  expect(catchError(() => context.getStateStore('other'))).toMatchObject({ code: 'STORE_NOT_CONNECTED' })
  expect(() => context.addStateStore(createStringStore())).toThrow('already')
  context.close()
  expect(() => store.get('k')).toThrow()
})

test("prepareStores waits for the hooks of a store's serdes", async () => {
  using context = new MockProcessorContext()
  const prepared = []
  const prepare = async ({ isKey }) => {
    await yieldToEventLoop()
    prepared.push(isKey ? 'key' : 'value')
  }
  const serde = { ...Serdes.string, prepare }
  context.addStateStore(Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore('names'), serde, serde))
  await context.prepareStores()
  expect(prepared.sort()).toEqual(['key', 'value'])
})

test('a child receives what was forwarded to it or to all', () => {
  const context = new MockProcessorContext()
  for (const child of ['a', undefined, 'b']) context.forward(record.withValue(child ?? 'all'), child)
  expect(getValues(context.forwarded('a'))).toEqual(['a', 'all'])
  expect(getValues(context.forwarded())).toEqual(['a', 'all', 'b'])
  context.resetForwards()
  expect(context.forwarded()).toEqual([])
  expect(catchError(() => context.forward({ key: 'k' }))).toMatchObject({ code: 'INVALID_FORWARD' })
})

test('punctuators, commits and drops are captured', () => {
  const context = new MockProcessorContext()
  const punctuator = () => {}
  context.schedule(10, PunctuationType.STREAM_TIME, punctuator).cancel()
  context.schedule({ intervalMs: 5, type: PunctuationType.WALL_CLOCK_TIME, startMs: 3 }, punctuator)
  expect(context.scheduledPunctuators()).toEqual([
    { intervalMs: 10, type: 'stream_time', punctuator, cancelled: true },
    { intervalMs: 5, type: 'wall_clock_time', startMs: 3, punctuator, cancelled: false },
  ])
  expect(catchError(() => context.schedule(0, 'stream_time', punctuator))).toMatchObject({ code: 'INVALID_SCHEDULE' })
  context.commit()
  expect(context.committed()).toBe(true)
  context.resetCommit()
  expect(context.committed()).toBe(false)
  context.recordDropped('late')
  expect(context.droppedRecords()).toEqual(['late'])
})

test('the getters return the values that the test set', () => {
  const config = { applicationId: 'shop', custom: { 'tax.rate': 7, other: 1 } }
  const context = new MockProcessorContext({ config, taskId: { subtopology: 1, partition: 2 }, nodeName: 'tax' })
  context.setRecordMetadata({ topic: 't', partition: 2, offset: 9 })
  context.setCurrentStreamTimeMs(20)
  context.setCurrentSystemTimeMs(30)
  context.setIdleTimeMs(40)
  expect([context.applicationId(), `${context.taskId()}`, context.nodeName()]).toEqual(['shop', '1_2', 'tax'])
  expect([context.currentStreamTimeMs(), context.currentSystemTimeMs(), context.idleTimeMs()]).toEqual([20, 30, 40])
  expect(context.recordMetadata().offset).toBe(9)
  expect(context.appConfigsWithPrefix('tax.')).toEqual({ rate: 7 })
})

test('a concurrent processor runs one call at a time', async () => {
  using context = new MockProcessorContext()
  context.addStateStore(createStringStore()).put('k', 'found')
  const processor = concurrent({ limit: 4 }, async (input, call) => {
    await null
    call.signal.throwIfAborted()
    call.forward(input.withValue(call.getStateStore('s').get(input.key)))
  })()
  processor.init(context)
  await processor.process(record)
  expect(getValues(context.forwarded())).toEqual(['found'])
})
