import type { RecordHeaders } from '#common'
import type { KeyValue, SessionStore, Windowed } from '#core'
import type { Row, TableRequirements, TableRows } from '../../graph/flows.ts'
import { type AnyRecord, type HeadersSource, mergeHeaders } from '../operator.ts'
import { computeResultHeaders } from './aggregate.ts'
import { type StoredWindow, type WindowedAggregation, WindowedAggregator } from './windowed-aggregator.ts'

type Sessions = SessionStore<unknown, any>

/** A session's timestamp is its end. `stored` is the plain value unless `needs.headers` is set. */
function toSessionRow(needs: TableRequirements, stored: any, endMs: number): Row {
  return needs.headers
    ? { value: stored.value, timestamp: endMs, headers: stored.headers }
    : { value: stored, timestamp: endMs }
}

/** Aggregates by session windows. */
export class SessionAggregator extends WindowedAggregator<Sessions> {
  private readonly gapMs: number

  constructor(spec: WindowedAggregation, gapMs: number) {
    super(spec, gapMs + 1)
    this.gapMs = gapMs
  }

  protected add(record: AnyRecord, closedEndMs: number): boolean {
    const { key, timestamp } = record
    const { fold, headersMerger } = this.spec
    const merged: StoredWindow[] = []
    // A key's open sessions do not overlap, so the first that starts too late ends the search.
    for (const entry of this.store.findSessions(key, Math.max(timestamp - this.gapMs, closedEndMs + 1), Infinity)) {
      if (entry.key.start > timestamp + this.gapMs) break
      merged.push(this.toStoredWindow(entry))
    }
    if (merged.length === 0 && timestamp <= closedEndMs) return false

    let start = timestamp
    let end = timestamp
    let total: unknown = null
    let headersSource: HeadersSource = null
    for (const { key: session, value: row } of merged) {
      start = Math.min(start, session.start)
      end = Math.max(end, session.end)
      total = fold.merge!(key, total, row.value)
      headersSource =
        headersMerger && headersSource ? { headers: mergeHeaders(headersMerger, headersSource, row) } : row
    }
    const value = fold.add(key, record.value, total)
    const headers = computeResultHeaders(headersMerger, headersSource, record)

    // The new session is stored first: if its serde fails, the sessions that it would replace are still there.
    const window = { key, start, end }
    const previous = this.replaceSession(window, value, headers)
    for (const { key: session } of merged) {
      if (session.start === start && session.end === end) continue
      this.forwardUpdate(session, null, this.replaceSession(session, null, headers), {
        timestamp: session.end,
        headers,
      })
    }
    this.forwardUpdate(window, value, previous, { timestamp: end, headers })
    return true
  }

  protected *findWindowsEndingBetween(afterEndMs: number, upToEndMs: number): Iterable<StoredWindow> {
    for (const entry of this.store.findSessions(afterEndMs + 1, upToEndMs)) yield this.toStoredWindow(entry)
  }

  protected deleteThrough(endMs: number, maxRows: number): boolean {
    return this.store.deleteThrough(endMs, maxRows)
  }

  protected deleteWindow(session: Windowed<unknown>): void {
    this.store.remove(session)
  }

  protected getMinTimestampAfter(endMs: number): number {
    return Math.max(0, endMs + 1)
  }

  protected findFirstEndAfter(endMs: number): number | undefined {
    const [first] = this.store.findSessions(endMs + 1, Infinity)
    return first?.key.end
  }

  private toStoredWindow({ key, value }: KeyValue<Windowed<unknown>, unknown>): StoredWindow {
    return { key, value: toSessionRow(this.spec.needs, value, key.end) }
  }

  /** Stores `value` for `session`. Returns the previous value if `needs.previous` is set, otherwise null. */
  private replaceSession(session: Windowed<unknown>, value: unknown, headers: RecordHeaders): unknown {
    const { needs } = this.spec
    // Reads the store again, because the merger may have mutated its argument.
    const previous = needs.previous ? (fetchRow(this.store, needs, session)?.value ?? null) : null
    this.store.put(session, needs.headers && value !== null ? { value, headers } : value)
    return previous
  }
}

function fetchRow(store: Sessions, needs: TableRequirements, { key, start, end }: Windowed<unknown>): Row | null {
  const stored = store.fetchSession(key, start, end)
  return stored === null ? null : toSessionRow(needs, stored, end)
}

/** The rows of the stored sessions. */
export function createSessionRows(store: string, needs: TableRequirements): TableRows {
  return {
    store,
    scansByKey: true,
    *scan(sessions: Sessions, span) {
      const entries = span ? sessions.findSessions(span.key, span.fromMs, span.toMs) : sessions.fetch(null, null)
      for (const { key, value } of entries) yield { key, value: toSessionRow(needs, value, key.end) }
    },
    open(context) {
      const sessions = context.getStateStore<Sessions>(store)
      return (session) => fetchRow(sessions, needs, session)
    },
  }
}
