import { appendFileSync, rmSync } from 'node:fs'
import { type Child, spawnProgram } from '../support/child.ts'
import type { BrokerProxy } from '../support/proxy.ts'
import { parseTaskCounts, type TaskCounts } from './task-counts.ts'
import { queryWorker } from './worker-query.ts'

const SHUTDOWN_TIMEOUT_MS = 90_000
const FETCH = 1
const JOIN_GROUP = 11

/** One machine: a disk, a network link, and a supervisor that keeps an instance running. */
export class Host {
  readonly name: string
  private readonly stateDir: string
  private readonly proxy: BrokerProxy
  private readonly config: object
  /** Process exits that no injected fault explains. */
  readonly unexpectedExits: string[] = []
  private joinCount = 0
  private restoreDelayMs = 0
  private stopping: Promise<void> | undefined
  private child!: Child
  private supervising: Promise<void>
  private isStopping = false
  private wasKilled = false
  private losesDisk = false
  private reconnectTimer: NodeJS.Timeout | undefined

  /** The instance's output goes to `<stateDir>.log`. */
  constructor(name: string, stateDir: string, proxy: BrokerProxy, config: object) {
    this.name = name
    this.stateDir = stateDir
    this.proxy = proxy
    this.config = config
    proxy.delayRequests(({ apiKey, clientId }) => {
      if (apiKey === JOIN_GROUP) this.joinCount++
      return apiKey === FETCH && /-(restore|standby)$/.test(clientId) ? this.restoreDelayMs : 0
    })
    this.supervising = this.supervise()
  }

  /** Whether the instance has reached RUNNING and is connected. */
  get isWorking(): boolean {
    return this.child.isRunning() && !this.reconnectTimer && this.child.lines.includes('state RUNNING')
  }

  get taskCounts(): TaskCounts {
    return parseTaskCounts(this.child.lines)
  }

  /** The number of JoinGroup requests of this host's instances. */
  get joins(): number {
    return this.joinCount
  }

  /** The number of stores that the current instance has restored from offset 0. */
  get fullRestores(): number {
    return this.child.lines.filter((line) => line === 'full restore').length
  }

  /** Whether it restores a task, or fills a new standby. */
  get isRestoring(): boolean {
    const report = this.child.lines.findLast((line) => line.startsWith('restores '))
    return this.child.isRunning() && report !== undefined && report !== 'restores 0'
  }

  /** Delays each changelog fetch by `delayMs`, to prolong restores. */
  delayRestores(delayMs: number): void {
    this.restoreDelayMs = delayMs
  }

  /** The contents of the stores of its active tasks, or also of its standbys. */
  async readRows(scope: 'active' | 'all'): Promise<string[]> {
    return JSON.parse(await queryWorker(this.child, `${scope} rows`))
  }

  async kill(disk: 'kept' | 'lost'): Promise<void> {
    this.losesDisk = disk === 'lost'
    this.wasKilled = true
    await this.child.kill()
  }

  /** Sends SIGTERM. The instance must exit regardless of the network state. */
  async shutDown(): Promise<void> {
    const { child } = this
    const timer = setTimeout(() => void child.kill(), SHUTDOWN_TIMEOUT_MS)
    await child.kill('SIGTERM')
    clearTimeout(timer)
  }

  breakLink(mode: 'hold' | 'cut', durationMs: number): void {
    clearTimeout(this.reconnectTimer)
    this.proxy[mode]()
    this.reconnectTimer = setTimeout(() => {
      this.reconnectTimer = undefined
      this.proxy.restore()
    }, durationMs)
  }

  stop(): Promise<void> {
    this.stopping ??= this.stopPermanently()
    return this.stopping
  }

  private async stopPermanently(): Promise<void> {
    this.isStopping = true
    clearTimeout(this.reconnectTimer)
    this.proxy.restore()
    await this.shutDown()
    await this.supervising
    await this.proxy.close()
  }

  private async supervise(): Promise<void> {
    while (!this.isStopping) {
      const config = { ...this.config, bootstrapServers: this.proxy.address, stateDir: this.stateDir }
      this.child = spawnProgram(new URL('worker.ts', import.meta.url), [JSON.stringify(config), '--join'])
      const exitStatus = await this.child.exited
      appendFileSync(
        `${this.stateDir}.log`,
        `${this.child.lines.join('\n')}\n${this.child.stderr()}ended: ${exitStatus}\n`,
      )
      // SIGTERM ends a process that is still loading.
      if (exitStatus !== 0 && exitStatus !== 'SIGTERM' && !(exitStatus === 'SIGKILL' && this.wasKilled)) {
        this.unexpectedExits.push(`${this.name} ended with ${exitStatus}: ${this.child.stderr().trim().slice(0, 1000)}`)
      }
      if (this.losesDisk) rmSync(this.stateDir, { recursive: true, force: true })
      this.losesDisk = false
      this.wasKilled = false
    }
  }
}
