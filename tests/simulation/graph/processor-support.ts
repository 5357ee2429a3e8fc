import { concurrent, type ProcessorContext, type StreamRecord } from 'millrace'
import { Stores } from 'millrace/stores'
import { type Event, hashText, INDEX_NAME, selectIndexKey } from '../events.ts'
import { type GraphBuilder, SERDES } from './graph-builder.ts'
import type { BuildContext } from './step.ts'
import { createPoisonCheck } from './streams.ts'

/** A record that is neither a tombstone nor without a key. */
export type EventRecord = StreamRecord<string, Event>

/** The context methods common to ordinary and concurrent calls. */
export type Context = Pick<ProcessorContext<string, Event>, 'forward' | 'getStateStore' | 'currentStreamTimeMs'>

/** Reads state, and returns a function that writes it. A remote call or a failure may occur in between. */
export type Logic = (record: EventRecord, context: Context, store: string) => () => void

/** How one processor runs. */
export interface CallMode {
  readonly async: boolean
  readonly concurrent: boolean
  readonly throws: boolean
}

/** The storage and caching options of a store. */
export interface StoreOptions {
  readonly inMemory: boolean
  readonly uncached: boolean
}

/** Creates a supplier that runs `logic` in `callMode`. Records with a null key or value are forwarded unchanged. */
export function createSupplier(
  { name, hooks }: BuildContext,
  callMode: CallMode,
  logic: Logic,
  init?: (context: ProcessorContext) => void,
): any {
  const { remoteCall } = hooks
  const check = createPoisonCheck(callMode.throws, name)
  const handle = (record: EventRecord, context: Context): void | Promise<void> => {
    if (record.key === null || record.value === null) return context.forward(record)
    const write = logic(record, context, name)
    const finish = (): void => {
      check(record.value)
      write()
    }
    if (remoteCall && (callMode.async || callMode.concurrent)) return remoteCall().then(finish)
    hooks.throwIfFailureInjected()
    finish()
  }
  if (remoteCall && callMode.concurrent) return concurrent<string, Event>({ limit: 8 }, handle)
  return () => {
    let context: ProcessorContext
    return {
      init(processorContext: ProcessorContext): void {
        context = processorContext
        init?.(processorContext)
      },
      process: (record: EventRecord) => handle(record, context),
    }
  }
}

/** Picks a random call mode. */
export function pickCallMode(graph: GraphBuilder, { oneAtATime = false } = {}): CallMode {
  const { async, concurrent } = graph.pickCallMode()
  return { async: oneAtATime ? concurrent : async, concurrent: concurrent && !oneAtATime, throws: graph.pickThrows() }
}

/** Picks random store options. */
export function pickStoreOptions({ random }: GraphBuilder): StoreOptions {
  return { inMemory: random.chance(0.25), uncached: random.chance(0.25) }
}

/** A store with text keys and JSON values. */
export function createKeyValueStore(
  name: string,
  { inMemory, uncached }: StoreOptions,
): ReturnType<typeof Stores.keyValueStoreBuilder<string, any>> {
  const supplier = inMemory ? Stores.inMemoryKeyValueStore(name) : Stores.persistentKeyValueStore(name)
  const builder = Stores.keyValueStoreBuilder(supplier, ...SERDES)
  // The name decides, so that stores without an index are covered too.
  if (hashText(name, 3) > 0) builder.withIndex(INDEX_NAME, selectIndexKey)
  return uncached ? builder.withCachingDisabled() : builder
}

/** Formats the enabled flags of `callMode`. */
export function describeCallMode(callMode: CallMode): string {
  return (
    Object.keys(callMode)
      .filter((flag) => callMode[flag as keyof CallMode])
      .join(' ') || 'sync'
  )
}
