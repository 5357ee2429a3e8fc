import type { Terminal } from './commands/shared/command.ts'

const BAR_WIDTH = 30
const STATUS_INTERVAL_MS = 100
const LOG_INTERVAL_MS = 5000

/** How much of one step of a long operation is done. */
export interface Progress {
  /** What is being done, such as `Writing changelogs`. */
  readonly step: string
  readonly completed: number
  /** In the unit of `completed`. It can grow during the step. */
  readonly total: number
}

/** Receives progress. It is called for each batch of records, so it must be cheap. */
export type ProgressListener = (progress: Progress) => void

/** Runs `operation` with a progress bar on standard error. Without a TTY, it prints a line every `LOG_INTERVAL_MS`. */
export async function withProgressBar<T>(
  { showStatus, warn }: Terminal,
  operation: (onProgress: ProgressListener) => Promise<T>,
): Promise<T> {
  let reportedAtMs = performance.now()
  const onProgress: ProgressListener = ({ step, completed, total }) => {
    if (performance.now() - reportedAtMs < (showStatus ? STATUS_INTERVAL_MS : LOG_INTERVAL_MS)) return
    reportedAtMs = performance.now()
    const fraction = total > 0 ? Math.min(1, completed / total) : 0
    const text = `${Math.floor(100 * fraction)}% ${step}`
    if (showStatus) showStatus(`[${'#'.repeat(Math.floor(BAR_WIDTH * fraction)).padEnd(BAR_WIDTH, '-')}] ${text}`)
    else warn(text)
  }
  try {
    return await operation(onProgress)
  } finally {
    showStatus?.('')
  }
}

/** Returns a listener that prints a step's name on standard error when the step changes, for a command without a progress bar. */
export function createStepPrinter({ warn }: Terminal): ProgressListener {
  let lastStep: string | undefined
  return ({ step }) => {
    if (step !== lastStep) warn(step)
    lastStep = step
  }
}
