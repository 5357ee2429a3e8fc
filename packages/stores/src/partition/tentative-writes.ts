import type { StateStore } from '#core'
import type { TentativeView } from '#core/internal'
import type { StoreAccess } from '#core/spi'
import type { Logging } from '../table/setup.ts'
import type { Partition } from './partition.ts'
import type { PartitionTimes } from './state.ts'
import { WriteLog } from './write-log.ts'

/**
 * The writes of one processing attempt. They are applied to the table immediately, so the attempt can read them, and
 * the replaced rows are saved for `undo`. Irreversible effects are deferred until `keep`: changelog records and the
 * partition's monotonic times.
 */
export class TentativeWrites<S extends StateStore> implements TentativeView<S> {
  readonly store: S
  private readonly partition: Partition<S>
  private readonly access: StoreAccess
  private readonly log: WriteLog
  private times: PartitionTimes = { clockMs: -1, watermarkMs: -1 }

  constructor(partition: Partition<S>, access: StoreAccess, logging: Logging) {
    this.log = new WriteLog(partition, logging)
    this.partition = partition
    this.access = access
    this.store = this.createObservedProxy(partition.view(access))
  }

  keep(): void {
    this.log.keep()
    this.partition.raiseTimes(this.times)
  }

  undo(): void {
    this.log.undo(this.access.timestamp)
    this.times = { clockMs: -1, watermarkMs: -1 }
  }

  /** Returns a proxy of a view or iterator that runs each method call within this attempt. */
  private createObservedProxy<T extends object>(target: T): T {
    return new Proxy(target, {
      get: (_, name, proxy) => {
        const member: unknown = Reflect.get(target, name)
        if (typeof member !== 'function' || name === 'constructor') return member
        return (...args: unknown[]): unknown => {
          const result = this.runInAttempt(() => member.apply(target, args))
          if (result === target) return proxy
          // Iterators are proxied too: the timer iterator deletes rows, and the others depend on this attempt's times.
          return typeof result?.next === 'function' && Symbol.iterator in result
            ? this.createObservedProxy(result)
            : result
        }
      },
    })
  }

  private runInAttempt(action: () => any): any {
    const { partition } = this
    const partitionTimes = partition.times
    partition.raiseTimes(this.times)
    try {
      return partition.table.runWithObserver(this.log, action)
    } finally {
      this.times = partition.times
      partition.resetTimes(partitionTimes)
    }
  }
}
