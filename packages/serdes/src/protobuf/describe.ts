import { type DescEnum, type DescField, type DescMessage, ScalarType } from '@bufbuild/protobuf'
import { FeatureSet_FieldPresence } from '@bufbuild/protobuf/wkt'
import type { FieldSummary, ProtobufSummary } from './compare.ts'

const getScalarName = (scalar: ScalarType): string => ScalarType[scalar]!.toLowerCase()

function getLabel(field: DescField): string {
  if (field.fieldKind === 'map') return `map<${getScalarName(field.mapKey)}>`
  if (field.fieldKind === 'list') return field.packed ? 'packed' : 'repeated'
  if (field.presence === FeatureSet_FieldPresence.LEGACY_REQUIRED) return 'required'
  return field.presence === FeatureSet_FieldPresence.IMPLICIT ? 'implicit' : 'optional'
}

function summarizeField(field: DescField): FieldSummary {
  const namedType = field.message ?? field.enum
  const isGroup = 'delimitedEncoding' in field && field.delimitedEncoding
  return {
    number: field.number,
    name: field.name,
    label: getLabel(field),
    type: isGroup ? 'group' : (namedType?.kind ?? getScalarName(field.scalar!)),
    ...(namedType && { typeName: namedType.typeName }),
    ...(field.oneof && { oneof: field.oneof.name }),
  }
}

/** Summarizes `roots` and all reachable types as plain JSON, so that comparing them needs no Protobuf library. */
export function summarizeMessages(roots: readonly DescMessage[]): ProtobufSummary {
  const messages = new Set(roots)
  const enums = new Set<DescEnum>()
  for (const { fields } of messages) {
    for (const field of fields) {
      if (field.message) messages.add(field.message)
      if (field.enum) enums.add(field.enum)
    }
  }
  return {
    roots: roots.map(({ typeName }) => typeName),
    messages: Array.from(messages, ({ typeName, fields }) => ({ name: typeName, fields: fields.map(summarizeField) })),
    enums: Array.from(enums, ({ typeName, open, values }) => ({
      name: typeName,
      open,
      values: values.map(({ name, number }) => ({ name, number })),
    })),
  }
}
