import { randomBytes } from 'node:crypto'
import { promisify } from 'node:util'
import { deflateRaw } from 'node:zlib'
import { ConfigError, checkConfig, getErrorMessage, RecordHeaders, Rules, type RulesOf } from '#common'
import { type AvroOptions, Serdes } from '#serdes'
import { getAvroSchemaText } from '#serdes/internal'
import type { Awaitable } from '../model/sink.ts'
import { type FileFormat, splitIntoChunks } from './formats.ts'

/** The settings of `avroContainer`. Pass the same `references` and `logicalTypes` as to the topic's serde. */
export interface AvroContainerOptions
  extends Pick<AvroOptions, 'references' | 'logicalTypes' | 'unknownFields' | 'lossy'> {
  /** The compression codec. Default `deflate`. */
  readonly codec?: 'null' | 'deflate' | undefined
}

type Encode = (value: unknown) => Buffer

/** The part of an `avsc` type that is used here. */
interface AvscType {
  toBuffer(value: unknown): Buffer
  schema(options: object): unknown
}

const RULES: RulesOf<AvroContainerOptions> = {
  unknownFields: Rules.oneOf('error', 'ignore'),
  lossy: Rules.flag,
  codec: Rules.oneOf('null', 'deflate'),
  references: { expected: 'a list of schemas', accepts: Array.isArray },
  logicalTypes: Rules.either(Rules.object, { expected: 'false', accepts: (value) => value === false }),
}

const MAGIC = Buffer.from('Obj\x01')
// The plain Avro serde ignores its context.
const CONTEXT = { topic: '', isKey: false, headers: RecordHeaders.empty }

/**
 * Creates the format for Avro object container files (`.avro`), which embed `schema` unchanged. Entries are the values
 * that `Serdes.avro` deserializes with it. `schema` may also be an `avsc` type, which then encodes the entries by its
 * own rules.
 */
export function avroContainer(schema: string | object, options: AvroContainerOptions = {}): FileFormat<Buffer> {
  checkConfig(options, RULES)
  const { codec = 'deflate', ...valueOptions } = options
  const { schemaText, encode } = compileSchema(schema, valueOptions)
  const encodeLong = createEncoder('long')
  const compress: (block: Buffer) => Awaitable<Buffer> = codec === 'deflate' ? promisify(deflateRaw) : (block) => block
  const metadata = createEncoder({ type: 'map', values: 'string' })({ 'avro.schema': schemaText, 'avro.codec': codec })
  return {
    extension: 'avro',
    encode,
    // A library's container stream accepts values, so it would detect an invalid one only when the batch is stored.
    async *assemble(entries: readonly Buffer[]): AsyncGenerator<Buffer> {
      const syncMarker = randomBytes(16)
      yield Buffer.concat([MAGIC, metadata, syncMarker])
      for (const chunk of splitIntoChunks(entries)) {
        const block = await compress(Buffer.concat(chunk))
        yield Buffer.concat([encodeLong(chunk.length), encodeLong(block.length), block, syncMarker])
      }
    },
  }
}

function compileSchema(schema: string | object, options: AvroOptions): { schemaText: string; encode: Encode } {
  if (typeof (schema as Partial<AvscType> | null)?.toBuffer === 'function') {
    const type = schema as AvscType
    return { schemaText: JSON.stringify(type.schema({ exportAttrs: true })), encode: (entry) => type.toBuffer(entry) }
  }
  try {
    const schemaText = getAvroSchemaText(schema, options.references)
    const encodeLogical = createEncoder(schema, options)
    if (options.logicalTypes !== undefined) return { schemaText, encode: encodeLogical }
    // An entry may also hold the underlying values, such as a date's number of days.
    return {
      schemaText,
      encode: createFallbackEncoder(encodeLogical, createEncoder(schema, { ...options, logicalTypes: false })),
    }
  } catch (cause) {
    throw new ConfigError('INVALID_CONFIG', getErrorMessage(cause), { cause })
  }
}

function createEncoder(schema: string | object, options?: AvroOptions): Encode {
  const { serialize } = Serdes.avro(schema, options)
  return (value) => serialize(value, CONTEXT) as Buffer
}

/** Tries the last successful encoder first, because a failure is slow. If both fail, throws that encoder's error. */
function createFallbackEncoder(first: Encode, second: Encode): Encode {
  let [preferredEncoder, fallbackEncoder] = [first, second]
  return (value) => {
    try {
      return preferredEncoder(value)
    } catch (error) {
      try {
        const bytes = fallbackEncoder(value)
        ;[preferredEncoder, fallbackEncoder] = [fallbackEncoder, preferredEncoder]
        return bytes
      } catch {
        throw error
      }
    }
  }
}
