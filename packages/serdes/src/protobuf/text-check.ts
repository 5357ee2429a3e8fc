import { isUtf8 } from 'node:buffer'
import { type DescField, type DescMessage, ScalarType } from '@bufbuild/protobuf'
import { BinaryReader, WireType } from '@bufbuild/protobuf/wire'

function hasText({ scalar, mapKey }: DescField & { mapKey?: ScalarType }): boolean {
  return scalar === ScalarType.STRING || mapKey === ScalarType.STRING
}

/** Whether `schema` has a string field, at any depth, whose malformed bytes the library replaces, as in proto2. */
export function hasUnvalidatedText(schema: DescMessage, visited: Set<DescMessage> = new Set()): boolean {
  if (visited.has(schema)) return false
  visited.add(schema)
  return schema.fields.some(
    (field) =>
      (hasText(field) && !field.utf8Validation) ||
      (field.message !== undefined && hasUnvalidatedText(field.message, visited)),
  )
}

/** The type of a field, or of a map entry's key or value. */
interface FieldType {
  readonly scalar?: ScalarType | undefined
  readonly message?: DescMessage | undefined
  readonly fieldKind?: string
  readonly mapKey?: ScalarType
}

type FieldLookup = (fieldNumber: number) => FieldType | undefined

/** Returns the fields inside a value of `type`, or undefined if it has none. */
function getNestedFields({ fieldKind, mapKey, scalar, message }: FieldType): FieldLookup | undefined {
  if (fieldKind === 'map') return (fieldNumber) => [{ scalar: mapKey }, { scalar, message }][fieldNumber - 1]
  return message && ((fieldNumber) => message.fields.find(({ number }) => number === fieldNumber))
}

function scanFields(reader: BinaryReader, findField: FieldLookup): boolean {
  while (reader.pos < reader.len) {
    const [fieldNumber, wireType] = reader.tag()
    if (wireType === WireType.EndGroup) break
    const type = findField(fieldNumber)
    const nestedFields = type && getNestedFields(type)
    if (nestedFields && wireType === WireType.StartGroup) {
      if (scanFields(reader, nestedFields)) return true
    } else if (wireType !== WireType.LengthDelimited) {
      reader.skip(wireType, fieldNumber)
    } else {
      const bytes = reader.bytes()
      if (
        nestedFields
          ? scanFields(new BinaryReader(bytes), nestedFields)
          : type?.scalar === ScalarType.STRING && !isUtf8(bytes)
      )
        return true
    }
  }
  return false
}

/** Whether a string field in `bytes`, which must be a message of `schema`, is not valid UTF-8. */
export function hasMalformedText(schema: DescMessage, bytes: Uint8Array): boolean {
  return scanFields(new BinaryReader(bytes), getNestedFields({ message: schema })!)
}
