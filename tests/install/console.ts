import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { spawnCommand } from '../support/child.ts'
import { uniqueName } from '../support/topics.ts'
import type { Project } from './project.ts'

const CONSOLE_MODULE = /\/(millrace\/dist|@millrace)\/console\//

/** Returns the Node.js options that log each module that a process loads, and a function that reads the log. */
function traceModules({ directory }: Project, name: string): [options: string[], readLog: () => string] {
  const [hookPath, logPath] = [join(directory, `${name}.mjs`), join(directory, `${name}.log`)]
  writeFileSync(
    hookPath,
    `import { appendFileSync } from 'node:fs'
    import { registerHooks } from 'node:module'
    registerHooks({ load: (url, context, next) => (appendFileSync(${JSON.stringify(logPath)}, url + '\\n'), next(url, context)) })`,
  )
  return [['--import', pathToFileURL(hookPath).href], () => readFileSync(logPath, 'utf8')]
}

/** Checks that no entry point, application or other command loads the console. */
export async function verifyConsoleIsNotLoaded(project: Project, commandPath: string): Promise<void> {
  const [options, readLog] = traceModules(project, 'service-modules')
  for (const args of [['module/entry-points.js'], ['module/in-process.js'], [commandPath, 'run', '--help']])
    await project.run([process.execPath, ...options, ...args])
  assert.match(readLog(), /kafka-streams\.js/)
  assert.doesNotMatch(readLog(), CONSOLE_MODULE)
}

/** Checks that `millrace ui` serves its page from the installed files, and reads the broker. */
export async function verifyConsoleIsServed(project: Project, commandPath: string): Promise<void> {
  const [options, readLog] = traceModules(project, 'console-modules')
  const settings = ['--application-id', uniqueName('ui'), '--bootstrap-servers', process.env.KAFKA_BROKERS!]
  const args = [...options, commandPath, 'ui', join(project.directory, 'module/topology.js'), ...settings]
  const child = spawnCommand('millrace ui', process.execPath, args, project.env)
  try {
    const [, origin, token] = /(http:[^#]+)\/#\/\?token=(\S+)/.exec(await child.waitForLine(/http:/))!
    const fetchText = async (path: string): Promise<string> =>
      (await fetch(origin + path, { headers: { authorization: `Bearer ${token}` } })).text()
    assert.match(await fetchText('/'), /src="\/app\.js"/)
    assert.match(await fetchText('/app.js'), /Hot keys/)
    assert.match(await fetchText('/style.css'), /\.vertex/)
    assert.match(await fetchText('/api/activity'), /"state":"stopped"/)
    assert.match(readLog(), CONSOLE_MODULE)
    assert.doesNotMatch(readLog(), /esbuild/)
  } finally {
    await child.kill()
  }
}
