import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, it, onTestFinished } from 'vitest'
import { describeBrowser, openPage } from './browser.ts'
import { createProject, ROOT, runTestFile } from './dev-project.ts'

const MODULE = `
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { FACTOR } from './factor.ts'

export default () => {
  const builder = new StreamsBuilder()
  builder
    .stream('payments', Serdes.string, Serdes.long)
    .mapValues((cents) => {
      if (cents < 0) throw new Error('<b>negative</b>')
      return cents * FACTOR
    })
    .named('scale')
    .groupByKey()
    .reduce('totals', Serdes.long, (a, b) => a + b)
    .toStream()
    .to('totals', Serdes.string, Serdes.long)
  return builder.build()
}
`

function startDev(directory, ...args) {
  const command = [join(ROOT, 'packages/cli/src/bin.ts'), 'dev', ...args]
  const child = spawn(process.execPath, ['--conditions=millrace-source', ...command], { cwd: directory })
  let errorText = ''
  child.stderr.on('data', (chunk) => (errorText += chunk))
  const exited = once(child, 'close').then(([code]) => ({ code, errorText }))
  const stop = () => {
    child.kill('SIGTERM')
    return exited
  }
  onTestFinished(stop)
  const url = once(createInterface(child.stdout), 'line').then(([line]) => /http:\S+/.exec(line)[0])
  return { url, exited, stop }
}

it('rejects a module that does not exist', async () => {
  expect(await startDev(createProject({}), 'missing.ts').exited).toEqual({
    code: 2,
    errorText: expect.stringContaining('missing.ts: there is no such file.'),
  })
})

it('names the line of a syntax error in an imported JavaScript file', async () => {
  const directory = createProject({ 'app.mjs': "import './values.mjs'", 'values.mjs': 'const a = 1\nconst b = ;\n' })
  const [origin, token] = (await startDev(directory, 'app.mjs').url).split('/#/?token=')
  const fetchJson = async (path) =>
    (await fetch(origin + path, { headers: { authorization: `Bearer ${token}` } })).json()
  // This request waits for the load.
  expect((await fetchJson('/api/dev/steps')).error).toContain('app.mjs cannot be loaded')
  expect(await fetchJson('/api/dev/status')).toMatchObject({
    state: 'invalid',
    error: expect.stringContaining('values.mjs:2\nconst b = ;'),
  })
})

describeBrowser('millrace dev', () => {
  it('sends, traces, reloads and exports', { timeout: 600_000 }, async () => {
    const directory = createProject({
      'app.ts': MODULE,
      'factor.ts': 'export const FACTOR = ;',
      'first.jsonl': '{"key": "ann", "value": 5}\n',
    })
    const saveFactor = (factor) => {
      writeFileSync(join(directory, 'factor.tmp'), `export const FACTOR: number = ${factor}`)
      renameSync(join(directory, 'factor.tmp'), join(directory, 'factor.ts'))
    }
    const dev = startDev(directory, 'app.ts', '--input', 'first.jsonl')
    const page = await openPage(await dev.url)
    const waitForText = (text) => page.getByText(text).first().waitFor()
    const findRow = (list, text) => page.getByRole('list', { name: list }).getByRole('link').filter({ hasText: text })
    const sendValue = async (value) => {
      await page.getByLabel('Key', { exact: true }).fill('ann')
      await page.getByLabel('Value').fill(value)
      await page.getByRole('button', { name: 'Send' }).click()
    }
    const loadFile = (text) =>
      page
        .getByLabel('Load a JSON Lines file')
        .setInputFiles({ name: 'more.jsonl', mimeType: 'text/plain', buffer: Buffer.from(text) })

    // A compile error in an imported file, and its fix.
    await page
      .getByRole('alert')
      .getByText(/factor\.ts:1/)
      .waitFor()
    saveFactor(1)
    await findRow('Received', "'ann' 5").waitFor()

    await sendValue('"seven"')
    await waitForText('The value cannot be serialized')
    await sendValue('7')
    await findRow('Received', "'ann' 12").waitFor()
    await loadFile('{"key": "bob", "value": 1}\n\n{"key": "bob", "value": }\n')
    await waitForText('more.jsonl, line 3: The line is not valid JSON')
    await loadFile('\ufeff{"key": "bob", "value": 1}\r\n{"key": "bob", "value": 2}\r\n')
    await findRow('Received', "'bob' 3").waitFor()
    await page.getByRole('button', { name: 'Advance' }).click()
    await findRow('Sent', /#5.*\+1 min/).waitFor()

    // From an output to its input, and on to the record that wrote the store's entry.
    await findRow('Received', "'ann' 12").click()
    await waitForText('#2 sent to payments')
    await page.reload()
    await page.getByText('written by').getByRole('link', { name: '#1' }).first().click()
    await waitForText('#1 sent to payments')
    await page.getByRole('list', { name: 'Trace' }).getByRole('link', { name: 'totals' }).first().click()
    await page.getByRole('table').getByText('bob').first().waitFor()
    await page.getByRole('link', { name: 'Records', exact: true }).click()

    // A failure stops the topology, until its step is removed.
    await sendValue('-1')
    await page.getByRole('link', { name: 'Show the trace of #6' }).click()
    await page
      .getByRole('list', { name: 'Trace' })
      .getByText(/<b>negative<\/b>\s+at .*app\.ts:\d+/)
      .waitFor()
    await page.getByRole('button', { name: 'Remove' }).click()
    await waitForText('Click a record')

    saveFactor(10)
    await findRow('Received', "'ann' 120").waitFor()
    await findRow('Sent', '#5').waitFor()
    expect(await findRow('Sent', '#').count()).toBe(5)

    await page.getByRole('link', { name: 'Export as a test' }).click()
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('link', { name: 'Download' }).click(),
    ])
    await download.saveAs(join(directory, download.suggestedFilename()))
    expect(await page.locator('pre').textContent()).toContain("{ key: 'bob', value: 30, timestamp: ")
    expect(await runTestFile(directory, download.suggestedFilename())).toMatch(/# pass 1\n# fail 0/)
    expect((await dev.stop()).code).toBe(0)
  })
})
