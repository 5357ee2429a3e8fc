import { inspect } from 'node:util'
import * as confluent from '@confluentinc/schemaregistry'
import { Serdes } from 'millrace/serdes'
import { InMemorySchemaRegistry, SchemaRegistryClient, SchemaRegistrySerdes } from 'millrace/serdes/schema-registry'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { type Fault, getGuid, RegistryServer } from './registry-server.ts'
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

const schema = { type: 'record', name: 'Order', namespace: 'shop', fields: [{ name: 'id', type: 'long' }] }
const newer = { ...schema, fields: [...schema.fields, { name: 'note', type: ['null', 'string'], default: null }] }

let server: RegistryServer
let warnings: string[]
beforeEach(async () => {
  server = await new RegistryServer().start()
  warnings = []
})
afterEach(() => server.stop())

const logger = { warn: (_: object, message: string) => void warnings.push(message) }
const createClient = (options = {}) =>
  new SchemaRegistryClient({ url: server.url, initialBackoffMs: 1, maxBackoffMs: 10, logger, ...options })
const createReferenceClient = (options = {}) => createConfluentClient(server.url, options)

describe("against Confluent's client", () => {
  test('the HTTP calls are the same', async () => {
    const info = createAvroInfo(schema)
    const recordRequests = async (...actions: (() => Promise<unknown>)[]) => {
      for (const action of actions) await action()
      return server.requests.splice(0).map(({ method, url, body, headers }) => {
        return [
          method,
          url.replace(/\?subject=$|&deleted=false$/, ''),
          body,
          headers.authorization,
          body && headers['content-type'],
        ]
      })
    }
    const basicAuthCredentials = { credentialsSource: 'USER_INFO', userInfo: 'me:pä:ss' }
    const createAuthenticatedClient = () => createReferenceClient({ basicAuthCredentials })
    const auth = { username: 'me', password: 'pä:ss' }
    const millraceClient = createClient({ auth })
    const subject = 'a/b c?-value'
    const expected = await recordRequests(
      () => createAuthenticatedClient().register(subject, info),
      () => createAuthenticatedClient().getId(subject, info),
      () => createAuthenticatedClient().getBySubjectAndId('', 1),
      () => createAuthenticatedClient().getBySubjectAndId(subject, 1),
      () => createAuthenticatedClient().getByGuid(getGuid(1)),
      () => createAuthenticatedClient().getVersion(subject, info),
      () => createAuthenticatedClient().register(subject, info, true),
      () => createAuthenticatedClient().getLatestSchemaMetadata(subject),
      () => createAuthenticatedClient().getSchemaMetadata(subject, 1, true),
    )
    expect(expected).toHaveLength(9)
    expect(
      await recordRequests(
        () => millraceClient.register(subject, info),
        () => millraceClient.lookUp(subject, info),
        () => millraceClient.schemaById(1),
        () => millraceClient.schemaById(1, undefined, subject),
        () => millraceClient.schemaByGuid(getGuid(1)),
        () => millraceClient.versionOf(subject, info),
        () => createClient({ auth, normalize: true }).register(subject, info),
        () => millraceClient.schemaByVersion(subject, 'latest'),
        () => millraceClient.schemaByVersion(subject, 1),
      ),
    ).toEqual(expected)
  })

  test.each([
    [newer, { id: 300, note: 'é' }],
    ['string', 'text'],
    ['bytes', Buffer.alloc(200, 0xff)],
  ])('Avro bytes are the same (%#)', async (json, value) => {
    const bytes = await write(SchemaRegistrySerdes.avro(createClient(), { schema: json }), value)
    const serializer = new confluent.AvroSerializer(createReferenceClient(), VALUE, {
      useLatestVersion: true,
      ...byTopic,
    })
    expect(await serializer.serialize('orders', value)).toEqual(bytes)
    expect(
      await new confluent.AvroDeserializer(createReferenceClient(), VALUE, byTopic).deserialize('orders', bytes),
    ).toEqual(value)
    expect(await read(SchemaRegistrySerdes.avro(createClient()), bytes)).toEqual(value)
  })

  test('references, shared and nested, give the same bytes', async () => {
    const createReference = (name: string) => ({ name: `shop.${name}`, subject: name, version: 1 })
    const type = (name: string, ...types: string[]) => ({
      ...schema,
      name,
      fields: types.map((type) => ({ name: type.toLowerCase(), type })),
    })
    server.schemas.register('Order', createAvroInfo(schema))
    server.schemas.register('Line', {
      ...createAvroInfo(type('Line', 'Order')),
      references: [createReference('Order')],
    })
    const options = {
      schema: type('Bill', 'Line', 'Order'),
      references: [createReference('Order'), createReference('Line')],
    }
    const value = { line: { order: { id: 1 } }, order: { id: 2 } }
    const bytes = await write(SchemaRegistrySerdes.avro(createClient(), options), value)
    const serializer = new confluent.AvroSerializer(createReferenceClient(), VALUE, {
      useLatestVersion: true,
      ...byTopic,
    })
    expect(await serializer.serialize('orders', value)).toEqual(bytes)
    for (const readerOptions of [{}, options])
      expect(await read(SchemaRegistrySerdes.avro(createClient(), readerOptions), bytes)).toEqual(value)
  })

  test('JSON Schema bytes are the same', async () => {
    const validator = z.object({ id: z.number() })
    const serde = SchemaRegistrySerdes.json(createClient(), { schema: z.toJSONSchema(validator), validator })
    const bytes = await write(serde, { id: 1 })
    const serializer = new confluent.JsonSerializer(createReferenceClient(), VALUE, {
      useLatestVersion: true,
      validate: true,
      ...byTopic,
    })
    expect(await serializer.serialize('orders', { id: 1 })).toEqual(bytes)
    expect(
      await new confluent.JsonDeserializer(createReferenceClient(), VALUE, byTopic).deserialize('orders', bytes),
    ).toEqual({
      id: 1,
    })
    expect(await read(serde, bytes)).toEqual({ id: 1 })
    await expect(write(serde, { id: 'x' })).rejects.toThrow(/cannot write.*rejects id/)
    const invalidBytes = Buffer.concat([bytes.subarray(0, 5), Buffer.from('{"id":"x"}')])
    await expect(read(serde, invalidBytes)).rejects.toThrow(/cannot read.*rejects id/)
  })
})

