import { getErrorMessage } from '#common'
import type { StoreCall, StoreResult } from '#console'
import type { StateStore } from '#core'
import { formatValue } from './format-data.ts'
import type { Span } from './span.ts'

const WRITE_METHODS = new Set(['put', 'putAll', 'putIfAbsent', 'delete', 'remove', 'set', 'cancel'])
const MAX_RESULTS = 200
const MAX_READERS = 10

interface Write {
  readonly stepId: number
  readonly readerStepIds: number[]
}

/** Identifies an entry by its key and, in a window, session or versioned store, its time. */
function getEntryId(key: any, timeMs: unknown): string {
  const isWindowed = typeof key?.start === 'number' && typeof key.end === 'number' && 'key' in key
  if (isWindowed) return getEntryId(key.key, key.start)
  // A key that was read back may have another class or property order, and may cache its bytes.
  const normalize = (name: string, value: any): unknown => {
    if (name === 'keyBytes') return undefined
    if (typeof value === 'bigint') return `${value}`
    return typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value
  }
  try {
    return `${timeMs} ${JSON.stringify(key, normalize)}`
  } catch {
    return `${timeMs} ${formatValue(key)}`
  }
}

/** Records the calls of one partition of a store, and links each entry that is read to the step that wrote it. */
export class StoreTracer {
  private readonly name: string
  private readonly kind: string
  private readonly writes = new Map<string, Write>()

  constructor(name: string, kind: string) {
    this.name = name
    this.kind = kind
  }

  wrap(store: StateStore, getSpan: () => Span | undefined): StateStore {
    return new Proxy(store, {
      get: (target, name) => {
        const member: unknown = Reflect.get(target, name)
        if (typeof member !== 'function' || name === 'constructor') return member
        return (...args: unknown[]): unknown => {
          const span = getSpan()
          if (!span || typeof name !== 'string') return member.apply(target, args)
          // An iterator can be read only once.
          if (name === 'putAll' && Symbol.iterator in Object(args[0]))
            args[0] = Array.from(args[0] as Iterable<unknown>)
          return this.traceCall(span, name, args, () => member.apply(target, args))
        }
      },
    })
  }

  private traceCall(span: Span, method: string, args: any[], invoke: () => any): unknown {
    const call = `${method}(${args.map(formatValue).join(', ')})`
    const results: StoreResult[] = []
    const write: Write = { stepId: span.step.view.id, readerStepIds: [] }
    const event: StoreCall = {
      kind: 'store',
      store: this.name,
      call,
      isIterator: false,
      results,
      readerStepIds: write.readerStepIds,
    }
    let result: any
    try {
      result = invoke()
    } catch (error) {
      span.addEvent({
        ...event,
        results: [{ text: `threw: ${getErrorMessage(error)}`, forwardCount: span.forwardCount }],
      })
      throw error
    }
    const isIterator = typeof result?.next === 'function' && Symbol.iterator in result
    span.addEvent({ ...event, isIterator })
    if (isIterator)
      return this.wrapIterator(result, (entry) => {
        // A window store's `fetch` of one key yields each window's start as the key.
        const isTimeKey = this.kind === 'window' && typeof entry?.key === 'number'
        const entryId = isTimeKey ? getEntryId(args[0], entry.key) : getEntryId(entry?.key, undefined)
        const entryResult = this.createResult(span, entry, entryId)
        if (results.length < MAX_RESULTS) results.push(entryResult)
        else if (results.length === MAX_RESULTS) results.push({ text: '…', forwardCount: -1 })
      })
    const isWrite = WRITE_METHODS.has(method)
    const hasTime = ['window', 'session', 'versioned'].includes(this.kind)
    if (result !== undefined) {
      const timeMs = this.kind === 'versioned' ? result?.timestamp : hasTime ? args[1] : undefined
      results.push(this.createResult(span, result, result === null ? undefined : getEntryId(args[0], timeMs)))
    }
    if (!isWrite) return result
    span.attach().step.view.hasStoreWrite = true
    const keys = method === 'putAll' ? args[0].map((entry: any) => entry?.key) : [args[0]]
    for (const key of keys) {
      const entryId = getEntryId(key, hasTime ? args[2] : undefined)
      const previous = this.writes.get(entryId)
      this.writes.set(entryId, write)
      span.onRollback(() => (previous ? this.writes.set(entryId, previous) : this.writes.delete(entryId)))
    }
    return result
  }

  private createResult(span: Span, value: unknown, entryId: string | undefined): StoreResult {
    const write = entryId === undefined ? undefined : this.writes.get(entryId)
    const stepId = span.step.view.id
    const isNewReader = write && write.stepId !== stepId && !write.readerStepIds.includes(stepId)
    if (isNewReader && write.readerStepIds.length < MAX_READERS) write.readerStepIds.push(stepId)
    return { text: formatValue(value), writerStepId: write?.stepId, forwardCount: span.forwardCount }
  }

  /** Reports only the entries that the caller reads. */
  private wrapIterator(iterator: any, onEntry: (entry: any) => void): unknown {
    return new Proxy(iterator, {
      get: (target, name, proxy) => {
        const member: unknown = Reflect.get(target, name)
        // The helpers of Iterator.prototype must call the proxy's `next`.
        if (typeof member !== 'function' || member === Reflect.get(Iterator.prototype, name)) return member
        return (...args: unknown[]): unknown => {
          const result = member.apply(target, args)
          if (name === 'next' && !result.done) onEntry(result.value)
          return result === target ? proxy : result
        }
      },
    })
  }
}
