import { type ChildProcess, fork } from 'node:child_process'
import { url as getInspectorUrl } from 'node:inspector'
import { extname } from 'node:path'
import { HttpError } from '#console'
import { CommandError } from '../errors.ts'
import { HEARTBEAT_INTERVAL_MS, type WorkerApi, type WorkerMessage } from './protocol.ts'

// Intervals are counted instead of timed, so that a suspended machine causes no timeout.
const MAX_MISSED_HEARTBEATS = 30
const BLOCKED_MESSAGE =
  `The module has blocked its event loop for ${(MAX_MISSED_HEARTBEATS * HEARTBEAT_INTERVAL_MS) / 1000} s. ` +
  'Check it for an endless loop.'

/** Starts the process that runs the module, and calls its methods. */
export class WorkerClient {
  /** Resolves with the reason when the process has ended. */
  readonly exited: Promise<string>
  private readonly child: ChildProcess
  private readonly pendingCalls = new Map<number, PromiseWithResolvers<any>>()
  private nextId = 0
  /** Undefined until the process has started. */
  private missedHeartbeatCount: number | undefined

  constructor(onImport: (path: string) => void) {
    const workerUrl = new URL(`./worker${extname(import.meta.filename)}`, import.meta.url)
    this.child = fork(workerUrl, { serialization: 'advanced', execArgv: [...process.execArgv, '--enable-source-maps'] })
    this.child.on('message', (message: WorkerMessage) => {
      this.missedHeartbeatCount = 0
      if ('isHeartbeat' in message) return
      if ('importedPath' in message) return onImport(message.importedPath)
      const call = this.pendingCalls.get(message.id)
      this.pendingCalls.delete(message.id)
      if ('result' in message) return call?.resolve(message.result)
      const { code = 'INVALID_MODULE', status, message: text } = message.error
      call?.reject(status ? new HttpError(status, text) : new CommandError(code, text))
    })
    let isBlocked = false
    const heartbeatTimer = setInterval(() => {
      // A debugger's breakpoint also blocks the event loop.
      if (this.missedHeartbeatCount === undefined || getInspectorUrl() !== undefined) return
      if (++this.missedHeartbeatCount < MAX_MISSED_HEARTBEATS) return
      isBlocked = true
      void this.kill()
    }, HEARTBEAT_INTERVAL_MS)
    this.exited = new Promise((resolve) => {
      this.child.on('error', (error) => resolve(`The module's process failed: ${error.message}`))
      this.child.on('exit', (code, signal) =>
        resolve(
          isBlocked
            ? BLOCKED_MESSAGE
            : `The module's process ended with ${signal ?? `the exit code ${code}`}. Its output is in the terminal.`,
        ),
      )
    })
    void this.exited.then((reason) => {
      clearInterval(heartbeatTimer)
      for (const call of this.pendingCalls.values()) call.reject(new HttpError(503, reason))
    })
  }

  call<M extends keyof WorkerApi>(method: M, ...parameters: Parameters<WorkerApi[M]>): ReturnType<WorkerApi[M]> {
    const call = Promise.withResolvers<any>()
    const id = this.nextId++
    this.pendingCalls.set(id, call)
    this.child.send({ id, method, parameters }, (error) => {
      if (error) void this.exited.then((reason) => call.reject(new HttpError(503, reason)))
    })
    return call.promise as ReturnType<WorkerApi[M]>
  }

  /** Ends the process even if the module is in an endless loop. Its state is temporary. */
  async kill(): Promise<void> {
    this.child.kill('SIGKILL')
    await this.exited
  }
}
