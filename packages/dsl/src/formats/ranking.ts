import type { Serde } from '#common'
import type { KeyValue } from '#core'
import { packFields, unpackFields } from './fields.ts'
import { callInnerReady, combineHookResults, deserializeNullable, serializeNullable, wrapSerde } from './wrapping.ts'

/** A table row within its group. It is the value in a ranking's repartition topic and in its index. */
export interface RankedRow {
  /** The serialized key of the row in its table. */
  readonly rowKey: Buffer
  /** From `encodeScore`. It is null if the row has left the group. */
  readonly score: Buffer | null
  readonly value: unknown
}

/** The size of an encoded score. */
export const SCORE_SIZE = 16
const FIELD_COUNT = 3

/** Writes a double whose bytes sort in numeric order. */
function writeSortableDouble(bytes: Buffer, offset: number, value: number): void {
  // Adding 0 turns -0 into 0.
  bytes.writeDoubleBE(value + 0, offset)
  if (value >= 0) bytes[offset]! ^= 0x80
  else for (let index = offset; index < offset + 8; index++) bytes[index]! ^= 0xff
}

/** Encodes a score as the nearest double and the remainder, so that the best score has the smallest bytes. */
export function encodeScore(score: number | bigint, isAscending: boolean): Buffer {
  const sign = isAscending ? 1 : -1
  const nearest = Number(score)
  const remainder = typeof score === 'bigint' && Number.isFinite(nearest) ? Number(score - BigInt(nearest)) : 0
  const bytes = Buffer.allocUnsafe(SCORE_SIZE)
  writeSortableDouble(bytes, 0, sign * nearest)
  writeSortableDouble(bytes, 8, sign * remainder)
  return bytes
}

/** Returns the topic that the serde of the row keys gets, because the group has the Schema Registry subject of `topic`. */
export function getRowKeyTopic(topic: string): string {
  return `${topic}-row`
}

/** Returns the context in which a key that is part of a value is serialized. */
export function createRowKeyContext<C extends { readonly topic: string }>(context: C): C {
  return { ...context, topic: getRowKeyTopic(context.topic), isKey: true }
}

/** Adds the hooks of `rowKeySerde` to `serde`, each of whose rows starts with a row key. */
export function includeRowKeySerde<T>(serde: Serde<T>, rowKeySerde: Serde<any>, rowSize: number): Serde<T> {
  const { prepare, ready } = serde
  if (rowKeySerde.prepare) {
    serde.prepare = (context) =>
      combineHookResults([prepare?.(context), rowKeySerde.prepare!(createRowKeyContext(context))])
  }
  if (rowKeySerde.ready) {
    const format = { getInnerBytes: (bytes: Buffer) => selectFields(bytes, rowSize, 0).filter((key) => key?.length) }
    serde.ready = (bytes, context) =>
      combineHookResults([
        ready?.(bytes, context),
        callInnerReady(rowKeySerde, format, bytes, createRowKeyContext(context)),
      ])
  }
  return serde
}

/** Returns the field at `index` of each row. */
function selectFields(bytes: Buffer, rowSize: number, index: number): (Buffer | null)[] {
  return unpackFields(bytes, rowSize).filter((_, fieldIndex) => fieldIndex % rowSize === index)
}

/** The fields row key, score and value. */
export function createRankedRowSerde(rowKeySerde: Serde<any>, valueSerde: Serde<any>): Serde<RankedRow> {
  const serde = wrapSerde<RankedRow>('ranked', valueSerde, {
    write: ({ rowKey, score, value }, context) =>
      packFields([rowKey, score, serializeNullable(valueSerde, value, context)]),
    read(bytes, context) {
      const [rowKey, score, value] = unpackFields(bytes, FIELD_COUNT)
      return { rowKey: rowKey!, score: score ?? null, value: deserializeNullable(valueSerde, value ?? null, context) }
    },
    getInnerBytes: (bytes) => selectFields(bytes, FIELD_COUNT, 2),
  })
  return includeRowKeySerde(serde, rowKeySerde, FIELD_COUNT)
}

/** The fields row key and value, for each row of a `topN` result. */
export function createTopRowsSerde(rowKeySerde: Serde<any>, valueSerde: Serde<any>): Serde<KeyValue<any, any>[]> {
  const serde = wrapSerde<KeyValue<any, any>[]>('top', valueSerde, {
    write(rows, context) {
      const keyContext = createRowKeyContext(context)
      return packFields(
        rows.flatMap(({ key, value }) => [
          rowKeySerde.serialize(key, keyContext),
          valueSerde.serialize(value, context),
        ]),
      )
    },
    read(bytes, context) {
      const keyContext = createRowKeyContext(context)
      const fields = unpackFields(bytes, 2)
      return Array.from({ length: fields.length / 2 }, (_, index) => ({
        key: deserializeNullable(rowKeySerde, fields[2 * index] ?? null, keyContext),
        value: deserializeNullable(valueSerde, fields[2 * index + 1] ?? null, context),
      }))
    },
    getInnerBytes: (bytes) => selectFields(bytes, 2, 1),
  })
  return includeRowKeySerde(serde, rowKeySerde, 2)
}
