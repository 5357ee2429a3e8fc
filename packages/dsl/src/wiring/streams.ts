import type { Serde, StreamPartitioner } from '#common'
import type { StoreBuilder } from '#core'
import { checkSameGraph, type Flow, type KeyedFlow, type StreamFlow } from '../graph/flows.ts'
import { getRepartitionTopicName, type Node } from '../graph/graph.ts'
import type { Operator } from '../operators/operator.ts'
import { passThroughOperator } from '../operators/stateless.ts'

/** Appends a key-preserving operator to `flow`. If `kindOrNode` is a string, creates a numbered node of that kind. */
export function appendOperator<F extends Flow>(
  flow: F,
  kindOrNode: string | Node,
  supplier: Operator,
  stores: readonly (StoreBuilder | string)[] = [],
): F {
  const node = typeof kindOrNode === 'string' ? flow.graph.createNumberedNode(kindOrNode) : kindOrNode
  flow.graph.addProcessor({ node, parents: [flow.node], supplier, stores })
  return { ...flow, node }
}

/** Returns the flow, marked as possibly rekeyed by `operator`. */
export function markRekeyed({ graph, node, origins }: Flow, operator: string): StreamFlow {
  return { graph, node, origins, rekeyedBy: { operator, node } }
}

/** Adds a node that merges both flows. */
export function mergeFlows(first: StreamFlow, other: StreamFlow): StreamFlow {
  const { graph } = first
  checkSameGraph('merge', first, other)
  const node = graph.addProcessor({
    node: graph.createNumberedNode('merge'),
    parents: [first.node, other.node],
    supplier: passThroughOperator,
  })
  return { ...('rekeyedBy' in other ? other : first), node, origins: graph.copartition(first.origins, other.origins) }
}

/** Adds a repartition topic after the flow. The caller must have reserved `name`. */
export function repartitionFlow(
  { graph, node: parent }: Flow,
  name: string,
  keySerde: Serde<any>,
  valueSerde: Serde<any>,
  options: {
    partitionCount?: number | undefined
    partitioner?: StreamPartitioner | undefined
    topicName?: string
  } = {},
): KeyedFlow {
  const spec = { ...options, name, parents: [parent], keySerde, valueSerde }
  const node = graph.addRepartition(spec)
  const { partitioner } = options
  if (partitioner) {
    graph.partitioners.declare(node, {
      partitioner,
      keySerde,
      topic: (prefix) => prefix + getRepartitionTopicName(spec),
    })
  }
  return { graph, node, origins: [node], keySerde }
}
