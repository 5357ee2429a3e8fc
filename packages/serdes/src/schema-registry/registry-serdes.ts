import type { Serde } from '#common'
import { createRegistryAvroSerde, type RegistryAvroOptions } from './registry-avro.ts'
import { createRegistryJsonSerde, type RegistryJsonOptions } from './registry-json.ts'
import type { SchemaRegistry } from './schema-registry.ts'

/** The members of `SchemaRegistrySerdes`. */
export interface SchemaRegistrySerdes {
  /**
   * Returns an Avro serde. A record with an unknown schema id pauses its task while the schema is fetched. Nothing
   * checks that `T` matches the schema.
   *
   * @throws ConfigError if `options` is invalid.
   */
  avro<T = unknown>(registry: SchemaRegistry, options?: RegistryAvroOptions): Serde<T>
  /**
   * Returns a JSON serde whose schema is registered as a JSON Schema.
   *
   * @throws ConfigError if `options` is invalid.
   */
  json<T = unknown>(registry: SchemaRegistry, options?: RegistryJsonOptions<T>): Serde<T>
}

/**
 * Serdes for Confluent's wire format, which is a zero byte, the schema id and then the payload.
 *
 * @example
 * ```ts
 * import { SchemaRegistryClient, SchemaRegistrySerdes } from 'millrace/serdes/schema-registry'
 *
 * const registry = new SchemaRegistryClient({ url: 'http://localhost:8081' })
 * const orders = SchemaRegistrySerdes.avro<{ id: number }>(registry, {
 *   schema: { type: 'record', name: 'Order', fields: [{ name: 'id', type: 'long' }] },
 * })
 * ```
 */
export const SchemaRegistrySerdes: SchemaRegistrySerdes = Object.freeze({
  avro: createRegistryAvroSerde,
  json: createRegistryJsonSerde,
})
