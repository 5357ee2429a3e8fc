import { abortable, StreamsError } from '#common'
import { type Admin, type CommittedOffset, isKafkaError, retryRequest, type TopicPartition } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import { isTableStore } from '../../spi/table-store.ts'
import type { SourcePlan, TopologyPlan } from '../../topology/plan/plan-types.ts'
import { findUpstreamSources, getInputNames, getStoreDefinitions } from '../../topology/plan/store-definitions.ts'
import { quoteName } from '../../topology/upgrade/quoting.ts'
import { compareStores, type StoreDefinition } from '../../topology/upgrade/stores.ts'
import { getVersionRange } from '../../topology/upgrade/versions.ts'
import type { MetadataTopic } from '../kafka/metadata-topic.ts'
import { requireCompleteRestore } from '../kafka/savepoint-entries.ts'
import type { TopicCatalog } from '../kafka/topic-catalog.ts'
import { decodeStoreHistory, encodeStoreHistory, type StoreHistory } from './store-history.ts'

/** The dependencies of `UpgradeCheck`. */
export interface UpgradeCheckDependencies {
  readonly config: ResolvedConfig
  readonly plan: TopologyPlan
  readonly admin: Admin
  readonly catalog: TopicCatalog
  readonly metadata: MetadataTopic
  readonly signal: AbortSignal
}

type CommittedLookup = (partitions: readonly TopicPartition[]) => Promise<(CommittedOffset | undefined)[]> | undefined

/** A change that would misread or empty the stores in `storeNames`. */
interface Conflict {
  readonly storeNames: readonly string[]
  readonly message: string
}

const NO_HISTORY: StoreHistory = { storeNames: [], inputs: [], confirmations: [], definitions: [] }

/** Compares the topology's stores with those that the metadata topic records, and rejects an incompatible upgrade. */
export class UpgradeCheck {
  private readonly dependencies: UpgradeCheckDependencies
  private readonly definitions: readonly StoreDefinition[]

  constructor(dependencies: UpgradeCheckDependencies) {
    this.dependencies = dependencies
    this.definitions = getStoreDefinitions(dependencies.plan)
  }

  /** Throws `INCOMPATIBLE_UPGRADE` before the instance joins, and so before a rolling deploy stops an old instance. */
  async verify(): Promise<void> {
    const { admin, config } = this.dependencies
    await this.computeNextHistory((partitions) => admin.lastCommittedOffsets?.(config.applicationId, partitions))
  }

  /** Verifies again and records the stores. A member calls it before its tasks start, so a waiting release records nothing. */
  async verifyAndRecord(fetchCommitted: CommittedLookup): Promise<void> {
    const { metadata, signal } = this.dependencies
    const history = await this.computeNextHistory(fetchCommitted)
    if (history) await abortable(metadata.writeEntries(encodeStoreHistory(history)), signal)
  }

  /** Returns undefined if the history is up to date or cannot be read. */
  private async computeNextHistory(fetchCommitted: CommittedLookup): Promise<StoreHistory | undefined> {
    const { config, signal } = this.dependencies
    const policy = { clock: config.clock, logger: config.logger, signal }
    let history = await this.readHistory()
    while (history) {
      const previous = history
      const conflicts = await retryRequest('check the upgrade', policy, () =>
        this.findConflicts(previous, fetchCommitted),
      )
      const unconfirmed = conflicts.filter((conflict) => !this.isConfirmed(conflict, previous))
      if (unconfirmed.length === 0) {
        const next = this.updateHistory(previous, conflicts)
        return JSON.stringify(next) === JSON.stringify(previous) ? undefined : next
      }
      // Another instance of this release may have recorded its stores, and written the state that caused a conflict.
      history = await this.readHistory()
      if (JSON.stringify(history) === JSON.stringify(previous)) throw createUpgradeError(unconfirmed, previous)
    }
    return undefined
  }

  private async readHistory(): Promise<StoreHistory | undefined> {
    const { config, metadata, signal } = this.dependencies
    try {
      const entries = await abortable(metadata.readEntries(), signal)
      requireCompleteRestore(entries)
      return decodeStoreHistory(entries) ?? NO_HISTORY
    } catch (error) {
      if (!isKafkaError(error, 'fatal')) throw error
      config.logger.warn({ cause: error.message }, 'Could not read the metadata topic, so the upgrade is not checked')
      return undefined
    }
  }

  private async findConflicts(history: StoreHistory, fetchCommitted: CommittedLookup): Promise<Conflict[]> {
    if (history === NO_HISTORY) return []
    const { true: lastStores = [], false: removedStores = [] } = Object.groupBy(
      history.definitions,
      ({ name }) => `${history.storeNames.includes(name)}` as const,
    )
    const readdedStores = removedStores.filter(({ name }) => findStore(this.definitions, name))
    const findings = [lastStores, readdedStores].flatMap((stores) => compareStores(stores, this.definitions))
    const conflicts: Conflict[] = []
    for (const { change, conflictingStores: storeNames } of findings) {
      if (!storeNames || !(await this.mayHaveEntries(findStore(history.definitions, storeNames[0]!)!))) continue
      const effect =
        storeNames.length > 1 ? 'It would start without its entries.' : 'Its entries would be misread or lost.'
      const alternative =
        storeNames.length > 1 ? ', or use `millrace savepoint restore --rename` (docs/savepoints.md)' : ''
      conflicts.push({
        storeNames,
        message: `${change} ${effect} To keep the state, restore the previous definition${alternative}.`,
      })
    }
    const tableConflicts = await this.findIncompleteTables(history, fetchCommitted)
    const isReported = (name: string): boolean => conflicts.some(({ storeNames }) => storeNames.includes(name))
    return [...conflicts, ...tableConflicts.filter(({ storeNames }) => !storeNames.some(isReported))]
  }

