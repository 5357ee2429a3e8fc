import type { StreamsConfig } from '#core'
import {
  getInspector,
  type SourcePlan,
  type StoreInspector,
  type StorePlan,
  type StoreRow,
  type TopologyPlan,
  unescapeRecord,
} from '#core/internal'
import type { RawRecord } from '#kafka'
import { createUsageError } from '../errors.ts'
import { formatSuggestion, quoteName } from '../text-format.ts'
import { parseOrigin } from './dead-letter.ts'
import { createDecoder, type Decoded, type Decoder, toHeaderPairs } from './decoding.ts'
import { createDecodedFields, type OutputItem } from './listing.ts'

/** Reads the records of one topic with the topology's serdes. */
export interface TopicDecoder {
  decodeKey(record: RawRecord): Promise<Decoded>
  /** The record's timestamp, key, value and headers, and its window if it has one. */
  decodeItem(record: RawRecord): Promise<OutputItem>
}

/** Finds the source that reads `topic`, excluding the sources of global stores. */
export function findSource({ subtopologies }: TopologyPlan, topic: string): SourcePlan | undefined {
  const sources = subtopologies.flatMap((candidate) => candidate.sources)
  return (
    sources.find(({ topics }) => Array.isArray(topics) && topics.includes(topic)) ??
    sources.find((candidate) => readsTopic(candidate, topic))
  )
}

function readsTopic({ topics }: SourcePlan, topic: string): boolean {
  return topics instanceof RegExp ? topics.test(topic) : topics.includes(topic)
}

/** The topics that the topology names. */
export function getTopicNames({ subtopologies, globalStores }: TopologyPlan): string[] {
  const topicNames = subtopologies.flatMap(({ nodes, stores }) => [
    ...nodes.flatMap((node) => (node.kind === 'source' && Array.isArray(node.topics) ? node.topics : [])),
    ...nodes.flatMap((node) => (node.kind === 'sink' && typeof node.topic === 'string' ? node.topic : [])),
    ...stores.flatMap(({ backing, topic }) => (backing === 'changelog' ? topic : [])),
  ])
  return [...topicNames, ...globalStores.map(({ topic }) => topic)]
}

/** Throws for a topic that the topology neither reads nor writes. */
export function createTopicDecoder(plan: TopologyPlan, config: StreamsConfig, topic: string): TopicDecoder {
  if (topic === config.deadLetterTopic) return createDeadLetterDecoder(plan, topic)
  const store = plan.subtopologies
    .flatMap(({ stores }) => stores)
    .find((candidate) => candidate.backing === 'changelog' && candidate.topic === topic)
  if (store) return createChangelogDecoder(store, getInspector(store.builder, config.serdes))
  const source = plan.globalStores.find((candidate) => candidate.topic === topic)?.source ?? findSource(plan, topic)
  if (source) return createSerdeDecoder(topic, () => source.getDeserializers(topic), source.internal)
  const sinks = plan.subtopologies.flatMap(({ nodes }) => nodes.filter((node) => node.kind === 'sink'))
  const sink =
    sinks.find((candidate) => candidate.topic === topic) ??
    sinks.find((candidate) => typeof candidate.topic !== 'string')
  if (sink) return createSerdeDecoder(topic, () => sink.getSerializers(topic), false)
  const knownTopics = [...getTopicNames(plan), config.deadLetterTopic ?? []].flat()
  const prefixedTopic = knownTopics.find((candidate) => candidate === `${config.applicationId}-${topic}`)
  const hint = prefixedTopic ? ` Did you mean ${prefixedTopic}?` : formatSuggestion(topic, knownTopics)
  throw createUsageError(`The topology neither reads nor writes a topic ${quoteName(topic)}.${hint}`)
}

function createSerdeDecoder(
  topic: string,
  getSerdes: () => { key?: object; value?: object },
  isInternal: boolean,
): TopicDecoder {
  const { key, value } = getSerdes()
  const decoders = { key: createDecoder(key, topic, true), value: createDecoder(value, topic, false) }
  return {
    decodeKey: (record) => decoders.key(record.key, record.headers),
    decodeItem: (record) => decodeRow(decoders, isInternal ? unescapeRecord(record) : record),
  }
}

/** Decodes the rows of a store. */
export function createRowDecoders(
  { topic }: StorePlan,
  inspector: StoreInspector | undefined,
): Record<'key' | 'value', Decoder> {
  return {
    key: createDecoder(inspector?.keySerde, topic, true, true),
    value: createDecoder(inspector?.valueSerde, topic, false, true),
  }
}

function createChangelogDecoder(store: StorePlan, inspector: StoreInspector | undefined): TopicDecoder {
  const decoders = createRowDecoders(store, inspector)
  const parseRow = (record: RawRecord): RawRecord | StoreRow => inspector?.decodeRow(unescapeRecord(record)) ?? record
  return {
    decodeKey: (record) => decoders.key(parseRow(record).key, record.headers),
    decodeItem: (record) => decodeRow(decoders, parseRow(record)),
  }
}

/** Decodes each dead letter with the deserializers of its origin topic. */
function createDeadLetterDecoder(plan: TopologyPlan, topic: string): TopicDecoder {
  const decodersByTopic = new Map<string, TopicDecoder>()
  const getDecoder = (record: RawRecord): TopicDecoder => {
    const origin = parseOrigin(record)?.topic ?? topic
    const getSerdes = (): object => findSource(plan, origin)?.getDeserializers(origin) ?? {}
    if (!decodersByTopic.has(origin)) decodersByTopic.set(origin, createSerdeDecoder(origin, getSerdes, true))
    return decodersByTopic.get(origin)!
  }
  return {
    decodeKey: (record) => getDecoder(record).decodeKey(record),
    decodeItem: (record) => getDecoder(record).decodeItem(record),
  }
}

/** The decoded fields of a record or a store's row. */
export async function decodeRow(
  decoders: Record<'key' | 'value', Decoder>,
  row: RawRecord | StoreRow,
): Promise<OutputItem> {
  const { key, value, headers } = row
  const window = 'window' in row ? row.window : undefined
  return {
    timestamp: row.timestamp,
    ...createDecodedFields('key', await decoders.key(key, headers)),
    window: window && { start: window.start, end: window.end },
    ...createDecodedFields('value', await decoders.value(value, headers)),
    headers: toHeaderPairs(headers),
  }
}
