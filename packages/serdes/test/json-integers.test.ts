import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { Serdes } from '../src/index.ts'
import { InMemorySchemaRegistry, SchemaRegistrySerdes } from '../src/schema-registry/index.ts'
import { read, roundTrip, write } from './support.ts'

const propertyOptions = { seed: 1, numRuns: 1000 }
const json = Serdes.json()
const parse = (text: string, serde = json) => read(serde, Buffer.from(text))
const ID = '{"id":1234567890123456789}'

test.each([
  [ID, { id: 1234567890123456789n }],
  ['\uFEFF9007199254740993', 9007199254740993n],
  ['[\n\t-9007199254740993,9007199254740992]', [-9007199254740993n, 9007199254740992]],
  ['100000000000000000000000', 10n ** 23n],
  ['[1234567890123456800, 1234567890123456800.0, 1234567890123456800e0]', Array(3).fill(1234567890123456800)],
  ['["a\\": 1234567890123456789\\\\", 9007199254740993]', ['a": 1234567890123456789\\', 9007199254740993n]],
  ['0e-1234567890123456789', 0],
])('%s', (text, value) => {
  expect(parse(text)).toStrictEqual(value)
})

test('an integer passes through digit for digit, at any position', async () => {
  const integers = fc.array(fc.tuple(fc.string(), fc.bigInt(-(10n ** 25n), 10n ** 25n).chain(truncateDigits)))
  function truncateDigits(value: bigint) {
    return fc.nat(12).map((digits) => value / 10n ** BigInt(digits))
  }
  const property = fc.property(integers, (pairs) => {
    const text = `[${pairs.map(([key, value]) => `{${JSON.stringify(key)}:${value}}`).join()}]`
    expect(write(json, parse(text)).toString()).toBe(text)
  })
  await fc.assert(property, propertyOptions)
})

test('whatever JSON.stringify wrote reads as JSON.parse reads it', async () => {
  const integers = fc.double({ min: -1e25, max: 1e25, noNaN: true }).map(Math.round)
  const property = fc.property(
    fc.jsonValue(),
    fc.array(integers),
    fc.bigInt(2n ** 53n, 2n ** 70n),
    (value, numbers, big) => {
      const text = JSON.stringify([value, numbers, Number(big)])
      expect(parse(text)).toStrictEqual(JSON.parse(text))
    },
  )
  await fc.assert(property, propertyOptions)
})

test('largeIntegers selects a string, an error or rounding', () => {
  expect(parse(ID, Serdes.json({ largeIntegers: 'string' }))).toEqual({ id: '1234567890123456789' })
  expect(parse(ID, Serdes.json(z.object({ id: z.number() }), { largeIntegers: 'round' }))).toEqual(JSON.parse(ID))
  expect(() => parse(ID, Serdes.json({ largeIntegers: 'error' }))).toThrow(/cannot read.*too large for a number/)
  expect(() => Serdes.json({ largeIntegers: 'exact' as never })).toThrow(/largeIntegers must be/)
})

test('the registry serde does the same', () => {
  const serde = (options = {}) => SchemaRegistrySerdes.json(new InMemorySchemaRegistry(), { schema: {}, ...options })
  expect(roundTrip(serde(), [2n ** 60n])).toEqual([2n ** 60n])
  expect(roundTrip(serde({ largeIntegers: 'string' }), [2n ** 60n])).toEqual([String(2n ** 60n)])
})

test('the limits are the same both ways', () => {
  expect(roundTrip(json, 1n - 10n ** 1000n)).toBe(1n - 10n ** 1000n)
  expect(() => write(json, 10n ** 1000n)).toThrow(/cannot write.*more than 1000 digits/)
  expect(() => parse('1'.repeat(1_000_000))).toThrow(/cannot read.*more than 1000 digits/)
})

test('depth, long strings and cycles are as they are without a large integer', () => {
  expect(parse(`${'['.repeat(50_000)}${ID}${']'.repeat(50_000)}`)).toHaveLength(1)
  expect(parse(`["${'\\n'.repeat(2_000_000)}",${ID}]`)[1].id).toBe(1234567890123456789n)
  const cycle: unknown[] = [1n]
  cycle.push(cycle)
  expect(() => write(json, cycle)).toThrow(/cannot write.*circular/)
})
