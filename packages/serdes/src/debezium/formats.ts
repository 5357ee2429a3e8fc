import type { Deserializer, SerdeContext } from '#common'
import { isObject } from '#common'
import { createAvroDecoder } from '../avro/codec.ts'
import { parseSchema } from '../avro/parse-schema.ts'
import { createJsonParser, toJsonText } from '../json/json-text.ts'
import { fetchReferences } from '../schema-registry/registry-avro.ts'
import { type ReadFormat, SchemaReaders } from '../schema-registry/schema-readers.ts'
import type { SchemaRegistry } from '../schema-registry/schema-registry.ts'
import { createReadSubjectResolver } from '../schema-registry/subjects.ts'
import { type ColumnConversions, createColumnConversions, toConnectSchema } from './connect-schema.ts'

/** A key or a change event with raw values, and the conversions from its schema if it has one. */
export interface Message {
  readonly payload: any
  readonly conversions: ColumnConversions | undefined
}

/** Reads the output of one Kafka Connect converter. */
export interface Format extends Pick<Deserializer<unknown>, 'ready'> {
  readonly name: string
  read(bytes: Buffer, context: SerdeContext): Message
}

const PAYLOAD_PROPERTY = ',"payload":'
const MAX_CACHED_SCHEMAS = 32
const CLOSING_BRACE = 0x7d

/** Parses JSON, without rounding integers. */
export const parseJson: (bytes: Buffer, offset: number) => any = createJsonParser({})

/** Returns whether `bytes` starts with `prefix`. */
export function hasPrefix(bytes: Buffer, prefix: Buffer): boolean {
  return bytes.length > prefix.length && prefix.compare(bytes, 0, prefix.length) === 0
}

/** Reads JSON with or without the schema envelope. */
export function createJsonFormat(isKey: boolean): Format {
  // The schema is most of each record, so the bytes before the payload are compared instead of parsed.
  const cachedSchemas: { prefix: Buffer; conversions: ColumnConversions }[] = []
  return {
    name: 'debezium-json',
    read(bytes) {
      for (const { prefix, conversions } of cachedSchemas) {
        if (hasPrefix(bytes, prefix) && bytes[bytes.length - 1] === CLOSING_BRACE)
          return { payload: parseJson(bytes.subarray(prefix.length, -1), 0), conversions }
      }
      const json = parseJson(bytes, 0)
      const hasEnvelope = isObject(json) && 'payload' in json && (json.schema === null || isObject(json.schema))
      if (!hasEnvelope) return { payload: json, conversions: undefined }
      const { schema, payload } = json as any
      if (schema === null) return { payload, conversions: undefined }
      const conversions = createColumnConversions(schema, isKey)
      const prefix = Buffer.from(`{"schema":${toJsonText(schema)}${PAYLOAD_PROPERTY}`)
      if (hasPrefix(bytes, prefix) && cachedSchemas.unshift({ prefix, conversions }) > MAX_CACHED_SCHEMAS)
        cachedSchemas.pop()
      return { payload, conversions }
    },
  }
}

/** Reads Avro in Confluent's wire format, with each record's own schema. */
export function createAvroFormat(registry: SchemaRegistry, isKey: boolean): Format {
  const readFormat: ReadFormat = {
    schemaType: 'AVRO',
    title: 'Avro',
    serdeName: 'debezium-avro',
    plainSerde: 'Serdes.avro',
    *createDecoder(_id, info, subject, signal) {
      const type = parseSchema(info.schema, yield* fetchReferences(registry, info, subject, signal))
      const decode = createAvroDecoder(type, type, { logicalTypes: false, longs: 'bigint' })
      const conversions = createColumnConversions(toConnectSchema(type), isKey)
      return (bytes, { bodyStart }): Message => ({ payload: decode(bytes, bodyStart), conversions })
    },
  }
  const readers = new SchemaReaders(registry, readFormat, createReadSubjectResolver({}, undefined))
  return { name: readFormat.serdeName, ready: readers.ready, read: readers.deserialize as Format['read'] }
}
