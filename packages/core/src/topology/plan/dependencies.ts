import type { NodePlan, ProcessorPlan, SinkPlan, SubtopologyPlan } from './plan-types.ts'

type Nodes = Pick<SubtopologyPlan, 'nodes' | 'stores'>

/** How the work of one node depends on that of others. Sets of nodes have one bit per node. */
export interface NodeDependencies {
  readonly self: bigint
  /** The node and its descendants: all nodes that are reachable from it. */
  readonly reaches: bigint
  /** The nodes whose earlier work must be done before this node runs. The node itself is among them. */
  readonly awaits: bigint
}

/** Returns the nodes whose execution order relative to `node` affects the result. */
function findConflicts(
  node: NodePlan,
  plan: Nodes,
  nodesByResource: ReadonlyMap<string, bigint>,
  self: bigint,
): bigint {
  const getNodes = (resource: string): bigint => nodesByResource.get(resource) ?? 0n
  if (node.kind === 'source') return self
  if (node.kind === 'sink')
    return typeof node.topic === 'string' ? getNodes(`topic:${node.topic}`) | getNodes('topic') : getNodes('sink')
  return node.stores.reduce(
    (conflicts, name) => conflicts | getNodes(canWrite(node, name, plan) ? `store:${name}` : `writer:${name}`),
    self,
  )
}

/** Whether `node` may write to `store`. Only a read-only store restricts that. */
function canWrite(node: ProcessorPlan, store: string, { stores }: Nodes): boolean {
  return (stores.find(({ name }) => name === store)?.writer ?? node.name) === node.name
}

function getResources(node: ProcessorPlan | SinkPlan, plan: Nodes): string[] {
  if (node.kind === 'sink') return ['sink', typeof node.topic === 'string' ? `topic:${node.topic}` : 'topic']
  return node.stores.flatMap((name) =>
    canWrite(node, name, plan) ? [`store:${name}`, `writer:${name}`] : `store:${name}`,
  )
}

/**
 * A processor may access a store again after `forward`, and cannot be suspended there. If a descendant shares the store,
 * the processor also awaits whatever could delay that descendant.
 */
function addDescendantDependencies(conflicts: bigint, descendants: readonly NodeDependencies[]): bigint {
  let awaits = conflicts
  for (let previous = 0n; previous !== awaits;) {
    previous = awaits
    for (const descendant of descendants) if ((descendant.reaches & awaits) !== 0n) awaits |= descendant.awaits
  }
  return awaits
}

function analyzeDependencies(plan: Nodes): Map<string, NodeDependencies> {
  const nodesByResource = new Map<string, bigint>()
  for (const [index, node] of plan.nodes.entries()) {
    if (node.kind === 'source') continue
    for (const resource of getResources(node, plan))
      nodesByResource.set(resource, (nodesByResource.get(resource) ?? 0n) | (1n << BigInt(index)))
  }
  const dependenciesByNode = new Map<string, NodeDependencies>()
  // Children follow their parents, so reverse order visits children first.
  for (const [index, node] of [...plan.nodes.entries()].reverse()) {
    const self = 1n << BigInt(index)
    const children = node.kind === 'sink' ? [] : node.children
    const descendantMask = children.reduce((reached, child) => reached | dependenciesByNode.get(child)!.reaches, 0n)
    let awaits = findConflicts(node, plan, nodesByResource, self)
    if ((awaits & descendantMask) !== 0n)
      awaits = addDescendantDependencies(
        awaits,
        [...dependenciesByNode.values()].filter((descendant) => (descendant.self & descendantMask) !== 0n),
      )
    dependenciesByNode.set(node.name, { self, reaches: self | descendantMask, awaits })
  }
  return dependenciesByNode
}

const dependencyCache = new WeakMap<readonly NodePlan[], ReadonlyMap<string, NodeDependencies>>()

/** Returns the dependencies of a sub-topology's nodes, by name. They are computed lazily and cached. */
export function getDependencies(plan: Nodes): ReadonlyMap<string, NodeDependencies> {
  if (!dependencyCache.has(plan.nodes)) dependencyCache.set(plan.nodes, analyzeDependencies(plan))
  return dependencyCache.get(plan.nodes)!
}

/**
 * Returns the processor, if any, whose stores prevent the calls of `node` from overlapping: the node itself if a
 * descendant shares one of its stores, else an ancestor that shares one with the node or a descendant.
 */
export function findConflictingProcessor(plan: Nodes, node: ProcessorPlan): ProcessorPlan | undefined {
  const dependenciesByNode = getDependencies(plan)
  const { self, reaches, awaits } = dependenciesByNode.get(node.name)!
  if ((awaits & reaches) !== self) return node
  return plan.nodes.find((other): other is ProcessorPlan => {
    const ancestor = dependenciesByNode.get(other.name)!
    return other !== node && (ancestor.reaches & self) !== 0n && (ancestor.awaits & reaches) !== 0n
  })
}
