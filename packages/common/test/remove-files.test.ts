import { existsSync, mkdirSync, mkdtempSync, readdirSync, readlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { removeWithoutBlocking } from '../src/system/remove-files.ts'

function listOpenPaths() {
  return readdirSync('/proc/self/fd').flatMap((descriptor) => {
    try {
      return [readlinkSync(`/proc/self/fd/${descriptor}`)]
    } catch {
      return []
    }
  })
}

test.runIf(process.platform === 'linux')(
  'removes a directory synchronously, and closes its large files asynchronously',
  async () => {
    const directory = mkdtempSync(join(tmpdir(), 'millrace-remove-'))
    mkdirSync(join(directory, 'inner'))
    writeFileSync(join(directory, 'inner', 'large'), Buffer.alloc(2 ** 21))
    writeFileSync(join(directory, 'small'), 'x')
    removeWithoutBlocking(directory)
    expect(existsSync(directory)).toBe(false)
    await expect.poll(() => listOpenPaths().filter((path) => path.includes(directory)), { timeout: 20_000 }).toEqual([])
    expect(() => removeWithoutBlocking(directory)).not.toThrow()
  },
)
