import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { STREAMS_RULES } from '#core/internal'
import { ROOT } from '../support/child.ts'

// Upper-case string literals that are state names, environment variables or third-party codes, not MillraceError codes.
const NOT_ERROR_CODES =
  /^(ERR_|MILLRACE_|PENDING_|NOT_RUNNING$|SQLITE_|SASL_|SPRING_|QUARKUS_|SCHEMA_REGISTRY_UNAVAILABLE$)/

const readProjectFile = (...path) => readFileSync(join(ROOT, ...path), 'utf8')
const findCaptures = (text, pattern) => [...new Set(Array.from(text.matchAll(pattern), (match) => match[1]))].sort()

function readAllSources() {
  return readdirSync(join(ROOT, 'packages'))
    .flatMap((name) => {
      const files = readdirSync(join(ROOT, 'packages', name, 'src'), { recursive: true })
      return files
        .filter((file) => file.endsWith('.ts') && !file.endsWith('error-codes.ts'))
        .map((file) => readProjectFile('packages', name, 'src', file))
    })
    .join('\n')
}

test('the manual and the type ErrorCode list every error code, and no other', () => {
  const codes = findCaptures(readAllSources(), /'([A-Z]+(?:_[A-Z]+)+)'/g).filter((code) => !NOT_ERROR_CODES.test(code))
  expect(findCaptures(readProjectFile('docs', 'errors.md'), /^\| `([A-Z_]+)` /gm)).toEqual(codes)
  expect(findCaptures(readProjectFile('packages/common/src/errors/error-codes.ts'), /^ {2}\| '(\w+)'/gm)).toEqual(codes)
})

test('the manual lists every config key, and no other', () => {
  const keyColumn = findCaptures(readProjectFile('docs', 'configuration.md'), /\| (`[^|]+`) \|$/gm).join()
  expect(findCaptures(keyColumn, /`(\w+)`/g)).toEqual(Object.keys(STREAMS_RULES).sort())
})

test('every config key has a doc comment', () => {
  const sources = ['packages/core/src/api/config.ts', 'packages/kafka/src/ports/connection-config.ts']
    .map((path) => readProjectFile(path))
    .join('\n')
  const interfaces = findCaptures(sources, /^export interface \w+Config\b(.*?)^\}/gms).join('\n')
  expect(findCaptures(interfaces, /\*\/\n {2}readonly (\w+)/g)).toEqual(Object.keys(STREAMS_RULES).sort())
})

test('each difference from Java has test files that exist, and the manual lists every rule that the replay cites', () => {
  const page = readProjectFile('docs', 'java-differences.md')
  const testIndex = readProjectFile('tests/java/RULES.md')
  const rules = findCaptures(page, /^\| `([a-z-]+)` \|/gm)
  expect(findCaptures(testIndex, /^\| `([a-z-]+)` \| `(?:tests|packages)\//gm)).toEqual(rules)
  const paths = findCaptures(testIndex, /`((?:tests|packages)\/[^`]+)`/g)
  expect(paths.filter((path) => !path.endsWith('.ts') || !existsSync(join(ROOT, path)))).toEqual([])

  const replay = readdirSync(join(ROOT, 'tests/java/replay')).map((file) => readProjectFile('tests/java/replay', file))
  const citedRules = findCaptures(replay.join('\n'), /Rule `?([a-z]+(?:-[a-z]+)+)/g)
  expect(citedRules).toContain('window-order')
  expect(rules).toEqual(expect.arrayContaining(citedRules))
})
