import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import type { Scenario } from '../programs/scenario.ts'
import type { ScenarioRunner } from './scenario-runner.ts'
import { GROUP } from './topics.ts'

/** The entry point of the `millrace` command, of a release or of the current code. */
export type CommandMain = (
  args: string[],
  terminal: { print(text: string): void; warn(line: string): void },
) => Promise<number>

/** Runs `millrace ...command MODULE ...args` against the in-process cluster, and returns its standard output. */
export async function runCommand(
  main: CommandMain,
  { cluster, clock, directory }: ScenarioRunner,
  scenario: Scenario,
  command: string[],
  args: string[],
): Promise<string> {
  // The command imports a module by path, so a global variable passes the in-process ports to it.
  const moduleId = randomUUID()
  const modulePath = join(directory, `${moduleId}.mjs`)
  const config = { ...scenario.config, applicationId: GROUP, ports: cluster.connect(), clock }
  Reflect.set(globalThis, moduleId, { topology: scenario.topology(''), config })
  writeFileSync(modulePath, `export const { topology, config } = globalThis['${moduleId}']`)

  const stdout: string[] = []
  const stderr: string[] = []
  const exitCode = main([...command, modulePath, ...args], {
    print: (text) => void stdout.push(text),
    warn: (line) => void stderr.push(line),
  })
  // The import takes real time, whereas the cluster runs on virtual time.
  while ((await Promise.race([exitCode, setTimeout(1)])) === undefined) await clock.advance(10)
  Reflect.deleteProperty(globalThis, moduleId)
  if ((await exitCode) !== 0)
    throw new Error(`millrace ${command.join(' ')} exited with code ${await exitCode}: ${stderr.join('\n')}`)
  return stdout.join('')
}
