import { getRedactedMessage, partitionForKey, RecordHeaders, type Serde, type SerdeContext } from '#common'
import {
  getInspector,
  getKeyLayout,
  getValueRelocator,
  isKeyPartitioner,
  type PartitionMapper,
  type SinkPlan,
  type StorePlan,
  type SubtopologyPlan,
} from '#core/internal'
import type { RawRecord } from '#kafka'
import type { Session } from '../cluster/session.ts'
import { CommandError, createUsageError, isUnregisteredSchemaError } from '../errors.ts'
import { quoteName } from '../text-format.ts'
import type { InputTopic } from './layout.ts'

/** With this much evidence, the rows of a store with other keys pass the check in one of a million cases. */
export const MIN_EVIDENCE_BITS = 20
const WINDOW_SUFFIX_BYTES = new Map([
  ['timeWindowed', 8],
  ['sessionWindowed', 16],
])

/** Returns the serialized key of the records that own a row. A string stands for its UTF-8 bytes. */
export type RecordKeyFunction = (row: { readonly key: any; readonly value: any }) => string | Uint8Array

/** Tells a split where rows belong, if that cannot be derived. A module exports it as `split`. */
export interface SplitOptions {
  /** A function for each store that is not keyed by its records' key, by the store's name. */
  readonly keys?: Readonly<Record<string, RecordKeyFunction>> | undefined
  /** The partitioner of the inputs and repartition topics, on serialized keys. Default: murmur2, as in Java. */
  readonly partitioner?: ((key: Buffer, partitionCount: number) => number) | undefined
}

/** The partition counts of a topic in the savepoint and after the restore. */
export interface Resizing {
  readonly savedCount: number
  readonly count: number
}

/** Distributes the records of one saved store or repartition topic. */
export interface Router {
  /** Resolves when the serdes can read `records`. */
  prepare(records: readonly RawRecord[]): Promise<void>
  /** Returns the new partition of a record from `savedPartition`. Throws `SPLIT_REFUSED` if it does not belong there. */
  selectPartition(record: RawRecord, savedPartition: number): number
  /** Returns the record with the partition numbers in its value replaced. */
  relocate(record: RawRecord): RawRecord
  /** Throws `SPLIT_REFUSED` unless the records so far show that `selectPartition` is right. */
  requireEvidence(): void
}

/** Creates the error for a split that could put state into the wrong task. */
export function createSplitError(reason: string): CommandError {
  return new CommandError(
    'SPLIT_REFUSED',
    `Nothing was changed, because the tasks cannot be split. ${reason} To restore without a split, add --keep-tasks.`,
  )
}

/** Returns the size of each window that `serde` appends to a key, outermost first. */
export function getWindowSizes(serde: Pick<Serde<unknown>, 'describe'> | undefined): number[] {
  return (serde?.describe?.().name.split('<') ?? []).flatMap((name) => WINDOW_SUFFIX_BYTES.get(name) ?? [])
}

const removeSuffix = (key: Buffer, length: number): Buffer => (length === 0 ? key : key.subarray(0, -length))

/** Computes the partitions of keys before and after a split. */
export class KeyRouter {
  private readonly session: Session
  private readonly inputs: readonly InputTopic[]
  private readonly resizings: ReadonlyMap<string, Resizing>
  private readonly options: SplitOptions
  private readonly partitioner: NonNullable<SplitOptions['partitioner']>
  private readonly windowSizesByTopic: ReadonlyMap<string, readonly number[]>

  /** For each sub-topology that has split rows, the most evidence for the partitioner that one store has given. */
  private readonly rowEvidenceBits = new Map<SubtopologyPlan, number>()

  /** `resizings` has the repartition topics. */
  constructor(
    session: Session,
    inputs: readonly InputTopic[],
    resizings: ReadonlyMap<string, Resizing>,
    options: SplitOptions,
  ) {
    const functions = [options.partitioner ?? partitionForKey, ...Object.values(options.keys ?? {})]
    if (
      typeof options !== 'object' ||
      Object.keys(options).some((name) => name !== 'keys' && name !== 'partitioner') ||
      functions.some((value) => typeof value !== 'function')
    )
      throw createUsageError(
        'split must be an object with keys, which has a function for each store, or with a function partitioner.',
      )
    this.session = session
    this.inputs = inputs
    this.resizings = resizings
    this.options = options
    this.partitioner = options.partitioner ?? partitionForKey
    this.windowSizesByTopic = new Map(
      inputs.map(({ topic, source }) => [topic, getWindowSizes(source.getDeserializers(topic).key)]),
    )
  }

