import { lending, type Room, type SerdeContext, type SerdeHookContext, type Serializer } from '#common'
import { createSerdeConfigError, describeType } from '../errors.ts'
import { getQualifier } from './contexts.ts'
import { type SchemaInfo, type SchemaReference, type SchemaRegistry, SchemaRegistryError } from './schema-registry.ts'
import { awaitValue, runSteps, type Steps } from './steps.ts'
import { createFramer, type Framer } from './wire-format.ts'

/**
 * Chooses the subject under which a schema is registered. `topic` uses `<topic>-key` or `<topic>-value`, `record` uses
 * the record's full name, and `topicRecord` uses `<topic>-<record's full name>`. A function returns the subject itself.
 * For a store, the topic is its changelog.
 */
export type SubjectNameStrategy =
  'topic' | 'record' | 'topicRecord' | ((topic: string, isKey: boolean, recordName: string | undefined) => string)

/** Controls how a serde finds the schema id that it writes. */
export interface SubjectOptions {
  /** Chooses the subject under which the schema is registered. Default `'topic'`. */
  readonly subjectNameStrategy?: SubjectNameStrategy
  /**
   * Whether to register the schema if the subject does not have it. If false, a missing schema fails the task. Default
   * true.
   */
  readonly autoRegister?: boolean
  /** Whether to write with the version that is the subject's latest at first use, instead of registering a schema. */
  readonly useLatestVersion?: boolean
  /**
   * The id of the schema to write with, instead of registering one. The id is part of a key's bytes, so pass the
   * producer's id to partition keys as the producer does.
   */
  readonly useSchemaId?: number
  /**
   * Where a sink puts a value's schema id: before the payload (the default) or in a header. The serde reads both forms.
   */
  readonly schemaIdIn?: 'prefix' | 'header'
  /** Whether to write although the schema has rules that encrypt or transform fields, which are not applied. */
  readonly ignoreRules?: boolean
  /** The registered schemas that this one refers to. */
  readonly references?: readonly SchemaReference[]
}

export const SUBJECT_OPTIONS = [
  'schema',
  'subjectNameStrategy',
  'autoRegister',
  'useLatestVersion',
  'useSchemaId',
  'schemaIdIn',
  'ignoreRules',
]

/** The registered schema that a serde writes with. */
export interface WriteTarget {
  readonly id: number
  readonly info: SchemaInfo
  /** The registry's copy of `info`. */
  readonly registered: SchemaInfo
  readonly subject: string
  readonly frame: Framer
}

/** The format-specific part of writing. */
export interface WriteFormat {
  readonly schemaType: 'AVRO' | 'JSON' | 'PROTOBUF'
  readonly recordName: string | undefined
  /** Returns the schema to register or look up under `subject`. Undefined if the option `schema` is not set. */
  readonly getLocalSchema:
    | ((subject: string, signal: AbortSignal | undefined, autoRegister: boolean) => Steps<SchemaInfo>)
    | undefined
  /** Creates a serializer for the registered schema `target`. */
  createWriter(target: WriteTarget, signal: AbortSignal | undefined): Steps<Write>
}

export type Write = (value: unknown, room: Room, context: SerdeContext) => Buffer

const STRATEGIES = {
  topic: (topic, isKey) => `${topic}-${isKey ? 'key' : 'value'}`,
  record: (_topic, _isKey, recordName) => recordName!,
  topicRecord: (topic, _isKey, recordName) => `${topic}-${recordName}`,
} satisfies Record<string, SubjectNameStrategy>

function getSubject(options: SubjectOptions, topic: string, isKey: boolean, recordName: string | undefined): string {
  const { subjectNameStrategy: strategy = 'topic' } = options
  const subject = (typeof strategy === 'function' ? strategy : STRATEGIES[strategy])(topic, isKey, recordName)
  if (typeof subject === 'string' && subject !== '') return subject
  throw createSerdeConfigError(`subjectNameStrategy returned no name for "${topic}".`)
}

/** Creates a function that returns the subject in whose context a record's schema id is looked up. */
export function createReadSubjectResolver(
  options: SubjectOptions,
  recordName: string | undefined,
): (topic: string, isKey: boolean) => string {
  return (topic, isKey) => {
    try {
      return getSubject(options, topic, isKey, recordName)
    } catch {
      // A custom strategy may throw for topics that the serde only reads.
      return STRATEGIES.topic(topic, isKey)
    }
  }
}

