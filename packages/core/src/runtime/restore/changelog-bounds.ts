import { StreamsError } from '#common'
import type { TaskInput } from '../../task/options.ts'
import type { StorePlan } from '../../topology/plan/plan-types.ts'
import { hadExpiringChangelog } from '../kafka/topic-settings.ts'
import { INCOMPLETE, type LocalStore, type LogRange } from '../state/local-store.ts'
import { type ChangelogBounds, findCommittedBounds } from './topic-ids.ts'

// A changelog can lose records and keep its id: at its end in an unclean leader election, and at its start through
// retention or DeleteRecords. Each commit therefore records the bounds that the task expects of its changelogs.

type CommittedMetadata = readonly Pick<TaskInput, 'metadata'>[]

/** Returns the bounds that the changelog must have. After a reset, any bounds are accepted. */
export function getExpectedBounds(store: StorePlan, committed: CommittedMetadata, logStart: number): ChangelogBounds {
  const metadata = committed.flatMap((input) => input.metadata ?? [])
  if (metadata.length === 0 || metadata.includes('')) return { start: logStart, end: 0 }
  const { start = hadExpiringChangelog(store) ? logStart : 0, end = 0 } = findCommittedBounds(store.topic, metadata)
  return { start, end }
}

/** Creates the error for a changelog that ends before `expectedEnd`. */
export function createTruncatedError(
  store: StorePlan,
  partition: number,
  end: number,
  expectedEnd: number,
): StreamsError {
  return createLostRecordsError(store, partition, `it ends at offset ${end}, but had reached ${expectedEnd}`)
}

function createLostRecordsError({ name, topic }: StorePlan, partition: number, reason: string): StreamsError {
  return new StreamsError(
    'CHANGELOG_LOST',
    `The changelog has lost records: ${reason}. The store's files are kept, and may be the last copy. Stop all ` +
      'instances, and recover the rows with `millrace savepoint create --from-state-dir` (docs/savepoints.md). To continue ' +
      `with the changelog's remaining rows instead, move the directory stores/${name}/${partition} out of stateDir on every host, and run ` +
      '`millrace reset --keep-state --to current`.',
    { store: name, topic, partition },
  )
}

/**
 * Throws if a restore would lack rows that the changelog has lost. Otherwise returns the log start offset that the
 * task's commits record, or undefined if none is needed.
 */
export function requireCompleteChangelog(
  store: LocalStore,
  changelog: LogRange & { readonly id: string; readonly partition: number },
  committed: CommittedMetadata,
): number | undefined {
  const { plan } = store
  const { id, partition, start, end } = changelog
  const expected = getExpectedBounds(plan, committed, start)
  const checkpoint = store.managed.checkpoint()
  const fileOffset = checkpoint?.changelogId === id && checkpoint.offset !== INCOMPLETE ? checkpoint.offset : 0
  const expectedEnd = Math.max(expected.end, fileOffset)
  if (end < expectedEnd) throw createTruncatedError(plan, partition, end, expectedEnd)
  if (store.allowsExpiry) return undefined
  if (start > expected.start) {
    if (!store.hasValidCheckpoint(id, [changelog]))
      throw createLostRecordsError(plan, partition, `those below offset ${start} were deleted`)
    store.logger.error({ logStart: start }, "The changelog has lost records, so the store's file is their only copy")
  }
  return expected.start > 0 || hadExpiringChangelog(plan) ? expected.start : undefined
}
