import {
  anchorPattern,
  ConfigError,
  createTopologyError,
  type ErrorPlace,
  formatValue,
  getTopicNameError,
  quoteName,
  type SerdePair,
  type SerdeResolver,
} from '#common'
import { GRAPH, type TopologyBuilder } from '../build/builder.ts'
import type { Topology } from '../build/topology.ts'
import {
  type Component,
  computeLayout,
  type GraphLayout,
  getAssignmentTopic,
  getCopartitionGroups,
  getSourceTopics,
} from '../graph/components.ts'
import type { Graph } from '../graph/graph.ts'
import type { GraphStore, ProcessorNode, SinkNode, SourceNode } from '../graph/nodes.ts'
import { getChangelogTopicName, getInternalTopicName } from '../graph/topic-names.ts'
import type {
  NodePlan,
  ProcessorPlan,
  RepartitionPlan,
  SinkPlan,
  SourcePlan,
  StorePlan,
  SubtopologyPlan,
  TopologyPlan,
} from './plan-types.ts'
import { findJoinedRepartitions, findStoreInputs } from './store-inputs.ts'
import { findNodeSources, planTableWaits } from './table-waits.ts'

/** The application settings that a plan depends on. */
export interface PlanOptions {
  readonly applicationId: string
  readonly serdes?: SerdeResolver | undefined
}

interface PlanContext extends PlanOptions {
  readonly graph: Graph
  readonly layout: GraphLayout
}

/** Whether something is a `Topology`, also one made by another copy of this package. */
export function isTopology(value: unknown): value is Topology {
  return typeof value === 'object' && value !== null && GRAPH in value
}

/** Binds a topology to an application. Later changes to the topology do not affect the plan. */
export function planTopology(topology: Topology<any>, options: PlanOptions): TopologyPlan {
  if (!isTopology(topology)) throw createNotATopologyError(topology)
  const graph = (topology as unknown as TopologyBuilder)[GRAPH]
  if (graph.nodes.size === 0) throw createTopologyError('It is empty. Add a source or a global store.')
  const layout = computeLayout(graph)
  const context = { applicationId: options.applicationId, serdes: options.serdes, graph, layout }
  const subtopologies = layout.components.map((component) => planSubtopology(component, context))
  const sources = subtopologies.flatMap((subtopology) => subtopology.sources)
  const repartitions = layout.components.flatMap((component, index) =>
    planRepartitions(component, subtopologies[index]!, sources, context),
  )
  const writerSources = new Map(repartitions.map((repartition) => [repartition.source, repartition.writerSources]))
  const tableWaits = planTableWaits(subtopologies, writerSources)
  const plan: TopologyPlan = {
    subtopologies: subtopologies.map((subtopology, index) => ({ ...subtopology, tableWaits: tableWaits[index]! })),
    globalStores: layout.globals.map(({ id, store, backingSource }) => ({
      id,
      topic: backingSource.topic,
      store: planStore(store, context),
      source: planSource(backingSource.source, context),
      processor: planProcessor(backingSource.processor, context),
    })),
    repartitions,
    copartitionGroups: getCopartitionGroups(graph, options.applicationId),
    fingerprint: layout.fingerprint,
  }
  checkInputsAreDistinct(plan)
  return plan
}

function createNotATopologyError(value: any): ConfigError {
  let hint = 'Make one with new Topology().'
  if (typeof value === 'function') hint = 'Call it, and pass its result.'
  else if (typeof value?.then === 'function') hint = 'Await it first.'
  else if (typeof value?.build === 'function') hint = 'Call its build() method, and pass the result.'
  return new ConfigError('NOT_A_TOPOLOGY', `Expected a Topology, but got ${formatValue(value)}. ${hint}`)
}

function planSubtopology(component: Component, context: PlanContext): Omit<SubtopologyPlan, 'tableWaits'> {
  const { graph } = context
  const storeInputs = findStoreInputs(component)
  const nodes = component.nodes.map((node): NodePlan => {
    if (node.kind !== 'source') return node.kind === 'sink' ? planSink(node, context) : planProcessor(node, context)
    const joinedRepartitions = findJoinedRepartitions(node, storeInputs, graph.nodes).map((sink) => ({
      sink: planSink(sink, context),
      keyAccess: graph.keyAccessBySource.get(node.name),
    }))
    return { ...planSource(node, context), joinedRepartitions }
  })
  const assignmentTopic = getAssignmentTopic(component, context.applicationId)
  checkTopicName(assignmentTopic.topic, `sub-topology ${component.id}`)
  return {
    id: component.id,
    storeInputs,
    nodes,
    sources: nodes.filter((node) => node.kind === 'source'),
    stores: component.stores.map((store) => planStore(store, context)),
    assignmentTopic,
  }
}

function planSource(node: SourceNode, { applicationId, serdes, layout }: PlanContext): SourcePlan {
  const topics = node.pattern ? anchorPattern(node.pattern) : getSourceTopics(node, applicationId)
  const nodeSerdes = { key: node.keyDeserializer, value: node.valueDeserializer }
  return {
    kind: 'source',
    name: node.name,
    children: layout.getChildren(node),
    topics,
    internal: node.repartition !== undefined,
    timestampExtractor: node.timestampExtractor,
    maxFutureMs: node.maxFutureMs,
    offsetReset: node.offsetReset,
    dropNulls: node.dropNulls,
    isTable: node.isTable,
    getDeserializers: bindSerdes(
      node,
      nodeSerdes,
      node.pattern ? undefined : getSourceTopics(node, applicationId),
      serdes,
    ),
  }
}

