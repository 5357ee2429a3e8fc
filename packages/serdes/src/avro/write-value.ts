import { describeType } from '../errors.ts'
import { describeProperty, fitsFloat32 } from '../lossless.ts'
import type { BinaryWriter } from './binary-writer.ts'
import { createDefaultEncoder } from './defaults.ts'
import { isLong } from './exact-long.ts'
import { createConverter, findConversion } from './logical-types.ts'
import { MAX_DEPTH, SchemaMismatchError } from './mismatch.ts'
import type { AvroValueOptions } from './options.ts'
import { generateFieldsWriter } from './record-functions.ts'
import { type AvroField, type AvroType, memoizeCompiler } from './types.ts'
import { getTypeShape, getValueShape, isWrapped } from './unions.ts'

/** Validates an application's value and appends its encoding to the `BinaryWriter`. */
export type WriteValue = (value: any, depth: number) => void

function rejectValue(location: string, expected: string, value: unknown): never {
  throw new SchemaMismatchError(`${location} must be ${expected}, but is ${describeType(value)}`)
}

function checkFloat(value: number, location: string): number {
  if (fitsFloat32(value)) return value
  throw new SchemaMismatchError(`${location} does not fit a 32-bit float. Round it with Math.fround`)
}

function createPropertyCheck(type: AvroType, location: string): (value: Record<string, unknown>) => void {
  const names = type.fields.map((field) => field.name)
  const nameSet = new Set(names)
  return (value) => {
    let index = 0
    for (const key in value) {
      // Properties are usually in the order of the fields, which saves the lookup.
      if (key === names[index++] || nameSet.has(key) || value[key] === undefined || !Object.hasOwn(value, key)) continue
      throw new SchemaMismatchError(
        `${location} has no field for ${describeProperty(key)}. Rename or remove it, or set unknownFields to 'ignore'`,
      )
    }
  }
}

function isPlainObject(value: unknown): boolean {
  return (
    value !== null &&
    getValueShape(value) === 'object' &&
    !(Symbol.iterator in (value as object) || value instanceof Date || value instanceof Promise)
  )
}

class Compiler {
  private readonly options: AvroValueOptions
  private readonly records = new Map<object, WriteValue>()
  private readonly writer: BinaryWriter

  constructor(options: AvroValueOptions, writer: BinaryWriter) {
    this.writer = writer
    this.options = options
  }

  compile(type: AvroType, location: string): WriteValue {
    const underlying = this.compileUnderlying(type, location)
    const conversion = findConversion(type, this.options)
    if (!conversion) return underlying
    const convert = createConverter(conversion, 'write', type, location)
    return (value, depth) => underlying(convert(value), depth)
  }

  private compileUnderlying(type: AvroType, location: string): WriteValue {
    const { kind } = type
    if (kind === 'record') return this.compileRecord(type, location)
    if (kind === 'union') return this.compileUnion(type, location)
    if (kind === 'array') return this.compileArray(type, location)
    if (kind === 'map') return this.compileMap(type, location)
    if (kind === 'bytes' || kind === 'fixed') return createBytesWriter(type, location, this.writer)
    if (kind === 'enum') return createSymbolWriter(type, location, this.writer)
    return this.compilePrimitive(kind, location)
  }

  private compilePrimitive(kind: string, location: string): WriteValue {
    const { writer } = this
    const { lossy } = this.options
    switch (kind) {
      case 'null':
        return (value) => value === null || rejectValue(location, 'null', value)
      case 'boolean':
        return (value) =>
          writer.writeBoolean(typeof value === 'boolean' ? value : rejectValue(location, 'a boolean', value))
      case 'int':
        return (value) =>
          writer.writeLong(
            typeof value === 'number' && value === (value | 0)
              ? value
              : rejectValue(location, 'a 32-bit integer', value),
          )
      case 'long':
        return (value) =>
          writer.writeLong(isLong(value) ? value : rejectValue(location, 'a safe integer or a 64-bit bigint', value))
      case 'float':
        return (value) => {
          if (typeof value !== 'number') rejectValue(location, 'a number', value)
          writer.writeFloat(lossy ? value : checkFloat(value, location))
        }
      case 'double':
        return (value) =>
          writer.writeDouble(typeof value === 'number' ? value : rejectValue(location, 'a number', value))
      default:
        return (value) => {
          if (typeof value !== 'string') rejectValue(location, 'a string', value)
          if (writer.writeString(value) || lossy || value.isWellFormed()) return
          throw new SchemaMismatchError(
            `${location} has a lone surrogate. Call toWellFormed() on it, or set lossy to true`,
          )
        }
    }
  }

