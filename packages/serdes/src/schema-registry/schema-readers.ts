import { ConfigError, type SerdeContext, type SerdeHookContext } from '#common'
import { createReadError, createSerdeConfigError } from '../errors.ts'
import type { SchemaInfo, SchemaRegistry } from './schema-registry.ts'
import { awaitValue, runSteps, type Steps } from './steps.ts'
import { consumeFrame, type Frame, parseFrame, type SchemaId } from './wire-format.ts'

// Corrupted bytes can contain any id, so the cache of missing ids has a TTL and a maximum size.
const MISSING_ID_TTL_MS = 60_000
const MAX_MISSING_IDS = 1000

export type Decode = (bytes: Buffer, frame: Frame) => unknown

/** The format-specific part of reading Avro or Protobuf. */
export interface ReadFormat {
  readonly schemaType: string
  /** For messages: the format, this serde, and the one for bytes without an id. */
  readonly title: string
  readonly serdeName: string
  readonly plainSerde: string
  /** Creates a decoder for data that was written with the registered schema `info`. */
  createDecoder(id: SchemaId, info: SchemaInfo, subject: string, signal: AbortSignal | undefined): Steps<Decode>
}

/** Each registry context has separate ids, so an id identifies a schema only together with a subject. */
interface SubjectReaders {
  readonly subject: string
  readonly decoders: Map<SchemaId, Decode>
}

/** Creates a decoder that always throws a read error with `reason`. */
export function createFailingDecoder(serdeName: string, reason: string): Decode {
  return () => {
    throw createReadError(serdeName, reason)
  }
}

/** The deserializer of a registry serde. It caches one decoder per schema id. */
export class SchemaReaders {
  private readonly registry: SchemaRegistry
  private readonly format: ReadFormat
  private readonly getSubject: (topic: string, isKey: boolean) => string
  private readonly bySubject = new Map<string, SubjectReaders>()
  private readonly keys = new Map<string, SubjectReaders>()
  private readonly values = new Map<string, SubjectReaders>()
  /** Fallback for bytes read under a different topic than in `ready`. Null if the id maps to two schemas. */
  private readonly decodersById = new Map<SchemaId, { schema: string; decode: Decode } | null>()
  private readonly missingUntil = new Map<string, number>()

  constructor(registry: SchemaRegistry, format: ReadFormat, getSubject: (topic: string, isKey: boolean) => string) {
    this.registry = registry
    this.format = format
    this.getSubject = getSubject
  }

  readonly ready = (bytes: Buffer, context: SerdeHookContext): Promise<void> | undefined => {
    const id = parseFrame(bytes, context)?.id
    if (id === undefined) return undefined
    const { subject, decoders } = this.getTopicReaders(context)
    if (decoders.has(id) || (this.missingUntil.get(`${id} ${subject}`) ?? 0) > performance.now()) return undefined
    return runSteps(this.fetch(id, subject, context.signal))
  }

  readonly deserialize = (bytes: Buffer, context: SerdeContext): unknown => {
    const frame = consumeFrame(bytes, context, this.format.serdeName, this.format.plainSerde)
    const readers = this.getTopicReaders(context)
    return (readers.decoders.get(frame.id) ?? this.fetchSync(frame.id, readers))(bytes, frame)
  };

  /** Caches a decoder for `id`. Writers call it too, because a store reads its own writes without calling `ready`. */
  *addDecoder(id: SchemaId, info: SchemaInfo, subject: string, signal: AbortSignal | undefined): Steps<void> {
    const { schemaType, serdeName, title } = this.format
    const decode =
      info.schemaType === schemaType
        ? yield* this.format.createDecoder(id, info, subject, signal)
        : createFailingDecoder(serdeName, `their schema, id ${id}, is ${info.schemaType} and not ${title}`)
    this.missingUntil.delete(`${id} ${subject}`)
    this.getSubjectReaders(subject).decoders.set(id, decode)
    const cached = this.decodersById.get(id)
    this.decodersById.set(
      id,
      cached === undefined || cached?.schema === info.schema ? { schema: info.schema, decode } : null,
    )
  }

  private getTopicReaders({ topic = '', isKey = false }: { topic?: string; isKey?: boolean } = {}): SubjectReaders {
    const byTopic = isKey ? this.keys : this.values
    let readers = byTopic.get(topic)
    if (readers === undefined) {
      readers = this.getSubjectReaders(this.getSubject(topic, isKey))
      byTopic.set(topic, readers)
    }
    return readers
  }

  private getSubjectReaders(subject: string): SubjectReaders {
    if (!this.bySubject.has(subject)) this.bySubject.set(subject, { subject, decoders: new Map() })
    return this.bySubject.get(subject)!
  }

  private *fetch(id: SchemaId, subject: string, signal: AbortSignal): Steps<void> {
    const info = yield* awaitValue(this.requestSchema(id, subject, signal))
    if (info === null) {
      if (this.missingUntil.size >= MAX_MISSING_IDS) this.missingUntil.delete(this.missingUntil.keys().next().value!)
      this.missingUntil.set(`${id} ${subject}`, performance.now() + MISSING_ID_TTL_MS)
      return
    }
    try {
      yield* this.addDecoder(id, info, subject, signal)
    } catch (error) {
      // The records are valid, so an unparsable schema must fail the task instead of dropping them.
      throw error instanceof ConfigError
        ? createSerdeConfigError(`Schema ${id} cannot be used. ${error.message}`, error)
        : error
    }
  }

  private requestSchema(id: SchemaId, subject: string, signal: AbortSignal): ReturnType<SchemaRegistry['schemaById']> {
    if (typeof id === 'number') return this.registry.schemaById(id, signal, subject)
    if (this.registry.schemaByGuid) return this.registry.schemaByGuid(id, signal)
    throw createSerdeConfigError(
      "A record's header names its schema by a GUID, but this registry has no method schemaByGuid.",
    )
  }

  /** Handles a missing id, or a caller that skipped `ready`. The latter requires a synchronous registry. */
  private fetchSync(id: SchemaId, { subject, decoders }: SubjectReaders): Decode {
    if (!this.missingUntil.has(`${id} ${subject}`)) {
      const cached = this.decodersById.get(id)
      if (cached) return cached.decode
      const abortController = new AbortController()
      const pending = runSteps(this.fetch(id, subject, abortController.signal))
      if (pending) {
        pending.catch(() => {})
        abortController.abort()
        throw createSerdeConfigError(
          `Schema ${id} has not been fetched yet. Outside a topology, await serde.ready() first.`,
        )
      }
    }
    const { serdeName, title, plainSerde } = this.format
    const hint = `They may come from another registry, or be plain ${title}, which ${plainSerde} reads`
    return decoders.get(id) ?? createFailingDecoder(serdeName, `the registry has no schema with id ${id}. ${hint}`)
  }
}