function checkOptions(registry: SchemaRegistry, format: WriteFormat, options: SubjectOptions): void {
  if (typeof registry?.schemaById !== 'function') {
    throw createSerdeConfigError(
      `A registry serde needs a SchemaRegistryClient or an InMemorySchemaRegistry, not ${describeType(registry)}.`,
    )
  }
  const { subjectNameStrategy: strategy = 'topic', autoRegister, useLatestVersion, references = [] } = options
  if (typeof strategy !== 'function' && !Object.hasOwn(STRATEGIES, strategy)) {
    throw createSerdeConfigError("subjectNameStrategy must be 'topic', 'record', 'topicRecord' or a function.")
  }
  if (typeof strategy === 'string' && strategy !== 'topic' && format.recordName === undefined) {
    throw createSerdeConfigError(`The '${strategy}' strategy needs a schema with a name (in JSON Schema, a title).`)
  }
  if ([autoRegister, useLatestVersion].some((flag) => flag !== undefined && typeof flag !== 'boolean')) {
    throw createSerdeConfigError('autoRegister and useLatestVersion must be true or false.')
  }
  if (autoRegister && useLatestVersion)
    throw createSerdeConfigError('autoRegister and useLatestVersion cannot both be true.')
  const { useSchemaId } = options
  if (useSchemaId !== undefined && !(Number.isInteger(useSchemaId) && useSchemaId >= 0 && useSchemaId < 2 ** 31))
    throw createSerdeConfigError('useSchemaId must be an integer from 0 to 2147483647.')
  if (useSchemaId !== undefined && (autoRegister || useLatestVersion))
    throw createSerdeConfigError('useSchemaId cannot be combined with autoRegister or useLatestVersion.')
  if (!['prefix', 'header'].includes(options.schemaIdIn ?? 'prefix')) {
    throw createSerdeConfigError("schemaIdIn must be 'prefix' or 'header'.")
  }
  const isReference = (reference: SchemaReference): boolean =>
    typeof reference?.name === 'string' && typeof reference.subject === 'string' && Number.isInteger(reference.version)
  if (!Array.isArray(references) || !references.every(isReference)) {
    throw createSerdeConfigError('references must be an array of { name, subject, version }.')
  }
}

function rejectWriteTransforms(subject: string, ruleNames: readonly string[] | undefined): void {
  if (!ruleNames?.length) return
  throw new SchemaRegistryError(
    'SCHEMA_RULES_UNSUPPORTED',
    `The subject "${subject}" has rules that encrypt or transform fields (${ruleNames.join(', ')}), and Millrace ` +
      'cannot apply them. Write to a subject without such rules, or set ignoreRules if the values are already transformed.',
  )
}

/** The serializer of a registry serde. It caches one schema id for each topic's keys and one for its values. */
export class SubjectWriters {
  private readonly registry: SchemaRegistry
  private readonly format: WriteFormat
  private readonly options: SubjectOptions
  private readonly keys = new Map<string, Write>()
  private readonly values = new Map<string, Write>()
  private readonly bySubject = new Map<string, Write>()

  constructor(registry: SchemaRegistry, format: WriteFormat, options: SubjectOptions) {
    this.registry = registry
    this.format = format
    this.options = options
    checkOptions(registry, format, options)
  }

  readonly prepare = ({ topic, isKey, signal, isReadOnly }: SerdeHookContext): Promise<void> | undefined =>
    // A store calls this even for a serde that can only read.
    this.canWrite() ? runSteps(this.load(topic, isKey, signal, isReadOnly)) : undefined

  readonly serialize: Serializer<unknown>['serialize'] = lending((value, room, context) => {
    const { topic, isKey } = context
    return ((isKey ? this.keys : this.values).get(topic) ?? this.loadSync(topic, isKey))(value, room, context)
  })

  private canWrite(): boolean {
    const { useLatestVersion, useSchemaId } = this.options
    return this.format.getLocalSchema !== undefined || useLatestVersion === true || useSchemaId !== undefined
  }

