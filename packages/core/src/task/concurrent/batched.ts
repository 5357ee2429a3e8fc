import { ConfigError, checkConfig, Rules, type RulesOf, type StreamRecord } from '#common'
import type { ProcessorNode } from '../nodes/processor-node.ts'
import { checkResultCount, getResultRecords } from './batch.ts'
import { BatchedCalls } from './batched-calls.ts'
import { CALL_POLICY_RULES, type CallPolicy, checkCallPolicy } from './call-policy.ts'
import { createCallProcessor } from './call-processor.ts'
import { type ConcurrentCall, type ConcurrentSupplier, getDefaultIdentity } from './concurrent.ts'

/** The context of the call for one batch. */
export type BatchCall = Pick<ConcurrentCall<unknown, unknown>, 'signal' | 'logger' | 'taskId'>

/** The outcome for one record of a batch: the records to forward, null for none, or the error that it fails with. */
export type BatchResult<K, V> = StreamRecord<K, V> | readonly StreamRecord<K, V>[] | null | Error

/** Returns one result for each of `records`, in their order. If it throws, every record fails with that error. */
export type BatchHandler<KIn, VIn, KOut, VOut> = (
  records: StreamRecord<KIn, VIn>[],
  call: BatchCall,
) => readonly BatchResult<KOut, VOut>[] | PromiseLike<readonly BatchResult<KOut, VOut>[]>

/** The settings of a batched processor. */
export interface BatchOptions<K = any> extends CallPolicy {
  /** The maximum number of records in a batch, up to 100,000. */
  readonly maxSize: number
  /**
   * The maximum time that a batch waits for more records. The wait ends early when a commit is due, and in the test
   * driver at the test's next `await`. Default 10.
   */
  readonly lingerMs?: number | undefined
  /** The maximum batches in flight per task, up to 1,000. Batches that share a key do not overlap. Default 1. */
  readonly limit?: number | undefined
  /** Maps a key to the value by which keys are compared. Default: the key itself, its bytes, or an object's JSON. */
  readonly keyIdentity?: ((key: K) => string | number | null) | undefined
}

const OPTION_RULES: RulesOf<BatchOptions> = {
  maxSize: Rules.required(Rules.integer(1, 100_000)),
  lingerMs: Rules.integer(0),
  limit: Rules.integer(1, 1000),
  keyIdentity: Rules.callback,
  ...CALL_POLICY_RULES,
}

/**
 * A processor that makes one remote call for several records, and forwards the results in input order. `retry` and
 * `pause` decide for each record, and repeat only the failed ones.
 *
 * @param options The size of the batches, and the policy for failed calls.
 * @param handler Returns one result for each record. It has no access to stores.
 * @throws ConfigError if an option is invalid, or `handler` is not a function.
 * @example
 * ```ts
 * import { batched } from 'millrace'
 *
 * declare function fetchPrices(orders: string[], signal: AbortSignal): Promise<(string | null)[]>
 *
 * export const addPrice = batched<string, string>({ maxSize: 100 }, async (orders, call) => {
 *   const prices = await fetchPrices(orders.map(({ value }) => value), call.signal)
 *   return orders.map((order, index) => (prices[index] ? order.withValue(prices[index]) : new Error('No price.')))
 * })
 * ```
 */
export function batched<KIn, VIn, KOut = KIn, VOut = VIn>(
  options: BatchOptions<KIn>,
  handler: BatchHandler<KIn, VIn, KOut, VOut>,
): ConcurrentSupplier<KIn, VIn, KOut, VOut> {
  checkConfig(options, OPTION_RULES)
  if (typeof handler !== 'function') throw new ConfigError('INVALID_CONFIG', 'batched needs a handler function.')
  const { maxSize, lingerMs = 10, limit = 1, keyIdentity = getDefaultIdentity } = options
  const settings = { handler, maxSize, lingerMs, limit, ...checkCallPolicy(options) }
  const getKey = limit === 1 ? () => null : keyIdentity
  const sequentialSettings = {
    retry: settings.retry,
    async handler(record: StreamRecord<KIn, VIn>, call: ConcurrentCall<KOut, VOut>): Promise<void> {
      const results = await handler([record], call)
      checkResultCount(results, 1)
      for (const result of getResultRecords(results[0]!)) call.forward(result)
    },
  }
  const createAdmitter = (node: ProcessorNode) => {
    const calls = new BatchedCalls(node, settings)
    return (record: StreamRecord<KIn, VIn>): void => calls.admit(record, getKey(record.key) ?? null)
  }
  return () => createCallProcessor(createAdmitter, sequentialSettings)
}
