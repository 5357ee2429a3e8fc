// Measures the JSON serde with exact integers against `largeIntegers: 'round'`, on records without large integers.
// The target is under 1.05 for ordinary records. Runs of 16 digits in fractions and strings are the worst case.
//   node --conditions=millrace-source bench/json-integers.ts
import { RecordHeaders, type Serde } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { computeMedian } from './support/statistics.ts'

const ROUNDS = 301
const context = { topic: 'orders', isKey: false, headers: RecordHeaders.empty }

const createOrder = (index: number): object => ({
  id: index * 7919,
  customer: `customer-${index % 977}`,
  at: 1_700_000_000_000 + index * 61,
  amount: (index % 9973) / 100,
  currency: 'EUR',
})

const SHAPES: Record<string, (index: number) => object> = {
  order: createOrder,
  'twenty orders': (index) => Array.from({ length: 20 }, (_, line) => createOrder(index + line)),
  'long fractions': (index) => ({
    ...createOrder(index),
    lat: Math.sin(index),
    card: `${4_000_000_000_000_000 + index}`,
  }),
}

function measureMs(serde: Serde<unknown>, records: readonly Buffer[]): number {
  const startedMs = performance.now()
  for (const bytes of records) serde.deserialize(bytes, context)
  return performance.now() - startedMs
}

const [exact, rounding] = [Serdes.json(), Serdes.json({ largeIntegers: 'round' })]
for (const [name, createValue] of Object.entries(SHAPES)) {
  const records = Array.from({ length: 500 }, (_, index) => Buffer.from(JSON.stringify(createValue(index))))
  // Short rounds in alternating order, so that drift in CPU speed affects both serdes equally.
  const ratios = Array.from({ length: ROUNDS }, (_, round) => {
    const [first, second] = (round % 2 ? [exact, rounding] : [rounding, exact]).map((serde) =>
      measureMs(serde, records),
    )
    return round % 2 ? first! / second! : second! / first!
  })
  const median = computeMedian(ratios)
  console.log(`${name}: ${median.toFixed(3)} × the time of rounding`)
}