  private compileRecord(type: AvroType, location: string): WriteValue {
    const writeRecord = memoizeCompiler(this.records, type, (): WriteValue => {
      const writeFields = generateFieldsWriter(
        type.fields.map((field) => ({
          name: field.name,
          write: this.compileField(field, `${type.name ?? location}.${field.name}`),
        })),
      )
      const { lossy, unknownFields = lossy ? 'ignore' : 'error' } = this.options
      const checkProperties = unknownFields === 'error' ? createPropertyCheck(type, type.name ?? location) : undefined
      return (value, depth) => {
        checkProperties?.(value)
        if (depth >= MAX_DEPTH) throw new SchemaMismatchError(`it is circular, or nests more than ${MAX_DEPTH} records`)
        writeFields(value, depth + 1)
      }
    })
    return (value, depth) =>
      isPlainObject(value) ? writeRecord(value, depth) : rejectValue(location, 'an object', value)
  }

  private compileField(field: AvroField, location: string): WriteValue {
    const write = this.compile(field.type, location)
    if (field.defaultJson === undefined) return write
    const encodeDefault = createDefaultEncoder(field)
    return (value, depth) => {
      if (value !== undefined) return write(value, depth)
      if (encodeDefault === undefined)
        throw new SchemaMismatchError(`${location} is absent, and its default does not fit its type`)
      this.writer.writeFixed(encodeDefault())
    }
  }

  private compileArray(type: AvroType, location: string): WriteValue {
    const { writer } = this
    const writeItem = this.compile(type.element!, `an item of ${location}`)
    return (value, depth) => {
      if (!Array.isArray(value)) rejectValue(location, 'an array', value)
      const { length } = value
      if (length > 0) writer.writeLong(length)
      for (let index = 0; index < length; index++) writeItem(value[index], depth)
      writer.writeLong(0)
    }
  }

  private compileMap(type: AvroType, location: string): WriteValue {
    const { writer } = this
    const writeKey = this.compilePrimitive('string', location)
    const writeEntry = this.compile(type.element!, `an entry of ${location}`)
    return (value, depth) => {
      if (!isPlainObject(value)) rejectValue(location, 'a plain object', value)
      const keys = Object.keys(value)
      if (keys.length > 0) writer.writeLong(keys.length)
      for (const key of keys) {
        writeKey(key, depth)
        writeEntry(value[key], depth)
      }
      writer.writeLong(0)
    }
  }

  private compileUnion(type: AvroType, location: string): WriteValue {
    const { writer } = this
    const wrapped = isWrapped(type, this.options)
    const nonNullBranches = type.branches.filter((branch) => branch.kind !== 'null')
    const nullIndex = type.branches.findIndex((branch) => branch.kind === 'null')
    const branches = new Map(
      nonNullBranches.map((branch) => [
        wrapped ? branch.branchName : getTypeShape(branch),
        { type: branch, index: type.branches.indexOf(branch), write: this.compile(branch, location) },
      ]),
    )
    const [singleBranch] = branches.size === 1 ? branches.values() : []
    const names = type.branches.map((branch) => branch.branchName).join(', ')
    const expected = wrapped ? `{ branch: value }, with one of the branches ${names}` : `one of ${names}`
    return (value, depth) => {
      if (value === null || value === undefined)
        return nullIndex >= 0 ? writer.writeLong(nullIndex) : rejectValue(location, expected, value)
      const branch = singleBranch ?? branches.get(wrapped ? getSingleKey(value) : getValueShape(value))
      if (!branch) rejectValue(location, expected, value)
      writer.writeLong(branch.index)
      branch.write(wrapped ? value[branch.type.branchName] : value, depth)
    }
  }
}

function getSingleKey(value: unknown): string {
  const keys = isPlainObject(value) ? Object.keys(value as object) : []
  return keys.length === 1 ? keys[0]! : ''
}

function createSymbolWriter({ name, symbols }: AvroType, location: string, writer: BinaryWriter): WriteValue {
  const indexes = new Map(symbols.map((symbol, index) => [symbol, index]))
  return (value) => writer.writeLong(indexes.get(value) ?? rejectValue(location, `a symbol of ${name}`, value))
}

function createBytesWriter({ size }: AvroType, location: string, writer: BinaryWriter): WriteValue {
  return (value) => {
    if (!ArrayBuffer.isView(value) || (value as Uint8Array).BYTES_PER_ELEMENT > 1)
      rejectValue(location, 'a Buffer', value)
    if (size !== undefined && value.byteLength !== size) {
      throw new SchemaMismatchError(`${location} must have ${size} bytes, but has ${value.byteLength}`)
    }
    if (size === undefined) writer.writeLong(value.byteLength)
    writer.writeFixed(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))
  }
}

export function compileWriteValue(type: AvroType, options: AvroValueOptions, writer: BinaryWriter): WriteValue {
  return new Compiler(options, writer).compile(type, 'the value')
}
