import type { SchemaChange } from '#common'

export interface FieldSummary {
  readonly number: number
  readonly name: string
  /** `implicit`, `optional`, `required`, `repeated`, `packed` or `map<key>`. */
  readonly label: string
  /** A scalar type, `enum`, `message` or `group`. */
  readonly type: string
  readonly typeName?: string
  readonly oneof?: string
}

interface MessageSummary {
  readonly name: string
  readonly fields: readonly FieldSummary[]
}

interface EnumSummary {
  readonly name: string
  /** Whether the enum preserves unlisted numbers. */
  readonly open: boolean
  readonly values: readonly { readonly name: string; readonly number: number }[]
}

/** The schema in a Protobuf serde's description. */
export interface ProtobufSummary {
  readonly roots: readonly string[]
  readonly messages: readonly MessageSummary[]
  readonly enums: readonly EnumSummary[]
}

/** For each type, the types that read all its values unchanged. Other changes that Protobuf allows truncate values. */
const WIDENING_CONVERSIONS: ReadonlyMap<string, readonly string[]> = new Map([
  ['bool', ['int32', 'uint32', 'int64', 'uint64']],
  ['enum', ['int32', 'int64']],
  ['int32', ['int64']],
  ['uint32', ['int64', 'uint64']],
  ['sint32', ['sint64']],
  ['string', ['bytes']],
  ['message', ['bytes']],
])

class DataLossError extends Error {}

const isSingle = ({ label }: FieldSummary): boolean => ['implicit', 'optional', 'required'].includes(label)
const isList = ({ label }: FieldSummary): boolean => label === 'repeated' || label === 'packed'

function findType<T extends { readonly name: string }>(types: readonly T[], name: string | undefined): T {
  const match = types.find((type) => type.name === name)
  if (match === undefined) throw new Error(`The description lacks the type ${name}.`)
  return match
}

/** Its methods throw a `DataLossError` if the new types would misread data written with the old types. */
class Comparison {
  private readonly before: ProtobufSummary
  private readonly after: ProtobufSummary
  /** Whether an old value would be written again with the same bytes, which a key needs. */
  keepsBytes = true
  private readonly compared = new Set<string>()

  constructor(before: ProtobufSummary, after: ProtobufSummary) {
    this.before = before
    this.after = after
  }

  compareMessages(oldName: string | undefined, newName: string | undefined): void {
    if (this.compared.has(`${oldName} ${newName}`)) return
    this.compared.add(`${oldName} ${newName}`)
    const [oldType, newType] = [findType(this.before.messages, oldName), findType(this.after.messages, newName)]
    const findOldField = (field: FieldSummary) => oldType.fields.find(({ number }) => number === field.number)
    for (const field of newType.fields) {
      const [oldField, location] = [findOldField(field), `${newType.name}.${field.name}`]
      const sameNameField = oldType.fields.find(({ name }) => name === field.name)
      if (sameNameField && sameNameField !== oldField)
        throw new DataLossError(`${location} moves from number ${sameNameField.number} to ${field.number}`)
      if (field.label === 'required' && oldField?.label !== 'required')
        throw new DataLossError(`${location} is newly required`)
      if (oldField === undefined) continue
      const conflictingField = newType.fields.find((other) => {
        const wasSeparate =
          findOldField(other) && (oldField.oneof === undefined || findOldField(other)!.oneof !== oldField.oneof)
        return other !== field && field.oneof !== undefined && other.oneof === field.oneof && wasSeparate
      })
      if (conflictingField)
        throw new DataLossError(`${location} and ${conflictingField.name} join one oneof, which keeps only one of them`)
      this.compareFields(oldField, field, location)
    }
    this.keepsBytes &&= oldType.fields.every((field) => newType.fields.some(({ number }) => number === field.number))
  }

  private compareFields(oldType: FieldSummary, newType: FieldSummary, location: string): void {
    const isLabelCompatible =
      oldType.label === newType.label ||
      (isSingle(oldType) && isSingle(newType)) ||
      (isList(newType) && (isSingle(oldType) || isList(oldType)))
    if (!isLabelCompatible) throw new DataLossError(`${location} changes from ${oldType.label} to ${newType.label}`)
    this.keepsBytes &&= oldType.label === newType.label
    if (oldType.type !== newType.type) {
      if (!WIDENING_CONVERSIONS.get(oldType.type)?.includes(newType.type))
        throw new DataLossError(`${location} changes from ${oldType.type} to ${newType.type}`)
    } else if (oldType.type === 'enum') {
      compareEnums(findType(this.before.enums, oldType.typeName), findType(this.after.enums, newType.typeName))
    } else if (oldType.typeName !== undefined) this.compareMessages(oldType.typeName, newType.typeName)
  }
}

function compareEnums(oldType: EnumSummary, newType: EnumSummary): void {
  for (const { name, number } of oldType.values) {
    const moved = newType.values.find((value) => value.name === name && value.number !== number)
    if (moved) throw new DataLossError(`${newType.name}.${name} moves from number ${number} to ${moved.number}`)
    if (!newType.open && !newType.values.some((value) => value.number === number))
      throw new DataLossError(`${newType.name} loses ${name}`)
  }
}

/** Compares two descriptions. With `byName`, as through a registry, a record is read only by a message of its own name. */
export function compareProtobufSchemas(before: unknown, after: unknown, byName: boolean): SchemaChange {
  const [oldType, newType] = [before as ProtobufSummary, after as ProtobufSummary]
  try {
    const comparison = new Comparison(oldType, newType)
    for (const root of oldType.roots) {
      if (byName && !newType.roots.includes(root)) throw new DataLossError(`the serde no longer reads ${root}`)
      comparison.compareMessages(root, byName ? root : newType.roots[0])
    }
    return { kind: comparison.keepsBytes ? 'same-bytes' : 'readable' }
  } catch (error) {
    if (error instanceof DataLossError) return { kind: 'unreadable', reason: error.message }
    return { kind: 'unparsable', reason: 'It is not the description of a Protobuf serde.' }
  }
}
