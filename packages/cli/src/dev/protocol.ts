import type { DevStatus, RecordForm } from '#console'
import type { RunOptions } from './runner.ts'
import type { RecordStep, Step } from './steps.ts'

/** The interval at which the module's process reports that its event loop runs. */
export const HEARTBEAT_INTERVAL_MS = 1000

/** Records that the topology can take. */
export interface ParsedRecords {
  readonly steps: RecordStep[]
  /** Whether a record has a new topic, which a pattern source reads only after a restart. */
  readonly needsRestart: boolean
}

/** What the command calls in the process that runs the module. */
export interface WorkerApi {
  /** Loads the module, starts its topology and runs `steps`. */
  start(modulePath: string, options: RunOptions, steps: readonly Step[]): Promise<void>
  runSteps(steps: readonly Step[]): Promise<void>
  parseForm(form: RecordForm): Promise<ParsedRecords>
  /** Parses a JSON Lines file. An error names `fileName` and the line. */
  parseFile(fileName: string, text: string, defaultTopic: string | undefined): Promise<ParsedRecords>
  getStatus(): Promise<Pick<DevStatus, 'error' | 'failedStepId' | 'clockMs' | 'inputs'>>
  /** Serves one of the console's GET routes. */
  callRoute(route: string, query: string): Promise<unknown>
}

/** A call of a `WorkerApi` method. */
export interface WorkerRequest {
  readonly id: number
  readonly method: keyof WorkerApi
  readonly parameters: readonly unknown[]
}

/** The response to a request, the path of a file that the module has imported, or a heartbeat. */
export type WorkerMessage =
  | { readonly id: number; readonly result: unknown }
  | {
      readonly id: number
      readonly error: { readonly message: string; readonly code?: string; readonly status?: number }
    }
  | { readonly importedPath: string }
  | { readonly isHeartbeat: true }
