import { Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { InProcessCluster } from 'millrace/testkit'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { waitFor } from '../support/wait.ts'
import { describeBrowser, openPage, readTable } from './browser.ts'
import { createCluster, createPayment, startConsole, startInstance, type TestConsole } from './fixture.ts'
import { buildLargeTopology } from './fixtures/large-topology.ts'
import { buildTopology, createConfig, POISON_CENTS } from './fixtures/payments.ts'

const MARKUP = '<img src=x onerror=alert(1)>?#&=%/'

const createApplication = (cluster) => ({ cluster, topology: buildTopology(), config: createConfig() })
const getVertex = (page, name) => page.getByRole('region', { name: 'Topology graph' }).getByTitle(`${name} (`).first()
const clickLink = (page, name) => page.getByRole('link', { name, exact: true }).first().click()

describeBrowser('a running application', () => {
  const application = createApplication(createCluster(2))
  const { cluster } = application
  const resources = new AsyncDisposableStack()
  let ui: TestConsole

  beforeAll(async () => {
    resources.use(await startInstance(application))
    for (const cents of [100, 200]) {
      cluster.produce('payments', [createPayment(MARKUP, cents)])
      await cluster.waitUntilCaughtUp('ledger', ['payments'])
    }
    cluster.produce('payments', [
      createPayment('bob', -1, MARKUP),
      { key: 'eve', value: '{' },
      { key: 'nil', value: null },
    ])
    await cluster.waitUntilCaughtUp('ledger', ['payments', 'ledger-by-merchant-repartition'])
    ui = resources.use(await startConsole(application))
  })
  afterAll(() => resources.disposeAsync())

  test("shows each node's figures, and follows a node to its dead letter and that to its origin", async () => {
    const page = await openPage(ui.url)
    await getVertex(page, 'read-payments').getByText('2 dropped').waitFor()
    await getVertex(page, 'update-balance').getByText('1 failed').click()
    await page.reload()
    await page.getByRole('complementary').getByText('Received3').waitFor()
    await clickLink(page, 'Show its dead letters')
    const [deadLetter, ...others] = await readTable(page, 'Dead letters')
    expect([deadLetter, others]).toMatchObject([
      { Replay: 'ready', Key: 'bob', Error: `Error: The amount is negative: ${MARKUP}` },
      [],
    ])
    await clickLink(page, deadLetter.Origin)
    await page.locator('pre', { hasText: '"cents": -1' }).waitFor()
    expect(await page.locator('main img').count()).toBe(0)
    expect(page.url()).not.toContain(ui.token)
  })

  test("shows a key's value and history, and undecodable records", async () => {
    const page = await openPage(ui.getUrl('/stores'))
    await clickLink(page, 'balances')
    await clickLink(page, MARKUP)
    await page.reload()
    expect(await readTable(page, 'Value')).toMatchObject([{ Key: MARKUP, Value: '{"cents":300,"payments":2}' }])
    expect((await readTable(page, 'History')).map(({ Value }) => JSON.parse(Value).cents)).toEqual([300, 100])
    expect(await readTable(page, 'Partitions')).toHaveLength(2)
    await page.getByLabel('Key', { exact: true }).fill('nobody')
    await page.keyboard.press('Enter')
    await page.getByText('The store has no such key').waitFor()
    await page.goto(ui.getUrl('/topics?name=payments&key=eve'))
    expect(await readTable(page, 'Records')).toMatchObject([{ Value: 'unreadable 0x7b' }])
  })

  test('works with the keyboard alone, and retains the theme', async () => {
    const page = await openPage(ui.url, { colorScheme: 'dark' })
    const getFocusedText = () =>
      page.evaluate(
        () => document.activeElement.ariaLabel ?? document.activeElement.title + document.activeElement.textContent,
      )
    const activateByKeyboard = async (text) => {
      await waitFor(`the focus on ${text}`, () =>
        page.keyboard.press('Tab').then(async () => (await getFocusedText()).includes(text)),
      )
      await page.keyboard.press('Enter')
    }
    const getBackground = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor)
    const darkBackground = await getBackground()
    await activateByKeyboard('Use the light theme')
    await activateByKeyboard('score-risk')
    await page.getByRole('heading', { name: 'score-risk' }).waitFor()
    await waitFor('the focus in the details', async () => (await getFocusedText()) === 'Close the details')
    await page.keyboard.press('Escape')
    await page.getByRole('searchbox').waitFor()
    await page.reload()
    await page.getByRole('button', { name: 'Use the dark theme' }).waitFor()
    expect(await getBackground()).not.toBe(darkBackground)
  })

  test('asks for the token', async () => {
    const page = await openPage(ui.origin)
    await page.getByRole('heading', { name: 'The console needs its token' }).waitFor()
    await page.goto(ui.url)
    await getVertex(page, 'score-risk').waitFor()
  })
})

