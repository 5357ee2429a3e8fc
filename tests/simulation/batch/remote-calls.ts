// The steps that make batched calls, pause in an outage, and roll back. Both reject the values that `isAccepted` rejects.
import type { ProcessorContext, StreamRecord } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { REJECTED } from '../oracle/reference.ts'
import type { Step } from './plan.ts'
import type { TopologyHooks } from './topology.ts'
import { isAccepted, type Value } from './values.ts'

const OUTAGE = 'An injected outage'

/** Passes the accepted records through batched calls. Batches with `outageKey` fail until the stuck task is fixed. */
export function buildBatchedCall(
  { maxSize, lingerMs, limit, callsPerInterval, outageKey }: Extract<Step, { operator: 'batched call' }>,
  stream: any,
  hooks: TopologyHooks,
): any {
  const call = async (values: Value[], keys: string[]): Promise<(Value | Error)[]> => {
    await hooks.remoteCall?.()
    if (keys.includes(outageKey) && hooks.isStuck()) throw new Error(OUTAGE)
    return values.map((value) => (isAccepted(value) ? value : new Error(REJECTED)))
  }
  const isOutage = (error: Error & { code?: string }): boolean =>
    error.message === OUTAGE || error.code === 'CALL_TIMEOUT'
  return stream.mapValuesBatched(call, {
    maxSize,
    lingerMs,
    limit,
    rateLimit: { calls: callsPerInterval, intervalMs: 20 },
    pause: { when: isOutage, backoffMs: 50, maxBackoffMs: 1000 },
  })
}

/**
 * Debits, forwards and credits each record, but throws before the credit of a rejected one. A forward that is not rolled
 * back is an unexpected result, and a debit that is not changes the count of the key's later records.
 */
export function buildRollback(
  { name, inMemory, isAsync }: Extract<Step, { operator: 'rollback' }>,
  stream: any,
  hooks: TopologyHooks,
): any {
  const createStore = inMemory ? Stores.inMemoryKeyValueStore : Stores.persistentKeyValueStore
  const store = Stores.keyValueStoreBuilder(createStore(name), Serdes.string, Serdes.long)
  const createProcessor = (): unknown => {
    let context: ProcessorContext
    return {
      init(processorContext: ProcessorContext): void {
        context = processorContext
      },
      process(record: StreamRecord<string, Value>): void | Promise<void> {
        const { key, value } = record
        const imbalances = context.getStateStore(store)
        const imbalance = imbalances.get(key) ?? 0
        imbalances.put(key, imbalance + 1)
        context.forward(record.withValue({ ...value, count: value.count + imbalance }))
        const credit = (): void => {
          if (!isAccepted(value)) throw new Error(REJECTED)
          imbalances.put(key, imbalance)
        }
        return isAsync ? Promise.resolve(hooks.remoteCall?.()).then(credit) : credit()
      },
    }
  }
  return stream.processValues(createProcessor, hooks.wrapStore(store))
}
