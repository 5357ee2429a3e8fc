import type { TopologyStoreDescription } from '../describe/description-types.ts'
import type { StoreDefinition } from '../upgrade/stores.ts'
import type { SourcePlan, StorePlan, SubtopologyPlan, TopologyPlan } from './plan-types.ts'
import { findNodeSources } from './table-waits.ts'

/** Returns the topics of `sources`, and their patterns between slashes. */
export function getInputNames(sources: readonly SourcePlan[]): string[] {
  return sources.flatMap(({ topics }) => (topics instanceof RegExp ? String(topics) : topics))
}

function getProcessorNames({ nodes }: SubtopologyPlan, { name }: StorePlan): string[] {
  return nodes.flatMap((node) => (node.kind === 'processor' && node.stores.includes(name) ? node.name : []))
}

/** Returns the external sources whose records can reach `store`, also through repartition topics. */
export function findUpstreamSources(plan: TopologyPlan, subtopology: SubtopologyPlan, store: StorePlan): SourcePlan[] {
  const sources = new Set(getProcessorNames(subtopology, store).flatMap((name) => findNodeSources(subtopology, name)))
  for (const source of sources) {
    for (const repartition of plan.repartitions.filter((candidate) => candidate.source === source))
      for (const writerSource of repartition.writerSources) sources.add(writerSource)
  }
  return [...sources].filter(({ internal }) => !internal)
}

function describeStore(
  { description, backing, topic }: StorePlan,
  role: TopologyStoreDescription['role'],
  subtopology: number,
): TopologyStoreDescription {
  const changelog = role === 'task' ? description.changelog : undefined
  return { ...description, changelog, role, subtopology, ...(backing !== 'none' && { topic }) }
}

/** Returns the definitions of all stores of `plan`, as they would be parsed from JSON. */
export function getStoreDefinitions(plan: TopologyPlan): StoreDefinition[] {
  const taskStores = plan.subtopologies.flatMap((subtopology) =>
    subtopology.stores.map(
      (store): StoreDefinition => ({
        name: store.name,
        isGlobal: false,
        inputs: getInputNames(subtopology.sources),
        upstreamInputs: getInputNames(findUpstreamSources(plan, subtopology, store)),
        processors: getProcessorNames(subtopology, store),
        description: describeStore(store, store.backing === 'source' ? 'readOnly' : 'task', subtopology.id),
      }),
    ),
  )
  const globalStores = plan.globalStores.map(
    ({ id, topic, store, processor }): StoreDefinition => ({
      name: store.name,
      isGlobal: true,
      inputs: [topic],
      processors: [processor.name],
      description: describeStore(store, 'global', id),
    }),
  )
  return JSON.parse(JSON.stringify([...taskStores, ...globalStores]))
}
