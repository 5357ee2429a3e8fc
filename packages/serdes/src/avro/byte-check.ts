import { BinaryReader } from './binary-reader.ts'
import { MAX_DEPTH, SchemaMismatchError } from './mismatch.ts'
import { type AvroType, memoizeCompiler } from './types.ts'

const FIXED_SIZES: Readonly<Record<string, number>> = { null: 0, boolean: 1, float: 4, double: 8 }

type Walk = (cursor: BinaryReader, depth: number) => void

function createBlockWalker(item: Walk): Walk {
  return (cursor, depth) => {
    for (let count = cursor.readBlockCount(); count > 0; count = cursor.readBlockCount()) {
      for (let index = 0; index < count; index++) item(cursor, depth)
    }
  }
}

/** Validates Avro bytes without decoding them. It rejects excessive nesting before the decoder overflows the stack. */
export class ByteCheck {
  /** Whether a record type contains itself, so that bytes must be checked before decoding. */
  isRecursive = false
  private readonly enclosingRecords = new Set<AvroType>()
  private readonly records = new Map<object, Walk>()
  /** Skips one value. */
  readonly walk: Walk

  constructor(type: AvroType) {
    this.walk = this.compile(type)
  }

  /** Throws a `SchemaMismatchError` unless `bytes` encode exactly one value. */
  check(bytes: Buffer): void {
    const cursor = new BinaryReader(bytes)
    this.walk(cursor, 0)
    cursor.checkEnd()
  }

  private compile(type: AvroType): Walk {
    const { kind } = type
    this.isRecursive ||= this.enclosingRecords.has(type)
    switch (kind) {
      case 'int':
      case 'long':
        return (cursor) => cursor.readVarint()
      case 'string':
      case 'bytes':
        return (cursor) => cursor.skip(cursor.readVarint())
      case 'enum':
        return (cursor) => cursor.readIndex(type.symbols.length, "an enum's symbol")
      case 'union': {
        const branches = type.branches.map((branch) => this.compile(branch))
        return (cursor, depth) => branches[cursor.readIndex(branches.length, "a union's branch")]!(cursor, depth)
      }
      case 'array':
        return createBlockWalker(this.compile(type.element!))
      case 'map': {
        const value = this.compile(type.element!)
        return createBlockWalker((cursor, depth) => {
          cursor.skip(cursor.readVarint())
          value(cursor, depth)
        })
      }
      case 'record':
        return memoizeCompiler(this.records, type, () => this.compileRecord(type))
      default: {
        const size = FIXED_SIZES[kind] ?? type.size!
        return (cursor) => cursor.skip(size)
      }
    }
  }

  private compileRecord(type: AvroType): Walk {
    this.enclosingRecords.add(type)
    const fields = type.fields.map((field) => this.compile(field.type))
    this.enclosingRecords.delete(type)
    return (cursor, depth) => {
      if (depth >= MAX_DEPTH) throw new SchemaMismatchError(`they nest more than ${MAX_DEPTH} records`)
      for (const field of fields) field(cursor, depth + 1)
    }
  }
}
