import type { SchemaChange } from '#common'
import { getErrorMessage } from '#common'
import { SchemaMismatchError } from './mismatch.ts'
import type { AvroSchema } from './options.ts'
import { parseSchema } from './parse-schema.ts'
import { checkAllValuesReadable } from './read-value.ts'
import type { AvroType } from './types.ts'

const SAME_ENCODING = [
  ['int', 'long'],
  ['string', 'bytes'],
]

/** Compares two schemas by the rules that the serde resolves them with, and by their bytes. */
export function compareAvroSchemas(before: AvroSchema, after: AvroSchema): SchemaChange {
  try {
    const [writer, reader] = [parseSchema(before), parseSchema(after)]
    checkAllValuesReadable(writer, reader)
    return { kind: isBinaryCompatible(writer, reader, new Map()) ? 'same-bytes' : 'resolvable' }
  } catch (error) {
    return { kind: error instanceof SchemaMismatchError ? 'unreadable' : 'unparsable', reason: getErrorMessage(error) }
  }
}

// Avro encodes fields, symbols and branches by index, so each must keep its index.
function isBinaryCompatible(
  writer: AvroType,
  reader: AvroType | undefined,
  visited: Map<AvroType, Set<AvroType>>,
): boolean {
  if (reader === undefined) return false
  if (visited.get(writer)?.has(reader)) return true
  visited.set(writer, (visited.get(writer) ?? new Set<AvroType>()).add(reader))
  if (writer.kind !== reader.kind) {
    return SAME_ENCODING.some((pair) => pair.includes(writer.kind) && pair.includes(reader.kind))
  }
  const keepsBranchIndex = (branch: AvroType, index: number): boolean => {
    const sameNameIndex = reader.branches.findIndex((candidate) => candidate.branchName === branch.branchName)
    return (sameNameIndex < 0 || sameNameIndex === index) && isBinaryCompatible(branch, reader.branches[index], visited)
  }
  return (
    writer.size === reader.size &&
    writer.fields.length === reader.fields.length &&
    writer.fields.every((field, index) => {
      const readerField = reader.fields[index]!
      return (
        [readerField.name, ...readerField.aliases].includes(field.name) &&
        isBinaryCompatible(field.type, readerField.type, visited)
      )
    }) &&
    writer.symbols.every((symbol, index) => symbol === reader.symbols[index]) &&
    writer.branches.every(keepsBranchIndex) &&
    (writer.element === undefined || isBinaryCompatible(writer.element, reader.element, visited))
  )
}
