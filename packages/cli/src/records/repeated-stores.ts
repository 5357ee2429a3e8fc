import type { NodePlan, TopologyPlan } from '#core/internal'
import type { Failure } from './dead-letter.ts'
import { findSource } from './topic-decoders.ts'

type ProcessorPlan = Extract<NodePlan, { kind: 'processor' }>

function getWrittenStores(processor: ProcessorPlan, nodes: readonly NodePlan[]): string[] {
  const isShared = (store: string): boolean =>
    nodes.some((node) => node !== processor && node.kind === 'processor' && node.stores.includes(store))
  return processor.stores.filter((store) => (processor.writtenStores?.includes(store) ?? true) || !isShared(store))
}

/**
 * Returns the sorted names of the stores that a dead letter's record may have been written to, and that a replay reaches
 * again, also through the topics that the topology writes and reads. The failure must have an origin.
 */
export function findRepeatedStores(plan: TopologyPlan, { origin, node: failedNode, rollbackNode }: Failure): string[] {
  const source = findSource(plan, origin!.topic)
  // A record that could not be deserialized has reached no processor.
  if (!source || source.name === failedNode) return []
  const nodes = plan.subtopologies.flatMap((subtopology) => subtopology.nodes)
  const nodesByName = new Map(nodes.map((node) => [node.name, node]))
  const reachedNodes = new Set<NodePlan | undefined>([source])
  const stores = new Set<string>()
  for (const node of reachedNodes) {
    if (node?.kind === 'sink' && typeof node.topic === 'string') reachedNodes.add(findSource(plan, node.topic))
    if (node === undefined || node.kind === 'sink') continue
    // A concurrent call keeps its own writes when a node after it fails.
    const isRolledBack = node.name === rollbackNode && node.name === failedNode
    if (node.kind === 'processor' && !isRolledBack) for (const store of getWrittenStores(node, nodes)) stores.add(store)
    if (node.name !== rollbackNode) for (const child of node.children) reachedNodes.add(nodesByName.get(child))
  }
  return [...stores].sort()
}
