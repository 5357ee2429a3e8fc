import { once } from 'node:events'
import { createServer } from 'node:net'
import { KafkaStreams, partitionForKey } from 'millrace'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { brokers, describeBroker, topics, uniqueName, waitFor } from '../support/broker.ts'
import { behaviour, config, topology } from './fixtures/bank.ts'
import { createTempDirectory, getFixturePath, runCli } from './support.ts'

describeBroker('the inspection commands', () => {
  const app = uniqueName('bank')
  process.env.BANK = app
  const [input, output, rates, repartition] = ['in', 'out', 'rates', 'byKey-repartition'].map(
    (name) => `${app}-${name}`,
  )
  const { directory, saveFile } = createTempDirectory()
  const MODULE = getFixturePath('bank.ts')
  const runSubcommand = (name, ...args) => runCli(...name.split(' '), MODULE, ...args, '--bootstrap-servers', brokers)
  const runJsonCommand = async (name, ...args) => {
    const { code, out, err } = await runSubcommand(name, ...args, '--format', 'json')
    expect(code, err).toBe(0)
    return JSON.parse(out)
  }
  const producePayment = (key, value, timestamp) =>
    topics.produce(input, [
      { key, value: typeof value === 'string' ? value : `{"cents":${value}}`, timestamp, partition: 0 },
    ])
  const getTotal = (key) => runJsonCommand('store get', 'totals', key).then(([{ value }]) => value)
  const waitForOutputs = (count) => topics.readUntil(output, count)
  const CONTROL_CHARACTER_KEY = 'e\u001b[2J\u009b\u202e'
  let streams: KafkaStreams

  async function startApplication() {
    streams = new KafkaStreams(topology(), { ...config(), bootstrapServers: brokers, stateDir: directory })
    streams.setUncaughtExceptionHandler(() => 'restart_task')
    await streams.start()
  }

  beforeAll(async () => {
    await Promise.all([
      topics.create(input, 2),
      topics.create(rates, 1, { 'cleanup.policy': 'compact' }),
      ...[output, `${app}-dead`].map((name) => topics.create(name)),
    ])
    await topics.produce(rates, [{ key: 'EUR', value: '1.1' }])
    await producePayment('ann', 5, 1000)
    await producePayment('bob', '{"cen', 2000)
    await startApplication()
    await waitForOutputs(1)
    await producePayment('ann', -1, 3000)
    await producePayment(CONTROL_CHARACTER_KEY, 1, 4000)
    await producePayment('ann', 7, 9000)
    await waitForOutputs(3)
  })
  afterAll(() => streams.close())

  describe('peek', () => {
    const peekOffsets = async (...args) => (await runJsonCommand('peek', input, ...args)).map(({ offset }) => offset)

    it('filters by offset, key, time and count', async () => {
      expect(await runJsonCommand('peek', input, '--partition', '0', '--offset', '0')).toEqual([
        { partition: 0, offset: 0, timestamp: 1000, key: 'ann', value: { cents: 5 }, headers: [] },
      ])
      expect(await peekOffsets()).toEqual([0, 1, 2, 3, 4])
      expect(await peekOffsets('--partition', '0', '--offset', '1', '--limit', '2')).toEqual([1, 2])
      expect(await peekOffsets('--key', 'bob', '--last', '1')).toEqual([1])
      expect(await peekOffsets('--from', '1970-01-01T00:00:02Z', '--until', '1970-01-01T00:00:04Z')).toEqual([1, 2])
    })

    it('decodes outputs and internal topics, past the markers of transactions', async () => {
      expect(await runJsonCommand('peek', output, '--key', 'ann', '--last', '2')).toMatchObject([
        { value: 5 },
        { value: 12 },
      ])
      expect(await runJsonCommand('peek', repartition, '--key', 'ann', '--last', '1')).toMatchObject([
        { value: { cents: 7 } },
      ])
      expect(await runJsonCommand('peek', `${app}-recent-changelog`, '--key', '7')).toMatchObject([
        { key: 7, value: 'ann', window: { start: 9000, end: 10_000 } },
      ])
    })

    it("shows an unreadable record's bytes and the cause, and escapes control characters", async () => {
      const [{ out: text }, { out: data }] = [
        await runSubcommand('peek', input),
        await runSubcommand('peek', input, '--format', 'json'),
      ]
      expect(text).toMatch(/bob +0x7b2263656e \(unreadable: .*not valid JSON/)
      expect(text).toContain('e\\u001b[2J\\u009b\\u202e')
      expect((text + data).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u)
      expect(JSON.parse(data)[3].key).toBe(CONTROL_CHARACTER_KEY)
    })

    it('prints new records with --follow', async () => {
      const followResult = runSubcommand('peek', rates, '--offset', '0', '--follow', '--limit', '2', '--format', 'json')
      await topics.produce(rates, [{ key: 'USD', value: '1' }])
      expect(
        (await followResult).out
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line).key),
      ).toEqual(['EUR', 'USD'])
    })
  })

  describe('store', () => {
    it("gets a key's entry and history from its partition", async () => {
      const partition = partitionForKey(Buffer.from('ann'), 2)
      expect(await runJsonCommand('store get', 'totals', 'ann')).toMatchObject([{ partition, key: 'ann', value: 12 }])
      expect(await runJsonCommand('store get', 'totals', 'ann', '--history')).toMatchObject([
        { value: 5 },
        { value: 12 },
      ])
      expect(await runSubcommand('store get', 'totals', 'ann', '--partition', `${1 - partition}`)).toMatchObject({
        code: 1,
      })
      expect(await runJsonCommand('store get', 'rates', 'EUR')).toMatchObject([{ value: '1.1' }])
    })

    it('scans without expired windows, and counts', async () => {
      const partition = `${partitionForKey(Buffer.from('ann'), 2)}`
      expect(await runJsonCommand('store scan', 'recent', '--partition', partition)).toMatchObject([
        { key: 7, window: { start: 9000 } },
      ])
      expect(await runJsonCommand('store get', 'recent', '7', '--partition', partition)).toHaveLength(1)
      expect((await runJsonCommand('store scan', 'totals')).map(({ value }) => value).sort()).toEqual([1, 12])
      const stats = await runJsonCommand('store stats', 'totals')
      expect(stats.reduce((sum, { entries }) => sum + entries, 0)).toBe(2)
      expect(Math.max(...stats.map(({ largest }) => largest?.bytes ?? 0))).toBe(
        Buffer.byteLength(CONTROL_CHARACTER_KEY) + 8,
      )
    })
  })

  it('lists dead letters, and replays the chosen one once, into an internal topic', async () => {
    expect(await runJsonCommand('dlq list')).toMatchObject([
      { state: 'ready', node: 'in', origin: { topic: input, partition: 0, offset: 1 }, valueBytes: '7b2263656e' },
      {
        state: 'ready',
        node: 'sum',
        origin: { topic: repartition },
        value: { cents: -1 },
        error: 'Error: negative',
        headers: [],
      },
    ])
    behaviour.rejectsNegative = false
    const runReplay = (...args) => runJsonCommand('dlq replay', '--node', 'sum', ...args)
    expect(await runReplay()).toMatchObject([{ state: 'to be sent' }])
    const [{ id, state }] = await runReplay('--execute')
    expect(state).toBe('sent')
    await waitForOutputs(4)
    expect(await runJsonCommand('dlq replay', '--id', id, '--execute')).toMatchObject([{ state: 'replayed' }])
    await producePayment('ann', 100, 9500)
    await waitForOutputs(5)
    expect(await getTotal('ann')).toBe(111)
  })

  it('skips a record while other tasks run, and preserves adjacent records and stream time', async () => {
    await topics.produce(
      input,
      [1, 666, 2].map((cents) => ({ key: 'ann', value: `{"cents":${cents}}`, timestamp: 20, partition: 0 })),
    )
    const [{ id, record }] = await waitFor('the task to fail', () => streams.health().failingTasks)
    const recordLocation = [record.topic, `${record.partition}`, `${record.offset}`]
    expect(await runJsonCommand('skip', ...recordLocation)).toMatchObject({ value: { cents: 666 }, executed: false })
    expect(streams.health().failingTasks).toHaveLength(1)
    await runJsonCommand('skip', ...recordLocation, '--execute')
    await waitForOutputs(7)
    expect(await getTotal('ann')).toBe(114)
    const task = streams.metrics().tasks.find((candidate) => candidate.id === id)
    expect([task.streamTimeMs, task.nodes.some(({ dropped }) => dropped.skipped > 0)]).toEqual([9500, true])
    expect(await runSubcommand('skip', ...recordLocation)).toMatchObject({
      code: 2,
      err: expect.stringContaining('already past'),
    })
  })

  it('prints periodic samples with status --watch', async () => {
    const { out } = await runSubcommand('status', '--watch', '--interval', '1', '--count', '2', '--format', 'json')
    const samples = out
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).tasks[0])
    expect(samples).toMatchObject([
      { id: '0_0', rate: null },
      { rate: 0, lag: 0, catchUpSeconds: 0 },
    ])
    expect((await runSubcommand('status', '--watch', '--count', '1')).out).toMatch(
      /TASK +LAG +RATE\/S +CATCHES UP IN\n0_0 +0 /,
    )
  })

  it.each([
    [['peek', `${input}x`], 2, `Did you mean ${input}?`],
    [['peek', 'totals-changelog'], 2, `Did you mean ${app}-totals-changelog?`],
    [['peek', input, '--offset', '0'], 2, 'needs --partition'],
    [['peek', input, '--partition', '2'], 2, 'partitions 0 to 1'],
    [['peek', input, '--partition', '0', '--offset', '99'], 1, 'no record at offset 99'],
    [['peek', input, '--key', 'nobody'], 1, 'no record with the key'],
    [['store scan', 'total'], 2, 'Did you mean totals?'],
    [['store get', 'totals', 'nobody'], 1, 'has no key "nobody"'],
    [['store get', 'recent', 'seven'], 2, 'is not a valid key of store'],
    [['dlq replay', '--id', '0:99', '--execute'], 1, 'no record at offset 99'],
    [['dlq list', '--id', 'first'], 2, 'must be like 0:12'],
    [['skip', output, '0', '0'], 2, 'No task reads'],
    [['skip', input, '1', '0', '--execute'], 1, 'The log is empty'],
    [['reset', '--topic', input], 2, 'must be like orders=latest'],
  ])('rejects a wrong name or a missing record (%#)', async ([name, ...args], code, text) => {
    expect(await runSubcommand(name, ...args)).toMatchObject({ code, out: '', err: expect.stringContaining(text) })
  })

  it('reports an unreachable cluster', async ({ onTestFinished }) => {
    const disconnectingServer = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1')
    onTestFinished(() => void disconnectingServer.close())
    await once(disconnectingServer, 'listening')
    const settings = saveFile(
      JSON.stringify({ bootstrapServers: `127.0.0.1:${disconnectingServer.address().port}`, requestTimeoutMs: 1000 }),
      'json',
    )
    const commandLines = [
      ['peek', input],
      ['store stats', 'totals'],
      ['dlq list'],
      ['skip', input, '0', '0'],
      ['reset'],
      ['status', '--watch'],
    ]
    for (const [name, ...args] of commandLines) {
      const result = await runCli(...name.split(' '), MODULE, ...args, '--config', settings)
      expect(result).toMatchObject({ code: 1, err: expect.stringContaining('KAFKA_UNAVAILABLE') })
    }
  })

  it('resets one input and keeps the state, or all, with tables from their start', async () => {
    await streams.close()
    const getMovedOffsets = ({ moves }) =>
      moves.filter(({ partition }) => partition === 0).map(({ topic, offset }) => [topic, offset])
    const getStoreOutcomes = ({ stores }) => Object.fromEntries(stores.map(({ name, fate }) => [name, fate]))
    expect(await runSubcommand('reset', '--topic', `${input}x=latest`)).toMatchObject({
      code: 2,
      err: expect.stringContaining('Did you mean'),
    })
    const keepStatePlan = await runJsonCommand(
      'reset',
      '--keep-state',
      '--topic',
      `${input}=1970-01-01T00:00:09.5Z`,
      '--execute',
    )
    expect([getMovedOffsets(keepStatePlan), keepStatePlan.deletions, getStoreOutcomes(keepStatePlan).totals]).toEqual([
      [[input, 5]],
      [],
      'kept',
    ])
    expect(await getTotal('ann')).toBe(114)

    expect(getStoreOutcomes(await runJsonCommand('reset', '--to', '1970-01-01T00:00:09Z')).totals).toBe(
      'rebuilt in part',
    )
    const plan = await runJsonCommand('reset', '--to', 'latest', '--execute')
    expect(getMovedOffsets(plan)).toEqual([
      [input, 9],
      [rates, 0],
    ])
    expect(getStoreOutcomes(plan)).toEqual({ totals: 'stays empty', recent: 'stays empty', rates: 'rebuilt' })
    expect(plan.deletions).toContain(`${app}-skips`)
  })
})
