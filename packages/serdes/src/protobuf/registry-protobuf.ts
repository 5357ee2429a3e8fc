import type { DescMessage, MessageShape } from '@bufbuild/protobuf'
import type { Serde } from '#common'
import { createReadError, createSerdeConfigError, createWriteError, requireOptions } from '../errors.ts'
import type { LossyOptions } from '../lossless.ts'
import { type Decode, type ReadFormat, SchemaReaders } from '../schema-registry/schema-readers.ts'
import { type SchemaRegistry, SchemaRegistryError } from '../schema-registry/schema-registry.ts'
import { awaitValue, runSteps, type Steps } from '../schema-registry/steps.ts'
import {
  createReadSubjectResolver,
  SUBJECT_OPTIONS,
  type SubjectOptions,
  SubjectWriters,
  type WriteFormat,
} from '../schema-registry/subjects.ts'
import { MessageCodec } from './codec.ts'
import { summarizeMessages } from './describe.ts'
import { computeDigest, ImportRegistrar, loadMessageTree } from './files.ts'
import { type MessageTree, readIndexes, writeIndexes } from './message-indexes.ts'

/** Options of `ProtobufSerdes.registered`. */
export interface RegistryProtobufOptions<Desc extends DescMessage>
  extends Omit<SubjectOptions, 'references'>,
    LossyOptions {
  /** The generated schema of the message, or of each message that the topic may hold. */
  readonly schema: Desc | readonly Desc[]
}

const NAME = 'registry-protobuf'

type Codecs = ReadonlyMap<string, MessageCodec>

const formatTypeNames = (codecs: Codecs): string => [...codecs.keys()].join(' or ')

// The Protobuf encoding has no type name, so without this check another message type would be decoded silently.
function createDecoder(file: MessageTree, codecs: Codecs): Decode {
  return (bytes, { id, bodyStart, headerSuffix: restOfHeader }) => {
    const message = readIndexes(restOfHeader ?? bytes.subarray(bodyStart), file)
    if (message === undefined)
      throw createReadError(NAME, `their message indexes do not match any message in schema ${id}`)
    const codec = codecs.get(message.fullName)
    if (codec === undefined)
      throw createReadError(NAME, `they hold a ${message.fullName}, not a ${formatTypeNames(codecs)}`)
    return codec.decode(restOfHeader ? bytes : bytes.subarray(bodyStart + message.size))
  }
}

function createWriteFormat(
  registry: SchemaRegistry,
  codec: MessageCodec,
  imports: ImportRegistrar,
  readers: SchemaReaders,
): WriteFormat {
  const { typeName, file } = codec.schema
  return {
    schemaType: 'PROTOBUF',
    recordName: typeName,
    getLocalSchema: (subject, signal, autoRegister) => imports.resolveSchema(file, subject, signal, autoRegister),
    *createWriter({ id, registered, subject, frame }, signal) {
      // The indexes refer to the registry's copy of the file, whose messages may be in a different order.
      const indexes = writeIndexes(typeName, yield* loadMessageTree(registry, registered, subject, signal))
      if (indexes === undefined) {
        const message = `Schema ${id} of the subject "${subject}" has no message ${typeName}. Register a schema that has it.`
        throw new SchemaRegistryError('SCHEMA_NOT_REGISTERED', message)
      }
      yield* readers.addDecoder(id, registered, subject, signal)
      return (value, room, context) => frame(codec.encode(value), room, context, indexes)
    },
  }
}

export function createRegistryProtobufSerde<Desc extends DescMessage>(
  registry: SchemaRegistry,
  options: RegistryProtobufOptions<Desc>,
): Serde<MessageShape<Desc>> {
  requireOptions(options, [...SUBJECT_OPTIONS, 'lossy'], 'ProtobufSerdes.registered')
  const codecList = ([options.schema].flat() as DescMessage[]).map((schema) => new MessageCodec(schema, NAME, options))
  if (codecList.length === 0)
    throw createSerdeConfigError('ProtobufSerdes.registered needs the schema of at least one message.')
  const codecs: Codecs = new Map(codecList.map((codec) => [codec.schema.typeName, codec]))
  const schemas = [...codecs.values()].map((codec) => codec.schema)

  const readFormat: ReadFormat = {
    schemaType: 'PROTOBUF',
    title: 'Protobuf',
    serdeName: NAME,
    plainSerde: 'ProtobufSerdes.plain',
    *createDecoder(_id, info, subject, signal) {
      return createDecoder(yield* loadMessageTree(registry, info, subject, signal), codecs)
    },
  }
  const readers = new SchemaReaders(registry, readFormat, createReadSubjectResolver(options, schemas[0]!.typeName))
  const imports = new ImportRegistrar(registry)
  const writers = new Map<unknown, SubjectWriters>()
  for (const [name, codec] of codecs) {
    writers.set(name, new SubjectWriters(registry, createWriteFormat(registry, codec, imports, readers), options))
  }
  const [onlyWriter] = writers.size === 1 ? writers.values() : []

  return {
    prepare(context) {
      function* prepareEach(): Steps<void> {
        for (const writer of writers.values()) yield* awaitValue(writer.prepare(context))
      }
      return runSteps(prepareEach())
    },
    serialize(value, context) {
      const writer = onlyWriter ?? writers.get(value.$typeName)
      if (writer === undefined)
        throw createWriteError(NAME, `it expects a ${formatTypeNames(codecs)}, made with create()`)
      return writer.serialize(value, context)
    },
    ready: readers.ready,
    deserialize: readers.deserialize as Serde<MessageShape<Desc>>['deserialize'],
    describe: () => ({
      name: NAME,
      schema: { ...summarizeMessages(schemas), files: computeDigest(schemas.map(({ file }) => file)) },
    }),
  }
}
