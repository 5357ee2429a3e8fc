// Fixtures for the driver and Processor API tests: string topics `in` and `out`, and a chain of processors.
import { type Processor, type ProcessorContext, type ProcessorSupplier, type StreamRecord, Topology } from 'millrace'
import { SerdeRegistry, Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { type TestDriverConfig, TopologyTestDriver } from 'millrace/testkit'
import { onTestFinished } from 'vitest'

type AnySupplier = ProcessorSupplier<any, any, any, any>

export const stringSerdes = new SerdeRegistry({ key: Serdes.string, value: Serdes.string })

/** A persistent store of text. */
export function createStringStore(name = 's') {
  return Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(name), Serdes.string, Serdes.string)
}

/** A processor from a function, with an optional `init`. */
export function createSupplier(
  process: (record: StreamRecord<any, any>, context: ProcessorContext) => void | Promise<void>,
  init?: (context: ProcessorContext) => unknown,
): AnySupplier {
  return (): Processor<any, any, any, any> => {
    let context: ProcessorContext
    return {
      init(initContext) {
        context = initContext
        return init?.(initContext) as void | Promise<void>
      },
      process: (record) => process(record, context),
    }
  }
}

export const passThrough = createSupplier((record, context) => context.forward(record))

/** Counts by key in the store `s`, and forwards the count. */
export const countByKey = createSupplier((record, context) => {
  const store = context.getStateStore<any>('s')
  const total = String(Number(store.get(record.key) ?? 0) + 1)
  store.put(record.key, total)
  context.forward(record.withValue(total))
})

/** Writes each record to the store `s`. */
export const saveToStore = createSupplier((record, context) =>
  context.getStateStore<any>('s').put(record.key, record.value),
)

/** Creates a topology: topic `in`, the chained processors `p1`, `p2`…, and topic `out`. */
export function buildChain(...suppliers: AnySupplier[]): Topology {
  const topology: Topology = new Topology()
  topology.addSource('p0', 'in')
  for (const [index, supplier] of suppliers.entries()) topology.addProcessor(`p${index + 1}`, supplier, `p${index}`)
  return topology.addSink('sink', 'out', `p${suppliers.length}`)
}

/** Makes the driver's output readable before the commit. */
export const AT_LEAST_ONCE = { processingGuarantee: 'at_least_once' } as const

/** A driver that is closed when the test ends. Its wall clock starts at 0. */
export function createDriver(topology: Topology, config: TestDriverConfig = {}) {
  const driver = new TopologyTestDriver(topology, { serdes: stringSerdes, initialWallClockTimeMs: 0, ...config })
  onTestFinished(() => driver.close())
  return { driver, input: driver.createInputTopic('in'), output: driver.createOutputTopic('out') }
}

/** A promise that the test settles. */
export function createDeferred<T = void>() {
  let open!: (value: T) => void
  let fail!: (error: unknown) => void
  const promise = new Promise<T>((resolve, reject) => {
    open = resolve
    fail = reject
  })
  return { promise, open, fail }
}

/** Returns the error that `work` throws. */
export function catchError(work: () => unknown): any {
  try {
    work()
  } catch (error) {
    return error
  }
  throw new Error('Nothing was thrown.')
}
