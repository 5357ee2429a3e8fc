import assert from 'node:assert/strict'
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { ROOT } from '../../scripts/checks/report.ts'
import { verifyPaymentTotals } from './payments.ts'
import type { Format, Project } from './project.ts'

const ADDONS = ['@confluentinc/kafka-javascript', 'better-sqlite3', 'koffi']

/** Reads the esbuild command for `format` from docs/installing.md, and replaces its input and output paths. */
function getEsbuildCommand(format: Format, outdir: string): string {
  const page = readFileSync(join(ROOT, 'docs/installing.md'), 'utf8').replaceAll('\\\n', '')
  const [, options] = new RegExp(
    `^npx esbuild \\S+ --outfile=\\S+(.*--format=${format === 'module' ? 'esm' : 'cjs'}.*)$`,
    'm',
  ).exec(page)!
  const entries = `${format}/on-broker.ts ${format}/other-parts.ts`
  return `"${join(ROOT, 'node_modules/.bin/esbuild')}" ${entries} --outdir="${outdir}" ${options}`
}

/** Bundles the project's programs into a directory in which only the addons resolve, and runs them there. */
export async function runBundled(project: Project, format: Format): Promise<void> {
  const cwd = `${project.directory}-bundled-${format}`
  for (const addon of ADDONS) {
    mkdirSync(dirname(join(cwd, 'node_modules', addon)), { recursive: true })
    symlinkSync(join(project.directory, 'node_modules', addon), join(cwd, 'node_modules', addon))
  }
  writeFileSync(join(cwd, 'package.json'), JSON.stringify({ type: format }))
  await project.run(['sh', '-c', getEsbuildCommand(format, cwd)])
  assert.equal(await project.run([process.execPath, 'other-parts.js'], { cwd }), 'from-file ann\n')
  await verifyPaymentTotals((id, until) =>
    project.run([process.execPath, 'on-broker.js'], { cwd, env: { APPLICATION_ID: id }, until }),
  )
}
