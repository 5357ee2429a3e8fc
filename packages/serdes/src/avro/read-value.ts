import { Buffer } from 'node:buffer'
import { isMalformedUtf8 } from '../lossless.ts'
import { BinaryReader } from './binary-reader.ts'
import { ByteCheck } from './byte-check.ts'
import { createDefaultEncoder } from './defaults.ts'
import { createConverter, findConversion } from './logical-types.ts'
import { MALFORMED_TEXT, SchemaMismatchError } from './mismatch.ts'
import type { AvroValueOptions } from './options.ts'
import { type FieldStep, generateRecordReader } from './record-functions.ts'
import { type AvroField, type AvroType, getLogicalTypeSignature, memoizeCompiler } from './types.ts'
import { isWrapped } from './unions.ts'

/** Reads a value of the writer schema from `input`, and returns it as an application value of the reader schema. */
export type ReadValue = (input: BinaryReader) => any

const PRIMITIVE_READERS: Readonly<Record<string, ReadValue>> = {
  null: () => null,
  boolean: (input) => input.bytes[input.skip(1)] !== 0,
  int: (input) => input.readLong(),
  long: (input) => input.readLong(),
  float: (input) => input.bytes.readFloatLE(input.skip(4)),
  double: (input) => input.bytes.readDoubleLE(input.skip(8)),
}

const PROMOTIONS: Readonly<Record<string, readonly string[]>> = {
  int: ['long', 'float', 'double'],
  long: ['float', 'double'],
  float: ['double'],
  string: ['bytes'],
  bytes: ['string'],
}

const getSimpleName = (name: string | undefined): string | undefined => name?.slice(name.lastIndexOf('.') + 1)

function isSameType(writer: AvroType, reader: AvroType): boolean {
  const hasMatchingName =
    getSimpleName(writer.name) === getSimpleName(reader.name) || reader.aliases.includes(writer.name!)
  return writer.kind === reader.kind && hasMatchingName && writer.size === reader.size
}

function isPromoted(writer: AvroType, reader: AvroType): boolean {
  return PROMOTIONS[writer.kind]?.includes(reader.kind) === true
}

// The same bytes would silently mean another amount or another instant.
function changesMeaning(writer: AvroType, reader: AvroType): boolean {
  return (
    writer.annotated !== undefined &&
    reader.annotated !== undefined &&
    getLogicalTypeSignature(writer) !== getLogicalTypeSignature(reader)
  )
}

function getTypeName(type: AvroType): string {
  return getLogicalTypeSignature(type) ?? type.branchName
}

function describeIncompatibility(writer: AvroType, reader: AvroType): string {
  const reason = `cannot be read as ${getTypeName(reader)}`
  if (changesMeaning(writer, reader)) return `${reason}, which is a different logical type`
  const isRenamed = writer.name !== undefined && writer.kind === reader.kind && writer.size === reader.size
  return isRenamed ? `${reason} unless that type lists it in its aliases` : reason
}

function checkLossless(writer: AvroType, reader: AvroType, location: string): void {
  if (getLogicalTypeSignature(writer) !== getLogicalTypeSignature(reader))
    throwMismatch(`the logical type of ${location} changes`)
  const missingSymbol = writer.symbols.find((candidate) => !reader.symbols.includes(candidate))
  if (missingSymbol !== undefined && reader.defaultSymbol === undefined)
    throwMismatch(`${location} loses the symbol ${missingSymbol}`)
}

// Assigning to __proto__ would lose the value, and change the object's prototype.
function setProperty(target: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== '__proto__') target[key] = value
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true })
}

/**
 * Implements Java's schema resolution. avsc's resolver rejects a whole schema for one unresolvable branch or symbol,
 * even if no record uses it, and prefers a promotion to an exact match.
 */
class Resolver {
  private readonly options: AvroValueOptions
  private readonly mustReadAll: boolean
  private readonly records = new Map<AvroType, Map<object, ReadValue>>()
  private unionDepth = 0

  /** With `mustReadAll`, rejects a writer schema if any of its values would be unreadable or change meaning. */
  constructor(options: AvroValueOptions, mustReadAll = false) {
    this.options = options
    this.mustReadAll = mustReadAll
  }

