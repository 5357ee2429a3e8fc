import { anchorPattern, createTopologyError, formatSuggestion, quoteName, TopologyError } from '#common'
import type { StoreBuilder } from '../../spi/store.ts'
import {
  type BackingSource,
  type GraphNode,
  type GraphStore,
  getParents,
  getRepartition,
  type ProcessorNode,
  type SinkNode,
  type SourceKeyAccess,
  type SourceNode,
} from './nodes.ts'

const MAX_NODES = 5000
const MAX_EDGES = 20_000
// Forwarding recurses, so the longest path must fit the call stack.
const MAX_DEPTH = 500

/** The nodes and stores of a topology, with their constraints. A call that throws changes nothing. */
export class Graph {
  /** The nodes in the order of addition, so parents come before their children. */
  readonly nodes = new Map<string, GraphNode>()
  readonly stores = new Map<string, GraphStore>()
  /** The store that each global node feeds. */
  readonly globalNodes = new Map<string, string>()
  readonly keyAccessBySource = new Map<string, SourceKeyAccess>()
  /** Groups of sources that do not overlap. */
  copartitioned: readonly (readonly SourceNode[])[] = []

  private readonly depths = new Map<string, number>()
  private readonly sourceByTopic = new Map<string, string>()
  private readonly sourceByPattern = new Map<RegExp, string>()
  private readonly repartitionTopics = new Set<string>()
  private edgeCount = 0

  addSource(source: SourceNode): void {
    this.checkNewNodes(source)
    this.checkTopicsAreUnused(source)
    this.insert(source)
  }

  addProcessor(processor: ProcessorNode, stores: readonly StoreBuilder[]): void {
    this.checkNewNodes(processor)
    this.checkNewStores(stores)
    this.insert(processor)
    for (const store of stores) this.attach(store, [processor])
  }

  addSink(sink: SinkNode): void {
    this.checkNewNodes(sink)
    this.insert(sink)
  }

  addRepartition(sink: SinkNode, source: SourceNode): void {
    this.checkNewNodes(sink, source)
    const { topic } = source.repartition!
    if (this.repartitionTopics.has(topic))
      throw createTopologyError(`Another repartition uses the topic ${quoteName(topic)}.`)
    this.repartitionTopics.add(topic)
    this.insert(sink)
    this.insert(source)
  }

  addStore(store: StoreBuilder, processorNames: readonly string[]): void {
    this.checkNewStores([store])
    const processors = processorNames.map((name) => this.getProcessor(name, store.name))
    this.attach(store, processors)
  }

  addSourceBackedStore(builder: StoreBuilder, backingSource: BackingSource): void {
    const { source, processor } = backingSource
    if (source.name === processor.name) {
      throw createTopologyError(
        `The source and the processor of store ${quoteName(builder.name)} need different names.`,
      )
    }
    this.checkNewNodes(source, processor)
    this.checkTopicsAreUnused(source)
    if (this.stores.has(builder.name)) {
      throw createTopologyError(
        `A store named ${quoteName(builder.name)} is already added, so no topic can be bound to it.`,
      )
    }
    this.insert(source)
    this.insert(processor)
    this.stores.set(builder.name, { builder, backingSource })
    processor.stores.add(builder.name)
    if (backingSource.global) this.globalNodes.set(source.name, builder.name).set(processor.name, builder.name)
  }

  connect(processorName: string, stores: readonly (StoreBuilder | string)[]): void {
    const names = stores.map((store) => (typeof store === 'string' ? store : store.name))
    if (names.length === 0)
      throw createTopologyError(`Name at least one store to connect to ${quoteName(processorName)}.`)
    const processor = this.getProcessor(processorName, names[0]!)
    const unknownName = names.find((name) => !this.stores.has(name))
    if (unknownName !== undefined) {
      const hint = formatSuggestion(unknownName, this.stores.keys())
      throw createTopologyError(
        `Store ${quoteName(unknownName)} is not added yet.${hint} Add it with addStateStore first.`,
      )
    }
    this.checkNewStores(stores.map((store) => (typeof store === 'string' ? this.stores.get(store)!.builder : store)))
    for (const name of names) processor.stores.add(name)
  }

  requireCopartitioned(names: readonly string[]): void {
    if (names.length === 0)
      throw createTopologyError('requireCopartitioned needs the names of sources or repartitions.')
    const sources = new Set(names.map((name) => this.getCopartitionSource(name)))
    const overlapping = this.copartitioned.filter((group) => group.some((source) => sources.has(source)))
    const merged = [...new Set([...overlapping.flat(), ...sources])]
    const fixedRepartitions = merged.flatMap(({ repartition }) => (repartition?.partitionCount ? [repartition] : []))
    if (new Set(fixedRepartitions.map((repartition) => repartition.partitionCount)).size > 1) {
      const counts = fixedRepartitions
        .map(({ name, partitionCount }) => `${quoteName(name)} has ${partitionCount}`)
        .join(', ')
      throw createTopologyError(`Co-partitioned repartitions need the same partitionCount, but ${counts}.`)
    }
    this.copartitioned = [...this.copartitioned.filter((group) => !overlapping.includes(group)), merged]
  }

