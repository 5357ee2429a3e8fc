import type { Undoable } from '#core/spi'
import type { Logging } from '../table/setup.ts'
import type { Partition } from './partition.ts'
import { WriteLog } from './write-log.ts'

/**
 * The writes of a partition that a rollback may still undo. Their changelog records are deferred until every group is
 * kept or undone, so that they stay in the order of the writes.
 */
export class UndoJournal {
  private readonly partition: Partition
  private readonly logging: Logging
  private logs: WriteLog[] = []
  private openCount = 0

  constructor(partition: Partition, logging: Logging) {
    this.partition = partition
    this.logging = logging
  }

  /** Starts a group, which includes all writes until the next one starts. */
  beginGroup(timestamp: number): Undoable {
    const { partition } = this
    const { times, table } = partition
    const log = new WriteLog(partition, this.logging)
    this.logs.push(log)
    this.openCount++
    table.observer = log
    return {
      keep: () => this.closeGroup(),
      undo: () => {
        table.runWithObserver(undefined, () => log.undo(timestamp))
        partition.resetTimes(times)
        this.closeGroup()
      },
    }
  }

  private closeGroup(): void {
    if (--this.openCount > 0) return
    const { logs } = this
    this.logs = []
    this.partition.table.observer = undefined
    for (const log of logs) log.keep()
  }
}
