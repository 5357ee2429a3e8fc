import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { equals } from '@bufbuild/protobuf'
import * as confluent from '@confluentinc/schemaregistry'
import { ProtobufSerdes } from 'millrace/serdes/protobuf'
import { SchemaRegistryClient, SchemaRegistrySerdes } from 'millrace/serdes/schema-registry'
import { beforeEach, describe, expect, test } from 'vitest'
import { z } from 'zod'
import { ROOT } from '../support/child.ts'
import { uniqueName } from '../support/topics.ts'
import {
  createConfluentDeserializer,
  createConfluentSerializer,
  LineSchema,
  line,
  OrderSchema,
  order,
} from './orders.ts'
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

const url =
  process.env.SCHEMA_REGISTRY_URL ||
  spawnSync(join(ROOT, 'scripts/registry'), ['url'], { encoding: 'utf8' }).stdout.trim()
const createRecordSchema = (...fields: object[]) => ({ type: 'record', name: 'Order', namespace: 'shop', fields })
const id = { name: 'id', type: 'long' }

describe.skipIf(url === '')('on a real registry', () => {
  let serdeContext: typeof context
  let subject: string
  beforeEach(() => {
    serdeContext = { ...context, topic: uniqueName('orders') }
    subject = `${serdeContext.topic}-value`
  })
  const createRegistry = () => new SchemaRegistryClient({ url, initialBackoffMs: 10 })
  const createAvroSerde = (options = {}) => SchemaRegistrySerdes.avro(createRegistry(), options)

  test("Avro is registered, looked up, resolved, and read by Confluent's client", async () => {
    await expect(
      write(createAvroSerde({ schema: createRecordSchema(id), autoRegister: false }), { id: 1 }, serdeContext),
    ).rejects.toMatchObject({
      code: 'SCHEMA_NOT_REGISTERED',
    })
    const bytes = await write(createAvroSerde({ schema: createRecordSchema(id) }), { id: 1 }, serdeContext)
    for (const options of [{ schema: createRecordSchema(id), autoRegister: false }, { useLatestVersion: true }]) {
      expect(await write(createAvroSerde(options), { id: 1 }, serdeContext)).toEqual(bytes)
    }
    const newer = createRecordSchema(id, { name: 'note', type: 'string', default: '' })
    expect(await read(createAvroSerde({ schema: newer }), bytes, serdeContext)).toEqual({ id: 1, note: '' })
    const avroDeserializer = new confluent.AvroDeserializer(createConfluentClient(url), VALUE, byTopic)
    expect(await avroDeserializer.deserialize(serdeContext.topic, bytes)).toEqual({ id: 1 })
  })

  test("the default of Java's largest long arrives as written", async () => {
    const schema = JSON.stringify(createRecordSchema({ ...id, default: 0 })).replace(':0', ':9223372036854775807')
    const bytes = await write(createAvroSerde({ schema }), {}, serdeContext)
    expect((await createRegistry().schemaByVersion(subject, 'latest'))!.schema).toContain('9223372036854775807')
    expect(await read(createAvroSerde({ longs: 'bigint' }), bytes, serdeContext)).toEqual({ id: 2n ** 63n - 1n })
  })

  test('references are followed', async () => {
    const referenceSubject = uniqueName('shop/order')
    await createRegistry().register(referenceSubject, createAvroInfo(createRecordSchema(id)))
    const schema = { type: 'record', name: 'Bill', fields: [{ name: 'order', type: 'shop.Order' }] }
    const references = [{ name: 'shop.Order', subject: referenceSubject, version: 1 }]
    const bytes = await write(createAvroSerde({ schema, references }), { order: { id: 1 } }, serdeContext)
    expect(await read(createAvroSerde(), bytes, serdeContext)).toEqual({ order: { id: 1 } })
  })

  test('an incompatible schema fails the task, and an unknown id is a bad record', async () => {
    await write(createAvroSerde({ schema: createRecordSchema(id) }), { id: 1 }, serdeContext)
    const headers = { 'content-type': 'application/json' }
    await fetch(`${url}/config/${subject}`, { method: 'PUT', headers, body: '{"compatibility":"BACKWARD"}' })
    await expect(
      write(createAvroSerde({ schema: createRecordSchema({ ...id, type: 'string' }) }), { id: '' }, serdeContext),
    ).rejects.toMatchObject({
      code: 'SCHEMA_REGISTRY_REFUSED',
      message: expect.stringContaining('status 409'),
    })
    await expect(read(createAvroSerde(), createFramedBytes(2 ** 30, '02'), serdeContext)).rejects.toMatchObject({
      code: 'UNREADABLE_BYTES',
    })
  })

  test('a JSON Schema is registered', async () => {
    const validator = z.object({ id: z.number() })
    const schema = z.toJSONSchema(validator, { target: 'draft-7' })
    const bytes = await write(
      SchemaRegistrySerdes.json(createRegistry(), { schema, validator }),
      { id: 1 },
      serdeContext,
    )
    expect(await createRegistry().schemaById(bytes.readInt32BE(1))).toMatchObject({ schemaType: 'JSON' })
  })

  test("Protobuf with imports passes from and to Confluent's client", async () => {
    const serde = () => ProtobufSerdes.registered(createRegistry(), { schema: OrderSchema })
    const bytes = await write(serde(), order, serdeContext)
    expect(
      equals(OrderSchema, await createConfluentDeserializer(url).deserialize(serdeContext.topic, bytes), order),
    ).toBe(true)
    expect(
      await read(serde(), await createConfluentSerializer(url).serialize(serdeContext.topic, order), serdeContext),
    ).toEqual(order)
  })

  test('Protobuf files that were registered as text are written with and read', async () => {
    const references: { name: string; subject: string; version: number }[] = []
    for (const name of ['shop/money.proto', 'shop/customer.proto', 'shop/order.proto']) {
      const schema = readFileSync(new URL(`fixtures/proto/${name}`, import.meta.url), 'utf8')
      const fileSubject = name.includes('order') ? subject : uniqueName('import')
      await createRegistry().register(fileSubject, { schemaType: 'PROTOBUF', schema, references })
      references.push({ name, subject: fileSubject, version: 1 })
    }
    const serde = () => ProtobufSerdes.registered(createRegistry(), { schema: LineSchema, useLatestVersion: true })
    const bytes = await write(serde(), line, serdeContext)
    expect(bytes.toString('hex', 5, 8)).toBe('040000')
    expect(await read(serde(), bytes, serdeContext)).toEqual(line)
  })
})
