import { cloneBytes, RecordHeaders } from '#common'
import type { Row } from '../engine/engine.ts'
import { encodeEntry } from '../format/entry.ts'
import type { Logging } from '../table/setup.ts'
import type { WriteObserver } from '../table/table.ts'
import type { Partition } from './partition.ts'

interface Change {
  readonly key: Buffer
  readonly previousRow: Row | undefined
  readonly entry: Buffer
  readonly isDeletion: boolean
  readonly isLogged: boolean
}

/** Saves the rows that writes replace, for `undo`, and defers their changelog records until `keep`. */
export class WriteLog implements WriteObserver {
  private readonly partition: Partition
  private readonly logging: Logging
  private changes: Change[] = []
  private records: { key: Buffer; entry: Buffer }[] = []

  constructor(partition: Partition, logging: Logging) {
    this.partition = partition
    this.logging = logging
  }

  beforeWrite(keyView: Uint8Array, entryView: Uint8Array, isDeletion: boolean, isLogged: boolean): void {
    const key = cloneBytes(keyView)
    const entry = cloneBytes(entryView)
    this.changes.push({ key, entry, isDeletion, isLogged, previousRow: this.partition.table.findRow(key) })
  }

  bufferRecord(key: Uint8Array, entry: Uint8Array): void {
    this.records.push({ key: cloneBytes(key), entry: cloneBytes(entry) })
  }

  keep(): void {
    const { partition } = this
    for (const { key, entry } of this.records) partition.table.logOnly(key, entry)
    for (const { key, entry, isDeletion, isLogged } of this.logging === 'last' ? this.changes : []) {
      if (isLogged) continue
      const row = partition.table.findRow(key)
      if (row || isDeletion) partition.putRow(row ?? { key, entry, time: null }, !row, true)
    }
  }

  /** Restores each row that has not been written since. `timestamp` is that of the tombstones. */
  undo(timestamp: number): void {
    for (const { key, entry, isDeletion, isLogged, previousRow } of this.changes.reverse()) {
      const current = this.partition.table.findRow(key)
      const isUntouched = isDeletion ? current === undefined : current?.entry.equals(entry)
      if (!isUntouched) continue
      const row = previousRow ?? { key, entry: encodeEntry(null, timestamp, RecordHeaders.empty, null), time: null }
      this.partition.putRow(row, !previousRow, isLogged)
    }
    this.changes = []
    this.records = []
  }
}
