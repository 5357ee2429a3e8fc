// Installs Millrace as its users do, and runs an application on each installation. See scripts/check-install.
import assert from 'node:assert/strict'
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { ROOT, readManifest } from '../../scripts/checks/report.ts'
import { createAddonMirror } from './addons.ts'
import { runBundled } from './bundle.ts'
import { verifyConsoleIsNotLoaded, verifyConsoleIsServed } from './console.ts'
import { buildImage, runImage } from './image.ts'
import { FORMATS, Project } from './project.ts'
import { runCommand } from './shell.ts'
import { runUnderYarn } from './yarn.ts'

const PNPM = ['npx', '--yes', '--prefer-offline', `pnpm@${readManifest(ROOT).config.pnpm}`]
const NPM_INSTALL = ['npm', 'install', '--no-audit', '--no-fund']
const NODE_TYPES = `@types/node@${readManifest(ROOT).devDependencies['@types/node']}`
const MIN_TYPESCRIPT = 'typescript@~5.8'
const getBinaryPath = (name: string): string => join(ROOT, 'node_modules/.bin', name)

const SUITES = ['npm', 'pnpm', 'git', 'yarn', 'image', 'scoped']
const selectedSuites = process.argv.length > 2 ? process.argv.slice(2) : SUITES
assert.ok(
  selectedSuites.every((suite) => SUITES.includes(suite)),
  `Unknown suite; expected one of ${SUITES.join(', ')}.`,
)

const workDirectory = mkdtempSync(join(tmpdir(), 'millrace-install-'))
const counts = { passed: 0, failed: 0 }

async function runCheck(name: string, action: () => unknown): Promise<boolean> {
  const startedAt = Date.now()
  try {
    await action()
    console.log(`ok    ${name} (${Math.round((Date.now() - startedAt) / 1000)} s)`)
    counts.passed++
    return true
  } catch (error) {
    console.log(`FAIL  ${name}\n${String((error as Error).message).replace(/^/gm, '      ')}`)
    counts.failed++
    return false
  }
}

async function lintPackage(name: string, tarball: string, attwOptions: readonly string[] = []): Promise<void> {
  await runCheck(`${name}: publint`, () =>
    runCommand([getBinaryPath('publint'), 'run', tarball, '--strict'], { cwd: workDirectory }),
  )
  await runCheck(`${name}: are-the-types-wrong`, () =>
    runCommand([getBinaryPath('attw'), tarball, '--profile', 'esm-only', ...attwOptions], { cwd: workDirectory }),
  )
}

async function checkConsole(name: string, project: Project, commandFile: string): Promise<void> {
  const commandPath = join(project.directory, 'node_modules', commandFile)
  await runCheck(`${name}: a service loads none of the console`, () => verifyConsoleIsNotLoaded(project, commandPath))
  await runCheck(`${name}: millrace ui`, () => verifyConsoleIsServed(project, commandPath))
}

async function checkApplication(name: string, project: Project): Promise<void> {
  await runCheck(`${name}: types under nodenext`, () => project.compile('nodenext'))
  await runCheck(`${name}: types under bundler`, () => project.compile('bundler'))
  await runCheck(`${name}: entry points load without addons`, () => project.loadEntryPoints())
  await runCheck(`${name}: millrace describe`, () => project.describe())
  await checkConsole(name, project, 'millrace/dist/cli/src/bin.js')
  for (const format of FORMATS) {
    await runCheck(`${name}: ${format} on the in-process cluster`, () => project.runInProcess(format))
    await runCheck(`${name}: ${format} on the broker`, () => project.runOnBroker(format))
  }
}

/** Commits the working tree to a new repository, so that the git URL covers changes that are not committed yet. */
async function createGitSnapshot(): Promise<string> {
  const directory = join(workDirectory, 'repository')
  const fileList = await runCommand(['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: ROOT,
  })
  for (const file of fileList.split('\0')) {
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(directory, file))
  }
  const git = ['git', '-c', 'user.name=check-install', '-c', 'user.email=', '-c', 'commit.gpgsign=false']
  for (const step of [['init'], ['add', '.'], ['commit', '-m', 'Snapshot']])
    await runCommand([...git, ...step], { cwd: directory })
  return `git+${pathToFileURL(directory)}`
}

