import { inspect } from 'node:util'
import { create, createFileRegistry, equals, toBinary } from '@bufbuild/protobuf'
import { FileDescriptorProtoSchema, FloatValueSchema, StringValueSchema, ValueSchema } from '@bufbuild/protobuf/wkt'
import * as fc from 'fast-check'
import { ProtobufSerdes } from 'millrace/serdes/protobuf'
import { InMemorySchemaRegistry, SchemaRegistryClient } from 'millrace/serdes/schema-registry'
import { afterEach, beforeEach, describe, expect, test } from 'vitest'
import { MoneySchema } from './fixtures/generated/shop/money_pb.ts'
import {
  createConfluentDeserializer,
  createConfluentSerializer,
  LineSchema,
  line,
  OrderSchema,
  order,
  RefundSchema,
  refund,
} from './orders.ts'
import { RegistryServer } from './registry-server.ts'
import { context, createAvroInfo, createFramedBytes, read, write } from './support.ts'

describe('plain', () => {
  const serde = ProtobufSerdes.plain(OrderSchema)
  const createNestedOrder = (depth: number): object => (depth === 1 ? {} : { replaces: createNestedOrder(depth - 1) })

  test("has the library's bytes, and retains no view of the input buffer", async () => {
    const bytes = await write(serde, order)
    expect(bytes).toEqual(Buffer.from(toBinary(OrderSchema, order)))
    const value = await read(serde, bytes)
    bytes.fill(1)
    expect(value).toEqual(order)
  })

  test('takes a plain object, and passes on fields that it does not know', async () => {
    expect(await read(serde, await write(serde, {}))).toEqual(create(OrderSchema))
    const newer = Buffer.from('0805f80601', 'hex')
    expect(await write(serde, { ...(await read(serde, newer)), id: 5n })).toEqual(newer)
  })

  test.each([
    [{ id: 'secret' }, /shop.Order.id is missing, or does not fit/],
    [{ lines: [{ price: { cents: 2n ** 70n } }] }, /shop.Money.cents/],
    [{ receipt: 'secret' }, /shop.Order.receipt/],
    [{ customer: 'secret' }, /shop.(Order|Customer).* does not fit/],
    [refund, /another message/],
    ['secret', /expects shop.Order, but got a string/],
    [createNestedOrder(501), /nests more than 500/],
  ])('rejects an invalid value without quoting it (%#)', async (value, message) => {
    const error = await write(serde, value).catch((thrown) => thrown)
    expect(error).toMatchObject({ code: 'UNWRITABLE_VALUE', message: expect.stringMatching(message) })
    expect(inspect(error)).not.toContain('secret')
  })

  test('reads the deepest message that it writes', async () => {
    const bytes = await write(serde, createNestedOrder(500))
    expect(await write(serde, await read(serde, bytes))).toEqual(bytes)
  })

  test('suggests a cause for invalid bytes or an invalid schema', async () => {
    await expect(read(serde, createFramedBytes(1, '000801'))).rejects.toThrow(/use ProtobufSerdes.registered/)
    await expect(read(serde, (await write(serde, order)).subarray(0, -1))).rejects.toThrow(/truncated/)
    expect(() => ProtobufSerdes.plain(OrderSchema.file as never)).toThrow(/such as OrderSchema/)
  })
})

