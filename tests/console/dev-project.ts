// A temporary project in which `millrace` resolves to this checkout.
import { execFile } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { onTestFinished } from 'vitest'

/** The repository's root directory. */
export const ROOT: string = resolve(import.meta.dirname, '../..')

/** Creates a project with `files`, which is removed after the current test. Returns its directory. */
export function createProject(files: Readonly<Record<string, string>>): string {
  const directory = mkdtempSync(join(tmpdir(), 'millrace-dev-project-'))
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }))
  mkdirSync(join(directory, 'node_modules'))
  symlinkSync(ROOT, join(directory, 'node_modules/millrace'))
  for (const [name, text] of Object.entries({ 'package.json': '{"type": "module"}', ...files }))
    writeFileSync(join(directory, name), text)
  return directory
}

/** Runs a test file with `node --test`, and returns its report. */
export async function runTestFile(directory: string, fileName: string): Promise<string> {
  const args = ['--conditions=millrace-source', '--test', '--test-isolation=none', '--test-reporter=tap', fileName]
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: directory }).catch((error) => error)
  return stdout
}
