// Runs examples/deploy without Docker: a temporary directory simulates the image's file system.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { parseAllDocuments } from 'yaml'
import { ROOT } from '../../scripts/checks/report.ts'
import { findFreePort } from '../support/port.ts'
import { waitFor } from '../support/wait.ts'
import { verifyPaymentTotals } from './payments.ts'
import { runCommand } from './shell.ts'

const EXAMPLE = join(ROOT, 'examples/deploy')
const IS_ROOT = process.getuid?.() === 0

/** The runtime configuration that the Dockerfile declares. */
export interface Image {
  readonly root: string
  workdir: string
  user: number
  env: Record<string, string>
  entrypoint: string[]
  cmd: string[]
}

/** Executes the Dockerfile. Both stages share the directory `root`, so `COPY --from` is skipped. */
export async function buildImage(root: string, tarball: string, env: NodeJS.ProcessEnv): Promise<Image> {
  const context = `${root}-context`
  cpSync(EXAMPLE, context, { recursive: true })
  cpSync(tarball, join(context, basename(tarball)))
  const image: Image = { root, workdir: root, user: 0, env: {}, entrypoint: [], cmd: [] }
  const rebasePaths = (text: string): string => text.replace(/(?<=^|[ =])\/(?=app\b|var\/)/g, `${root}/`)
  const runShell = (command: string, cwd: string): Promise<string> =>
    runCommand(['sh', '-c', command], { cwd, env: { ...env, npm_config_prefer_offline: 'true' } })
  for (const [, instruction, rawArguments] of readFileSync(join(EXAMPLE, 'Dockerfile'), 'utf8').matchAll(
    /^([A-Z]+) (.*)$/gm,
  )) {
    const text = rebasePaths(rawArguments!)
    if (instruction === 'WORKDIR') {
      image.workdir = text
      mkdirSync(text, { recursive: true })
    } else if (instruction === 'COPY') {
      const [source, target] = text.split(' ')
      if (!source!.startsWith('--from')) await runShell(`cp ${source} "${join(image.workdir, target!)}"`, context)
    } else if (instruction === 'RUN') await runShell(IS_ROOT ? text : text.replace(/ -[og] \d+/g, ''), image.workdir)
    else if (instruction === 'USER') image.user = Number.parseInt(text, 10)
    else if (instruction === 'ENV') image.env[text.split('=')[0]!] = text.split('=')[1]!
    else if (instruction === 'ENTRYPOINT') image.entrypoint = JSON.parse(text)
    else if (instruction === 'CMD') image.cmd = JSON.parse(text)
    else assert.match(instruction!, /^(FROM|EXPOSE)$/)
  }
  return image
}

/** Copies the Node.js binary, which the image's user may be unable to access, and returns the copy's directory. */
function copyNode(root: string): string {
  cpSync(process.execPath, join(root, 'bin/node'))
  chmodSync(dirname(root), 0o755)
  return join(root, 'bin')
}

/** Runs the entry point as the StatefulSet would, but on a free port of loopback. */
export async function runImage(image: Image): Promise<void> {
  const manifests = parseAllDocuments(readFileSync(join(EXAMPLE, 'statefulset.yaml'), 'utf8')).map((document) =>
    document.toJS(),
  )
  const pod = manifests.find(({ kind }) => kind === 'StatefulSet').spec.template.spec
  const [container] = pod.containers
  const stateDir = join(image.root, container.volumeMounts[0].mountPath)
  assert.ok(
    image.user > 0 && image.user === pod.securityContext.runAsUser,
    `The image's USER ${image.user} must be non-root and equal runAsUser ${pod.securityContext.runAsUser}`,
  )

  const port = await findFreePort()
  const args = image.cmd.map((arg) => (arg === `${container.ports[0].containerPort}` ? `${port}` : arg))
  const fetchPath = (path: string): Promise<Response | undefined> =>
    fetch(`http://127.0.0.1:${port}${path}`).catch(() => undefined)
  const PATH = copyNode(image.root)
  await runCommand(['chmod', '-R', 'a-w', image.workdir], { cwd: image.root })
  try {
    await verifyPaymentTotals(async (id, totalsRead) => {
      const settings: Record<string, string | undefined> = {
        APPLICATION_ID: id,
        KAFKA_BROKERS: process.env.KAFKA_BROKERS,
      }
      const podEnv = Object.fromEntries(container.env.map(({ name }: { name: string }) => [name, settings[name]]))
      const [program, ...rest] = [...image.entrypoint, ...args, '--host', '127.0.0.1']
      const child = spawn(program!, rest, {
        cwd: image.workdir,
        env: { PATH, ...image.env, ...podEnv },
        stdio: ['ignore', 'ignore', 'inherit'],
        ...(IS_ROOT && { uid: image.user, gid: image.user }),
      })
      const exited = once(child, 'exit')
      try {
        await Promise.race([totalsRead, exited.then(([code]) => assert.fail(`The entry point ended with ${code}`))])
        for (const { httpGet } of [container.startupProbe, container.livenessProbe, container.readinessProbe]) {
          await waitFor(httpGet.path, async () => (await fetchPath(httpGet.path))?.ok)
        }
        assert.match(
          await (await fetchPath('/metrics'))!.text(),
          /^millrace_records_processed_total\{.*node="sum"\} 2$/m,
        )
        child.kill('SIGTERM')
        assert.deepEqual(await exited, [0, null])
        assert.deepEqual(readdirSync(stateDir), [id])
      } finally {
        child.kill('SIGKILL')
      }
    })
  } finally {
    await runCommand(['chmod', '-R', 'u+w', image.workdir], { cwd: image.root })
  }
}
