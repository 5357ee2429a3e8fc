import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { waitFor } from './wait.ts'

/** The root of the repository. */
export const ROOT = fileURLToPath(new URL('../..', import.meta.url))

/** A program that a test started. */
export interface Child {
  /** Its standard output so far. */
  readonly lines: readonly string[]
  /** Its standard error so far. */
  stderr(): string
  /** The exit code, or the name of the signal that ended it. */
  readonly exited: Promise<number | string>
  isRunning(): boolean
  /** The first line that matches. Fails, with the program's output, if it ends without one. */
  waitForLine(pattern: RegExp, timeoutMs?: number): Promise<string>
  /** Writes a line to its standard input. */
  send(line: string): void
  /** Sends a signal, SIGKILL by default, and waits for the end. */
  kill(signal?: NodeJS.Signals): Promise<number | string>
}

/** Runs a TypeScript program against the packages' source. The caller must terminate it. */
export function spawnProgram(file: string | URL, args: readonly string[] = [], env: NodeJS.ProcessEnv = {}): Child {
  const path = file instanceof URL ? fileURLToPath(file) : file
  return spawnCommand(path, process.execPath, ['--conditions=millrace-source', path, ...args], env)
}

/** Runs `command`. Error messages identify it by `name`. */
export function spawnCommand(
  name: string,
  command: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv = {},
): Child {
  const child = spawn(command, args, { cwd: ROOT, env: { ...process.env, ...env } })
  const lines: string[] = []
  let stderr = ''
  let running = true
  createInterface({ input: child.stdout }).on('line', (line) => lines.push(line))
  child.stderr.on('data', (chunk) => {
    stderr += chunk
  })
  // A write may race with the program's end.
  child.stdin.on('error', () => {})
  const exited = new Promise<number | string>((resolve) => {
    child.on('close', (code, signal) => {
      running = false
      resolve(code ?? signal!)
    })
  })

  function findLine(pattern: RegExp): string | undefined {
    const matchingLine = lines.find((line) => pattern.test(line))
    if (matchingLine !== undefined || running) return matchingLine
    throw new Error(`${name} ended without printing ${pattern}:\n${lines.slice(-20).join('\n')}\n${stderr}`)
  }

  return {
    lines,
    exited,
    stderr: () => stderr,
    isRunning: () => running,
    waitForLine: (pattern, timeoutMs) => waitFor(`${name} to print ${pattern}`, () => findLine(pattern), timeoutMs),
    send: (line) => void child.stdin.write(`${line}\n`),
    kill(signal = 'SIGKILL'): Promise<number | string> {
      child.kill(signal)
      return exited
    },
  }
}
