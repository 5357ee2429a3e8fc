import { type DescField, type DescMessage, ScalarType } from '@bufbuild/protobuf'
import { isWrapperDesc } from '@bufbuild/protobuf/wkt'
import { findUnrepresentable } from '../json/changed-values.ts'
import { describeProperty, fitsFloat32 } from '../lossless.ts'

function isExactScalar(type: ScalarType, value: unknown): boolean {
  switch (type) {
    case ScalarType.STRING:
      return typeof value === 'string' && value.isWellFormed()
    case ScalarType.BOOL:
      return typeof value === 'boolean'
    case ScalarType.BYTES:
      return ArrayBuffer.isView(value) && (value as Uint8Array).BYTES_PER_ELEMENT === 1
    case ScalarType.DOUBLE:
      return typeof value === 'number'
    case ScalarType.FLOAT:
      return typeof value === 'number' && fitsFloat32(value)
    default:
      // The library checks the range.
      return (
        Number.isSafeInteger(value) || typeof value === 'bigint' || (typeof value === 'string' && /^-?\d+$/.test(value))
      )
  }
}

function isPlainObject(value: unknown): value is Record<string, any> {
  return Object.prototype.toString.call(value) === '[object Object]'
}

function describeMismatch(field: DescField): string {
  return `${field.parent.typeName}.${field.name} does not fit its type`
}

function findChangedItem(field: DescField, value: any): string | undefined {
  const { message, scalar = ScalarType.INT32 } = field
  let isExact: boolean
  if (message === undefined) isExact = isExactScalar(scalar, value)
  // The library represents a wrapper as its scalar, and a Struct as a JSON object.
  else if (!isPlainObject(value)) isExact = isWrapperDesc(message) && isExactScalar(message.fields[0].scalar, value)
  else if (message.typeName === 'google.protobuf.Struct' && !value.$typeName)
    isExact = !findUnrepresentable(value, false)
  else return findChangedField(message, value)
  return isExact ? undefined : describeMismatch(field)
}

function findChangedValue(field: DescField, value: any): string | undefined {
  if (field.fieldKind !== 'list' && field.fieldKind !== 'map') return findChangedItem(field, value)
  const isValidContainer =
    field.fieldKind === 'list'
      ? Array.isArray(value)
      : isPlainObject(value) && Object.keys(value).every((key) => key.isWellFormed())
  if (!isValidContainer) return describeMismatch(field)
  for (const item of Array.isArray(value) ? value : Object.values(value)) {
    const problem = findChangedItem(field, item)
    if (problem) return problem
  }
  return undefined
}

/** Describes the first property of `value` that the library would omit or coerce. `value` must not be circular. */
export function findChangedField(schema: DescMessage, value: Record<string, any>): string | undefined {
  for (const key of Object.keys(value)) {
    let item = value[key]
    if (item === undefined || item === null || key === '$typeName' || key === '$unknown') continue
    let field = Object.hasOwn(schema.field, key) ? schema.field[key] : undefined
    if (field === undefined || field.oneof) {
      const oneof = schema.oneofs.find(({ localName }) => localName === key)
      if (oneof && isPlainObject(item) && Object.values(item).every((part) => part === undefined)) continue
      field = oneof?.fields.find(({ localName }) => localName === item.case)
      if (field === undefined) return `${schema.typeName} has no field for ${describeProperty(key)}`
      item = item.value
    }
    const problem = findChangedValue(field, item)
    if (problem) return problem
  }
  return undefined
}
