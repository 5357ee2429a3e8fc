import { readdirSync, readFileSync } from 'node:fs'
import { join, posix, resolve, sep } from 'node:path'
import { ROOT, readManifest, reportProblems } from './report.ts'

const KAFKA_CLIENT = '@confluentinc/kafka-javascript'
const CONFLUENT_LOADER = 'open-ports.ts'

/** Maps each layer to the layers that it may import. `opentelemetry/` and files directly in src/ may import all. */
const CORE_LAYERS: Readonly<Record<string, readonly string[]>> = {
  // The public types and the extension points reference each other.
  api: ['spi'],
  spi: ['api'],
  config: ['spi', 'api'],
  topology: ['spi', 'api'],
  task: ['topology', 'config', 'spi', 'api'],
  runtime: ['task', 'topology', 'config', 'spi', 'api'],
  'remote-queries': ['runtime', 'topology', 'config', 'spi', 'api'],
}

/** The subdirectories of a layer, lowest first. Each may import those before it. */
const INNER_ORDER: Readonly<Record<string, readonly string[]>> = {
  topology: ['graph', 'describe', 'upgrade', 'build', 'plan'],
  runtime: [
    'kafka',
    'state',
    'sorting',
    'restore',
    'output',
    'tasks',
    'commit',
    'loop',
    'group',
    'standby',
    'placement',
    'queries',
  ],
}

const CORE = ['#common', '#kafka', '#core', '#core/spi', '#core/internal']

/** The entry points of other packages that each one may import. */
const ALLOWED_PACKAGE_IMPORTS: Readonly<Record<string, readonly string[]>> = {
  common: [],
  kafka: ['#common'],
  core: ['#common', '#kafka'],
  serdes: ['#common'],
  loader: ['#common', '#kafka', '#serdes', '#serdes/internal'],
  stores: CORE,
  testkit: CORE,
  console: ['#common'],
  cli: [...CORE, '#console', '#testkit', '#serdes/internal'],
  dsl: ['#common', '#core', '#core/internal', '#stores', '#serdes'],
}

interface Import {
  /** Relative to the package's src/. */
  readonly file: string
  readonly line: number
  readonly specifier: string
  readonly isDynamic: boolean
}

// These patterns rely on Biome's formatting: statements and comments begin at the start of a line.
const COMMENT = /^[ \t]*(?:\/\/.*|\/\*[\s\S]*?\*\/)/gm
const STATIC_IMPORT = /^(?:import|export)\s+(?:[\w\s{},*$]*?\bfrom\s+)?['"]([^'"]+)['"]/gm
const DYNAMIC_IMPORT = /(?:\bimport|\brequire|\bcreateRequire\([^)]*\))\(\s*['"]([^'"]+)['"]/g

function parseImports(directory: string, file: string): Import[] {
  const text = readFileSync(join(directory, file), 'utf8').replace(COMMENT, (comment) => comment.replace(/./g, ''))
  return [STATIC_IMPORT, DYNAMIC_IMPORT].flatMap((pattern) =>
    Array.from(text.matchAll(pattern), (match) => ({
      file: file.replaceAll(sep, '/'),
      line: text.slice(0, match.index).split('\n').length,
      specifier: match[1]!,
      isDynamic: pattern === DYNAMIC_IMPORT,
    })),
  )
}

const getLayer = (file: string): string => (file.includes('/') ? file.split('/')[0]! : '')

function getLayerViolation(layer: string, file: string, target: string): string | undefined {
  const order = INNER_ORDER[layer] ?? []
  const [from, to] = [file, target].map((path) => order.indexOf(path.split('/')[1]!)) as [number, number]
  if (from < 0) return undefined
  if (to < 0) return `a subdirectory of ${layer}/ may not import the files directly in ${layer}/`
  if (to <= from) return undefined
  return `in ${layer}/, a directory may import only those before it: ${order.join(', ')}`
}

function getKafkaViolation({ file, isDynamic }: Import, target: string): string | undefined {
  if (getLayer(target) !== 'confluent' || getLayer(file) === 'confluent') return undefined
  return file === CONFLUENT_LOADER && isDynamic
    ? undefined
    : `only ${CONFLUENT_LOADER} may import confluent/, and only with import()`
}

function getCoreViolation({ file }: Import, target: string): string | undefined {
  const [from, to] = [getLayer(file), getLayer(target)]
  if (from === to) return getLayerViolation(from, file, target)
  if (from === '' || from === 'opentelemetry' || CORE_LAYERS[from]?.includes(to)) return undefined
  return `${from}/ may import only ${CORE_LAYERS[from]?.join(', ') || 'its own files'}`
}

function getImportViolation(
  name: string,
  parsedImport: Import,
  isDeclared: (dependency: string) => boolean,
): string | undefined {
  const { file, specifier } = parsedImport
  if (/^[./]/.test(specifier)) {
    const target = posix.join(posix.dirname(file), specifier)
    if (target.startsWith('../') || specifier.startsWith('/')) return 'a package may not import paths outside its src/'
    if (name === 'kafka') return getKafkaViolation(parsedImport, target)
    return name === 'core' ? getCoreViolation(parsedImport, target) : undefined
  }
  if (specifier.startsWith('node:')) return undefined
  const target = specifier.replace(/^#/, '@millrace/')
  const dependency = target.split('/', target.startsWith('@') ? 2 : 1).join('/')
  if (/^@?millrace(\/|$)/.test(dependency) && !ALLOWED_PACKAGE_IMPORTS[name]?.includes(specifier)) {
    return `of Millrace, ${name} may import only ${ALLOWED_PACKAGE_IMPORTS[name]?.join(', ') || 'its own files'}`
  }
  if (dependency === KAFKA_CLIENT && !(name === 'kafka' && getLayer(file) === 'confluent')) {
    return "only kafka's confluent/ may import the Kafka client"
  }
  return isDeclared(dependency)
    ? undefined
    : "it must be a dependency or a peer in this package's package.json and in the root's"
}

function checkPackage(root: string, name: string): { count: number; problems: string[] } {
  const directory = join(root, 'packages', name)
  const [packageDependencies, rootDependencies] = [directory, root]
    .map(readManifest)
    .map((json) => ({ ...json.dependencies, ...json.optionalDependencies, ...json.peerDependencies }))
  const isDeclared = (dependency: string): boolean =>
    dependency in packageDependencies && (dependency.startsWith('@millrace/') || dependency in rootDependencies)
  const files = readdirSync(join(directory, 'src'), { recursive: true, encoding: 'utf8' }).filter((file) =>
    /\.[cm]?ts$/.test(file),
  )
  const imports = files.sort().flatMap((file) => parseImports(join(directory, 'src'), file))
  const problems = imports.flatMap((parsedImport) => {
    const violation = getImportViolation(name, parsedImport, isDeclared)
    return violation
      ? `packages/${name}/src/${parsedImport.file}:${parsedImport.line}: imports ${parsedImport.specifier}, but ${violation}`
      : []
  })
  return { count: imports.length, problems }
}

const root = resolve(process.argv[2] ?? ROOT)
const results = readdirSync(join(root, 'packages'), { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => checkPackage(root, name))
reportProblems(
  `${results.reduce((sum, { count }) => sum + count, 0)} imports`,
  results.flatMap(({ problems }) => problems),
)
