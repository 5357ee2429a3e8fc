// Runs one of the DSL's programs in the test driver.
import type { RecordHeaders } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { TopologyTestDriver } from 'millrace/testkit'
import { buildProgram, type Params, WINDOW_SEPARATOR } from './dsl-programs.ts'

export type Input = [
  topic: string,
  key: string | null,
  value: string | null,
  timestamp: number,
  headers?: RecordHeaders,
]

export type Output = [
  step: number,
  key: string | null,
  value: string | null,
  timestamp: number,
  start?: number,
  end?: number,
]

export type ChangelogRecord = [step: number, hexKey: string, hexValue: string | null, timestamp: number]

/** A line of dsl.jsonl. */
export interface DslCase {
  readonly id: string
  readonly program: string
  readonly params: Params
  readonly flags: readonly string[]
  readonly inputs: readonly Input[]
  readonly outputs: Output[]
  readonly longRetentionOutputs?: Output[]
  readonly internalTopics: readonly string[]
  readonly changelog?: ChangelogRecord[]
}

/** The output of one program run. */
export interface RunResult {
  readonly outputs: Output[]
  /** The headers of each element of `outputs`. */
  readonly headers: RecordHeaders[]
  readonly changelog: ChangelogRecord[]
  /** The internal topics that the topology declares, and those that it wrote to. */
  readonly internalTopics: { readonly declared: string[]; readonly written: string[] }
}

const CHANGELOG = 'app-agg-changelog'

/** Pipes `inputs`, and calls `afterEach` after each input is fully processed. */
export function runProgram(
  { program, params, inputs }: Pick<DslCase, 'program' | 'params' | 'inputs'>,
  afterEach?: (driver: TopologyTestDriver) => void,
): RunResult {
  const topology = buildProgram(program, params)
  const declared = topology.describe({ applicationId: 'app' }).internalTopics.map(({ name }) => name)
  const driver = new TopologyTestDriver(topology, { applicationId: 'app' })
  const run: RunResult = { outputs: [], headers: [], changelog: [], internalTopics: { declared, written: [] } }
  try {
    const outputTopic = driver.createOutputTopic('out', Serdes.string, Serdes.string)
    const changelogTopic = declared.includes(CHANGELOG)
      ? driver.createOutputTopic(CHANGELOG, Serdes.bytes, Serdes.bytes)
      : undefined
    for (const [step, [topic, key, value, timestamp, headers]] of inputs.entries()) {
      driver.createInputTopic(topic, Serdes.string, Serdes.string).pipeInput({ key, value, timestamp, headers })
      afterEach?.(driver)
      for (const record of outputTopic.readRecordsToList()) {
        const [name = null, ...bounds] = record.key?.split(WINDOW_SEPARATOR) ?? []
        run.outputs.push([step, name, record.value, record.timestamp, ...bounds.map(Number)] as Output)
        run.headers.push(record.headers)
      }
      for (const record of changelogTopic?.readRecordsToList() ?? []) {
        run.changelog.push([step, record.key!.toString('hex'), record.value?.toString('hex') ?? null, record.timestamp])
      }
    }
    run.internalTopics.written.push(...[...driver.producedTopicNames()].filter((name) => name.startsWith('app-')))
    return run
  } finally {
    driver.close()
  }
}
