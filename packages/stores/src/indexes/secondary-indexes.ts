import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { setImmediate as yieldToEventLoop } from 'node:timers/promises'
import { cloneBytes, InvalidStateStoreError, RecordHeaders, StoreCorruptedError, StoreError } from '#common'
import type { PositionRange } from '#core/internal'
import type { StoreAccess } from '#core/spi'
import { isFullPage, type Range, type Row } from '../engine/engine.ts'
import { SqliteEngine } from '../engine/sqlite-engine.ts'
import { removeFiles } from '../engine/sqlite-file.ts'
import { EMPTY, getSuccessorKey } from '../format/bytes.ts'
import { isNullEntry } from '../format/entry.ts'
import type { Codec } from '../partition/codec.ts'
import type { PartitionSetup } from '../partition/partition.ts'
import { GuardedEngine } from '../table/guarded-engine.ts'
import { ALL_KEYS } from '../table/ranges.ts'
import { Table } from '../table/table.ts'
import { findIndexNumber, type IndexDefinition } from './index-definition.ts'
import { encodeIndexKey } from './index-key.ts'

const FILE_NAME = 'indexes.sqlite'
const ROWS_PER_BUILD_STEP = 500
const SAMPLE_ROW_COUNT = 100

// The first byte of a row's key identifies its section. See docs/internals/store-format.md.
const BY_STORE_KEY = Buffer.of(0)
const INDEXED = 1
const FAILED = 2
const PREFIX_BYTES = 3
/** Sorts before every component, so an index key precedes its extensions. */
const INDEX_KEY_END = Buffer.of(0)

const READ_ACCESS: StoreAccess = { timestamp: 0, headers: RecordHeaders.empty, streamTimeMs: -1, assertWritable() {} }

/** For each index, the bytes that precede a store key in its index row. They are empty if it has no such row. */
export type RowPrefixes = readonly Buffer[]

/** The JSON that is committed with the index rows. */
interface IndexState {
  readonly commitId: string
  readonly definitions: string
  /** The first store key that the build has not reached, in Base64, or null after the build. */
  readonly nextKey: string | null
  readonly rowCount: number | undefined
}

const createPrefix = (section: number, indexNumber: number): Buffer =>
  Buffer.of(section, indexNumber >> 8, indexNumber & 0xff)

function encodeLength(length: number): Buffer {
  const bytes = Buffer.allocUnsafe(4)
  bytes.writeUInt32BE(length)
  return bytes
}

function decodePrefixes(bytes: Buffer | null): RowPrefixes {
  const prefixes: Buffer[] = []
  for (let offset = 0; bytes && offset < bytes.length; offset += 4 + prefixes.at(-1)!.length)
    prefixes.push(cloneBytes(bytes.subarray(offset + 4, offset + 4 + bytes.readUInt32BE(offset))))
  return prefixes
}

/** Returns the store key that an index row refers to. */
export const getStoreKey = ({ key, entry }: Row): Buffer => key.subarray(entry.readUInt32BE(0))

/** Returns an index row's position, which does not depend on the store's other indexes. */
export const getIndexPosition = (key: Buffer): Buffer => key.subarray(PREFIX_BYTES)

/** Deletes the index file of a store that no longer has an index. */
export function removeIndexFile(directory: string): void {
  removeFiles(join(directory, FILE_NAME))
}

/**
 * The secondary indexes of one partition, in a table and a file of their own. They are derived from the store's rows
 * and never logged. Both files record the id of each commit, and the indexes are rebuilt if the ids differ.
 */
export class SecondaryIndexes {
  readonly table: Table
  readonly engine: GuardedEngine
  private readonly setup: PartitionSetup
  private readonly codec: Codec<unknown, unknown>
  private readonly definitions: readonly IndexDefinition[]
  private readonly definitionsJson: string
  private storeTable!: Table
  private nextKey: Buffer | null = null
  /** The first failed row that the running build has not retried, or null. */
  private nextFailedKey: Buffer | null = null
  private releaseBudget: (() => void) | undefined

  constructor(setup: PartitionSetup, codec: Codec<unknown, unknown>) {
    const { context, location, directory, serdes, indexes, valueFormat } = setup
    this.setup = setup
    this.codec = codec
    this.definitions = indexes
    // The serdes and the value format determine the arguments of each `selectKey`.
    const inputs = [serdes.key.describe?.(), serdes.value.describe?.(), valueFormat]
    this.definitionsJson = JSON.stringify([indexes.map(({ name, fingerprint }) => [name, fingerprint]), inputs])
    const path = directory === undefined ? undefined : join(directory, FILE_NAME)
    this.engine = new GuardedEngine(new SqliteEngine({ path, location, timed: false, logged: true }), location)
    const { budget, clock } = context
    this.table = new Table(this.engine, { budget, clock, logging: 'off', timing: 'none', omission: 'none' })
  }

