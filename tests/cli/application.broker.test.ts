import { afterAll, beforeAll, expect, it } from 'vitest'
import { brokers, type Child, describeBroker, spawnProgram, topics, uniqueName, waitFor } from '../support/broker.ts'
import { BIN, createTempDirectory, getFixturePath, runCli } from './support.ts'

describeBroker('run, status and reset', () => {
  const { directory, saveFile } = createTempDirectory()
  const app = uniqueName('cli')
  const prefix = uniqueName('words')
  const [topicA, topicB, out] = [`${prefix}-a`, `${prefix}-b`, `${prefix}-out`]
  const [otherApplicationTopic, obsoleteTopic] = [`${app}-eu-counts-changelog`, `${app}-old-changelog`]
  process.env.TOPIC_PREFIX = prefix
  const config = saveFile(
    [
      `application.id=${app}`,
      `bootstrap.servers=${brokers}`,
      `state.dir=${directory}`,
      'application.server=localhost:8080',
      'processing.guarantee=at_least_once',
      'commit.interval.ms=600000',
      'num.stream.threads=2',
      'security.protocol=PLAINTEXT',
      'sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="a" password="hunter2";',
    ].join('\n'),
    'properties',
  )
  const runSubcommand = (name, ...args) => runCli(name, getFixturePath('counter.ts'), '--config', config, ...args)
  const getStatus = async () => JSON.parse((await runSubcommand('status', '--format', 'json')).out)
  const getCommittedOffsets = async () =>
    (await getStatus()).tasks.slice(0, 2).map(({ inputs }) => inputs.map((input) => input.committed))
  const readCounts = async (total) => (await topics.readUntil(out, total)).map(({ value }) => String(value))
  const children: Child[] = []
  const startApplication = () => {
    children.push(spawnProgram(BIN, ['run', getFixturePath('counter.ts'), '--config', config]))
    return children.at(-1)
  }

  beforeAll(async () => {
    await Promise.all([
      topics.create(topicA, 2),
      ...[topicB, out, otherApplicationTopic, obsoleteTopic].map((name) => topics.create(name, 1)),
    ])
    await topics.produce(
      topicA,
      [1000, 2000, 3000].map((timestamp) => ({ key: 'k', value: 'v', partition: 1, timestamp })),
    )
  })
  afterAll(() => Promise.all(children.map((child) => child.kill())))

  it('shows the lag of an application that has never run', async () => {
    expect(await getStatus()).toMatchObject({
      state: 'stopped',
      lag: 3,
      missingTopics: [`${app}-moved-repartition`],
      tasks: [
        { id: '0_0', owner: null, inputs: [{ topic: topicA }, { topic: topicB }] },
        { id: '0_1', owner: null, inputs: [{ topic: topicA, committed: null, end: 3, lag: 3 }] },
      ],
    })
  })

  it('shows the owners while it runs, rejects a reset, and commits on SIGINT', async () => {
    const child = startApplication()
    expect(await readCounts(3)).toEqual(['1', '2', '3'])
    const { instances, tasks } = await waitFor('a stable group', async () => {
      const currentStatus = await getStatus()
      return currentStatus.state === 'stable' && currentStatus
    })
    expect(instances).toMatchObject([{ clientId: app, applicationServer: 'localhost:8080', topology: 'same' }])
    expect(tasks.map(({ id, owner }) => [id, owner])).toEqual(
      ['0_0', '0_1', '1_0', '1_1'].map((id) => [id, instances[0].memberId]),
    )
    expect((await runSubcommand('status')).out).toMatch(new RegExp(`^0_1 +#1 +${topicA} +\\S+ +3 `, 'm'))
    expect(await runSubcommand('reset', '--execute')).toMatchObject({
      code: 1,
      err: expect.stringContaining('still has members'),
    })

    expect(await child.kill('SIGINT')).toBe(0)
    expect(await getStatus()).toMatchObject({ state: 'stopped', lag: 0 })
    expect(child.stderr()).toContain('num.stream.threads has no counterpart')
    expect(child.lines.join() + child.stderr()).not.toContain('hunter2')
  })

  it('only shows its plan without --execute', async () => {
    const before = await getStatus()
    const { code, out: plan } = await runSubcommand('reset')
    expect(code).toBe(0)
    expect(plan).toMatch(new RegExp(`${topicA} +1 +3 +0\n`))
    const [, deletedTopics, keptTopics] = plan.split(/Delete|Leave alone/).map((part) => part.match(/(?<= {2})cli\S+/g))
    expect(deletedTopics.map((topic) => topic.slice(app.length).replace(/[0-9a-f]{12}/, 'hash')).sort()).toEqual([
      '-counts-changelog',
      '-hash-lead',
      '-millrace-metadata',
      '-moved-repartition',
    ])
    expect(keptTopics).toEqual([otherApplicationTopic, obsoleteTopic])
    expect(await runSubcommand('reset', '--execute', '--also-delete', out)).toMatchObject({ code: 2 })
    expect(await getStatus()).toEqual(before)
  })

  it("moves the offsets, and deletes no other application's topic", async () => {
    expect(await runSubcommand('reset', '--execute', '--to', 'earliest', '--also-delete', obsoleteTopic)).toMatchObject(
      {
        code: 0,
      },
    )
    expect(await getCommittedOffsets()).toEqual([[0, 0], [0]])
    await waitFor('the topics to be gone', async () =>
      (await runSubcommand('reset')).out.includes('No internal topic exists'),
    )
    const { out: plan } = await runSubcommand('reset', '--execute', '--to', 'latest')
    expect([plan.includes(otherApplicationTopic), plan.includes(obsoleteTopic)]).toEqual([true, false])
    expect(await getCommittedOffsets()).toEqual([[0, 0], [3]])
    await runSubcommand('reset', '--execute', '--to', '1970-01-01T01:00:01.5+01:00')
    expect(await getCommittedOffsets()).toEqual([[0, 0], [1]])
  })

  it('starts with empty state after a reset despite old store files, and commits on SIGTERM', async () => {
    const child = startApplication()
    expect(await readCounts(5)).toEqual(['1', '2', '3', '1', '2'])
    expect(await child.kill('SIGTERM')).toBe(0)
    expect(await getStatus()).toMatchObject({ state: 'stopped', lag: 0 })
  })

  it('exits with 1 when the application fails', async () => {
    await topics.produce(topicB, [{ key: 'k', value: 'poison' }])
    const child = startApplication()
    expect(await child.exited).toBe(1)
    expect(child.stderr()).toMatch(/^millrace: A processor failed: .*node count/m)
  })
})
