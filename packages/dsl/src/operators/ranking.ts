import { StreamRecord } from '#common'
import type { KeyValueStore, ProcessorContext } from '#core'
import { failTask } from '#core/internal'
import { decodeInt64, encodeInt64 } from '../formats/fields.ts'
import { createKeySerializer } from '../formats/key-bytes.ts'
import { encodeScore, getRowKeyTopic, type RankedRow, SCORE_SIZE } from '../formats/ranking.ts'
import type { ScopedKey } from '../formats/scoped-key.ts'
import { getInternalTopicName } from '../formats/wrapping.ts'
import type { KeyedFlow, TableRequirements } from '../graph/flows.ts'
import { createCallbackError, createOperator, type Operator, requireSyncResult } from './operator.ts'
import { createChangeOperator, getRowOrNull, mapChange, SKIPPED, TableWriter } from './updates.ts'

type AnySerde = KeyedFlow['keySerde']

/** How the rows of a table are grouped and ordered. */
export interface Ranking {
  readonly repartition: string
  readonly rowKeySerde: AnySerde
  readonly groupSerde: AnySerde
  readonly selectGroup: (value: any, key: any) => unknown
  /** Without it, the score of a row is the timestamp of its last update. */
  readonly selectScore: ((value: any, key: any) => unknown) | undefined
  readonly isAscending: boolean
}

interface Placement {
  readonly group: unknown
  readonly score: number | bigint
}

// The first byte of a key suffix in the index.
const ROW_PREFIX = Buffer.of(0)
const RANK_PREFIX = Buffer.of(1)
const EMPTY = Buffer.alloc(0)
const RANK_VALUE: RankedRow = { rowKey: EMPTY, score: null, value: null }

/** Sends each updated row to its group, and its removal to the group that it has left. */
export function createRankingInputOperator(ranking: Ranking): Operator {
  const { selectGroup, selectScore, isAscending } = ranking
  return createChangeOperator((context) => {
    const topic = getInternalTopicName(context, `${ranking.repartition}-repartition`)
    const serializeGroup = createKeySerializer(ranking.groupSerde, topic)
    const serializeRowKey = createKeySerializer(ranking.rowKeySerde, getRowKeyTopic(topic))
    let timestamp = 0
    const selectPlacement = (value: unknown, key: unknown): Placement | null => {
      const group = requireSyncResult(selectGroup(value, key))
      const score = selectScore ? requireSyncResult(selectScore(value, key)) : timestamp
      if (group === null || score === null) return null
      if (typeof score === 'bigint' || (typeof score === 'number' && !Number.isNaN(score))) return { group, score }
      throw createCallbackError('that computes a score must return a number other than NaN, a bigint or null')
    }
    return (record, change) => {
      const { headers } = record
      timestamp = record.timestamp
      const placements = mapChange(context, record, change, selectPlacement)
      const before = getRowOrNull(placements.previous) as Placement | null
      const after = getRowOrNull(placements.next) as Placement | null
      const rowKey = serializeRowKey(record.key)
      const keepsGroup =
        before &&
        after &&
        (before.group === after.group || serializeGroup(before.group).equals(serializeGroup(after.group)))
      if (before && !keepsGroup)
        context.forward(new StreamRecord(before.group, { rowKey, score: null, value: null }, timestamp, headers))
      if (after) {
        const row = { rowKey, score: encodeScore(after.score, isAscending), value: change.next }
        context.forward(new StreamRecord(after.group, row, timestamp, headers))
      } else if (change.next !== null && placements.next !== SKIPPED) context.recordDropped('null_group')
    }
  })
}

/**
 * The rows of each group in score order. A row has two entries: one by row key, with its score and value, and one by
 * rank, which is the score followed by the row key. Applying an update twice has no further effect.
 */
class RankIndex {
  private readonly context: ProcessorContext
  private readonly store: KeyValueStore<ScopedKey, RankedRow>

  constructor(context: ProcessorContext, store: string) {
    this.context = context
    this.store = context.getStateStore(store)
  }

