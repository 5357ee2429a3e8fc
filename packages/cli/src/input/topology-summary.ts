import type { NodeDescription, TopologyDescription, TopologyStoreDescription } from '#core'

/** A topology's structure. Java's text has only the graph; a module or saved JSON also has store and serde details. */
export interface TopologySummary {
  /** Sorted by ascending id. */
  readonly blocks: readonly Block[]
  readonly stores: readonly StoreSummary[]
  /** Absent for Java's text, whose nodes also have no serdes. */
  readonly description?: Omit<TopologyDescription, 'toString'> | undefined
}

/** A sub-topology, or the two nodes of a global store. */
export interface Block {
  readonly id: number
  readonly global: boolean
  readonly nodes: readonly NodeDescription[]
}

/** A store that some processor is connected to. */
export interface StoreSummary {
  readonly name: string
  readonly block: Block
  readonly processors: readonly string[]
  readonly description: TopologyStoreDescription | undefined
}

/** Summarizes a full description. */
export function summarizeTopology(description: Omit<TopologyDescription, 'toString'>): TopologySummary {
  const blocks = [
    ...description.subtopologies.map(({ id, nodes }) => ({ id, global: false, nodes })),
    ...description.globalStores.map(({ id, source, processor }) => ({ id, global: true, nodes: [source, processor] })),
  ].sort((a, b) => a.id - b.id)
  return { blocks, stores: collectStores(blocks, description.stores), description }
}

/** Collects the stores that the processors in `blocks` use, each with its description if there is one. */
export function collectStores(
  blocks: readonly Block[],
  descriptions: readonly TopologyStoreDescription[],
): StoreSummary[] {
  const descriptionsByName = new Map(descriptions.map((store) => [store.name, store]))
  const stores = new Map<string, StoreSummary & { processors: string[] }>()
  for (const block of blocks) {
    for (const node of block.nodes) {
      for (const name of node.kind === 'processor' ? node.stores : []) {
        if (!stores.has(name))
          stores.set(name, { name, block, processors: [], description: descriptionsByName.get(name) })
        stores.get(name)!.processors.push(node.name)
      }
    }
  }
  return [...stores.values()]
}

/** Returns a block's input topic names, and its patterns between slashes, which are invalid in topic names. */
export function getBlockInputs(block: Block): string[] {
  return block.nodes.flatMap((node) => (node.kind === 'source' ? (node.topics ?? [`/${node.pattern}/`]) : []))
}

/** Whether `topic` has the suffix of one of Java's repartition or foreign-key join topics. */
export function hasRepartitionSuffix(topic: string): boolean {
  return /-(repartition|subscription-(registration|response)(-\d+)?-topic)$/i.test(topic)
}
