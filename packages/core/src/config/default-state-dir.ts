import { lstatSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** Returns false if `path` exists and belongs to another user, who could then read or replace its contents. */
export function isTrustedPath(path: string): boolean {
  const userId = process.getuid?.()
  const stats = lstatSync(path, { throwIfNoEntry: false })
  if (userId === undefined || !stats || stats.uid === userId) return true
  // Root owns mounted volumes, which a user may write through the group or as anyone.
  return stats.uid === 0 && (stats.mode & 0o022) !== 0
}

/** Returns `millrace` in the temporary directory, or a directory for this user if another one has taken that name. */
export function getDefaultStateDir(): string {
  const sharedPath = join(tmpdir(), 'millrace')
  return isTrustedPath(sharedPath) ? sharedPath : `${sharedPath}-${process.getuid!()}`
}
