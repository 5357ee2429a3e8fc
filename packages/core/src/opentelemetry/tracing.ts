import {
  type Context,
  context as contexts,
  isSpanContextValid,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  type TracerProvider,
  trace,
} from '@opentelemetry/api'
import type { StreamRecord } from '#common'
import type { ProcessingContext, Processor, ProcessorWrapper } from '../api/processor.ts'
import { isThenable } from '../task/scope.ts'
import { extractBaggage, extractParentSpan, injectParentSpan } from './trace-headers.ts'

type AnyRecord = StreamRecord<unknown, unknown>

/** Options of `tracingWrapper`. */
export interface TracingOptions {
  /** The provider that receives the spans. Default: the global provider. */
  readonly tracerProvider?: TracerProvider | undefined
  /** Whether a record without a valid `traceparent` header starts a trace. Default false: it is not traced. */
  readonly startTraces?: boolean | undefined
}

/** Starts a consumer span ("process" in the messaging conventions) for a record's first processor, else an internal one. */
function startSpan(tracer: Tracer, context: ProcessingContext, record: AnyRecord, parent: Context): Span {
  const nodeAttributes = { 'millrace.task': context.taskId().toString(), 'millrace.node': context.nodeName() }
  const metadata = context.recordMetadata()
  const parentSpan = trace.getSpanContext(parent)
  if (!metadata || (parentSpan && !parentSpan.isRemote)) {
    return tracer.startSpan(
      `process ${context.nodeName()}`,
      { kind: SpanKind.INTERNAL, attributes: nodeAttributes },
      parent,
    )
  }
  const attributes = {
    ...nodeAttributes,
    'messaging.system': 'kafka',
    'messaging.operation.name': 'process',
    'messaging.operation.type': 'process',
    'messaging.consumer.group.name': context.applicationId(),
    'messaging.destination.name': metadata.topic,
    'messaging.destination.partition.id': `${metadata.partition}`,
    'messaging.kafka.offset': metadata.offset,
    'messaging.kafka.message.tombstone': record.value === null || undefined,
  }
  return tracer.startSpan(`process ${metadata.topic}`, { kind: SpanKind.CONSUMER, attributes }, parent)
}

function attachSpan(span: Span, record: AnyRecord): AnyRecord {
  const spanContext = span.spanContext()
  return isSpanContextValid(spanContext) ? record.withHeaders(injectParentSpan(record.headers, spanContext)) : record
}

/** Runs `callback` with `span` active, and ends the span when it returns, throws, or its promise settles. */
function runInSpan(span: Span, parent: Context, callback: () => void | Promise<void>): void | Promise<void> {
  const onError = (error: unknown): never => {
    // An error's message may quote the record, so only its name is kept.
    span
      .setStatus({ code: SpanStatusCode.ERROR })
      .setAttribute('error.type', error instanceof Error ? error.name : '_OTHER')
    span.end()
    throw error
  }
  try {
    const result = contexts.with(trace.setSpan(parent, span), callback)
    if (isThenable(result)) return Promise.resolve(result).then(() => span.end(), onError)
  } catch (error) {
    onError(error)
  }
  span.end()
}

/**
 * A processor wrapper that creates a span per call, as a child of the record's `traceparent` header. The processor
 * receives that header set to the new span, so records derived from its input propagate the trace. The record's
 * `tracestate` and `baggage` are in the active context.
 *
 * - The first processor that receives a record gets the consumer span `process <topic>`, with the attributes of
 *   OpenTelemetry's messaging conventions. Later processors get internal spans named `process <node>`, and sinks get none.
 * - Every span has `millrace.node` and `millrace.task`. No span contains a key, a value or an error message.
 * - `tracestate` is propagated with the trace. Up to 180 entries and 8,192 bytes of `baggage` are active while a processor
 *   runs, so instrumented calls pass them on. The `baggage` header stays on the record unchanged.
 * - The span of a `concurrent()` processor covers only accepting the record, not the asynchronous call.
 *
 * @param options - The tracer provider, and whether a record without the header starts a trace.
 * @example
 * ```ts
 * import { Topology } from 'millrace'
 * import { tracingWrapper } from 'millrace/opentelemetry'
 *
 * export const topology = new Topology({ processorWrapper: tracingWrapper({ startTraces: true }) })
 * ```
 */
export function tracingWrapper(options: TracingOptions = {}): ProcessorWrapper {
  const tracer = (options.tracerProvider ?? trace.getTracerProvider()).getTracer('millrace')
  return (_name, supplier) => (): Processor<unknown, unknown, unknown, unknown> => {
    const inner = supplier()
    let context: ProcessingContext
    return {
      init(processorContext) {
        context = processorContext
        return inner.init?.(processorContext)
      },
      process(record) {
        const parentSpan = extractParentSpan(record.headers)
        const baggage = extractBaggage(record.headers)
        if (!parentSpan && !options.startTraces) {
          return baggage === ROOT_CONTEXT ? inner.process(record) : contexts.with(baggage, () => inner.process(record))
        }
        const parent = parentSpan ? trace.setSpanContext(baggage, parentSpan) : baggage
        const span = startSpan(tracer, context, record, parent)
        return runInSpan(span, parent, () => inner.process(attachSpan(span, record)))
      },
      close: () => inner.close?.(),
    }
  }
}
