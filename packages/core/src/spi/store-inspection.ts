import type { RecordHeaders, Serde, SerdeResolver } from '#common'
import type { RawRecord } from '#kafka'
import type { StoreBuilder, StoreCheckpoint, StoreContext } from './store.ts'
import type { ScanPlanner } from './store-scan.ts'

// The interface through which Millrace's tools inspect built-in stores. It is not part of `millrace/spi`.

/** The key of the method that returns a built-in store builder's inspector. */
export const INSPECT: unique symbol = Symbol.for('millrace.inspect')

/** A changelog record or stored row, with the user's key separated from the store's own key fields. */
export interface StoreRow {
  readonly key: Buffer
  readonly value: Buffer | null
  readonly timestamp: number
  readonly headers: RecordHeaders
  readonly window?: { readonly start: number; readonly end: number } | undefined
}

/** A private copy of one partition of a store. */
export interface StoreCopy {
  restore(records: readonly RawRecord[]): void
  /** Returns the rows that are visible to a processor at `streamTimeMs`, in key order. */
  scanRows(streamTimeMs: number): Iterable<StoreRow>
  /** Returns the checkpoint of the file that the copy was opened from, if any. */
  checkpoint(): StoreCheckpoint | undefined
  /** Returns changelog records whose restore gives the same rows, including expired ones. */
  scanChangelogRecords(): Iterable<RawRecord>
  close(): void
}

/** A row with everything that is needed to write it again. In a versioned store, it is one version. */
export interface StoreEntry extends StoreRow {
  /** Distinguishes the entries of one window, in a store that retains duplicates. */
  readonly sequence?: number | undefined
  readonly expiresAtMs?: number | undefined
}

/** An entry to write. A null value deletes it, and only a session needs `window.end`. */
export type NewStoreEntry = Omit<StoreEntry, 'timestamp'> & { readonly timestamp?: number | undefined }

/** A private copy of one partition of a store, for computing the changelog records of a change. */
export interface StoreEditor {
  restore(records: readonly RawRecord[]): void
  /** Returns all restored entries in key order, including expired ones that no task has deleted yet. */
  scanEntries(): Iterable<StoreEntry>
  /** Whether `window` is past the retention, as measured from the latest restored window. */
  isExpired(window: NonNullable<StoreRow['window']>): boolean
  /** Returns the changelog records that write `entry`. A missing timestamp or expiry time follows from `streamTimeMs`. */
  write(entry: NewStoreEntry, streamTimeMs: number): RawRecord[]
  close(): void
}

/** Reads a store without running its task. */
export interface StoreInspector {
  readonly keySerde: Serde<any> | undefined
  readonly valueSerde: Serde<any> | undefined
  readonly scanPlanner: ScanPlanner
  /** Returns undefined if `record` is not valid for this kind of store. */
  decodeRow(record: RawRecord): StoreRow | undefined
  /** Opens a copy as a SQLite file in `context.directory`, regardless of the store's engine. */
  openCopy(context: StoreContext): StoreCopy
  /** Like `openCopy`. `context.logged` must be true. */
  openEditor(context: StoreContext): StoreEditor
}

/** Returns the builder's inspector, or undefined for a custom store. */
export function getInspector(builder: StoreBuilder, serdes: SerdeResolver | undefined): StoreInspector | undefined {
  return (builder as { [INSPECT]?(serdes: SerdeResolver | undefined): StoreInspector })[INSPECT]?.(serdes)
}
