// Checked by the compiler: each expected error is a program that must not compile.
import type { ProcessorSupplier, StreamRecord } from 'millrace'
import {
  JoinWindows,
  type KStream,
  type KTable,
  SessionWindows,
  StreamsBuilder,
  TimeWindows,
  type Windowed,
} from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { expectTypeOf } from 'vitest'

const { string, long } = Serdes
const builder = new StreamsBuilder()
const raw = builder.stream('raw', string, long)
const amounts = builder.stream('amounts', string, long, { dropNulls: 'both' })
const names = builder.table('names', 'names', string, string)
const regions = builder.globalTable('regions', 'regions', long, string)
const windows = JoinWindows.ofTimeDifferenceWithNoGrace(5)
const joined = { name: 'joined', leftSerde: long, rightSerde: long }
declare const supplier: ProcessorSupplier<string, number, string, number>

// Stateful operators are named.
// @ts-expect-error
amounts.groupByKey().count()
// @ts-expect-error
amounts.toTable(long)
// @ts-expect-error
builder.table('topic', string, long)
// @ts-expect-error
amounts.join(amounts, (a, b) => a + b, windows, { leftSerde: long, rightSerde: long })
// @ts-expect-error
names.join(names, (a, b) => a + b, { valueSerde: string })

// Serdes are explicit, and must fit.
// @ts-expect-error
builder.stream('topic')
// @ts-expect-error
amounts.to('out')
// @ts-expect-error
amounts.mapValues(String).to('out', string, long)
// @ts-expect-error
amounts.repartition('moved', long, long)
// @ts-expect-error
amounts.groupByKey().reduce('sums', (a: number, b: number) => a + b)
const zero = (): number => 0
const add = (_: string, value: number, total: number): number => total + value
// @ts-expect-error
amounts.groupByKey().aggregate('sums', string, zero, add)
// @ts-expect-error
amounts.join(amounts, (a, b) => a + b, windows, { ...joined, rightSerde: string })
raw.to('out', string, long)

// Repartitioning is visible.
const moved = amounts.selectKey((key) => key.toUpperCase())
// @ts-expect-error
moved.groupByKey()
// @ts-expect-error
amounts.map((key, value) => [key, value]).toTable('table', long)
// @ts-expect-error
amounts.flatMap((key, value) => [[key, value]]).join(names, (a, b) => a + b)
// @ts-expect-error
amounts.process(supplier).groupByKey()
// @ts-expect-error
amounts.join(moved, (a, b) => a + b, windows, joined)
// @ts-expect-error
moved.outerJoin(amounts, () => 0, windows, joined)
// @ts-expect-error
moved.processValues('state', long, () => {})
const carried = moved.filter(() => true).mapValues((value) => value + 1)
// @ts-expect-error
carried.groupByKey()
// @ts-expect-error
amounts.merge(moved).groupByKey()
// @ts-expect-error
moved.split().defaultBranch('all').all.groupByKey()
moved.repartition('moved', string, long).groupByKey()
moved.groupBy((key) => key, string, long)
moved.join(
  regions,
  (_, value) => value,
  (value, region) => region + value,
)
amounts.processValues('state', long, (record, _, forward) => forward(record.value)).groupByKey()

// Types follow the operators, nulls included.
expectTypeOf(raw).toEqualTypeOf<KStream<string | null, number | null>>()
expectTypeOf(raw.filter((_, value) => value !== null)).toEqualTypeOf<KStream<string | null, number>>()
expectTypeOf(amounts.merge(raw)).toEqualTypeOf<KStream<string | null, number | null>>()
expectTypeOf(raw.groupByKey().count('counts')).toEqualTypeOf<KTable<string, number>>()
expectTypeOf(names.toStream()).toEqualTypeOf<KStream<string, string | null>>()
expectTypeOf(raw.join(names, (value, name, key) => key + name + value.toFixed())).toEqualTypeOf<
  KStream<string, string>
>()
expectTypeOf(amounts.leftJoin(names, (_, name) => name)).toEqualTypeOf<KStream<string, string | null>>()
expectTypeOf(amounts.leftJoin(raw, (_, right) => right, windows, joined)).toEqualTypeOf<
  KStream<string, number | null>
>()
expectTypeOf(raw.groupByKey().windowedBy(TimeWindows.ofSizeWithNoGrace(5)).count('windows')).toEqualTypeOf<
  KTable<Windowed<string>, number>
>()
expectTypeOf(
  amounts
    .process('seen', long, (record, _, forward: (output: StreamRecord<number, string>) => void) =>
      forward(record.withKey(1).withValue('')),
    )
    .repartition('by-number', long, string),
).toEqualTypeOf<KStream<number, string>>()
const sessions = amounts.groupByKey().windowedBy(SessionWindows.ofInactivityGapWithNoGrace(5))
// @ts-expect-error A session needs a merger.
sessions.aggregate('sessions', long, zero, add)
// @ts-expect-error The keys differ.
builder.stream('numbers', long, long).join(names, () => 0)
const split = amounts.split().branch('a', () => true)
expectTypeOf(split.defaultBranch('b')).toEqualTypeOf<Record<'a' | 'b', KStream<string, number>>>()

// A handle for queries has its table's types.
declare const host: { store(name: string): unknown }
expectTypeOf(names.queryable().on(host).get('a')).toEqualTypeOf<string | null>()
// @ts-expect-error
regions.queryable().on(host).get('a')
// @ts-expect-error
names.queryable().on(host).windowsOf('a', 0, 1)
const perWindow = amounts.groupByKey().windowedBy(TimeWindows.ofSizeWithNoGrace(5)).count('per-window').queryable()
expectTypeOf([...perWindow.on(host).windowsOf('a', 0, 1)][0]!.key).toEqualTypeOf<Windowed<string>>()

// A mapper of toStream changes the key.
const byName = names.toStream((_, name) => name)
// @ts-expect-error
byName.groupByKey()