  /** Returns the partition of a key of `topic`, among `count`. A windowed key goes to the partition of the key inside it. */
  getPartition(topic: string, key: Buffer, count: number): number {
    return this.partitioner(removeSuffix(key, this.windowSizesByTopic.get(topic)![0] ?? 0), count)
  }

  /** Throws unless the partitions that `sink` selects follow from the serialized keys. */
  requireKeyPartitioner({ partitioner, topic }: SinkPlan): void {
    if (!partitioner || isKeyPartitioner(partitioner) || this.options.partitioner) return
    throw createSplitError(
      `The repartition topic ${quoteName(String(topic))} has its own partitioner. Export it as split.partitioner.`,
    )
  }

  /**
   * Throws unless the rows, or input keys with `inputBits` of evidence, show the partitioner of the sub-topology's
   * producers. Call it after `requireEvidence` of all stores.
   */
  requireKnownPartitioner(subtopology: SubtopologyPlan, inputBits: number): void {
    const rowBits = this.rowEvidenceBits.get(subtopology)
    if (this.options.partitioner || rowBits === undefined || Math.max(rowBits, inputBits) >= MIN_EVIDENCE_BITS) return
    throw createSplitError(
      `The store ${quoteName(subtopology.stores[0]!.name)} and its new input partitions have too few keys to show the producers' ` +
        "partitioner. Export it as split.partitioner; Java's is partitionForKey.",
    )
  }

  createRepartitionRouter(sink: SinkPlan): Router {
    const topic = sink.topic as string
    const { savedCount, count } = this.resizings.get(topic)!
    const relocateValue = getValueRelocator(sink.getSerializers(topic).value)
    return {
      prepare: async () => {},
      selectPartition: ({ key }, savedPartition) => {
        if (count === savedCount) return savedPartition
        this.requireKeyPartitioner(sink)
        if (count % savedCount !== 0)
          throw createSplitError(
            `${quoteName(topic)} has unprocessed records in ${savedCount} partitions, and would have ${count}.`,
          )
        return key === null ? savedPartition : this.mapKey(topic, key, savedPartition)
      },
      relocate: (record) =>
        relocateValue && record.value
          ? { ...record, value: relocateValue(record.key!, record.value, this.mapPartition) }
          : record,
      requireEvidence() {},
    }
  }

