import '../schema-comparers.ts'

export { SchemaRegistryClient } from './client.ts'
export type { SchemaRegistryAuth, SchemaRegistryClientOptions } from './client-options.ts'
export { InMemorySchemaRegistry } from './in-memory-registry.ts'
export type { RegistryAvroOptions } from './registry-avro.ts'
export type { RegistryJsonOptions } from './registry-json.ts'
export { SchemaRegistrySerdes } from './registry-serdes.ts'
export {
  type RegisteredSchema,
  type SchemaInfo,
  type SchemaReference,
  type SchemaRegistry,
  SchemaRegistryError,
} from './schema-registry.ts'
export type { SubjectNameStrategy, SubjectOptions } from './subjects.ts'
