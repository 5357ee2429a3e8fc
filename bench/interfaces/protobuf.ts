import assert from 'node:assert/strict'
import { create, fromBinary, toBinary } from '@bufbuild/protobuf'
import { EnumDescriptorProtoSchema as schema } from '@bufbuild/protobuf/wkt'
import { RecordHeaders } from 'millrace'
import { ProtobufSerdes } from 'millrace/serdes/protobuf'
import { type Comparison, compareOperations } from './comparison.ts'

/** Compares the serde with the library that it uses, on a message with one nested message per 100 of `size`. */
export async function* compareProtobuf(size: number): AsyncIterable<Comparison> {
  const value = Array.from({ length: size / 100 }, (_, number) => ({ name: `element-${number}`, number }))
  const message = create(schema, { name: 'sample', value })
  const serde = ProtobufSerdes.plain(schema)
  const context = { topic: 'sample', isKey: false, headers: RecordHeaders.empty }
  const bytes = Buffer.from(toBinary(schema, message))
  assert.deepEqual(Buffer.from(serde.serialize(message, context)!), bytes)
  assert.deepEqual(serde.deserialize(bytes, context), message)
  yield compareOperations(
    'Protobuf serialize',
    () => serde.serialize(message, context),
    'toBinary',
    () => toBinary(schema, message),
  )
  yield compareOperations(
    'Protobuf deserialize',
    () => serde.deserialize(bytes, context),
    'fromBinary',
    () => fromBinary(schema, bytes),
  )
}
