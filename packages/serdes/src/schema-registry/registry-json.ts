import type { Serde } from '#common'
import { createSerdeConfigError, requireOptions } from '../errors.ts'
import { createJsonCodec } from '../json/json-codec.ts'
import { JSON_OPTIONS, type JsonOptions } from '../json/json-text.ts'
import { getJsonSerdeName } from '../json/property-order.ts'
import type { StandardSchema } from '../json/validator.ts'
import { createDescribeHook, SchemaSource } from '../schema-source.ts'
import type { SchemaRegistry } from './schema-registry.ts'
import { awaitValue } from './steps.ts'
import { SUBJECT_OPTIONS, type SubjectOptions, SubjectWriters, type Write, type WriteFormat } from './subjects.ts'
import { consumeFrame } from './wire-format.ts'

/** Options of `SchemaRegistrySerdes.json`. */
export interface RegistryJsonOptions<T> extends SubjectOptions, JsonOptions {
  /** The JSON Schema to register or look up, as a parsed value or as text. Values are not validated against it. */
  readonly schema?: string | object
  /** A Standard Schema validator, such as Zod's or Valibot's. It validates what is read, and sets the serde's type. */
  readonly validator?: StandardSchema<T>
}

const NAME = 'registry-json'

export function createRegistryJsonSerde<T = unknown>(
  registry: SchemaRegistry,
  options: RegistryJsonOptions<T> = {},
): Serde<T> {
  requireOptions(options, [...SUBJECT_OPTIONS, 'references', 'validator', ...JSON_OPTIONS], 'SchemaRegistrySerdes.json')
  // A Zod schema would otherwise be registered as its internals.
  if (typeof (options.schema as { parse?: unknown } | undefined)?.parse === 'function') {
    throw createSerdeConfigError(
      'The option schema takes a JSON Schema. Pass a Zod schema as validator, and its z.toJSONSchema() as schema.',
    )
  }
  const schema = options.schema === undefined ? undefined : new SchemaSource(options.schema)
  if (typeof schema?.json === 'string') throw createSerdeConfigError('The JSON Schema is not valid JSON.')
  const { encode, decode } = createJsonCodec(options.validator, options)
  const format: WriteFormat = {
    schemaType: 'JSON',
    recordName: schema?.json?.title,
    getLocalSchema:
      schema && (() => awaitValue({ schemaType: 'JSON', schema: schema.text, references: options.references })),
    createWriter: ({ frame }) =>
      awaitValue<Write>((value, room, context) => frame(Buffer.from(encode(value, context)), room, context)),
  }
  const { prepare, serialize } = new SubjectWriters(registry, format, options)
  return {
    prepare,
    serialize,
    // JSON is self-describing, so reading needs no schema and continues while the registry is unavailable.
    deserialize: (bytes, context) =>
      decode(bytes, consumeFrame(bytes, context, NAME, 'Serdes.json').bodyStart, context),
    describe: createDescribeHook(getJsonSerdeName(NAME, options), schema),
  }
}
