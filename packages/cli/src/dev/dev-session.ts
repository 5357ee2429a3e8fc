import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { getErrorMessage } from '#common'
import { type DevStatus, HttpError, type RecordForm } from '#console'
import { createUsageError } from '../errors.ts'
import type { ParsedRecords } from './protocol.ts'
import { SourceWatcher } from './source-watcher.ts'
import type { Step } from './steps.ts'
import { WorkerClient } from './worker-client.ts'

// Every step keeps its trace in memory, and is repeated at each reload.
const MAX_STEP_COUNT = 50_000

/** Keeps the steps, and repeats them in a new process whenever a source file changes. */
export class DevSession implements AsyncDisposable {
  private readonly modulePath: string
  private readonly warn: (line: string) => void
  private readonly startTimeMs = Math.floor(Date.now() / 1000) * 1000
  private readonly directory = mkdtempSync(join(tmpdir(), 'millrace-dev-'))
  private readonly watcher = new SourceWatcher(() => this.reload())
  private readonly firstLoad = Promise.withResolvers<void>()
  private steps: Step[] = []
  private worker: WorkerClient | undefined
  /** Resolves when the current load has ended. Undefined afterwards. */
  private loading: PromiseWithResolvers<void> | undefined
  private status: Omit<DevStatus, 'modulePath' | 'stepCount'>

  constructor(modulePath: string, warn: (line: string) => void) {
    this.modulePath = modulePath
    this.warn = warn
    this.status = { state: 'loading', error: undefined, version: 0, clockMs: this.startTimeMs, inputs: [] }
    this.watcher.add(realpathSync(modulePath))
    this.reload()
  }

  getStatus(): DevStatus {
    return { ...this.status, modulePath: this.modulePath, stepCount: this.steps.length }
  }

  /** Resolves once the module has been loaded without an error. */
  waitForFirstLoad(): Promise<void> {
    return this.firstLoad.promise
  }

  /** Runs `callback` after the current load, and again if a reload interrupts it. */
  async withWorker<T>(callback: (worker: WorkerClient) => Promise<T>): Promise<T> {
    for (;;) {
      while (this.loading) await this.loading.promise
      const { worker } = this
      if (!worker) throw new HttpError(503, `${this.modulePath} cannot be loaded. The Records screen shows the error.`)
      try {
        return await callback(worker)
      } catch (error) {
        if (worker === this.worker) throw error
      }
    }
  }

  sendForm(form: RecordForm): Promise<number> {
    return this.addSteps((worker) => worker.call('parseForm', form))
  }

  /** Sends all records of a JSON Lines file, or none if a line is invalid. Returns their count. */
  sendFile(fileName: string, text: string, defaultTopic: string | undefined): Promise<number> {
    return this.addSteps((worker) => worker.call('parseFile', fileName, text, defaultTopic))
  }

  advanceClock(durationMs: number): Promise<number> {
    return this.addSteps(async () => ({ steps: [{ durationMs }], needsRestart: false }))
  }

  /** Removes one step, or all of them, and replays the others. */
  removeSteps(stepId: number | undefined): void {
    if (stepId !== undefined && !this.steps[stepId - 1]) throw new HttpError(404, 'There is no such step.')
    this.steps = stepId === undefined ? [] : this.steps.toSpliced(stepId - 1, 1)
    this.reload()
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.watcher[Symbol.dispose]()
    const { worker } = this
    this.worker = undefined
    await worker?.kill()
    rmSync(this.directory, { recursive: true, force: true })
  }

  private async addSteps(
    parse: (worker: WorkerClient) => Promise<Omit<ParsedRecords, 'steps'> & { steps: Step[] }>,
  ): Promise<number> {
    const [worker, { steps, needsRestart }] = await this.withWorker(
      async (worker) => [worker, await parse(worker)] as const,
    )
    if (this.steps.length + steps.length > MAX_STEP_COUNT)
      throw createUsageError(`${steps.length} more steps would exceed the limit of ${MAX_STEP_COUNT}.`)
    this.steps = this.steps.concat(steps)
    if (needsRestart || worker !== this.worker) this.reload()
    // If the process ends meanwhile, the next load replays the steps.
    else
      await worker
        .call('runSteps', steps)
        .then(() => this.refreshStatus(worker))
        .catch(() => {})
    await this.loading?.promise
    return steps.length
  }

  private updateStatus(changes: Partial<DevStatus>): void {
    this.status = { ...this.status, ...changes, version: this.status.version + 1 }
  }

  private async refreshStatus(worker: WorkerClient): Promise<void> {
    const status = await worker.call('getStatus')
    if (worker === this.worker)
      this.updateStatus({ ...status, state: status.error === undefined ? 'running' : 'stopped' })
  }

  private reload(): void {
    void this.worker?.kill()
    const stateDir = mkdtempSync(join(this.directory, 'state-'))
    const worker = new WorkerClient((path) => {
      try {
        if (worker === this.worker) this.watcher.add(path)
      } catch (error) {
        this.warn(`Cannot watch ${path}: ${getErrorMessage(error)}`)
      }
    })
    this.worker = worker
    this.loading ??= Promise.withResolvers()
    this.watcher.includesUnknownFiles = false
    this.updateStatus({ state: 'loading', error: undefined, failedStepId: undefined })
    const endLoad = (error: string | undefined): void => {
      if (worker !== this.worker) return
      this.loading?.resolve()
      this.loading = undefined
      if (error === undefined) {
        this.firstLoad.resolve()
        return
      }
      this.worker = undefined
      this.watcher.includesUnknownFiles = true
      this.updateStatus({ state: 'invalid', error })
      this.warn(error)
      void worker.kill()
    }
    void worker.exited.then((reason) => {
      endLoad(reason)
      rmSync(stateDir, { recursive: true, force: true })
    })
    worker
      .call('start', this.modulePath, { stateDir, startTimeMs: this.startTimeMs }, this.steps)
      .then(() => this.refreshStatus(worker))
      .then(
        () => endLoad(undefined),
        (error) => endLoad(getErrorMessage(error)),
      )
  }
}
