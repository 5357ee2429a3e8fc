import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll } from 'vitest'
import { type ConfigFile, readConfigFile } from '../src/index.ts'

/** Removed after the file's tests. */
export const configDirectory: string = mkdtempSync(join(tmpdir(), 'millrace-config-'))
afterAll(() => rmSync(configDirectory, { recursive: true }))

/** Writes a file to `configDirectory`, and returns its path. */
export function saveFile(contents: string | Uint8Array, name: string): string {
  writeFileSync(join(configDirectory, name), contents)
  return join(configDirectory, name)
}

/** Reads a config with these contents. The variable SECRET is set. */
export function readConfig(contents: string | Uint8Array, name = 'app.properties', env = {}): ConfigFile {
  return readConfigFile(saveFile(contents, name), { env: { SECRET: 'hunter2', ...env } })
}
