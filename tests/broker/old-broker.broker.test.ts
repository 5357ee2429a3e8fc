import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { openPorts, silentLogger } from 'millrace/spi'
import { describe, expect } from 'vitest'
import { createTempDirectory, runCli } from '../cli/support.ts'
import { OldBroker } from '../support/old-broker.ts'
import { TestTopics } from '../support/topics.ts'
import { waitFor } from '../support/wait.ts'
import { appTest } from './application.ts'

const hasJava = spawnSync('java', ['-version']).status === 0
const { saveFile: save } = createTempDirectory()

describe.skipIf(!hasJava)('Kafka 2.8', () => {
  appTest(
    'without topic ids, a reset discards the files of every host; with them, state is preserved',
    { timeout: 600_000 },
    async ({ app }) => {
      const broker = new OldBroker()
      app.closeAfterTest({ close: () => broker.stop() })
      await broker.run('2.7')
      const topics = new TestTopics(broker.address)
      for (const topic of [app.input, app.output]) await topics.create(topic)
      const getChangelogId = async () => {
        const ports = await openPorts({ bootstrapServers: broker.address })
        const admin = await ports.admin({ clientId: 'test', logger: silentLogger, requestTimeoutMs: 60_000 })
        return (await admin.describeTopics([app.changelog]).finally(() => admin.close())).get(app.changelog)?.id
      }
      let writtenCount = 0

      /** Runs an instance in the state directory of `host`. Returns the counts of `keys` and the restore offset. */
      async function runInstance(host, keys, processingGuarantee = 'at_least_once') {
        const stateDir = join(app.stateDir, host)
        const { streams } = app.create({ bootstrapServers: broker.address, stateDir, processingGuarantee })
        let restoredFrom = 0
        streams.setGlobalStateRestoreListener({
          onRestoreStart({ startOffset }) {
            restoredFrom = startOffset
          },
        })
        await streams.start()
        await topics.produce(
          app.input,
          keys.map((key) => ({ key, value: key })),
        )
        writtenCount += keys.length
        const output = await Promise.race([topics.readUntil(app.output, writtenCount), streams.closed])
        expect(await streams.close({ leaveGroup: true })).toBe(true)
        return { counts: output.slice(-keys.length).map(({ value }) => String(value)), restoredFrom }
      }

      expect((await runInstance('a', ['k', 'k'])).counts).toEqual(['k:1', 'k:2'])
      expect(await getChangelogId()).toMatch(/^A+=*$/)

      const counting = JSON.stringify(new URL('counting.ts', import.meta.url).href)
      const module = save(
        `import { buildCountingTopology } from ${counting}\nexport default buildCountingTopology(['${app.input}'], '${app.output}')`,
        'mjs',
      )
      const cluster = ['--application-id', app.id, '--bootstrap-servers', broker.address]
      expect(await runCli('reset', module, ...cluster, '--to', 'latest', '--execute')).toMatchObject({
        code: 0,
        err: '',
      })
      // Another host fills the new changelog beyond the offset in the old file.
      await runInstance('b', ['x', 'y', 'z'], 'exactly_once_v2')
      expect(await runInstance('a', ['k'])).toEqual({ counts: ['k:1'], restoredFrom: 0 })
      const { counts, restoredFrom } = await runInstance('b', ['k'], 'exactly_once_v2')
      expect([counts, restoredFrom > 0]).toEqual([['k:2'], true])

      await broker.run('2.8')
      await waitFor('topic ids', async () => /[^A=]/.test((await getChangelogId()) ?? ''))
      expect((await runInstance('a', ['k', 'x'], 'exactly_once_v2')).counts).toEqual(['k:3', 'x:2'])
    },
  )
})
