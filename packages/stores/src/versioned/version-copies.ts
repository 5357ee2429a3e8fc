import { readInt64, writeInt64 } from '#common'

// A versioned store logs all versions of a key under that key, so compaction keeps only the latest. Each superseded
// version and each deletion is therefore logged again under a unique key:
//   key | int64 timestamp | one of these two markers
const VALUE_MARKER = Buffer.from('__millrace.version')
const DELETION_MARKER = Buffer.from('__millrace.deleted')
const SUFFIX_BYTES = 8 + VALUE_MARKER.length

/** Identifies the version that a changelog record is a copy of. */
export interface VersionCopy {
  readonly key: Buffer
  readonly timestamp: number
  readonly isDeletion: boolean
}

/** The changelog key of a version's copy. */
export function encodeCopyKey({ key, timestamp, isDeletion }: VersionCopy): Buffer {
  const changelogKey = Buffer.concat([key, Buffer.allocUnsafe(8), isDeletion ? DELETION_MARKER : VALUE_MARKER])
  writeInt64(changelogKey, key.length, timestamp)
  return changelogKey
}

/** The reverse of `encodeCopyKey`; undefined for an ordinary key. */
export function parseCopyKey(changelogKey: Buffer): VersionCopy | undefined {
  const keyEnd = changelogKey.length - SUFFIX_BYTES
  if (keyEnd < 0) return undefined
  const isDeletion = DELETION_MARKER.compare(changelogKey, keyEnd + 8) === 0
  if (!isDeletion && VALUE_MARKER.compare(changelogKey, keyEnd + 8) !== 0) return undefined
  return { key: changelogKey.subarray(0, keyEnd), timestamp: readInt64(changelogKey, keyEnd), isDeletion }
}
