import type { SerdeDescription, SerdeResolver, TopicNameExtractor } from '#common'
import {
  type Component,
  computeLayout,
  type GraphLayout,
  getAssignmentTopic,
  getCopartitionGroups,
} from '../graph/components.ts'
import type { Graph } from '../graph/graph.ts'
import {
  type GraphNode,
  type GraphStore,
  getRepartition,
  type ProcessorNode,
  type SinkNode,
  type SourceNode,
} from '../graph/nodes.ts'
import {
  getChangelogTopicName,
  getInternalTopicName,
  getSlotTopicPrefix,
  getStatusTopicName,
  INTERNAL_TOPIC_CONFIG,
  MAX_SLOTS,
  REPARTITION_TOPIC_CONFIG,
  STATUS_TOPIC_CONFIG,
} from '../graph/topic-names.ts'
import { encodeDescription } from './description-json.ts'
import type {
  DescribeOptions,
  InternalTopicDescription,
  NodeDescription,
  ProcessorDescription,
  SinkDescription,
  SourceDescription,
  TopicSerdesDescription,
  TopologyDescription,
  TopologyStoreDescription,
} from './description-types.ts'
import { formatJavaText } from './java-text.ts'

const UNKNOWN_APPLICATION = '<applicationId>'

interface DescribeContext {
  readonly applicationId: string
  readonly serdes: SerdeResolver | undefined
  readonly layout: GraphLayout
}

type Describable = { describe?(): SerdeDescription } | undefined

/** Describes a graph as it is now. A missing serde is left out, not an error. */
export function describeGraph(graph: Graph, options: DescribeOptions): TopologyDescription {
  const { applicationId, serdes } = options
  const layout = computeLayout(graph)
  const context = { applicationId: applicationId ?? UNKNOWN_APPLICATION, serdes, layout }
  const stores = [
    ...layout.components.flatMap(({ id, stores }) => stores.map((store) => describeStore(store, id, context))),
    ...layout.globals.map(({ id, store }) => describeStore(store, id, context)),
  ]
  const data: Omit<TopologyDescription, 'toString'> = {
    formatVersion: 1,
    applicationId,
    fingerprint: layout.fingerprint,
    subtopologies: layout.components.map(({ id, nodes }) => ({
      id,
      nodes: nodes.map((node) => describeNode(node, context)),
    })),
    globalStores: layout.globals.map(({ id, backingSource }) => ({
      id,
      source: describeSource(backingSource.source, context),
      processor: describeProcessor(backingSource.processor, context),
    })),
    stores,
    internalTopics: layout.components.flatMap((component) => describeInternalTopics(component, stores, context)),
    ...describeAssignment(options, context),
    copartitionGroups: getCopartitionGroups(graph, context.applicationId),
  }
  // The round trip drops undefined fields, and shares nothing with the topology or its serdes.
  const description: TopologyDescription = JSON.parse(JSON.stringify(data))
  return Object.defineProperties(description, {
    toString: { value: () => formatJavaText(description) },
    toJSON: { value: () => encodeDescription(description) },
  })
}

function describeAssignment(
  { numStandbyReplicas, assignmentUnit }: DescribeOptions,
  { applicationId }: DescribeContext,
): Pick<TopologyDescription, 'placement' | 'assignmentUnit'> {
  if (numStandbyReplicas === undefined) return assignmentUnit === 'task' ? { assignmentUnit } : {}
  return {
    placement: {
      statusTopic: getStatusTopicName(applicationId),
      statusTopicConfig: STATUS_TOPIC_CONFIG,
      seatTopicPrefix: getSlotTopicPrefix(applicationId),
      maxSeats: MAX_SLOTS,
    },
  }
}

function describeNode(node: GraphNode, context: DescribeContext): NodeDescription {
  if (node.kind === 'source') return describeSource(node, context)
  return node.kind === 'processor' ? describeProcessor(node, context) : describeSink(node, context)
}

