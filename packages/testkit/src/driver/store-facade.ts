import { RecordHeaders } from '#common'
import type { KeyValue, StateStore, StoreDescription } from '#core'

type ValueFormat = StoreDescription['values']

const FORMATS_BY_FIELD_COUNT: readonly ValueFormat[] = ['plain', 'timestamped', 'headers']

/** Returns whether values in the format `actual` can be exposed in the format `requested`. */
export function canAdaptFormat(actual: ValueFormat, requested: ValueFormat): boolean {
  return FORMATS_BY_FIELD_COUNT.indexOf(requested) <= FORMATS_BY_FIELD_COUNT.indexOf(actual)
}

/** Hides a store's timestamps or headers, as the getters of Java's driver do. Writes get timestamp 0 and no headers. */
export function adaptStoreFormat(store: StateStore, actual: ValueFormat, requested: ValueFormat): StateStore {
  if (actual === requested) return store
  const wrapValue = (value: any): unknown => {
    if (value === null || value === undefined) return null
    return { timestamp: 0, headers: RecordHeaders.empty, ...(requested === 'plain' ? { value } : value) }
  }
  const unwrapValue = (wrappedValue: any): unknown =>
    requested === 'plain' ? wrappedValue.value : { value: wrappedValue.value, timestamp: wrappedValue.timestamp }

  function* mapValues(rows: Iterable<KeyValue<unknown, unknown>>, map: (value: unknown) => unknown): Iterable<unknown> {
    for (const { key, value } of rows) yield { key, value: map(value) }
  }

  function callMethod(method: string, args: any[]): unknown {
    if (method === 'put' || method === 'putIfAbsent') args[1] = wrapValue(args[1])
    if (method === 'putAll') args[0] = mapValues(args[0], wrapValue)
    const result = (store as any)[method](...args)
    if (typeof result !== 'object' || result === null) return result
    return Symbol.iterator in result ? mapValues(result, unwrapValue) : unwrapValue(result)
  }

  return new Proxy(store, {
    get(target, name) {
      const member = Reflect.get(target, name)
      const isMethod = typeof member === 'function' && typeof name === 'string' && !(name in Object.prototype)
      return isMethod ? (...args: unknown[]) => callMethod(name, args) : member
    },
  })
}
