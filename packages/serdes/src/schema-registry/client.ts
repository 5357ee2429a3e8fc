import { setTimeout as delay } from 'node:timers/promises'
import { resolveClientOptions, type SchemaRegistryClientOptions } from './client-options.ts'
import { getQualifier, qualifySubject } from './contexts.ts'
import { RegistryHttp, type RegistryResponse } from './http.ts'
import { type RegisteredSchema, type SchemaInfo, type SchemaRegistry, SchemaRegistryError } from './schema-registry.ts'
import { SharedCalls } from './shared-calls.ts'

// The registry's own codes for a missing subject, version and schema. Any other 404 comes from a wrong address.
const NOT_FOUND = [40401, 40402, 40403]
// A replica may lag behind the node that assigned an id. Without retries, its 404 would discard a valid record.
const REPLICA_RETRIES = 3

const GUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i

const HINTS_BY_STATUS: Readonly<Record<number, string>> = {
  401: 'Check the credentials in auth.',
  403: 'Give this user access to the subject.',
  409: "Make the schema compatible with the subject's earlier versions.",
  422: 'Correct the schema.',
}

function isNotFound({ status, body }: RegistryResponse): boolean {
  return status === 404 && NOT_FOUND.includes(body?.error_code)
}

function createRejectionError({ status, body, request }: RegistryResponse): SchemaRegistryError {
  const serverMessage = typeof body?.message === 'string' ? ` (${body.message.slice(0, 1000)})` : ''
  const hint = HINTS_BY_STATUS[status] ?? 'Check that url is the address of a Schema Registry.'
  const problem = status === 200 ? 'an unexpected body' : `status ${status}${serverMessage}`
  return new SchemaRegistryError(
    'SCHEMA_REGISTRY_REFUSED',
    `Schema Registry responded to ${request} with ${problem}. ${hint}`,
  )
}

function readInteger(response: RegistryResponse, name: 'id' | 'version'): number {
  const value = response.body?.[name]
  if (response.status !== 200 || !Number.isInteger(value) || value !== (value | 0)) throw createRejectionError(response)
  return value
}

function readWriteTransforms(ruleSet: any): string[] {
  return [ruleSet?.domainRules, ruleSet?.encodingRules]
    .flat()
    .filter((rule) => rule && !rule.disabled && rule.kind !== 'CONDITION' && rule.mode !== 'READ')
    .map((rule) => String(rule.name ?? rule.type))
}

function readSchema(response: RegistryResponse): SchemaInfo {
  if (response.status !== 200 || typeof response.body?.schema !== 'string') throw createRejectionError(response)
  const { schemaType, schema, references, subject, guid, ruleSet } = response.body
  const writeTransforms = readWriteTransforms(ruleSet)
  return {
    schemaType: schemaType ?? 'AVRO',
    schema,
    references,
    ...(typeof subject === 'string' && { subject }),
    ...(GUID.test(guid) && { guid }),
    ...(writeTransforms.length > 0 && { writeTransforms }),
  }
}

/**
 * An HTTP client for a Confluent-compatible Schema Registry. While the registry is down, a call keeps retrying until
 * its signal is aborted. Identical concurrent calls share one request. The client does not cache results; the serdes
 * do.
 *
 * @example
 * ```ts
 * import { SchemaRegistryClient, SchemaRegistrySerdes } from 'millrace/serdes/schema-registry'
 *
 * const registry = new SchemaRegistryClient({ url: 'http://localhost:8081' })
 * const names = SchemaRegistrySerdes.avro<string>(registry, { schema: 'string' })
 * ```
 */
export class SchemaRegistryClient implements SchemaRegistry {
  // ECMAScript private fields, so that logging a config that contains the client cannot expose credentials.
  readonly #http: RegistryHttp
  readonly #initialBackoffMs: number
  readonly #qualifier: string
  readonly #normalize: boolean
  readonly #calls = new SharedCalls<RegistryResponse>()

