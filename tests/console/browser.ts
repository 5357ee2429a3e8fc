// Drives the console in Chromium.
import { spawnSync } from 'node:child_process'
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core'
import { afterAll, describe, expect, onTestFinished } from 'vitest'

const ACTION_TIMEOUT_MS = 90_000

const lookup = spawnSync('sh', ['-c', 'command -v "$0"', process.env.CHROMIUM || 'chromium'], { encoding: 'utf8' })
const executablePath = lookup.stdout.trim()

/** `describe`, skipped if neither CHROMIUM nor PATH has a Chromium. */
export const describeBrowser: ReturnType<typeof describe.skipIf> = describe.skipIf(executablePath === '')

let pendingBrowser: Promise<Browser> | undefined
afterAll(async () => (await pendingBrowser)?.close())

/**
 * Opens `url` in a new context, which is closed after the current test. The test fails if the page throws, violates
 * its Content-Security-Policy, or sends a request to another origin.
 */
export async function openPage(url: string, options: BrowserContextOptions = {}): Promise<Page> {
  pendingBrowser ??= chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
  const context = await (await pendingBrowser).newContext({ viewport: { width: 1440, height: 900 }, ...options })
  context.setDefaultTimeout(ACTION_TIMEOUT_MS)
  const problems: string[] = []
  const page = await context.newPage()
  page.on('pageerror', (error) => problems.push(`${error.stack}`))
  page.on('console', (message) => {
    if (/Content.Security.Policy|Trusted/i.test(message.text())) problems.push(message.text())
  })
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) problems.push(`Request to ${request.url()}`)
  })
  onTestFinished(async () => {
    await context.close()
    expect(problems).toEqual([])
  })
  await page.goto(url)
  return page
}

/** Waits for the table named `label`, and returns the texts of its rows' cells by column title. */
export async function readTable(page: Page, label: string): Promise<Record<string, string>[]> {
  const table = page.getByRole('table', { name: label, exact: true })
  return table.evaluate((element: any) => {
    const getTexts = (row: any): string[] => [...row.cells].map((cell) => cell.textContent.trim())
    const titles = getTexts(element.tHead.rows[0])
    return [...element.querySelectorAll('tr.row')].map((row) =>
      Object.fromEntries(getTexts(row).map((text, index) => [titles[index], text])),
    )
  })
}
