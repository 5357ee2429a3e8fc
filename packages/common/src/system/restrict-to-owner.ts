import { chmodSync } from 'node:fs'

/** Sets the mode of `path`. If another user owns it, as on a volume that is shared by a group, the mode is theirs to set. */
export function restrictToOwner(path: string, kind: 'file' | 'directory'): void {
  try {
    chmodSync(path, kind === 'file' ? 0o600 : 0o700)
  } catch (error) {
    // Some network file systems have no modes.
    if (!/^(EPERM|ENOTSUP)$/.test(String((error as NodeJS.ErrnoException).code))) throw error
  }
}
