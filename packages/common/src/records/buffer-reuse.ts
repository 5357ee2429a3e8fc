import { heapAllocator, type Room, ScratchBuffer } from '../bytes/bytes.ts'
import type { Deserializer, SerdeContext, Serializer } from './serde.ts'

/** Serializes a value into a buffer that it gets from `room`. */
export type WriteInto<T> = (value: T, room: Room, context: SerdeContext) => Uint8Array

// Keyed by the function, so that `{ ...serde, serialize }` does not inherit a fast path that bypasses its `serialize`.
const fastPaths = new WeakMap<object, WriteInto<any>>()

/**
 * Creates a `serialize` function with a fast path for sinks and stores. They copy the result immediately, so `write`
 * can use a reused buffer instead of allocating one.
 *
 * @param write Writes the value into a buffer that it gets from its `room` argument, and returns the bytes.
 * @param serialize The function for all other callers. Pass it if `write` may return bytes outside that buffer.
 */
export function lending<T>(
  write: WriteInto<T>,
  serialize: Serializer<T>['serialize'] = (value, context) => write(value, heapAllocator, context),
): Serializer<T>['serialize'] {
  fastPaths.set(serialize, write)
  return serialize
}

/** Returns the fast path that `lending` registered for the serializer, if any. */
export function getFastPath<T>({ serialize }: Serializer<T>): WriteInto<T> | undefined {
  return fastPaths.get(serialize)
}

/** Creates a function that calls `serializer` through its fast path, if any. A result is valid until the next call. */
export function createTransientSerializer<T>(
  serializer: Serializer<T>,
): (value: T | null | undefined, context: SerdeContext) => Uint8Array | null {
  const fastPath = getFastPath(serializer)
  const scratch = new ScratchBuffer()
  return (value, context) => {
    if (value === null || value === undefined) return null
    return fastPath ? fastPath(value, scratch, context) : serializer.serialize(value, context)
  }
}

const zeroCopyDeserializers = new WeakSet<object>()

/** Declares that `deserialize` retains no reference to its input, so a store need not copy the bytes first. */
export function markZeroCopy<T>(deserialize: Deserializer<T>['deserialize']): Deserializer<T>['deserialize'] {
  zeroCopyDeserializers.add(deserialize)
  return deserialize
}

/** Marks `deserialize`, which delegates to `inner`, as zero-copy if `inner` is zero-copy. */
export function inheritZeroCopy<T>(
  inner: Deserializer<unknown>,
  deserialize: Deserializer<T>['deserialize'],
): Deserializer<T>['deserialize'] {
  return isZeroCopy(inner) ? markZeroCopy(deserialize) : deserialize
}

/** Whether the deserializer accepts a buffer that is overwritten after the call. */
export function isZeroCopy({ deserialize }: Deserializer<unknown>): boolean {
  return zeroCopyDeserializers.has(deserialize)
}