  createStoreRouter(store: StorePlan, subtopology: SubtopologyPlan, { savedCount, count }: Resizing): Router {
    const { serdes } = this.session.config.userConfig
    const inspector = getInspector(store.builder, serdes)
    const layout = getKeyLayout(store.builder)
    const getUserKey = Object.hasOwn(this.options.keys ?? {}, store.name) ? this.options.keys![store.name] : undefined
    const keySerde = layout?.keySerde ?? inspector?.keySerde
    const suffixBytes = this.getStoreSuffixBytes(store, subtopology, keySerde)
    const hint = `Export a function that returns each row's record key as split.keys[${quoteName(store.name)}]`
    const decodeRow = (record: RawRecord): Pick<RawRecord, 'value' | 'headers'> & { readonly key: Buffer } =>
      inspector?.decodeRow(record) ?? { key: record.key!, value: record.value, headers: record.headers }
    const createContext = (isKey: boolean, headers = RecordHeaders.empty): SerdeContext => ({
      topic: store.topic,
      isKey,
      inStore: true,
      headers,
    })

    const getRecordKey = (record: RawRecord): Buffer => {
      const { key, value, headers } = decodeRow(record)
      if (!getUserKey) return removeSuffix(layout?.extractKey?.(key) ?? key, suffixBytes)
      try {
        const row = inspector
          ? {
              key: inspector.keySerde!.deserialize(key, createContext(true, headers)),
              value: value && inspector.valueSerde!.deserialize(value, createContext(false, headers)),
            }
          : { key, value }
        return Buffer.from(getUserKey(row) as Uint8Array)
      } catch (error) {
        throw createSplitError(`split.keys[${quoteName(store.name)}] failed: ${getRedactedMessage(error)}.`)
      }
    }

    // A producer can write other bytes for the same key than these serdes do.
    const isCanonical = !/json|avro|protobuf|unknown/i.test(keySerde?.describe?.().name ?? 'unknown')
    const isTrusted = getUserKey !== undefined || (layout !== undefined && isCanonical)
    const distinctKeys = new Set<string>()
    let isPrepared = false
    return {
      prepare: async (records) => {
        if (!getUserKey || !inspector || count === savedCount) return
        const signal = AbortSignal.timeout(this.session.config.requestTimeoutMs)
        for (const part of ['key', 'value'] as const) {
          const serde = inspector[`${part}Serde`]!
          const context = { ...createContext(part === 'key'), signal }
          try {
            if (!isPrepared) await serde.prepare?.({ ...context, isReadOnly: true })
          } catch (error) {
            // The rows are only deserialized, which needs no id for the serde's own schema.
            if (!isUnregisteredSchemaError(error)) throw error
          }
          for (const row of serde.ready ? records.map(decodeRow) : []) {
            const pending =
              row[part] && serde.ready!(row[part], { ...context, headers: row.headers ?? RecordHeaders.empty })
            if (pending) await pending
          }
        }
        isPrepared = true
      },
      selectPartition: (record, savedPartition) => {
        if (count === savedCount || record.key === null) return savedPartition
        const key = getRecordKey(record)
        const partition = this.partitioner(key, count)
        if (!(partition >= 0 && partition < count && partition % savedCount === savedPartition)) {
          throw createSplitError(
            `The store ${quoteName(store.name)} is not keyed by its records' key: a row of partition ${savedPartition} has a key of ` +
              `partition ${partition % savedCount}. ${hint}, or the producers' partitioner as split.partitioner.`,
          )
        }
        if (distinctKeys.size < MIN_EVIDENCE_BITS) distinctKeys.add(key.toString('latin1'))
        return partition
      },
      relocate: (record) =>
        layout?.relocateValue && record.value
          ? { ...record, value: layout.relocateValue(record.key!, record.value, this.mapPartition) }
          : record,
      requireEvidence: () => {
        if (distinctKeys.size === 0) return
        const bits = distinctKeys.size * Math.log2(savedCount)
        this.rowEvidenceBits.set(subtopology, Math.max(bits, this.rowEvidenceBits.get(subtopology) ?? 0))
        if (isTrusted || bits >= MIN_EVIDENCE_BITS) return
        throw createSplitError(
          `The store ${quoteName(store.name)} has too few keys or partitions to show that it is keyed by its records' key. ${hint}.`,
        )
      },
    }
  }

  /** Returns the size of the windows in a store's record keys that the partitioner of its input does not see. */
  private getStoreSuffixBytes(
    { name }: StorePlan,
    { storeInputs }: SubtopologyPlan,
    keySerde: Serde<unknown> | undefined,
  ): number {
    const sourceNames = storeInputs.find(({ store }) => store === name)?.sources ?? []
    const depths = this.inputs.flatMap(({ topic, source }) =>
      sourceNames.includes(source.name) ? this.windowSizesByTopic.get(topic)!.length : [],
    )
    const sizes = getWindowSizes(keySerde)
    const keptCount = Math.max(0, Math.min(sizes.length, ...depths) - 1)
    return sizes.slice(0, sizes.length - keptCount).reduce((sum, size) => sum + size, 0)
  }

  private mapKey(topic: string, key: Buffer, savedPartition: number): number {
    const { savedCount, count } = this.resizings.get(topic)!
    if (count === savedCount) return savedPartition
    const partition = this.getPartition(topic, key, count)
    if (partition % savedCount === savedPartition) return partition
    throw createSplitError(
      `A key of ${quoteName(topic)} is not in the partition of its hash. Export the partitioner as split.partitioner.`,
    )
  }

  private readonly mapPartition: PartitionMapper = (name, key, partition) => {
    const topic = `${this.session.applicationId}-${name}`
    return this.resizings.has(topic) ? this.mapKey(topic, key, partition) : partition
  }
}
