import {
  concurrent,
  type Emits,
  type Processor,
  type ProcessorContext,
  routed,
  type Serde,
  type StoreBuilder,
  type StreamRecord,
  Topology,
} from '../src/index.ts'

declare const text: Serde<string>
declare const long: Serde<number>
declare const store: StoreBuilder
declare const someName: string
declare const someNames: string[]
declare function createSupplier<KI, VI, KO = never, VO = never>(): () => Processor<KI, VI, KO, VO>
declare function assertType<T>(value: T): void
type IsEqual<A, B> = [A, B] extends [B, A] ? true : false

const serdes = { keyDeserializer: text, valueDeserializer: long }
const createNonNullTopology = () =>
  new Topology().addSource({ name: 'in', topics: ['t'], ...serdes, dropNulls: 'both' })
const createNullableTopology = () => new Topology().addSource({ name: 'in', topics: ['t'], ...serdes })
const sum = createSupplier<string, number, string, number>()

// An exported chain needs no annotation, and passes for a plain Topology.
export const chain = createNonNullTopology()
  .addProcessor('sum', sum, 'in')
  .addStateStore(store, 'sum')
  .addSink({ name: 'out', topic: 'o', parents: ['sum'], keySerializer: text, valueSerializer: long })
assertType<Topology>(chain)
assertType<Topology>(new Topology())

// @ts-expect-error: an unknown parent
createNonNullTopology().addProcessor('p', sum, 'nope')
// @ts-expect-error: a later parent
createNonNullTopology().addProcessor('p', sum, 'q').addProcessor('q', sum, 'in')
// @ts-expect-error: its own parent
createNonNullTopology().addProcessor('p', sum, 'p')
// @ts-expect-error: a sink as a parent
createNonNullTopology().addSink('out', 'o', 'in').addProcessor('p', sum, 'out')
// @ts-expect-error: an unknown parent of a sink
createNonNullTopology().addSink('out', 'o', 'nope')
// @ts-expect-error: an unknown processor of a store
createNonNullTopology().addStateStore(store, 'nope')

// The compiler prints the parameter's type, which is a sentence.
declare const known: Topology<Emits<'in', string, number>>
assertType<IsEqual<Parameters<typeof known.addStateStore<'x'>>[1], 'x is not an earlier source or processor'>>(true)
type MismatchedParents = Parameters<typeof known.addRepartition<'r', 'in', string, string>>[0]['parents'][number]
assertType<IsEqual<MismatchedParents, 'in emits a key or value that does not fit (for null, see dropNulls)'>>(true)

// @ts-expect-error: the key does not fit
createNonNullTopology().addProcessor('p', createSupplier<number, number>(), 'in')
// @ts-expect-error: the value does not fit
createNonNullTopology().addProcessor({ name: 'p', supplier: createSupplier<string, string>(), parents: ['in'] })
const withText = createNonNullTopology().addProcessor('text', createSupplier<string, number, string, string>(), 'in')
// @ts-expect-error: one of two parents does not fit
withText.addProcessor('p', sum, 'in', 'text')
// @ts-expect-error: the serializer does not fit
withText.addSink({ name: 'out', topic: 'o', parents: ['text'], keySerializer: text, valueSerializer: long })

// @ts-expect-error: the source passes nulls on
createNullableTopology().addProcessor('p', sum, 'in')
createNullableTopology().addProcessor('p', createSupplier<string | null, number | null>(), 'in')
const keyed = new Topology().addSource({ name: 'in', topics: ['t'], ...serdes, dropNulls: 'keys' })
keyed.addProcessor('p', createSupplier<string, number | null>(), 'in')
// @ts-expect-error: the source passes null values on
keyed.addProcessor('p', sum, 'in')
const deleting = createNonNullTopology().addProcessor(
  'del',
  createSupplier<string, number, string, number | null>(),
  'in',
)
// @ts-expect-error: the parent emits tombstones
deleting.addProcessor('p', sum, 'del')

// A sink takes nulls, and its callbacks must expect them.
createNullableTopology().addSink({
  name: 'out',
  topic: 'o',
  parents: ['in'],
  keySerializer: text,
  valueSerializer: long,
})
deleting.addSink({
  name: 'out',
  parents: ['del'],
  keySerializer: text,
  valueSerializer: long,
  topic(record) {
    assertType<IsEqual<typeof record.value, number | null>>(true)
    return 'o'
  },
  partitioner(_topic, key, _value) {
    // @ts-expect-error: the key may be null
    return key.length
  },
})

