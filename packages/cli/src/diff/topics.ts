import { isDeepStrictEqual } from 'node:util'
import type { SinkDescription, SourceDescription } from '#core'
import {
  compareSerdes,
  computeDifference,
  createFinding,
  type Finding,
  haveSameNames,
  isRenumbered,
  RECORD_PARTS,
  type SerdePair,
} from '#core/internal'
import type { TopologySummary } from '../input/topology-summary.ts'
import { quoteName, quoteNames } from '../text-format.ts'

const IN_FLIGHT_EFFECT = 'Records that are in it and not yet processed are lost. Stop the input and let it drain first.'
const MAX_NAMED_NODES = 10

/** Determines the effect of the upgrade on in-flight records in repartition topics. */
export function compareRepartitions(before: TopologySummary, after: TopologySummary): Finding[] {
  const [previous, current] = [getRepartitionSinks(before), getRepartitionSinks(after)]
  const [removed, added] = [
    computeDifference(previous.keys(), current.keys()),
    computeDifference(current.keys(), previous.keys()),
  ]
  const findings = removed.map((topic) => {
    const writers = previous.get(topic)!.predecessors
    const similarIndex = added.findIndex(
      (other) => isRenumbered(other, topic) || haveSameNames(current.get(other)!.predecessors, writers),
    )
    const index = removed.length === 1 && added.length === 1 ? 0 : similarIndex
    const outcome = index < 0 ? 'removed' : `renamed to ${quoteNames(added.splice(index, 1))}`
    return createFinding('loses-state', `Repartition topic ${quoteName(topic)} is ${outcome}.`, IN_FLIGHT_EFFECT)
  })
  for (const topic of added) {
    findings.push(
      createFinding('safe', `Repartition topic ${quoteName(topic)} is added.`, 'It is created at the start.'),
    )
  }
  for (const topic of computeDifference(previous.keys(), removed)) {
    const subject = `Repartition topic ${quoteName(topic)}`
    if (!before.description || !after.description) {
      const effect = "Java's text does not give its serdes or partition count. Compare them in the code."
      findings.push(createFinding('unknown', `${subject} keeps its name.`, effect))
      continue
    }
    const serdes = [previous.get(topic)!.serdes[0] ?? {}, current.get(topic)!.serdes[0] ?? {}] as const
    findings.push(...compareSerdes(`repartition topic ${quoteName(topic)}`, ...serdes))
    findings.push(...comparePartitionCounts(subject, getPartitionCount(before, topic), getPartitionCount(after, topic)))
  }
  return findings
}

/** Compares the application's external input and output topics and their serdes. */
export function compareExternalTopics(before: TopologySummary, after: TopologySummary): Finding[] {
  const [previous, current] = [describeOutputs(before), describeOutputs(after)]
  const findings = [
    ...computeDifference(previous, current).map((destination) =>
      createFinding('safe', `Nothing writes to ${destination} any more.`, 'Tell its readers.'),
    ),
    ...computeDifference(current, previous).map((destination) =>
      createFinding('safe', `A sink now writes to ${destination}.`, 'Output topics must exist beforehand.'),
    ),
  ]
  if (!before.description || !after.description) return findings

  const currentSerdes = getTopicSerdes(after)
  for (const [owner, serdes] of getTopicSerdes(before)) {
    const newSerdes = currentSerdes.get(owner)
    if (!newSerdes) continue
    // These topics hold no state of the application, so a serde that is equally unknown on both sides is no finding.
    const parts = RECORD_PARTS.filter((part) => !isDeepStrictEqual(serdes[part], newSerdes[part]))
    const effect = "Whether that fits depends on the topic's other writers and readers."
    for (const { verdict, change } of compareSerdes(owner, serdes, newSerdes, parts)) {
      findings.push(createFinding(verdict === 'safe' ? 'safe' : 'unknown', change, effect))
    }
  }
  const getCopartitionGroups = ({ description }: TopologySummary): string[] => {
    const stripApplicationId = (topic: string): string =>
      topic.replace(`${description!.applicationId ?? '<applicationId>'}-`, '')
    return description!.copartitionGroups.map((group) => quoteNames(group.map(stripApplicationId).sort()))
  }
  for (const group of computeDifference(getCopartitionGroups(after), getCopartitionGroups(before))) {
    const effect = 'The new version does not start unless their partition counts are equal.'
    findings.push(createFinding('safe', `Topics ${group} must be co-partitioned.`, effect))
  }
  return findings
}

