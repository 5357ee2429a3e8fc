import { stringifyWithBigints } from '../json/large-integers.ts'
import { SchemaSource } from '../schema-source.ts'
import { type RegisteredSchema, type SchemaInfo, type SchemaRegistry, SchemaRegistryError } from './schema-registry.ts'

function computeIdentity({ schemaType, schema, references = [] }: SchemaInfo): string {
  try {
    const used = references.map(({ name, subject, version }) => [name, subject, version])
    const content = schemaType === 'PROTOBUF' ? schema : new SchemaSource(schema).json
    return stringifyWithBigints([schemaType, content, used], (_, value) => value)
  } catch (cause) {
    throw new SchemaRegistryError('SCHEMA_REGISTRY_REFUSED', 'The schema to register must be JSON text.', { cause })
  }
}

/**
 * An in-memory registry for tests. It responds synchronously, so a test driver needs no `await`. As in Confluent's
 * registry, equal schemas share an id across subjects. It does not check schema compatibility.
 *
 * @example
 * ```ts
 * import { InMemorySchemaRegistry, SchemaRegistrySerdes } from 'millrace/serdes/schema-registry'
 *
 * const names = SchemaRegistrySerdes.avro<string>(new InMemorySchemaRegistry(), { schema: 'string' })
 * ```
 */
export class InMemorySchemaRegistry implements SchemaRegistry {
  private readonly ids = new Map<string, number>()
  private readonly schemas = new Map<number, SchemaInfo>()
  private readonly idsBySubject = new Map<string, number[]>()

  /** Registers the schema under the subject, unless it is already there, and returns its id. Ids start at 1. */
  register(subject: string, schema: SchemaInfo): number {
    const missing = schema.references?.find((used) => !this.schemaByVersion(used.subject, used.version))
    if (missing) {
      const message = `The schema refers to version ${missing.version} of "${missing.subject}". Register that first.`
      throw new SchemaRegistryError('SCHEMA_NOT_REGISTERED', message)
    }
    const identity = computeIdentity(schema)
    const id = this.ids.get(identity) ?? this.ids.size + 1
    this.ids.set(identity, id)
    this.schemas.set(id, structuredClone(schema))
    const versions = this.idsBySubject.get(subject) ?? []
    if (!versions.includes(id)) this.idsBySubject.set(subject, [...versions, id])
    return id
  }

  /** Returns the id of a schema that is registered under the subject, or null. */
  lookUp(subject: string, schema: SchemaInfo): number | null {
    const id = this.ids.get(computeIdentity(schema))
    return this.idsBySubject.get(subject)?.find((versionId) => versionId === id) ?? null
  }

  /** Returns the version under which a schema is registered in the subject, or null. */
  versionOf(subject: string, schema: SchemaInfo): number | null {
    const id = this.lookUp(subject, schema)
    return id === null ? null : this.idsBySubject.get(subject)!.indexOf(id) + 1
  }

  /** Returns the schema with this id, or null. */
  schemaById(id: number): SchemaInfo | null {
    return this.schemas.get(id) ?? null
  }

  /** Returns one version of a subject, or null. Versions start at 1. */
  schemaByVersion(subject: string, version: number | 'latest'): RegisteredSchema | null {
    const versions = this.idsBySubject.get(subject) ?? []
    const number = version === 'latest' ? versions.length : version
    const id = versions[number - 1]
    return id === undefined ? null : { ...this.schemas.get(id)!, id, version: number }
  }

  /** Returns all subjects, in the order in which they were first registered. */
  subjects(): string[] {
    return [...this.idsBySubject.keys()]
  }
}
