import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Serdes } from '../src/index.ts'
import { InMemorySchemaRegistry, SchemaRegistrySerdes } from '../src/schema-registry/index.ts'
import { captureError, context, read, roundTrip, write } from './support.ts'

const fromLong = { version: 1, serde: Serdes.long, upgrade: (cents) => ({ cents }) }
const fromCents = { version: 2, serde: Serdes.json(), upgrade: (total) => ({ ...total, currency: 'EUR' }) }
const first = Serdes.versioned({ version: 1, serde: Serdes.long })
const second = Serdes.versioned({ version: 2, serde: Serdes.json(), upgrades: [fromLong] })
const third = Serdes.versioned({ version: 3, serde: Serdes.json(), upgrades: [fromLong, fromCents] })

test('the bytes are a prefix, the version and the value', () => {
  expect(write(Serdes.versioned({ version: 258, serde: Serdes.string }), 'a').toString('hex')).toBe(
    'fe4d5256ffc0010261',
  )
})

test('every earlier version, and state without one, is upgraded step by step', async () => {
  const property = fc.property(fc.maxSafeInteger(), (cents) => {
    const current = { cents, currency: 'EUR' }
    for (const bytes of [
      write(Serdes.long, cents),
      write(first, cents),
      write(second, { cents }),
      write(third, current),
    ]) {
      expect(read(third, bytes)).toEqual(current)
    }
  })
  await fc.assert(property, { seed: 1 })
})

test('the error for an unknown version names it', () => {
  expect(captureError(() => read(second, write(third, {})))).toMatchObject({
    code: 'UNKNOWN_VALUE_VERSION',
    message: expect.stringMatching(/version 3, which is newer than this serde's 2/),
  })
  const withoutFirst = Serdes.versioned({ version: 3, serde: Serdes.json(), upgrades: [fromCents] })
  expect(() => read(withoutFirst, write(Serdes.long, 1))).toThrow(/version 1, which is older/)
})

test.each([
  [() => JSON.parse('{'), /upgrade from version 1 threw/],
  [() => {}, /returned nothing/],
  [async () => 1, /returned a promise/],
])('an upgrade that fails is named (%#)', (upgrade, message) => {
  const serde = Serdes.versioned({ version: 2, serde: Serdes.json(), upgrades: [{ ...fromLong, upgrade }] })
  expect(() => read(serde, write(first, 1))).toThrow(message)
})

test("a registry serde's hooks reach it for its own version", async () => {
  const registry = new InMemorySchemaRegistry()
  const bytes = write(SchemaRegistrySerdes.avro(registry, { schema: 'int' }), 5)
  const slow = Object.assign(Object.create(registry), { schemaById: async (id) => registry.schemaById(id) })
  const upgrades = [{ version: 1, serde: SchemaRegistrySerdes.avro(slow), upgrade: String }]
  const serde = Serdes.versioned({ version: 2, serde: SchemaRegistrySerdes.avro(slow, { schema: 'string' }), upgrades })
  await serde.ready!(bytes, context)
  await serde.prepare!(context)
  expect([read(serde, bytes), roundTrip(serde, '6')]).toEqual(['5', '6'])
})

test.each([
  [() => Serdes.versioned({ version: 0, serde: Serdes.long }), /from 1 to 65535/],
  [() => Serdes.versioned({ version: 3, serde: Serdes.long, upgrades: [fromLong] }), /must be for version 2/],
  [() => Serdes.versioned({ version: 1, serde: Serdes.long, upgrades: [fromLong] }), /below 1/],
  [() => Serdes.versioned({ version: 2, serde: Serdes.long, upgrades: [{ ...fromLong, upgrade: 1 }] }), /function/],
  [() => first.serialize(1, { ...context, isKey: true }), /it is a key/],
])('an invalid use is rejected (%#)', (action, message) => {
  expect(action).toThrow(message)
})

test('writeVersion writes what the earlier release reads, and reads the later versions', async () => {
  const upgrades = [
    { ...fromLong, downgrade: ({ cents }) => cents },
    { ...fromCents, downgrade: ({ cents }) => ({ cents }) },
  ]
  const createSerde = (writeVersion) => Serdes.versioned({ version: 3, writeVersion, serde: Serdes.json(), upgrades })
  const property = fc.property(fc.maxSafeInteger(), (cents) => {
    const total = { cents, currency: 'EUR' }
    expect(write(createSerde(1), total)).toEqual(write(Serdes.long, cents))
    expect(write(createSerde(2), total)).toEqual(write(second, { cents }))
    for (const writeVersion of [1, 2, 3])
      expect(read(createSerde(1), write(createSerde(writeVersion), total))).toEqual(total)
  })
  await fc.assert(property, { seed: 1 })
  expect(() => createSerde(4)).toThrow(/from 1 to 3/)
  expect(() => Serdes.versioned({ version: 2, writeVersion: 1, serde: Serdes.json(), upgrades: [fromLong] })).toThrow(
    /Version 1 needs the function downgrade/,
  )
})
