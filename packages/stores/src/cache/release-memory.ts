/** Smaller buffers are left to the garbage collector. */
const MIN_RELEASED_BYTES = 128 * 1024
/** A pending buffer cannot be collected, so this bounds what one long synchronous run retains. */
const MAX_PENDING_BYTES = 64 * 1024 * 1024

let pendingBytes = 0

/**
 * Frees a discarded buffer after the current synchronous run, during which its views stay readable. Otherwise only a
 * major collection would free it, and dead buffers would add up to more than the caches' budget.
 */
export function releaseMemory(memory: ArrayBuffer): void {
  const { byteLength } = memory
  if (byteLength < MIN_RELEASED_BYTES || pendingBytes + byteLength > MAX_PENDING_BYTES) return
  pendingBytes += byteLength
  queueMicrotask(() => {
    pendingBytes -= byteLength
    memory.transfer(0)
  })
}
