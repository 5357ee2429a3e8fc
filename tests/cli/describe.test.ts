import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import markup, { names } from './fixtures/markup.mjs'
import { createTempDirectory, getFixturePath, runCli, runCliWithoutAddons } from './support.ts'

const { saveFile } = createTempDirectory()
const decodeCharacter = (_, code) => String.fromCodePoint(Number(code))

describe('as a process without addons', () => {
  it('describes a TypeScript module with stores, redirects its output to stderr, and exits', () => {
    const { code, out, err } = runCliWithoutAddons('describe', getFixturePath('shop.ts'), '--format', 'json')
    expect([code, err]).toEqual([0, 'a module may print while it loads\n'])
    const { stores, internalTopics } = JSON.parse(out)
    expect(stores).toContainEqual(
      expect.objectContaining({ name: 'spend', kind: 'window', keySerde: { name: 'string' } }),
    )
    expect(internalTopics.map(({ name }) => name)).toContain('shop-stock-changelog')
  })

  it('describes a CommonJS module', () => {
    expect(runCliWithoutAddons('describe', getFixturePath('common.cjs')).out).toBe(
      'Topologies:\n   Sub-topology: 0\n    Source: in (topics: [a])\n      --> out\n    Sink: out (topic: z)\n      <-- in\n\n',
    )
  })

  it('describes a CommonJS module in TypeScript', () => {
    expect(runCliWithoutAddons('describe', getFixturePath('typed.cts')).out).toContain('Source: in (topics: [a])')
  })

  it('draws docs/flights.svg as it is committed', () => {
    const { out } = runCliWithoutAddons('describe', 'examples/flights/topology.ts', '--format', 'svg')
    const hint = 'Run: scripts/millrace describe examples/flights/topology.ts --format svg > docs/flights.svg'
    expect(out, hint).toBe(readFileSync(new URL('../../docs/flights.svg', import.meta.url), 'utf8'))
  })
})

describe('names are escaped', () => {
  const renderDiagram = async (format, path = getFixturePath('markup.mjs')) =>
    (await runCli('describe', path, '--format', format)).out

  it('in SVG, and so in the DOT that it is made from', async () => {
    const svg = await renderDiagram('svg')
    expect(svg).toMatch(/^<svg [^>]*xmlns=/)
    const entities = { quot: '"', lt: '<', gt: '>', amp: '&' }
    const texts = [...svg.matchAll(/<text[^>]*>([^<]*)<\/text>/g)].map(([, text]) =>
      text.replace(/&(?:#(\d+)|(\w+));/g, (all, code, name) => (code ? decodeCharacter(all, code) : entities[name])),
    )
    expect(texts).toEqual(expect.arrayContaining([...names, 'a[<"]b']))
    expect(new Set(svg.match(/(?<=<)\w+/g))).toEqual(new Set(['svg', 'g', 'polygon', 'path', 'text']))
  })

  it('in Mermaid', async () => {
    const labels = [...(await renderDiagram('mermaid')).matchAll(/\("(.*)"\):::processor/g)].map(([, label]) => label)
    expect(labels.map((label) => label.replace(/#(\d+);/g, decodeCharacter))).toEqual(names)
    expect(labels.join('').replace(/#\d+;/g, '')).toMatch(/^[a-zA-Z0-9 ,]+$/)
  })

  it("when Java's text is read back", async () => {
    const text = saveFile(String(markup.describe()))
    expect(await runCli('diff', text, getFixturePath('markup.mjs'))).toEqual({ code: 0, out: 'No changes.\n', err: '' })
  })

  it('in Markdown', async () => {
    const other = saveFile('Sub-topology: 0\nSource: a|b <i>@me [x](//y) (topics: a[<"]b)\n--> none')
    const { out } = await runCli('diff', other, getFixturePath('markup.mjs'), '--format', 'markdown')
    expect(out).toContain('| safe | Nodes removed: "a\\|b \\<i\\>@<!---->me \\[x\\](//y)". |')
  })
})

it('rejects an SVG layout of an oversized diagram', async () => {
  const sources = Array.from({ length: 501 }, (_, i) => `Sub-topology: ${i}\nSource: s${i} (topics: [t${i}])\n--> none`)
  const result = await runCli('describe', saveFile(sources.join('\n')), '--format', 'svg')
  expect(result).toMatchObject({ code: 2, err: expect.stringContaining('Use --format dot') })
})

it('draws topics, stores and changelogs', async () => {
  const { out } = await runCli('describe', getFixturePath('counter.ts'), '--format', 'mermaid')
  const labels = new Map([...out.matchAll(/(n\d+)[[(]+"(.*)"/g)].map(([, id, label]) => [id, label.split('<br>')[0]]))
  const arrows = [...out.matchAll(/(n\d+) -\.?-> (n\d+)/g)].map(([, a, b]) => `${labels.get(a)} > ${labels.get(b)}`)
  expect(arrows).toEqual([
    'words-a > in',
    'words-b > in',
    'in > moved',
    'moved > moved-repartition',
    'moved-repartition > moved-repartition-source',
    'moved-repartition-source > count',
    'count > out',
    'out > words-out',
    'count > counts',
    'counts > counts-changelog',
  ])
})

it.each(['describe', 'diff', 'run', 'status', 'reset'])('%s has help', async (command) => {
  expect(await runCli(command, '--help')).toMatchObject({
    code: 0,
    out: expect.stringContaining(`millrace ${command} `),
  })
})

it.each([
  ['Name a command', []],
  ['Did you mean describe?', ['descibe']],
  ['MODULE is missing', ['describe']],
  ['too many arguments', ['describe', 'a.js', 'b.js']],
  ["Unknown option '--fromat'", ['describe', 'a.js', '--fromat', 'svg']],
  ["'--format <value>' argument missing", ['describe', 'a.js', '--format']],
  ['--config must not be empty', ['status', 'a.js', '--config', '']],
  ["'--key=-XYZ'", ['peek', 'a.js', 'in', '--key', '-5']],
  ['--format must be one of', ['describe', 'a.js', '--format=png']],
  ["'--execute' does not take an argument", ['reset', 'a.js', '--execute=false']],
  ['a.js: there is no such file', ['describe', 'a.js']],
  ['this is a directory', ['diff', getFixturePath(''), 'b']],
  ['"nope", a parent of "out", is not added yet', ['describe', getFixturePath('broken.mjs')]],
  ['It exports topolgy', ['describe', getFixturePath('no-topology.mjs')]],
  ['No application id', ['run', getFixturePath('markup.mjs')]],
  ['No brokers', ['status', getFixturePath('markup.mjs'), '--application-id', 'a']],
  ['MISSING_SERDE', ['run', getFixturePath('markup.mjs'), '--application-id', 'a', '--bootstrap-servers', 'unused']],
  ['with its zone', ['reset', 'a.js', '--to', '2025-01-31T08:00:00']],
  ['with its zone', ['reset', 'a.js', '--to', '2025-02-30T08:00:00Z']],
])('invalid usage exits with 2 and no stack trace: %s', async (message, args) => {
  const { code, out, err } = await runCli(...args)
  expect([code, out]).toEqual([2, ''])
  expect(err).toContain(message)
  expect(err).not.toMatch(/^\s+at /m)
})
