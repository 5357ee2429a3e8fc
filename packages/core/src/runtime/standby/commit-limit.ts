const TARGET_COMMIT_MS = 250
// Below this, a commit's fixed cost would keep a standby on a slow disk from ever catching up.
const MIN_LIMIT_BYTES = 2 * 1024 * 1024

/**
 * The adaptive limit on the bytes that a standby applies between commits. A commit blocks the thread, and in a large
 * file it writes one page per record, so the checkpoint interval alone would make commits too long during a catch-up.
 */
export class CommitLimit {
  private limitBytes = MIN_LIMIT_BYTES
  private uncommittedBytes = 0

  get isReached(): boolean {
    return this.uncommittedBytes >= this.limitBytes
  }

  recordApplied(bytes: number): void {
    this.uncommittedBytes += bytes
  }

  /** Adapts the limit to the duration of the last commit. */
  recordCommit(durationMs: number): void {
    if (durationMs > TARGET_COMMIT_MS) this.limitBytes = Math.max(MIN_LIMIT_BYTES, this.limitBytes / 2)
    else if (durationMs < TARGET_COMMIT_MS / 2 && this.isReached) this.limitBytes *= 2
    this.uncommittedBytes = 0
  }
}