/** Compares the nodes. No state is keyed by node name, so every finding is `safe`. */
export function compareNodes(before: TopologySummary, after: TopologySummary): Finding[] {
  const [previous, current] = [getNodeSignatures(before), getNodeSignatures(after)]
  const commonNames = [...previous.keys()].filter((name) => current.has(name))
  const reconnectedNames = commonNames.filter((name) => previous.get(name)!.wiring !== current.get(name)!.wiring)
  const hasDescriptions = before.description && after.description
  const reconfigured = hasDescriptions
    ? commonNames.filter((name) => previous.get(name)!.options !== current.get(name)!.options)
    : []
  const changes = [
    ['added', computeDifference(current.keys(), previous.keys())],
    ['removed', computeDifference(previous.keys(), current.keys())],
    ['connected differently', reconnectedNames],
    ['given another offsetReset or dropNulls', reconfigured],
  ] as const
  return changes.flatMap(([changeLabel, names]) => {
    if (names.length === 0) return []
    const overflowSuffix = names.length > MAX_NAMED_NODES ? ` and ${names.length - MAX_NAMED_NODES} more` : ''
    const change = `Nodes ${changeLabel}: ${quoteNames(names.slice(0, MAX_NAMED_NODES))}${overflowSuffix}.`
    return createFinding('safe', change, 'No state is kept under the name of a node.')
  })
}

/** The repartition topics, by their names without the application id, each with its sink. */
export function getRepartitionSinks(summary: TopologySummary): Map<string, SinkDescription> {
  const sinks = getSourcesAndSinks(summary).filter((node) => node.kind === 'sink')
  return new Map(sinks.flatMap((sink) => (sink.internal && sink.topic ? [[sink.topic, sink] as const] : [])))
}

function getSourcesAndSinks({ blocks }: TopologySummary): (SourceDescription | SinkDescription)[] {
  return blocks.flatMap(({ nodes }) => nodes.filter((node) => node.kind !== 'processor'))
}

function getPartitionCount({ description }: TopologySummary, topic: string): number | undefined {
  const fullName = `${description!.applicationId ?? '<applicationId>'}-${topic}`
  return description!.internalTopics.find(({ name }) => name === fullName)?.partitionCount
}

function comparePartitionCounts(subject: string, before: number | undefined, after: number | undefined): Finding[] {
  if (before === after) return []
  const change = `${subject} changes its partition count from ${before ?? 'automatic'} to ${after ?? 'automatic'}.`
  if (before && after) return [createFinding('loses-state', change, 'Keys move between tasks, so it takes a reset.')]
  return [createFinding('unknown', change, 'It takes a reset, unless the topic has that many partitions already.')]
}

// An extractor's label is left out: in Java it differs from run to run.
function describeOutputs(summary: TopologySummary): string[] {
  return getSourcesAndSinks(summary).flatMap((node) => {
    if (node.kind !== 'sink' || node.internal) return []
    return node.topic === undefined ? `the topics that ${quoteName(node.name)} picks` : `topic ${quoteName(node.topic)}`
  })
}

function getTopicSerdes(summary: TopologySummary): Map<string, SerdePair> {
  const entries = getSourcesAndSinks(summary).flatMap((node) =>
    (node.internal ? [] : node.serdes).map(({ topic, key, value }): [string, SerdePair] => {
      const fallbackName = node.kind === 'source' ? `/${node.pattern}/` : node.name
      return [`${node.kind === 'source' ? 'input' : 'output'} ${quoteName(topic ?? fallbackName)}`, { key, value }]
    }),
  )
  return new Map(entries)
}

function getNodeSignatures({ blocks }: TopologySummary): Map<string, { wiring: string; options: string }> {
  const nodes = blocks.flatMap((block) => block.nodes)
  return new Map(
    nodes.map((node) => {
      const parents = node.kind === 'source' ? [] : [...new Set(node.predecessors)].sort()
      const stores = node.kind === 'processor' ? [...node.stores].sort() : []
      const options = node.kind === 'source' ? [node.offsetReset, node.dropNulls] : []
      return [node.name, { wiring: JSON.stringify([node.kind, parents, stores]), options: JSON.stringify(options) }]
    }),
  )
}
