import { compareStores, getStoreDefinitions, type StoreDefinition, type TopologyPlan } from '#core/internal'
import type { Session } from '../cluster/session.ts'
import { CommandError, createUsageError } from '../errors.ts'
import { formatSuggestion, quoteName } from '../text-format.ts'
import type { Manifest, SavedInput, SavedStore } from './manifest.ts'
import { summarizeManifest } from './summary.ts'

const REPARTITION_SUFFIX = '-repartition'

/** Creates the error for a savepoint that does not fit the application. */
export function createRestoreError(reason: string): CommandError {
  return new CommandError('RESTORE_REFUSED', `Nothing was changed. ${reason}`)
}

/** Maps the stores and repartition topics of a savepoint to those of the restored application. */
export class NameMapping {
  /** The saved stores that are restored, by their new names. */
  readonly stores = new Map<string, SavedStore>()
  /** The saved inputs, by their new topics. */
  readonly inputs = new Map<string, SavedInput>()
  /** The topology's definitions of `stores`. */
  readonly definitions: readonly StoreDefinition[]
  private readonly manifest: Manifest
  private readonly applicationId: string
  private readonly renames: ReadonlyMap<string, string>
  private readonly drops: ReadonlySet<string>

  /** Throws unless every saved store and unprocessed record has a compatible counterpart in `plan`, or is in `drop`. */
  constructor(
    { applicationId, config }: Session,
    plan: TopologyPlan,
    manifest: Manifest,
    rename: Readonly<Record<string, string>>,
    drop: readonly string[],
  ) {
    this.manifest = manifest
    this.applicationId = applicationId
    this.renames = new Map(Object.entries(rename))
    this.drops = new Set(drop)
    const savedNames = [
      ...manifest.stores.map(({ name }) => name),
      ...manifest.inputs.flatMap(({ topic, files }) => (files ? this.removePrefix(topic) : [])),
    ]
    for (const name of [...this.renames.keys(), ...drop]) {
      if (!savedNames.includes(name))
        throw createUsageError(
          `The savepoint has no store or repartition topic ${quoteName(name)}.${formatSuggestion(name, savedNames)}`,
        )
      if (this.renames.has(name) && this.drops.has(name))
        throw createUsageError(`${quoteName(name)} is both renamed and dropped.`)
    }
    const definitions = getStoreDefinitions(plan)
    this.mapStores(definitions)
    this.mapInputs(plan)
    this.definitions = definitions.filter(({ name }) => this.stores.has(name))
    const savedDefinitions = Array.from(this.stores, ([name, { definition }]) => ({ ...definition, name }))
    for (const { change, conflictingStores: [name] = [] } of compareStores(savedDefinitions, this.definitions)) {
      if (name === undefined || config.userConfig.confirmedStoreChanges?.includes(name)) continue
      throw createRestoreError(
        `${change} Its saved entries would be misread or lost. Restore the previous definition, or add --drop ${this.stores.get(name)!.name}.`,
      )
    }
  }

  /** Returns the new name of a saved store, or undefined if it is dropped. */
  mapStoreName(name: string): string | undefined {
    return this.drops.has(name) ? undefined : (this.renames.get(name) ?? name)
  }

  /** Returns the new topic of a saved repartition topic, or undefined if it is dropped. The DSL names it after its store. */
  private mapRepartitionTopic(topic: string): string | undefined {
    const name = this.removePrefix(topic)
    const newStoreName = name.endsWith(REPARTITION_SUFFIX)
      ? this.renames.get(name.slice(0, -REPARTITION_SUFFIX.length))
      : undefined
    const newName = this.renames.get(name) ?? (newStoreName === undefined ? name : newStoreName + REPARTITION_SUFFIX)
    return this.drops.has(name) ? undefined : `${this.applicationId}-${newName}`
  }

  private removePrefix(topic: string): string {
    return topic.slice(this.manifest.applicationId.length + 1)
  }

  private mapStores(definitions: readonly StoreDefinition[]): void {
    const names = definitions.map(({ name }) => name)
    const { unsavedStores } = summarizeManifest(this.manifest)
    for (const store of this.manifest.stores) {
      const name = this.mapStoreName(store.name)
      if (name === undefined) continue
      const dropHint = `--drop ${store.name}`
      if (unsavedStores.includes(store.name))
        throw createRestoreError(
          `The store ${quoteName(store.name)} has logging disabled, so the savepoint lacks its contents. To accept that, add ${dropHint}.`,
        )
      if (this.stores.has(name)) throw createUsageError(`Two saved stores would have the name ${quoteName(name)}.`)
      if (names.includes(name)) this.stores.set(name, store)
      else if (store.files)
        throw createRestoreError(
          `The topology has no store ${quoteName(name)}.${formatSuggestion(name, names)} Add --rename ${store.name}=NEW or ${dropHint}.`,
        )
    }
  }

  private mapInputs({ repartitions }: TopologyPlan): void {
    const hasTopic = (name: string | undefined): boolean => repartitions.some(({ topic }) => topic === name)
    for (const input of this.manifest.inputs) {
      if (!input.files) {
        this.inputs.set(input.topic, input)
        continue
      }
      const topic = this.mapRepartitionTopic(input.topic)
      const name = this.removePrefix(input.topic)
      if (topic === undefined) continue
      // A store can be renamed without its repartition topic.
      const target = [topic, `${this.applicationId}-${name}`].slice(0, this.renames.has(name) ? 1 : 2).find(hasTopic)
      if (target !== undefined && this.inputs.has(target))
        throw createUsageError(`Two saved repartition topics would have the name ${quoteName(target)}.`)
      if (target !== undefined) this.inputs.set(target, input)
      else if (input.files.some(({ recordCount }) => recordCount > 0))
        throw createRestoreError(
          `The topology has no repartition topic ${quoteName(topic)} for the saved unprocessed records. Add --rename ${name}=NEW or --drop ${name}.`,
        )
    }
  }
}
