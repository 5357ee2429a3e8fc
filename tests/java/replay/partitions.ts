import assert from 'node:assert/strict'
import { murmur2, partitionForKey } from 'millrace/spi'

interface PartitionCase {
  readonly key: string
  readonly murmur2: number
  readonly partitions: readonly (readonly [count: number, chosen: number])[]
}

/** Checks a key's hash, and the partition that it gets among each recorded number of partitions. */
export function replayCase(recorded: PartitionCase): void {
  const key = Buffer.from(recorded.key, 'hex')
  assert.equal(murmur2(key), recorded.murmur2)
  assert.deepEqual(
    recorded.partitions.map(([count]) => [count, partitionForKey(key, count)]),
    recorded.partitions,
  )
}
