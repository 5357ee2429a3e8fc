import {
  cloneBytes,
  createTransientSerializer,
  partitionForKey,
  RecordHeaders,
  type Serde,
  type SerdeContext,
  type Serializer,
  type StreamPartitioner,
} from '#common'
import { markKeyPartitioner } from '#core/internal'

function createKeyContext(topic: string): SerdeContext {
  return { topic, isKey: true, headers: RecordHeaders.empty }
}

/** Creates a function that serializes keys for `topic`. Two keys are equal if and only if their bytes are equal. */
export function createKeySerializer(serde: Serde<unknown>, topic: string): (key: unknown) => Buffer {
  const context = createKeyContext(topic)
  const serialize = createTransientSerializer(serde)
  return (key) => cloneBytes(serialize(key, context) ?? Buffer.alloc(0))
}

const WINDOW_SUFFIX_SIZES = new Map([
  ['timeWindowed', 8],
  ['sessionWindowed', 16],
])

/** As in Java, a windowed key goes to the partition of the key inside it. Undefined for any other serializer. */
export function createWindowedPartitioner(keySerializer: Serializer<any>): StreamPartitioner | undefined {
  const suffixSize = WINDOW_SUFFIX_SIZES.get(keySerializer.describe?.().name.split('<')[0] ?? '')
  if (suffixSize === undefined) return undefined
  return markKeyPartitioner((topic, key, _, partitionCount) => {
    const bytes = key === null || key === undefined ? null : keySerializer.serialize(key, createKeyContext(topic))
    return bytes ? partitionForKey(bytes.subarray(0, bytes.length - suffixSize), partitionCount) : undefined
  })
}

/** Returns the number of nested windowed serdes in `keySerializer`. */
export function getWindowDepth(keySerializer: Serializer<any>): number {
  const names = keySerializer.describe?.().name.split('<') ?? []
  return Math.max(
    0,
    names.findIndex((name) => !WINDOW_SUFFIX_SIZES.has(name)),
  )
}