function describeSource(node: SourceNode, context: DescribeContext): SourceDescription {
  const { name, pattern, repartition, offsetReset, dropNulls } = node
  const topics = pattern ? undefined : repartition ? [repartition.topic] : node.topics
  return {
    kind: 'source',
    name,
    topics,
    pattern: pattern && `${pattern.ignoreCase ? '(?i)' : ''}${pattern.source}`,
    internal: repartition !== undefined,
    offsetReset,
    dropNulls,
    serdes: (topics ?? [undefined]).map((topic) =>
      describeSerdes(node, topic, [node.keyDeserializer, node.valueDeserializer], context),
    ),
    successors: context.layout.getChildren(node),
  }
}

function describeProcessor(node: ProcessorNode, { layout }: DescribeContext): ProcessorDescription {
  const { name, stores, parents } = node
  return { kind: 'processor', name, stores: [...stores], predecessors: parents, successors: layout.getChildren(node) }
}

function describeSink(node: SinkNode, context: DescribeContext): SinkDescription {
  const { name, target, parents } = node
  const topicOrExtractor = typeof target === 'object' ? target.topic : target
  const topic = typeof topicOrExtractor === 'string' ? topicOrExtractor : undefined
  return {
    kind: 'sink',
    name,
    topic,
    extractor: typeof target === 'function' ? getExtractorLabel(target) : undefined,
    internal: typeof target === 'object',
    serdes: [describeSerdes(node, topic, [node.keySerializer, node.valueSerializer], context)],
    predecessors: parents,
  }
}

// A function's source would span lines, and change with the compiler.
function getExtractorLabel(extractor: TopicNameExtractor): string {
  const label = Object.hasOwn(extractor, 'toString') ? String(extractor) : extractor.name
  return label.replace(/\s+/g, ' ') || 'anonymous'
}

function describeSerdes(
  node: GraphNode,
  topic: string | undefined,
  [key, value]: [Describable, Describable],
  { applicationId, serdes }: DescribeContext,
): TopicSerdesDescription {
  const repartition = getRepartition(node)
  const fullName = repartition ? getInternalTopicName(applicationId, repartition.topic) : topic
  const boundSerdes = key && value ? undefined : fullName ? serdes?.forTopic(fullName) : serdes?.forUnknownTopic()
  return { topic, key: describeSerde(key ?? boundSerdes?.key), value: describeSerde(value ?? boundSerdes?.value) }
}

function describeSerde(serde: Describable): SerdeDescription | undefined {
  return serde && (serde.describe?.() ?? { name: 'unknown' })
}

function describeStore(store: GraphStore, subtopology: number, context: DescribeContext): TopologyStoreDescription {
  const { builder, backingSource } = store
  const description = builder.describe(context.serdes)
  if (backingSource) {
    return {
      ...description,
      changelog: undefined,
      role: backingSource.global ? 'global' : 'readOnly',
      subtopology,
      topic: backingSource.topic,
    }
  }
  const topic = description.changelog && getChangelogTopicName(context.applicationId, builder.name)
  return { ...description, role: 'task', subtopology, topic }
}

function describeInternalTopics(
  component: Component,
  stores: readonly TopologyStoreDescription[],
  { applicationId }: DescribeContext,
): InternalTopicDescription[] {
  const topics: InternalTopicDescription[] = []
  const addTopic = (
    kind: InternalTopicDescription['kind'],
    name: string,
    config: object,
    partitionCount?: number,
  ): void => {
    topics.push({
      name,
      kind,
      subtopology: component.id,
      partitionCount,
      config: { ...INTERNAL_TOPIC_CONFIG, ...config },
    })
  }
  const assignmentTopic = getAssignmentTopic(component, applicationId)
  if (assignmentTopic.internal) addTopic('lead', assignmentTopic.topic, {})
  for (const { subtopology, topic, changelog } of stores) {
    if (subtopology !== component.id || !topic || !changelog) continue
    addTopic('changelog', topic, { ...changelog.defaults, ...changelog.overrides })
  }
  for (const node of component.nodes) {
    if (node.kind !== 'sink' || typeof node.target !== 'object') continue
    const { topic, partitionCount } = node.target
    addTopic('repartition', getInternalTopicName(applicationId, topic), REPARTITION_TOPIC_CONFIG, partitionCount)
  }
  return topics
}
