import type { Topology } from 'millrace'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'

/** Counts the records of each key: enough to have nodes, a store and drops to report on. */
export function topology(topic = 'page-views'): Topology {
  const builder = new StreamsBuilder()
  builder.stream(topic, Serdes.string, Serdes.string).groupByKey().count('views')
  return builder.build()
}
