import { lending, type Room, type Serde, type SerdeContext, type SerdeHookContext } from '#common'
import type { ProcessingContext } from '#core'

/** A binary format that embeds the bytes of an inner serde. */
export interface Format<T> {
  /** May write into `room`, but only after the inner serde has returned. */
  write(value: T, context: SerdeContext, room: Room): Uint8Array
  read(bytes: Buffer, context: SerdeContext): T
  /** Returns the byte ranges that the inner serde wrote. */
  getInnerBytes(bytes: Buffer): (Buffer | null)[]
}

/** Extracts the user's value or bytes from one of the DSL's wrapper formats. */
export interface Unwrapper {
  value(wrapped: any): unknown
  bytes(wrapped: Buffer): Buffer | null
}

/** Wraps `inner` in `format`. Delegates `describe`, `prepare` and `ready`, which Schema Registry serdes need. */
export function wrapSerde<T>(name: string, inner: Serde<any>, format: Format<T>): Serde<T> {
  const serde: Serde<T> = {
    serialize: lending((value, room, context) => format.write(value, context, room)),
    deserialize: format.read,
    describe() {
      const description = inner.describe?.() ?? { name: 'unknown' }
      return { ...description, name: `${name}<${description.name}>` }
    },
  }
  if (inner.prepare) serde.prepare = (context) => inner.prepare!(context)
  if (inner.ready) serde.ready = (bytes, context) => callInnerReady(inner, format, bytes, context)
  return serde
}

/** Runs the `ready` hook of `inner` for each of its byte ranges in `bytes`. */
export function callInnerReady(
  inner: Serde<unknown>,
  format: Pick<Format<unknown>, 'getInnerBytes'>,
  bytes: Buffer,
  context: SerdeHookContext,
): Promise<void> | undefined {
  let parts: (Buffer | null)[]
  try {
    parts = format.getInnerBytes(bytes)
  } catch {
    // Malformed bytes are a bad record, which `deserialize` reports. A throw here would fail the task.
    return undefined
  }
  return combineHookResults(parts.map((part) => part && inner.ready!(part, context)))
}

/** Returns a promise only if one of the hook `results` is a promise, so that a task waits only when necessary. */
export function combineHookResults(results: readonly unknown[]): Promise<void> | undefined {
  return results.some(Boolean) ? Promise.all(results).then(() => {}) : undefined
}

/** Serializes `value`. Returns null for null or undefined without calling `serde`. */
export function serializeNullable<T>(
  serde: Serde<T>,
  value: T | null | undefined,
  context: SerdeContext,
): Uint8Array | null {
  return value === null || value === undefined ? null : serde.serialize(value, context)
}

/** Deserializes `bytes`. Returns null for null without calling `serde`. */
export function deserializeNullable<T>(serde: Serde<T>, bytes: Buffer | null, context: SerdeContext): T | null {
  return bytes === null ? null : serde.deserialize(bytes, context)
}

/** The full name of one of the application's internal topics. */
export function getInternalTopicName(context: ProcessingContext, name: string): string {
  return `${context.applicationId()}-${name}`
}
