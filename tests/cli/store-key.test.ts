import { ProtobufSerdes } from 'millrace/serdes/protobuf'
import { InMemorySchemaRegistry, SchemaRegistrySerdes } from 'millrace/serdes/schema-registry'
import { expect, test } from 'vitest'
import { serializeStoreKey } from '../../packages/cli/src/records/store-reader.ts'
import { OrderSchema } from '../serdes/fixtures/generated/shop/order_pb.ts'

test.each([
  ['Avro', '"ann"', (registry) => SchemaRegistrySerdes.avro(registry, { schema: 'string' })],
  ['Protobuf', '{"id":1}', (registry) => ProtobufSerdes.registered(registry, { schema: OrderSchema })],
])('the lookup of a key registers no %s schema', async (_, text, createSerde) => {
  const registry = new InMemorySchemaRegistry()
  const serializeKey = () =>
    serializeStoreKey({ plan: { topic: 'rows' }, inspector: { keySerde: createSerde(registry) } }, text, 60_000)
  await expect(serializeKey()).rejects.toMatchObject({ code: 'SCHEMA_NOT_REGISTERED' })
  expect(registry.subjects()).toEqual([])
  const context = { topic: 'rows', isKey: true }
  expect(createSerde(registry).serialize(JSON.parse(text), context)).toEqual(await serializeKey())
})
