import type { Edge, Graph, StoreView, Vertex } from '#console'
import type { NodeDescription, TopologyDescription } from '#core'
import { describeStore } from '../diagrams/diagram.ts'
import { summarizeTopology } from '../input/topology-summary.ts'

/** Lists the stores of a topology. */
export function listStores(description: TopologyDescription): StoreView[] {
  return summarizeTopology(description).stores.map((store) => ({
    name: store.name,
    caption: `${store.block.global ? 'global ' : ''}${describeStore(store)}`,
    subtopology: store.block.id,
    topic: store.description?.topic,
  }))
}

/** Builds the graph of nodes, stores and topics. It omits changelogs, which would double the number of store vertices. */
export function buildGraph(description: TopologyDescription): Graph {
  const { blocks } = summarizeTopology(description)
  const vertices = new Map<string, Vertex>()
  const edges: Edge[] = []
  const addEdge = (from: string, to: string, isStoreAccess = false): void =>
    void edges.push({ from, to, isStoreAccess })
  const addVertex = (vertex: Vertex): string => {
    vertices.set(vertex.id, vertex)
    return vertex.id
  }
  const addTopic = (topic: string, isInternal: boolean): string => {
    const name = isInternal ? `${description.applicationId}-${topic}` : topic
    const shortName = isInternal ? topic.replace(/-repartition$/, '') : undefined
    return addVertex({
      id: `topic:${name}`,
      kind: 'topic',
      name,
      shortName,
      caption: isInternal ? 'repartition topic' : 'topic',
    })
  }
  const addDynamicTopic = (node: NodeDescription, name: string, caption: string): string =>
    addVertex({ id: `topics-of:${node.name}`, kind: 'topic', name, caption, isDynamic: true })

  for (const { id: group, nodes } of blocks) {
    for (const node of nodes) {
      const { kind, name } = node
      const id = addVertex({ id: `node:${name}`, kind, name, caption: kind, group })
      if (kind === 'source') {
        if (node.pattern !== undefined) addEdge(addDynamicTopic(node, node.pattern, 'topic pattern'), id)
        for (const topic of node.topics ?? []) addEdge(addTopic(topic, node.internal), id)
      }
      if (kind === 'processor') for (const store of node.stores) addEdge(id, `store:${store}`, true)
      if (kind !== 'sink') for (const child of node.successors) addEdge(id, `node:${child}`)
      else if (node.topic !== undefined) addEdge(id, addTopic(node.topic, node.internal))
      else addEdge(id, addDynamicTopic(node, node.extractor || 'topics', 'chosen per record'))
    }
  }
  for (const { name, caption, subtopology } of listStores(description))
    addVertex({ id: `store:${name}`, kind: 'store', name, caption, group: subtopology })
  const groups = blocks.map(({ id, global }) => ({ id, title: `Sub-topology ${id}${global ? ' (global)' : ''}` }))
  return { groups, vertices: [...vertices.values()], edges }
}