describe('subjects', () => {
  test.each([
    ['topic', false, 'orders-value'],
    ['topic', true, 'orders-key'],
    ['record', false, 'shop.Order'],
    ['topicRecord', false, 'orders-shop.Order'],
    [(topic: string) => `all.${topic}`, false, 'all.orders'],
  ] as const)('strategy %s', async (subjectNameStrategy, isKey, subject) => {
    await write(
      SchemaRegistrySerdes.avro(createClient(), { schema, subjectNameStrategy }),
      { id: 1 },
      { ...context, isKey },
    )
    expect(server.schemas.subjects()).toEqual([subject])
  })

  test.each([{ schema, autoRegister: false }, { useLatestVersion: true }])('%j registers nothing', async (options) => {
    const serde = SchemaRegistrySerdes.avro(createClient(), options)
    await expect(write(serde, { id: 1 })).rejects.toMatchObject({ code: 'SCHEMA_NOT_REGISTERED' })
    server.schemas.register('orders-value', createAvroInfo('string'))
    server.schemas.register('orders-value', createAvroInfo(schema))
    expect(await write(serde, { id: 1 })).toEqual(createFramedBytes(2, '02'))
  })

  test('a known id or subject returns no promise, and tasks share one request', async () => {
    server.schemas.register('old', createAvroInfo(schema))
    const serde = SchemaRegistrySerdes.avro(createClient(), { schema: newer })
    const values = await Promise.all([1, 2, 3].map(() => read(serde, createFramedBytes(1, '02'))))
    expect(values[2]).toEqual({ id: 1, note: null })
    const writtenBytes = await write(serde, { id: 1 })
    expect([
      serde.ready!(createFramedBytes(1, '04'), context),
      serde.ready!(writtenBytes, context),
      serde.prepare!(context),
    ]).toEqual([undefined, undefined, undefined])
    // One read, the registration, and the lookup of the registered schema's rules.
    expect(server.requests).toHaveLength(3)
  })

  test.each([{ schema }, { useLatestVersion: true }])(
    'a rule that encrypts prevents writing with %j',
    async (options) => {
      const id = server.schemas.register('orders-value', createAvroInfo(schema))
      const writeWithRule = (overrides, extraOptions = {}) => {
        const rule = { name: 'pii', kind: 'TRANSFORM', type: 'ENCRYPT', mode: 'WRITEREAD', ...overrides }
        const body = { ...createAvroInfo(schema), id, version: 1, ruleSet: { domainRules: [rule] } }
        server.fault = ({ method }) => (method === 'GET' ? [200, body] : undefined)
        return write(SchemaRegistrySerdes.avro(createClient(), { ...options, ...extraOptions }), { id: 1 })
      }
      await expect(writeWithRule({})).rejects.toMatchObject({ code: 'SCHEMA_RULES_UNSUPPORTED' })
      const expected = createFramedBytes(id, '02')
      expect(await writeWithRule({}, { ignoreRules: true })).toEqual(expected)
      expect(await writeWithRule({ disabled: true })).toEqual(expected)
      expect(await writeWithRule({ kind: 'CONDITION', type: 'CEL' })).toEqual(expected)
    },
  )

  test('the in-memory registry needs no await; the client says that it does', () => {
    const registry = new InMemorySchemaRegistry()
    const bytes = Buffer.from(SchemaRegistrySerdes.avro(registry, { schema }).serialize({ id: 1 }, context)!)
    expect(SchemaRegistrySerdes.avro(registry).deserialize(bytes, context)).toEqual({ id: 1 })
    expect(() => SchemaRegistrySerdes.avro(createClient(), { schema }).serialize({ id: 1 }, context)).toThrow(
      /await serde.prepare/,
    )
    expect(() => SchemaRegistrySerdes.avro(createClient()).deserialize(bytes, context)).toThrow(/await serde.ready/)
  })

  test('wrapping serdes delegate the hooks', async () => {
    const wrap = () => Serdes.list(Serdes.sessionWindowed(SchemaRegistrySerdes.avro(createClient(), { schema })))
    const value = [{ key: { id: 1 }, start: 1, end: 2 }, null]
    expect(await read(wrap(), await write(wrap(), value))).toEqual(value)
    expect(wrap().ready!(Buffer.from('junk'), context)).toBeUndefined()
  })
})

