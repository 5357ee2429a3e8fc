import type { Serde } from '#common'
import { cloneBytes } from '#common'
import { checkValueOptions, createAvroDecoder, createAvroEncoder } from '../avro/codec.ts'
import { getDefinedName } from '../avro/definitions.ts'
import { SchemaMismatchError } from '../avro/mismatch.ts'
import { AVRO_VALUE_OPTIONS, type AvroSchema, type AvroValueOptions } from '../avro/options.ts'
import { parseSchema } from '../avro/parse-schema.ts'
import type { AvroType } from '../avro/types.ts'
import { createSerdeConfigError, requireOptions } from '../errors.ts'
import { createDescribeHook, SchemaSource } from '../schema-source.ts'
import { getQualifier, qualifySubject } from './contexts.ts'
import { createFailingDecoder, type Decode, type ReadFormat, SchemaReaders } from './schema-readers.ts'
import { type SchemaInfo, type SchemaRegistry, SchemaRegistryError } from './schema-registry.ts'
import { awaitValue, type Steps } from './steps.ts'
import {
  createReadSubjectResolver,
  SUBJECT_OPTIONS,
  type SubjectOptions,
  SubjectWriters,
  type WriteFormat,
} from './subjects.ts'

/** Options of `SchemaRegistrySerdes.avro`. */
export interface RegistryAvroOptions extends SubjectOptions, AvroValueOptions {
  /**
   * The schema to write with. Records are resolved to it when they are read. If you omit it, each record is read with
   * the schema that wrote it.
   */
  readonly schema?: AvroSchema
}

const NAME = 'registry-avro'
const MAX_REFERENCES = 1000

/** Fetches the texts of the transitive references of `info`. Unqualified subjects use the context of `info`. */
export function* fetchReferences(
  registry: SchemaRegistry,
  info: SchemaInfo,
  subject: string,
  signal: AbortSignal | undefined,
  seen = new Set<string>(),
): Steps<string[]> {
  const texts: string[] = []
  const qualifier = getQualifier(info.subject ?? '') || getQualifier(subject)
  for (const { name, version, subject: referenceSubject } of info.references ?? []) {
    if (seen.has(name)) continue
    if (seen.add(name).size > MAX_REFERENCES)
      throw createSerdeConfigError(`A schema has more than ${MAX_REFERENCES} references.`)
    const qualifiedSubject = qualifySubject(referenceSubject, qualifier)
    const registered = yield* awaitValue(
      registry.schemaByVersion(qualifiedSubject, version === -1 ? 'latest' : version, signal),
    )
    if (!registered) {
      const message = `A schema refers to version ${version} of "${qualifiedSubject}", which is not registered. Register it.`
      throw new SchemaRegistryError('SCHEMA_NOT_REGISTERED', message)
    }
    texts.push(...(yield* fetchReferences(registry, registered, qualifiedSubject, signal, seen)), registered.schema)
  }
  return texts
}

// Confluent's serializers write a top-level `bytes` value without its length.
const addLengthPrefix = createAvroEncoder(parseSchema('bytes'), {})
const removeLengthPrefix = (bytes: Buffer): Buffer => bytes.subarray(bytes.findIndex((byte) => byte < 0x80) + 1)

export function createRegistryAvroSerde<T = unknown>(
  registry: SchemaRegistry,
  options: RegistryAvroOptions = {},
): Serde<T> {
  requireOptions(options, [...SUBJECT_OPTIONS, 'references', ...AVRO_VALUE_OPTIONS], 'SchemaRegistrySerdes.avro')
  checkValueOptions(options)
  const schema = options.schema === undefined ? undefined : new SchemaSource(options.schema)
  const localSchema = schema && { schemaType: 'AVRO', schema: schema.text, references: options.references }
  const recordName = getDefinedName(schema?.json, '')
  let localType = localSchema && !localSchema.references?.length ? parseSchema(localSchema.schema) : undefined

  function* loadType(info: SchemaInfo, subject: string, signal: AbortSignal | undefined): Steps<AvroType> {
    return parseSchema(info.schema, yield* fetchReferences(registry, info, subject, signal))
  }

  const readFormat: ReadFormat = {
    schemaType: 'AVRO',
    title: 'Avro',
    serdeName: NAME,
    plainSerde: 'Serdes.avro',
    *createDecoder(id, info, subject, signal): Steps<Decode> {
      const writer = yield* loadType(info, subject, signal)
      if (localSchema) localType ??= yield* loadType(localSchema, subject, signal)
      try {
        const decode = createAvroDecoder(writer, localType ?? writer, options)
        if (writer.kind === 'bytes')
          return (bytes, { bodyStart }) => decode(cloneBytes(addLengthPrefix(bytes.subarray(bodyStart))))
        return (bytes, { bodyStart }) => decode(bytes, bodyStart)
      } catch (error) {
        if (!(error instanceof SchemaMismatchError)) throw error
        return createFailingDecoder(
          NAME,
          `their schema, id ${id}, cannot be resolved to this serde's: ${error.message}`,
        )
      }
    },
  }
  const readers = new SchemaReaders(registry, readFormat, createReadSubjectResolver(options, recordName))

  const writeFormat: WriteFormat = {
    schemaType: 'AVRO',
    recordName,
    getLocalSchema: localSchema && (() => awaitValue(localSchema)),
    *createWriter({ id, info, subject, frame }, signal) {
      const type = yield* loadType(info, subject, signal)
      yield* readers.addDecoder(id, info, subject, signal)
      const encode = createAvroEncoder(type, options)
      if (type.kind === 'bytes')
        return (value, room, context) => frame(removeLengthPrefix(encode(value)), room, context)
      return (value, room, context) => frame(encode(value), room, context)
    },
  }
  const { prepare, serialize } = new SubjectWriters(registry, writeFormat, options)
  const deserialize = readers.deserialize as Serde<T>['deserialize']
  return { prepare, serialize, ready: readers.ready, deserialize, describe: createDescribeHook(NAME, schema) }
}
