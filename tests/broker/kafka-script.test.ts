import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../support/child.ts'
import { uniqueName } from '../support/topics.ts'

const runKafkaScript = (...args: string[]) => spawnSync(join(ROOT, 'scripts', 'kafka'), args, { encoding: 'utf8' })

test('scripts/kafka neither adopts nor kills a process that a stale pid file names', async () => {
  const name = uniqueName('stale')
  const directory = join(ROOT, '.cache', 'kafka', name)
  // It looks like the broker of another checkout.
  const args = ['-e', 'process.stdin.resume()', 'kafka.Kafka', `/elsewhere/.cache/kafka/${name}/server.properties`]
  const unrelatedProcess = spawn(process.execPath, args)
  onTestFinished(() => {
    unrelatedProcess.kill()
    rmSync(`${directory}.lock`, { force: true })
  })
  mkdirSync(directory, { recursive: true })
  const files = { pid: `${unrelatedProcess.pid}`, address: '127.0.0.1:1', log: 'Kafka Server started' }
  for (const [file, text] of Object.entries(files)) writeFileSync(join(directory, file), text)

  expect(runKafkaScript('address', '--name', name)).toMatchObject({ status: 1, stdout: '' })
  expect(runKafkaScript('stop', '--name', name).status).toBe(0)
  expect(existsSync(directory)).toBe(false)
  unrelatedProcess.stdin.end()
  expect(await once(unrelatedProcess, 'exit')).toEqual([0, null])
})

test.each([
  [[]],
  [['strat']],
  [['stop', '--name', '../..']],
  [['start', '--port', 'x']],
  [['start', '--nodes', '2']],
  [['stop', '--node', '1']],
])('scripts/kafka %j prints its usage', (args) => {
  expect(runKafkaScript(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining('Usage:') })
})