describe('contexts', () => {
  const createIntRecord = (...names: string[]) => ({ ...schema, fields: names.map((name) => ({ name, type: 'int' })) })
  const getRegionalSubject = (topic: string) => (topic === 'eu' ? ':.eu:orders' : `${topic}-value`)

  test('an id means the schema of its own context', async () => {
    server.schemas.register('orders-value', createAvroInfo(createIntRecord('from', 'to')))
    server.getContext(':.eu:').register(':.eu:orders', createAvroInfo(createIntRecord('to', 'from')))
    const serde = SchemaRegistrySerdes.avro(createClient(), {
      schema: createIntRecord('from', 'to'),
      subjectNameStrategy: getRegionalSubject,
    })
    expect(await read(serde, createFramedBytes(1, '0204'))).toEqual({ from: 1, to: 2 })
    expect(await read(serde, createFramedBytes(1, '0204'), { ...context, topic: 'eu' })).toEqual({ from: 2, to: 1 })
    expect(() => serde.deserialize(createFramedBytes(1, '0204'), { ...context, topic: 'third' })).toThrow(
      /await serde.ready/,
    )
  })

  test("the client's context holds its subjects, ids and references", async () => {
    server.schemas.register('Order', createAvroInfo('string'))
    server.getContext(':.eu:').register(':.eu:Order', createAvroInfo(schema))
    const references = [{ name: 'shop.Order', subject: ':.eu:Order', version: 1 }]
    const bytes = await write(
      SchemaRegistrySerdes.avro(createClient({ context: 'eu' }), { schema: ['shop.Order'], references }),
      { id: 1 },
    )
    expect(server.getContext(':.eu:').subjects()).toEqual([':.eu:Order', ':.eu:orders-value'])
    expect(await read(SchemaRegistrySerdes.avro(createClient({ context: '.eu' })), bytes)).toEqual({ id: 1 })
  })

  test('a reference is in the context of the schema that has it', async () => {
    server.schemas.register('Order', createAvroInfo(createIntRecord('wrong')))
    server.getContext(':.eu:').register(':.eu:Order', createAvroInfo(schema))
    const references = [{ name: 'shop.Order', subject: 'Order', version: 1 }]
    const response = { ...createAvroInfo(['shop.Order']), subject: ':.eu:orders-value', references }
    server.fault = ({ url }) => (url.startsWith('/schemas') ? [200, response] : undefined)
    expect(await read(SchemaRegistrySerdes.avro(createClient()), createFramedBytes(2, '0002'))).toEqual({ id: 1 })
  })

  test("a schema that the topic's subject lacks is still found, but never in another context", async () => {
    server.schemas.register('other', createAvroInfo(schema))
    server.fault = ({ url }) => (url.includes('orders-value') ? [404, { error_code: 40403 }] : undefined)
    expect(await read(SchemaRegistrySerdes.avro(createClient()), createFramedBytes(1, '02'))).toEqual({ id: 1 })
    await expect(
      read(SchemaRegistrySerdes.avro(createClient({ context: 'eu' })), createFramedBytes(1, '02')),
    ).rejects.toThrow(/no schema/)
  })
})

describe('bad records', () => {
  test.each([
    [Buffer.from('0261626364', 'hex'), /without a registry, use Serdes.avro/],
    [createFramedBytes(9, '02'), /no schema with id 9/],
    [createFramedBytes(1, '7b7d'), /is JSON and not Avro/],
    [createFramedBytes(2, '00'), /cannot be resolved.*written as string/],
    [createFramedBytes(3, '80'), /end before the value/],
  ])('fail in deserialize, never in ready (%#)', async (bytes, message) => {
    for (const info of [{ schemaType: 'JSON', schema: '{}' }, createAvroInfo('string'), createAvroInfo(schema)])
      server.schemas.register('s', info)
    const serde = SchemaRegistrySerdes.avro(createClient(), { schema })
    await serde.ready!(bytes, context)
    expect(() => serde.deserialize(bytes, context)).toThrow(message)
    expect(serde.ready!(bytes, context)).toBeUndefined()
  })
})

