import { Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { describe, expect, it } from 'vitest'
import { createTempDirectory, getFixturePath, runCli } from './support.ts'

const { saveFile } = createTempDirectory()
const createNoOpProcessor = () => ({ process() {} })
const createKeyValueStore = (value = Serdes.long, key = Serdes.string, name = 'totals') =>
  Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(name), key, value)
const createWindowStore = (retentionMs, sizeMs, duplicates = false) =>
  Stores.windowStoreBuilder(
    Stores.persistentWindowStore('totals', retentionMs, sizeMs, duplicates),
    Serdes.string,
    Serdes.long,
  )
const createRecordSchema = (...fields) => ({ type: 'record', name: 'Total', fields })
const createAvroSerde = (...fields) => Serdes.avro(createRecordSchema(...fields))
const createRegistrySerde = (...fields) => ({
  ...Serdes.string,
  describe: () => ({ name: 'registry-avro', schema: createRecordSchema(...fields) }),
})
const [int, long, note] = [
  { name: 'n', type: 'int' },
  { name: 'n', type: 'long' },
  { name: 'note', type: 'string' },
]
const optional = { ...note, default: '' }
const createTimestampField = (unit) => ({ name: 'at', type: { type: 'long', logicalType: `timestamp-${unit}` } })
const opaque = { serialize: Serdes.long.serialize, deserialize: Serdes.long.deserialize }

function buildDescription({
  store = createKeyValueStore(),
  topic = 'payments',
  move = {},
  merged = false,
  first = false,
  id = 'app',
  sum = 'sum',
} = {}) {
  const topology: Topology = new Topology()
  if (first) topology.addSource('audit', 'audits')
  topology.addSource('in', topic)
  if (move)
    topology.addRepartition({
      name: 'moved',
      parents: ['in'],
      keySerde: Serdes.string,
      valueSerde: Serdes.long,
      ...move,
    })
  if (!first) topology.addSource('audit', 'audits')
  topology.addProcessor(sum, createNoOpProcessor, move ? 'moved' : 'in', ...(merged ? ['audit'] : []))
  if (store) topology.addStateStore(store, sum)
  return topology.describe({ applicationId: id })
}

const saveJson = (options?) => saveFile(JSON.stringify(buildDescription(options), null, 2), 'json')
const saveText = (options?) => saveFile(String(buildDescription(options)))
const runDiff = async (before, after) => JSON.parse((await runCli('diff', before, after, '--format', 'json')).out)

it('finds nothing between equal topologies', async () => {
  expect(await runDiff(saveJson(), saveJson())).toEqual({ verdict: 'safe', findings: [] })
})