  /** Handles a caller that skipped `prepare`. It requires a synchronous registry. */
  private loadSync(topic: string, isKey: boolean): Write {
    if (!this.canWrite()) throw createSerdeConfigError('To write, a registry serde needs a schema or useLatestVersion.')
    const abortController = new AbortController()
    const pending = runSteps(this.load(topic, isKey, abortController.signal))
    if (!pending) return (isKey ? this.keys : this.values).get(topic)!
    pending.catch(() => {})
    abortController.abort()
    throw createSerdeConfigError(
      `The serde has no schema id for "${topic}" yet. Outside a topology, await serde.prepare() first.`,
    )
  }

  private *load(topic: string, isKey: boolean, signal: AbortSignal | undefined, isReadOnly = false): Steps<void> {
    if (isKey && this.options.schemaIdIn === 'header') {
      // Stores, queries and joins have no headers, so they would serialize and partition the same key differently.
      throw createSerdeConfigError(`schemaIdIn: 'header' is for values, but this serde writes the keys of "${topic}".`)
    }
    const subject = getSubject(this.options, topic, isKey, this.format.recordName)
    // A fixed id has the same schema for all subjects of a context.
    const cacheKey = this.options.useSchemaId === undefined ? subject : getQualifier(subject)
    if (!this.bySubject.has(cacheKey)) {
      const [id, info] = yield* this.resolveSchema(subject, signal, isReadOnly)
      // A new version inherits the subject's rules, so only the registry's copy shows them.
      const registered =
        this.options.useLatestVersion && this.options.schemaIdIn !== 'header'
          ? info
          : ((yield* awaitValue(this.registry.schemaById(id, signal, subject))) ?? info)
      if (this.options.ignoreRules !== true)
        rejectWriteTransforms(subject, info.writeTransforms ?? registered.writeTransforms)
      const frame = createFramer(id, this.options.schemaIdIn === 'header' ? (registered.guid ?? id) : undefined)
      const write = yield* this.format.createWriter({ id, info, registered, subject, frame }, signal)
      // Keeps the first result: if the id changed while a task runs, its serialized keys would change.
      if (!this.bySubject.has(cacheKey)) this.bySubject.set(cacheKey, write)
    }
    const writers = isKey ? this.keys : this.values
    writers.set(topic, this.bySubject.get(cacheKey)!)
  }

  private *resolveSchema(
    subject: string,
    signal: AbortSignal | undefined,
    isReadOnly: boolean,
  ): Steps<[number, SchemaInfo]> {
    const { useSchemaId: id, useLatestVersion } = this.options
    if (useLatestVersion) return yield* this.fetchLatestSchema(subject, signal)
    if (id === undefined) return yield* this.resolveLocalSchema(subject, signal, isReadOnly)
    const info = yield* awaitValue(this.registry.schemaById(id, signal, subject))
    if (info?.schemaType === this.format.schemaType) return [id, info]
    const message = `The registry has no ${this.format.schemaType} schema with the id ${id}. Correct useSchemaId.`
    throw new SchemaRegistryError('SCHEMA_NOT_REGISTERED', message)
  }

  private *fetchLatestSchema(subject: string, signal: AbortSignal | undefined): Steps<[number, SchemaInfo]> {
    const registered = yield* awaitValue(this.registry.schemaByVersion(subject, 'latest', signal))
    if (registered?.schemaType === this.format.schemaType) return [registered.id, registered]
    const message = `The subject "${subject}" has no ${this.format.schemaType} schema as its latest version. Register one.`
    throw new SchemaRegistryError('SCHEMA_NOT_REGISTERED', message)
  }

  private *resolveLocalSchema(
    subject: string,
    signal: AbortSignal | undefined,
    isReadOnly: boolean,
  ): Steps<[number, SchemaInfo]> {
    const autoRegister = !isReadOnly && this.options.autoRegister !== false
    const info = yield* this.format.getLocalSchema!(subject, signal, autoRegister)
    const id = yield* awaitValue(
      autoRegister ? this.registry.register(subject, info, signal) : this.registry.lookUp(subject, info, signal),
    )
    if (id !== null) return [id, info]
    const hint = isReadOnly ? 'Use the module that is deployed' : 'Register it, or turn autoRegister on'
    const message = `The subject "${subject}" does not have this serde's schema. ${hint}.`
    throw new SchemaRegistryError('SCHEMA_NOT_REGISTERED', message)
  }
}