describe('a failing registry', () => {
  test('is retried through errors, resets, timeouts and a lagging replica', async () => {
    server.schemas.register('s', createAvroInfo(schema))
    const faults: Fault[] = [[503, {}], [429, {}], 'reset', 'hang', [404, { error_code: 40403 }]]
    server.fault = () => faults.shift()
    expect(
      await read(SchemaRegistrySerdes.avro(createClient({ requestTimeoutMs: 500 })), createFramedBytes(1, '02')),
    ).toEqual({ id: 1 })
    expect(warnings.join()).toMatch(/status 503.*status 429.*no response within 500 ms/)
  })

  test.each([() => '1', () => new Date(Date.now() + 3000).toUTCString()])(
    'receives no request until Retry-After has elapsed (%#)',
    async (retryAfter) => {
      const times: number[] = []
      server.fault = () =>
        times.push(performance.now()) === 1 ? [429, {}, { 'retry-after': retryAfter() }] : undefined
      await createClient().register('s', createAvroInfo(schema))
      expect(times[1]! - times[0]!).toBeGreaterThan(990)
    },
  )

  test.each([
    (first: string, second: string) => [first, second],
    (first: string, second: string) => `${first.replace('//', '//me:a,b@')}, ${second}/`,
  ])('causes a failover to the next URL (%#)', async (join) => {
    const broken = await new RegistryServer().start()
    broken.fault = () => [500, {}]
    expect(await createClient({ url: join(broken.url, server.url) }).register('s', createAvroInfo(schema))).toBe(1)
    await broken.stop()
  })

  test("aborting one task's request does not abort another's", async () => {
    server.schemas.register('s', createAvroInfo(schema))
    server.fault = () => [503, {}]
    const [registry, first] = [createClient(), new AbortController()]
    const [ended, waiting] = [registry.schemaById(1, first.signal), registry.schemaById(1)]
    await vi.waitFor(() => expect(warnings.length).toBeGreaterThan(1), 30_000)
    first.abort(new Error('task closed'))
    await expect(ended).rejects.toThrow('task closed')
    server.fault = () => undefined
    expect(await waiting).toMatchObject(createAvroInfo(schema))
  })

  test.each([
    [[401, { message: 'Unauthorized' }], /status 401 \(Unauthorized\). Check the credentials/],
    [[404, { error_code: 404 }], /address of a Schema Registry/],
    [[302, {}], /status 302/],
    [[200, 'a login page'], /unexpected body/],
  ] as const)('that responds with %j fails the task, and exposes no secret', async (fault, message) => {
    server.fault = () => fault
    const registry = createClient({ url: server.url.replace('//', '//me:hunter2@') })
    const error = await SchemaRegistrySerdes.avro(registry).ready!(createFramedBytes(1, '02'), context)!.catch(
      (thrown) => thrown,
    )
    expect(error).toMatchObject({ code: 'SCHEMA_REGISTRY_REFUSED', message: expect.stringMatching(message) })
    expect(inspect([error, registry], { depth: 9 })).not.toContain('hunter2')
    expect(server.requests[0]!.headers.authorization).toBe(`Basic ${btoa('me:hunter2')}`)
  })

  test('gets a fresh bearer token with each attempt', async () => {
    let issued = 0
    server.fault = () => (issued === 1 ? [503, {}] : undefined)
    await createClient({ auth: { token: async () => `t${++issued}` } }).register('s', createAvroInfo(schema))
    expect(server.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer t1', 'Bearer t2'])
  })
})

test.each([
  [() => createClient({ url: 'registry:8081' }), /http:\/\//],
  [() => createClient({ url: 'http://one,two' }), /must start with http/],
  [() => createClient({ context: ':.eu:' }), /without colons/],
  [() => createClient({ auth: { username: 'me' } }), /username and a password/],
  [() => createClient({ headers: { a: 'b\r\nc: d' } }), /illegal character/],
  [() => createClient({ requestTimeoutMs: 0 }), /requestTimeoutMs/],
  [() => SchemaRegistrySerdes.avro(server.url as never), /needs a SchemaRegistryClient/],
  [() => SchemaRegistrySerdes.avro(createClient(), { schema: 'string', subjectNameStrategy: 'record' }), /with a name/],
  [() => SchemaRegistrySerdes.json(createClient(), { schema: z.object({}) }), /as validator/],
])('an invalid option is rejected at once (%#)', (create, message) => {
  expect(create).toThrow(message)
})
