import { create, type DescMessage, fromBinary, type Message, toBinary } from '@bufbuild/protobuf'
import { cloneBytes, getErrorMessage } from '#common'
import { createReadError, createSerdeConfigError, createTypeError, createWriteError, describeType } from '../errors.ts'
import { isFramed } from '../framing.ts'
import { isLossy, type LossyOptions } from '../lossless.ts'
import { hasMalformedText, hasUnvalidatedText } from './text-check.ts'
import { findChangedField } from './value-check.ts'

const MAX_DEPTH = 500
const READ_OPTIONS = { readUnknownFields: true, recursionLimit: MAX_DEPTH }
const FRAMING_HINT = "they are in Schema Registry's wire format; use ProtobufSerdes.registered"

function isTooDeep(error: unknown): boolean {
  return /recursion|call stack/.test(getErrorMessage(error))
}

function isRecursive(schema: DescMessage, open = new Set<DescMessage>(), done = new Set<DescMessage>()): boolean {
  if (done.has(schema)) return false
  if (open.has(schema)) return true
  open.add(schema)
  const hasCycle = schema.fields.some(({ message }) => message !== undefined && isRecursive(message, open, done))
  done.add(schema)
  return hasCycle
}

/** Encodes and decodes one message type. The library's errors may quote values, so they are not propagated. */
export class MessageCodec {
  readonly schema: DescMessage
  private readonly serdeName: string
  private readonly canNestTooDeeply: boolean
  private readonly lossy: boolean
  private readonly checksText: boolean

  constructor(schema: DescMessage, serdeName: string, options: LossyOptions) {
    this.lossy = isLossy(options)
    this.schema = schema
    this.serdeName = serdeName
    if (schema?.kind !== 'message') {
      const expected = 'the schema of a message that protoc-gen-es 2 generated, such as OrderSchema'
      throw createSerdeConfigError(`A Protobuf serde needs ${expected}, not ${describeType(schema)}.`)
    }
    this.canNestTooDeeply = isRecursive(schema)
    this.checksText = !this.lossy && hasUnvalidatedText(schema)
  }

  /** Accepts a message, or a plain object with some of its fields. */
  encode(value: any): Uint8Array {
    const { schema, serdeName } = this
    if (typeof value !== 'object' || Symbol.iterator in value) throw createTypeError(serdeName, schema.typeName, value)
    if (value.$typeName !== undefined && value.$typeName !== schema.typeName) {
      throw createWriteError(serdeName, `it expects ${schema.typeName}, but got another message type`)
    }
    const bytes = this.encodeUnchecked(value)
    const problem = this.lossy ? undefined : findChangedField(schema, value)
    if (problem) throw createWriteError(serdeName, `${problem}. Correct the value, or set lossy to true`)
    return bytes
  }

  private encodeUnchecked(value: any): Uint8Array {
    const { schema, serdeName } = this
    try {
      const bytes = toBinary(schema, create(schema, value))
      // The library limits only reading. Each level takes at least two bytes.
      if (this.canNestTooDeeply && bytes.length >= 2 * MAX_DEPTH) fromBinary(schema, bytes, READ_OPTIONS)
      return bytes
    } catch (error) {
      if (isTooDeep(error))
        throw createWriteError(serdeName, `it is circular, or nests more than ${MAX_DEPTH} messages`)
      const field =
        /^cannot (?:encode|use) field ([\w.]+)/.exec(getErrorMessage(error))?.[1] ?? `a field of ${schema.typeName}`
      throw createWriteError(serdeName, `${field} is missing, or does not fit its type`)
    }
  }

  decode(bytes: Buffer): Message {
    const message = this.decodeUnchecked(bytes)
    if (this.checksText && hasMalformedText(this.schema, bytes))
      throw createReadError(this.serdeName, 'a string is not valid UTF-8. Set lossy to true to read U+FFFD instead')
    return message
  }

  private decodeUnchecked(bytes: Buffer): Message {
    try {
      // The message retains views of the bytes, and the caller reuses its buffer.
      const copy = cloneBytes(bytes)
      return fromBinary(this.schema, new Uint8Array(copy.buffer, copy.byteOffset, copy.length), READ_OPTIONS)
    } catch (error) {
      if (isTooDeep(error)) throw createReadError(this.serdeName, `they nest more than ${MAX_DEPTH} messages`)
      const mayBeFramed = this.serdeName === 'protobuf' && isFramed(bytes)
      throw createReadError(
        this.serdeName,
        mayBeFramed ? FRAMING_HINT : `they are truncated or not a ${this.schema.typeName}`,
      )
    }
  }
}
