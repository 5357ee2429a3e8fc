import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Topology } from 'millrace'
import { StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { TopologyTestDriver } from 'millrace/testkit'
import { describe, expect, it, onTestFinished } from 'vitest'
import { buildTopology } from '../../examples/flights/topology.ts'
import { exportTest } from '../../packages/cli/src/dev/export-test.ts'
import { Runner } from '../../packages/cli/src/dev/runner.ts'
import { parseRecordLine } from '../../packages/cli/src/dev/steps.ts'
import { createProject, runTestFile } from './dev-project.ts'
import * as words from './fixtures/dev-words.ts'

const START_MS = 1_800_000_000_000

const send = (topic, key, value, timestamp = START_MS) => ({ topic, key, value, timestamp, headers: [] })

async function runSteps(steps, application = words) {
  const runner = new Runner(application, { stateDir: createProject({}), startTimeMs: START_MS })
  onTestFinished(() => runner.streams.close())
  await runner.start(steps)
  await runner.runSteps(steps)
  const { recorder } = runner
  return {
    runner,
    outputs: recorder.outputs.map(({ view }) => view),
    traceStep: (id) => recorder.getTrace(recorder.steps[id], undefined).spans,
    traceOutput: (id) => recorder.getTrace(recorder.outputs[id - 1].span.step, recorder.outputs[id - 1]).spans,
  }
}

const listEvents = (spans, kind) => spans.flatMap(({ events }) => events.filter((event) => event.kind === kind))
const listWriters = (spans) =>
  listEvents(spans, 'store').flatMap(({ results }) => results.flatMap(({ writerStepId }) => writerStepId ?? []))

describe('a trace', () => {
  it('follows a record across a repartition, and says where it ended', async () => {
    const { traceStep, traceOutput, outputs } = await runSteps([
      send('lines', 'a', 'the fox'),
      send('lines', 'b', 'fox', START_MS + 1),
      send('lines', 'c', null),
      send('lines', 'd', 'owl', START_MS + 120_000),
      send('lines', 'e', 'late', START_MS),
    ])
    const first = traceStep(1)
    expect(first.slice(0, 4).map(({ node, record, hasForwarded }) => [node, record.value, hasForwarded])).toEqual([
      ['read-lines', "'the fox'", true],
      ['split', "'the fox'", true],
      ['skip-articles', "'the'", false],
      ['skip-articles', "'fox'", true],
    ])
    expect(first.filter(({ kind }) => kind === 'source').map(({ topic }) => topic)).toEqual([
      'lines',
      'words-words-repartition',
    ])
    expect(listEvents(first, 'store').find(({ call }) => call.startsWith("put('fox'")).readerStepIds).toContain(2)
    expect(listWriters(traceStep(2))).toContain(1)
    expect(listEvents(traceStep(3), 'drop')).toEqual([{ kind: 'drop', text: 'null-value' }])
    expect(
      traceStep(5)
        .at(-1)
        .events.filter(({ kind }) => kind !== 'store'),
    ).toEqual([
      { kind: 'drop', text: 'late' },
      { kind: 'deadLetter', text: 'dead-letters' },
    ])

    expect(outputs).toMatchObject([{ topic: 'word-counts', record: { value: '2' }, stepId: 4 }])
    expect(traceOutput(1)[0].record.value).toBe("'owl'")
    expect(listWriters(traceOutput(1))).toContain(2)
  })

  it('links a suppressed record to the record that released it and to the one that it came from', async () => {
    const { traceOutput, outputs } = await runSteps([
      send('clicks', 'ann', 'x'),
      send('clicks', 'bob', 'x', START_MS + 5000),
    ])
    expect(outputs).toMatchObject([{ record: { key: "'ann'", value: '1' }, stepId: 2 }])
    expect(listWriters(traceOutput(1))).toContain(1)
  })

  it('attributes concurrent and batched calls, retries and failures to their own records', async () => {
    const { traceStep, outputs } = await runSteps([
      send('orders', 'a', { cents: 1 }),
      send('orders', 'retried', { cents: 5 }),
      send('orders', 'b', { cents: -1 }),
      send('orders', 'c', { cents: 9 }),
      send('orders', 'd', Uint8Array.of(0x7b)),
    ])
    expect(outputs.map(({ record, stepId }) => [stepId, record.value])).toEqual([
      [1, '{ cents: 2 }'],
      [2, '{ cents: 10 }'],
      [4, '{ cents: 18 }'],
    ])
    expect(listEvents(traceStep(2), 'retry')).toEqual([{ kind: 'retry', text: 'The service is busy.' }])
    expect(listEvents(traceStep(3), 'error')[0].text).toMatch(/^The amount -1 is negative\.\n.*dev-words\.ts:\d+/)
    expect(traceStep(5)).toMatchObject([
      { node: 'read-orders', events: [{ kind: 'error' }, { kind: 'deadLetter' }, { text: 'deserialization' }] },
    ])
  })

  it('attributes wall-clock punctuations and idle windows to the advance of the clock', async () => {
    const { traceOutput, outputs } = await runSteps([
      send('lines', 'a', 'fox'),
      send('ticks-1', 'k', 7),
      { durationMs: 500_000 },
      { durationMs: 3_100_000 },
    ])
    expect(outputs.map(({ topic, record, stepId }) => [topic, record.value, stepId]).sort()).toEqual([
      ['beats-clock', `${START_MS + 3_600_000}n`, 4],
      ['beats-k', '7n', 2],
      ['word-counts', '1', 4],
    ])
    expect(traceOutput(2)[0]).toMatchObject({ kind: 'punctuation', timeMs: START_MS + 3_600_000 })
  })

  it('closes idle windows of a direct input at the first advance of the clock', async () => {
    const builder = new StreamsBuilder()
    builder
      .stream('in', Serdes.string, Serdes.string)
      .groupByKey()
      .windowedBy(TimeWindows.ofSizeAndGrace(60_000, 0), { emitOnClose: true, closeWhenIdleMs: 1000 })
      .count('counts')
      .toStream()
      .to('out', Serdes.timeWindowed(Serdes.string, 60_000), Serdes.long)
    const steps = [send('in', 'a', 'x'), send('in', 'b', 'x'), { durationMs: 3_600_000 }]
    const { outputs, traceOutput } = await runSteps(steps, { topology: builder.build(), config: {} })
    expect(outputs.map(({ stepId }) => stepId)).toEqual([3, 3])
    expect(listWriters(traceOutput(2))).toContain(2)
  })

  it('shows only its own entry for an output of a loop over a store', async () => {
    const createFlight = (origin, timestamp) =>
      send('flights', origin, { origin, destination: 'SFO', delayMinutes: 1 }, timestamp)
    const steps = [
      createFlight('ATL', START_MS),
      createFlight('BOS', START_MS),
      createFlight('DEN', START_MS),
      createFlight('ATL', START_MS + 2 * 86_400_000),
    ]
    const { traceOutput } = await runSteps(steps, { topology: buildTopology(), config: { logLevel: 'silent' } })
    expect([1, 2, 3].map((id) => listWriters(traceOutput(id)))).toEqual([[1], [2], [3]])
  })

  it('gives each step the outputs that the test driver gives it, behind three repartitions', async () => {
    const { string, long } = Serdes
    const builder = new StreamsBuilder()
    builder
      .stream('in', string, string)
      .repartition('first', string, string)
      .groupBy((_, value) => value, string, string)
      .windowedBy(TimeWindows.ofSizeAndGrace(1000, 0), { emitOnClose: true })
      .count('per-value')
      .toStream()
      .groupBy(() => 'all', string, long)
      .windowedBy(TimeWindows.ofSizeAndGrace(2000, 0), { emitOnClose: true })
      .count('total')
      .toStream()
      .to('out', Serdes.timeWindowed(string, 2000), long)
    const topology = builder.build()
    const steps = Array.from({ length: 40 }, (_, index) =>
      send('in', 'k', `v${index % 5}`, START_MS + index * 300 + ((index * 7919) % 700)),
    )
    using driver = new TopologyTestDriver(topology)
    const input = driver.createInputTopic('in', ...driver.getSerdes('in'))
    const output = driver.createOutputTopic('out', ...driver.getSerdes('out'))
    const expected = steps.flatMap((step, index) => {
      input.pipeInput(step)
      return output.readValuesToList().map((count) => [index + 1, `${count}`])
    })
    const { outputs } = await runSteps(steps, { topology, config: { logLevel: 'silent' } })
    expect(expected.length).toBeGreaterThan(3)
    expect(outputs.map(({ stepId, record }) => [stepId, record.value])).toEqual(expected)
  })

  const createCounter = () => {
    const counts = Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore('counts'), Serdes.string, Serdes.json())
    const supplier = () => {
      let context: any
      return {
        init(processorContext) {
          context = processorContext
        },
        async process(record) {
          await Promise.resolve()
          const store = context.getStateStore(counts)
          const entry = store.all().toArray()[0]?.value ?? { count: 0 }
          entry.count++
          store.put('total', entry)
          context.forward(record.withValue(entry))
          if (record.value === 'bad') throw new Error('A bad record.')
        },
      }
    }
    return new Topology()
      .addSource({ name: 'read', topics: ['in'], keyDeserializer: Serdes.string, valueDeserializer: Serdes.string })
      .addProcessor({ name: 'count', supplier, parents: ['read'], stores: [counts] })
      .addSink({
        name: 'write',
        topic: 'out',
        parents: ['count'],
        keySerializer: Serdes.string,
        valueSerializer: Serdes.json(),
      })
  }
  const counterSteps = ['good', 'bad', 'good'].map((value) => send('in', null, value))

  it('shows store values as they were at the call, and no output of a rolled back record', async () => {
    const config = { processingErrorHandler: 'rollback', logLevel: 'silent' }
    const { traceStep, outputs } = await runSteps(counterSteps, { topology: createCounter(), config })
    expect(outputs.map(({ stepId }) => stepId)).toEqual([1, 3])
    expect(traceStep(2).map(({ isRolledBack }) => isRolledBack)).toEqual([false, true, true])
    expect(listEvents(traceStep(3), 'store')).toMatchObject([
      { call: 'all()', results: [{ text: expect.stringContaining('{ count: 1 }'), writerStepId: 1 }] },
      { call: "put('total', { count: 2 })" },
    ])
  })

  it('ends at the step that stops the topology', async () => {
    const { runner } = await runSteps(counterSteps, { topology: createCounter(), config: { logLevel: 'silent' } })
    expect(runner.failure).toEqual({ stepId: 2, message: expect.stringContaining('A bad record.') })
    expect(runner.recorder.steps[3].view.isProcessed).toBe(false)
  })
})

