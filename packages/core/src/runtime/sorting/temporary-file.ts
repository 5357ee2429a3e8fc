import { close, openSync, readSync, rmSync, statfsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { getErrorMessage, StoreError } from '#common'

const FILE_NAME = 'sorting.tmp'
// The store that is loaded from the file needs about as much again, and the active tasks must still be able to commit.
const FREE_BYTES_PER_BYTE = 3

/** The size of all open files. Stores are restored concurrently, so their files share the quota. */
let totalBytes = 0

/** An append-only temporary file. It is unlinked as soon as it is open, so a crash leaves no file. */
export class TemporaryFile {
  private readonly directory: string
  private descriptor: number | undefined
  private length = 0
  private freeBytes = Number.POSITIVE_INFINITY

  constructor(directory: string) {
    this.directory = directory
  }

  /** Whether the open files have reached their quota of the free disk space. */
  get isAtDiskQuota(): boolean {
    return totalBytes * FREE_BYTES_PER_BYTE >= this.freeBytes
  }

  /** Returns the file offset of the appended bytes. */
  append(bytes: Uint8Array): number {
    this.withDescriptor((descriptor) => {
      writeFileSync(descriptor, bytes)
      const { bavail, bsize } = statfsSync(this.directory)
      this.freeBytes = bavail * bsize
    })
    this.length += bytes.length
    totalBytes += bytes.length
    return this.length - bytes.length
  }

  read(start: number, end: number): Buffer {
    const bytes = Buffer.allocUnsafeSlow(end - start)
    this.withDescriptor((descriptor) => {
      const bytesRead = readSync(descriptor, bytes, 0, bytes.length, start)
      if (bytesRead < bytes.length)
        throw new Error(`Unexpected end of file: read ${bytesRead} of ${bytes.length} bytes at offset ${start}`)
    })
    return bytes
  }

  /** Freeing a large file's blocks can take seconds, so another thread does it. */
  close(): void {
    if (this.descriptor !== undefined) close(this.descriptor, () => {})
    this.descriptor = undefined
    totalBytes -= this.length
    this.length = 0
  }

  private withDescriptor(operation: (descriptor: number) => void): void {
    try {
      if (this.descriptor === undefined) {
        const path = join(this.directory, FILE_NAME)
        this.descriptor = openSync(path, 'w+', 0o600)
        rmSync(path)
      }
      operation(this.descriptor)
    } catch (cause) {
      const message = `Cannot use a temporary file in ${this.directory}: ${getErrorMessage(cause)}. Sorting a changelog needs free disk space there.`
      throw new StoreError('STATE_DIR_UNUSABLE', message, { cause })
    }
  }
}
