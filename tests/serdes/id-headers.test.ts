import * as confluent from '@confluentinc/schemaregistry'
import { type ProcessorContext, RecordHeaders, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { ProtobufSerdes } from 'millrace/serdes/protobuf'
import { InMemorySchemaRegistry, SchemaRegistryClient, SchemaRegistrySerdes } from 'millrace/serdes/schema-registry'
import { Stores } from 'millrace/stores'
import { TopologyTestDriver } from 'millrace/testkit'
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest'
import { createConfluentDeserializer, createConfluentSerializer, LineSchema, line } from './orders.ts'
import { RegistryServer } from './registry-server.ts'
import {
  byTopic,
  context,
  createAvroInfo,
  createConfluentClient,
  createFramedBytes,
  read,
  VALUE,
  write,
} from './support.ts'

const HEADER = '__value_schema_id'
const inHeader = { schemaIdSerializer: confluent.HeaderSchemaIdSerializer, ...byTopic }
// Its bytes look like a prefix when most fields are null.
const fields = [...'abcde'].map((name) => ({ name, type: ['null', 'int'] }))
const schema = { type: 'record', name: 'Sparse', fields }
const sparse = { a: null, b: null, c: null, d: null, e: 7 }

let server: RegistryServer
let registry: SchemaRegistryClient
beforeEach(async () => {
  server = await new RegistryServer().start()
  registry = new SchemaRegistryClient({ url: server.url, initialBackoffMs: 1 })
})
afterEach(() => server.stop())

/** Takes each value through a store. The key `fail` makes the processor throw. */
async function pipeThroughStore(valueDeserializer, valueSerializer, bytes: Buffer, inputHeaders: object, key = 'k') {
  const supplier = Stores.persistentKeyValueStore('last')
  const last = Stores.keyValueStoreBuilder(supplier, Serdes.string, valueSerializer)
  const createStoringProcessor = () => {
    let processorContext: ProcessorContext<string, unknown>
    return {
      init(initContext) {
        processorContext = initContext
      },
      process(record) {
        if (record.key === 'fail') throw new Error('refused')
        processorContext.getStateStore(last).put(record.key, record.value)
        processorContext.forward(record.withValue(processorContext.getStateStore(last).get(record.key)))
      },
    }
  }
  const topology = new Topology()
    .addSource({ name: 'in', topics: ['orders'], keyDeserializer: Serdes.string, valueDeserializer })
    .addProcessor('keep', createStoringProcessor, 'in')
    .addStateStore(last, 'keep')
    .addSink({ name: 'out', topic: 'out', parents: ['keep'], keySerializer: Serdes.string, valueSerializer })
  const driver = new TopologyTestDriver(topology, { processingErrorHandler: 'continue', deadLetterTopic: 'dead' })
  onTestFinished(() => driver.close())
  const input = driver.createInputTopic('orders', Serdes.string, Serdes.bytes)
  await input.pipeRecordList([{ key, value: bytes, headers: RecordHeaders.from({ ...inputHeaders, trace: 'kept' }) }])
  const record = driver.createOutputTopic(key === 'fail' ? 'dead' : 'out', Serdes.string, Serdes.bytes).readRecord()
  return {
    bytes: record.value,
    headers: Object.fromEntries(Array.from(record.headers, ({ key, value }) => [key, value])),
  }
}

const FORMATS = {
  Avro: () => {
    server.schemas.register('orders-value', createAvroInfo(schema))
    return {
      value: sparse,
      createSerde: (options = {}) => SchemaRegistrySerdes.avro(registry, { schema, ...options }),
      serializer: new confluent.AvroSerializer(createConfluentClient(server.url), VALUE, {
        useSchemaId: 1,
        ...inHeader,
      }),
      deserializer: new confluent.AvroDeserializer(createConfluentClient(server.url), VALUE, byTopic),
    }
  },
  JSON: () => ({
    value: { id: 1 },
    createSerde: (options = {}) => SchemaRegistrySerdes.json(registry, { schema: { type: 'object' }, ...options }),
    serializer: new confluent.JsonSerializer(createConfluentClient(server.url), VALUE, {
      autoRegisterSchemas: true,
      ...inHeader,
    }),
    deserializer: new confluent.JsonDeserializer(createConfluentClient(server.url), VALUE, byTopic),
  }),
  Protobuf: () => ({
    value: line,
    createSerde: (options = {}) => ProtobufSerdes.registered(registry, { schema: LineSchema, ...options }),
    serializer: createConfluentSerializer(server.url, inHeader),
    deserializer: createConfluentDeserializer(server.url),
  }),
}

test.each(Object.keys(FORMATS))("%s with its id in a header passes from and to Confluent's client", async (format) => {
  const { value, createSerde, serializer, deserializer } = FORMATS[format]()
  const headers = {}
  const bytes = await serializer.serialize('orders', value, headers)
  expect(headers[HEADER][0]).toBe(1)

  const prefixed = await pipeThroughStore(createSerde(), createSerde(), bytes, headers)
  expect(Object.keys(prefixed.headers)).toEqual(['trace'])
  expect(await deserializer.deserialize('out', prefixed.bytes, prefixed.headers)).toEqual(value)

  const bare = await pipeThroughStore(createSerde(), createSerde({ schemaIdIn: 'header' }), bytes, headers)
  expect([bare.bytes, bare.headers[HEADER][0]]).toEqual([bytes, 1])
  expect(await deserializer.deserialize('out', bare.bytes, bare.headers)).toEqual(value)

  const dead = await pipeThroughStore(createSerde(), createSerde(), bytes, headers, 'fail')
  expect([dead.bytes, dead.headers[HEADER]]).toEqual([bytes, headers[HEADER]])
})

test('a store ignores, and a sink removes, a header that describes other bytes', async () => {
  const text = SchemaRegistrySerdes.avro(registry, { schema: 'string' })
  const { headers } = await pipeThroughStore(Serdes.string, text, Buffer.from('a'), {
    [HEADER]: createFramedBytes(9, ''),
  })
  expect(Object.keys(headers)).toEqual(['trace'])
})

test('with a registry that has no GUIDs, the header holds the number', async () => {
  const serde = SchemaRegistrySerdes.avro(new InMemorySchemaRegistry(), { schema, schemaIdIn: 'header' })
  const { bytes, headers } = await pipeThroughStore(serde, serde, await write(serde, sparse), {})
  expect(headers[HEADER]).toEqual(createFramedBytes(1, ''))
  expect(await read(serde, bytes, { ...context, headers: RecordHeaders.from(headers) })).toEqual(sparse)
})

test('keys have a header of their own, which is read but not written', async () => {
  server.schemas.register('orders-key', createAvroInfo('int'))
  const keyContext = {
    ...context,
    isKey: true,
    headers: RecordHeaders.from({ __key_schema_id: createFramedBytes(1, ''), [HEADER]: 'x' }),
  }
  const serde = SchemaRegistrySerdes.avro(registry, { schema: 'int', schemaIdIn: 'header' })
  expect(await read(serde, Buffer.of(2), keyContext)).toBe(1)
  await expect(write(serde, 1, keyContext)).rejects.toThrow(/is for values/)
  await expect(read(serde, Buffer.of(2), { ...keyContext, isKey: false })).rejects.toThrow(/holds no schema id/)
})
