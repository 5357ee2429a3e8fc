// Checked by the compiler: each expected error is a program that must not compile.
import { concurrent, type KeyValue, type ProcessorContext, type ProcessorSupplier, Topology } from 'millrace'
import {
  deduplicate,
  type GlobalKTable,
  JoinWindows,
  type KStream,
  type KTable,
  type Rekeyed,
  StreamsBuilder,
  TimeWindows,
} from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { expectTypeOf } from 'vitest'

const { string, long } = Serdes
const accountSerde = Serdes.json<{ iban: string; cents: number }>()
const builder = new StreamsBuilder()
const amounts = builder.stream('amounts', string, long, { dropNulls: 'both' })
const names = builder.stream('names', string, string, { dropNulls: 'both' })
type Processed<K, V> = KStream<K, V, Rekeyed<'process'>>

// An inline processor has the types of the records that it returns or yields.
expectTypeOf(amounts.processValues(() => ({ process: (record) => record.withValue(`${record.value}`) }))).toEqualTypeOf<
  KStream<string, string>
>()
expectTypeOf(
  amounts.process(() => {
    let taskName: string
    return {
      init(context) {
        taskName = context.taskId().toString()
      },
      process: (record) => (record.value > 0 ? record.withKey(record.value).withValue(taskName) : undefined),
    }
  }),
).toEqualTypeOf<Processed<number, string>>()
expectTypeOf(
  amounts.process(() => ({
    *process(record) {
      yield record.withValue({ cents: record.value })
    },
  })),
).toEqualTypeOf<Processed<string, { cents: number }>>()
expectTypeOf(
  amounts.processValues(() => ({ process: async (record) => [record.withValue(`${record.value}`)] })),
).toEqualTypeOf<KStream<string, string>>()
// @ts-expect-error The serde does not fit the inferred type.
amounts.processValues(() => ({ process: (record) => record.withValue('') })).to('out', string, long)
// @ts-expect-error processValues cannot change the key.
amounts.processValues(() => ({ process: (record) => record.withKey(1) }))

// Otherwise it has the types of its context, which are the input's unless they are declared.
expectTypeOf(amounts.processValues(() => ({ process() {} }))).toEqualTypeOf<KStream<string, number>>()
expectTypeOf(
  amounts.process(() => ({ init(_context: ProcessorContext<number, string>) {}, process() {} })),
).toEqualTypeOf<Processed<number, string>>()
amounts.process(() => {
  let context: ProcessorContext<string, string>
  return {
    init(processorContext) {
      // @ts-expect-error The error is in the processor, and not downstream.
      context = processorContext
    },
    process: (record) => context.forward(record.withValue('')),
  }
})
declare const supplier: ProcessorSupplier<string, number, number, string>
expectTypeOf(amounts.process(supplier)).toEqualTypeOf<Processed<number, string>>()
expectTypeOf(amounts.process(concurrent<string, number, string, boolean>({ limit: 2 }, async () => {}))).toEqualTypeOf<
  Processed<string, boolean>
>()
expectTypeOf(amounts.process<number, string>(() => ({ process() {} }))).toEqualTypeOf<Processed<number, string>>()

// Deduplication and late records.
const period = { id: String, periodMs: 1 }
expectTypeOf(amounts.deduplicate('seen', long, { ...period, perKey: true })).toEqualTypeOf<KStream<string, number>>()
// @ts-expect-error The results are partitioned by id.
amounts.deduplicate('seen', long, period).groupByKey()
// @ts-expect-error The stream must be partitioned by its key.
amounts.selectKey(String).deduplicate('seen', long, period)
// @ts-expect-error An object is no id.
amounts.deduplicate('seen', long, { id: (cents) => ({ cents }), periodMs: 1 })
new Topology()
  .addSource({ name: 'in', topics: ['in'], keyDeserializer: string, valueDeserializer: long, dropNulls: 'both' })
  .addProcessor(
    'unique',
    deduplicate('seen', string, long, { id: (cents) => cents.toFixed(), periodMs: 1, perKey: true }),
    'in',
  )
  .addSink({ name: 'out', topic: 'out', parents: ['unique'], keySerializer: string, valueSerializer: long })
amounts.groupByKey().windowedBy(TimeWindows.ofSizeWithNoGrace(5), {
  lateRecords: (late) => expectTypeOf(late).toEqualTypeOf<KStream<string, number>>(),
})
amounts.join(names, () => 0, JoinWindows.ofTimeDifferenceWithNoGrace(5), {
  name: 'joined',
  leftSerde: long,
  rightSerde: string,
  lateRecords: { right: (late) => expectTypeOf(late).toEqualTypeOf<KStream<string, string>>() },
})

// Tables.
const accounts = builder.tableBy('accounts', 'by-iban', long, accountSerde, (account) => account.iban, string)
expectTypeOf(accounts).toEqualTypeOf<KTable<string, { iban: string; cents: number }>>()
// @ts-expect-error The selected key does not fit its serde.
builder.tableBy('accounts', 'by-iban', long, accountSerde, (account) => account.iban, long)
const balances = accounts.mapValues((account) => account.cents)
expectTypeOf(balances.topN('top', long, { limit: 3, score: (cents) => cents })).toEqualTypeOf<
  KTable<string, KeyValue<string, number>[]>
>()
expectTypeOf(
  balances.topN('top', long, {
    limit: 3,
    score: (cents) => cents,
    groupBy: (_, iban) => iban.length,
    groupSerde: long,
  }),
).toEqualTypeOf<KTable<number, KeyValue<string, number>[]>>()
// @ts-expect-error A group needs a serde.
balances.topN('top', long, { limit: 3, score: Number, groupBy: String })
expectTypeOf(
  builder.globalTable('accounts', 'ibans', long, accountSerde, { mapValues: ({ iban }) => iban, storeSerde: string }),
).toEqualTypeOf<GlobalKTable<number, string>>()
// @ts-expect-error The mapped value does not fit its serde.
builder.globalTable('accounts', 'ibans', long, accountSerde, { mapValues: ({ iban }) => iban, storeSerde: long })
