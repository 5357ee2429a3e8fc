import type { DeadLetterQuery, DeadLetterView, Page, RecordQuery, RecordView, TopicView } from '#console'
import type { TopologyDescription } from '#core'
import { type TopologyPlan, unescapeRecord } from '#core/internal'
import type { OffsetRange, RawRecord } from '#kafka'
import { DeadLetterReplayer } from '../cluster/dead-letter-replayer.ts'
import { fetchLogRanges, getInputTopics, listPartitions, type Session } from '../cluster/session.ts'
import { createUsageError } from '../errors.ts'
import { getOriginalHeaders, parseFailure } from '../records/dead-letter.ts'
import { toHeaderPairs } from '../records/decoding.ts'
import { findLastRecords } from '../records/last-records.ts'
import { fetchOffsetRanges } from '../records/log.ts'
import { createTopicDecoder, getTopicNames } from '../records/topic-decoders.ts'
import { sumBy } from './node-history.ts'
import { PAGE_SIZE, toField, toRecordView } from './record-views.ts'

// Bounds the duration of a search whose filter rarely matches.
const MAX_OFFSETS_PER_PAGE = 100_000
// The replays topic is read completely, so the result is reused for the following pages.
const REPLAY_STATE_TTL_MS = 15_000

const ignoreProgress = (): void => {}

/** Reads topics and dead letters page by page, newest first. */
export class TopicBrowser {
  private readonly session: Session
  private readonly plan: TopologyPlan
  private readonly description: TopologyDescription
  private replayStates: { readonly replayer: DeadLetterReplayer; readonly expiresAtMs: number } | undefined

  constructor(session: Session, plan: TopologyPlan, description: TopologyDescription) {
    this.session = session
    this.plan = plan
    this.description = description
  }

  async listTopics(): Promise<TopicView[]> {
    const { description, session } = this
    const { admin } = session
    const existingTopics = await admin.listTopics()
    const inputTopics = [
      ...description.subtopologies.flatMap((subtopology) => getInputTopics(subtopology, description, existingTopics)),
      ...this.plan.globalStores.map(({ topic }) => topic),
    ]
    const roles = new Map<string, TopicView['role']>(inputTopics.map((name) => [name, 'input']))
    for (const name of getTopicNames(this.plan)) roles.getOrInsert(name, 'output')
    for (const { name, kind } of description.internalTopics) if (kind !== 'lead') roles.set(name, kind)
    const { deadLetterTopic } = session.config.userConfig
    if (deadLetterTopic !== undefined) roles.set(deadLetterTopic, 'dead letters')
    const names = existingTopics.filter((name) => roles.has(name))
    const partitions = names.length === 0 ? [] : listPartitions(names, await admin.describeTopics(names))
    const rangesByTopic = Map.groupBy(await fetchLogRanges(admin, partitions, 'committed'), ({ topic }) => topic)
    return Array.from(roles, ([name, role]) => {
      const ranges = rangesByTopic.get(name) ?? []
      const offsetCount = sumBy(ranges, ({ start, end }) => Math.max(0, end - start))
      return { name, role, partitionCount: ranges.length, offsetCount }
    })
  }

  readRecords(topic: string, query: RecordQuery, signal: AbortSignal): Promise<Page<RecordView>> {
    const decoder = createTopicDecoder(this.plan, this.session.config.userConfig, topic)
    return this.readPage(
      topic,
      query,
      signal,
      async (record) => query.key === undefined || toField(await decoder.decodeKey(record)).text === query.key,
      async (partition, record) => toRecordView(partition, record.offset, await decoder.decodeItem(record)),
    )
  }

  async readDeadLetters(query: DeadLetterQuery, signal: AbortSignal): Promise<Page<DeadLetterView>> {
    const { userConfig } = this.session.config
    const topic = userConfig.deadLetterTopic
    if (topic === undefined) throw createUsageError('The config has no deadLetterTopic.')
    const decoder = createTopicDecoder(this.plan, userConfig, topic)
    const replayer = await this.getReplayer(signal)
    const matchesFilter = async (record: RawRecord): Promise<boolean> => {
      const { node, code, origin } = parseFailure(record)
      return (
        (query.node ?? node) === node &&
        (query.code ?? code) === code &&
        (query.topic ?? origin?.topic) === origin?.topic
      )
    }
    return this.readPage(topic, query, signal, matchesFilter, async (partition, escapedRecord) => {
      const record = unescapeRecord(escapedRecord)
      const failure = parseFailure(record)
      const { node, store, code, error, origin } = failure
      const item = { ...(await decoder.decodeItem(record)), headers: toHeaderPairs(getOriginalHeaders(record)) }
      const state = await replayer.getReplayState(record, failure)
      return { ...toRecordView(partition, record.offset, item), state, node, store, code, error, origin }
    })
  }

  private async getReplayer(signal: AbortSignal): Promise<DeadLetterReplayer> {
    if (!this.replayStates || performance.now() > this.replayStates.expiresAtMs) {
      const replayer = await this.session.withOwnReader(signal, (session) =>
        DeadLetterReplayer.open(session, this.plan, false, ignoreProgress),
      )
      this.replayStates = { replayer, expiresAtMs: performance.now() + REPLAY_STATE_TTL_MS }
    }
    return this.replayStates.replayer
  }

  /** The cursor has each partition's end offset, so records that arrive later do not shift the pages. */
  private async readPage<T>(
    topic: string,
    { partition, offset, cursor }: RecordQuery,
    signal: AbortSignal,
    matchesFilter: (record: RawRecord) => Promise<boolean>,
    createItem: (partition: number, record: RawRecord) => Promise<T>,
  ): Promise<Page<T>> {
    const logRanges = await fetchOffsetRanges(this.session, topic, partition)
    if (offset !== undefined && logRanges.length > 1) throw createUsageError('An offset needs a partition.')
    const endOffsets = cursor === undefined ? offset !== undefined && [offset + 1] : parseCursor(cursor)
    const ranges = logRanges.map((range, index): OffsetRange => {
      return endOffsets ? { ...range, end: Math.min(range.end, endOffsets[index] ?? 0) } : range
    })
    const offsetLimit = Math.ceil(MAX_OFFSETS_PER_PAGE / ranges.filter(({ start, end }) => start < end).length)
    const searchedRanges = ranges.map((range) => ({ ...range, start: Math.max(range.start, range.end - offsetLimit) }))
    // One more record than a page has shows whether there is a next page.
    const matches = await this.session.withOwnReader(signal, (session) =>
      findLastRecords(session, searchedRanges, PAGE_SIZE + 1, matchesFilter, ignoreProgress),
    )
    const pageRecords = matches.slice(-PAGE_SIZE).reverse()
    const oldestOffsets = new Map(pageRecords.map(({ partition, record }) => [partition, record.offset]))
    const nextEndOffsets = searchedRanges.map(({ partition, start, end }) =>
      matches.length > PAGE_SIZE ? (oldestOffsets.get(partition) ?? end) : Math.min(start, end),
    )
    const hasNextPage = ranges.some(({ start }, index) => start < nextEndOffsets[index]!)
    return {
      items: await Array.fromAsync(pageRecords, ({ partition, record }) => createItem(partition, record)),
      nextCursor: hasNextPage ? nextEndOffsets.join('.') : undefined,
    }
  }
}

function parseCursor(cursor: string): number[] {
  if (!/^\d+(\.\d+)*$/.test(cursor)) throw createUsageError('The cursor is invalid.')
  return cursor.split('.').map(Number)
}
