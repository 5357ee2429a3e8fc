import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { LocalStore, type ResolvedConfig, type StorePlan, type StoreResources } from '#core/internal'
import { CacheBudget } from '#core/spi'
import { TestkitError } from '../errors.ts'

interface OpenStore {
  readonly store: LocalStore
  readonly abortController: AbortController
}

const getStoreKey = (store: string, partition: number | 'global'): string => `${store}-${partition}`

function createStoreDirectories(root: string): StoreResources['stateDirectory'] {
  return {
    acquireStoreDirectory(store, partition) {
      const directory = join(root, getStoreKey(store, partition))
      mkdirSync(directory, { recursive: true })
      return directory
    },
    releaseStoreDirectory() {},
  }
}

/**
 * The local state of the driver's instance. With `stateDir` it consists of files. Otherwise it consists of the
 * persistent stores, which stay open in memory across a restart.
 */
export class Disk {
  readonly directory: string | undefined
  private readonly resources: StoreResources
  private readonly stores = new Map<string, OpenStore>()
  /** Looked up on each failure, so that a store reused after a restart reports to its new task. */
  private readonly failureHandlers = new Map<string, (error: Error) => void>()

  constructor(config: ResolvedConfig) {
    if (config.userConfig.stateDir !== undefined) {
      mkdirSync(config.stateDir, { recursive: true })
      this.directory = mkdtempSync(join(config.stateDir, 'test-driver-'))
    }
    const directory = this.directory === undefined ? undefined : createStoreDirectories(this.directory)
    this.resources = { config, stateDirectory: directory, budget: new CacheBudget(config.cacheMaxBytes) }
  }

  open(plan: StorePlan, partition: number, onFailure: (error: Error) => void): LocalStore {
    const key = getStoreKey(plan.name, partition)
    const existingStore = this.stores.get(key)
    this.failureHandlers.set(key, onFailure)
    if (existingStore && canReuse(existingStore.store.plan, plan)) return existingStore.store
    this.closeStore(key)
    const abortController = new AbortController()
    const store = new LocalStore(plan, partition, this.resources, {
      logger: this.resources.config.logger,
      signal: abortController.signal,
      onFailure: (error) => this.failureHandlers.get(key)!(error),
    })
    this.stores.set(key, { store, abortController })
    return store
  }

  /** Throws if an upgrade would preserve a store's file in production but the driver has no file to preserve. */
  checkStoresReusable(newPlans: readonly StorePlan[]): void {
    if (this.directory) return
    for (const { store } of this.stores.values()) {
      const oldPlan = store.plan
      const plan = newPlans.find(({ name }) => name === oldPlan.name)
      const needsFile = plan?.description.persistent && (plan.backing === 'none' || oldPlan.backing === 'none')
      if (!needsFile || !oldPlan.description.persistent || canReuse(oldPlan, plan)) continue
      throw new TestkitError(
        'INVALID_ARGUMENT',
        "A store without a changelog needs a file to keep its contents under a new builder. Set the driver's stateDir.",
        { store: oldPlan.name },
      )
    }
  }

  /** Simulates process exit: only the committed contents of persistent stores remain. */
  simulateShutdown(): void {
    for (const [key, { store }] of this.stores) {
      if (this.directory || !store.plan.description.persistent) this.closeStore(key)
      else store.rollback()
    }
  }

  wipe(): void {
    for (const key of this.stores.keys()) this.closeStore(key)
    if (this.directory) rmSync(this.directory, { recursive: true, force: true })
  }

  private closeStore(key: string): void {
    const open = this.stores.get(key)
    this.stores.delete(key)
    open?.abortController.abort()
    open?.store.close()
  }
}

function canReuse(oldPlan: StorePlan, newPlans: StorePlan): boolean {
  return (
    oldPlan.builder === newPlans.builder && oldPlan.topic === newPlans.topic && oldPlan.backing === newPlans.backing
  )
}