const storeOptions = { store, topic: 'g', sourceName: 's', processorName: 'p', ...serdes }
createNonNullTopology().addGlobalStore({ ...storeOptions, supplier: createSupplier<string, number | null>() })
createNonNullTopology().addReadOnlyStateStore({ ...storeOptions, supplier: createSupplier<string, number | null>() })
// @ts-expect-error: the updater ignores tombstones
createNonNullTopology().addGlobalStore({ ...storeOptions, supplier: createSupplier<string, number>() })
// @ts-expect-error: the updater ignores tombstones
createNonNullTopology().addReadOnlyStateStore({ ...storeOptions, supplier: createSupplier<string, number>() })
declare class Updater {
  init(context: ProcessorContext): void
  process(record: StreamRecord<string, number | null>): void
}
createNonNullTopology().addGlobalStore({ ...storeOptions, supplier: () => new Updater() })

const router = createNonNullTopology().addProcessor(
  'route',
  createSupplier<string, number, string, number | string>(),
  'in',
)
// @ts-expect-error: the parent emits either type
router.addProcessor('numbers', sum, 'route')
router
  .addProcessor('numbers', sum, routed('route'))
  .addProcessor('texts', createSupplier<string, string>(), routed('route'))

// Statements and loops are left to the runtime.
const stepwise = new Topology()
stepwise.addSource('in', 't')
stepwise.addProcessor('p', sum, 'in')
for (const name of someNames) stepwise.addSink(name, name, 'p')

// A name in a variable relaxes the checks of names, but not those of known nodes' types.
const loose = createNonNullTopology().addProcessor(someName, sum, 'in')
loose.addProcessor('p', sum, 'anything')
// @ts-expect-error: the value of 'in' still does not fit
loose.addProcessor('p', createSupplier<string, string>(), 'in')

createNonNullTopology().addProcessor('p', createSupplier<string, string>(), someName)
createNonNullTopology().addProcessor('p', sum, ...someNames)
createNonNullTopology().addSink({ name: 'out', topic: 'o', parents: someNames })

// A repartition emits its serdes' types, with null only if a parent sends it.
const repartitionOptions = { name: 'moved', keySerde: text, valueSerde: long } as const
createNonNullTopology()
  .addRepartition({ ...repartitionOptions, parents: ['in'] })
  .addProcessor('p', sum, 'moved')
  .requireCopartitioned('in', 'moved')
const repartitionedNulls = deleting.addRepartition({ ...repartitionOptions, parents: ['del'] })
repartitionedNulls.addProcessor('p', createSupplier<string, number | null>(), 'moved')
// @ts-expect-error: tombstones pass through
repartitionedNulls.addProcessor('p', sum, 'moved')
// @ts-expect-error: the serde does not fit
withText.addRepartition({ ...repartitionOptions, parents: ['text'] })
// @ts-expect-error: an unknown name
createNonNullTopology().requireCopartitioned('in', 'nope')

// An inline concurrent processor takes its record's type from its parents, and may forward anything.
createNonNullTopology()
  .addProcessor(
    'p',
    concurrent({ limit: 2, keyIdentity: (key) => key.toLowerCase() }, async (record, call) => {
      assertType<IsEqual<typeof record, StreamRecord<string, number>>>(true)
      // @ts-expect-error: the value is a number
      record.value.toLowerCase()
      call.forward(record.withValue(record.value.toFixed()))
    }),
    'in',
  )
  .addSink({ name: 'out', topic: 'o', parents: ['p'], keySerializer: text, valueSerializer: text })
createNullableTopology().addProcessor({
  name: 'p',
  supplier: concurrent({ limit: 2 }, (record) => {
    // @ts-expect-error: the value may be null
    record.value.toFixed()
    record.value?.toFixed()
  }),
  parents: ['in'],
})
const typed = concurrent<string, number | string>({ limit: 2 }, (record, call) => call.forward(record))
const withTyped = createNonNullTopology().addProcessor('p', typed, 'in')
// @ts-expect-error: what a typed one forwards is checked
withTyped.addProcessor('q', sum, 'p')
// @ts-expect-error: and so is what it takes
createNullableTopology().addProcessor('p', typed, 'in')
withText.addProcessor('p', typed, 'in', 'text')
stepwise.addProcessor('q', typed, 'in')
router.addProcessor(
  'texts',
  concurrent<string, string>({ limit: 2 }, () => {}),
  routed('route'),
)
