import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { RuntimeFixture } from './fixture.ts'

test('on the system clock, the cluster does not keep the process alive after a crash', async () => {
  const program = fileURLToPath(new URL('programs/real-time.ts', import.meta.url))
  const args = ['--conditions=millrace-source', program, new RuntimeFixture().directory]
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 100_000 })
  expect(stdout).toBe('20000 records\n')
})
