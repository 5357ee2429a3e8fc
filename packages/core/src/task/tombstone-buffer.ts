import type { ChangelogEmitter } from '../spi/store.ts'

const MAX_BUFFERED_BYTES = 16 * 1024 * 1024
const OVERHEAD_BYTES = 200

/**
 * Buffers the trailing tombstones of a changelog drain until the preceding values are acknowledged. A send can fail
 * while a later one succeeds, and a value that has moved to another key, as in a merged session, would then be lost.
 */
export class TombstoneBuffer {
  private readonly send: ChangelogEmitter
  private tombstones: Parameters<ChangelogEmitter>[] = []
  private bytes = 0
  private followsValue = false

  constructor(send: ChangelogEmitter) {
    this.send = send
  }

  get isEmpty(): boolean {
    return this.tombstones.length === 0
  }

  /** Keeps the order of all records. */
  readonly emit: ChangelogEmitter = (key, value, timestamp, headers) => {
    if (value === null && this.followsValue && this.bytes < MAX_BUFFERED_BYTES) {
      this.tombstones.push([Buffer.from(key), null, timestamp, headers])
      this.bytes += key.length + OVERHEAD_BYTES
      return
    }
    this.release()
    this.followsValue = value !== null
    this.send(key, value, timestamp, headers)
  }

  release(): void {
    if (this.isEmpty) return
    const { tombstones } = this
    this.tombstones = []
    this.bytes = 0
    for (const record of tombstones) this.send(...record)
  }
}
