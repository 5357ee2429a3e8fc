import type { LossyOptions } from '../lossless.ts'

/**
 * An Avro schema, given as a parsed JSON value, as JSON text, as the bytes of a UTF-8 file, or as the name of a
 * primitive type. Text may contain a byte-order mark and comments. If a default is outside ±(2^53 − 1), pass the schema
 * as text or write that default as a bigint.
 *
 * Java's serializers accept some schemas that the Avro specification forbids, so registries contain them. Millrace
 * accepts them too:
 *
 * - Names and symbols may contain any character, and a type may be used before it is defined.
 * - A type may be defined twice, in the schema or in a reference, if its fields, symbols or size are the same.
 * - A default is checked only when it is needed. A union's default belongs to the first branch that it fits, and a
 *   `float` or `double` accepts `"NaN"`, `"Infinity"` and `"-Infinity"`.
 */
export type AvroSchema = string | object

/** Converts between a logical type's underlying Avro value and what the application sees. */
export interface AvroLogicalType {
  /**
   * Converts the underlying Avro value when it is read. `schema` is the annotated type, with attributes such as
   * `scale`.
   */
  read(value: any, schema: Readonly<Record<string, any>>): unknown
  /** Converts the application's value to the underlying Avro value when it is written. */
  write(value: any, schema: Readonly<Record<string, any>>): unknown
}

/** Controls how Avro values are represented in JavaScript. These options do not change the bytes. */
export interface AvroValueOptions extends LossyOptions {
  /**
   * The type that a `long` is read as. The default, `number`, throws outside ±(2^53 − 1). Writing accepts both types.
   */
  readonly longs?: 'number' | 'bigint'
  /** Conversions by logical type name, which add to or replace the built-in ones. `false` turns all conversions off. */
  readonly logicalTypes?: false | Readonly<Record<string, AvroLogicalType>>
  /** What to do with a property that is not a field of its record. The default is `error`, or `ignore` with `lossy`. */
  readonly unknownFields?: 'error' | 'ignore'
}

/** The keys of `AvroValueOptions`. */
export const AVRO_VALUE_OPTIONS: readonly string[] = ['longs', 'logicalTypes', 'unknownFields', 'lossy']

/** Options of `Serdes.avro`. */
export interface AvroOptions extends AvroValueOptions {
  /**
   * The schema that the bytes were written with, if it differs from the serde's schema. The serde can then only read:
   * plain Avro data does not identify its schema, so the serde could not read its own output.
   */
  readonly writerSchema?: AvroSchema
  /** The schemas of the named types that the schema refers to. */
  readonly references?: readonly AvroSchema[]
}
