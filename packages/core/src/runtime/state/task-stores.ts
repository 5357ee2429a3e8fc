import { setMaxListeners } from 'node:events'
import type { Logger } from '#common'
import { assert } from '#common'
import type { TopicPartition } from '#kafka'
import type { ManagedStore } from '../../spi/store.ts'
import type { StorePlan } from '../../topology/plan/plan-types.ts'
import { LocalStore, type StoreResources } from './local-store.ts'

/** The active or standby task that owns the stores. */
export interface StoresOwner {
  readonly plans: readonly StorePlan[]
  readonly partition: number
  readonly logger: Logger
  readonly onFailure: (error: Error) => void
}

/** The open stores of one task. They stay open when the task's processors are re-created. */
export class TaskStores {
  private readonly resources: StoreResources
  private owner: StoresOwner
  private readonly opened: LocalStore[] = []
  private readonly closeController = new AbortController()

  constructor(resources: StoreResources, owner: StoresOwner) {
    this.resources = resources
    this.owner = owner
    setMaxListeners(0, this.closeController.signal)
  }

  get all(): readonly LocalStore[] {
    return this.opened
  }

  /** Transfers the open stores on a promotion or demotion. */
  transferTo(owner: StoresOwner): this {
    this.owner = owner
    return this
  }

  getStoresByName(): Map<string, ManagedStore> {
    return new Map(this.opened.map(({ plan, managed }) => [plan.name, managed]))
  }

  /** Rolls back the open stores to their last commit, and opens the others. */
  reset(): void {
    const { plans, partition, logger } = this.owner
    const onFailure = (error: Error): void => this.owner.onFailure(error)
    const { signal } = this.closeController
    assert(!signal.aborted, 'closed stores are not opened again')
    for (const store of this.opened) store.rollback()
    for (const plan of plans.slice(this.opened.length)) {
      this.opened.push(new LocalStore(plan, partition, this.resources, { logger, signal, onFailure }))
    }
  }

  /** The size of the writes that are not in the changelogs yet. */
  getPendingBytes(): number {
    let bytes = 0
    for (const { managed } of this.opened) bytes += managed.pendingBytes()
    return bytes
  }

  hasUncommittedWrites(): boolean {
    return this.opened.some((store) => store.hasUncommittedWrites())
  }

  /** Returns a string that changes whenever a store's watermark does. */
  serializeWatermarks(): string {
    return this.opened.map(({ managed }) => managed.watermark()).join()
  }

  getChangelogPartitions(stores: readonly LocalStore[]): TopicPartition[] {
    const logged = stores.filter(({ plan }) => plan.backing === 'changelog')
    return logged.map(({ plan }) => ({ topic: plan.topic, partition: this.owner.partition }))
  }

  /** The store whose changelog this partition is. */
  findStoreByChangelog({ topic, partition }: Partial<TopicPartition>): StorePlan | undefined {
    if (partition !== this.owner.partition) return undefined
    return this.owner.plans.find((plan) => plan.backing === 'changelog' && plan.topic === topic)
  }

  /** Closes the files at their last commit. */
  close(): void {
    this.closeController.abort()
    for (const store of this.opened.splice(0)) store.close()
  }
}