  /**
   * Creates a client. It makes no request until a method is called.
   *
   * @throws ConfigError if `options` is invalid.
   */
  constructor(options: SchemaRegistryClientOptions) {
    const settings = resolveClientOptions(options)
    this.#http = new RegistryHttp(settings)
    this.#initialBackoffMs = settings.initialBackoffMs
    this.#qualifier = settings.context === undefined ? '' : `:.${settings.context.replace(/^\./, '')}:`
    this.#normalize = settings.normalize ?? false
  }

  /** Registers the schema under the subject, unless it is already there, and returns its id. */
  async register(subject: string, schema: SchemaInfo, signal?: AbortSignal): Promise<number> {
    const path = `${this.getSubjectPath(subject)}/versions?normalize=${this.#normalize}`
    return readInteger(await this.sendRequest(path, schema, signal), 'id')
  }

  /** Returns the id of a schema that is registered under the subject, or null. */
  lookUp(subject: string, schema: SchemaInfo, signal?: AbortSignal): Promise<number | null> {
    return this.lookUpField('id', subject, schema, signal)
  }

  /** Returns the version under which a schema is registered in the subject, or null. */
  versionOf(subject: string, schema: SchemaInfo, signal?: AbortSignal): Promise<number | null> {
    return this.lookUpField('version', subject, schema, signal)
  }

  /** Returns the schema with this id, or null. The id is looked up in the registry context of `subject`. */
  async schemaById(id: number, signal?: AbortSignal, subject = ''): Promise<SchemaInfo | null> {
    const path = (scope: string): string =>
      `/schemas/ids/${encodeURIComponent(id)}${scope && `?subject=${encodeURIComponent(scope)}`}`
    const qualifiedSubject = qualifySubject(subject, this.#qualifier)
    // A record may be on a topic whose subject lacks its schema, and some registries then find it only by its context.
    return this.fetchSchema(path(qualifiedSubject), path(getQualifier(qualifiedSubject)), signal)
  }

  /** Returns the schema with this GUID, or null. */
  schemaByGuid(guid: string, signal?: AbortSignal): Promise<SchemaInfo | null> {
    const path = `/schemas/guids/${encodeURIComponent(guid)}`
    return this.fetchSchema(path, path, signal)
  }

  /**
   * Returns one version of a subject, or null. A numbered version is found even if it is soft-deleted, because old
   * records may refer to it.
   */
  async schemaByVersion(
    subject: string,
    version: number | 'latest',
    signal?: AbortSignal,
  ): Promise<RegisteredSchema | null> {
    const path = `${this.getSubjectPath(subject)}/versions/${version === 'latest' ? version : `${encodeURIComponent(version)}?deleted=true`}`
    const response = await this.sendRequest(path, undefined, signal)
    return isNotFound(response)
      ? null
      : { ...readSchema(response), id: readInteger(response, 'id'), version: response.body.version }
  }

  private getSubjectPath(subject: string): string {
    return `/subjects/${encodeURIComponent(qualifySubject(subject, this.#qualifier))}`
  }

  private async lookUpField(
    field: 'id' | 'version',
    subject: string,
    schema: SchemaInfo,
    signal: AbortSignal | undefined,
  ): Promise<number | null> {
    const response = await this.sendRequest(
      `${this.getSubjectPath(subject)}?normalize=${this.#normalize}`,
      schema,
      signal,
    )
    return isNotFound(response) ? null : readInteger(response, field)
  }

  private async fetchSchema(
    path: string,
    lastPath: string,
    signal: AbortSignal | undefined,
  ): Promise<SchemaInfo | null> {
    for (let retry = 0; ; retry++) {
      const response = await this.sendRequest(retry < REPLICA_RETRIES ? path : lastPath, undefined, signal)
      if (!isNotFound(response)) return readSchema(response)
      if (retry === REPLICA_RETRIES) return null
      await delay(this.#initialBackoffMs * 2 ** retry, undefined, { signal })
    }
  }

  private sendRequest(
    path: string,
    info: SchemaInfo | undefined,
    signal: AbortSignal | undefined,
  ): Promise<RegistryResponse> {
    const references = info?.references?.length ? info.references : undefined
    const body = info && JSON.stringify({ schemaType: info.schemaType, schema: info.schema, references })
    return this.#calls.join(`${path} ${body}`, (sharedSignal) => this.#http.request(path, body, sharedSignal), signal)
  }
}
