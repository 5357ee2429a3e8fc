import type { Serde } from '#common'
import type { SchemaRegistry } from '../schema-registry/schema-registry.ts'
import type { DebeziumColumns, DebeziumRow } from './columns.ts'
import {
  createChangeSerde,
  createKeySerde,
  createRowSerde,
  type DebeziumChange,
  type DebeziumKeyOptions,
  type DebeziumRowOptions,
} from './create-serdes.ts'
import { createAvroFormat, createJsonFormat } from './formats.ts'
import type { DebeziumOptions } from './row-reader.ts'

type Declared<Columns extends DebeziumColumns> = DebeziumOptions<Columns> & { readonly columns: Columns }
type Undeclared = Omit<DebeziumOptions, 'columns' | 'addedColumns'>
type AnyRow = Record<string, unknown>

/** The serdes of one converter. With `columns` the row's type is inferred, and otherwise `Row` is assumed. */
export interface DebeziumFormatSerdes {
  /**
   * Returns a serde that reads the new row of each change, or null for a delete. An unavailable TOAST column is
   * undefined, and tables fill it from the previous row.
   *
   * @throws ConfigError if `options` is invalid.
   */
  row<const Columns extends DebeziumColumns>(
    options: Declared<Columns> & DebeziumRowOptions,
  ): Serde<DebeziumRow<Columns>>
  row<Row = AnyRow>(options?: Undeclared & DebeziumRowOptions): Serde<Row>
  /** Returns a serde that reads whole changes. The tombstone after a delete is null. */
  change<const Columns extends DebeziumColumns>(options: Declared<Columns>): Serde<DebeziumChange<DebeziumRow<Columns>>>
  change<Row = AnyRow>(options?: Undeclared): Serde<DebeziumChange<Row>>
  /** Returns a serde that reads a key as an object of the primary key's columns. */
  key<const Columns extends DebeziumColumns>(
    options: { readonly columns: Columns } & DebeziumKeyOptions,
  ): Serde<DebeziumRow<Columns>>
  key<Key = AnyRow>(): Serde<Key>
}

function createFormatSerdes(createFormat: typeof createJsonFormat): DebeziumFormatSerdes {
  return Object.freeze({
    row: (options?: object) => createRowSerde(createFormat(false), options),
    change: (options?: object) => createChangeSerde(createFormat(false), options),
    key: (options?: object) => createKeySerde(createFormat(true), options),
  })
}

/** The members of `DebeziumSerdes`. */
export interface DebeziumSerdes {
  /** For Kafka Connect's JSON converter, with or without the schema envelope. */
  readonly json: DebeziumFormatSerdes
  /** For an Avro converter that writes Confluent's wire format. The serdes register no schema. */
  avro(registry: SchemaRegistry): DebeziumFormatSerdes
}

/**
 * Serdes for the topics of Debezium's connectors.
 *
 * @example
 * ```ts
 * import { DebeziumSerdes } from 'millrace/serdes'
 *
 * const accountKey = DebeziumSerdes.json.key({ columns: { id: 'integer' } })
 * const account = DebeziumSerdes.json.row({ columns: { id: 'integer', balance: 'decimal(2)', notes: 'string?' } })
 * ```
 */
export const DebeziumSerdes: DebeziumSerdes = Object.freeze({
  json: createFormatSerdes(createJsonFormat),
  avro: (registry: SchemaRegistry) => createFormatSerdes((isKey) => createAvroFormat(registry, isKey)),
})
