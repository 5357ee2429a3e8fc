import { isDeepStrictEqual } from 'node:util'
import type { TopologyStoreDescription as StoreFacts } from '../describe/description-types.ts'
import { computeDifference, createFinding, type Finding, haveSameNames, isRenumbered } from './finding.ts'
import { quoteName, quoteNames } from './quoting.ts'
import { compareSerdes, type SerdePair } from './serdes.ts'

/** The properties of a store that an upgrade check compares. */
export interface StoreDefinition {
  readonly name: string
  readonly isGlobal: boolean
  /** The topics and patterns that the store's sub-topology reads. */
  readonly inputs: readonly string[]
  /** The external topics and patterns whose records can reach the store, if known. */
  readonly upstreamInputs?: readonly string[]
  readonly processors: readonly string[]
  /** Absent for Java's text. */
  readonly description: StoreFacts | undefined
}

const RESET_HINT = 'Reset the application, or give the store a new name and fill it again.'
const ROLE_LABELS = { task: 'an ordinary store', readOnly: 'a read-only store', global: 'a global store' } as const

/** Determines the effect of the upgrade on each store's contents. */
export function compareStores(before: readonly StoreDefinition[], after: readonly StoreDefinition[]): Finding[] {
  const [previous, current] = [indexStoresByName(before), indexStoresByName(after)]
  const removed = before.filter(({ name }) => !current.has(name))
  const added = new Set(after.filter(({ name }) => !previous.has(name)))
  const successors = new Map<StoreDefinition, StoreDefinition>()
  for (const isSuccessor of [isReplacement, hasSameKindAndInput]) {
    for (const store of removed.filter((store) => !successors.has(store))) {
      const successor = [...added].find((candidate) => isSuccessor(candidate, store))
      if (successor && added.delete(successor)) successors.set(store, successor)
    }
  }
  const findings = removed.map((store) => createRemovalFinding(store, successors.get(store)))
  for (const { name, isGlobal, description } of added) {
    const effect = isGlobal || description?.role === 'readOnly' ? 'It is filled from its topic.' : 'It starts empty.'
    findings.push(createFinding('safe', `Store ${quoteName(name)} is added.`, effect))
  }
  for (const store of before) {
    if (current.has(store.name)) findings.push(...compareStore(store, current.get(store.name)!))
  }
  return findings
}

function indexStoresByName(stores: readonly StoreDefinition[]): Map<string, StoreDefinition> {
  return new Map(stores.map((store) => [store.name, store]))
}

function isReplacement(candidate: StoreDefinition, store: StoreDefinition): boolean {
  return haveSameNames(candidate.processors, store.processors) || isRenumbered(candidate.name, store.name)
}

/** The DSL names a processor after its store, so a renamed store has other processors too. */
function hasSameKindAndInput(candidate: StoreDefinition, store: StoreDefinition): boolean {
  return (
    [candidate, store].every(({ description }) => description?.role === 'task' && !isTransient(description)) &&
    candidate.description!.kind === store.description!.kind &&
    (candidate.upstreamInputs ?? []).some((input) => store.upstreamInputs?.includes(input))
  )
}

/** Sets `conflictingStores` in those `findings` that lose state. */
function markConflicts(findings: readonly Finding[], ...conflictingStores: string[]): Finding[] {
  return findings.map((finding) => (finding.verdict === 'loses-state' ? { ...finding, conflictingStores } : finding))
}

function createRemovalFinding(
  { name, isGlobal, description }: StoreDefinition,
  successor: StoreDefinition | undefined,
): Finding {
  const change = `Store ${quoteName(name)} is ${successor ? `renamed to ${quoteName(successor.name)}` : 'removed'}.`
  if (isGlobal || description?.role === 'readOnly')
    return createFinding('safe', change, 'Its contents stay in its topic.')
  if (description && isTransient(description))
    return createFinding('safe', change, 'It never kept anything across a restart.')
  const effect = successor
    ? 'Files and changelogs go by name, so it starts empty. Keep the old name, or use `millrace savepoint restore --rename`.'
    : 'Nothing reads its contents any more. Its changelog stays until you delete it.'
  const finding = createFinding('loses-state', change, effect)
  return successor?.description?.role === 'task' ? { ...finding, conflictingStores: [name, successor.name] } : finding
}

function isTransient({ role, persistent, changelog }: StoreFacts): boolean {
  return role === 'task' && !persistent && !changelog
}

function compareStore(previous: StoreDefinition, current: StoreDefinition): Finding[] {
  const store = `Store ${quoteName(previous.name)}`
  const [before, after] = [previous.description, current.description]
  if (before && after && isTransient(before)) {
    if (isDeepStrictEqual({ ...before, subtopology: 0 }, { ...after, subtopology: 0 })) return []
    return [createFinding('safe', `${store} changes.`, 'It never kept anything across a restart.')]
  }
  const getRole = ({ isGlobal, description }: StoreDefinition): StoreFacts['role'] =>
    isGlobal ? 'global' : before && after ? description!.role : 'task'
  if (getRole(previous) !== getRole(current)) {
    const change = `${store} changes from ${ROLE_LABELS[getRole(previous)]} to ${ROLE_LABELS[getRole(current)]}.`
    const effect = 'It is restored from another topic, or in another way.'
    return markConflicts([createFinding('loses-state', change, effect)], previous.name)
  }
  const findings = compareInputs(store, previous, current)
  if (!before || !after) {
    const effect = "Java's text does not give a store's kind, retention, logging or serdes. Compare them in the code."
    return [...findings, createFinding('unknown', `${store} keeps its name.`, effect)]
  }
  if (before.kind !== after.kind) {
    const change = `${store} changes in kind, from ${quoteName(before.kind)} to ${quoteName(after.kind)}.`
    const finding = createFinding('loses-state', change, `Its entries cannot be read. ${RESET_HINT}`)
    return [...findings, ...markConflicts([finding], previous.name)]
  }
  const getSerdes = ({ keySerde, valueSerde }: StoreFacts): SerdePair => ({ key: keySerde, value: valueSerde })
  return [
    ...findings,
    ...markConflicts(compareEntries(store, before, after), previous.name),
    ...compareLifetimes(store, before, after),
    ...compareIndexes(store, before, after),
    ...markConflicts(compareDurability(store, before, after), previous.name),
    ...markConflicts(
      compareSerdes(`store ${quoteName(previous.name)}`, getSerdes(before), getSerdes(after)),
      previous.name,
    ),
  ]
}

