import { setImmediate as yieldToEventLoop } from 'node:timers/promises'
import type { SerdeHookContext } from '#common'
import type { StoreContext } from '#core/spi'
import type { StoreSerdes } from './codec.ts'

const PAIRS_PER_TIME_SLICE = 20_000

/** A serialized key and value. */
export interface SerializedPair {
  readonly key: Buffer
  readonly value: Buffer | null
}

type HookSteps = Iterator<void | Promise<void>>

/** Runs the asynchronous hooks of a store's serdes, so that reads and writes never have to wait. */
export class SerdeHooks {
  readonly hasReady: boolean
  private readonly serdes: StoreSerdes
  private readonly keyContext: SerdeHookContext
  private readonly valueContext: SerdeHookContext

  constructor(serdes: StoreSerdes, { changelogTopic: topic, signal }: StoreContext) {
    this.serdes = serdes
    this.hasReady = serdes.key.ready !== undefined || serdes.value.ready !== undefined
    this.keyContext = { topic, isKey: true, signal }
    this.valueContext = { topic, isKey: false, signal }
  }

  /** `stored` is only called if a serde has a `ready` hook. */
  prepare(stored: () => Iterable<SerializedPair>): Promise<void> | undefined {
    return runSequentially(this.iteratePrepareSteps(stored))
  }

  ready(pairs: Iterable<SerializedPair>): Promise<void> | undefined {
    return runSequentially(this.iterateReadySteps(pairs))
  }

  private *iteratePrepareSteps(stored: () => Iterable<SerializedPair>): Generator<void | Promise<void>> {
    yield this.serdes.key.prepare?.(this.keyContext)
    yield this.serdes.value.prepare?.(this.valueContext)
    if (this.hasReady) yield* this.iterateReadySteps(stored())
  }

  private *iterateReadySteps(pairs: Iterable<SerializedPair>): Generator<void | Promise<void>> {
    let count = 0
    for (const { key, value } of pairs) {
      yield this.serdes.key.ready?.(key, this.keyContext)
      if (value !== null) yield this.serdes.value.ready?.(value, this.valueContext)
      // Yield to the event loop, so that a large store does not block other tasks.
      if (++count % PAIRS_PER_TIME_SLICE === 0) yield yieldToEventLoop(undefined, { signal: this.keyContext.signal })
    }
  }
}

/** Runs all steps, and returns a promise only if one of them does. */
function runSequentially(steps: HookSteps): Promise<void> | undefined {
  for (let step = steps.next(); !step.done; step = steps.next()) {
    if (step.value) return step.value.then(() => runSequentially(steps))
  }
  return undefined
}
