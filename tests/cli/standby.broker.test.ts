import { afterAll, expect, it } from 'vitest'
import { brokers, type Child, describeBroker, spawnProgram, topics, uniqueName, waitFor } from '../support/broker.ts'
import { BIN, createTempDirectory, getFixturePath, runCli } from './support.ts'

describeBroker('an application with standbys', { timeout: 400_000 }, () => {
  const { directory, saveFile } = createTempDirectory()
  const [app, prefix] = [uniqueName('cli'), uniqueName('words')]
  process.env.TOPIC_PREFIX = prefix
  const saveZoneConfig = (zone) =>
    saveFile(
      `application.id=${app}\nbootstrap.servers=${brokers}\nstate.dir=${directory}\nnum.standby.replicas=1\nclient.tag.zone=${zone}`,
      'properties',
    )
  const runSubcommand = (name, ...args) =>
    runCli(name, getFixturePath('counter.ts'), '--config', saveZoneConfig('none'), ...args)
  const children: Child[] = []
  afterAll(() => Promise.all(children.map((child) => child.kill())))

  it('is set up from properties, shows its roles and lags, and is reset whole', async () => {
    await Promise.all(['a', 'b', 'out'].map((name) => topics.create(`${prefix}-${name}`, 2)))
    for (const zone of ['east', 'west']) {
      children.push(spawnProgram(BIN, ['run', getFixturePath('counter.ts'), '--config', saveZoneConfig(zone)]))
    }
    const { instances, tasks } = await waitFor(
      'two warm standbys',
      async () => {
        const { out } = await runSubcommand('status', '--format', 'json')
        // `status` fails while a newly created topic has no leader.
        if (!out) return false
        const status = JSON.parse(out)
        const tasksWithWarmStandby = status.tasks.filter(
          ({ owner, standbys }) => owner && standbys?.[0].warm && standbys[0].lag === 0,
        )
        return tasksWithWarmStandby.length === 2 && status
      },
      300_000,
    )
    expect(instances.map(({ zone, topology }) => `${zone} ${topology}`).sort()).toEqual(['east same', 'west same'])
    expect(tasks.filter(({ owner, standbys }) => standbys?.some(({ instance }) => instance === owner))).toEqual([])
    await waitFor('the table', async () =>
      /^\d_0 +#\d +(east|west) +warm +0/m.test((await runSubcommand('status')).out),
    )

    await Promise.all(children.map((child) => child.kill('SIGINT')))
    const { deletions } = JSON.parse((await runSubcommand('reset', '--format', 'json')).out)
    expect(deletions).toEqual(
      expect.arrayContaining(['seat-0', 'seat-1', 'status'].map((n) => `${app}-placement-${n}`)),
    )
  })
})