  compile(writer: AvroType, reader: AvroType, location: string): ReadValue {
    if (writer.kind === 'union') return this.compileWriterUnion(writer, reader, location)
    if (reader.kind === 'union') return this.compileReaderUnion(writer, reader, location)
    if (!(isSameType(writer, reader) || isPromoted(writer, reader)) || changesMeaning(writer, reader)) {
      return this.createFailingConverter(
        `${location} was written as ${getTypeName(writer)}, which ${describeIncompatibility(writer, reader)}`,
      )
    }
    if (this.mustReadAll) checkLossless(writer, reader, location)
    const conversion = findConversion(reader, this.options)
    const underlying = this.compileUnderlying(writer, reader, location)
    if (!conversion) return underlying
    const convert = createConverter(conversion, 'read', reader, location)
    return (input) => convert(underlying(input))
  }

  /** Inside a writer union, defers the error to the records that use this branch. Elsewhere, throws immediately. */
  private createFailingConverter(reason: string): ReadValue {
    const fail = (): never => {
      throw new SchemaMismatchError(reason)
    }
    return this.unionDepth > 0 && !this.mustReadAll ? fail : fail()
  }

  private compileUnderlying(writer: AvroType, reader: AvroType, location: string): ReadValue {
    switch (reader.kind) {
      case 'record':
        return this.compileRecord(writer, reader, location)
      case 'array':
        return createArrayReader(this.compile(writer.element!, reader.element!, `an item of ${location}`))
      case 'map':
        return createMapReader(
          createStringReader(this.options),
          this.compile(writer.element!, reader.element!, `an entry of ${location}`),
        )
      case 'enum':
        return createSymbolReader(writer, reader, location)
      case 'string':
        return createStringReader(this.options)
      case 'bytes':
      case 'fixed':
        return (input) => Buffer.from(input.readBytes(writer.size ?? input.readVarint()))
      case 'int':
        return (input) => {
          const value = input.readVarint()
          return value === (value | 0) ? value : throwMismatch(`${location} does not fit an int`)
        }
      case 'long':
        return this.options.longs === 'bigint' || /-nanos$/.test(reader.annotated?.logicalType)
          ? (input) => BigInt(input.readLong())
          : createSafeNumberReader(location)
      default: {
        const read = PRIMITIVE_READERS[writer.kind]!
        if (writer.kind === reader.kind) return read
        const promote =
          this.options.lossy || !INTEGER_KINDS.has(writer.kind)
            ? PROMOTE[reader.kind]!
            : createExactPromotion(reader.kind, location)
        return (input) => promote(read(input))
      }
    }
  }

  private compileRecord(writer: AvroType, reader: AvroType, location: string): ReadValue {
    if (!this.records.has(writer)) this.records.set(writer, new Map())
    return memoizeCompiler(this.records.get(writer)!, reader, (): ReadValue => {
      const fields = reader.fields.map((field) =>
        this.compileField(writer, field, `${reader.name ?? location}.${field.name}`),
      )
      const fieldsBySource = Map.groupBy(fields, ({ source }) => source)
      const steps = [
        ...writer.fields.flatMap((field) => createFieldSteps(field, fieldsBySource.get(field) ?? [])),
        ...(fieldsBySource.get(undefined) ?? []),
      ]
      return generateRecordReader(
        reader.fields.map(({ name }) => name),
        steps,
      )
    })
  }

  private compileField(
    writer: AvroType,
    field: AvroField,
    location: string,
  ): { name: string; source?: AvroField; read: ReadValue } {
    const { name } = field
    const source =
      writer.fields.find((candidate) => candidate.name === name) ??
      writer.fields.find((candidate) => field.aliases.includes(candidate.name))
    if (source) return { name, source, read: this.compile(source.type, field.type, location) }
    const encodeDefault = createDefaultEncoder(field)
    if (encodeDefault === undefined) {
      const reason = field.defaultJson === undefined ? 'has no default' : 'its default does not fit its type'
      return { name, read: this.createFailingConverter(`${location} was not written, and ${reason}`) }
    }
    const read = this.compile(field.type, field.type, location)
    if (field.defaultJson === null) return { name, read: () => null }
    // Creates a new default for each value, because the application may mutate it.
    return { name, read: () => read(new BinaryReader(encodeDefault())) }
  }

  private compileWriterUnion(writer: AvroType, reader: AvroType, location: string): ReadValue {
    this.unionDepth++
    const branches = writer.branches.map((branch) => this.compile(branch, reader, location))
    this.unionDepth--
    if (branches.length === 0) return () => throwMismatch(`${location} is a union without branches`)
    return (input) => branches[input.readIndex(branches.length, "a union's branch")]!(input)
  }

