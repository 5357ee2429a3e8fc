import { expect, onTestFinished, test } from 'vitest'
import { BIN, createTempDirectory } from '../cli/support.ts'
import { brokers, describeBroker, spawnProgram, topics, uniqueName, waitFor } from '../support/broker.ts'
import { findFreePort } from '../support/port.ts'
import { describeBrowser, openPage, readTable } from './browser.ts'
import { createPayment } from './fixture.ts'

const MODULE = 'tests/console/fixtures/payments.ts'
const { directory, saveFile } = createTempDirectory()

describeBroker('on the broker', () =>
  describeBrowser('in Chromium', () => {
    test('millrace ui shows an instance of millrace run, and then the stopped application', async () => {
      const prefix = `${uniqueName('ui')}-`
      await Promise.all(['payments', 'alerts', 'revenue', 'dead-letters'].map((name) => topics.create(prefix + name)))
      await topics.produce(`${prefix}payments`, [createPayment('secret-key', 700), createPayment('bob', -1)])
      const port = await findFreePort()
      const config = { bootstrapServers: brokers, stateDir: directory, applicationServer: `127.0.0.1:${port}` }
      const args = [MODULE, '--config', saveFile(JSON.stringify(config), 'json')]
      const env = { TOPIC_PREFIX: prefix, MILLRACE_DIAGNOSTICS_TOKEN: 'test-token' }
      const [instance, ui] = [
        spawnProgram(BIN, ['run', ...args, '--port', `${port}`], env),
        spawnProgram(BIN, ['ui', ...args], env),
      ]
      onTestFinished(() => Promise.all([instance.kill(), ui.kill()]))

      const page = await openPage(/http:\S+/.exec(await ui.waitForLine(/http:/))[0])
      const openScreen = (name) => page.getByRole('link', { name, exact: true }).click()
      await page
        .getByTitle('update-balance (processor)')
        .getByText(/\d failed/)
        .waitFor()
      await openScreen('Hot keys')
      // Samples expire, so records are sent until the page shows the key.
      await waitFor('the hot key', async () => {
        await topics.produce(`${prefix}payments`, [createPayment('secret-key', 0)])
        return page.getByRole('link', { name: 'secret-key' }).count()
      })
      await page.getByRole('link', { name: 'secret-key' }).click()
      expect((await readTable(page, 'Records'))[0]).toMatchObject({
        Key: 'secret-key',
        Value: expect.stringContaining('"cents":0'),
      })
      await openScreen('Tasks')
      await page.getByRole('row', { name: new RegExp(`0_0 running 127.0.0.1:${port} .* 0 caught up`) }).waitFor()

      const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()
      expect(metrics).toMatch(/^millrace_processing_time_total\{task="0_0",node="score-risk"\} /m)
      expect(metrics).not.toContain('secret-key')
      expect((await fetch(`http://127.0.0.1:${port}/millrace/diagnostics`)).status).toBe(403)

      await topics.readUntil(`${prefix}dead-letters`, 1)
      await topics.readUntil(`${prefix}ledger-balances-changelog`, 1)
      expect(await instance.kill('SIGTERM')).toBe(0)
      await page.getByText('No instance is running').waitFor()
      await openScreen('Dead letters')
      expect(await readTable(page, 'Dead letters')).toMatchObject([
        { Key: 'bob', Node: 'update-balance', Replay: 'ready' },
      ])
      await openScreen('Stores')
      await openScreen('balances')
      expect(await readTable(page, 'Entries')).toMatchObject([
        { Key: 'secret-key', Value: expect.stringContaining('"cents":700') },
      ])
      expect(await ui.kill('SIGTERM')).toBe(0)
    })
  }),
)
