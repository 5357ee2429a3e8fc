import { expect, test } from 'vitest'
import { buildTopology, createDriver, TEXT } from '../fixture.ts'

const createProgram = (method, supplier) => (builder) => builder.stream('in', TEXT, TEXT)[method](supplier)

test.each(['process', 'processValues'])('%s forwards what its processor returns or yields', (method) => {
  const run = (process) => createDriver(createProgram(method, () => ({ process }))).pipe('a=x@1')
  expect(run((record) => record.withValue('y'))).toEqual(['a=y@1'])
  expect(run((record) => [record, record.withValue('y')])).toEqual(['a=x@1', 'a=y@1'])
  expect(
    run(function* (record) {
      yield record
    }),
  ).toEqual(['a=x@1'])
  expect(run(() => new Map([[1, 2]]))).toEqual([])
})

test.each([
  async (record) => record.withValue('y'),
  async function* (record) {
    yield record.withValue('y')
  },
])('an asynchronous result is forwarded (%#)', async (process) => {
  const { driver, read } = createDriver(createProgram('process', () => ({ process })))
  await driver.createInputTopic('in', TEXT, TEXT).pipeInput({ key: 'a', value: 'x', timestamp: 1 })
  expect(read()).toEqual(['a=y@1'])
})

test('an invalid supplier is still rejected', () => {
  const processor = { process() {} }
  class Processor {
    process() {}
  }
  expect(() => buildTopology(createProgram('process', () => processor))).toThrow(/same object/)
  expect(() => buildTopology(createProgram('process', Processor))).toThrow(/is a class/)
  expect(() => buildTopology(createProgram('process', () => null))).toThrow(/process method/)
})