it.each([
  ['loses-state', 'is renamed to "sums"', {}, { store: createKeyValueStore(Serdes.long, Serdes.string, 'sums') }],
  ['loses-state', '"totals" is removed', {}, { store: null }],
  ['loses-state', 'changes in kind', {}, { store: createWindowStore(100, 10) }],
  [
    'loses-state',
    'window size from 10 ms to 20 ms',
    { store: createWindowStore(100, 10) },
    { store: createWindowStore(100, 20) },
  ],
  [
    'loses-state',
    'retention from 100 ms to 50 ms',
    { store: createWindowStore(100, 10) },
    { store: createWindowStore(50, 10) },
  ],
  [
    'loses-state',
    'starts retaining duplicates',
    { store: createWindowStore(100, 10) },
    { store: createWindowStore(100, 10, true) },
  ],
  [
    'loses-state',
    'time to live from none',
    {},
    { store: createKeyValueStore().withTtl({ ttlMs: 5, type: 'stream_time' }) },
  ],
  ['safe', 'gains the index "sign"', {}, { store: createKeyValueStore().withIndex('sign', Math.sign) }],
  ['safe', 'drops the index "sign"', { store: createKeyValueStore().withIndex('sign', Math.sign) }, {}],
  [
    'safe',
    'changes the index "sign"',
    { store: createKeyValueStore().withIndex('sign', Math.sign) },
    { store: createKeyValueStore().withIndex('sign', Math.sign, { version: 2 }) },
  ],
  ['loses-state', 'from "long" to "double"', {}, { store: createKeyValueStore(Serdes.double) }],
  ['loses-state', 'logging turned off', {}, { store: createKeyValueStore().withLoggingDisabled() }],
  ['loses-state', 'logging turned on', { store: createKeyValueStore().withLoggingDisabled() }, {}],
  [
    'loses-state',
    'cannot read the old one',
    { store: createKeyValueStore(createAvroSerde(long)) },
    { store: createKeyValueStore(createAvroSerde(int)) },
  ],
  [
    'loses-state',
    'cannot read the old one',
    { store: createKeyValueStore(createRegistrySerde(int)) },
    { store: createKeyValueStore(createRegistrySerde(int, note)) },
  ],
  [
    'loses-state',
    'their bytes differ',
    { store: createKeyValueStore(createAvroSerde(int)) },
    { store: createKeyValueStore(createAvroSerde(int, optional)) },
  ],
  [
    'loses-state',
    'their bytes differ',
    { store: createKeyValueStore(createAvroSerde(int, note)) },
    { store: createKeyValueStore(createAvroSerde(note, int)) },
  ],
  [
    'loses-state',
    'logical type',
    { store: createKeyValueStore(createAvroSerde(createTimestampField('millis'))) },
    { store: createKeyValueStore(createAvroSerde(createTimestampField('micros'))) },
  ],
  [
    'loses-state',
    'no old key',
    { store: createKeyValueStore(Serdes.long, createRegistrySerde(int)) },
    { store: createKeyValueStore(Serdes.long, createRegistrySerde(long)) },
  ],
  ['loses-state', '"moved-repartition" is renamed to "other"', {}, { move: { topicName: 'other' } }],
  ['loses-state', '"moved-repartition" is removed', {}, { move: null }],
  ['loses-state', 'value serde of repartition topic', {}, { move: { valueSerde: Serdes.string } }],
  ['loses-state', 'count from 2 to 4', { move: { partitionCount: 2 } }, { move: { partitionCount: 4 } }],
  ['loses-state', 'application id changes', {}, { id: 'app2' }],
  [
    'unknown',
    'does not describe itself',
    { store: createKeyValueStore(opaque) },
    { store: createKeyValueStore(opaque) },
  ],
  [
    'unknown',
    'not described on one side',
    {},
    { store: Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('totals')) },
  ],
  ['unknown', 'from automatic to 4', {}, { move: { partitionCount: 4 } }],
  ['unknown', 'fed from "refunds" instead of "payments"', { move: null }, { move: null, topic: 'refunds' }],
  ['waits', 'Sub-topologies 1 and 2 are merged', {}, { merged: true }],
  ['waits', 'is split into 1 and 2', { merged: true }, {}],
  ['waits', 'now reads "refunds"', {}, { topic: 'refunds' }],
  ['safe', '"totals" is added', { store: null }, {}],
  ['safe', 'numbered differently', {}, { first: true }],
  ['safe', 'Nodes added: "total"', {}, { sum: 'total' }],
  [
    'safe',
    'retention from 50 ms to 100 ms',
    { store: createWindowStore(50, 10) },
    { store: createWindowStore(100, 10) },
  ],
  [
    'safe',
    'reads the old bytes as they are',
    { store: createKeyValueStore(createAvroSerde(int)) },
    { store: createKeyValueStore(createAvroSerde(long)) },
  ],
  [
    'safe',
    'can read the old one',
    { store: createKeyValueStore(createRegistrySerde(int)) },
    { store: createKeyValueStore(createRegistrySerde(int, optional)) },
  ],
])('%s: %s', async (verdict, expectedText, before, after) => {
  const upgrade = await runDiff(saveJson(before), saveJson(after))
  expect(upgrade.findings.map(({ change, effect }) => `${change} ${effect}`).join('\n')).toContain(expectedText)
  expect(upgrade.verdict).toBe(verdict)
  // Instances wait for each other if their fingerprints differ by more than a store that only one has.
  const getFingerprint = (options) => buildDescription({ ...options, store: null }).fingerprint
  const hasWaitFinding = upgrade.findings.some((finding) => finding.verdict === 'waits')
  expect(hasWaitFinding).toBe(getFingerprint(before) !== getFingerprint(after))
})

