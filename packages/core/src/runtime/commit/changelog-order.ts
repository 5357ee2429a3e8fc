import type { NodePlan, StorePlan, SubtopologyPlan } from '../../topology/plan/plan-types.ts'

const orderCache = new WeakMap<SubtopologyPlan, readonly StorePlan[][]>()

/**
 * Returns the logged stores of `plan`, grouped in the order in which they must be flushed without a transaction. A
 * store can filter a replayed record out before it reaches downstream stores, as in deduplication, so the downstream
 * stores are logged first. Of one processor's stores, the first connected is logged last.
 */
export function getChangelogOrder(plan: SubtopologyPlan): readonly StorePlan[][] {
  let order = orderCache.get(plan)
  if (!order) {
    order = groupByLevel(plan.stores, findPredecessors(plan.nodes))
    orderCache.set(plan, order)
  }
  return order
}

/** For each store, the stores that must be logged before it. */
function findPredecessors(nodes: readonly NodePlan[]): Map<string, Set<string>> {
  const predecessors = new Map<string, Set<string>>()
  const addPredecessors = (store: string, others: Iterable<string>): unknown =>
    predecessors.set(store, new Set([...(predecessors.get(store) ?? []), ...others]))
  const reachableStores = new Map<string, string[]>()
  const processors = nodes.filter((node) => node.kind === 'processor')
  for (const { name, children, stores } of processors.toReversed()) {
    const downstreamStores = new Set(children.flatMap((child) => reachableStores.get(child) ?? []))
    reachableStores.set(name, [...stores, ...downstreamStores])
    for (const store of stores) addPredecessors(store, downstreamStores)
  }
  for (const { stores } of processors) {
    for (const [index, store] of stores.entries()) {
      addPredecessors(
        store,
        stores.slice(index + 1).filter((laterStore) => !predecessors.get(laterStore)!.has(store)),
      )
    }
  }
  return predecessors
}

function groupByLevel(
  stores: readonly StorePlan[],
  predecessors: ReadonlyMap<string, ReadonlySet<string>>,
): StorePlan[][] {
  const levels = new Map<string, number>()
  const getLevel = (store: string): number => {
    if (!levels.has(store)) {
      // Mutually dependent stores have no safe order. The level -1 breaks the cycle at the first one visited.
      levels.set(store, -1)
      levels.set(store, Math.max(-1, ...Array.from(predecessors.get(store) ?? [], getLevel)) + 1)
    }
    return levels.get(store)!
  }
  const groups: StorePlan[][] = []
  for (const store of stores.filter(({ backing }) => backing === 'changelog')) {
    const level = getLevel(store.name)
    groups[level] = [...(groups[level] ?? []), store]
  }
  return groups.filter(Boolean)
}
