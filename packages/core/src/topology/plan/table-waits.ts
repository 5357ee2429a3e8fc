import { getDependencies } from './dependencies.ts'
import type { ProcessorPlan, SourcePlan, StorePlan, SubtopologyPlan, TableWait } from './plan-types.ts'

type Nodes = Pick<SubtopologyPlan, 'nodes' | 'stores' | 'sources'>

/** Returns the sources whose records can reach the node `name`. */
export function findNodeSources(plan: Nodes, name: string): SourcePlan[] {
  const dependencies = getDependencies(plan)
  const { self } = dependencies.get(name)!
  return plan.sources.filter((source) => (dependencies.get(source.name)!.reaches & self) !== 0n)
}

function isReader(node: ProcessorPlan, { name, writer }: StorePlan): boolean {
  return node.writtenStores?.includes(name) === false || (writer !== undefined && writer !== node.name)
}

/** Returns, for each source, the other sources that write a store that its records read. */
function findTables(plan: Nodes): [SourcePlan, Set<SourcePlan>][] {
  const tablesBySource = new Map(plan.sources.map((source) => [source, new Set<SourcePlan>()]))
  for (const store of plan.stores) {
    const users = plan.nodes.filter(
      (node): node is ProcessorPlan => node.kind === 'processor' && node.stores.includes(store.name),
    )
    for (const user of users) {
      const writers = users.filter((other) => other !== user && !isReader(other, store))
      const tables = writers.flatMap(({ name }) => findNodeSources(plan, name))
      for (const source of findNodeSources(plan, user.name)) {
        if (source.isTable && !isReader(user, store)) continue
        for (const table of tables) if (table !== source) tablesBySource.get(source)!.add(table)
      }
    }
  }
  return [...tablesBySource]
}

/**
 * Decides which inputs wait for which, such that no wait can deadlock. `writerSources` has the sources upstream of each
 * repartition source. A wait for a table whose writers depend on the waiting source is left out.
 */
export function planTableWaits(
  subtopologies: readonly Nodes[],
  writerSources: ReadonlyMap<SourcePlan, readonly SourcePlan[]>,
): TableWait[][] {
  const tablesBySource = new Map(subtopologies.flatMap(findTables))
  const isReachable = (target: SourcePlan, starts: readonly SourcePlan[]): boolean => {
    const visited = new Set(starts)
    for (const source of visited)
      for (const next of [...tablesBySource.get(source)!, ...(writerSources.get(source) ?? [])]) visited.add(next)
    return visited.has(target)
  }
  return subtopologies.map(({ sources }) =>
    sources.flatMap((source) =>
      [...tablesBySource.get(source)!]
        .filter((table) => !isReachable(source, writerSources.get(table) ?? []))
        .map((table) => ({ source: source.name, table: table.name, isMutual: isReachable(source, [table]) })),
    ),
  )
}
