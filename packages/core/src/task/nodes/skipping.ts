// For DSL operators that process several records in one call, and must skip only the record that fails.
import type { ProcessingContext } from '../../api/processor.ts'
import { getDeadLetterTopic, logLateUnmatchedRecord, onLateRecord, onProcessingError } from '../failures.ts'
import type { BufferedRecord } from '../origin.ts'
import { RollbackScope } from '../rollback.ts'
import type { AnyRecord } from './node.ts'
import { findNode, getNode } from './node-lookup.ts'
import type { ProcessorNode } from './processor-node.ts'

/** Returns the context's node. If it has none, it rethrows `error`. */
function getNodeOrThrow(context: ProcessingContext, error: unknown): ProcessorNode {
  const node = findNode(context)
  if (node) return node
  throw error
}

/** Passes `error` to the processing error handler as if the call had thrown it. Returns if the response is `continue`. */
export function skipRecord(context: ProcessingContext, error: unknown, record: AnyRecord): void {
  const { scope, caller } = getNodeOrThrow(context, error)
  onProcessingError(scope, error, caller, record)
}

/** Like `skipRecord`, for a failure that has already been dead-lettered and counted. */
export function skipRepeatedFailure(context: ProcessingContext, error: unknown, record: AnyRecord): void {
  const { scope, caller } = getNodeOrThrow(context, error)
  onProcessingError(scope, error, caller, record, 'repeat')
}

/** Like `skipRecord`, for a part of a record that failed before it had any effect. No rollback discards other parts. */
export function skipPartOfRecord(context: ProcessingContext, error: unknown, record: AnyRecord): void {
  const { scope, caller } = getNodeOrThrow(context, error)
  onProcessingError(scope, error, caller, record, 'part')
}

/** Counts and logs the current record as late. It goes to the dead-letter topic unless `isHandled`. */
export function skipLateRecord(context: ProcessingContext, isHandled = false): void {
  const { scope, caller } = getNode(context)
  context.recordDropped('late')
  onLateRecord(scope, caller, isHandled)
}

/**
 * Reports the current record as the `count`th late record of a join's kept side, and returns whether it was skipped.
 * Without a dead-letter topic it is only logged, and the join must emit it as unmatched so that it is not lost.
 */
export function reportLateUnmatchedRecord(context: ProcessingContext, count: number): boolean {
  const { scope, caller } = getNode(context)
  const isSkipped = getDeadLetterTopic(scope) !== undefined
  if (isSkipped) skipLateRecord(context)
  else logLateUnmatchedRecord(scope, caller, count)
  return isSkipped
}

/** Returns the counters of a join's node, with `joinMisses` initialized. The join increments it. */
export function getJoinCounters(context: ProcessingContext): { joinMisses: number } {
  const { scope, name } = getNode(context)
  const counters = scope.getCounters(name)
  return Object.assign(counters, { joinMisses: counters.joinMisses ?? 0 })
}

/** Fails the task with an error that no handler may skip. */
export function failTask(context: ProcessingContext, error: unknown): never {
  throw getNodeOrThrow(context, error).scope.fail(error)
}

/** Runs `callback`, and attributes failures in it and in downstream nodes to the record `buffered`. */
export function runForBufferedRecord(context: ProcessingContext, buffered: BufferedRecord, callback: () => void): void {
  const caller = findNode(context)?.caller
  const previousRecord = caller?.origin.buffered
  const outerScope = caller?.origin.rollbackScope
  const rollbackScope = outerScope && new RollbackScope(outerScope, outerScope.node)
  if (rollbackScope) rollbackScope.isBoundary = true
  caller?.attributeTo(buffered, rollbackScope)
  try {
    callback()
  } catch (error) {
    const { scope, name, caller } = getNodeOrThrow(context, error)
    const { record } = buffered.describe()
    const site = { node: name, origin: caller.origin, timestamp: record.timestamp, headers: record.headers }
    onProcessingError(scope, error, site, record)
  } finally {
    caller?.attributeTo(previousRecord, outerScope)
  }
  rollbackScope?.end()
}
