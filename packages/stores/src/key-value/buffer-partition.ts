import type { Omission } from '../table/setup.ts'
import { KeyValuePartition } from './key-value-partition.ts'

/** A partition of a store that was passed to `markBufferStore`. */
export class BufferPartition<K, V> extends KeyValuePartition<K, V> {
  protected override getOmission(): Omission {
    return 'deleted'
  }
}
