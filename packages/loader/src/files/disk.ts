import { mkdir, open, readdir, rename, stat, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'

/** The data to write to a file. */
export type FileContents = string | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>

/** Resolves with the result of `promise`, or with undefined if it rejects with ENOENT. */
export function ignoreNotFound<T>(promise: Promise<T>): Promise<T | undefined> {
  return promise.catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return undefined
    throw error
  })
}

/** Returns whether `path` exists. */
export async function pathExists(path: string): Promise<boolean> {
  return (await ignoreNotFound(stat(path))) !== undefined
}

/** Returns the entry names of `directory`, or an empty array if it does not exist. */
export async function listDirectory(directory: string, recursive = false): Promise<string[]> {
  return (await ignoreNotFound(readdir(directory, { recursive }))) ?? []
}

/** Creates a file that must not exist yet, and syncs it. */
export async function writeSynced(path: string, contents: FileContents): Promise<void> {
  const file = await open(path, 'wx')
  try {
    await writeFile(file, contents)
    await file.sync()
  } finally {
    await file.close()
  }
}

/** Calls fsync on `directories` and on their ancestors up to `root`. */
export async function syncDirectories(directories: readonly string[], root: string): Promise<void> {
  const directoryPaths = new Set([root])
  for (const directory of directories) {
    for (let path = directory; path.length > root.length; path = dirname(path)) directoryPaths.add(path)
  }
  for (const path of directoryPaths) {
    const directory = await open(path, 'r')
    await directory.sync().finally(() => directory.close())
  }
}

/** Renames a file idempotently. Returns false if neither `from` nor `to` exists. */
export async function moveIdempotently(from: string, to: string): Promise<boolean> {
  await mkdir(dirname(to), { recursive: true })
  await ignoreNotFound(rename(from, to))
  return pathExists(to)
}