describeBrowser('failures and limits', () => {
  test('shows a hot key, a failing record, and what is unreachable', async () => {
    const application = createApplication(createCluster(1))
    const { cluster } = application
    await using instance = await startInstance(application)
    await using resources = new AsyncDisposableStack()
    const ui = resources.use(await startConsole(application))
    const page = await openPage(ui.getUrl('/hot-keys'))
    // Samples expire, so records are sent until the page shows the key.
    await waitFor('the hot key', () => {
      cluster.produce('payments', [createPayment('ann', 1)])
      return page
        .getByRole('listitem')
        .filter({ hasText: /ann\s*100%/ })
        .count()
    })
    await cluster.waitUntilCaughtUp('ledger', ['payments'])

    cluster.produce('payments', [createPayment('ann', POISON_CENTS)])
    await clickLink(page, '1 failing task')
    const position = `payments:0:${cluster.read('payments').length - 1}`
    await page.getByRole('row', { name: new RegExp(`0_0 failing 127.0.0.1:.* ${position}$`) }).waitFor()

    instance.stopServer()
    await page.getByText('Cannot reach 1 of 1 instance').waitFor()
    ui.connection.inject({ at: 'admin.describeGroup', effect: 'retriable', times: Number.POSITIVE_INFINITY })
    await page.getByText('The brokers are unreachable').waitFor()
    await resources.disposeAsync()
    await page.getByText('The millrace command does not respond').waitFor()
  })

  test('pages 500 tasks of a stopped application, and shows loading and empty states', async () => {
    const application = createApplication(createCluster(500))
    application.cluster.produce('payments', [{ ...createPayment('ann', 1), partition: 499 }])
    await using ui = await startConsole(application, { pollIntervalMs: 2000 })
    const page = await openPage(ui.getUrl('/tasks?sort=lag'))
    await page.getByText('No instance is running').waitFor()
    const tasks = await readTable(page, 'Tasks')
    expect([tasks.length, tasks[0]]).toMatchObject([50, { Task: '0_499', State: 'unassigned', Lag: '1' }])
    await clickLink(page, 'Next')
    await page.getByText('51–100 of 500').waitFor()
    ui.connection.isolate()
    await clickLink(page, 'Dead letters')
    await page.getByText('Reading the dead letters…').waitFor()
    ui.connection.heal()
    await page.getByRole('heading', { name: 'No dead letters' }).waitFor()
  })

  test('lays out over 100 nodes at a readable size without overlap, and finds one', async () => {
    await using ui = await startConsole({
      cluster: new InProcessCluster(),
      topology: buildLargeTopology(),
      config: { applicationId: 'large' },
    })
    const page = await openPage(ui.url)
    await page.getByRole('searchbox').fill('count:count-9')
    await page.getByRole('heading', { name: 'Matches' }).waitFor()
    await page.getByRole('complementary').getByRole('link').click()
    await page.waitForFunction(() => {
      const vertex = document.querySelector('.vertex[aria-current=true]')
      const { x = -1, y = -1 } = vertex?.getBoundingClientRect() ?? {}
      return document.elementFromPoint(x + 20, y + 20)?.closest('.vertex') === vertex
    })
    const boxes = await page
      .locator('.vertex')
      .evaluateAll((vertices) => vertices.map((vertex) => vertex.getBoundingClientRect().toJSON()))
    const overlaps = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom
    expect(boxes.length).toBeGreaterThan(120)
    expect(boxes.filter((box) => box.width < 150 || boxes.some((other) => overlaps(box, other)))).toEqual([])
  })

  test("shows markup in a node's name as text", async () => {
    const topology = new Topology().addSource({
      name: MARKUP,
      topics: /in-.*/,
      keyDeserializer: Serdes.string,
      valueDeserializer: Serdes.string,
    })
    await using ui = await startConsole({
      cluster: new InProcessCluster(),
      topology,
      config: { applicationId: 'markup' },
    })
    const page = await openPage(ui.url)
    await getVertex(page, MARKUP).click()
    await page.getByRole('heading', { name: MARKUP }).waitFor()
    expect(await page.locator('main img').count()).toBe(0)
  })
})
