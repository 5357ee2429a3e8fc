// Replays processors.jsonl in the test driver. Each relaxation is a rule of docs/java-differences.md, named here.
import assert from 'node:assert/strict'
import { MillraceError, type RecordHeaders } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { TopologyTestDriver } from 'millrace/testkit'
import { buildTopology, type Call } from './processor-vocabulary.ts'

type RecordedHeaders = [name: string, hex: string | null][]
type Row = [key: string | null, value: string | null, timestamp: number, headers?: RecordedHeaders]
type Output = Record<string, Row[]>

interface RecordedError {
  readonly cause: { readonly message: string }
}

interface Step {
  readonly pipe?: string
  readonly record?: Row
  readonly advance?: number
  readonly out?: Output
  readonly error?: RecordedError
}

interface ProcessorCase {
  readonly calls: Call[]
  readonly steps?: Step[]
  readonly lifecycle?: string[]
  readonly startError?: RecordedError
  readonly deserialization?: 'continue'
  readonly processing?: 'continue'
  readonly production?: 'continue'
  readonly deadLetterTopic?: string
}

const START_MS = 1003
const ERROR_HEADER_PREFIX = '__streams.errors.'
const toHex = (text: string): string => Buffer.from(text).toString('hex')

function toRow(record: { key: string | null; value: string | null; timestamp: number; headers: RecordHeaders }): Row {
  const headers: RecordedHeaders = record.headers
    .toArray()
    .map(({ key, value }) => [key, value?.toString('hex') ?? null])
  return [record.key, record.value, record.timestamp, headers]
}

function mapRows(output: Output, map: (row: Row, topic: string) => Row | undefined): Output {
  const mapped = Object.entries(output).map(([topic, rows]) => {
    return [topic, rows.map((row) => map(row, topic)).filter((row) => row !== undefined)] as const
  })
  return Object.fromEntries(mapped.filter(([, rows]) => rows.length > 0))
}

/**
 * Rule `dead-letter-error-text`: the error's class and stack trace differ from Java's, but must be present. Java has
 * no headers for the node, the store and the code.
 */
function maskErrorText([key, value, timestamp, headers = []]: Row): Row {
  const isMasked = (name: string): boolean =>
    name === `${ERROR_HEADER_PREFIX}exception` || name === `${ERROR_HEADER_PREFIX}stacktrace`
  const shared = headers.filter(([name]) => !/^__millrace\.errors\.(node|store|code)$/.test(name))
  return [key, value, timestamp, shared.map(([name, hex]) => [name, isMasked(name) && hex ? '*' : hex])]
}

/** Rule `no-metadata-in-punctuation`: what Java reports as null/-1/-1 is absent. */
function removePlaceholderMetadata([key, value, timestamp, headers = []]: Row): Row {
  const replacePlaceholders = (text: string | null): string | null =>
    text?.replaceAll('null/-1/-1', 'absent').replaceAll('NULL/-1/-1', 'ABSENT') ?? null
  const isPlaceholder = ([name, hex]: RecordedHeaders[number]): boolean =>
    name.startsWith(ERROR_HEADER_PREFIX) && (hex === null || hex === toHex('-1'))
  return [
    replacePlaceholders(key),
    replacePlaceholders(value),
    timestamp,
    headers.filter((header) => !isPlaceholder(header)),
  ]
}

/** Rule `one-dead-letter`: Java writes a second one when a sink's failure goes on to the processing handler. */
function isSecondDeadLetter([, , , headers = []]: Row): boolean {
  const wrapper = toHex('Unable to serialize record')
  return headers.some(([name, hex]) => name === `${ERROR_HEADER_PREFIX}message` && hex?.startsWith(wrapper))
}

/** Rule `immutable-headers`: a header that a processor adds in place reaches only the topics below that processor. */
function removeLeakedHeaders(calls: Call[], [key, value, timestamp, headers = []]: Row, topic: string): Row {
  const sinks = calls.filter((call) => call.call === 'addSink' && call.topic === topic)
  const leaked = calls.filter((call) => call.inPlace && !sinks.some((sink) => isDescendant(calls, sink, call.name)))
  return [key, value, timestamp, headers.filter(([name]) => !leaked.some((call) => call.name === name))]
}

function isDescendant(calls: Call[], node: Call, ancestor: string): boolean {
  const parents = calls.filter((call) => node.parents?.includes(call.name))
  return parents.some((parent) => parent.name === ancestor || isDescendant(calls, parent, ancestor))
}

/**
 * Rule `driver-task-per-partition`: where one sub-topology feeds another, Java's driver reports the stream time of
 * both. A report on a piped record must instead show the largest timestamp that was piped so far.
 */
