import { basename, parse } from 'node:path'
import { inspect } from 'node:util'
import { RecordHeaders } from '#common'
import type { ExportedTest } from '#console'
import { findTopicSerdes, isTopology } from '#core/internal'
import { serializeJsonData } from '../stores/field-codec.ts'
import type { Runner } from './runner.ts'
import type { RecordStep } from './steps.ts'

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/

function formatString(text: string): string {
  return `'${JSON.stringify(text)
    .slice(1, -1)
    .replace(/\\.|'/g, (match) => ({ '\\"': '"', "'": "\\'" })[match] ?? match)}'`
}

/** Formats parsed JSON, or the result of `structuredClone`, as a JavaScript expression. */
function formatExpression(value: unknown): string {
  if (typeof value === 'string') return formatString(value)
  if (typeof value !== 'object' || value === null) return inspect(value)
  if (value instanceof Date) return `new Date(${value.getTime()})`
  if (Buffer.isBuffer(value)) return `Buffer.from('${value.toHex()}', 'hex')`
  if (value instanceof Uint8Array) return `Uint8Array.fromHex('${value.toHex()}')`
  if (Array.isArray(value)) return `[${value.map(formatExpression).join(', ')}]`
  if (Symbol.iterator in value)
    return `new ${value.constructor.name}(${formatExpression([...(value as Iterable<unknown>)])})`
  // A literal `__proto__` would set the prototype.
  const formatName = (name: string): string =>
    name === '__proto__' ? `['__proto__']` : IDENTIFIER.test(name) ? name : formatString(name)
  const properties = Object.entries(value).map(
    ([name, property]) => `${formatName(name)}: ${formatExpression(property)}`,
  )
  return properties.length === 0 ? '{}' : `{ ${properties.join(', ')} }`
}

/** Returns the expression for the first of `paths` at which `moduleExports` has an accepted value or a function. */
function findExport(
  moduleExports: any,
  paths: readonly string[],
  accepts: (value: unknown) => boolean,
): string | undefined {
  for (const path of paths) {
    const value = path.split('.').reduce((object, name) => object?.[name], moduleExports)
    if (typeof value === 'function') return `await application.${path}()`
    if (accepts(value)) return `application.${path}`
  }
  return undefined
}

function formatRecordStep(runner: Runner, step: RecordStep, timestamp: number): string {
  const topic = formatString(step.topic)
  const serdes = findTopicSerdes(runner.plan, step.topic)!
  const isRaw = [step.key, step.value].map((data) => data instanceof Uint8Array)
  // The test needs the form that the serde accepts, such as a bigint or a Date.
  const [key, value] = [step.key, step.value].map((data, index) =>
    data === null || isRaw[index]
      ? data
      : serializeJsonData(data, (candidate) => {
          serdes[index]!.serialize(candidate, {
            topic: step.topic,
            isKey: index === 0,
            headers: RecordHeaders.from(step.headers),
          })
          return candidate
        }),
  )
  const record = formatExpression({ key, value, timestamp, ...(step.headers.length > 0 && { headers: step.headers }) })
  if (!isRaw.includes(true)) return `await createInput(${topic}).pipeInput(${record})`
  const serializers = isRaw.map((raw, index) =>
    raw ? '{ serialize: (bytes) => bytes }' : `driver.getSerdes(${topic})[${index}]`,
  )
  return `await driver.createInputTopic<any, any>(${topic}, ${serializers.join(', ')}).pipeInput(${record})`
}

/**
 * Creates a test that repeats the steps in the test driver and expects the same outputs. If the topology has failed,
 * the test ends with the failing step, and so reproduces the failure.
 */
export function exportTest(
  runner: Runner,
  modulePath: string,
  moduleExports: unknown,
  startTimeMs: number,
): ExportedTest {
  const { recorder, plan, config, failure } = runner
  const { name, ext } = parse(modulePath)
  const isTypeScript = /ts/i.test(ext)
  const statements = runner.steps.slice(0, failure?.stepId).flatMap((step, index) => {
    const { rejection, record } = recorder.steps[index + 1]!.view
    if (!('topic' in step)) return `await driver.advanceWallClockTime(${step.durationMs})`
    if (rejection !== undefined) return []
    const statement = formatRecordStep(runner, step, record!.timestamp)
    return isTypeScript ? statement : statement.replace(/^(await driver.createInputTopic)<any, any>/, '$1')
  })
  const sinkTopics = plan.subtopologies
    .flatMap(({ nodes }) => nodes.filter((node) => node.kind === 'sink'))
    .flatMap(({ topic, internal }) => (typeof topic === 'string' && !internal ? topic : []))
  const outputsByTopic = Map.groupBy(recorder.outputs, ({ bytes }) => bytes.topic)
  const assertions = [...new Set([...sinkTopics, ...outputsByTopic.keys()])].flatMap((topic) => {
    const records = (outputsByTopic.get(topic) ?? []).map(({ bytes }) => {
      const record = { ...structuredClone(recorder.decodeOutput(bytes)), timestamp: bytes.timestamp }
      return `  ${formatExpression(record)},`
    })
    const start = `assert.deepEqual(readOutput(${formatString(topic)}), [`
    return records.length === 0 ? `${start}])` : [start, ...records, '])']
  })
  const topology = findExport(moduleExports, ['topology', 'default.topology', 'default.default', 'default'], isTopology)
  const moduleConfig = findExport(moduleExports, ['config', 'default.config'], Boolean)
  const parameter = isTypeScript ? 'topic: string' : 'topic'
  const body = [
    `await using driver = new TopologyTestDriver(${topology}, {`,
    ...(moduleConfig ? [`  ...${moduleConfig.startsWith('await') ? `(${moduleConfig})` : moduleConfig},`] : []),
    `  applicationId: ${formatString(config.applicationId)},`,
    `  initialWallClockTimeMs: ${startTimeMs},`,
    '})',
    `const createInput = (${parameter}) => driver.createInputTopic(topic, ...driver.getSerdes(topic))`,
    '// structuredClone removes the classes of keys and values, so that they equal object literals.',
    `const readOutput = (${parameter}) =>`,
    '  driver',
    '    .createOutputTopic(topic, ...driver.getSerdes(topic))',
    '    .readRecordsToList()',
    '    .map(({ key, value, timestamp }) => structuredClone({ key, value, timestamp }))',
    'await driver.idle()',
    '',
    ...statements,
    '',
    ...assertions,
  ]
  const lines = [
    "import assert from 'node:assert/strict'",
    "import { test } from 'node:test'",
    "import { TopologyTestDriver } from 'millrace/testkit'",
    `import * as application from ${formatString(`./${basename(modulePath).replace(/[%#?]/g, encodeURIComponent)}`)}`,
    '',
    `test(${formatString(`${name} writes the recorded outputs`)}, async () => {`,
    ...body.map((line) => line && `  ${line}`),
    '})',
  ]
  return { fileName: `${name}.recorded.test.${isTypeScript ? 'mts' : 'mjs'}`, source: `${lines.join('\n')}\n` }
}