  /** Loads the last commit if its id is `commitId`. Otherwise discards the indexes, so that `build` has to run. */
  load(storeTable: Table, commitId: string | undefined): void {
    this.storeTable = storeTable
    this.releaseBudget ??= this.setup.context.budget.join()
    this.engine.onFailure = () => {}
    let state = this.readCommittedState()
    if (
      state === 'corrupted' ||
      (state && (state.commitId !== commitId || state.definitions !== this.definitionsJson))
    ) {
      this.engine.recover((engine) => engine.wipe())
      state = undefined
    }
    this.table.reset(state ? state.rowCount : 0)
    if (state) this.nextKey = state.nextKey === null ? null : Buffer.from(state.nextKey, 'base64')
    else this.nextKey = storeTable.findFirst(ALL_KEYS) ? EMPTY : null
    this.engine.onFailure = (error) => this.setup.context.reportFailure(error)
  }

  /**
   * Indexes the existing rows, and retries the failed ones, which a restore may have read before the serdes were
   * prepared. It yields to the event loop between steps, and returns a promise only then.
   */
  build(): Promise<void> | undefined {
    if (this.nextKey === null && this.hasOutdatedSample()) this.nextKey = EMPTY
    this.nextFailedKey = createPrefix(FAILED, 0)
    return this.runBuildStep() ? undefined : this.finishBuild()
  }

  /**
   * Computes the index keys of a row. If that fails and `isStrict` is false, the row is marked as failed instead:
   * a changelog may hold an obsolete value that a later record replaces.
   */
  computePrefixes(key: Buffer, entry: Buffer, isStrict: boolean): RowPrefixes {
    if (isNullEntry(entry)) return []
    let pair: readonly [value: unknown, key: unknown] | undefined
    return this.definitions.map((definition, indexNumber) => {
      try {
        pair ??= this.deserializeRow(key, entry)
        const indexKey = this.selectIndexKey(definition, pair)
        return indexKey ? Buffer.concat([createPrefix(INDEXED, indexNumber), indexKey, INDEX_KEY_END]) : EMPTY
      } catch (error) {
        if (isStrict) throw error
        return createPrefix(FAILED, indexNumber)
      }
    })
  }

  /** Replaces the index rows of the store key `key`. */
  update(key: Buffer, prefixes: RowPrefixes): void {
    const { table } = this
    const lookupKey = Buffer.concat([BY_STORE_KEY, key])
    const oldPrefixes = decodePrefixes(table.get(lookupKey))
    let isChanged = false
    for (let indexNumber = 0; indexNumber < this.definitions.length; indexNumber++) {
      const oldPrefix = oldPrefixes[indexNumber] ?? EMPTY
      const prefix = prefixes[indexNumber] ?? EMPTY
      if (prefix.equals(oldPrefix)) continue
      isChanged = true
      if (oldPrefix.length > 0) table.remove(Buffer.concat([oldPrefix, key]), EMPTY, false)
      if (prefix.length > 0) table.put(Buffer.concat([prefix, key]), encodeLength(prefix.length), null, false)
    }
    if (!isChanged) return
    if (prefixes.every(({ length }) => length === 0)) table.remove(lookupKey, EMPTY, false)
    else
      table.put(
        lookupKey,
        Buffer.concat(prefixes.flatMap((prefix) => [encodeLength(prefix.length), prefix])),
        null,
        false,
      )
  }

  /**
   * Converts positions in the index `name` into a range of `table`.
   *
   * @param storeTable The store's rows, with the same isolation as `table`.
   * @throws StoreError if the index is being built, or lacks a row because its index key cannot be computed.
   */
  createRange(name: string, { from, to }: PositionRange, reverse: boolean, storeTable: Table): Range {
    const { location } = this.setup
    const indexNumber = findIndexNumber(this.definitions, name, location)
    if (this.nextKey !== null)
      throw new InvalidStateStoreError('STORE_RESTORING', `Index "${name}" is being built. Retry the query.`, location)
    const failedRow = this.table.findFirst({
      from: createPrefix(FAILED, indexNumber),
      to: createPrefix(FAILED, indexNumber + 1),
      reverse: false,
    })
    if (failedRow) throw this.createFailedRowError(this.definitions[indexNumber]!, getStoreKey(failedRow), storeTable)
    const prefix = createPrefix(INDEXED, indexNumber)
    const end = to ? Buffer.concat([prefix, to]) : createPrefix(INDEXED, indexNumber + 1)
    return { from: Buffer.concat([prefix, from]), to: end, reverse }
  }

