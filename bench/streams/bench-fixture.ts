import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { type Admin, openPorts } from 'millrace/spi'
import { RegistryServer } from '../../tests/serdes/registry-server.ts'
import { EVENT_SCHEMA, type Job, type Logic, WINDOW_MS } from './job.ts'
import { CLIENT_OPTIONS, ScenarioTopics } from './scenario-topics.ts'

/** The implementations that can run a job. */
export const IMPLEMENTATIONS = ['millrace', 'java', 'bare', 'eachBatch'] as const
export type Implementation = (typeof IMPLEMENTATIONS)[number]

/** The fields that differ between jobs. `BenchFixture` sets the others, and creates `input` unless it is given. */
export type JobSpec = Pick<Job, 'logic' | 'records' | 'keys' | 'partitions'> & Partial<Job>

/** A started program. */
export interface Program {
  readonly child: ChildProcess
  /** Its first line of JSON. */
  readonly report: Promise<any>
  readonly exitPromise: Promise<unknown>
}

const PROGRAMS = { millrace: 'millrace.js', bare: 'bare.js', eachBatch: 'each-batch.js' }
/** The other workloads share their input. */
const LOGICS_WITH_DEDICATED_INPUT: readonly Logic[] = ['avro', 'session', 'join', 'table-join']
const RUN_TIMEOUT_MS = 60 * 60 * 1000
export const INPUT_PREFIX: string = `input-${process.pid}-`

/** Manages the benchmark's topics and the processes of the implementations. */
export class BenchFixture {
  readonly scenarioTopics: ScenarioTopics
  readonly registry: RegistryServer
  private readonly admin: Admin
  private readonly brokers: string
  private readonly classPath: string
  private readonly directory: string
  private readonly inputs = new Map<string, Pick<Job, 'input' | 'firstTimestamp'>>()
  private jobCount = 0

  private constructor(admin: Admin, registry: RegistryServer, brokers: string, classPath: string, directory: string) {
    this.admin = admin
    this.scenarioTopics = new ScenarioTopics(admin, brokers)
    this.registry = registry
    this.brokers = brokers
    this.classPath = classPath
    this.directory = directory
  }

  static async open(brokers: string, classPath: string, directory: string): Promise<BenchFixture> {
    const ports = await openPorts({ bootstrapServers: brokers })
    const admin = await ports.admin(CLIENT_OPTIONS)
    return new BenchFixture(admin, await new RegistryServer().start(), brokers, classPath, directory)
  }

  /** Calls `work` with a job, whose input is empty unless `fillsInput`. Then deletes the job's topics and state. */
  async withJob<T>(
    spec: JobSpec,
    callback: (job: Job) => Promise<T>,
    fillsInput: boolean = spec.variant !== 'free',
  ): Promise<T> {
    const id = `bench-${process.pid}-${++this.jobCount}`
    const { logic, records, keys, partitions } = spec
    const inputKey = fillsInput
      ? `${LOGICS_WITH_DEDICATED_INPUT.includes(logic) ? logic : 'events'}-${records}-${keys}-${partitions}`
      : id
    const existingInput = this.inputs.get(inputKey)
    // From the middle of a window, so that the last one is long enough to close its predecessor in every partition.
    const firstTimestamp = (Math.floor((Date.now() - records) / WINDOW_MS) - 0.5) * WINDOW_MS
    const input = existingInput ?? { input: `${INPUT_PREFIX}${inputKey}`, firstTimestamp }
    const job: Job = {
      ...input,
      id,
      brokers: this.brokers,
      registry: this.registry.url,
      schema: EVENT_SCHEMA,
      secondInput: `${input.input}-second`,
      output: `${id}-out`,
      stateDir: join(this.directory, id),
      ...spec,
    }
    const createsInput = !spec.input && !existingInput
    const inputTopics = createsInput ? [job.input, ...(logic.endsWith('join') ? [job.secondInput] : [])] : []
    for (const name of [...inputTopics, job.output]) await this.admin.createTopic({ name, partitionCount: partitions })
    if (createsInput && fillsInput) await this.runTool('fill', job)
    if (createsInput) this.inputs.set(inputKey, input)
    try {
      return await callback(job)
    } finally {
      await this.deleteTopics(`${id}-`)
      rmSync(job.stateDir, { recursive: true, force: true })
    }
  }

  start(implementation: Implementation, job: Job): Program {
    if (implementation === 'java') return this.spawnJava('StreamsBench', JSON.stringify(job))
    const flags = process.env.BENCH_NODE_FLAGS?.split(' ') ?? []
    const program = fileURLToPath(new URL(PROGRAMS[implementation], import.meta.url))
    return spawnProgram(process.execPath, [...flags, program, JSON.stringify(job)])
  }

  run<T>(implementation: Implementation, job: Job): Promise<T> {
    return waitForReport(this.start(implementation, job))
  }

  runTool<T>(command: 'fill' | 'check' | 'probe', job: Job): Promise<T> {
    return waitForReport(this.spawnJava('BenchTool', command, JSON.stringify(job)))
  }

  async close(): Promise<void> {
    await this.deleteTopics(INPUT_PREFIX)
    await Promise.all([this.admin.close(), this.registry.stop()])
  }

  private async deleteTopics(prefix: string): Promise<void> {
    const names = (await this.admin.listTopics()).filter((name) => name.startsWith(prefix))
    await Promise.all(names.map((name) => this.admin.deleteTopic(name)))
  }

  private spawnJava(...args: string[]): Program {
    return spawnProgram('java', ['-Xmx1g', '-XX:+UseParallelGC', '-cp', this.classPath, ...args])
  }
}

async function waitForReport<T>({ report, exitPromise }: Program): Promise<T> {
  return (await Promise.all([report, exitPromise]))[0]
}

function spawnProgram(command: string, args: readonly string[]): Program {
  const child = spawn(command, args, { timeout: RUN_TIMEOUT_MS })
  let log = ''
  child.stderr.on('data', (chunk) => {
    log += chunk
  })
  const createFailure = (): Error => new Error(`${command} ${args.at(-1)} failed:\n${log}`)
  const exitPromise = once(child, 'close').then(([code, signal]) => {
    if (code !== 0 && signal !== 'SIGKILL') throw createFailure()
  })
  const report = new Promise((resolve, reject) => {
    createInterface({ input: child.stdout }).on('line', (line) => {
      if (line.startsWith('{') && !line.startsWith('{"level"')) resolve(JSON.parse(line))
      else log += `${line}\n`
    })
    child.on('close', () => reject(createFailure()))
  })
  return { child, report, exitPromise }
}
