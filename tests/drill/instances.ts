import { appendFileSync, rmSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import type { StreamsConfig } from 'millrace'
import { parseTaskCounts, type TaskCounts } from '../chaos/task-counts.ts'
import { queryWorker } from '../chaos/worker-query.ts'
import { type Child, spawnCommand, spawnProgram } from '../support/child.ts'
import { compileJava } from '../support/java.ts'

/** Returns the application id of an implementation. */
export const getApplicationId = (implementation: ImplementationName): string => `drill-${implementation}`

export type ImplementationName = 'millrace' | 'java'

/** Starts instances of the application on one library, exactly-once and otherwise with default settings. */
export interface Implementation {
  readonly name: ImplementationName
  spawn(bootstrapServers: string, stateDir: string): Child
  remove(): void
}

/** The path of Millrace's application. */
export const WORKER: string = fileURLToPath(new URL('../chaos/worker.ts', import.meta.url))

const SHUTDOWN_TIMEOUT_MS = 60_000

export async function openImplementation(
  name: ImplementationName,
  standbys: number | undefined,
): Promise<Implementation> {
  const applicationId = getApplicationId(name)
  if (name === 'java') {
    const program = await compileJava(new URL('DrillApplication.java', import.meta.url))
    const spawn = (servers: string, stateDir: string): Child =>
      program.spawn(
        [applicationId, servers, stateDir, ...(standbys === undefined ? [] : [String(standbys)])],
        ['-Xmx512m'],
      )
    return { name, spawn, remove: program.remove }
  }
  return {
    name,
    // Preloaded changelogs without offsets are indistinguishable from state whose offsets have expired.
    spawn: (servers, stateDir) =>
      spawnMillrace(WORKER, { numStandbyReplicas: standbys, lostOffsetPolicy: 'reset' }, servers, stateDir),
    remove: () => {},
  }
}

/** Starts the worker, or a copy in another checkout, which then runs that checkout's Millrace. */
export function spawnMillrace(
  worker: string,
  settings: Partial<StreamsConfig>,
  bootstrapServers: string,
  stateDir: string,
): Child {
  const config = { applicationId: getApplicationId('millrace'), ...settings }
  const args = [JSON.stringify({ ...config, bootstrapServers, stateDir })]
  // Another checkout runs its build, because plain Node.js may be unable to load its source.
  return worker === WORKER ? spawnProgram(worker, args) : spawnCommand(worker, process.execPath, [worker, ...args])
}

/** One application instance. Its state directory persists across restarts; its output goes to `<stateDir>.log`. */
export class Instance {
  private readonly implementation: Implementation
  private readonly servers: string
  private readonly stateDir: string
  private child: Child | undefined
  private earlierFullRestores = 0

  constructor(implementation: Implementation, servers: string, stateDir: string) {
    this.implementation = implementation
    this.servers = servers
    this.stateDir = stateDir
  }

  /** Whether all its tasks are running. Throws if its process has exited unexpectedly. */
  get isRunning(): boolean {
    if (this.child?.isRunning() === false) throw new Error(`An instance ended: ${this.child.stderr().slice(-1000)}`)
    return this.child?.lines.findLast((line) => line.startsWith('state ')) === 'state RUNNING'
  }

  /** Whether it would pass a readiness probe. For Java, this is the state RUNNING. */
  get isReady(): boolean {
    return this.implementation.name === 'java' ? this.isRunning : this.child?.lines.includes('ready') === true
  }

  get isStarted(): boolean {
    return this.child !== undefined
  }

  get taskCounts(): TaskCounts {
    return parseTaskCounts(this.child?.lines ?? [])
  }

  /** The number of active-task stores that it has restored from offset 0, over all its processes. */
  get fullRestores(): number {
    return this.earlierFullRestores + (this.child?.lines.filter((line) => line === 'full restore').length ?? 0)
  }

  deleteDisk(): void {
    rmSync(this.stateDir, { recursive: true, force: true })
  }

  start(): void {
    this.child = this.implementation.spawn(this.servers, this.stateDir)
  }

  /** Returns the number of task rollbacks, or undefined for Java, which has no such metric. */
  async countRollbacks(): Promise<number | undefined> {
    const { child } = this
    if (this.implementation.name === 'java' || !child) return undefined
    return Number(await queryWorker(child, 'rollbacks'))
  }

  /** Ends the process. After SIGTERM, it must exit by itself. */
  async stop(signal: 'SIGTERM' | 'SIGKILL'): Promise<void> {
    const { child } = this
    if (!child) return
    this.earlierFullRestores = this.fullRestores
    this.child = undefined
    const timer = setTimeout(() => void child.kill(), SHUTDOWN_TIMEOUT_MS)
    const exitStatus = await child.kill(signal)
    clearTimeout(timer)
    appendFileSync(`${this.stateDir}.log`, `${child.lines.join('\n')}\n${child.stderr()}ended: ${exitStatus}\n`)
    if (exitStatus === 'SIGKILL' && signal !== 'SIGKILL')
      throw new Error('An instance did not exit after it was closed.')
  }
}
