import { create, createFileRegistry } from '@bufbuild/protobuf'
import { FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt'
import { Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { ProtobufSerdes } from 'millrace/serdes/protobuf'
import { TopologyTestDriver } from 'millrace/testkit'
import { expect, onTestFinished, test } from 'vitest'

const [STRING, GROUP, MESSAGE, BYTES] = [9, 10, 11, 12]
const [OPTIONAL, REPEATED] = [1, 3]
const createField = (name, number, type, label = OPTIONAL, typeName?) => ({ name, number, type, label, typeName })
const file = create(FileDescriptorProtoSchema, {
  name: 'note.proto',
  syntax: 'proto2',
  messageType: [
    {
      name: 'Note',
      field: [
        createField('text', 1, STRING),
        createField('lines', 2, STRING, REPEATED),
        createField('reply', 3, MESSAGE, OPTIONAL, '.Note'),
        createField('labels', 4, MESSAGE, REPEATED, '.Note.LabelsEntry'),
        createField('part', 5, GROUP, OPTIONAL, '.Note.Part'),
        createField('data', 6, BYTES),
      ],
      nestedType: [
        {
          name: 'LabelsEntry',
          field: [createField('key', 1, STRING), createField('value', 2, STRING)],
          options: { mapEntry: true },
        },
        { name: 'Part', field: [createField('text', 1, STRING)] },
      ],
    },
  ],
})
const NoteSchema = createFileRegistry(file, () => undefined).getMessage('Note')
const readNote = (hex, options?) => ProtobufSerdes.plain(NoteSchema, options).deserialize(Buffer.from(hex, 'hex'))

test.each([
  ['a field', '0a03@'],
  ['a list', '1201411203@'],
  ['a nested message', '1a050a03@'],
  ['a map key', '22050a03@'],
  ['a map value', '22080a01411203@'],
  ['a group', '2b0a03@2c'],
  ['a field after a group', '2b2c0a03@'],
])('malformed proto2 text in %s is rejected, unless lossy is set', (_, template) => {
  const malformed = template.replace('@', '4dfc6c')
  expect(() => readNote(malformed)).toThrow('not valid UTF-8')
  expect(JSON.stringify(readNote(malformed, { lossy: true }))).toContain('M\uFFFDl')
  expect(JSON.stringify(readNote(template.replace('@', 'efbfbd')))).toContain('\uFFFD')
})

test('proto2 bytes and unknown fields are not checked as text', () => {
  expect([...readNote('3201fc3a01fc').data]).toEqual([0xfc])
})

test('a Date without a validator is rejected in a repartition topic with a custom name', () => {
  const topology = new Topology()
    .addSource({
      name: 'in',
      topics: ['in'],
      keyDeserializer: Serdes.string,
      valueDeserializer: { deserialize: () => ({ at: new Date(0) }) },
    })
    .addRepartition({
      name: 'moved',
      topicName: 'by-day',
      parents: ['in'],
      keySerde: Serdes.string,
      valueSerde: Serdes.json(),
    })
  const driver = new TopologyTestDriver(topology)
  onTestFinished(() => driver.close())
  const input = driver.createInputTopic('in', Serdes.string, Serdes.string)
  expect(() => input.pipeInput({ key: 'k', value: 'v' })).toThrow('a Date in the property "at"')
})
