import type { SerdeDescription } from '#common'
import { getErrorMessage } from '#common'
import { createSerdeConfigError, describeType } from './errors.ts'
import { isPlainInteger, reparseInexactNumbers, stringifyWithBigints } from './json/large-integers.ts'

// The closing delimiters are optional, so that unterminated text is still scanned in linear time.
const STRING_OR_COMMENT = /"[^"\\]*(?:\\.[^"\\]*)*"?|\/\/[^\r\n]*|\/\*[\s\S]*?(?:\*\/|$)/g
const TYPE_NAME = /^[^\s"[{/]+$/
const MAX_LONG = 2n ** 63n - 1n

/** An Avro schema or a JSON Schema, as text and as parsed JSON. It is a copy of the constructor's argument. */
export class SchemaSource {
  /** The original text, without a byte-order mark. */
  readonly text: string
  /** The same as strict JSON: without comments, which Java's parser allows. */
  readonly strictText: string
  /** With large integers as bigints. */
  readonly json: any

  constructor(input: string | object) {
    const schema = ArrayBuffer.isView(input) ? new TextDecoder().decode(input as Uint8Array) : input
    if (typeof schema !== 'string' && (typeof schema !== 'object' || schema === null)) {
      throw createSerdeConfigError(`A schema must be JSON, as a value or as text, not ${describeType(schema)}.`)
    }
    try {
      this.text = toSchemaText(schema)
      this.strictText = this.text.replace(STRING_OR_COMMENT, blankComment)
      this.json = reparseInexactNumbers(this.strictText, JSON.parse(this.strictText), (token) =>
        isPlainInteger(token) ? BigInt(token) : Number(token),
      )
    } catch (error) {
      const hint = typeof schema === 'string' && schema.includes('\0') ? ' If its file is UTF-16, read it as that.' : ''
      throw createSerdeConfigError(`The schema is not valid JSON: ${getErrorMessage(error)}${hint}`, error)
    }
  }
}

/** A serde's `describe`. A description is plain JSON, so it rounds large integers. */
export function createDescribeHook(name: string, source: SchemaSource | undefined): () => SerdeDescription {
  return () => (source === undefined ? { name } : { name, schema: JSON.parse(source.strictText) })
}

function toSchemaText(schema: string | object): string {
  if (typeof schema !== 'string') return stringifyWithBigints(schema, restoreLongLimits)
  const text = schema.replace(/^\uFEFF/, '')
  return TYPE_NAME.test(text) ? JSON.stringify(text) : text
}

// A literal or an imported JSON file rounds Java's largest long up to 2^63, and both limits would print out of range.
function restoreLongLimits(key: string, value: unknown): unknown {
  if (key !== 'default') return value
  return value === 2 ** 63 ? MAX_LONG : value === -(2 ** 63) ? -MAX_LONG - 1n : value
}

// Replaces a comment with spaces, so that the positions in parse errors stay correct.
function blankComment(token: string): string {
  const isClosedComment = token.startsWith('//') || (token.startsWith('/*') && token.endsWith('*/'))
  return isClosedComment ? token.replace(/[^\r\n]/g, ' ') : token
}
