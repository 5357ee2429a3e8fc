// Topologies and inputs whose results depend on upstream watermarks. Tests run them in process and on a broker.
import type { Topology } from 'millrace'
import { type KStream, StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'

const { string } = Serdes
const HOUR_MS = 3_600_000

export const RECORD_COUNT = 600

interface InputRecord {
  readonly key: string
  readonly value: string
  readonly timestamp: number
  readonly partition?: number
}

type Mapper = (value: string) => Promise<string>

/** Returns `RECORD_COUNT` records, one a second. */
function createRecords(startMs: number, create: (index: number) => Omit<InputRecord, 'timestamp'>): InputRecord[] {
  return Array.from({ length: RECORD_COUNT }, (_, index) => ({ ...create(index), timestamp: startMs + index * 1000 }))
}

function readStream(builder: StreamsBuilder, topic: string, mapper?: Mapper): KStream<string | null, string> {
  const stream = builder.stream(topic, string, string, { dropNulls: 'values' })
  return mapper ? stream.mapValuesAsync(mapper, { limit: 1 }) : stream
}

/** Counts each word per minute behind a repartition, and writes the final counts as text. */
export function buildWordCount(input: string, output: string, mapper?: Mapper): Topology {
  const builder = new StreamsBuilder()
  readStream(builder, input, mapper)
    .groupBy((_, word) => word, string, string)
    .windowedBy(TimeWindows.ofSizeAndGrace(60_000, 5000), { emitOnClose: true })
    .count('words')
    .toStream()
    .map(({ key }, count) => [key, String(count)])
    .to(output, string, string)
  return builder.build()
}

/** Returns `RECORD_COUNT` words for each of two partitions, and a later one for each that closes their windows. */
export function createWords(nowMs: number): InputRecord[] {
  return [0, 1].flatMap((partition) => [
    ...createRecords(nowMs - 2 * HOUR_MS, () => ({ key: 'line', value: 'word', partition })),
    { key: 'line', value: 'word', partition, timestamp: nowMs - HOUR_MS },
  ])
}

/** Re-keys customers by their value into a table, and writes `match` or `miss` for each order. */
export function buildCustomerJoin(customers: string, orders: string, output: string, lookUp: Mapper): Topology {
  const builder = new StreamsBuilder()
  const table = readStream(builder, customers, lookUp)
    .selectKey((_, id) => id)
    .repartition('by-id', string, string)
    .toTable('customers', string)
  readStream(builder, orders)
    .leftJoin(table, (_, customer) => (customer === null ? 'miss' : 'match'))
    .to(output, string, string)
  return builder.build()
}

export function createCustomers(nowMs: number): InputRecord[] {
  return createRecords(nowMs - 2 * HOUR_MS, (index) => ({ key: `row-${index}`, value: `id-${index}` }))
}

/** Returns one order for each customer, an hour later. */
export function createOrders(nowMs: number): InputRecord[] {
  return createRecords(nowMs - HOUR_MS, (index) => ({ key: `id-${index}`, value: 'order' }))
}