describe('through a registry', () => {
  let server: RegistryServer
  beforeEach(async () => {
    server = await new RegistryServer().start()
  })
  afterEach(() => server.stop())
  const createRegistrySerde = (schema, options = {}) =>
    ProtobufSerdes.registered(new SchemaRegistryClient({ url: server.url }), { schema, ...options })
  const createProtoInfo = (schema: string) => ({ schemaType: 'PROTOBUF', schema })

  test.each([
    [OrderSchema, order],
    [LineSchema, line],
    [RefundSchema, refund],
  ])("the bytes and the registered files are those of Confluent's client (%#)", async (schema, value) => {
    const bytes = await write(createRegistrySerde(schema), value)
    expect(server.schemas.subjects()).toEqual(['shop/money.proto', 'shop/customer.proto', 'orders-value'])
    expect(equals(schema, await createConfluentDeserializer(server.url).deserialize('orders', bytes), value)).toBe(true)
    const confluentBytes = await createConfluentSerializer(server.url).serialize('orders', value)
    expect(confluentBytes).toEqual(bytes)
    expect(await read(createRegistrySerde(schema), confluentBytes)).toEqual(value)
  })

  test('a message of another type is a bad record, unless the serde lists it', async () => {
    const both = createRegistrySerde([OrderSchema, RefundSchema], { subjectNameStrategy: 'record' })
    const bytes = await write(both, refund)
    expect(server.schemas.subjects()).toEqual(expect.arrayContaining(['shop.Order', 'shop.Refund']))
    expect([await read(both, bytes), await read(both, await write(both, order))]).toEqual([refund, order])
    await expect(read(createRegistrySerde(OrderSchema), bytes)).rejects.toThrow(
      'they hold a shop.Refund, not a shop.Order',
    )
    await expect(write(both, { id: 1n })).rejects.toThrow(/made with create/)
  })

  test("message indexes refer to the registry's text, ignoring its other contents", async () => {
    const text = `// message Commented {
      syntax = "proto3"; /* message Too { */ option (x) = { message: "message Quoted {" package: 1 };
      enum message { A = 0; }
      message Refund { string message = 1; }
      package shop;
      message Order { enum E { B = 0; } oneof o { int32 a = 20; }
        message TagsEntry { option map_entry = true; }
        message
          Line{ message Line {} } }`
    server.schemas.register('orders-value', createProtoInfo(text))
    const serde = createRegistrySerde([OrderSchema, LineSchema, RefundSchema], { useLatestVersion: true })
    for (const [value, indexes] of [
      [refund, '00'],
      [order, '0202'],
      [line, '040202'],
    ] as const) {
      const bytes = await write(serde, value)
      expect(bytes.toString('hex')).toMatch(new RegExp(`^0000000001${indexes}`))
      expect(await read(serde, bytes)).toEqual(value)
    }
    await expect(write(createRegistrySerde(MoneySchema, { useLatestVersion: true }), {})).rejects.toThrow(
      /no message shop.Money/,
    )
  })

  test('without autoRegister, a missing import is named and nothing is registered', async () => {
    await expect(write(createRegistrySerde(OrderSchema, { autoRegister: false }), order)).rejects.toThrow(
      /"shop\/money.proto" does not have/,
    )
    expect(server.schemas.subjects()).toEqual([])
    const bytes = await write(createRegistrySerde(OrderSchema), order)
    expect(await write(createRegistrySerde(OrderSchema, { autoRegister: false }), order)).toEqual(bytes)
  })

  test('corrupted bytes give a message or a bad record, with no await', async () => {
    const registry = new InMemorySchemaRegistry()
    registry.register('other', createAvroInfo('string'))
    const serde = ProtobufSerdes.registered(registry, { schema: OrderSchema })
    const validBytes = Buffer.from(serde.serialize(order, context)!)
    expect(() => serde.deserialize(createFramedBytes(1, '00'), context)).toThrow(/is AVRO and not Protobuf/)
    expect(() => serde.deserialize(createFramedBytes(4, '0210'), context)).toThrow(/indexes do not match any message/)
    const property = fc.property(
      fc.nat(validBytes.length),
      fc.uint8Array({ maxLength: 8 }),
      fc.nat(9),
      (offset, noise, cut) => {
        try {
          const corrupted = Buffer.concat([validBytes.subarray(0, offset), noise, validBytes.subarray(offset + cut)])
          return serde.deserialize(corrupted, context).$typeName === 'shop.Order'
        } catch (error) {
          return error.code === 'UNREADABLE_BYTES'
        }
      },
    )
    await fc.assert(property, { seed: 1, numRuns: 1000 })
  })
})

test.each([
  [StringValueSchema, { vaule: 'a' }, /no field for the property "vaule"/],
  [StringValueSchema, { value: 5 }, /value does not fit/],
  [StringValueSchema, { value: '\ud800' }, /value does not fit/],
  [FloatValueSchema, { value: 16_777_217 }, /value does not fit/],
  [OrderSchema, { id: 2 ** 53 + 2 }, /id does not fit/],
  [OrderSchema, { replaces: new Date(0) }, /replaces does not fit/],
  [ValueSchema, { stringValue: 'a' }, /no field for the property "stringValue"/],
])('a value that the library would change is rejected, unless lossy is set (%#)', async (schema, value, message) => {
  await expect(write(ProtobufSerdes.plain(schema), value)).rejects.toThrow(message)
  expect(await write(ProtobufSerdes.plain(schema, { lossy: true }), value)).toEqual(
    Buffer.from(toBinary(schema, create(schema, value))),
  )
})

test('a schema that only imports another publicly stands for that file', async () => {
  const registry = new InMemorySchemaRegistry()
  await write(ProtobufSerdes.registered(registry, { schema: OrderSchema }), order, { ...context, topic: 'base' })
  const references = [{ name: 'order.proto', subject: 'base-value', version: 1 }]
  registry.register('orders-value', { schemaType: 'PROTOBUF', schema: 'import public "order.proto";', references })
  const bytes = await write(ProtobufSerdes.registered(registry, { schema: OrderSchema, useLatestVersion: true }), order)
  expect(await read(ProtobufSerdes.registered(registry, { schema: OrderSchema }), bytes)).toEqual(order)
})

test('only the google/type files that a registry has built in are omitted from the references', async () => {
  const dependency = ['google/type/money.proto', 'google/type/localized_text.proto']
  const proto = create(FileDescriptorProtoSchema, { name: 'a.proto', dependency, messageType: [{ name: 'A' }] })
  const files = createFileRegistry(proto, (name) => create(FileDescriptorProtoSchema, { name }))
  const registry = new InMemorySchemaRegistry()
  await write(ProtobufSerdes.registered(registry, { schema: files.getMessage('A') }), {})
  expect(registry.schemaByVersion('orders-value', 1).references.map(({ name }) => name)).toEqual([dependency[1]])
})
