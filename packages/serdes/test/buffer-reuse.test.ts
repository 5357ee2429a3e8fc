import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { getFastPath, ScratchBuffer } from '#common'
import { Serdes } from '../src/index.ts'
import { context, write } from './support.ts'

// Around the sizes of the reused buffers, where a character of several bytes may not fit.
const longText = fc
  .tuple(fc.constantFrom(1024, 32_768), fc.integer({ min: -14, max: 6 }), fc.string({ unit: 'binary', maxLength: 4 }))
  .map(([size, excess, end]) => 'x'.repeat(size + excess) + end)
const text = fc.oneof(fc.string({ unit: 'binary', maxLength: 300 }), fc.string(), longText, fc.constant('\ud800'))

test.each([
  ['string', Serdes.string, text.map((value) => value.toWellFormed())],
  ['lossyString', Serdes.lossyString, text],
  ['json', Serdes.json(), fc.oneof(fc.dictionary(fc.string(), fc.integer()), text)],
  ['long', Serdes.long, fc.maxSafeInteger()],
  ['integer', Serdes.integer, fc.integer()],
  ['double', Serdes.double, fc.double()],
  ['boolean', Serdes.boolean, fc.boolean()],
  ['uuid', Serdes.uuid, fc.uuid()],
  [
    'bytes',
    Serdes.bytes,
    fc.oneof(
      fc.uint8Array().map((bytes) => Buffer.from(bytes)),
      fc.uint8Array(),
      fc.int8Array(),
    ),
  ],
])('the fast path of %s writes the same bytes as serialize, and never overwrites them', async (_, serde, values) => {
  const scratch = new ScratchBuffer()
  const fastPath = getFastPath(serde)!
  const property = fc.property(values, values, (first, second) => {
    const retainedBytes = serde.serialize(first, context)
    expect(Buffer.from(fastPath(second, scratch)).toString('hex')).toBe(
      Buffer.from(write(serde, second)).toString('hex'),
    )
    expect(Buffer.from(retainedBytes).toString('hex')).toBe(Buffer.from(fastPath(first, scratch)).toString('hex'))
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

test('a serde that replaces serialize has no fast path', () => {
  expect(getFastPath({ ...Serdes.string })).toBeDefined()
  expect(getFastPath({ ...Serdes.string, serialize: () => null })).toBeUndefined()
})
