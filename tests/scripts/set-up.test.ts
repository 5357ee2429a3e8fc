import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../../scripts/checks/report.ts'

/** Runs `script` in an empty checkout, with mock system tools that log their calls. */
function runSetup(
  machine: { root: boolean; headers: boolean; prebuilt: boolean },
  script = 'ensure_installed; ensure_installed',
) {
  const directory = mkdtempSync(join(tmpdir(), 'millrace-set-up-'))
  onTestFinished(() => rmSync(directory, { recursive: true }))
  const tools = {
    id: `echo ${machine.root ? 0 : 1000}`,
    cc: 'test -e headers',
    'c++': 'true',
    make: 'true',
    python3: 'true',
    'apt-get': 'if [ "$1" = install ]; then echo apt-get >>calls; touch headers; fi',
    npx: `shift 2; echo "pnpm $* linking=$CKJS_LINKING" | sed 's/ install --frozen-lockfile//' >>calls
      echo compiler output; mkdir -p node_modules
      case "$*" in
        *--ignore-scripts) ;;
        rebuild*) cp -r "addons/\${2%/*}" node_modules ;;
        *) ${machine.prebuilt} || test -e headers && cp -r addons/* node_modules ;;
      esac`,
  }
  const files = {
    ...Object.fromEntries(Object.entries(tools).map(([name, script]) => [`bin/${name}`, `#!/bin/sh\n${script}\n`])),
    ...(machine.headers && { headers: '' }),
    'addons/@confluentinc/kafka-javascript/index.js': '',
    'package.json': '{"config":{"pnpm":"12"}}',
    'pnpm-lock.yaml': '',
  }
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true })
    writeFileSync(join(directory, name), text, { mode: 0o755 })
  }
  cpSync(join(ROOT, 'scripts/lib/common.sh'), join(directory, 'scripts/lib/common.sh'))
  const env = { PATH: `${join(directory, 'bin')}:${process.env.PATH}` }
  const { status, stderr } = spawnSync('bash', ['-c', `source scripts/lib/common.sh; ${script}`], {
    cwd: directory,
    env,
    encoding: 'utf8',
  })
  const calls = readFileSync(join(directory, 'calls'), 'utf8').trim().split('\n')
  expect(stderr.includes('compiler output'), 'The log is shown for a failure, and only then').toBe(status !== 0)
  return { status, calls, hint: /sudo apt-get.*/.exec(stderr)?.[0] }
}

test('a user who gets prebuilt addons needs no system package', () => {
  expect(runSetup({ root: false, headers: false, prebuilt: true })).toEqual({ status: 0, calls: ['pnpm linking='] })
})

test("a machine with the headers compiles against the system's libraries", () => {
  expect(runSetup({ root: false, headers: true, prebuilt: false })).toEqual({
    status: 0,
    calls: ['pnpm linking=dynamic'],
  })
})

test('root gets the headers before anything is compiled', () => {
  const calls = ['apt-get', 'pnpm linking=dynamic']
  expect(runSetup({ root: true, headers: false, prebuilt: false })).toEqual({ status: 0, calls })
})

test('the demo builds no Kafka addon and needs none of its headers, until a later script does', () => {
  const machine = { root: true, headers: false, prebuilt: false }
  const demoCalls = ['pnpm --ignore-scripts linking=']
  expect(runSetup(machine, 'ensure_installed --no-kafka-addon; ensure_installed --no-kafka-addon')).toEqual({
    status: 0,
    calls: demoCalls,
  })
  expect(
    runSetup(machine, 'ensure_installed --no-kafka-addon; ensure_installed; ensure_installed --no-kafka-addon'),
  ).toEqual({
    status: 0,
    calls: [...demoCalls, 'apt-get', 'pnpm linking=dynamic'],
  })
})

test('a non-root user without headers gets the apt-get command, and no addon is built without TLS', () => {
  expect(runSetup({ root: false, headers: false, prebuilt: false })).toEqual({
    status: 1,
    calls: ['pnpm linking='],
    hint: 'sudo apt-get install -y libssl-dev zlib1g-dev libzstd-dev libcurl4-openssl-dev',
  })
})
