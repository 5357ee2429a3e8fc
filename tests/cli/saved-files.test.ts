import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { topology } from './fixtures/counter.ts'
import { createTempDirectory, runCli } from './support.ts'

const { saveFile } = createTempDirectory()
const renderDiagram = (contents) => runCli('describe', saveFile(contents), '--format', 'dot')
const text = String(topology.describe())
const json = JSON.stringify(topology.describe(), null, 2)
const logPrefix = '2025-01-31 08:00:00 INFO [main] App - '
const mapLines = (contents, transform) => contents.split('\n').map(transform).join('\n')

const FILE_TRANSFORMS = {
  CRLF: (contents) => contents.replaceAll('\n', '\r\n'),
  CR: (contents) => contents.replaceAll('\n', '\r'),
  'a byte-order mark': (contents) => `\ufeff${contents}`,
  'UTF-16': (contents) => Buffer.from(`\ufeff${contents}`, 'utf16le'),
  'big-endian UTF-16': (contents) => Buffer.from(`\ufeff${contents}`, 'utf16le').swap16(),
  'no indents': (contents) => mapLines(contents, (line) => line.trim()),
  'tabs and trailing spaces': (contents) => mapLines(contents, (line) => `\t${line}  `),
  'log lines above': (contents) => `{"level":30}\n${logPrefix}Source: starting\n${contents}`,
}

describe.each([
  ['text', text],
  ['JSON', json],
])('%s', (_, contents) => {
  it.each(Object.entries(FILE_TRANSFORMS))('is read with %s', async (_, transform) => {
    expect(await renderDiagram(transform(contents))).toEqual({ ...(await renderDiagram(contents)), code: 0 })
  })
})

it.each([
  ["on a log message's line, with more below", `${logPrefix}${text}${logPrefix}Started\n`],
  ['with a prefix on each line', mapLines(text, (line, i) => `app-1 | 08:00:${10 + i} ${line}`)],
  ['in colour', `\x1b[32m${text}\x1b[0m`],
  ['twice', `${text}${logPrefix}Restarting\n${text}`],
  ['without its heading', text.replace('Topologies:', '')],
  ['from a JSON log', `{"level":30}\n${JSON.stringify({ level: 30, message: `Starting ${text}` })}\n{"level":30}\n`],
  ['from logfmt', `level=info msg=${JSON.stringify(text)} app="a"\n`],
  ["from Docker's log", mapLines(text, (line) => JSON.stringify({ log: `${line}\n` }).replaceAll('>', '\\u003e'))],
  ['with all lines joined', `${logPrefix}${text.replaceAll('\n', ' ')}`],
  [
    'as Kafka 1.0 printed it',
    `${text
      .replace('Topologies:', 'Sub-topologies:')
      .replace(/\n +(-->|<--)/g, ' $1')
      .replace(/ \(topics: \[(.*?)\]\)/g, '(topics: $1)')
      .replace(/ \((stores|topic):/g, '($1:')}Global Stores:\n  none\n`,
  ],
])('text is read %s', async (_, contents) => {
  expect(await renderDiagram(contents)).toEqual({ ...(await renderDiagram(text)), code: 0 })
})

it.each([
  ['KSTREAM-FILTER-0000000001', 'KSTREAM-SINK-0000000002', 0],
  ['valid', 'orders-repartition-sink', 0],
  ['KSTREAM-FILTER-0000000002', 'KSTREAM-SINK-0000000001', 2],
  ['orders-repartition-filter', 'orders-repartition-sink', 2],
])('distinguishes an output with a repartition suffix from truncation: %s, %s', async (filter, sink, code) => {
  const contents = `Topologies:\nSub-topology: 0\nSource: in (topics: [in])\n--> ${filter}
    Processor: ${filter} (stores: [])\n--> ${sink}\n<-- in\nSink: ${sink} (topic: orders-repartition)\n<-- ${filter}\n`
  expect(await renderDiagram(contents)).toMatchObject({
    code,
    err: code === 0 ? '' : expect.stringContaining('truncated'),
  })
})

it('reads every description that Java printed', async () => {
  const lines = readFileSync(new URL('../java/topologies.jsonl', import.meta.url), 'utf8')
    .trim()
    .split('\n')
  const descriptions = lines.map((line) => JSON.parse(line).describe).filter((contents) => contents?.includes('Source'))
  expect(descriptions.length).toBeGreaterThan(50)
  for (const contents of descriptions) {
    const { out, err } = await renderDiagram(contents)
    expect(err).toBe('')
    expect(out.match(/style="filled,rounded", fillcolor="#(d9|db|fd)/g)).toHaveLength(
      contents.match(/(Source|Processor|Sink): /g).length,
    )
  }
})

it.each([
  ['text', text],
  ['JSON', json.replaceAll(/\n {4,}/g, '').slice(0, 400)],
])('reports a line number wherever %s is truncated', async (_, contents) => {
  for (let length = 0; length < contents.trimEnd().length; length++) {
    const truncatedText = contents.slice(0, length)
    expect(await renderDiagram(truncatedText), truncatedText).toMatchObject({
      code: 2,
      err: expect.stringMatching(/, line \d+: /),
    })
  }
})

it.each([
  ['line 5: this line is in a description', text.replace('    Sink: moved', `${logPrefix}hello\n    Sink: moved`)],
  ['line 4: this sub-topology has no node "mover"', text.replace('--> moved', '--> mover')],
  ['line 8: expected sub-topology 1, but found 2', text.replace('Sub-topology: 1', 'Sub-topology: 2')],
  ['line 9: node "in" appears twice', text.replace('Source: moved-repartition-source', 'Source: in')],
  ['line 17: a second, different description', text + text.replace('words-a', 'words-c')],
  ['line 1: there is no line "Topologies:"', 'hello'],
  ['UTF-16 without a byte-order mark', Buffer.from(text, 'utf16le')],
  ['not valid UTF-8 text: it contains an invalid byte sequence', Buffer.from(text.replace('moved', 'é'), 'latin1')],
  ['line 2: this is not valid JSON: it has a no-break space', json.replace('  ', '\u00a0')],
  ['this is not valid JSON', `\`\`\`json\n${json}\n\`\`\`\n`],
  ['contains a no-break space', text.replace('Sub-topology: 1', 'Sub-topology:\u00a01')],
  ['it contains NUL', Buffer.from([0x50, 0x4b, 3, 4, 0, 0])],
  ['has no formatVersion', '{ "name": "app" }'],
  ['formatVersion is not a number', json.replace('"formatVersion": 1', '"formatVersion": "1"')],
  ['format version 2', json.replace('"formatVersion": 1', '"formatVersion": 2')],
  ['subtopologies[0].nodes[0].internal is missing', json.replace('"internal"', '"other"')],
  ['stores[0].persistent must be true or false, not "yes"', json.replace('"persistent": true', '"persistent": "yes"')],
  ['the node "moved" is named but not described', json.replace('"name": "moved"', '"name": "other"')],
  ['line 3: this is not valid JSON', json.replace('"formatVersion": 1,', '"formatVersion": 1')],
  ['nested more than 200 deep', `{"a":${'['.repeat(100_000)}`],
  ['larger than 32 MiB', Buffer.alloc(2 ** 25 + 1, 'a')],
])('rejects a file: %s', async (message, contents) => {
  expect(await renderDiagram(contents)).toMatchObject({ code: 2, out: '', err: expect.stringContaining(message) })
})
