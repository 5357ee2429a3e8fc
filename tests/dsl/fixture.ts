// Shared fixture of the DSL tests: text topics, and a driver around a program that writes to `out`.
import { RecordHeaders, type Topology } from 'millrace'
import { type KStream, type KTable, StreamsBuilder, type Windowed } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { type TestDriverConfig, TopologyTestDriver } from 'millrace/testkit'
import { onTestFinished } from 'vitest'

export const TEXT = Serdes.string
export const joinValues = (left: unknown, right: unknown): string => `${left}|${right}`

type Program = (builder: StreamsBuilder) => KStream<any, any, any>

/** The topology of a program, whose keys and values go to `out` as text. */
export function buildTopology(program: Program, topic = 'out'): Topology {
  const builder = new StreamsBuilder()
  const text = { serialize: (value: unknown) => Buffer.from(String(value)) }
  program(builder).to(topic, text, text)
  return builder.build()
}

/** A windowed table's updates, with keys such as `a[0,10]`. */
export function labelWindows(table: KTable<Windowed<string>, any>): KStream<any, any, any> {
  return table.toStream().selectKey(({ key, start, end }) => `${key}[${start},${end}]`)
}

/** Headers from `name=value` pairs with commas between them. */
export function parseHeaders(text: string): RecordHeaders {
  return RecordHeaders.from(Array.from(text.matchAll(/(\w+)=(\w*)/g), ([, name, value]) => [name!, value!] as const))
}

/** A driver that is closed when the test ends. */
export function createDriver(program: Program, config: TestDriverConfig = {}) {
  const driver = new TopologyTestDriver(buildTopology(program), { initialWallClockTimeMs: 0, ...config })
  onTestFinished(() => driver.close())
  const output = driver.createOutputTopic('out', TEXT, TEXT)

  /** The output since the last call, each record as `key=value@timestamp`, then its headers in braces. */
  const read = (): string[] =>
    output.readRecordsToList().map(({ key, value, timestamp, headers }) => {
      const headerTexts = headers.toArray().map((header) => `${header.key}=${header.value}`)
      return `${key}=${value}@${timestamp}${headerTexts.length > 0 ? `{${headerTexts}}` : ''}`
    })

  /** Pipes records written as `topic:key=value@timestamp{headers}`, where `_` is null and the topic defaults to `in`. */
  const pipe = (records: string): string[] => {
    for (const record of records.split(' ')) {
      const [, topic = 'in', key, value, time, headers = ''] = /^(?:(\w+):)?(\w*)=([\w,]*)@(\d+)(\{.*\})?$/.exec(
        record,
      )!
      driver.createInputTopic<string | null, string | null>(topic, TEXT as never, TEXT as never).pipeInput({
        key: key === '_' ? null : key!,
        value: value === '_' ? null : value!,
        timestamp: Number(time),
        headers: parseHeaders(headers),
      })
    }
    return read()
  }
  return { driver, pipe, read }
}
