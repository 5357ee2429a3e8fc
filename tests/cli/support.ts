import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { afterAll } from 'vitest'
import { main } from '../../packages/cli/src/main.ts'

/** A command's exit code and captured output. */
export interface CommandResult {
  readonly code: number | null
  readonly out: string
  readonly err: string
}

const ROOT = fileURLToPath(new URL('../..', import.meta.url))

/** The command's entry point. */
export const BIN: string = join(ROOT, 'packages/cli/src/bin.ts')

/** The path of a fixture. */
export function getFixturePath(name: string): string {
  return join(ROOT, 'tests/cli/fixtures', name)
}

/** Runs a command line in this process, which avoids the cost of spawning one. */
export async function runCli(...args: string[]): Promise<CommandResult> {
  let [out, err] = ['', '']
  const code = await main(args, {
    print(text): void {
      out += text
    },
    warn(line): void {
      err += `${line}\n`
    },
  })
  return { code, out, err }
}

/** Runs a command line as a process that can load no addon. */
export function runCliWithoutAddons(...args: string[]): CommandResult {
  const nodeArgs = ['--no-addons', '--conditions=millrace-source']
  const options = { cwd: ROOT, encoding: 'utf8', timeout: 100_000 } as const
  const { status, stdout, stderr } = spawnSync(process.execPath, [...nodeArgs, BIN, ...args], options)
  return { code: status, out: stdout, err: stderr }
}

/** Creates a temporary directory that is removed after the file's tests. `saveFile` writes a new file to it. */
export function createTempDirectory(): {
  directory: string
  saveFile(contents: string | Uint8Array, extension?: string): string
} {
  const directory = mkdtempSync(join(tmpdir(), 'millrace-cli-'))
  afterAll(() => rmSync(directory, { recursive: true, force: true }))
  let fileCount = 0
  return {
    directory,
    saveFile(contents, extension = 'txt'): string {
      const path = join(directory, `${fileCount++}.${extension}`)
      writeFileSync(path, contents)
      return path
    },
  }
}