  private compileReaderUnion(writer: AvroType, reader: AvroType, location: string): ReadValue {
    const branch =
      reader.branches.find((candidate) => candidate.branchName === writer.branchName) ??
      reader.branches.find((candidate) => isSameType(writer, candidate)) ??
      reader.branches.find((candidate) => isPromoted(writer, candidate))
    if (!branch)
      return this.createFailingConverter(
        `${location} was written as ${getTypeName(writer)}, which its union does not have`,
      )
    const read = this.compile(writer, branch, location)
    if (branch.kind === 'null' || !isWrapped(reader, this.options)) return read
    const name = branch.branchName
    return (input) => ({ [name]: read(input) })
  }
}

type Promotion = (datum: number | bigint) => number

const PROMOTE: Readonly<Record<string, Promotion>> = {
  float: (datum) => Math.fround(Number(datum)),
  double: Number,
}

const INTEGER_KINDS = new Set(['int', 'long'])

/** Promotes an integer to the floating-point type `kind`, and throws if that rounds it. */
function createExactPromotion(kind: string, location: string): Promotion {
  const promote = PROMOTE[kind]!
  return (datum) => {
    const value = promote(datum)
    if (value === datum || BigInt(value) === BigInt(datum)) return value
    return throwMismatch(
      `${location} is an integer that a ${kind} would round. Read it as a long, or set lossy to true`,
    )
  }
}

function throwMismatch(reason: string): never {
  throw new SchemaMismatchError(reason)
}

function createSafeNumberReader(location: string): ReadValue {
  return (input) => {
    const value = Number(input.readLong())
    return Number.isSafeInteger(value)
      ? value
      : throwMismatch(`${location} is outside ±(2^53 − 1); set longs to 'bigint'`)
  }
}

/** Returns the steps for one writer field. Through aliases, it can be the source of several reader fields. */
function createFieldSteps(source: AvroField, targets: readonly FieldStep[]): FieldStep[] {
  if (targets.length === 0) {
    const { walk } = new ByteCheck(source.type)
    return [{ name: undefined, read: (input) => walk(input, 0) }]
  }
  return targets.map(({ name, read }, index) => ({
    name,
    read: index === targets.length - 1 ? read : (input) => read(new BinaryReader(input.bytes, input.offset)),
  }))
}

function createStringReader({ lossy }: AvroValueOptions): ReadValue {
  return (input) => {
    const start = input.skip(input.readVarint())
    const ascii = input.decodeShortAscii(start)
    if (ascii !== undefined) return ascii
    const text = input.bytes.toString(undefined, start, input.offset)
    return !lossy && isMalformedUtf8(text, input.bytes, start, input.offset) ? throwMismatch(MALFORMED_TEXT) : text
  }
}

function createSymbolReader(writer: AvroType, reader: AvroType, location: string): ReadValue {
  const readerSymbols = new Set(reader.symbols)
  const symbols = writer.symbols.map((symbol) => (readerSymbols.has(symbol) ? symbol : reader.defaultSymbol))
  return (input) =>
    symbols[input.readIndex(symbols.length, "an enum's symbol")] ??
    throwMismatch(`${location} is a symbol that ${reader.name} does not have`)
}

function createArrayReader(readItem: ReadValue): ReadValue {
  return (input) => {
    const items: unknown[] = []
    for (let count = input.readBlockCount(); count > 0; count = input.readBlockCount())
      for (; count > 0; count--) items.push(readItem(input))
    return items
  }
}

function createMapReader(readKey: ReadValue, readEntry: ReadValue): ReadValue {
  return (input) => {
    const map: Record<string, unknown> = {}
    for (let count = input.readBlockCount(); count > 0; count = input.readBlockCount())
      for (; count > 0; count--) setProperty(map, readKey(input), readEntry(input))
    return map
  }
}

/** Throws a `SchemaMismatchError` unless `reader` can read every value of `writer`. */
export function checkAllValuesReadable(writer: AvroType, reader: AvroType): void {
  new Resolver({}, true).compile(writer, reader, 'the value')
}

/** Throws a `SchemaMismatchError` if `reader` can read no value of `writer`. */
export function compileReadValue(writer: AvroType, reader: AvroType, options: AvroValueOptions): ReadValue {
  return new Resolver(options).compile(writer, reader, 'the value')
}
