import * as fc from 'fast-check'
import * as v from 'valibot'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { Serdes } from '../src/index.ts'
import { compareJsonShapes } from '../src/internal.ts'

const getShape = (validator) => Serdes.json(validator).describe!().schema
const compareShapes = (before, after) => compareJsonShapes(getShape(before), getShape(after))
const createObjectSchema = (a, extraFields = {}) => z.object({ a, ...extraFields })
const createTreeSchema = (leaf) => {
  const node = z.object({ leaf, children: z.lazy(() => z.array(node)) })
  return node
}
const createEventSchema = (amount) =>
  z.discriminatedUnion('kind', [z.object({ kind: z.literal('paid'), amount }), z.object({ kind: z.literal('void') })])

test('a validator without a JSON Schema has no shape, and one with parts that JSON lacks has the rest', () => {
  expect(Serdes.json(v.string()).describe!()).toEqual({ name: 'json' })
  expect(getShape(createObjectSchema(z.coerce.date(), { b: z.string() })).input.properties.b).toEqual({
    type: 'string',
  })
})

test.each([
  [
    createObjectSchema(z.int()),
    createObjectSchema(z.number(), { b: z.string().optional(), c: z.string().default('') }),
  ],
  [createObjectSchema(z.string(), { b: z.int() }), createObjectSchema(z.string().nullable())],
  [createObjectSchema(z.enum(['x', 'y'])), createObjectSchema(z.string().max(1))],
  [createObjectSchema(z.int().positive()), createObjectSchema(z.int().min(1))],
  [createTreeSchema(z.int()), createTreeSchema(z.number())],
  [createEventSchema(z.int()), createEventSchema(z.number())],
  [z.record(z.string(), z.int()), z.record(z.string(), z.number())],
])('a wider shape reads the old one (%#)', (before, after) => {
  expect(compareShapes(before, after)).toEqual({ kind: 'readable' })
})

test.each([
  [createObjectSchema(z.int()), createObjectSchema(z.int(), { b: z.string() }), 'value.b is newly required'],
  [createObjectSchema(z.number()), createObjectSchema(z.string()), 'value.a changes from number to string'],
  [createObjectSchema(z.enum(['x', 'y'])), createObjectSchema(z.enum(['x'])), 'value.a no longer allows "y"'],
  [createObjectSchema(z.string().nullable()), createObjectSchema(z.string()), 'value.a changes from null to string'],
  [createObjectSchema(z.number().min(0)), createObjectSchema(z.number().positive()), 'value.a has a stricter minimum'],
  [createObjectSchema(z.int(), { b: z.int() }), createObjectSchema(z.int()).strict(), 'value.b is no longer allowed'],
  [createTreeSchema(z.number()), createTreeSchema(z.int()), 'value.leaf changes from number to integer'],
  [createEventSchema(z.number()), createEventSchema(z.string()), 'value.amount changes'],
])('a narrower one reports the incompatible path (%#)', (before, after, expectedReason) => {
  expect(compareShapes(before, after)).toEqual({ kind: 'unreadable', reason: expect.stringContaining(expectedReason) })
})

test('an undecidable change is not reported as compatible', () => {
  expect(compareShapes(createObjectSchema(z.string()), createObjectSchema(z.email())).kind).toBe('unparsable')
  expect(compareShapes(createObjectSchema(z.unknown()), createObjectSchema(z.string())).kind).toBe('unparsable')
})

test('a change reported as readable rejects no old value', async () => {
  const leaves = [
    [z.int().min(0), [0, 7]],
    [z.number().positive(), [0.5, 7]],
    [z.number(), [-1.5, 0]],
    [z.string(), ['', 'long']],
    [z.string().min(1).max(2), ['x', 'yy']],
    [z.enum(['x', 'y']), ['x', 'y']],
    [z.literal(true), [true]],
    [z.boolean(), [true, false]],
  ]
  const wrappers = [
    (unchanged) => unchanged,
    ([type, values]) => [type.nullable(), [...values, null]],
    ([type, values]) => [z.array(type), [[], values]],
    ([type, values]) => [z.array(type).min(1), [values]],
    ([type, values]) => [createObjectSchema(type), values.map((a) => ({ a }))],
    ([type, values]) => [createObjectSchema(type.optional()), [{}, ...values.map((a) => ({ a }))]],
    ([type, values]) => [z.union([type, z.string()]), [...values, 'text']],
  ]
  const shape = fc
    .tuple(fc.constantFrom(...leaves), fc.array(fc.constantFrom(...wrappers), { maxLength: 2 }))
    .map(([leaf, steps]) => steps.reduce((inner, wrap) => wrap(inner), leaf))
  let readableCount = 0
  const property = fc.property(shape, shape, ([before, values], [after]) => {
    if (!['readable', 'same-bytes'].includes(compareShapes(before, after).kind)) return true
    readableCount++
    return values.every((value) => after.safeParse(value).success)
  })
  await fc.assert(property, { seed: 1, numRuns: 1000 })
  expect(readableCount).toBeGreaterThan(30)
})
