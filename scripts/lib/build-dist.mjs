// Builds the root package: every package's source in one dist/, which a tarball or a git URL installs.
// The root manifest's `imports` resolves the packages' imports of each other, such as #core, inside dist/.
// Plain JavaScript, because it runs as `prepare`, possibly under node_modules, where Node.js strips no types.
import { execFileSync } from 'node:child_process'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('../..', import.meta.url))
const dist = join(root, 'dist')
const startedAt = new Date()

fs.mkdirSync(join(root, '.cache'), { recursive: true })
const stagingDirectory = fs.mkdtempSync(join(root, '.cache', 'dist-'))
const outputDirectory = join(stagingDirectory, 'dist')
try {
  // Types are checked by CI, not by every install.
  const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc')
  execFileSync(process.execPath, [tsc, '-p', 'tsconfig.build.json', '--noCheck', '--outDir', outputDirectory], {
    cwd: root,
    stdio: ['ignore', 2, 2],
  })
  const bundler = join(root, 'packages', 'console', 'page', 'bundle.mjs')
  execFileSync(process.execPath, [bundler, join(outputDirectory, 'console', 'src')], { stdio: ['ignore', 2, 2] })
  fs.chmodSync(join(outputDirectory, 'cli', 'src', 'bin.js'), 0o755)
  // The mtime is the build's start time, so that a source file saved during the build is newer.
  fs.utimesSync(outputDirectory, startedAt, startedAt)
  // Two renames minimize the time during which dist/ does not exist.
  if (fs.existsSync(dist)) fs.renameSync(dist, join(stagingDirectory, 'previous'))
  fs.renameSync(outputDirectory, dist)
} finally {
  fs.rmSync(stagingDirectory, { recursive: true, force: true })
}