describe('an exported test', () => {
  it('passes in the test driver, and fails once the topology changes', async () => {
    const { runner, outputs } = await runSteps([
      send('lines', "it's", 'the fox "a\\b" x\n'),
      send('lines', 'd', 'owl', START_MS + 120_000),
      { ...send('orders', 'a', { cents: 1 }), headers: [['trace', null]] },
      send('orders', 'd', Uint8Array.of(0x7b)),
      send('clicks', 'ann', 'x'),
      send('clicks', 'bob', 'x', START_MS + 5000),
      send('ticks-1', 'k', 2n ** 60n),
      send('ticks-1', 'k', 3),
      send('removed-topic', 'k', 1),
      { durationMs: 3_600_000 },
    ])
    expect(outputs.map(({ topic }) => topic).sort()).toEqual([
      'beats-clock',
      'beats-k',
      'beats-k',
      'click-counts',
      'prices',
      ...Array(4).fill('word-counts'),
    ])
    const { fileName, source } = exportTest(runner, 'words.ts', words, START_MS)
    const moduleText = readFileSync(join(import.meta.dirname, 'fixtures/dev-words.ts'), 'utf8')
    const runExport = (text) => runTestFile(createProject({ 'words.ts': text, [fileName]: source }), fileName)
    const [report, changedReport] = await Promise.all([
      runExport(moduleText),
      runExport(moduleText.replace('cents * 2', 'cents * 3')),
    ])
    expect(report).toMatch(/# pass 1\n# fail 0/)
    expect(changedReport).toMatch(/ERR_ASSERTION[\s\S]*# fail 1/)
  })
})

describe('a line of a JSON Lines file', () => {
  it('keeps large integers, and takes times with a zone, headers and raw bytes', () => {
    const line =
      '{"keyBytes":"0aFF","value":[9007199254740993],"timestamp":"2027-01-01T01:00:00+0100","headers":{"a":"b"}}'
    expect(parseRecordLine(line, 'in')).toEqual({
      topic: 'in',
      key: Buffer.of(10, 255),
      value: [9007199254740993n],
      timestamp: Date.UTC(2027, 0, 1),
      headers: [['a', 'b']],
    })
  })

  it.each([
    ['{"value": 1', /not valid JSON/],
    ['[{"value": 1}]', /must be a JSON object/],
    ['{"key": "a"}', /must have "value"/],
    ['{"value": 1, "timestamps": 1}', /Unknown property.*timestamps.*timestamp/],
    ['{"value": 1, "timestamp": "2027-01-01T00:00:00"}', /with its zone/],
    ['{"value": 1, "timestamp": "2027-02-30T00:00:00Z"}', /timestamp must be/],
    ['{"value": 1, "timestamp": 1.5}', /timestamp must be/],
    ['{"value": 1, "headers": {"a": 1}}', /"headers" must be/],
    ['{"valueBytes": "abc"}', /hex digits/],
    ['{"value": 1, "topic": null}', /"topic" must name/],
  ])('is rejected if it is %s', (line, message) => {
    expect(() => parseRecordLine(line, 'in')).toThrow(message)
  })
})
