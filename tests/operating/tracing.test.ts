import { context, propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api'
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks'
import { InMemorySpanExporter, SimpleSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace'
import { concurrent, RecordHeaders, Topology } from 'millrace'
import { tracingWrapper } from 'millrace/opentelemetry'
import { Serdes } from 'millrace/serdes'
import { TopologyTestDriver } from 'millrace/testkit'
import { expect, onTestFinished, test } from 'vitest'

const TRACE = '0af7651916cd43dd8448eb211c80319c'
const PARENT = 'b7ad6b7169203331'
const VALID_TRACEPARENT = `00-${TRACE}-${PARENT}-01`
const { string } = Serdes

context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable())

const createSupplier = (work) => () => {
  let processorContext = null
  return {
    init: (initContext) => {
      processorContext = initContext
    },
    process: (record) => work(record, processorContext),
  }
}
const passThrough = createSupplier((record, processorContext) => processorContext.forward(record))

function createTracedFixture(second, options = {}) {
  const exporter = new InMemorySpanExporter()
  const tracerProvider = new TracerProvider({ spanProcessors: [new SimpleSpanProcessor({ exporter })] })
  const topology = new Topology({ processorWrapper: tracingWrapper({ tracerProvider, ...options }) })
    .addSource({ name: 'in', topics: ['in'], keyDeserializer: string, valueDeserializer: string })
    .addProcessor('first', passThrough, 'in')
    .addProcessor('second', second, 'first')
    .addSink({ name: 'out', topic: 'out', parents: ['second'], keySerializer: string, valueSerializer: string })
  const driver = new TopologyTestDriver(topology, { processingErrorHandler: 'continue' })
  onTestFinished(() => driver.close())
  const input = driver.createInputTopic('in', string, string)
  return {
    pipe: (traceparent, ...extraHeaders) =>
      input.pipeInput({
        key: 'k',
        value: 'v',
        headers: RecordHeaders.from([['traceparent', traceparent], ...extraHeaders]),
      }),
    readHeaderValues: (name = 'traceparent') =>
      driver
        .createOutputTopic('out', string, string)
        .readRecord()
        .headers.headers(name)
        .map(({ value }) => `${value}`),
    findSpan: (node) => exporter.getFinishedSpans().find(({ attributes }) => attributes['millrace.node'] === node),
  }
}

test('each processor continues the trace, and the output propagates it', async () => {
  let activeSpanId = null
  const { pipe, readHeaderValues, findSpan } = createTracedFixture(
    createSupplier(async (record, processorContext) => {
      await null
      activeSpanId = trace.getActiveSpan().spanContext().spanId
      processorContext.forward(record)
    }),
  )
  await pipe(VALID_TRACEPARENT)

  expect(findSpan('first').parentSpanContext).toMatchObject({ traceId: TRACE, spanId: PARENT })
  expect(findSpan('first').attributes).toMatchObject({
    'messaging.destination.name': 'in',
    'messaging.kafka.offset': 0,
  })
  expect(findSpan('second').parentSpanContext.spanId).toBe(findSpan('first').spanContext().spanId)
  expect(activeSpanId).toBe(findSpan('second').spanContext().spanId)
  expect(readHeaderValues()).toEqual([`00-${TRACE}-${activeSpanId}-01`])
})

test('a record has one span by the messaging conventions, and the others are internal', () => {
  const { pipe, findSpan } = createTracedFixture(passThrough)
  pipe(VALID_TRACEPARENT)
  expect([findSpan('first').name, findSpan('first').kind]).toEqual(['process in', SpanKind.CONSUMER])
  expect(findSpan('first').attributes).toMatchObject({
    'messaging.system': 'kafka',
    'messaging.operation.name': 'process',
  })
  expect([findSpan('second').name, findSpan('second').kind]).toEqual(['process second', SpanKind.INTERNAL])
})

test('tracestate reaches the spans and the output, unless a new trace is started', () => {
  const { pipe, readHeaderValues, findSpan } = createTracedFixture(passThrough, { startTraces: true })
  pipe(VALID_TRACEPARENT, ['tracestate', 'a=1'], ['tracestate', 'b=2'])
  expect(findSpan('second').spanContext().traceState.get('b')).toBe('2')
  expect(readHeaderValues('tracestate')).toEqual(['a=1,b=2'])
  pipe('nonsense', ['tracestate', 'a=1'])
  expect(readHeaderValues('tracestate')).toEqual([])
})

test.each([VALID_TRACEPARENT, ''])(
  'baggage is active in a processor, and is propagated unchanged (%#)',
  async (traceparent) => {
    let entries = null
    const { pipe, readHeaderValues } = createTracedFixture(
      createSupplier(async (record, processorContext) => {
        await null
        entries = propagation.getActiveBaggage().getAllEntries()
        processorContext.forward(record)
      }),
    )
    const baggage = `user = Zo%C3%AB ;p=1,bad=%,=x,key=a=b,long=${'x'.repeat(9000)}`
    await pipe(traceparent, ['baggage', baggage])
    expect(entries.map(([key, { value }]) => `${key}:${value}`)).toEqual(['user:Zoë', 'key:a=b'])
    expect(readHeaderValues('baggage')).toEqual([baggage])
  },
)

test('a concurrent processor propagates the trace', async () => {
  const { pipe, readHeaderValues, findSpan } = createTracedFixture(
    concurrent({ limit: 2 }, async (record, call) => call.forward(await record)),
  )
  await pipe(VALID_TRACEPARENT)
  expect(readHeaderValues()).toEqual([`00-${TRACE}-${findSpan('second').spanContext().spanId}-01`])
})

test.each([
  [
    'throws',
    (error) => {
      throw error
    },
  ],
  ['rejects', (error) => Promise.reject(error)],
])('the span of a processor that %s is an error, without the message', async (_, fail) => {
  const { pipe, findSpan } = createTracedFixture(createSupplier(() => fail(new RangeError('secret'))))
  await pipe(VALID_TRACEPARENT)
  expect(findSpan('second').status).toEqual({ code: SpanStatusCode.ERROR })
  expect(findSpan('second').attributes['error.type']).toBe('RangeError')
})

test.each([
  '',
  'nonsense',
  `ff-${TRACE}-${PARENT}-01`,
  `${VALID_TRACEPARENT}-more`,
  `00-${'0'.repeat(32)}-${PARENT}-01`,
])('the header "%s" is passed on untraced', (header) => {
  const { pipe, readHeaderValues, findSpan } = createTracedFixture(passThrough)
  pipe(header)
  expect([readHeaderValues(), findSpan('first')]).toEqual([[header], undefined])
})

test('a later version of the header may have more fields', () => {
  const { pipe, findSpan } = createTracedFixture(passThrough)
  pipe(`01-${TRACE}-${PARENT}-01-more`)
  expect(findSpan('first').spanContext().traceId).toBe(TRACE)
})

test('startTraces traces a record that has no parent', () => {
  const { pipe, readHeaderValues, findSpan } = createTracedFixture(passThrough, { startTraces: true })
  pipe('')
  expect(findSpan('first').parentSpanContext).toBeUndefined()
  expect(readHeaderValues()[0]).toContain(findSpan('first').spanContext().traceId)
})
