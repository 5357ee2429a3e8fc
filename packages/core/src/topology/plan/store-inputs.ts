import type { Component } from '../graph/components.ts'
import { type GraphNode, getParents, type SinkNode, type SourceKeyAccess, type SourceNode } from '../graph/nodes.ts'
import type { SinkPlan } from './plan-types.ts'

/** The sources whose records can reach a processor of `store`, except those with `copartitioned: false`. */
export interface StoreInputs {
  readonly store: string
  /** The names of the source nodes. */
  readonly sources: readonly string[]
}

/** A repartition topic that feeds one store together with a source, and must therefore partition its keys alike. */
export interface JoinedRepartition {
  readonly sink: SinkPlan
  readonly keyAccess: SourceKeyAccess | undefined
}

/** Returns the inputs of each store of `component`. */
export function findStoreInputs({ nodes }: Component): StoreInputs[] {
  const sourcesByNode = new Map<string, ReadonlySet<string>>()
  const sourcesByStore = new Map<string, ReadonlySet<string>>()
  for (const node of nodes) {
    let sources = new Set(node.kind === 'source' && node.copartitioned !== false ? [node.name] : [])
    for (const parent of getParents(node)) sources = sources.union(sourcesByNode.get(parent)!)
    sourcesByNode.set(node.name, sources)
    if (node.kind !== 'processor') continue
    for (const store of node.stores) sourcesByStore.set(store, sourcesByStore.get(store)?.union(sources) ?? sources)
  }
  return Array.from(sourcesByStore, ([store, sources]) => ({ store, sources: [...sources] }))
}

/** Returns the sinks of the repartition topics that feed a store together with the external source `source`. */
export function findJoinedRepartitions(
  source: SourceNode,
  storeInputs: readonly StoreInputs[],
  nodes: ReadonlyMap<string, GraphNode>,
): SinkNode[] {
  if (source.repartition) return []
  const peers = new Set(storeInputs.flatMap(({ sources }) => (sources.includes(source.name) ? sources : [])))
  return [...peers].flatMap((name) => {
    const { repartition } = nodes.get(name) as SourceNode
    return repartition ? [nodes.get(repartition.name) as SinkNode] : []
  })
}
