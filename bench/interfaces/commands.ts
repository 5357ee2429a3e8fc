import { type ChildProcess, execFile } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { type KafkaPorts, openPorts } from 'millrace/spi'
import { BenchTopics } from '../support/broker.ts'
import { type Comparison, type Cost, measureOnce } from './comparison.ts'
import { readRecords } from './read-records.ts'

type NodeProcess = Promise<{ stdout: string }> & { child: ChildProcess }

const COMMAND = join(import.meta.dirname, '../../dist/cli/src/bin.js')
const MODULE = join(import.meta.dirname, 'application.ts')
const PLAIN_CLIENT = join(import.meta.dirname, 'plain-client.ts')

/** Measures the time until `topic` has a record. CPU time is not known while the process runs. */
async function measureFirstOutput(ports: KafkaPorts, topic: string): Promise<Cost> {
  const startMs = performance.now()
  let wallMs = 0
  await readRecords(ports, topic, 1, () => (wallMs = performance.now() - startMs))
  return { wallMs, cpuMs: Number.NaN }
}

/** Compares each command, on an application with `size` keys, with a process that does only its unavoidable work. */
export async function* compareCommands(size: number, directory: string): AsyncIterable<Comparison> {
  await using resources = new AsyncDisposableStack()
  const topics = resources.adopt(await BenchTopics.open(), (open) => open.deleteAll())
  const { brokers, prefix } = topics
  const ports = await openPorts({ bootstrapServers: brokers })
  const [input, output, copy] = await Promise.all([
    topics.create('in', size),
    topics.create('out'),
    topics.create('copy'),
  ])
  const env = { ...process.env, BENCH_INPUT_TOPIC: input, BENCH_OUTPUT_TOPIC: output }
  const runNode = (...args: string[]): NodeProcess =>
    promisify(execFile)(process.execPath, args, { env, maxBuffer: Infinity })
  const configFile = join(directory, 'bench.properties')
  writeFileSync(configFile, `application.id=${prefix}\nbootstrap.servers=${brokers}\nstate.dir=${directory}\n`)

  const copier = runNode(PLAIN_CLIENT, brokers, input, '1', copy)
  const [baseline] = await Promise.all([measureFirstOutput(ports, copy), copier])
  const application = runNode(COMMAND, 'run', MODULE, '--config', configFile)
  try {
    const subject = await measureFirstOutput(ports, output)
    await readRecords(ports, output, size)
    yield { name: 'run, until the first output', baselineName: 'copying one record', subject, baseline }
  } finally {
    application.child.kill()
    await application
  }

  const descriptionFile = join(directory, 'topology.json')
  writeFileSync(descriptionFile, (await runNode(COMMAND, 'describe', MODULE, '--format', 'json')).stdout)
  const baselines = {
    'loading the module': await measureOnce(() => runNode(MODULE)),
    'reading one record': await measureOnce(() => runNode(PLAIN_CLIENT, brokers, input, '1')),
    'reading the topic': await measureOnce(() => runNode(PLAIN_CLIENT, brokers, input, `${size}`)),
  }
  const config = ['--config', configFile]
  const commands: [name: string, baselineName: keyof typeof baselines, args: string[]][] = [
    ['describe', 'loading the module', ['describe', MODULE]],
    ['diff', 'loading the module', ['diff', descriptionFile, MODULE]],
    ['status', 'reading one record', ['status', MODULE, ...config]],
    ['reset, the plan', 'reading one record', ['reset', MODULE, ...config]],
    ['peek', 'reading one record', ['peek', MODULE, input, ...config]],
    ['peek --key', 'reading the topic', ['peek', MODULE, input, '--key', 'key-1', ...config]],
    ['store get', 'reading the topic', ['store', 'get', MODULE, 'counts', 'key-1', ...config]],
    ['store scan', 'reading the topic', ['store', 'scan', MODULE, 'counts', ...config]],
  ]
  for (const [name, baselineName, args] of commands) {
    const subject = await measureOnce(() => runNode(COMMAND, ...args))
    yield { name, baselineName, subject, baseline: baselines[baselineName] }
  }
}
