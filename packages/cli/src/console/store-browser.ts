import type { KeyRows, PageQuery, RecordView, StorePage } from '#console'
import {
  findStore,
  getInspector,
  requireCompleteRestore,
  type StoreInspector,
  type StorePlan,
  type StoreRow,
  type TopologyPlan,
  unescapeRecord,
} from '#core/internal'
import type { OffsetRange } from '#kafka'
import { readAccessibleMetadataEntries } from '../cluster/metadata-entries.ts'
import type { Session } from '../cluster/session.ts'
import { createUsageError } from '../errors.ts'
import { readRanges } from '../records/log.ts'
import { StoreReader, serializeStoreKey } from '../records/store-reader.ts'
import { createRowDecoders, decodeRow } from '../records/topic-decoders.ts'
import { quoteName } from '../text-format.ts'
import { ChangelogScanner } from './changelog-scanner.ts'
import { createOwnerUnreachableError, type PartitionOwners, scanLiveStore } from './live-store.ts'
import { PAGE_SIZE, toRecordView } from './record-views.ts'

const MAX_KEY_ROWS = 200
const LIVE_CURSOR = /^live\.(\d+)\.([\w-]*)$/

interface PartitionRow {
  readonly partition: number
  readonly offset?: number
  readonly row: StoreRow
}

interface BuiltInStore {
  readonly plan: StorePlan
  readonly inspector: StoreInspector
  /** False for a global store, and for one without a topic. */
  readonly hasChangelog: boolean
}

/** Returns the owners of a store's partitions, or of the selected one, if all of them can be scanned now. */
export type OwnerLookup = (store: string, partition: number | undefined) => Promise<PartitionOwners | undefined>

/** Reads stores from their instances if those are reachable, and otherwise from their changelogs. */
export class StoreBrowser {
  private readonly session: Session
  private readonly plan: TopologyPlan
  private readonly findOwners: OwnerLookup
  private readonly changelogScanner = new ChangelogScanner()

  constructor(session: Session, plan: TopologyPlan, findOwners: OwnerLookup) {
    this.session = session
    this.plan = plan
    this.findOwners = findOwners
  }

  /** A scan stays with the source of its first page, since only that source can resume its cursor. */
  async scan(name: string, query: PageQuery, signal: AbortSignal): Promise<StorePage> {
    const store = this.getStore(name)
    const [isLiveCursor, startPartition, startPosition] = LIVE_CURSOR.exec(query.cursor ?? '') ?? []
    const owners = query.cursor === undefined || isLiveCursor ? await this.findOwners(name, query.partition) : undefined
    if (!owners) {
      if (isLiveCursor || !store.hasChangelog) throw createOwnerUnreachableError()
      const { items, nextCursor } = await this.withChangelog(name, signal, (reader) =>
        this.changelogScanner.readPage(reader, query),
      )
      return { items: await toViews(store, items), nextCursor, source: 'changelog' }
    }
    const start = isLiveCursor
      ? { partition: Number(startPartition), position: Buffer.from(startPosition!, 'base64url') }
      : undefined
    const rows: PartitionRow[] = []
    let nextCursor: string | undefined
    for await (const { partition, row } of scanLiveStore(
      name,
      store.inspector.scanPlanner,
      owners,
      { start },
      signal,
    )) {
      if (rows.length === PAGE_SIZE) {
        nextCursor = `live.${partition}.${row.position.toString('base64url')}`
        break
      }
      rows.push({ partition, row })
    }
    return { items: await toViews(store, rows), nextCursor, source: 'instances' }
  }

