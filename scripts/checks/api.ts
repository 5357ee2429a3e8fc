import { spawnSync } from 'node:child_process'
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempDisposableSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { CompilerState, Extractor, ExtractorConfig, ExtractorLogLevel } from '@microsoft/api-extractor'
import { type EntryPointModel, renderReference } from './reference.ts'
import { ROOT, readManifest, reportProblems } from './report.ts'

const REFERENCE_DIRECTORY = join(ROOT, 'docs', 'reference')

interface EntryPoint {
  /** The import specifier, such as `millrace/dsl`. */
  readonly name: string
  readonly types: string
  readonly pageName: string
}

function listEntryPoints(): EntryPoint[] {
  return Object.entries<{ types?: string }>(readManifest(ROOT).exports).flatMap(([subpath, { types }]) => {
    const name = `millrace${subpath.slice(1)}`
    return types ? { name, types, pageName: `${name.replaceAll('/', '-')}.md` } : []
  })
}

/**
 * Copies the built package twice: one copy to read, and one installed beside it. A type that one entry point takes from
 * another then counts as imported, and is documented only once. The same applies to
 * `externalPackages`, which have no entry point of their own.
 */
function stagePackage(directory: string, externalPackages: readonly string[]): void {
  const installedDirectory = join(directory, 'node_modules', 'millrace')
  for (const target of [directory, installedDirectory])
    cpSync(join(ROOT, 'dist'), join(target, 'dist'), { recursive: true })
  const rootManifest = readManifest(ROOT)
  const { exports, imports } = rootManifest
  for (const name of externalPackages) exports[`./${name}`] = { types: `./dist/${name}/src/index.d.ts` }
  writeFileSync(join(installedDirectory, 'package.json'), JSON.stringify(rootManifest))
  const publicImports = { '#core': 'millrace', '#core/spi': 'millrace/spi' }
  for (const subpath of Object.keys(exports).slice(1)) {
    Object.assign(publicImports, { [`#${subpath.slice(2)}`]: `millrace${subpath.slice(1)}` })
  }
  const manifest = { name: 'millrace', version: '0.0.0', type: 'module', imports: { ...imports, ...publicImports } }
  writeFileSync(join(directory, 'package.json'), JSON.stringify(manifest))
}

function createExtractorConfig(entry: EntryPoint, directory: string): ExtractorConfig {
  const compilerOptions = { target: 'es2023', module: 'nodenext', types: ['node'], strict: true, skipLibCheck: true }
  const silent = { default: { logLevel: ExtractorLogLevel.None } }
  return ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: join(directory, 'package.json'),
    configObject: {
      projectFolder: directory,
      mainEntryPointFilePath: join(directory, entry.types),
      newlineKind: 'lf',
      compiler: { overrideTsconfig: { compilerOptions, files: [entry.types] } },
      docModel: { enabled: true, apiJsonFilePath: join(directory, `${entry.pageName}.json`) },
      messages: { extractorMessageReporting: silent, tsdocMessageReporting: silent },
    },
  })
}

/** Returns the declarations of each entry point, whose package is staged in `directory`. */
function extractModels(entries: readonly EntryPoint[], directory: string): EntryPointModel[] {
  const configs = entries.map((entry) => createExtractorConfig(entry, directory))
  const additionalEntryPoints = configs.map((config) => config.mainEntryPointFilePath)
  const compilerState = CompilerState.create(configs[0]!, { additionalEntryPoints })
  return configs.map((config, index) => {
    const { succeeded } = Extractor.invoke(config, {
      compilerState,
      localBuild: true,
      messageCallback(message) {
        message.handled = message.logLevel !== ExtractorLogLevel.Error
      },
    })
    if (!succeeded) throw new Error(`api-extractor failed on ${config.mainEntryPointFilePath}.`)
    const { name, pageName } = entries[index]!
    return { name, pageName, items: JSON.parse(readFileSync(config.apiJsonFilePath, 'utf8')).members[0].members }
  })
}

function findUndocumentedExports({ name, items }: EntryPointModel): string[] {
  return items
    .filter((item) => !items.some((overload) => overload.name === item.name && overload.docComment))
    .map((item) => `${name}: the export ${item.name} has no doc comment`)
}

function findOutdatedPages(pages: ReadonlyMap<string, string>): string[] {
  const committedNames = existsSync(REFERENCE_DIRECTORY) ? readdirSync(REFERENCE_DIRECTORY) : []
  return [...new Set([...committedNames, ...pages.keys()])].flatMap((name) => {
    const input = pages.get(name) ?? ''
    const { stdout } = spawnSync('diff', ['-uN', join(REFERENCE_DIRECTORY, name), '-'], { input, encoding: 'utf8' })
    const hint = 'If the change is intended, run scripts/check-api --update.'
    return stdout === '' ? [] : `${stdout}docs/reference/${name} differs from the code. ${hint}`
  })
}

const { values } = parseArgs({ options: { update: { type: 'boolean' } } })
const allEntries = listEntryPoints()
const entries = allEntries.filter(({ types }) => existsSync(join(ROOT, types)))
const missingEntryErrors = allEntries
  .filter((entry) => !entries.includes(entry))
  .map(({ name, types }) => `${name}: ${types} was not built`)
using directory = mkdtempDisposableSync(join(ROOT, '.cache', 'api-'))
// These two entry points export the public types of common and kafka, so only their pages include those types.
const isCore = ({ name }: EntryPoint): boolean => name === 'millrace' || name === 'millrace/spi'
const models = [...Map.groupBy(entries, isCore)].flatMap(([isCoreGroup, group]) => {
  const stagingDirectory = join(directory.path, isCoreGroup ? 'core' : 'others')
  stagePackage(stagingDirectory, isCoreGroup ? [] : ['common', 'kafka'])
  return extractModels(group, stagingDirectory)
})
const pages = renderReference(models)
if (values.update) {
  rmSync(REFERENCE_DIRECTORY, { recursive: true, force: true })
  mkdirSync(REFERENCE_DIRECTORY)
  for (const [name, text] of pages) writeFileSync(join(REFERENCE_DIRECTORY, name), text)
}
reportProblems(`${allEntries.length} entry points`, [
  ...missingEntryErrors,
  ...findOutdatedPages(pages),
  ...models.flatMap(findUndocumentedExports),
])
