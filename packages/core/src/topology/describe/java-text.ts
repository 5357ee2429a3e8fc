import type { NodeDescription, TopologyDescription } from './description-types.ts'
import { JavaTreeSet, sortInHashOrder } from './java-collections.ts'

interface WeightedNode {
  readonly node: NodeDescription
  /** The insertion index, which is larger than that of every ancestor. */
  readonly index: number
  readonly predecessors: JavaTreeSet<WeightedNode>
  readonly successors: JavaTreeSet<WeightedNode>
  /** The indexes of the predecessors linked so far. */
  readonly linked: number[]
  weight: number
}

// Weights count paths. Java cannot enumerate this many, so nodes that reach the limit are sorted in insertion order.
const MAX_WEIGHT = Number.MAX_SAFE_INTEGER

/** The text of Java's `TopologyDescription.toString()`, byte for byte. */
export function formatJavaText({ subtopologies, globalStores }: TopologyDescription): string {
  const blocks = [
    ...subtopologies.map(({ id, nodes }) => ({ id, text: `  Sub-topology: ${id}\n${formatNodes(nodes)}\n` })),
    ...globalStores.map(({ id, source, processor }) => ({
      id,
      text: `  Sub-topology: ${id} for global store (will not generate tasks)\n${formatNodes([source, processor])}`,
    })),
  ]
  blocks.sort((a, b) => a.id - b.id)
  return `Topologies:\n ${blocks.map((block) => block.text).join('')}`
}

function formatNodes(nodes: readonly NodeDescription[]): string {
  const formatNames = (set: JavaTreeSet<WeightedNode>): string =>
    set
      .toArray()
      .map(({ node }) => node.name)
      .join(', ') || 'none'
  let text = ''
  for (const { node, predecessors, successors } of computeWeights(nodes).sort(compareByWeight)) {
    text += `    ${formatHeading(node)}\n`
    if (node.kind !== 'sink') text += `      --> ${formatNames(successors)}\n`
    if (node.kind !== 'source') text += `      <-- ${formatNames(predecessors)}\n`
  }
  return text
}

function formatHeading(node: NodeDescription): string {
  if (node.kind === 'source') return `Source: ${node.name} (topics: ${node.pattern ?? formatSet(node.topics ?? [])})`
  if (node.kind === 'processor') return `Processor: ${node.name} (stores: ${formatSet(node.stores)})`
  const target = node.topic === undefined ? `extractor class: ${node.extractor}` : `topic: ${node.topic}`
  return `Sink: ${node.name} (${target})`
}

// These sets are copies, which Java sizes for one more than they hold.
function formatSet(names: readonly string[]): string {
  return `[${sortInHashOrder(names, (name) => name, names.length + 1).join(', ')}]`
}

function compareByWeight(a: WeightedNode, b: WeightedNode): number {
  if (a === b) return 0
  if (a.weight !== b.weight) return a.weight > b.weight ? -1 : 1
  if (a.weight === MAX_WEIGHT) return a.index - b.index
  return a.node.name < b.node.name ? -1 : 1
}

// Java links the nodes in hash order, and sorts each one's neighbours by the weights reached at that moment.
function computeWeights(nodes: readonly NodeDescription[]): WeightedNode[] {
  const weightedNodes = nodes.map(
    (node, index): WeightedNode => ({
      node,
      index,
      predecessors: new JavaTreeSet(compareByWeight),
      successors: new JavaTreeSet(compareByWeight),
      linked: [],
      weight: 1,
    }),
  )
  const byName = new Map(weightedNodes.map((weightedNode) => [weightedNode.node.name, weightedNode]))
  const weightDeltas = new Float64Array(weightedNodes.length)
  for (const child of sortInHashOrder(weightedNodes, ({ node }) => node.name, weightedNodes.length)) {
    for (const name of child.node.kind === 'source' ? [] : child.node.predecessors) {
      const parent = byName.get(name)!
      if (child.predecessors.add(parent)) child.linked.push(parent.index)
      parent.successors.add(child)
      weightDeltas[parent.index] = child.weight
      propagateWeights(weightedNodes, weightDeltas, parent.index)
    }
  }
  return weightedNodes
}

// A delta counts once per path to an ancestor. Java traverses each path, which takes exponential time on diamonds;
// one pass from children to parents gives the same sums.
function propagateWeights(
  weightedNodes: readonly WeightedNode[],
  weightDeltas: Float64Array,
  startIndex: number,
): void {
  for (let index = startIndex; index >= 0; index--) {
    const delta = weightDeltas[index]!
    if (delta === 0) continue
    weightDeltas[index] = 0
    weightedNodes[index]!.weight = Math.min(MAX_WEIGHT, weightedNodes[index]!.weight + delta)
    for (const parent of weightedNodes[index]!.linked) weightDeltas[parent]! += delta
  }
}
