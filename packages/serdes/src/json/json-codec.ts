import { type SerdeContext, SerdeError } from '#common'
import { createWriteError } from '../errors.ts'
import { isLossy } from '../lossless.ts'
import { findUnrepresentable, isSameValue } from './changed-values.ts'
import { createJsonParser, type JsonOptions, toJsonText } from './json-text.ts'
import { mayContainLongNumber } from './large-integers.ts'
import { applyPropertyOrder } from './property-order.ts'
import { createValidator, type StandardSchema } from './validator.ts'

/** Converts between values and JSON text, for the plain serde and the registry serde. */
export interface JsonCodec<T> {
  readonly encode: (value: unknown, context: SerdeContext | undefined) => string
  readonly decode: (bytes: Buffer, offset: number, context?: SerdeContext) => T
}

const LOSSY_HINT = 'Convert the value first, or set lossy to true'

/** Whether the application reads these bytes back, and so expects the type that it wrote. */
function isReadBack(context: SerdeContext | undefined): boolean {
  return context !== undefined && (context.inStore === true || context.inRepartition === true)
}

function encodeChecked(value: unknown, allowsToJson: boolean): string {
  const text = toJsonText(value)
  const problem = findUnrepresentable(value, allowsToJson)
  if (problem) throw createWriteError('json', `JSON cannot represent ${problem}. ${LOSSY_HINT}`)
  return text
}

/** Returns the input for which a Zod schema with codecs outputs `value`, or undefined if there is none. */
function encodeWithSchema(schema: object, value: unknown): unknown {
  try {
    return (schema as { encode?(value: unknown): unknown }).encode?.(value)
  } catch {
    return undefined
  }
}

function createRoundTripEncoder(schema: object, decode: JsonCodec<unknown>['decode']): (value: unknown) => string {
  const encodeAndVerify = (input: unknown, expected: unknown): string => {
    const text = encodeChecked(input, true)
    let problem = 'its validator would read it back as a different value'
    try {
      if (isSameValue(expected, decode(Buffer.from(text), 0))) return text
    } catch (error) {
      if (!(error instanceof SerdeError)) throw error
      problem = `it could not be read back, because ${error.message.replace(/^.*?: |\.$/g, '')}`
    }
    throw createWriteError('json', `${problem}. ${LOSSY_HINT}`)
  }
  return (value) => {
    try {
      return encodeAndVerify(value, value)
    } catch (error) {
      const input = encodeWithSchema(schema, value)
      if (input === undefined) throw error
      return encodeAndVerify(input, value)
    }
  }
}

export function createJsonCodec<T>(schema: StandardSchema<T> | undefined, options: JsonOptions): JsonCodec<T> {
  return applyPropertyOrder(createUnorderedCodec(schema, options), options, schema !== undefined)
}

function createUnorderedCodec<T>(schema: StandardSchema<T> | undefined, options: JsonOptions): JsonCodec<T> {
  const parse = createJsonParser(options) as JsonCodec<T>['decode']
  const lossy = isLossy(options)
  if (schema === undefined) {
    return {
      encode: lossy ? toJsonText : (value, context) => encodeChecked(value, !isReadBack(context)),
      decode: parse,
    }
  }
  const validate = createValidator(schema)
  const decode = (bytes: Buffer, offset: number): T =>
    validate(parse(bytes, offset), mayContainLongNumber(bytes, offset))
  return { encode: lossy ? toJsonText : createRoundTripEncoder(schema, decode), decode }
}
