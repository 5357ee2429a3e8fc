import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, globSync, mkdtempDisposableSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import type { JsonTestResults } from 'vitest/node'
import { readPage } from './markdown.ts'
import { ROOT, reportProblems } from './report.ts'
import { compileSamples } from './samples.ts'
import { findUndeclaredChanges, parseUpgrade } from './upgrade-steps.ts'

/** Extracts the docs and examples of `commit` without any manifest, so that `millrace` resolves to this checkout. */
function extractRelease(commit: string, directory: string): void {
  const archive = join(directory, 'release.tar')
  const paths = ['README.md', 'docs', 'packages/*/README.md', 'examples', ':!*/package.json']
  if (spawnSync('git', ['cat-file', '-e', commit], { cwd: ROOT }).status !== 0) {
    throw new Error(
      `Release commit ${commit} is not in this repository. In a shallow clone, run "git fetch --unshallow".`,
    )
  }
  execFileSync('git', ['archive', '--output', archive, commit, '--', ...paths], { cwd: ROOT })
  execFileSync('tar', ['-xf', archive], { cwd: directory })
  for (const modules of globSync('examples/*/node_modules', { cwd: ROOT })) {
    if (existsSync(join(directory, dirname(modules)))) symlinkSync(join(ROOT, modules), join(directory, modules))
  }
}

/** Runs the tests below `directory`. Each failure starts with the relative path of its test file. */
function runExampleTests(directory: string): { testCount: number; failures: string[] } {
  const outputFile = join(directory, 'results.json')
  writeFileSync(join(directory, 'vitest.config.mjs'), 'export default { test: { testTimeout: 120_000 } }')
  // Without the repository's config, `millrace` resolves to the built package, as it does for users.
  const args = [
    'run',
    '--root',
    directory,
    '--config',
    'vitest.config.mjs',
    '--reporter=json',
    '--outputFile',
    outputFile,
  ]
  const { status, stderr } = spawnSync(join(ROOT, 'node_modules/.bin/vitest'), args, { cwd: ROOT, encoding: 'utf8' })
  if (!existsSync(outputFile)) throw new Error(`Vitest exited with code ${status} and wrote no report: ${stderr}`)
  const results: JsonTestResults = JSON.parse(readFileSync(outputFile, 'utf8'))
  const failures = results.testResults
    .filter((file) => file.status === 'failed')
    .map(({ name, message, assertionResults }) => {
      const details = message || assertionResults.flatMap((test) => test.failureMessages ?? []).join('\n')
      return `${relative(directory, name)}: ${details}`
    })
  if (status !== 0 && failures.length === 0) failures.push(`Vitest exited with code ${status}: ${stderr}`)
  return { testCount: results.numTotalTests, failures }
}

const upgrade = parseUpgrade(readFileSync(join(ROOT, 'CHANGELOG.md'), 'utf8'))
using directory = mkdtempDisposableSync(join(ROOT, '.cache', 'compatibility-'))
extractRelease(upgrade.releaseCommit, directory.path)
const samples = globSync(['README.md', 'docs/**/*.md', '{packages,examples}/*/README.md'], {
  cwd: directory.path,
}).flatMap((file) => readPage(join(directory.path, file)).samples.map((sample) => ({ ...sample, file })))
const { testCount, failures } = runExampleTests(directory.path)
reportProblems(
  `${samples.length} samples and ${testCount} example tests of ${upgrade.releaseCommit}`,
  findUndeclaredChanges([...compileSamples(samples), ...failures], upgrade),
)