function replaceStreamTime([key, value, timestamp, headers]: Row, step: Step, pipedTimeMs: number): Row {
  const report = new RegExp(`(\\|${step.pipe}/0/\\d+\\|)\\d+`, 'g')
  return [key, value?.replace(report, `$1${pipedTimeMs}`) ?? null, timestamp, headers ?? []]
}

function readsOwnOutput(calls: Call[]): boolean {
  return calls.some((sink) => sink.call === 'addSink' && calls.some((source) => source.topics?.includes(sink.topic)))
}

function computeExpectedOutput({ calls, steps = [] }: ProcessorCase, step: Step): Output {
  const piped = steps.slice(0, steps.indexOf(step) + 1).map(({ record }) => record?.[2] ?? -1)
  return mapRows(step.out ?? {}, (recorded, topic) => {
    // Rule `changelog-at-commit`: a record that fails its task is never committed, so its writes are not logged.
    if (step.error && topic.endsWith('-changelog')) return undefined
    if (isSecondDeadLetter(recorded)) return undefined
    const row = removeLeakedHeaders(calls, removePlaceholderMetadata(maskErrorText(recorded)), topic)
    return readsOwnOutput(calls) ? replaceStreamTime(row, step, Math.max(...piped)) : row
  })
}

function readActualOutput(driver: TopologyTestDriver): Output {
  const read = (topic: string): Row[] =>
    driver.createOutputTopic(topic, Serdes.string, Serdes.string).readRecordsToList().map(toRow)
  return mapRows(
    Object.fromEntries([...driver.producedTopicNames()].map((topic) => [topic, read(topic)])),
    maskErrorText,
  )
}

function executeStep(driver: TopologyTestDriver, { pipe, record, advance }: Step): void {
  if (!record) {
    driver.advanceWallClockTime(advance!)
    return
  }
  const [key, value, timestamp, recorded = []] = record
  const headers = recorded.map(([name, hex]) => [name, hex === null ? null : Buffer.from(hex, 'hex')] as const)
  driver.createInputTopic(pipe!, Serdes.string, Serdes.string).pipeInput({ key, value, timestamp, headers })
}

/** Java's message text is not compared, but an error thrown by the case's own code must be the `cause`. */
function createErrorMatcher({ cause }: RecordedError): (error: unknown) => boolean {
  const isThrownByCase = /^(refused|cannot (read|write)) /.test(cause.message)
  return (error) =>
    error instanceof MillraceError && (!isThrownByCase || (error.cause as Error).message === cause.message)
}

/** Rule `driver-global-errors`: Java's driver skips an unreadable global record, regardless of the handler. */
function failsOnlyInProduction({ calls, deserialization }: ProcessorCase, { pipe, record }: Step): boolean {
  const isGlobal = calls.some((call) => call.call === 'addGlobalStore' && call.topic === pipe)
  return isGlobal && !deserialization && [record![0], record![1]].some((text) => text?.startsWith('!'))
}

function replay(recorded: ProcessorCase, deserialization = recorded.deserialization): void {
  const lifecycle: string[] = []
  const start = (): TopologyTestDriver =>
    new TopologyTestDriver(buildTopology(recorded.calls, lifecycle), {
      initialWallClockTimeMs: START_MS,
      // Java's default, under which a failing record's earlier output and its dead letter stay visible.
      processingGuarantee: 'at_least_once',
      deserializationErrorHandler: deserialization,
      processingErrorHandler: recorded.processing,
      productionErrorHandler: recorded.production,
      deadLetterTopic: recorded.deadLetterTopic,
    })
  if (recorded.startError) {
    assert.throws(start, createErrorMatcher(recorded.startError))
    return
  }
  const driver = start()
  try {
    for (const step of recorded.steps!) {
      if (!deserialization && failsOnlyInProduction(recorded, step)) {
        assert.throws(() => executeStep(driver, step), { code: 'DESERIALIZATION_FAILED' })
        replay(recorded, 'continue')
        return
      }
      if (step.error) assert.throws(() => executeStep(driver, step), createErrorMatcher(step.error))
      else executeStep(driver, step)
      assert.deepEqual(readActualOutput(driver), computeExpectedOutput(recorded, step))
    }
  } finally {
    driver.close()
  }
  if (recorded.lifecycle) assert.deepEqual(lifecycle, recorded.lifecycle)
}

/** Throws unless Millrace does what Java did in this case. */
export function replayCase(recorded: ProcessorCase): void {
  replay(recorded)
}
