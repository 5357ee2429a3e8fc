import type { StreamRecord } from '#common'
import { ConfigError, checkConfig, Rules, type RulesOf } from '#common'
import type { Processor, ProcessorContext } from '../../api/processor.ts'
import type { StoreBuilder } from '../../spi/store.ts'
import type { ProcessorNode } from '../nodes/processor-node.ts'
import { CALL_POLICY_RULES, type CallPolicy, checkCallPolicy } from './call-policy.ts'
import { createCallProcessor } from './call-processor.ts'
import { ConcurrentCalls } from './concurrent-calls.ts'

/** The context of one concurrent call. It is invalid after the call ends. */
export interface ConcurrentCall<K, V>
  extends Pick<
    ProcessorContext<K, V>,
    | 'forward'
    | 'getStateStore'
    | 'recordMetadata'
    | 'currentStreamTimeMs'
    | 'currentSystemTimeMs'
    | 'recordDropped'
    | 'logger'
    | 'taskId'
  > {
  /** Aborted at the call's deadline, or when its task ends. Pass it to `fetch` and the like. */
  readonly signal: AbortSignal
}

/** Handles one record, usually with a remote call. */
export type ConcurrentHandler<KIn, VIn, KOut, VOut> = (
  record: StreamRecord<KIn, VIn>,
  call: ConcurrentCall<KOut, VOut>,
) => void | Promise<void>

/** The settings of a concurrent processor. */
export interface ConcurrentOptions<K = any> extends CallPolicy {
  /** The maximum calls in flight per task, up to 100,000. It includes calls queued behind one with the same key. */
  readonly limit: number
  /**
   * The maximum calls, finished or not, whose forwards are buffered behind an earlier call. It also limits the records
   * that wait at other nodes. Default 64 × `limit`.
   */
  readonly maxBuffered?: number | undefined
  /**
   * Maps a key to the value by which keys are compared. Null keys never wait for each other. Default: the key itself,
   * its bytes, or an object's JSON.
   */
  readonly keyIdentity?: ((key: K) => string | number | null) | undefined
  /** Stores to add and connect with the processor. */
  readonly stores?: readonly StoreBuilder[] | undefined
}

/**
 * A `ProcessorSupplier` whose types can be inferred from its parent. It is not an interface, because the compiler infers
 * from the parents first only if an argument returns an anonymous function type.
 */
export type ConcurrentSupplier<KIn, VIn, KOut, VOut> = {
  (): Processor<KIn, VIn, KOut, VOut>
  stores?: () => readonly StoreBuilder[]
  /** This exists only in the type. */
  readonly inferredInput?: ((key: KIn, value: VIn) => void) | undefined
  /** This exists only in the type. */
  readonly inferredOutput?: readonly [key: KOut, value: VOut] | undefined
}

const OPTION_RULES: RulesOf<ConcurrentOptions> = {
  limit: Rules.required(Rules.integer(1, 100_000)),
  maxBuffered: Rules.integer(1),
  keyIdentity: Rules.callback,
  ...CALL_POLICY_RULES,
  stores: { expected: 'a list of store builders', accepts: Array.isArray },
}

/** The default of `keyIdentity`. */
export function getDefaultIdentity(key: unknown): unknown {
  if (typeof key !== 'object' || key === null) return key
  if (key instanceof Uint8Array) return Buffer.from(key.buffer, key.byteOffset, key.length).toString('latin1')
  return JSON.stringify(key, (_, value) => (typeof value === 'bigint' ? `${value}` : value))
}

/**
 * A processor for remote calls. It keeps up to `limit` calls in flight per task, one at a time per key, and releases
 * their forwards in input order, so the output is the same as with `limit: 1`.
 *
 * Written inline in a chain of `Topology` calls, it infers its record type from its parents, but what it forwards is
 * type-checked only if you give the type arguments.
 *
 * A commit has to wait for all queued calls of a hot key. To keep that wait short, the task estimates from recent calls
 * how long a key's queue will take. It stops reading when the estimate reaches half of `transactionTimeoutMs` in
 * exactly-once mode, or half of `maxPollIntervalMs` in at-least-once mode.
 *
 * @param options The limits, and the policy for failed calls.
 * @param handler Handles one record. It must forward and use stores through its second argument.
 * @throws ConfigError if an option is invalid, or `handler` is not a function.
 * @example
 * ```ts
 * import { concurrent } from 'millrace'
 *
 * declare function fetchPrice(order: string, signal: AbortSignal): Promise<string>
 *
 * export const addPrice = concurrent<string, string>({ limit: 32, retry: { attempts: 3 } }, async (order, call) => {
 *   call.forward(order.withValue(await fetchPrice(order.value, call.signal)))
 * })
 * ```
 */
export function concurrent<KIn, VIn, KOut = KIn, VOut = VIn>(
  options: ConcurrentOptions<KIn>,
  handler: ConcurrentHandler<KIn, VIn, KOut, VOut>,
): ConcurrentSupplier<KIn, VIn, KOut, VOut> {
  checkConfig(options, OPTION_RULES)
  if (typeof handler !== 'function') throw new ConfigError('INVALID_CONFIG', 'concurrent needs a handler function.')
  const { limit, maxBuffered = 64 * limit, keyIdentity = getDefaultIdentity, stores = [] } = options
  const settings = { handler, limit, maxBuffered, ...checkCallPolicy(options) }
  const createAdmitter = (node: ProcessorNode) => {
    const calls = new ConcurrentCalls(node, settings)
    return (record: StreamRecord<KIn, VIn>): void => calls.admit(record, keyIdentity(record.key) ?? null)
  }
  return Object.assign(() => createCallProcessor(createAdmitter, settings), { stores: () => stores })
}
