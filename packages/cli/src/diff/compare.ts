// Registers the schema comparers.
import '#serdes/internal'
import type { StoreDefinition } from '#core/internal'
import { compareStores, createFinding, type Finding, getSeverity, type Verdict } from '#core/internal'
import { getBlockInputs, type TopologySummary } from '../input/topology-summary.ts'
import { quoteName } from '../text-format.ts'
import { compareAssignment, compareSubtopologies } from './subtopologies.ts'
import { compareExternalTopics, compareNodes, compareRepartitions } from './topics.ts'

/** The effects of an upgrade. */
export interface Upgrade {
  /** The verdict of the most severe finding. */
  readonly verdict: Verdict
  /** Sorted by descending severity. */
  readonly findings: readonly Finding[]
}

/** Determines the effects of deploying `after` on the topics and state of `before`. */
export function compareTopologies(before: TopologySummary, after: TopologySummary): Upgrade {
  const comparisons = [
    compareApplicationIds,
    compareTopologyStores,
    compareRepartitions,
    compareSubtopologies,
    compareAssignment,
    compareExternalTopics,
    compareNodes,
  ]
  const findings = comparisons
    .flatMap((compare) => compare(before, after))
    .sort((a, b) => getSeverity(b.verdict) - getSeverity(a.verdict))
  return { verdict: findings[0]?.verdict ?? 'safe', findings }
}

function compareApplicationIds(before: TopologySummary, after: TopologySummary): Finding[] {
  const [oldId, newId] = [before.description?.applicationId, after.description?.applicationId]
  if (oldId === undefined || newId === undefined || oldId === newId) return []
  const change = `The application id changes from ${quoteName(oldId)} to ${quoteName(newId)}.`
  return [createFinding('loses-state', change, 'That makes it another application, with no offsets and no state.')]
}

function compareTopologyStores(before: TopologySummary, after: TopologySummary): Finding[] {
  const getDefinitions = ({ stores }: TopologySummary): StoreDefinition[] =>
    stores.map(({ block, ...store }) => ({ ...store, isGlobal: block.global, inputs: getBlockInputs(block) }))
  return compareStores(getDefinitions(before), getDefinitions(after))
}