/** Reads the pnpm settings from docs/installing.md, and substitutes `gitUrl`. */
function readPnpmSettings(gitUrl: string): string {
  const page = readFileSync(join(ROOT, 'docs/installing.md'), 'utf8')
  return /```yaml\n(allowBuilds:[^`]+)```/.exec(page)![1]!.replace('git+file:///path/to/millrace', gitUrl)
}

async function checkRootPackage(envByManager: Record<'npm' | 'pnpm', NodeJS.ProcessEnv>): Promise<void> {
  let tarball = ''
  let gitUrl = ''
  const isPacked = await runCheck('millrace: packs', async () => {
    tarball = (await runCommand([join(ROOT, 'scripts/pack'), workDirectory], { cwd: ROOT })).trim()
    gitUrl = await createGitSnapshot()
  })
  if (!isPacked) return
  const installWith = async (manager: 'npm' | 'pnpm'): Promise<void> => {
    for (const [kind, source] of Object.entries({ tarball, git: gitUrl })) {
      if (!selectedSuites.includes(kind === 'git' ? kind : manager)) continue
      const name = `${manager}, ${kind}`
      const project = new Project(join(workDirectory, `${manager}-${kind}`), envByManager[manager])
      if (manager === 'pnpm') writeFileSync(join(project.directory, 'pnpm-workspace.yaml'), readPnpmSettings(gitUrl))
      const install = [...(manager === 'npm' ? NPM_INSTALL : [...PNPM, 'add']), source, NODE_TYPES]
      if (!(await runCheck(`${name}: installs`, () => project.run(install)))) continue
      await checkApplication(name, project)
      if (name !== 'npm, tarball') continue
      for (const format of FORMATS) await runCheck(`${name}: ${format} as a bundle`, () => runBundled(project, format))
    }
  }
  const checkOtherSuites = async (): Promise<void> => {
    if (selectedSuites.includes('npm')) await lintPackage('millrace', tarball)
    if (selectedSuites.includes('yarn')) {
      await runCheck("yarn, Plug'n'Play: on the broker", () =>
        runUnderYarn(join(workDirectory, 'yarn'), tarball, envByManager.npm),
      )
    }
    if (selectedSuites.includes('image')) {
      await runCheck('examples/deploy: builds, and runs read-only', async () =>
        runImage(await buildImage(join(workDirectory, 'image'), tarball, envByManager.npm)),
      )
    }
  }
  await Promise.all([installWith('npm'), installWith('pnpm'), checkOtherSuites()])
}

async function checkScopedPackages(env: NodeJS.ProcessEnv): Promise<void> {
  const turboEnv = { TURBO_TELEMETRY_DISABLED: '1', TURBO_NO_UPDATE_NOTIFIER: '1' }
  const names = readdirSync(join(ROOT, 'packages'))
  await runCheck('@millrace/*: build through turbo', async () => {
    for (const name of names) rmSync(join(ROOT, 'packages', name, 'dist'), { recursive: true, force: true })
    await runCommand([...PNPM, 'run', 'build:packages'], { cwd: ROOT, env: turboEnv })
    // Without --skip-infer, turbo treats the repository as one package, builds nothing, and succeeds.
    for (const name of names)
      assert.ok(existsSync(join(ROOT, 'packages', name, 'dist/index.js')), `${name} was not built`)
  })
  const { version } = readManifest(ROOT)
  const tarballs = names.map((name) => join(workDirectory, `millrace-${name}-${version}.tgz`))
  const pack = [...PNPM, '--recursive', '--filter', '@millrace/*', 'pack', '--pack-destination', workDirectory]
  if (!(await runCheck('@millrace/*: pack', () => runCommand(pack, { cwd: ROOT })))) return
  // attw reads one tarball, so it cannot resolve #common to a peer. The compilation below resolves every declaration.
  const attwOptions = ['--ignore-rules', 'internal-resolution-error']
  for (const [index, name] of names.entries()) await lintPackage(`@millrace/${name}`, tarballs[index]!, attwOptions)
  const project = new Project(join(workDirectory, 'scoped'), env, 'scoped')
  const install = [
    ...NPM_INSTALL,
    ...tarballs,
    NODE_TYPES,
    MIN_TYPESCRIPT,
    '@opentelemetry/api@1',
    '@bufbuild/protobuf@2',
  ]
  if (!(await runCheck('@millrace/*: install', () => project.run(install)))) return
  const typescript = join(project.directory, 'node_modules/typescript')
  await runCheck(`@millrace/*: types with ${MIN_TYPESCRIPT}`, () => project.compile('nodenext', typescript))
  await runCheck('@millrace/*: entry points load without addons', () => project.loadEntryPoints())
  await runCheck('@millrace/*: millrace describe', () => project.describe())
  await checkConsole('@millrace/*', project, '@millrace/cli/dist/bin.js')
  await runCheck('@millrace/*: module on the in-process cluster', () => project.runInProcess('module'))
}

try {
  await runCheck('the lockfile names no host', () => {
    assert.doesNotMatch(readFileSync(join(ROOT, 'pnpm-lock.yaml'), 'utf8'), /(tarball|registry): +['"]?https?:/)
  })
  // A separate store, since pnpm would otherwise reuse the locally built addons in later installs on this machine.
  const pnpmHome = {
    PNPM_HOME: join(workDirectory, 'pnpm'),
    pnpm_config_store_dir: join(workDirectory, 'pnpm', 'store'),
  }
  const npm = { ...(await createAddonMirror(join(workDirectory, 'static-addons'))), ...pnpmHome }
  const pnpm = { ...(await createAddonMirror(join(workDirectory, 'addons'), 'as built')), ...pnpmHome }
  await Promise.all([checkRootPackage({ npm, pnpm }), selectedSuites.includes('scoped') && checkScopedPackages(npm)])
} finally {
  if (counts.failed === 0) rmSync(workDirectory, { recursive: true, force: true })
  else console.log(`The projects are kept in ${workDirectory}`)
}
console.log(`${counts.passed} passed, ${counts.failed} failed`)
process.exitCode = counts.failed === 0 ? 0 : 1
