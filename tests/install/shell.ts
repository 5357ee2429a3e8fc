import { execFile } from 'node:child_process'
import { stripVTControlCharacters } from 'node:util'

// Long enough to compile the Kafka addon, in case the installed version differs from the checkout's.
const TIMEOUT_MS = 900_000

/** The options of `runCommand`. */
export interface RunOptions {
  readonly cwd: string
  readonly env?: NodeJS.ProcessEnv
  /** Standard input stays open until this settles. */
  readonly until?: Promise<unknown>
}

/** Runs a command and returns its stdout. On failure, the error includes the last 4000 characters of output. */
export function runCommand([file, ...args]: readonly string[], { cwd, env, until }: RunOptions): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { cwd, env: { ...process.env, ...env }, timeout: TIMEOUT_MS, maxBuffer: 2 ** 28 }
    const child = execFile(file!, args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout)
      const outputTail = stripVTControlCharacters(stdout + stderr).slice(-4000)
      reject(new Error(`${[file, ...args].join(' ')} ended with ${error.signal ?? error.code}\n${outputTail}`))
    })
    const closeInput = (): void => void child.stdin?.end()
    Promise.resolve(until).then(closeInput, closeInput)
  })
}
