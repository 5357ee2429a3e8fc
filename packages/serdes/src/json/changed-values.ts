import { isDeepStrictEqual } from 'node:util'
import { isDate } from 'node:util/types'
import { describeType } from '../errors.ts'
import { describeProperty } from '../lossless.ts'

/**
 * Describes the first part of `value` that `JSON.stringify` omits or replaces. `value` must not be circular. With
 * `allowsToJson`, an object such as a `Date` may be written as the result of its `toJSON` method.
 */
export function findUnrepresentable(value: any, allowsToJson: boolean, key?: string): string | undefined {
  const type = typeof value
  if (type === 'string' || type === 'boolean' || type === 'bigint' || value === null) return undefined
  if (type === 'number') return Number.isFinite(value) ? undefined : addLocation('NaN or infinity', key)
  if (type !== 'object') return addLocation(describeType(value), key)
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const problem = findUnrepresentable(value[index], allowsToJson, key)
      if (problem) return problem
    }
    return undefined
  }
  if (typeof value.toJSON === 'function') {
    if (isDate(value) && Number.isNaN(value.getTime())) return addLocation('an invalid Date', key)
    if (!allowsToJson) return `${addLocation(describeType(value), key)} without a validator that restores its type`
    const json = value.toJSON(key)
    if (json !== value) return findUnrepresentable(json, true, key)
  } else if (value.constructor !== Object && hasHiddenState(value)) return addLocation(describeType(value), key)
  for (const name in value) {
    const item = value[name]
    // An omitted property is read as undefined too.
    if (item === undefined || typeof item === 'string' || Number.isFinite(item)) continue
    const problem = findUnrepresentable(item, allowsToJson, name)
    if (problem && Object.hasOwn(value, name)) return problem
  }
  return undefined
}

/** Whether `value` is a built-in object, such as a `Map` or an `Error`, whose contents are not enumerable. */
function hasHiddenState(value: object): boolean {
  return Object.prototype.toString.call(value) !== '[object Object]'
}

function addLocation(description: string, key: string | undefined): string {
  return key === undefined ? description : `${description} in ${describeProperty(key)}`
}

/** Whether `actual` equals `expected`, apart from the properties that a validator adds or strips. */
export function isSameValue(expected: any, actual: any): boolean {
  if (expected === actual || expected === undefined) return true
  if (typeof expected === 'bigint') return typeof actual === 'number' && String(actual) === String(expected)
  if (typeof expected !== 'object' || typeof actual !== 'object' || expected === null || actual === null) return false
  if (Array.isArray(expected)) {
    return expected.length === actual.length && expected.every((item, index) => isSameValue(item, actual[index]))
  }
  if (hasHiddenState(expected)) return isDeepStrictEqual(expected, actual)
  return Object.keys(expected).every((key) => !(key in actual) || isSameValue(expected[key], actual[key]))
}
