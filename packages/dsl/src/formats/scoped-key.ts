import type { Serde } from '#common'
import type { KeyLayout } from '#core/internal'
import { createFormatError } from './fields.ts'
import { wrapSerde } from './wrapping.ts'

/** The store key of one of the several rows that an operator keeps for a record key. */
export interface ScopedKey {
  /** The record key. */
  readonly key: unknown
  /** Identifies and orders the rows of `key`. */
  readonly suffix: Buffer
}

const LENGTH_SIZE = 4

/** Returns the serialized record key inside a serialized `ScopedKey`. */
function getScopeBytes(bytes: Buffer): Buffer {
  if (bytes.length < LENGTH_SIZE || LENGTH_SIZE + bytes.readUInt32BE(0) > bytes.length) throw createFormatError()
  return bytes.subarray(LENGTH_SIZE, LENGTH_SIZE + bytes.readUInt32BE(0))
}

/** The int32 length of the record key, the record key, and the suffix. The rows of one record key are thus adjacent. */
export function createScopedKeySerde(keySerde: Serde<unknown>): Serde<ScopedKey> {
  return wrapSerde<ScopedKey>('scoped', keySerde, {
    write({ key, suffix }, context) {
      const keyBytes = keySerde.serialize(key, context)
      const keyLength = keyBytes?.length ?? 0
      const bytes = Buffer.allocUnsafe(LENGTH_SIZE + keyLength + suffix.length)
      bytes.writeUInt32BE(keyLength)
      if (keyBytes) bytes.set(keyBytes, LENGTH_SIZE)
      bytes.set(suffix, LENGTH_SIZE + keyLength)
      return bytes
    },
    read(bytes, context) {
      const keyBytes = getScopeBytes(bytes)
      return { key: keySerde.deserialize(keyBytes, context), suffix: bytes.subarray(LENGTH_SIZE + keyBytes.length) }
    },
    getInnerBytes: (bytes) => [getScopeBytes(bytes)],
  })
}

/** Creates the layout of a store with scoped keys: a row belongs to the record key inside its key. */
export function createScopedKeyLayout(keySerde: Serde<unknown>): KeyLayout {
  return { keySerde, extractKey: getScopeBytes }
}