it.each([
  [{}, { numStandbyReplicas: 0 }, 'waits', /now set.*app-placement-status and app-placement-seat-\*/],
  [{ numStandbyReplicas: 1 }, {}, 'waits', /no longer set/],
  [{}, { assignmentUnit: 'task' }, 'waits', /assignmentUnit changes to task/],
  [{ numStandbyReplicas: 1 }, { numStandbyReplicas: 2, assignmentUnit: 'task' }, 'safe', /^$/],
])('from %o to %o is %s', async (before, after, verdict, expectedText) => {
  const topology = new Topology().addSource('a', 'a').addSource('b', 'b')
  const saveDescription = (config) =>
    saveFile(JSON.stringify(topology.describe({ applicationId: 'app', ...config })), 'json')
  const upgrade = await runDiff(saveDescription(before), saveDescription(after))
  expect(upgrade.verdict).toBe(verdict)
  expect(upgrade.findings.map(({ change, effect }) => `${change} ${effect}`).join()).toMatch(expectedText)
})

it('waits for a store that moves to another sub-topology', async () => {
  const saveDescription = (parent) => {
    const topology = new Topology()
      .addSource('a', 'a')
      .addSource('b', 'b')
      .addProcessor('sum', createNoOpProcessor, parent)
    return saveFile(JSON.stringify(topology.addStateStore(createKeyValueStore(), 'sum').describe()), 'json')
  }
  expect((await runDiff(saveDescription('a'), saveDescription('b'))).findings).toContainEqual(
    expect.objectContaining({ verdict: 'waits', change: 'Stores move to another sub-topology: "totals".' }),
  )
})

describe("with Java's text on a side", () => {
  it('reports unknown for stores and topics with unchanged names', async () => {
    for (const paths of [
      [saveText(), saveText()],
      [saveText(), saveJson()],
      [saveJson(), saveText()],
    ]) {
      expect((await runDiff(...paths)).findings).toMatchObject([
        { verdict: 'unknown', change: 'Store "totals" keeps its name.' },
        { verdict: 'unknown', change: 'Repartition topic "moved-repartition" keeps its name.' },
      ])
    }
  })

  it("detects that an added filter renumbers the generated names of Java's DSL", async () => {
    const { findings } = await runDiff(getFixturePath('java-dsl.txt'), getFixturePath('java-dsl-with-filter.txt'))
    const stateLosses = findings.filter(({ verdict }) => verdict === 'loses-state').map(({ change }) => change)
    expect(stateLosses.filter((change) => /^Store .* is renamed/.test(change))).toHaveLength(4)
    expect(stateLosses.filter((change) => /^Repartition topic .* is renamed/.test(change))).toHaveLength(3)
  })

  it('detects structural changes', async () => {
    const { findings } = await runDiff(saveText(), saveText({ store: null, move: { topicName: 'other-repartition' } }))
    expect(findings.slice(0, 2)).toMatchObject([
      { verdict: 'loses-state', change: 'Store "totals" is removed.' },
      { verdict: 'loses-state', change: 'Repartition topic "moved-repartition" is renamed to "other-repartition".' },
    ])
  })
})

it('exits with 1 at or above the --fail-on threshold', async () => {
  const paths = [
    saveJson(),
    saveJson({ sum: 'total' }),
    saveJson({ merged: true }),
    saveText(),
    saveJson({ store: null }),
  ]
  const getExitCodes = (...thresholdArgs) =>
    Promise.all(paths.map(async (path) => (await runCli('diff', paths[0], path, ...thresholdArgs)).code))
  expect(await getExitCodes()).toEqual([0, 0, 0, 0, 1])
  expect(await getExitCodes('--fail-on', 'unknown')).toEqual([0, 0, 0, 1, 1])
  expect(await getExitCodes('--fail-on', 'waits')).toEqual([0, 0, 1, 1, 1])
  expect(await getExitCodes('--fail-on', 'any')).toEqual([0, 1, 1, 1, 1])
  expect(await getExitCodes('--fail-on', 'never')).toEqual([0, 0, 0, 0, 0])
})
