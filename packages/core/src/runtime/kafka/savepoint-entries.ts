import { StreamsError } from '#common'
import type { MetadataEntry } from './metadata-topic.ts'

// The entries of the metadata topic through which `millrace savepoint` coordinates with the instances.

/** How long an instance pauses for one request, at most. */
export const MAX_PAUSE_MS = 10_000

/** The key of the entry that requests a pause. Its value is the request's unique id. */
export const PAUSE_REQUEST_KEY = ['pause'] as const

/** The key of the entry that exists while a restore is incomplete. Its value is the savepoint's id. */
export const RESTORE_MARKER_KEY = ['restoring'] as const

/** Returns the key of the entry whose value is the id of the last request for which the task has paused. */
export function getPausedTaskKey(taskName: string): MetadataEntry['key'] {
  return ['paused', taskName]
}

/** Returns the value of the entry with `key`, if any. */
export function findEntryValue(entries: readonly MetadataEntry[], key: MetadataEntry['key']): unknown {
  return entries.find((entry) => key.every((field, index) => entry.key[index] === field))?.value
}

/** Throws `RESTORE_INCOMPLETE` if `entries` has the marker of a restore. */
export function requireCompleteRestore(entries: readonly MetadataEntry[]): void {
  if (findEntryValue(entries, RESTORE_MARKER_KEY) === undefined) return
  throw new StreamsError(
    'RESTORE_INCOMPLETE',
    'A savepoint is being restored to this application, or its restore was interrupted. Wait for ' +
      '`millrace savepoint restore` to finish, or run it again.',
  )
}
