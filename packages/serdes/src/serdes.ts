import type { Serde, Windowed } from '#common'
import { createAvroSerde } from './avro/avro-serde.ts'
import type { AvroOptions, AvroSchema } from './avro/options.ts'
import { createJsonSerde } from './json/json-serde.ts'
import type { JsonOptions } from './json/json-text.ts'
import type { StandardSchema } from './json/validator.ts'
import { createListSerde } from './list.ts'
import * as primitives from './primitives.ts'
import { createVersionedSerde, type VersionedOptions } from './versioned.ts'
import { createSessionWindowedSerde, createTimeWindowedSerde, type TimeWindowedOptions } from './windowed.ts'

/** The members of `Serdes`. */
export interface Serdes {
  /** UTF-8 text. Malformed bytes and lone surrogates throw. */
  readonly string: Serde<string>
  /** UTF-8 text. As in Java, malformed bytes are read as U+FFFD, and a lone surrogate is written as `?`. */
  readonly lossyString: Serde<string>
  /** A signed 16-bit integer, big-endian. */
  readonly short: Serde<number>
  /** A signed 32-bit integer, big-endian. */
  readonly integer: Serde<number>
  /** A signed 64-bit integer, big-endian, as a number. A value outside ±(2^53 − 1) throws instead of being rounded. */
  readonly long: Serde<number>
  /** A signed 64-bit integer as a bigint, with the full range. It writes the same bytes as `long`. */
  readonly bigint: Serde<bigint>
  /** A 32-bit IEEE 754 number. A fraction is rounded, but an overflow or a safe integer that would change throws. */
  readonly float: Serde<number>
  /** A 64-bit IEEE 754 number. */
  readonly double: Serde<number>
  /** A boolean as one byte, 1 or 0. */
  readonly boolean: Serde<boolean>
  /** A UUID as 36 characters of lower-case text. */
  readonly uuid: Serde<string>
  /** The serde for a key or value that is always null. */
  readonly void: Serde<null>
  /** A copy of the raw bytes. Use it in place of Java's `Bytes`, `ByteArray` and `ByteBuffer`. */
  readonly bytes: Serde<Buffer>
  /**
   * Returns a serde for UTF-8 JSON. If you pass a Standard Schema validator, such as Zod's or Valibot's, the serde
   * validates what it reads and infers its type. Otherwise it assumes that the data has the type `T`.
   *
   * - Reading ignores a byte-order mark, and uses the last value of a repeated key. A bigint can have at most 1,000
   *   digits.
   * - Writing throws for `NaN`, infinity, a `Map`, a `Set`, a function, `undefined` in an array, or a circular
   *   reference, at any depth. A property that is `undefined` is omitted, `-0` is written as `0`, and a bigint is
   *   written as its digits.
   * - A validation error names the paths and rules that failed. It omits the validator's messages, because they may
   *   quote the record.
   *
   * @param schema A synchronous validator. It also runs on writing, which throws if the value would be rejected or
   * changed when it is read back. It may add defaults and strip properties. Zod's codecs are applied in reverse where
   * that is needed.
   * @throws ConfigError if `options` is invalid.
   * @example
   * ```ts
   * import { Serdes } from 'millrace/serdes'
   * import { z } from 'zod'
   *
   * const payments = Serdes.json(z.object({ id: z.string(), cents: z.number().int() }))
   * ```
   */
  json<T = unknown>(schema?: StandardSchema<T>, options?: JsonOptions): Serde<T>
  /** Returns a serde for UTF-8 JSON without a validator. It assumes that the data has the type `T`. */
  json<T = unknown>(options: JsonOptions): Serde<T>
  /**
   * Returns a serde for Avro's binary encoding, without any framing. Values are validated against the schema, but
   * nothing checks that `T` matches it.
   *
   * Records can nest at most 500 levels deep, and the types in a schema 200 levels. The number of array and map items
   * in a value can exceed its size in bytes by at most a million. A decimal can have at most 1,024 bytes.
   *
   * @throws ConfigError if `schema` or `options` is invalid, or if `schema` cannot read `options.writerSchema`.
   * @example
   * ```ts
   * import { Serdes } from 'millrace/serdes'
   *
   * const payments = Serdes.avro<{ id: bigint }>(
   *   { type: 'record', name: 'Payment', fields: [{ name: 'id', type: 'long' }] },
   *   { longs: 'bigint' },
   * )
   * ```
   */
  avro<T = unknown>(schema: AvroSchema, options?: AvroOptions): Serde<T>
  /**
   * Returns a serde that writes a version number with each value, and upgrades older values as it reads them. That
   * includes bytes that were written without a version. It cannot be used for keys. The bytes are the prefix
   * `fe4d5256ffc0`, a 2-byte version and the value.
   *
   * @throws ConfigError if `options` is invalid.
   * @example
   * ```ts
   * import { Serdes } from 'millrace/serdes'
   *
   * const totals = Serdes.versioned({
   *   version: 2,
   *   serde: Serdes.json<{ cents: number }>(),
   *   upgrades: [{ version: 1, serde: Serdes.long, upgrade: (cents) => ({ cents }) }],
   * })
   * ```
   */
  versioned<T, Olds extends readonly unknown[] = []>(options: VersionedOptions<T, Olds>): Serde<T>
  /** Returns a serde for arrays, in the format of Java's `ListSerde`. Null items are preserved. */
  list<T>(inner: Serde<T>): Serde<T[]>
  /**
   * Returns a serde for a key in a time window. It writes the key and the window's start, and computes the end from
   * `windowSizeMs` when it reads.
   */
  timeWindowed<K>(inner: Serde<K>, windowSizeMs: number, options?: TimeWindowedOptions): Serde<Windowed<K>>
  /** Returns a serde for a key in a session window. It writes the key, the session's end and then its start. */
  sessionWindowed<K>(inner: Serde<K>): Serde<Windowed<K>>
}

/**
 * The built-in serdes. Those that also exist in Java write the same bytes as Java's. A serde throws a `SerdeError` with
 * the code `UNWRITABLE_VALUE` or `UNREADABLE_BYTES`.
 *
 * @example
 * ```ts
 * import { StreamsBuilder } from 'millrace/dsl'
 * import { Serdes } from 'millrace/serdes'
 *
 * const payment = Serdes.json<{ cents: number }>()
 * new StreamsBuilder().stream('payments', Serdes.string, payment)
 * ```
 */
export const Serdes: Serdes = Object.freeze({
  string: primitives.stringSerde,
  lossyString: primitives.lossyStringSerde,
  short: primitives.shortSerde,
  integer: primitives.integerSerde,
  long: primitives.longSerde,
  bigint: primitives.bigintSerde,
  float: primitives.floatSerde,
  double: primitives.doubleSerde,
  boolean: primitives.booleanSerde,
  uuid: primitives.uuidSerde,
  void: primitives.voidSerde,
  bytes: primitives.bytesSerde,
  json: createJsonSerde,
  avro: createAvroSerde,
  versioned: createVersionedSerde,
  list: createListSerde,
  timeWindowed: createTimeWindowedSerde,
  sessionWindowed: createSessionWindowedSerde,
})
