// The other tests cover vitest. These run the built package under other runners, as a user's project would.
import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { beforeAll, expect, test } from 'vitest'
import { ROOT } from '../support/child.ts'

const fixtures = join(ROOT, 'tests', 'testkit', 'fixtures')
const run = promisify(execFile)
const runNode = async (...args) => (await run(process.execPath, args, { cwd: fixtures })).stdout

beforeAll(() => run('bash', ['-c', 'source scripts/lib/common.sh && ensure_built'], { cwd: ROOT }), 600_000)

test('node:test', async () => {
  expect(await runNode('--test', '--test-reporter=tap', 'under-node.mjs')).toContain('# pass 3')
})

test('jest', async () => {
  const config = JSON.stringify({
    rootDir: fixtures,
    testMatch: ['**/under-jest*.mjs'],
    transform: {},
    watchman: false,
  })
  const jest = join(ROOT, 'node_modules', 'jest', 'bin', 'jest.js')
  const report = await runNode('--experimental-vm-modules', jest, '--config', config, '--runInBand', '--json')
  expect(JSON.parse(report)).toMatchObject({ numPassedTests: 6, success: true })
})

test('without stores, the driver and describe() run under --no-addons', async () => {
  expect(JSON.parse(await runNode('--no-addons', 'list-addons.mjs', 'withoutStores'))).toEqual([])
})

test('with stores, SQLite is the only addon that is loaded', async () => {
  expect(JSON.parse(await runNode('list-addons.mjs', 'withStores'))).toEqual([
    expect.stringContaining('better-sqlite3'),
  ])
})