  private async mayHaveEntries({ description }: StoreDefinition): Promise<boolean> {
    const { admin } = this.dependencies
    const { role, persistent, topic } = description!
    if (role !== 'task' || topic === undefined) return persistent
    try {
      const length = (await admin.describeTopics([topic])).get(topic)?.partitionCount ?? 0
      if (length === 0) return false
      const partitions = Array.from({ length }, (_, partition) => ({ topic, partition }))
      return (await admin.endOffsets(partitions, 'uncommitted')).some((offset) => offset > 0)
    } catch (error) {
      // The ACLs may no longer include the changelog of a renamed store.
      if (isKafkaError(error, 'fatal')) return true
      throw error
    }
  }

  /** Finds the new tables that would never receive the records below an input's committed offset. */
  private async findIncompleteTables(history: StoreHistory, fetchCommitted: CommittedLookup): Promise<Conflict[]> {
    const { plan } = this.dependencies
    const conflicts: Conflict[] = []
    for (const subtopology of plan.subtopologies) {
      for (const store of subtopology.stores) {
        const { name, builder } = store
        if (!isTableStore(builder) || history.storeNames.includes(name)) continue
        const sources = findUpstreamSources(plan, subtopology, store)
        // A table that is derived from a stream holds the results since it was added.
        if (!sources.every(({ isTable }) => isTable)) continue
        // A table that returns has missed no record unless the last release read its input.
        const isReadded = findStore(history.definitions, name) !== undefined
        const wasRead = (source: SourcePlan): boolean =>
          getInputNames([source]).some((input) => history.inputs.includes(input))
        const topic = await this.findConsumedTopic(isReadded ? sources.filter(wasRead) : sources, fetchCommitted)
        if (topic === undefined) continue
        const message =
          `The new table ${quoteName(name)} would lack the records of ${quoteName(topic)} below its committed offsets. ` +
          'To fill it, stop all instances and run `millrace reset`, which rebuilds every store.'
        conflicts.push({ storeNames: [name], message })
      }
    }
    return conflicts
  }

  /** Returns a topic of `sources` that has a committed offset above its log start offset. */
  private async findConsumedTopic(
    sources: readonly SourcePlan[],
    fetchCommitted: CommittedLookup,
  ): Promise<string | undefined> {
    const { plan, catalog, admin } = this.dependencies
    const partitions = plan.subtopologies
      .flatMap((subtopology) => catalog.getSourceTopics(subtopology))
      .filter(({ source }) => sources.includes(source))
      .flatMap(({ topic, partitionCount }) =>
        Array.from({ length: partitionCount }, (_, partition) => ({ topic, partition })),
      )
    if (partitions.length === 0) return undefined
    const [committed, starts] = await Promise.all([fetchCommitted(partitions), admin.startOffsets(partitions)])
    return partitions.find((_, index) => (committed?.[index]?.offset ?? 0) > starts[index]!)?.topic
  }

  private isConfirmed({ storeNames }: Conflict, history: StoreHistory): boolean {
    const { confirmedStoreChanges = [] } = this.dependencies.config.userConfig
    return storeNames.some((name) => confirmedStoreChanges.includes(getConfirmation(name, history)))
  }

  private updateHistory(history: StoreHistory, confirmedConflicts: readonly Conflict[]): StoreHistory {
    const confirmedNames = new Set(confirmedConflicts.flatMap(({ storeNames }) => storeNames))
    const getWriteVersion = ({ description }: StoreDefinition): number =>
      getVersionRange(description!.valueSerde).writeVersion
    const definitions = new Map(history.definitions.map((definition) => [definition.name, definition]))
    for (const definition of this.definitions) {
      const previous = confirmedNames.has(definition.name) ? undefined : definitions.get(definition.name)
      // After a rollback to a lower writeVersion, entries of the higher version remain.
      const isRollback =
        previous &&
        getWriteVersion(previous) > getWriteVersion(definition) &&
        getVersionRange(definition.description!.valueSerde).maxVersion >= getWriteVersion(previous)
      const { valueSerde } = (isRollback ? previous : definition).description!
      definitions.set(definition.name, { ...definition, description: { ...definition.description!, valueSerde } })
    }
    return {
      storeNames: this.definitions.map(({ name }) => name),
      inputs: getInputNames(this.dependencies.plan.subtopologies.flatMap(({ sources }) => sources)),
      confirmations: [...history.confirmations, ...confirmedNames],
      definitions: [...definitions.values()],
    }
  }
}

function findStore(definitions: readonly StoreDefinition[], storeName: string): StoreDefinition | undefined {
  return definitions.find(({ name }) => name === storeName)
}

/** Returns the item of `confirmedStoreChanges` for the store's next change. A leftover item thus confirms nothing. */
function getConfirmation(storeName: string, { confirmations }: StoreHistory): string {
  const confirmedCount = confirmations.filter((name) => name === storeName).length
  return confirmedCount === 0 ? storeName : `${storeName}#${confirmedCount + 1}`
}

function createUpgradeError(conflicts: readonly Conflict[], history: StoreHistory): StreamsError {
  const items = new Set(conflicts.map(({ storeNames }) => getConfirmation(storeNames[0]!, history)))
  const message =
    `${conflicts.map(({ message }) => message).join(' ')} The state is unchanged. ` +
    `If this effect is intended, add ${[...items].map(quoteName).join(', ')} to confirmedStoreChanges.`
  return new StreamsError('INCOMPATIBLE_UPGRADE', message, { store: conflicts[0]!.storeNames[0] })
}
