import { type Logger, StreamsError } from '#common'
import type { TaskId } from '../../api/processor.ts'
import { onProcessingError } from '../failures.ts'
import type { AnyRecord } from '../nodes/node.ts'
import type { ProcessorNode } from '../nodes/processor-node.ts'
import type { Origin } from '../origin.ts'
import { isThenable } from '../scope.ts'
import type { BatchCall, BatchHandler, BatchResult } from './batched.ts'
import type { RemoteCall } from './call-runner.ts'
import type { AdmittedRecord, Forward } from './forward-queue.ts'

/** A record of a batched node. */
export interface BatchEntry extends AdmittedRecord {
  readonly record: AnyRecord
  /** Null if the record has no per-key order. */
  readonly key: unknown
  forwards: readonly Forward[]
}

/** Thrown by an attempt whose failures have been assigned to their records. */
const RECORD_FAILURES = Symbol('record failures')

/** Throws unless a handler's `results` has one entry for each of `recordCount` records. */
export function checkResultCount(results: unknown, recordCount: number): void {
  if (Array.isArray(results) && results.length === recordCount) return
  const actual = Array.isArray(results) ? `${results.length} results` : 'no array'
  const message = `A batch's handler must return one result per record, but returned ${actual} for ${recordCount} records.`
  throw new StreamsError('INVALID_CALLBACK', message)
}

/** Whether `result` fails its record. An error from another realm counts too. */
export function isErrorResult(result: unknown): result is Error {
  return result instanceof Error || Error.isError(result)
}

/** Returns the records that `result` forwards, or throws it if it is an error. */
export function getResultRecords(result: BatchResult<any, any>): readonly AnyRecord[] {
  if (isErrorResult(result)) throw result
  if (result === null) return []
  return Array.isArray(result) ? result : [result as AnyRecord]
}

/** One call for several records. A repeat includes only the records that have failed. */
export class Batch implements RemoteCall {
  readonly entries: readonly BatchEntry[]
  private readonly node: ProcessorNode
  private readonly handler: BatchHandler<any, any, any, any>
  /** The entries of the current or next attempt. */
  private selectedEntries: readonly BatchEntry[]
  private readonly errors = new Map<BatchEntry, unknown>()
  private controller = new AbortController()

  constructor(node: ProcessorNode, handler: BatchHandler<any, any, any, any>, entries: readonly BatchEntry[]) {
    this.node = node
    this.handler = handler
    this.entries = entries
    this.selectedEntries = entries
  }

  get origin(): Origin {
    return this.entries[0]!.origin
  }

  get signal(): AbortSignal {
    return this.controller.signal
  }

  get jitterSeed(): string {
    return `${this.node.scope.name} ${this.origin.position}`
  }

  attempt(): unknown {
    const { node, signal, selectedEntries } = this
    const call: BatchCall = { signal, logger: (): Logger => node.logger, taskId: (): TaskId => node.scope.options.id }
    const results = this.handler(
      selectedEntries.map(({ record }) => record),
      call,
    )
    if (!isThenable(results)) return this.assignResults(results)
    return results.then((resolvedResults) => signal.aborted || this.assignResults(resolvedResults))
  }

  selectForRepeat(error: unknown, shouldRepeat: (error: unknown) => boolean): boolean {
    this.assignError(error)
    this.selectedEntries = this.entries.filter(
      (entry) => this.errors.has(entry) && shouldRepeat(this.errors.get(entry)),
    )
    for (const entry of this.selectedEntries) entry.origin.span?.addRetry(this.errors.get(entry))
    return this.selectedEntries.length > 0
  }

  /** A batch has no access to stores, so a failed attempt leaves nothing to undo. */
  undo(): boolean {
    return true
  }

  abort(reason: unknown): void {
    this.controller.abort(reason)
  }

  resetSignal(): void {
    this.controller = new AbortController()
  }

  fail(error: unknown): void {
    this.assignError(error)
    const { scope, name } = this.node
    for (const entry of this.entries) {
      if (!this.errors.has(entry)) continue
      const { record, origin } = entry
      const site = { node: name, origin, timestamp: record.timestamp, headers: record.headers }
      onProcessingError(scope, this.errors.get(entry), site, record)
    }
  }

  private assignError(error: unknown): void {
    if (error !== RECORD_FAILURES) for (const entry of this.selectedEntries) this.errors.set(entry, error)
  }

  private assignResults(results: readonly BatchResult<any, any>[]): void {
    checkResultCount(results, this.selectedEntries.length)
    const { children } = this.node
    for (const [index, entry] of this.selectedEntries.entries()) {
      try {
        const records = getResultRecords(results[index]!)
        entry.forwards = records.map((record) => ({ record, child: children.select(record, undefined, entry.origin) }))
        this.errors.delete(entry)
      } catch (error) {
        this.errors.set(entry, error)
      }
    }
    if (this.errors.size > 0) throw RECORD_FAILURES
  }
}
