import { create, createFileRegistry } from '@bufbuild/protobuf'
import {
  FileDescriptorProtoSchema,
  FieldDescriptorProto_Label as Label,
  FieldDescriptorProto_Type as Type,
} from '@bufbuild/protobuf/wkt'
import { Serdes } from 'millrace/serdes'
import { ProtobufSerdes } from 'millrace/serdes/protobuf'
import { InMemorySchemaRegistry } from 'millrace/serdes/schema-registry'
import { expect, it } from 'vitest'
import { createSerdeDiffRunner } from './store-upgrade.ts'

const diffSerdes = createSerdeDiffRunner()
const createField = (name, number, type, overrides = {}) => ({
  name,
  number,
  type,
  label: Label.OPTIONAL,
  ...overrides,
})
const id = createField('id', 1, Type.INT32)
const note = createField('note', 2, Type.STRING)
const inner = createField('inner', 3, Type.MESSAGE, { typeName: '.Inner' })
const state = createField('state', 4, Type.ENUM, { typeName: '.State' })

function createSchema({
  fields = [id, note, inner, state],
  innerFields = [id],
  states = ['NEW', 'PAID'],
  name = 'Total',
}) {
  const oneofDecl = fields.some((item) => 'oneofIndex' in item) ? [{ name: 'choice' }] : []
  const file = create(FileDescriptorProtoSchema, {
    name: 'total.proto',
    messageType: [
      { name, field: fields, oneofDecl },
      { name: 'Inner', field: [...innerFields, createField('next', 9, Type.MESSAGE, { typeName: '.Inner' })] },
    ],
    enumType: [{ name: 'State', value: states.map((item, number) => ({ name: item, number })) }],
  })
  return createFileRegistry(file, () => undefined).getMessage(name)!
}

const createRegistrySerde = (schema) => ProtobufSerdes.registered(new InMemorySchemaRegistry(), { schema })
const SERDES_BY_USAGE = {
  value: (schema) => [Serdes.string, ProtobufSerdes.plain(schema)],
  key: (schema) => [ProtobufSerdes.plain(schema), Serdes.string],
  'registered value': (schema) => [Serdes.string, createRegistrySerde(schema)],
  'registered key': (schema) => [createRegistrySerde(schema), Serdes.string],
}

const added = { innerFields: [id, note] }

it.each([
  ['value', 'safe', 'as they are', added],
  ['value', 'safe', 'as they are', { innerFields: [createField('renamed', 1, Type.INT64)], name: 'Sum' }],
  ['value', 'safe', 'can read the old one', { fields: [{ ...id, label: Label.REPEATED }] }],
  [
    'value',
    'loses-state',
    'Inner.id changes from int32 to sint32',
    { innerFields: [createField('id', 1, Type.SINT32)] },
  ],
  ['value', 'loses-state', 'Inner.id changes from int32 to bool', { innerFields: [createField('id', 1, Type.BOOL)] }],
  ['value', 'loses-state', 'Total.note moves from number 2 to 5', { fields: [id, { ...note, number: 5 }] }],
  ['value', 'loses-state', 'Inner.note is newly required', { innerFields: [id, { ...note, label: Label.REQUIRED }] }],
  ['value', 'loses-state', 'join one oneof', { fields: [id, note].map((item) => ({ ...item, oneofIndex: 0 })) }],
  ['value', 'loses-state', 'State.PAID moves from number 1 to 2', { states: ['NEW', 'HELD', 'PAID'] }],
  ['value', 'loses-state', 'State loses PAID', { states: ['NEW'] }],
  ['key', 'safe', 'as they are', added],
  ['key', 'loses-state', 'other bytes', { fields: [id] }],
  ['registered value', 'safe', 'as they are', added],
  ['registered value', 'loses-state', 'no longer reads Total', { name: 'Sum' }],
  ['registered key', 'loses-state', 'no old key', added],
])('a Protobuf %s is %s: %s', async (usage, verdict, expectedText, change) => {
  expect(
    await diffSerdes(SERDES_BY_USAGE[usage](createSchema({})), SERDES_BY_USAGE[usage](createSchema(change))),
  ).toMatchObject({
    verdict,
    findings: [{ effect: expect.stringContaining(expectedText) }],
  })
})
