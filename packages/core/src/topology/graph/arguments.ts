import {
  createTopologyError,
  type DropNulls,
  getTopicNameError,
  isObject,
  type OffsetReset,
  quoteName,
  Rules,
  topologyValidator,
} from '#common'
import type { StoreBuilder } from '../../spi/store.ts'

const MAX_NODE_NAME_LENGTH = 1000
const DURATION = Rules.integer(0, Number.MAX_SAFE_INTEGER)

/** Checks the keys of an options object. The caller checks the values. */
export function checkOptions(call: string, options: unknown, names: readonly string[]): Record<string, any> {
  return topologyValidator.checkOptions(call, options, Object.fromEntries(names.map((name) => [name, Rules.any])))
}

/** Checks that `name` is a non-empty string without line breaks or control characters. */
export function checkNodeName(label: string, name: unknown): string {
  if (typeof name !== 'string' || name === '')
    throw topologyValidator.createValueError(label, 'a non-empty string', name)
  if (name.length > MAX_NODE_NAME_LENGTH || /[\p{Cc}\u2028\u2029]/u.test(name)) {
    throw topologyValidator.createValueError(
      label,
      `one line of at most ${MAX_NODE_NAME_LENGTH} characters, without control characters`,
      name,
    )
  }
  return name
}

/**
 * Checks a topic name, or a name that becomes part of one. Non-ASCII letters are accepted here, because Java can
 * describe such topologies; `planTopology` rejects them.
 */
export function checkTopicPart(label: string, name: unknown): string {
  if (typeof name !== 'string') throw topologyValidator.createValueError(label, 'a string', name)
  const invalidReason = getTopicNameError(name.replace(/[^\p{ASCII}\p{Cc}\p{Z}]/gu, 'x'))
  if (invalidReason)
    throw createTopologyError(
      `${label}, ${quoteName(name)}, ${invalidReason}, so Kafka cannot use it in a topic's name.`,
    )
  return name
}

/** Checks an array and each of its items, and returns a copy. */
export function checkList<T>(label: string, list: unknown, checkItem: (item: unknown) => T): T[] {
  topologyValidator.check(label, list, Rules.arrayOf(Rules.any))
  return Array.from(list as unknown[], (item) => checkItem(item))
}

/** Checks an optional callback. */
export function checkCallback<T>(label: string, value: T): T {
  return topologyValidator.checkOptional(label, value, Rules.callback)
}

/** Checks an optional serializer, deserializer or serde by the methods that it needs. */
export function checkSerde<T>(label: string, serde: T, ...methods: ('serialize' | 'deserialize')[]): T {
  const missingMethod = serde !== undefined && methods.find((method) => typeof (serde as any)?.[method] !== 'function')
  if (missingMethod)
    throw topologyValidator.createValueError(
      label,
      `an object with a ${missingMethod} method, such as Serdes.string`,
      serde,
    )
  return serde
}

/** Checks that something is a store builder with a usable name. */
export function checkStoreBuilder(label: string, store: any): StoreBuilder {
  if (typeof store?.describe !== 'function' || typeof store.open !== 'function') {
    throw topologyValidator.createValueError(label, 'a store builder, such as Stores.keyValueStoreBuilder(…)', store)
  }
  checkTopicPart("A store's name", store.name)
  return store
}

/** Checks an optional reset policy. */
export function checkOffsetReset(label: string, reset: any): OffsetReset | undefined {
  if (reset === undefined || reset === 'earliest' || reset === 'latest' || reset === 'none') return reset
  const byDurationMs: any = isObject(reset) && Object.keys(reset).length === 1 ? reset.byDurationMs : undefined
  if (Number.isSafeInteger(byDurationMs) && byDurationMs >= 0) return { byDurationMs }
  throw topologyValidator.createValueError(
    label,
    "'earliest', 'latest', 'none' or { byDurationMs } with an integer from 0",
    reset,
  )
}

/** Checks an optional boolean. */
export function checkFlag(label: string, value: any): boolean | undefined {
  return topologyValidator.checkOptional(`The ${label}`, value, Rules.flag)
}

/** Checks an optional `dropNulls`. */
export function checkDropNulls(label: string, value: any): DropNulls | undefined {
  return topologyValidator.checkOptional(label, value, Rules.oneOf('keys', 'values', 'both'))
}

/** Checks an optional number of milliseconds. */
export function checkDuration(label: string, ms: any): number | undefined {
  return topologyValidator.checkOptional(label, ms, DURATION)
}

/** Checks an optional number of partitions. */
export function checkPartitionCount(label: string, count: any): number | undefined {
  return topologyValidator.checkOptional(label, count, Rules.integer(1, 2 ** 31 - 1))
}
