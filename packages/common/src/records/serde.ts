import type { RecordHeaders } from './headers.ts'

/** The context of a serde call. The object is reused: read it during the call and do not retain it. */
export interface SerdeContext {
  /** The topic of the record. For a store, it is the name of the changelog, even when logging is disabled. */
  readonly topic: string
  readonly isKey: boolean
  readonly headers: RecordHeaders
  /** Whether the bytes belong to a store. `headers` may then be the current record's, and do not describe the bytes. */
  readonly inStore?: boolean
  /** Whether a sink writes the bytes to a repartition topic, from which the application reads them back. */
  readonly inRepartition?: boolean
  /** Whether a query hashes the bytes to find the partition to which another producer has sent the key. */
  readonly locatesInput?: boolean
  /**
   * Sets a header on the record that a source emits or a sink sends; `undefined` removes it. `headers` is unchanged.
   * The method is absent in stores, where a serde must encode all its data in the bytes.
   */
  setHeader?(name: string, value: Uint8Array | undefined): void
  /** A JSON serde passes it each key that it writes. A store checks the key's property order with it. */
  readonly onJsonKeyWritten?: ((key: unknown) => void) | undefined
  /** A JSON serde passes it each key that it reads, before validation. */
  readonly onJsonKeyRead?: ((key: unknown) => void) | undefined
}

/** The context that a serde's asynchronous hooks receive. */
export interface SerdeHookContext {
  readonly topic: string
  readonly isKey: boolean
  /** For `ready` at a source or in a loader, the record's headers. */
  readonly headers?: RecordHeaders
  /** Aborted when the task ends. A hook that retries must stop then. */
  readonly signal: AbortSignal
  /** For `prepare`, whether the bytes are only looked up. The hook must then change nothing, such as a registry. */
  readonly isReadOnly?: boolean
}

/** A serde's entry in `describe()`, which upgrade checks compare. Plain JSON. */
export interface SerdeDescription {
  /** Serdes with the same name and schema write the same bytes. Examples: `string`, `long`, `json`, `avro`. */
  readonly name: string
  readonly schema?: unknown
}

/** Serializes values synchronously. It is not called for `null` or `undefined`, which are written as null. */
export interface Serializer<T> {
  /** Serializes a value. The caller may keep the result, so the serializer must not modify it afterwards. */
  serialize: (value: T, context: SerdeContext) => Uint8Array | null
  describe?(): SerdeDescription
  /** Awaited before a task writes to the topic, for example to register a schema. */
  prepare?(context: SerdeHookContext): void | Promise<void>
}

/** Completes values that lack their unchanged parts, such as the rows of a database's change events. */
export interface PartialValues<T> {
  isPartial(value: T): boolean
  /** Returns `value` with its missing parts from `previous`, the key's last value. It must modify neither. */
  merge(value: T, previous: T): T
  /** Called before a table stores a merged value, or a partial one without a previous value. Throws to reject it. */
  assertComplete?(value: T): void
  /** Like `assertComplete`, for a value that is only mapped. Returns a copy that throws when a missing part is read. */
  guardMissingParts?(value: T): T
}

/** Deserializes bytes synchronously. It is not called for null bytes, which are read as `null`. */
export interface Deserializer<T> {
  /**
   * Deserializes bytes. The result may refer to `bytes`, but must not modify them, because they may also go into a dead
   * letter.
   */
  deserialize: (bytes: Buffer, context: SerdeContext) => T
  describe?(): SerdeDescription
  /**
   * Called before a source record or a restored record is used. Return a promise only when there is something to
   * fetch; the task waits for it. A rejection fails the task, and is never treated as a bad record.
   */
  ready?(bytes: Buffer, context: SerdeHookContext): Promise<void> | undefined
  /** Tables, and key-value stores that are fed from a topic, complete each partial value with it. */
  readonly partialValues?: PartialValues<any> | undefined
  /** Whether it reads bytes that `serialize` would write differently. A restore from an input topic then rewrites them. */
  readonly isAsymmetric?: boolean | undefined
}

/** A serializer and a deserializer in one object. */
export interface Serde<T> extends Serializer<T>, Deserializer<T> {}

/** The serdes bound to one topic or store. */
export interface SerdePair {
  readonly key?: Serde<any> | undefined
  readonly value?: Serde<any> | undefined
}

/** Supplies the serdes that a source, sink or store was not given itself. `SerdeRegistry` implements it. */
export interface SerdeResolver {
  forTopic(topic: string): SerdePair
  forStore(store: string): SerdePair
  /** Returns the serdes for a topic whose name is not known yet, and whether any binding by name or pattern exists. */
  forUnknownTopic(): SerdePair & { readonly hasTopicBindings: boolean }
}
