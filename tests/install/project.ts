import assert from 'node:assert/strict'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT, readManifest } from '../../scripts/checks/report.ts'
import { uniqueName } from '../support/topics.ts'
import { verifyPaymentTotals } from './payments.ts'
import { type RunOptions, runCommand } from './shell.ts'

/** A module system, and the name of the project subdirectory whose `package.json` selects it. */
export type Format = 'module' | 'commonjs'

export const FORMATS: readonly Format[] = ['module', 'commonjs']

const FIXTURES = ['topology.ts', 'in-process.ts', 'on-broker.ts', 'other-parts.ts']
const ENTRY_POINTS = Object.keys(readManifest(ROOT).exports)
  .filter((subpath) => subpath !== './package.json')
  .map((subpath) => `millrace${subpath.slice(1)}`)

// These require optional peers. Only the scoped project installs them, which verifies that no other entry point does.
const ENTRY_POINTS_WITH_PEERS = ['millrace/opentelemetry', 'millrace/serdes/protobuf']

/** Rewrites the imports of `millrace` for a project that installs the `@millrace/*` packages. */
function rewriteScopedImports(source: string): string {
  return source
    .replace(/'millrace(\/spi|\/opentelemetry)?'/g, "'@millrace/core$1'")
    .replaceAll("'millrace/", "'@millrace/")
}

/** A user's project outside the checkout, with the same small application as ESM and as CommonJS. */
export class Project {
  readonly directory: string
  readonly env: NodeJS.ProcessEnv

  constructor(directory: string, env: NodeJS.ProcessEnv, imports: 'root' | 'scoped' = 'root') {
    this.directory = directory
    this.env = env
    const entries = ENTRY_POINTS.filter((name) => imports === 'scoped' || !ENTRY_POINTS_WITH_PEERS.includes(name)).map(
      (name, index) => `export * as entry${index} from '${name}'\n`,
    )
    const sources = [
      ...FIXTURES.map((name) => [name, readFileSync(join(ROOT, 'tests/install/fixtures', name), 'utf8')] as const),
      ['entry-points.ts', entries.join('')] as const,
    ]
    for (const type of FORMATS) {
      mkdirSync(join(directory, type), { recursive: true })
      writeFileSync(join(directory, type, 'package.json'), JSON.stringify({ type }))
      for (const [name, text] of sources)
        writeFileSync(join(directory, type, name), imports === 'scoped' ? rewriteScopedImports(text) : text)
    }
    writeFileSync(
      join(directory, 'package.json'),
      JSON.stringify({ name: 'application', version: '1.0.0', private: true }),
    )
  }

  run(command: readonly string[], options: Partial<RunOptions> = {}): Promise<string> {
    return runCommand(command, { cwd: this.directory, ...options, env: { ...this.env, ...options.env } })
  }

  /** Checks the application and the package's own declarations. Under `nodenext` it also writes the JavaScript. */
  async compile(resolution: 'nodenext' | 'bundler', typescript = join(ROOT, 'node_modules/typescript')): Promise<void> {
    const modules = resolution === 'nodenext' ? { module: 'nodenext' } : { module: 'preserve', noEmit: true }
    const strictness = { strict: true, skipLibCheck: false, declaration: true, exactOptionalPropertyTypes: true }
    const compilerOptions = {
      ...modules,
      ...strictness,
      moduleResolution: resolution,
      target: 'es2022',
      lib: ['es2022'],
      types: ['node'],
    }
    writeFileSync(join(this.directory, 'tsconfig.json'), JSON.stringify({ compilerOptions, include: FORMATS }))
    await this.run([process.execPath, join(typescript, 'bin/tsc'), '--pretty', 'false'])
  }

  /** Every entry point loads, and none loads an addon just by being imported. */
  async loadEntryPoints(): Promise<void> {
    for (const format of FORMATS) await this.run([process.execPath, '--no-addons', `${format}/entry-points.js`])
  }

  async runInProcess(format: Format): Promise<void> {
    const env = { APPLICATION_ID: uniqueName('installed') }
    assert.equal(await this.run([process.execPath, `${format}/in-process.js`], { env }), '5,12\n')
  }

  /** `node` is the command that starts Node.js. */
  runOnBroker(format: Format, node: readonly string[] = [process.execPath]): Promise<void> {
    return verifyPaymentTotals((id, until) =>
      this.run([...node, `${format}/on-broker.js`], { env: { APPLICATION_ID: id }, until }),
    )
  }

  async describe(): Promise<void> {
    const millrace = join(this.directory, 'node_modules/.bin/millrace')
    for (const format of FORMATS) {
      assert.match(
        await this.run([millrace, 'describe', `${format}/topology.ts`]),
        /Processor: sum \(stores: \[totals\]\)/,
      )
    }
    assert.match(await this.run([millrace, 'describe', 'module/topology.ts', '--format', 'svg']), /<svg/)
  }
}
