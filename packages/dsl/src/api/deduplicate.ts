import { type Serde, topologyValidator } from '#common'
import type { ProcessorSupplier } from '#core'
import { createDeduplicationSupplier } from '../wiring/deduplication.ts'
import type { DeduplicateOptions } from './options.ts'

/**
 * `KStream.deduplicate` as a processor for `Topology.addProcessor`. It provides its stores, `name` and `<name>-buffer`.
 * A processor cannot repartition, so `options.perKey` must be true.
 *
 * @param keySerde The serde of the keys, by which the input must be partitioned.
 * @param valueSerde Serializes the values that wait for older records.
 * @throws TopologyError if an argument is invalid.
 */
export function deduplicate<K, V>(
  name: string,
  keySerde: Serde<K>,
  valueSerde: Serde<V>,
  options: DeduplicateOptions<NoInfer<K>, NoInfer<V>> & { readonly perKey: true },
): ProcessorSupplier<K, V, K, V> {
  if (options?.perKey !== true) {
    const expected = 'true, because a processor cannot repartition. To compare ids across keys, key its input by the id'
    throw topologyValidator.createValueError('The option perKey of deduplicate', expected, options?.perKey)
  }
  return createDeduplicationSupplier(name, keySerde, valueSerde, options, false)
}