function planProcessor(node: ProcessorNode, { layout }: PlanContext): ProcessorPlan {
  const { name, supplier, stores, writtenStores } = node
  return { kind: 'processor', name, children: layout.getChildren(node), supplier, stores: [...stores], writtenStores }
}

function planSink(node: SinkNode, { applicationId, serdes }: PlanContext): SinkPlan {
  const topic = typeof node.target === 'object' ? getInternalTopicName(applicationId, node.target.topic) : node.target
  const nodeSerdes = { key: node.keySerializer, value: node.valueSerializer }
  return {
    kind: 'sink',
    name: node.name,
    topic,
    internal: typeof node.target === 'object',
    partitioner: node.partitioner,
    getSerializers: bindSerdes(node, nodeSerdes, typeof topic === 'string' ? [topic] : undefined, serdes),
  }
}

function planStore({ builder, backingSource }: GraphStore, { applicationId, serdes }: PlanContext): StorePlan {
  const { name } = builder
  const description = builder.describe(serdes)
  for (const part of ['key', 'value'] as const) {
    if (description[`${part}Serde`]) continue
    throw new ConfigError(
      'MISSING_SERDE',
      `Store ${quoteName(name)} has no ${part} serde. Pass one to its builder, or bind one to its name in the config's serdes.`,
      { store: name },
    )
  }
  const changelog = getChangelogTopicName(applicationId, name)
  // The name is checked even without a changelog, because it is also the name of the store's directory.
  checkTopicName(backingSource || !description.changelog ? name : changelog, `store ${quoteName(name)}`)
  if (backingSource) {
    return {
      name,
      builder,
      description,
      backing: 'source',
      topic: backingSource.topic,
      writer: backingSource.global ? undefined : backingSource.processor.name,
    }
  }
  const backing = description.changelog ? 'changelog' : 'none'
  return { name, builder, description, backing, topic: changelog, writer: undefined }
}

function planRepartitions(
  { id, nodes }: Component,
  writer: Omit<SubtopologyPlan, 'tableWaits'>,
  sources: readonly SourcePlan[],
  { applicationId }: PlanContext,
): RepartitionPlan[] {
  return nodes.flatMap((node) => {
    if (node.kind !== 'sink' || typeof node.target !== 'object') return []
    const { topic, partitionCount, sourceName } = node.target
    const source = sources.find(({ name }) => name === sourceName)!
    const writerSources = findNodeSources(writer, node.name)
    return [{ topic: getInternalTopicName(applicationId, topic), partitionCount, writers: [id], source, writerSources }]
  })
}

/** Resolves the serdes of `topics` eagerly, and those of any other topic on demand. */
function bindSerdes<T>(
  node: SourceNode | SinkNode,
  nodeSerdes: { readonly key: T | undefined; readonly value: T | undefined },
  topics: readonly string[] | undefined,
  serdes: SerdeResolver | undefined,
): (topic: string) => { key: T; value: T } {
  const resolvePair = (boundSerdes: SerdePair | undefined, topic?: string): { key: T; value: T } => {
    const key = nodeSerdes.key ?? (boundSerdes?.key as T | undefined)
    const value = nodeSerdes.value ?? (boundSerdes?.value as T | undefined)
    if (key && value) return { key, value }
    throw createMissingSerdeError(node, key ? 'value' : 'key', { node: node.name, topic })
  }
  for (const topic of topics ?? []) checkTopicName(topic, `${node.kind} ${quoteName(node.name)}`)
  if (nodeSerdes.key && nodeSerdes.value) {
    const pair = resolvePair(undefined)
    return () => pair
  }
  if (!topics) {
    const fallback = serdes?.forUnknownTopic()
    if (!fallback?.hasTopicBindings) resolvePair(fallback)
  }
  const serdesByTopic = new Map(topics?.map((topic) => [topic, resolvePair(serdes?.forTopic(topic), topic)]))
  return (topic) => serdesByTopic.get(topic) ?? resolvePair(serdes?.forTopic(topic), topic)
}

function createMissingSerdeError(
  node: SourceNode | SinkNode,
  part: 'key' | 'value',
  location: ErrorPlace,
): ConfigError {
  const isRepartition = node.kind === 'sink' && typeof node.target === 'object'
  const role = isRepartition ? 'Serde' : node.kind === 'source' ? 'Deserializer' : 'Serializer'
  const topic = location.topic === undefined ? 'its topics' : `topic ${quoteName(location.topic)}`
  return new ConfigError(
    'MISSING_SERDE',
    `Node ${quoteName(node.name)} has no ${part} ${role.toLowerCase()} for ${topic}. ` +
      `Give it the option ${part}${role}, or bind a serde to the topic in the config's serdes.`,
    location,
  )
}

function checkTopicName(name: string, owner: string): void {
  const invalidReason = getTopicNameError(name)
  if (invalidReason)
    throw createTopologyError(`The name ${quoteName(name)}, of ${owner}, ${invalidReason}. Kafka would reject it.`)
}

// The builder cannot detect these conflicts: it has no application id, and like Java's it accepts equal patterns.
function checkInputsAreDistinct(plan: TopologyPlan): void {
  const readers = new Map<string, string>()
  for (const { name, topics } of plan.subtopologies.flatMap(({ sources }) => sources)) {
    for (const input of topics instanceof RegExp ? [String(topics)] : topics) {
      const otherSource = readers.get(input)
      if (otherSource !== undefined)
        throw createTopologyError(`Sources ${quoteName(otherSource)} and ${quoteName(name)} both read ${input}.`)
      readers.set(input, name)
    }
  }
}