  /** Validates and returns the parent names of `child`. A repartition's name resolves to its source node. */
  resolveParents(child: string, names: readonly string[]): string[] {
    if (names.length === 0) throw createTopologyError(`Node ${quoteName(child)} needs at least one parent.`)
    return names.map((name) => {
      const parent = this.findEmitter(name)
      const role = `${quoteName(name)}, a parent of ${quoteName(child)},`
      if (!parent && name === child) throw createTopologyError(`Node ${quoteName(child)} cannot be its own parent.`)
      if (!parent)
        throw createTopologyError(`Node ${role} is not added yet.${formatSuggestion(name, this.nodes.keys())}`)
      if (parent.kind === 'sink') throw createTopologyError(`Node ${role} is a sink, and sinks have no children.`)
      if (this.globalNodes.has(name)) {
        throw createTopologyError(`Node ${role} feeds a global store, so it has no children. Read the store instead.`)
      }
      return parent.name
    })
  }

  private findEmitter(name: string): GraphNode | undefined {
    const node = this.nodes.get(name)
    const repartition = node && getRepartition(node)
    return repartition ? this.nodes.get(repartition.sourceName) : node
  }

  private getCopartitionSource(name: string): SourceNode {
    const node = this.findEmitter(name)
    const errorPrefix = `${quoteName(name)} cannot be co-partitioned:`
    if (!node)
      throw createTopologyError(`${errorPrefix} it is not added yet.${formatSuggestion(name, this.nodes.keys())}`)
    if (node.kind !== 'source')
      throw createTopologyError(`${errorPrefix} it is a ${node.kind}, not a source or a repartition.`)
    if (node.pattern) throw createTopologyError(`${errorPrefix} it reads a pattern. List its topics instead.`)
    if (this.globalNodes.has(name))
      throw createTopologyError(`${errorPrefix} it feeds a global store, which has no tasks.`)
    return node
  }

  private getProcessor(name: string, store: string): ProcessorNode {
    const node = this.nodes.get(name)
    const errorPrefix = `Store ${quoteName(store)} cannot be connected to ${quoteName(name)}:`
    if (!node)
      throw createTopologyError(
        `${errorPrefix} no such processor is added yet.${formatSuggestion(name, this.nodes.keys())}`,
      )
    if (node.kind !== 'processor') throw createTopologyError(`${errorPrefix} it is a ${node.kind}, not a processor.`)
    if (this.globalNodes.has(name))
      throw createTopologyError(`${errorPrefix} it feeds a global store, and can use no other.`)
    return node
  }

  private checkNewNodes(...nodes: GraphNode[]): void {
    for (const node of nodes) {
      if (this.nodes.has(node.name)) throw createTopologyError(`A node named ${quoteName(node.name)} is already added.`)
      if (this.computeDepth(node) > MAX_DEPTH) {
        throw createTooLargeError(
          node,
          `a path of more than ${MAX_DEPTH} nodes. Merge processors, or repartition on the way`,
        )
      }
      if (this.nodes.size + nodes.length > MAX_NODES) throw createTooLargeError(node, `more than ${MAX_NODES} nodes`)
      if (this.edgeCount + getParents(node).length > MAX_EDGES)
        throw createTooLargeError(node, `more than ${MAX_EDGES} edges`)
    }
  }

  private checkNewStores(builders: readonly StoreBuilder[]): void {
    const seen = new Map<string, StoreBuilder>()
    for (const builder of builders) {
      const existingStore = this.stores.get(builder.name)
      const name = quoteName(builder.name)
      if (existingStore?.backingSource?.global) {
        throw createTopologyError(`Store ${name} is global. Every processor can read it without being connected.`)
      }
      if ((existingStore?.builder ?? seen.get(builder.name) ?? builder) !== builder) {
        throw createTopologyError(
          `A different store named ${name} is already added. To share it, pass the same builder.`,
        )
      }
      seen.set(builder.name, builder)
    }
  }

  private checkTopicsAreUnused({ name, topics, pattern }: SourceNode): void {
    const createConflictError = (topic: string, other: string): TopologyError =>
      createTopologyError(
        `Source ${quoteName(name)} would read topic ${quoteName(topic)}, which source ${quoteName(other)} reads already. ` +
          'Read it once, and give that source several children.',
      )
    const seen = new Set<string>()
    for (const topic of topics) {
      if (seen.has(topic)) throw createTopologyError(`Source ${quoteName(name)} lists topic ${quoteName(topic)} twice.`)
      seen.add(topic)
      if (this.sourceByTopic.has(topic)) throw createConflictError(topic, this.sourceByTopic.get(topic)!)
      for (const [other, sourceName] of this.sourceByPattern)
        if (other.test(topic)) throw createConflictError(topic, sourceName)
    }
    if (!pattern) return
    const anchoredPattern = anchorPattern(pattern)
    for (const [topic, sourceName] of this.sourceByTopic) {
      if (!this.globalNodes.has(sourceName) && anchoredPattern.test(topic)) throw createConflictError(topic, sourceName)
    }
  }

  private computeDepth(node: GraphNode): number {
    return 1 + getParents(node).reduce((maxDepth, parent) => Math.max(maxDepth, this.depths.get(parent) ?? 1), 0)
  }

  private insert(node: GraphNode): void {
    this.nodes.set(node.name, node)
    this.depths.set(node.name, this.computeDepth(node))
    this.edgeCount += getParents(node).length
    if (node.kind !== 'source') return
    for (const topic of node.topics) this.sourceByTopic.set(topic, node.name)
    if (node.pattern) this.sourceByPattern.set(anchorPattern(node.pattern), node.name)
  }

  private attach(builder: StoreBuilder, processors: readonly ProcessorNode[]): void {
    if (!this.stores.has(builder.name)) this.stores.set(builder.name, { builder })
    for (const processor of processors) processor.stores.add(builder.name)
  }
}

function createTooLargeError(node: GraphNode, excess: string): TopologyError {
  return new TopologyError('TOPOLOGY_TOO_LARGE', `With node ${quoteName(node.name)} the topology would have ${excess}.`)
}
