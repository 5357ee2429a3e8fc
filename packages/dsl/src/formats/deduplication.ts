import type { Serde } from '#common'
import type { KeyValue } from '#core'
import { packFields, unpackFields } from './fields.ts'
import { createRowKeyContext, includeRowKeySerde } from './ranking.ts'
import { deserializeNullable, serializeNullable, type Unwrapper, wrapSerde } from './wrapping.ts'

/** A record's value, with what `deduplicate` has derived from the record on its arrival. */
export interface IdentifiedValue {
  readonly value: unknown
  /** Null if the record has no id, and is therefore never a duplicate. */
  readonly id: Buffer | null
  /** The record's timestamp and, unless a punctuator forwarded it, its position in the input. */
  readonly occurrence: Buffer
}

const FIELD_COUNT = 3

/** Extracts the user's value or bytes from the format of `createIdentifiedValueSerde`. */
export const IDENTIFIED_VALUE_UNWRAPPER: Unwrapper = {
  value: (identified: IdentifiedValue) => identified.value,
  bytes: (bytes) => unpackFields(bytes, FIELD_COUNT)[2] ?? null,
}

/** Returns the occurrence in the bytes of an `IdentifiedValue`, without deserializing its value. */
export function getOccurrence(bytes: Buffer): Buffer {
  return unpackFields(bytes, FIELD_COUNT)[1]!
}

/** The fields id, occurrence and value. */
export function createIdentifiedValueSerde(valueSerde: Serde<any>): Serde<IdentifiedValue> {
  return wrapSerde<IdentifiedValue>('identified', valueSerde, {
    write: ({ id, occurrence, value }, context) =>
      packFields([id, occurrence, serializeNullable(valueSerde, value, context)]),
    read(bytes, context) {
      const [id, occurrence, value] = unpackFields(bytes, FIELD_COUNT)
      return { id: id ?? null, occurrence: occurrence!, value: deserializeNullable(valueSerde, value ?? null, context) }
    },
    getInnerBytes: (bytes) => [unpackFields(bytes, FIELD_COUNT)[2] ?? null],
  })
}

/** The fields key and value of a record that is repartitioned by its id. */
export function createKeyValueSerde(keySerde: Serde<any>, valueSerde: Serde<any>): Serde<KeyValue<unknown, unknown>> {
  const serde = wrapSerde<KeyValue<unknown, unknown>>('keyValue', valueSerde, {
    write: ({ key, value }, context) =>
      packFields([
        serializeNullable(keySerde, key, createRowKeyContext(context)),
        serializeNullable(valueSerde, value, context),
      ]),
    read(bytes, context) {
      const [key, value] = unpackFields(bytes, 2)
      return {
        key: deserializeNullable(keySerde, key ?? null, createRowKeyContext(context)),
        value: deserializeNullable(valueSerde, value ?? null, context),
      }
    },
    getInnerBytes: (bytes) => [unpackFields(bytes, 2)[1] ?? null],
  })
  return includeRowKeySerde(serde, keySerde, 2)
}
