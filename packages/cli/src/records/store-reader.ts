import { getErrorMessage, RecordHeaders, type Serde } from '#common'
import {
  decodeOffsetMetadata,
  getInspector,
  type StoreInspector,
  type StorePlan,
  type StoreRow,
  type SubtopologyPlan,
  type TopologyPlan,
  unescapeRecord,
} from '#core/internal'
import type { OffsetRange, RawRecord } from '#kafka'
import type { Session } from '../cluster/session.ts'
import { createUsageError } from '../errors.ts'
import { formatSuggestion, quoteName } from '../text-format.ts'
import { fetchOffsetRanges, readRanges } from './log.ts'
import { openStoreCopy } from './store-copy.ts'
import { createTemporaryDirectory } from './temporary-directory.ts'

const CACHE_BYTES = 32 * 1024 * 1024

/** Reads one store from its changelog, as it was last committed. */
export class StoreReader {
  private readonly session: Session
  private readonly reportProgress: (line: string) => void
  readonly plan: StorePlan
  readonly inspector: StoreInspector
  readonly subtopology: SubtopologyPlan

  /** Throws if store `name` is not in `topology`, or has no backing topic. */
  constructor(session: Session, topology: TopologyPlan, name: string, reportProgress: (line: string) => void) {
    this.session = session
    this.reportProgress = reportProgress
    const globalStore = topology.globalStores.find(({ store }) => store.name === name)
    if (globalStore)
      throw createUsageError(
        `The global store ${quoteName(name)} has no changelog. Inspect its topic with "millrace peek": ${globalStore.topic}.`,
      )
    const allStores = topology.subtopologies.flatMap((subtopology) =>
      subtopology.stores.map((plan) => ({ plan, subtopology })),
    )
    const matchingStore = allStores.find(({ plan }) => plan.name === name)
    if (!matchingStore)
      throw createUsageError(
        `The topology has no store ${quoteName(name)}.${formatSuggestion(
          name,
          allStores.map(({ plan }) => plan.name),
        )}`,
      )
    if (matchingStore.plan.backing === 'none')
      throw createUsageError(`The store ${quoteName(name)} has no changelog, so only its instances can read it.`)
    const inspector = getInspector(matchingStore.plan.builder, session.config.userConfig.serdes)
    if (!inspector)
      throw createUsageError(
        `The store ${quoteName(name)} is a custom store. Inspect its changelog with "millrace peek".`,
      )
    this.plan = matchingStore.plan
    this.subtopology = matchingStore.subtopology
    this.inspector = inspector
  }

  /** Fetches the committed ranges of the store's topic. A read-only store is read up to its task's commit. */
  async fetchRanges(selectedPartition?: number): Promise<OffsetRange[]> {
    const ranges = await fetchOffsetRanges(this.session, this.plan.topic, selectedPartition)
    if (this.plan.backing === 'changelog') return ranges
    const committed = await this.session.offsets.committed(ranges.map(({ topic, partition }) => ({ topic, partition })))
    return ranges.map((range, index) => ({ ...range, end: Math.min(range.end, committed[index]?.offset ?? 0) }))
  }

  /** See `serializeStoreKey`. */
  serializeKey(text: string): Promise<Buffer> {
    return serializeStoreKey(this, text, this.session.config.requestTimeoutMs)
  }

  /** The changelog's records, page by page. */
  async *readRecords(range: OffsetRange): AsyncGenerator<RawRecord[]> {
    const reportPartitionProgress = (line: string): void =>
      this.reportProgress(`${line} of partition ${range.partition}`)
    for await (const { records } of readRanges(this.session, [range], reportPartitionProgress))
      yield records.map(unescapeRecord)
  }

  /** Reads the entries of one partition, or of one key. They are restored to a temporary file to bound memory use. */
  async *readEntries(range: OffsetRange, key?: Buffer): AsyncGenerator<StoreRow> {
    const { kind } = this.plan.description
    using directory = createTemporaryDirectory()
    // Window expiry depends on the timestamps of all keys, so window and session stores are restored unfiltered.
    const filterKey = kind === 'window' || kind === 'session' ? undefined : key
    const streamTimeMs = await this.fetchStreamTime(range.partition)
    const copy = openStoreCopy(this.inspector, this.session.config, {
      partition: range.partition,
      changelogTopic: this.plan.topic,
      directory: directory.path,
      cacheBytes: CACHE_BYTES,
    })
    try {
      for await (const records of this.readRecords(range)) {
        copy.restore(
          filterKey ? records.filter((record) => this.inspector.decodeRow(record)?.key.equals(filterKey)) : records,
        )
      }
      for (const row of copy.scanRows(streamTimeMs)) if (key?.equals(row.key) ?? true) yield row
    } finally {
      copy.close()
    }
  }

  /** Reads the task's stream time from its offset metadata, since entries with a TTL may expire by stream time. */
  private async fetchStreamTime(partition: number): Promise<number> {
    if (this.plan.description.ttlMs === undefined) return -1
    const { admin, offsets } = this.session
    const existingTopics = await admin.listTopics()
    const topicNames = this.subtopology.sources.flatMap(({ topics }) =>
      existingTopics.filter((topic) => (topics instanceof RegExp ? topics.test(topic) : topics.includes(topic))),
    )
    const inputs = [...(await admin.describeTopics(topicNames)).values()].filter(
      ({ partitionCount }) => partition < partitionCount,
    )
    const committed =
      inputs.length === 0 ? [] : await offsets.committed(inputs.map(({ name }) => ({ topic: name, partition })))
    return Math.max(-1, ...committed.map((offset) => decodeOffsetMetadata(offset?.metadata).partitionTimeMs))
  }
}

/** Serializes a key that a user has typed. `text` is literal for a string serde, and otherwise JSON or `0x` and hex digits. */
export async function serializeStoreKey(
  { plan, inspector }: Pick<StoreReader, 'plan' | 'inspector'>,
  text: string,
  timeoutMs: number,
): Promise<Buffer> {
  const serde = inspector.keySerde as Serde<unknown>
  const isText = serde.describe?.().name === 'string'
  if (!isText && /^0x([\da-f]{2})*$/i.test(text)) return Buffer.from(text.slice(2), 'hex')
  const context = { topic: plan.topic, isKey: true, inStore: true, headers: RecordHeaders.empty }
  await serde.prepare?.({ ...context, isReadOnly: true, signal: AbortSignal.timeout(timeoutMs) })
  let firstError: unknown
  for (const key of isText ? [text] : parseKeyCandidates(text)) {
    try {
      return Buffer.from(serde.serialize(key, context)!)
    } catch (error) {
      firstError ??= error
    }
  }
  throw createUsageError(
    `${quoteName(text)} is not a valid key of store ${quoteName(plan.name)}: ${getErrorMessage(firstError)}`,
  )
}

/** Returns the possible interpretations of a command-line key, most likely first. */
function parseKeyCandidates(text: string): unknown[] {
  if (/^-?\d+$/.test(text))
    return Number.isSafeInteger(Number(text)) ? [Number(text), BigInt(text), text] : [BigInt(text), text]
  try {
    return [JSON.parse(text), text]
  } catch {
    return [text]
  }
}
