import { cloneBytes } from '#common'

/** Copies `bytes` for the logs. A user's serializer may return any type, which `Buffer.from` converts or rejects. */
export function copyBytes(bytes: Uint8Array | null): Buffer | null {
  if (bytes === null) return null
  return bytes instanceof Uint8Array ? cloneBytes(bytes) : Buffer.from(bytes)
}
