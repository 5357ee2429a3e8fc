import { cloneBytes, createTransientSerializer, type Serde } from '#common'
import type { KeyLayout, ValueRelocator } from '#core/internal'
import { createFormatError, decodeInt64, FieldReader, packFields, unpackFields } from './fields.ts'
import { deserializeNullable, wrapSerde } from './wrapping.ts'

/** A message between the two sides of a foreign-key join. */
export interface Envelope {
  /** The serialized foreign key. The left side compares it with the row's current one to detect a stale response. */
  readonly foreignKey: Buffer
  /** The partition of the left row, to which responses are sent. Null cancels the subscription. */
  readonly partition: number | null
  /** In a subscription, the left row's key. In a response, the right row's value or null. */
  readonly content: unknown
}

/** The key of a stored subscription. Without `primaryKey`, it is the prefix of all those to one foreign key. */
export interface SubscriptionKey {
  readonly foreignKey: Buffer
  readonly primaryKey?: unknown
  /** Marks the row that counts the subscribers which have received an unfinished update of `foreignKey`. */
  readonly isProgress?: boolean
}

/** Creates the value serde for the registration and response topics of a foreign-key join. */
export function createEnvelopeSerde(inner: Serde<any>): Serde<Envelope> {
  const serializeContent = createTransientSerializer(inner)
  return wrapSerde<Envelope>('envelope', inner, {
    write: ({ foreignKey, partition, content }, context, room) =>
      packFields([foreignKey, partition, serializeContent(content, context)], room),
    read(bytes, context) {
      const reader = new FieldReader(bytes)
      const foreignKey = reader.readCopy()
      const partition = reader.readInt64()
      const content = reader.readView()
      if (foreignKey === null || !reader.isAtEnd) throw createFormatError()
      return { foreignKey, partition, content: deserializeNullable(inner, content, context) }
    },
    getInnerBytes: (bytes) => unpackFields(bytes, 3).slice(2),
  })
}

/** A null field, which no subscription has. The foreign key follows it. */
const PROGRESS_PREFIX = Buffer.from(packFields([null]))

const isProgressKey = (bytes: Buffer): boolean => PROGRESS_PREFIX.equals(bytes.subarray(0, PROGRESS_PREFIX.length))

function splitKey(bytes: Buffer): [foreignKey: Buffer, primaryKey: Buffer] {
  // The primary key has no length prefix, so that the subscriptions to one foreign key sort by primary key.
  const headerSize = PROGRESS_PREFIX.length
  const end = bytes.length < headerSize ? 0 : headerSize + bytes.readInt32BE(headerSize - 4)
  return [unpackFields(bytes.subarray(0, end), 1)[0]!, bytes.subarray(end)]
}

/** Creates the key serde of the subscription store. */
export function createSubscriptionKeySerde(keySerde: Serde<any>): Serde<SubscriptionKey> {
  const serializeKey = createTransientSerializer(keySerde)
  return wrapSerde<SubscriptionKey>('subscription', keySerde, {
    write: ({ foreignKey, primaryKey, isProgress }, context, room) =>
      isProgress
        ? packFields([null], room, foreignKey)
        : packFields([foreignKey], room, serializeKey(primaryKey, context)),
    read(bytes, context) {
      if (isProgressKey(bytes))
        return { foreignKey: Buffer.from(bytes.subarray(PROGRESS_PREFIX.length)), isProgress: true }
      const [foreignKey, primaryKey] = splitKey(bytes)
      return { foreignKey: cloneBytes(foreignKey), primaryKey: keySerde.deserialize(primaryKey, context) }
    },
    getInnerBytes: (bytes) => (isProgressKey(bytes) ? [] : [splitKey(bytes)[1]]),
  })
}

/** Creates the function that points a pending subscription at its left row's partition of `responseTopic`. */
export function createEnvelopeRelocator(responseTopic: string): ValueRelocator {
  return (_key, value, mapPartition) => {
    const [foreignKey = null, partition, primaryKey = null] = unpackFields(value, 3)
    if (!partition) return value
    return packFields([foreignKey, mapPartition(responseTopic, primaryKey!, decodeInt64(partition)), primaryKey])
  }
}

/** Creates the layout of the subscription store: a row belongs to its foreign key, and holds its left row's partition. */
export function createSubscriptionLayout(foreignKeySerde: Serde<any>, responseTopic: string): KeyLayout {
  return {
    keySerde: foreignKeySerde,
    extractKey: (key) => (isProgressKey(key) ? key.subarray(PROGRESS_PREFIX.length) : splitKey(key)[0]),
    relocateValue(key, value, mapPartition) {
      if (isProgressKey(key)) return value
      const relocated = Buffer.allocUnsafe(4)
      relocated.writeInt32BE(mapPartition(responseTopic, splitKey(key)[1], value.readInt32BE()))
      return relocated
    },
  }
}
