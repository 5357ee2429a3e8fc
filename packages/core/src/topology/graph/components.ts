import { createHash } from 'node:crypto'
import type { Graph } from './graph.ts'
import { type BackingSource, type GraphNode, type GraphStore, getParents, type SourceNode } from './nodes.ts'
import { getAssignmentTopicName, getInternalTopicName } from './topic-names.ts'

/** Nodes that are joined by edges or shared stores, and so run in the same tasks. */
export interface Component {
  readonly id: number
  /** The nodes in the order of addition. */
  readonly nodes: readonly GraphNode[]
  readonly sources: readonly SourceNode[]
  /** The stores in the order of their first connected processor. */
  readonly stores: readonly GraphStore[]
}

/** The division of a graph into sub-topologies and global stores. */
export interface GraphLayout {
  readonly components: readonly Component[]
  readonly globals: readonly {
    readonly id: number
    readonly store: GraphStore
    readonly backingSource: BackingSource
  }[]
  readonly fingerprint: string
  getChildren(node: GraphNode): string[]
}

/** Finds the sub-topologies. As in Java they are numbered by their earliest node, and global stores take a number. */
export function computeLayout(graph: Graph): GraphLayout {
  const allComponents = findConnectedGroups(graph).map((nodes, id): Component => {
    const storeNames = new Set(nodes.flatMap((node) => (node.kind === 'processor' ? [...node.stores] : [])))
    const stores = [...storeNames].map((name) => graph.stores.get(name)!)
    return { id, nodes, sources: nodes.filter((node) => node.kind === 'source'), stores }
  })
  const components = allComponents.filter(({ stores }) => !stores[0]?.backingSource?.global)
  const children = new Map<string, string[]>([...graph.nodes.keys()].map((name) => [name, []]))
  for (const node of graph.nodes.values()) {
    for (const parent of getParents(node)) children.get(parent)!.push(node.name)
  }
  return {
    components,
    globals: allComponents.flatMap(({ id, stores: [store] }) =>
      store?.backingSource?.global ? [{ id, store, backingSource: store.backingSource }] : [],
    ),
    fingerprint: computeFingerprint(components),
    getChildren: (node) => [...children.get(node.name)!],
  }
}

/** The full names of the fixed topics that a source reads. */
export function getSourceTopics(source: SourceNode, applicationId: string): readonly string[] {
  return source.repartition ? [getInternalTopicName(applicationId, source.repartition.topic)] : source.topics
}

/** Returns the assignment topic, whose partitions represent a sub-topology's tasks. */
export function getAssignmentTopic(component: Component, applicationId: string): { topic: string; internal: boolean } {
  const inputs = getInputKeys(component)
  const [singleTopic] = inputs.length === 1 ? getSourceTopics(component.sources[0]!, applicationId) : []
  if (singleTopic !== undefined) return { topic: singleTopic, internal: false }
  return { topic: getAssignmentTopicName(applicationId, computeHash(inputs)), internal: true }
}

/** The groups of topics whose partition counts must be equal. */
export function getCopartitionGroups(graph: Graph, applicationId: string): string[][] {
  return graph.copartitioned
    .map((group) => group.flatMap((source) => getSourceTopics(source, applicationId)))
    .filter((topics) => topics.length > 1)
}

function findConnectedGroups(graph: Graph): GraphNode[][] {
  const links = new Map<string, string>()
  const findRoot = (name: string): string => {
    let root = name
    while (links.has(root)) root = links.get(root)!
    if (root !== name) links.set(name, root)
    return root
  }
  const firstProcessorByStore = new Map<string, string>()
  for (const node of graph.nodes.values()) {
    const neighbours = [...getParents(node)]
    for (const store of node.kind === 'processor' ? node.stores : []) {
      if (!firstProcessorByStore.has(store)) firstProcessorByStore.set(store, node.name)
      neighbours.push(firstProcessorByStore.get(store)!)
    }
    for (const neighbour of neighbours) {
      const [nodeRoot, neighbourRoot] = [findRoot(node.name), findRoot(neighbour)]
      if (nodeRoot !== neighbourRoot) links.set(nodeRoot, neighbourRoot)
    }
  }
  const groups = new Map<string, GraphNode[]>()
  for (const node of graph.nodes.values()) {
    const root = findRoot(node.name)
    if (!groups.has(root)) groups.set(root, [])
    groups.get(root)!.push(node)
  }
  return [...groups.values()]
}

// The hashes below are used in topic names and to distinguish application versions, so their input must never change.

function getInputKeys({ sources }: Component): string[] {
  return sources
    .flatMap(({ topics, pattern, repartition }) => {
      if (pattern) return [`pattern:${pattern.ignoreCase ? '(?i)' : ''}${pattern.source}`]
      return repartition ? [`repartition:${repartition.topic}`] : topics.map((topic) => `topic:${topic}`)
    })
    .sort()
}

function computeFingerprint(components: readonly Component[]): string {
  const groups = components.map((component) =>
    JSON.stringify([getInputKeys(component), component.stores.map((store) => store.builder.name).sort()]),
  )
  return computeHash(groups.sort())
}

function computeHash(parts: readonly string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 12)
}
