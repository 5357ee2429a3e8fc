const SEED = 0x9747b28c
const MULTIPLIER = 0x5bd1e995

/** The 32-bit MurmurHash2 of Java's Kafka client, signed. */
export function murmur2(bytes: Uint8Array): number {
  const length = bytes.length
  const tailOffset = length & ~3
  let hash = SEED ^ length
  for (let offset = 0; offset < tailOffset; offset += 4) {
    const word = bytes[offset]! | (bytes[offset + 1]! << 8) | (bytes[offset + 2]! << 16) | (bytes[offset + 3]! << 24)
    const mixed = Math.imul(word, MULTIPLIER)
    hash = Math.imul(hash, MULTIPLIER) ^ Math.imul(mixed ^ (mixed >>> 24), MULTIPLIER)
  }
  if (tailOffset < length) {
    for (let offset = tailOffset; offset < length; offset++) hash ^= bytes[offset]! << (8 * (offset - tailOffset))
    hash = Math.imul(hash, MULTIPLIER)
  }
  hash = Math.imul(hash ^ (hash >>> 13), MULTIPLIER)
  return hash ^ (hash >>> 15)
}

/** The partition that Java's producer picks for a key. */
export function partitionForKey(key: Uint8Array, partitionCount: number): number {
  return (murmur2(key) & 0x7fffffff) % partitionCount
}
