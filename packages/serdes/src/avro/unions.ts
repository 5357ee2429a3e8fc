import { findConversion } from './logical-types.ts'
import type { AvroValueOptions } from './options.ts'
import type { AvroType } from './types.ts'

const SHAPES: Readonly<Record<string, string>> = {
  int: 'number',
  long: 'number',
  float: 'number',
  double: 'number',
  enum: 'string',
  fixed: 'bytes',
  map: 'object',
  record: 'object',
}

/** Returns the JavaScript representation of `type`, such as `number` or `object`. */
export function getTypeShape(type: AvroType): string {
  return SHAPES[type.kind] ?? type.kind
}

/** Like `getTypeShape`, for a non-null `value`. */
export function getValueShape(value: unknown): string {
  if (typeof value !== 'object') return typeof value === 'bigint' ? 'number' : typeof value
  if (Array.isArray(value)) return 'array'
  return ArrayBuffer.isView(value) ? 'bytes' : 'object'
}

/** Whether the union's branches are ambiguous in JavaScript, so that values are wrapped as `{ branch: value }`. */
export function isWrapped(union: AvroType, options: AvroValueOptions): boolean {
  const branches = union.branches.filter((branch) => branch.kind !== 'null')
  if (branches.length <= 1) return false
  return (
    new Set(branches.map(getTypeShape)).size < branches.length || branches.some((type) => findConversion(type, options))
  )
}
