import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import { expect, onTestFinished, test } from 'vitest'

const moduleUrl = new URL('../../packages/cli/src/input/text-file.ts', import.meta.url)

test.each([
  ['blocking', ''],
  ['non-blocking', 'process.stdin'],
])('reads standard input that is a %s socket', { timeout: 100_000 }, async (_, setup) => {
  const script = `import { readTextLines } from ${JSON.stringify(moduleUrl)}
    ${setup}
    for (const line of readTextLines('/dev/stdin')) console.log(line)`
  const child = spawn(process.execPath, ['--conditions=millrace-source', '--input-type=module', '--eval', script], {
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  onTestFinished(() => void child.kill())
  child.stdin.write('first\n')
  const lines = []
  for await (const line of createInterface(child.stdout)) {
    lines.push(line)
    if (line === 'first') child.stdin.end('second')
  }
  expect(lines).toEqual(['first', 'second'])
})
