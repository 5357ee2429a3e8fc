import { MillraceError } from '#common'

/** A reference from one schema to a type that is registered under another subject. */
export interface SchemaReference {
  /** The full name of an Avro type, the `$ref` of a JSON Schema, or the path of a Protobuf import. */
  readonly name: string
  readonly subject: string
  readonly version: number
}

/** A schema as it is stored in a registry. */
export interface SchemaInfo {
  /** The schema's format: `AVRO`, `JSON` or `PROTOBUF`. */
  readonly schemaType: string
  /** The schema's text. For Protobuf it may also be a file descriptor in Base64. */
  readonly schema: string
  readonly references?: readonly SchemaReference[] | undefined
  /** The subject under which the schema was found, if the registry reports it. */
  readonly subject?: string | undefined
  /** The id that identifies the schema across contexts and registries, if the registry supports such ids. */
  readonly guid?: string | undefined
  /** The names of the enabled data contract rules that transform a value when it is written, such as encryption. */
  readonly writeTransforms?: readonly string[] | undefined
}

/** One version of a subject. */
export interface RegisteredSchema extends SchemaInfo {
  readonly id: number
  readonly version: number
}

/**
 * The registry operations that the serdes use. Each method may return its result directly or as a promise, and returns
 * null if it finds nothing.
 */
export interface SchemaRegistry {
  /** Registers the schema under the subject, unless it is already there, and returns its id. */
  register(subject: string, schema: SchemaInfo, signal?: AbortSignal): number | Promise<number>
  /** Returns the id of a schema that is registered under the subject. */
  lookUp(subject: string, schema: SchemaInfo, signal?: AbortSignal): number | null | Promise<number | null>
  /**
   * Returns the version under which a schema is registered in the subject. Only Protobuf files with imports need it.
   */
  versionOf?(subject: string, schema: SchemaInfo, signal?: AbortSignal): number | null | Promise<number | null>
  /** Returns the schema with this id. `subject` identifies the registry context that the id belongs to. */
  schemaById(id: number, signal?: AbortSignal, subject?: string): SchemaInfo | null | Promise<SchemaInfo | null>
  /** Returns the schema with this GUID. It is needed only for records that carry a schema GUID in a header. */
  schemaByGuid?(guid: string, signal?: AbortSignal): SchemaInfo | null | Promise<SchemaInfo | null>
  /** Returns one version of a subject. */
  schemaByVersion(
    subject: string,
    version: number | 'latest',
    signal?: AbortSignal,
  ): RegisteredSchema | null | Promise<RegisteredSchema | null>
}

/**
 * Thrown when the registry rejects a request, or does not have a schema that a serde is configured to use. It never
 * indicates a bad record.
 */
export class SchemaRegistryError extends MillraceError {}
