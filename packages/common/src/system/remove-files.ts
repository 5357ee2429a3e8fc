import { close, lstatSync, openSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'

const LARGE_FILE_BYTES = 2 ** 20

/**
 * Removes `path` recursively, if it exists. Entries are unlinked synchronously. Freeing a large file's blocks can take
 * seconds and happens when its last descriptor closes, so a descriptor is opened first and closed in the thread pool.
 */
export function removeWithoutBlocking(path: string): void {
  const descriptors: number[] = []
  try {
    // Windows does not unlink a file while it is open.
    if (process.platform !== 'win32') openLargeFiles(path, descriptors)
    rmSync(path, { recursive: true, force: true })
  } finally {
    for (const descriptor of descriptors) close(descriptor, () => {})
  }
}

function openLargeFiles(path: string, descriptors: number[]): void {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false })
    if (stats?.isDirectory()) for (const name of readdirSync(path)) openLargeFiles(join(path, name), descriptors)
    else if (stats?.isFile() && stats.size >= LARGE_FILE_BYTES) descriptors.push(openSync(path, 'r'))
  } catch {
    // `rmSync` then removes the file synchronously, and reports any error.
  }
}
