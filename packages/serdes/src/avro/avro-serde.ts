import type { Serde } from '#common'
import { cloneBytes } from '#common'
import { createSerdeConfigError, requireOptions } from '../errors.ts'
import { getFramingHint, isFramed } from '../framing.ts'
import { checkValueOptions, createAvroDecoder, createAvroEncoder } from './codec.ts'
import { SchemaMismatchError } from './mismatch.ts'
import { AVRO_VALUE_OPTIONS, type AvroOptions, type AvroSchema } from './options.ts'
import { parseSchema } from './parse-schema.ts'
import { getAvroSchemaText } from './standalone.ts'
import type { AvroType } from './types.ts'

function createDecoder(writer: AvroType, reader: AvroType, options: AvroOptions): (bytes: Buffer) => unknown {
  try {
    const decode = createAvroDecoder(writer, reader, options, (bytes) =>
      isFramed(bytes) ? `. Perhaps ${getFramingHint('avro')}` : '',
    )
    return (bytes) => decode(bytes)
  } catch (error) {
    if (!(error instanceof SchemaMismatchError)) throw error
    throw createSerdeConfigError(`The Avro schema cannot read what writerSchema writes: ${error.message}.`)
  }
}

function createSerializer(type: AvroType, options: AvroOptions): (value: unknown) => Buffer {
  const encode = createAvroEncoder(type, options)
  return (value) => cloneBytes(encode(value))
}

function rejectWrite(): never {
  throw createSerdeConfigError(
    'An Avro serde with a writerSchema can only read. For a sink or a store, omit writerSchema.',
  )
}

export function createAvroSerde<T = unknown>(schema: AvroSchema, options: AvroOptions = {}): Serde<T> {
  requireOptions(options, ['writerSchema', 'references', ...AVRO_VALUE_OPTIONS], 'Serdes.avro')
  checkValueOptions(options)
  const { writerSchema, references } = options
  const reader = parseSchema(schema, references)
  const writer = writerSchema === undefined ? reader : parseSchema(writerSchema, references)
  // References are inlined, so that the upgrade check also detects changes in them.
  const describedSchema = JSON.parse(getAvroSchemaText(schema, references))
  return {
    serialize: writer === reader ? createSerializer(reader, options) : rejectWrite,
    deserialize: createDecoder(writer, reader, options) as (bytes: Buffer) => T,
    describe: () => ({ name: 'avro', schema: describedSchema }),
  }
}
