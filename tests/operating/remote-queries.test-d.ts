import type { ProcessorContext, RemoteQueries, Windowed } from 'millrace'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { expectTypeOf } from 'vitest'

declare const remote: RemoteQueries
const counts = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('c'), Serdes.string, Serdes.long)
const hourly = Stores.windowStoreBuilder(Stores.persistentWindowStore('h', 2, 1, false), Serdes.string, Serdes.long)

expectTypeOf((await remote.get(counts, 'a')).result).toEqualTypeOf<number | null>()
expectTypeOf((await remote.windows(hourly, 'a')).result[0]!.value).toEqualTypeOf<number>()
// @ts-expect-error The store's keys are text.
await remote.get(counts, 1)
// @ts-expect-error A window store has no get.
await remote.get(hourly, 'a')

type Payment = { account: string; status: 'held' | 'paid'; cents: number }
declare const context: ProcessorContext
const payments = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('p'), Serdes.string, Serdes.json<Payment>())
  .withIndex('byStatus', ({ account, status }) => [account, status])
  .withIndex('byAmount', ({ cents }) => (cents > 0 ? cents : null))
const store = context.getStateStore(payments)

expectTypeOf(store.indexScan('byStatus', ['ann', 'held']).take(1).toArray()[0]!.value).toEqualTypeOf<Payment>()
store.indexScan('byStatus', ['ann'])
store.indexScan('byStatus', 'ann')
store.indexRange('byAmount', 1, null)
// @ts-expect-error The store has no such index.
store.indexScan('other', 'ann')
// @ts-expect-error The status is invalid.
store.indexScan('byStatus', ['ann', 'lost'])
// @ts-expect-error The index's keys are numbers.
store.indexScan('byAmount', 'ann')

const page = await remote.scan(payments, { index: 'byStatus', prefix: ['ann', 'held'], routingKey: 'ann' })
expectTypeOf(page.rows[0]!.value).toEqualTypeOf<Payment>()
expectTypeOf((await remote.scan(counts, { from: 'a' })).rows[0]!.value).toEqualTypeOf<number>()
expectTypeOf((await remote.scan(hourly, { prefix: 'a' })).rows[0]!.key).toEqualTypeOf<Windowed<string>>()
// @ts-expect-error The index's keys are numbers.
await remote.scan(payments, { index: 'byAmount', from: 'a' })
// @ts-expect-error The store has no index.
await remote.scan(counts, { index: 'byAmount' })

const table = new StreamsBuilder()
  .table('t', 't', Serdes.string, Serdes.json<Payment>(), { indexes: { byAccount: ({ account }) => account } })
  .mapValues(({ cents }) => cents)
  .queryable()
expectTypeOf((await remote.get(table, 'a')).result).toEqualTypeOf<number | null>()
expectTypeOf((await remote.scan(table, { index: 'byAccount', prefix: 'a' })).rows[0]!.value).toEqualTypeOf<number>()
// @ts-expect-error The table's keys are text.
await remote.get(table, 1)
