import type { Logger, RecordMetadata } from '#common'
import { StreamsError } from '#common'
import type { StreamsConfig } from '../../api/config.ts'
import {
  type Cancellable,
  type ProcessorContext,
  PunctuationType,
  type Punctuator,
  type ScheduleOptions,
  type TaskId,
} from '../../api/processor.ts'
import type { StateStore, StoreBuilder } from '../../spi/store.ts'
import { LATEST, type Position } from '../order/position.ts'
import { getRecordMetadata, type Origin } from '../origin.ts'
import { computeNextDueMs } from '../punctuation-queue.ts'
import type { AnyRecord } from './node.ts'
import type { ProcessorNode } from './processor-node.ts'

/** The property through which `concurrent` gets a context's node. */
export const NODE: unique symbol = Symbol('millrace.node')

function getScheduleError({ intervalMs, type, startMs }: ScheduleOptions, punctuator: unknown): string | undefined {
  if (!Number.isSafeInteger(intervalMs) || intervalMs < 1) return 'intervalMs must be an integer of at least 1'
  if (!Object.values(PunctuationType).includes(type)) return 'its type must be a PunctuationType'
  if (startMs !== undefined && !Number.isSafeInteger(startMs)) return 'startMs must be an integer'
  return typeof punctuator === 'function' ? undefined : 'its punctuator must be a function'
}

/** A node downstream of a concurrent node lags its task, so its schedule first fires for records already dequeued. */
function scheduleByStreamTime(
  node: ProcessorNode,
  firstDueMs: number,
  intervalMs: number,
  punctuator: Punctuator,
): Cancellable {
  const { scope, backlog, caller } = node
  let cancelled = false
  let queued: Cancellable | undefined
  const scheduleNext = (position: Position, dueMs: number): void => {
    const fire = (origin: Origin): void => {
      if (!cancelled) node.punctuate(punctuator, origin.streamTimeMs, origin)
      if (!cancelled) scheduleNext(origin.position, computeNextDueMs(dueMs, intervalMs, origin.streamTimeMs))
    }
    if (scope.sequencer.submitOverdue(backlog, position, dueMs, fire)) return
    queued = scope.streamSchedules.add(dueMs, intervalMs, (timeMs) => node.punctuate(punctuator, timeMs))
  }
  scheduleNext(caller.running ? caller.origin.position : LATEST, firstDueMs)
  return {
    cancel: () => {
      cancelled = true
      queued?.cancel()
    },
  }
}

/** The context of one processor node. */
export class NodeContext implements ProcessorContext {
  readonly [NODE]: ProcessorNode

  constructor(node: ProcessorNode) {
    this[NODE] = node
  }

  // `forward` is a property, as its type says, so that users can call it without the context.
  readonly forward = (record: AnyRecord, childName?: string): void => {
    const { caller, children } = this[NODE]
    caller.assertMayForward()
    children.deliver(record, caller.origin, children.select(record, childName, caller.origin))
  }

  applicationId(): string {
    return this[NODE].scope.options.config.applicationId
  }

  taskId(): TaskId {
    return this[NODE].scope.options.id
  }

  nodeName(): string {
    return this[NODE].name
  }

  appConfigs(): StreamsConfig {
    return this[NODE].scope.options.config.userConfig
  }

  appConfigsWithPrefix(prefix: string): Record<string, unknown> {
    const matching = Object.entries(this.appConfigs().custom ?? {}).filter(([name]) => name.startsWith(prefix))
    return Object.fromEntries(matching.map(([name, value]) => [name.slice(prefix.length), value]))
  }

  stateDir(): string | undefined {
    return this[NODE].scope.options.stateDir
  }

  logger(): Logger {
    return this[NODE].logger
  }

  recordMetadata(): RecordMetadata | undefined {
    const { caller } = this[NODE]
    return caller.running ? getRecordMetadata(caller.origin) : undefined
  }

  getStateStore<S extends StateStore>(store: StoreBuilder<S> | string): S {
    return this[NODE].caller.getStore(store)
  }

  schedule(
    intervalOrOptions: number | ScheduleOptions,
    typeOrPunctuator: PunctuationType | Punctuator,
    positionalPunctuator?: Punctuator,
  ): Cancellable {
    const node = this[NODE]
    const { scope } = node
    const isPositional = typeof intervalOrOptions !== 'object' || intervalOrOptions === null
    const options = isPositional
      ? { intervalMs: intervalOrOptions, type: typeOrPunctuator as PunctuationType }
      : intervalOrOptions
    const punctuator = (isPositional ? positionalPunctuator : typeOrPunctuator) as Punctuator
    const invalidReason = scope.options.global
      ? "a global store's processor has none"
      : getScheduleError(options, punctuator)
    if (invalidReason) {
      const location = { taskId: scope.name, node: node.name }
      throw new StreamsError('INVALID_SCHEDULE', `Cannot make a schedule: ${invalidReason}.`, location)
    }
    const { intervalMs, type, startMs } = options as ScheduleOptions
    const getFirstDueMs = (nowMs: number, unanchoredMs: number): number => {
      if (startMs === undefined) return unanchoredMs
      return startMs >= nowMs ? startMs : computeNextDueMs(startMs, intervalMs, nowMs)
    }
    const fire = (timeMs: number): void => node.punctuate(punctuator, timeMs)
    if (type === PunctuationType.STREAM_TIME) {
      return scheduleByStreamTime(node, getFirstDueMs(this.currentStreamTimeMs(), 0), intervalMs, punctuator)
    }
    if (type === PunctuationType.SLOWEST_INPUT_TIME) {
      return scope.eventTime.addInputSchedule(node, getFirstDueMs(scope.slowestInputTimeMs, 0), intervalMs, fire)
    }
    const nowMs = this.currentSystemTimeMs()
    return scope.wallSchedules.add(getFirstDueMs(nowMs, nowMs + intervalMs), intervalMs, fire, startMs !== undefined)
  }

  commit(): void {
    this[NODE].scope.requestCommit()
  }

  currentSystemTimeMs(): number {
    return this[NODE].scope.options.config.clock.now()
  }

  currentStreamTimeMs(): number {
    return this[NODE].caller.streamTimeMs
  }

  idleTimeMs(): number {
    return this[NODE].scope.idleTracker.idleTimeMs()
  }

  recordDropped(reason: string): void {
    const { scope, name, caller } = this[NODE]
    scope.countDrop(name, reason, caller.origin)
  }
}
