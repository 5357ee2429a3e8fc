import assert from 'node:assert/strict'
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../scripts/checks/report.ts'
import { Project } from './project.ts'

const YARN = ['npx', '--yes', '--prefer-offline', '--package', '@yarnpkg/cli-dist@4', 'yarn']

/** Runs the application without a node_modules. */
export async function runUnderYarn(directory: string, tarball: string, env: NodeJS.ProcessEnv): Promise<void> {
  const project = new Project(directory, env)
  const registry = (await project.run(['npm', 'config', 'get', 'registry'])).trim()
  const settings = {
    npmRegistryServer: registry,
    unsafeHttpWhitelist: [new URL(registry).hostname],
    globalFolder: `${directory}-global`,
    enableTelemetry: false,
  }
  const manifest = {
    private: true,
    dependenciesMeta: { '@confluentinc/kafka-javascript': { built: true } },
  }
  writeFileSync(join(directory, '.yarnrc.yml'), JSON.stringify(settings))
  writeFileSync(join(directory, 'package.json'), JSON.stringify(manifest))
  await project.run([...YARN, 'add', `millrace@${tarball}`])
  assert.ok(existsSync(join(directory, '.pnp.cjs')) && !existsSync(join(directory, 'node_modules')))
  await project.run([
    join(ROOT, 'node_modules/.bin/esbuild'),
    'module/on-broker.ts',
    'module/topology.ts',
    '--outdir=module',
  ])
  await project.runOnBroker('module', [...YARN, 'node'])
}