  /** Applies the update, and returns the better of the row's old and new rank, or null if it has neither. */
  update(group: unknown, row: RankedRow): Buffer | null {
    const { store } = this
    const storeKey = { key: group, suffix: Buffer.concat([ROW_PREFIX, row.rowKey]) }
    const previous = store.get(storeKey)
    const oldRank = previous && encodeRank(previous)
    const newRank = row.score && encodeRank(row)
    store.put(storeKey, newRank && row)
    if (oldRank && !newRank?.equals(oldRank)) store.put({ key: group, suffix: oldRank }, null)
    if (newRank) store.put({ key: group, suffix: newRank }, RANK_VALUE)
    return oldRank && newRank && newRank.compare(oldRank) < 0 ? newRank : (oldRank ?? newRank)
  }

  /** Returns the best `limit` rows of `group`. */
  readBest(group: unknown, limit: number): RankedRow[] {
    const { store } = this
    const rows: RankedRow[] = []
    try {
      for (const { key: rankKey } of store.prefixScan({ key: group, suffix: RANK_PREFIX })) {
        const rank = rankKey.suffix
        const row = store.get({ key: group, suffix: Buffer.concat([ROW_PREFIX, rank.subarray(1 + SCORE_SIZE)]) })
        // A crash between two changelog writes can leave the entry of a row's previous rank.
        if (row?.score?.compare(rank, 1, 1 + SCORE_SIZE) !== 0) store.put(rankKey, null)
        else if (rows.push(row) === limit) break
      }
    } catch (error) {
      // An unreadable row is not caused by the current record, so skipping that record would not resolve it.
      failTask(this.context, error)
    }
    return rows
  }
}

function encodeRank({ score, rowKey }: RankedRow): Buffer {
  return Buffer.concat([RANK_PREFIX, score!, rowKey])
}

/** The stores and the result of a ranking's processor. */
export interface RankingOutput {
  readonly indexStore: string
  readonly resultStore: string
  readonly needs: TableRequirements
}

/** Keeps the best `limit` rows of each group. An update below the group's cutoff rank changes only the index. */
export function createTopNOperator(
  { repartition, rowKeySerde }: Ranking,
  { indexStore, resultStore, needs }: RankingOutput,
  cutoffStore: string,
  limit: number,
): Operator {
  return createOperator((context) => {
    const index = new RankIndex(context, indexStore)
    const table = new TableWriter(context, resultStore, needs)
    const cutoffs = context.getStateStore<KeyValueStore<unknown, Buffer>>(cutoffStore)
    const topic = getRowKeyTopic(getInternalTopicName(context, `${repartition}-repartition`))
    return ({ key: group, value: row, timestamp, headers }) => {
      const rank = index.update(group, row)
      const cutoff = cutoffs.get(group)
      if (
        rank &&
        cutoff &&
        decodeInt64(cutoff.subarray(-8)) === limit &&
        rank.compare(cutoff, 0, cutoff.length - 8) > 0
      )
        return
      const best = index.readBest(group, limit)
      // A group with fewer rows than `limit` has no cutoff. A cutoff ends with its limit, which a deploy can change.
      if (best.length === limit) cutoffs.put(group, Buffer.concat([encodeRank(best.at(-1)!), encodeInt64(limit)]))
      else if (cutoff) cutoffs.put(group, null)
      const keyContext = { topic, isKey: true, headers }
      const entries = best.map(({ rowKey, value }) => ({ key: rowKeySerde.deserialize(rowKey, keyContext), value }))
      table.write(group, entries.length > 0 ? entries : null, timestamp, headers)
    }
  })
}

/** Keeps the value of the best row of each group. */
export function createBestRowOperator({ indexStore, resultStore, needs }: RankingOutput): Operator {
  return createOperator((context) => {
    const index = new RankIndex(context, indexStore)
    const table = new TableWriter(context, resultStore, needs)
    return ({ key: group, value: row, timestamp, headers }) => {
      const rank = index.update(group, row)
      const [best] = index.readBest(group, 1)
      // A row that was hidden and stays hidden must not give the visible row its timestamp and headers.
      if (rank && best && rank.compare(encodeRank(best)) > 0) return
      table.write(group, best?.value ?? null, timestamp, headers)
    }
  })
}
