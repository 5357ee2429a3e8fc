import {
  type BaggageEntry,
  baggageEntryMetadataFromString,
  type Context,
  createTraceState,
  isSpanContextValid,
  propagation,
  ROOT_CONTEXT,
  type SpanContext,
} from '@opentelemetry/api'
import type { Header, RecordHeaders } from '#common'

// W3C Trace Context and W3C Baggage. OpenTelemetry's own propagators are in its SDK, which an application may not have.

// Versions after 00 may append fields.
const TRACEPARENT = /^(?!ff|00.{54})[\da-f]{2}-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(?:$|-)/
const MAX_BAGGAGE_BYTES = 8192
const MAX_BAGGAGE_ENTRIES = 180

/** The span context of each `traceparent` header that this process created and has not sent yet. */
const localSpans = new WeakMap<Header, SpanContext>()

/** Joins the values of all headers called `name`, because a list may span several headers. */
function readHeaderList(headers: RecordHeaders, name: string): string {
  return headers
    .headers(name)
    .flatMap(({ value }) => value?.toString() || [])
    .join(',')
}

/** Returns the parent span context in `headers`, or undefined if it is missing or invalid. */
export function extractParentSpan(headers: RecordHeaders): SpanContext | undefined {
  const header = headers.lastHeader('traceparent')
  if (header === undefined) return undefined
  if (localSpans.has(header)) return localSpans.get(header)
  const [, traceId, spanId, flags] = TRACEPARENT.exec(header.value?.toString() ?? '') ?? []
  if (!traceId || !spanId || !flags) return undefined
  const state = readHeaderList(headers, 'tracestate')
  const traceState = state ? createTraceState(state) : undefined
  const parent = { traceId, spanId, traceFlags: Number.parseInt(flags, 16), traceState, isRemote: true }
  return isSpanContextValid(parent) ? parent : undefined
}

/** Returns `headers` with `span` as the parent. Also updates `tracestate`, which a sampler may have changed. */
export function injectParentSpan(headers: RecordHeaders, span: SpanContext): RecordHeaders {
  const flags = span.traceFlags.toString(16).padStart(2, '0')
  const state = span.traceState?.serialize()
  const updatedHeaders = headers.set('traceparent', `00-${span.traceId}-${span.spanId}-${flags}`)
  localSpans.set(updatedHeaders.lastHeader('traceparent')!, span)
  return state ? updatedHeaders.set('tracestate', state) : updatedHeaders.remove('tracestate')
}

function parseBaggageEntry(member: string): [string, BaggageEntry][] {
  const [pair = '', ...properties] = member.split(';')
  const separatorIndex = pair.indexOf('=')
  const key = pair.slice(0, Math.max(0, separatorIndex)).trim()
  if (key === '') return []
  const metadata = properties.length > 0 ? baggageEntryMetadataFromString(properties.join(';')) : undefined
  try {
    return [[key, { value: decodeURIComponent(pair.slice(separatorIndex + 1).trim()), metadata }]]
  } catch {
    // One malformed entry must fail neither the others nor the record.
    return []
  }
}

/** Returns a context that contains only the baggage in `headers`. */
export function extractBaggage(headers: RecordHeaders): Context {
  if (headers.lastHeader('baggage') === undefined) return ROOT_CONTEXT
  const list = readHeaderList(headers, 'baggage')
  const truncatedList =
    list.length > MAX_BAGGAGE_BYTES ? list.slice(0, list.lastIndexOf(',', MAX_BAGGAGE_BYTES) + 1) : list
  const entries = truncatedList.split(',', MAX_BAGGAGE_ENTRIES).flatMap(parseBaggageEntry)
  return propagation.setBaggage(ROOT_CONTEXT, propagation.createBaggage(Object.fromEntries(entries)))
}