function compareInputs(store: string, previous: StoreDefinition, current: StoreDefinition): Finding[] {
  const isSourceBacked =
    previous.isGlobal || (previous.description?.role === 'readOnly' && current.description !== undefined)
  const getInputTopics = ({ inputs, description }: StoreDefinition): string[] =>
    isSourceBacked && description?.topic ? [description.topic] : [...inputs]
  const [before, after] = [getInputTopics(previous), getInputTopics(current)]
  if (computeDifference(before, after).length < new Set(before).size) return []
  const change = `${store} is fed from ${quoteNames(after)} instead of ${quoteNames(before)}.`
  if (isSourceBacked)
    return [createFinding('loses-state', change, 'Its contents are replaced by those of the new topic.')]
  const effect = 'Its contents fit only if the new input has as many partitions as the old, with the same keys in each.'
  return [createFinding('unknown', change, effect)]
}

function compareEntries(store: string, before: StoreFacts, after: StoreFacts): Finding[] {
  const findings: Finding[] = []
  if (before.windowSizeMs !== after.windowSizeMs) {
    const change = `${store} changes its window size from ${formatDuration(before.windowSizeMs)} to ${formatDuration(after.windowSizeMs)}.`
    findings.push(
      createFinding('loses-state', change, `Old windows would be taken for ones of the new size. ${RESET_HINT}`),
    )
  }
  if (Boolean(before.retainDuplicates) !== Boolean(after.retainDuplicates)) {
    const change = `${store} ${after.retainDuplicates ? 'starts' : 'stops'} retaining duplicates.`
    findings.push(createFinding('loses-state', change, `Its entries are keyed differently. ${RESET_HINT}`))
  }
  if (before.values !== after.values) {
    const change = `${store} changes its form of values from ${quoteName(before.values)} to ${quoteName(after.values)}.`
    findings.push(
      before.values === 'headers' || after.values === 'plain'
        ? createFinding('loses-state', change, 'The timestamps or headers of its entries can no longer be read.')
        : createFinding('safe', change, 'Its entries are kept. Old ones may lack the timestamp or the headers.'),
    )
  }
  return findings
}

function compareLifetimes(store: string, before: StoreFacts, after: StoreFacts): Finding[] {
  const lifetimes = [
    ['retentionMs', 'retention'],
    ['ttlMs', 'time to live'],
  ] as const
  return lifetimes.flatMap(([field, label]) => {
    const [previous, current] = [before[field], after[field]]
    if (previous === current) return []
    const change = `${store} changes its ${label} from ${formatDuration(previous)} to ${formatDuration(current)}.`
    if ((current ?? Infinity) < (previous ?? Infinity))
      return createFinding('loses-state', change, 'Entries are deleted sooner.')
    return createFinding('safe', change, 'New entries are kept longer.')
  })
}

function compareIndexes(store: string, before: StoreFacts, after: StoreFacts): Finding[] {
  const getFingerprints = ({ indexes = [] }: StoreFacts): Map<string, string> =>
    new Map(indexes.map(({ name, fingerprint }) => [name, fingerprint]))
  const [previous, current] = [getFingerprints(before), getFingerprints(after)]
  const effect =
    current.size > 0
      ? "Its entries are kept. Each task builds the store's indexes from them before it starts."
      : 'Its entries are kept.'
  return [...new Set([...previous.keys(), ...current.keys()])].flatMap((name) => {
    if (previous.get(name) === current.get(name)) return []
    const verb = previous.has(name) ? (current.has(name) ? 'changes' : 'drops') : 'gains'
    return createFinding('safe', `${store} ${verb} the index ${quoteName(name)}.`, effect)
  })
}

function compareDurability(store: string, before: StoreFacts, after: StoreFacts): Finding[] {
  if (before.changelog && !after.changelog) {
    const effect = 'Its changelog is no longer read, and its contents are lost whenever a task moves.'
    return [createFinding('loses-state', `${store} has its logging turned off.`, effect)]
  }
  if (!before.changelog && after.changelog) {
    const effect = 'It is restored from its new changelog, which lacks what it holds now.'
    return [createFinding('loses-state', `${store} has its logging turned on.`, effect)]
  }
  const findings: Finding[] = []
  if (before.persistent !== after.persistent) {
    const change = `${store} moves ${after.persistent ? 'from memory to disk' : 'from disk to memory'}.`
    findings.push(
      after.topic === undefined
        ? createFinding('loses-state', change, 'It has no changelog to be restored from.')
        : createFinding('safe', change, 'It is restored from its topic.'),
    )
  }
  if (!isDeepStrictEqual(before.changelog, after.changelog)) {
    const effect = "A topic that exists keeps its settings: apply the new ones with Kafka's tools."
    findings.push(createFinding('safe', `${store} changes the settings of its changelog.`, effect))
  }
  return findings
}

function formatDuration(durationMs: number | undefined): string {
  return durationMs === undefined ? 'none' : `${durationMs} ms`
}
