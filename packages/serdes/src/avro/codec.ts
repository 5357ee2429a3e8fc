import { createReadError, createSerdeConfigError, createWriteError, describeType } from '../errors.ts'
import { isLossy } from '../lossless.ts'
import { BinaryReader } from './binary-reader.ts'
import { BinaryWriter } from './binary-writer.ts'
import { ByteCheck } from './byte-check.ts'
import { SchemaMismatchError } from './mismatch.ts'
import type { AvroValueOptions } from './options.ts'
import { compileReadValue } from './read-value.ts'
import type { AvroType } from './types.ts'
import { compileWriteValue } from './write-value.ts'

const binaryWriter = new BinaryWriter()

/** Validates `options`. */
export function checkValueOptions(options: AvroValueOptions): void {
  const { longs = 'number', logicalTypes, unknownFields = isLossy(options) ? 'ignore' : 'error' } = options
  if (unknownFields !== 'error' && unknownFields !== 'ignore')
    throw createSerdeConfigError(`The option unknownFields must be 'error' or 'ignore'.`)
  if (longs !== 'number' && longs !== 'bigint')
    throw createSerdeConfigError(`The option longs must be 'number' or 'bigint'.`)
  for (const [name, conversion] of Object.entries(logicalTypes || {})) {
    if (typeof conversion?.read !== 'function' || typeof conversion.write !== 'function') {
      throw createSerdeConfigError(
        `The logical type ${name} needs the functions read and write, but is ${describeType(conversion)}.`,
      )
    }
  }
}

/** Creates an Avro encoder. The bytes that it returns are valid until the next call of any encoder. */
export function createAvroEncoder(type: AvroType, options: AvroValueOptions): (value: unknown) => Buffer {
  const writeValue = compileWriteValue(type, options, binaryWriter)
  return (value) => {
    // `start` is positive if a getter or a logical type calls an encoder during another encoding.
    const start = binaryWriter.offset
    try {
      writeValue(value, 0)
      return binaryWriter.takeFrom(start)
    } catch (error) {
      binaryWriter.takeFrom(start)
      throw error instanceof SchemaMismatchError ? createWriteError('avro', error.message, error.cause) : error
    }
  }
}

/**
 * Creates a decoder that resolves the `writer` data from offset `start` to `reader`. `getHint` returns a suffix for error
 * messages. Throws a `SchemaMismatchError` if the schemas cannot be resolved.
 */
export function createAvroDecoder(
  writer: AvroType,
  reader: AvroType,
  options: AvroValueOptions,
  getHint: (bytes: Buffer) => string = () => '',
): (bytes: Buffer, start?: number) => unknown {
  const byteCheck = new ByteCheck(writer)
  const readValue = compileReadValue(writer, reader, options)
  const decode = (bytes: Buffer, start: number): unknown => {
    if (byteCheck.isRecursive) byteCheck.check(bytes.subarray(start))
    const input = new BinaryReader(bytes, start)
    try {
      const value = readValue(input)
      input.checkEnd()
      return value
    } catch (error) {
      // Bytes of another schema are reported as such, and not as one invalid field.
      byteCheck.check(bytes.subarray(start))
      throw error
    }
  }
  return (bytes, start = 0) => {
    try {
      return decode(bytes, start)
    } catch (error) {
      throw error instanceof SchemaMismatchError
        ? createReadError('avro', error.message + getHint(bytes.subarray(start)), error.cause)
        : error
    }
  }
}