  /** Searches every partition, since the key and partitioner of the record that wrote a row are unknown. */
  async readKey(name: string, keyText: string, partition: number | undefined, signal: AbortSignal): Promise<KeyRows> {
    const store = this.getStore(name)
    const key = await this.serializeKey(store, keyText)
    const owners = await this.findOwners(name, partition)
    if (owners) return collectLastRows(store, scanLiveStore(name, store.inspector.scanPlanner, owners, { key }, signal))
    if (!store.hasChangelog) throw createOwnerUnreachableError()
    return this.withChangelog(name, signal, async (reader, session) =>
      collectLastRows(store, readKeyEntries(reader, session, await reader.fetchRanges(partition), key)),
    )
  }

  async readKeyHistory(
    name: string,
    keyText: string,
    partition: number | undefined,
    signal: AbortSignal,
  ): Promise<KeyRows> {
    const store = this.getStore(name)
    if (!store.hasChangelog) return { items: [], isTruncated: false }
    const key = await this.serializeKey(store, keyText)
    return this.withChangelog(name, signal, async (reader, session) =>
      collectLastRows(store, readKeyChanges(reader, session, await reader.fetchRanges(partition), key)),
    )
  }

  /** Deletes the temporary copy, if there is one. */
  close(): Promise<void> {
    return this.changelogScanner.close()
  }

  private getStore(name: string): BuiltInStore {
    const { plan, subtopology } = findStore(this.plan, name)
    const inspector = getInspector(plan.builder, this.session.config.userConfig.serdes)
    if (!inspector) throw createUsageError(`The store ${quoteName(name)} is a custom store. Browse its topic instead.`)
    return { plan, inspector, hasChangelog: subtopology !== undefined && plan.backing !== 'none' }
  }

  private serializeKey(store: BuiltInStore, text: string): Promise<Buffer> {
    return serializeStoreKey(store, text, this.session.config.requestTimeoutMs)
  }

  private withChangelog<T>(
    name: string,
    signal: AbortSignal,
    callback: (reader: StoreReader, session: Session) => Promise<T>,
  ): Promise<T> {
    return this.session.withOwnReader(signal, async (session) => {
      requireCompleteRestore(await readAccessibleMetadataEntries(session))
      return callback(new StoreReader(session, this.plan, name, () => {}), session)
    })
  }
}

function toViews({ plan, inspector }: BuiltInStore, rows: readonly PartitionRow[]): Promise<RecordView[]> {
  const decoders = createRowDecoders(plan, inspector)
  return Array.fromAsync(rows, async ({ partition, offset, row }) =>
    toRecordView(partition, offset, await decodeRow(decoders, row)),
  )
}

/** Returns the last `MAX_KEY_ROWS` of `rows`, in reverse order. */
async function collectLastRows(store: BuiltInStore, rows: AsyncIterable<PartitionRow>): Promise<KeyRows> {
  const lastRows: PartitionRow[] = []
  let rowCount = 0
  for await (const row of rows) {
    lastRows.push(row)
    if (++rowCount > MAX_KEY_ROWS) lastRows.shift()
  }
  return { items: await toViews(store, lastRows.reverse()), isTruncated: rowCount > MAX_KEY_ROWS }
}

async function* readKeyChanges(
  { inspector }: StoreReader,
  session: Session,
  ranges: readonly OffsetRange[],
  key: Buffer,
): AsyncGenerator<PartitionRow> {
  for await (const { partition, records } of readRanges(session, ranges, () => {})) {
    for (const record of records) {
      const row = inspector.decodeRow(unescapeRecord(record))
      if (row?.key.equals(key)) yield { partition, offset: record.offset, row }
    }
  }
}

/** Searches all partitions at once, and restores only those that have the key. */
async function* readKeyEntries(
  reader: StoreReader,
  session: Session,
  ranges: readonly OffsetRange[],
  key: Buffer,
): AsyncGenerator<PartitionRow> {
  const keyPartitions = new Set<number>()
  for await (const { partition } of readKeyChanges(reader, session, ranges, key)) keyPartitions.add(partition)
  for (const range of ranges.filter(({ partition }) => keyPartitions.has(partition)))
    for await (const row of reader.readEntries(range, key)) yield { partition: range.partition, row }
}
