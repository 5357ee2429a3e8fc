import type { Serde, Topology } from 'millrace'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'

const { string } = Serdes

/** Adds up each key's values from `input` in the store `store`, and writes the sums to `output`. */
export function buildSum(
  { store = 'sums', serde = Serdes.long as Serde<number>, input = 'in', output = 'out' } = {},
  extend?: (builder: StreamsBuilder) => void,
): Topology {
  const builder = new StreamsBuilder()
  builder
    .stream(input, string, string)
    .mapValues(Number)
    .groupByKey()
    .reduce(store, serde, (sum, value) => sum + value)
    .toStream()
    .mapValues(String)
    .to(output, string, string)
  extend?.(builder)
  return builder.build()
}