  /** Commits the index rows, and returns the id that the store must commit next. */
  commit(): string {
    const commitId = randomUUID()
    const nextKey = this.nextKey?.toString('base64') ?? null
    this.table.commit((rowCount) =>
      JSON.stringify({ commitId, definitions: this.definitionsJson, nextKey, rowCount } satisfies IndexState),
    )
    return commitId
  }

  close(): void {
    this.releaseBudget?.()
    this.releaseBudget = undefined
    this.table.release()
    this.engine.close()
  }

  /** Discards uncommitted writes. */
  private readCommittedState(): IndexState | 'corrupted' | undefined {
    try {
      this.engine.recover((engine) => engine.rollback())
      const json = this.engine.runGuarded((engine) => engine.readState())
      return json === undefined ? undefined : JSON.parse(json)
    } catch (error) {
      if (error instanceof StoreCorruptedError) return 'corrupted'
      throw error
    }
  }

  /** Whether the first rows now have other index keys. A fingerprint misses a change of what a function calls or captures. */
  private hasOutdatedSample(): boolean {
    return this.storeTable.readPage(ALL_KEYS, undefined, SAMPLE_ROW_COUNT).some(({ key, entry }) => {
      const storedPrefixes = decodePrefixes(this.table.get(Buffer.concat([BY_STORE_KEY, key])))
      return this.computePrefixes(key, entry, false).some((prefix, indexNumber) => {
        const storedPrefix = storedPrefixes[indexNumber] ?? EMPTY
        // `retryFailedRows` handles the failed rows.
        return storedPrefix[0] !== FAILED && !prefix.equals(storedPrefix)
      })
    })
  }

  private async finishBuild(): Promise<void> {
    const { context, location } = this.setup
    context.logger.info(location, "Building the store's indexes from its existing rows")
    do await yieldToEventLoop(undefined, { signal: context.signal })
    while (!this.runBuildStep())
  }

  /** Returns whether the build is complete. `update` is idempotent, so writes may be interleaved with the steps. */
  private runBuildStep(): boolean {
    this.indexNextRows()
    if (this.nextKey === null) this.retryFailedRows()
    return this.nextKey === null && this.nextFailedKey === null
  }

  private retryFailedRows(): void {
    if (this.nextFailedKey === null) return
    const rows = this.table.readPage({ ...ALL_KEYS, from: this.nextFailedKey }, undefined, ROWS_PER_BUILD_STEP)
    for (const key of rows.map(getStoreKey))
      this.update(key, this.computePrefixes(key, cloneBytes(this.storeTable.get(key)!), false))
    this.nextFailedKey = isFullPage(rows, ROWS_PER_BUILD_STEP) ? getSuccessorKey(rows.at(-1)!.key) : null
  }

  private indexNextRows(): void {
    if (this.nextKey === null) return
    const rows = this.storeTable.readPage({ ...ALL_KEYS, from: this.nextKey }, undefined, ROWS_PER_BUILD_STEP)
    for (const { key, entry } of rows) this.update(key, this.computePrefixes(key, entry, false))
    this.nextKey = isFullPage(rows, ROWS_PER_BUILD_STEP) ? getSuccessorKey(rows.at(-1)!.key) : null
    // The progress must be committed even if no row had an index key.
    this.table.changed = true
  }

  private deserializeRow(key: Buffer, entry: Buffer): readonly [value: unknown, key: unknown] {
    return [this.codec.readValue(entry, READ_ACCESS), this.codec.readKey(key, READ_ACCESS)]
  }

  private selectIndexKey({ name, selectKey }: IndexDefinition, [value, key]: readonly unknown[]): Buffer | undefined {
    const indexKey = selectKey(value, key)
    return indexKey === null || indexKey === undefined ? undefined : encodeIndexKey(indexKey, name, this.setup.location)
  }

  private createFailedRowError(definition: IndexDefinition, key: Buffer, storeTable: Table): StoreError {
    const entry = cloneBytes(storeTable.get(key)!)
    let cause: unknown
    try {
      this.selectIndexKey(definition, this.deserializeRow(key, entry))
    } catch (error) {
      cause = error
    }
    return new StoreError(
      'INDEX_INCOMPLETE',
      `Index "${definition.name}" lacks an existing entry, because a serde or the index's function failed on it. ` +
        'Correct the function, or overwrite or delete the entry.',
      { ...this.setup.location, cause },
    )
  }
}
