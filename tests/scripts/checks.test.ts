import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../../scripts/checks/report.ts'

function createDirectoryWithFiles(files: Record<string, string>) {
  const directory = mkdtempSync(join(tmpdir(), 'millrace-checks-'))
  onTestFinished(() => rmSync(directory, { recursive: true }))
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true })
    writeFileSync(join(directory, name), text)
  }
  return directory
}

const runCheck = (name: string, argument: string) =>
  spawnSync(process.execPath, [`scripts/checks/${name}.ts`, argument], {
    cwd: ROOT,
    encoding: 'utf8',
  })

test('check-imports reports each forbidden import, and no other', () => {
  const allowed = {
    'core/src/runtime/a.ts': "import { b } from '../task/b.js'\n// import '../confluent/ports.js'",
    'core/src/runtime/loop/a.ts': "import '../commit/a.js'",
    'kafka/src/confluent/a.ts': "import kafka from '@confluentinc/kafka-javascript'",
    'kafka/src/open-ports.ts': "await import('./confluent/ports.js')",
    'dsl/src/a.ts': "import { Stores } from '#stores'",
  }
  const forbidden = {
    'core/src/task/up.ts': "import type {\n  A,\n} from '../runtime/a.js'",
    'core/src/api/up.ts': "export * from '../topology/a.js'",
    'core/src/runtime/state/up.ts': "import '../commit/a.js'",
    'core/src/runtime/loop/top.ts': "import '../instance.js'",
    'core/src/config/up.ts': "import '../task/b.js'",
    'kafka/src/confluent/up.ts': "import { a } from '#core'",
    'loader/src/runtime.ts': "import { a } from '#core/internal'",
    'core/src/topology/wiring.ts': "import { a } from '../index.js'",
    'kafka/src/static.ts': "import { a } from './confluent/ports.js'",
    'kafka/src/clients/second-loader.ts': "await import('../confluent/ports.js')",
    'core/src/task/client.ts': "createRequire(import.meta.url)('@confluentinc/kafka-javascript')",
    'core/src/uses-stores.ts': "import '#stores'",
    'dsl/src/spi.ts': "import { Task } from '#core/spi'",
    'stores/src/reach.ts': "import { a } from '../../core/src/index.js'",
    'stores/src/sibling.ts': "import { Serdes } from '#serdes'",
    'stores/src/root.ts': "import { Serdes } from 'millrace/serdes'",
    'stores/src/undeclared.ts': "import { z } from 'zod'",
  }
  const names = ['@confluentinc/kafka-javascript', '@millrace/core', '@millrace/stores', '@millrace/serdes', 'millrace']
  const manifest = JSON.stringify({ dependencies: Object.fromEntries(names.map((name) => [name, '*'])) })
  const sources = Object.entries({ ...allowed, ...forbidden }).flatMap(([name, text]) => [
    [`packages/${name}`, text],
    [`packages/${name.split('/')[0]}/package.json`, manifest],
  ])
  const { status, stdout } = runCheck(
    'imports',
    createDirectoryWithFiles({ 'package.json': manifest, ...Object.fromEntries(sources) }),
  )
  const reported = Array.from(stdout.matchAll(/^packages\/(\S+):1: /gm), (match) => match[1])
  expect(reported.sort()).toEqual(Object.keys(forbidden).sort())
  expect(status).toBe(1)
})

test('check-docs names the line of each sample that does not compile and of each broken link', () => {
  const page = [
    '# A `title`',
    '[good](#a-title) [good](other.md#there) `[code](nothing.md)`',
    '```ts',
    'const shared = 1',
    '```',
    '```ts',
    'const fine = [0][0]?.toFixed()',
    'console.log(shared)',
    '```',
    '[bad](missing.md)',
    '[bad](other.md#not-there)',
  ]
  const directory = createDirectoryWithFiles({ 'page.md': page.join('\n'), 'other.md': '## There' })
  const { status, stdout } = runCheck('docs', join(directory, 'page.md'))
  expect(stdout.replaceAll(`${directory}/`, '').trim().split('\n')).toEqual([
    "page.md:8: error TS2304: Cannot find name 'shared'.",
    'page.md:10: links to missing.md, but there is no such file',
    'page.md:11: links to other.md#not-there, but there is no such heading',
    '1 pages, 2 samples: 3 problems',
  ])
  expect(status).toBe(1)
})
