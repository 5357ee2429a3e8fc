import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** The root directory of this checkout. */
export const ROOT: string = fileURLToPath(new URL('../..', import.meta.url))

/** Reads and parses the `package.json` in `directory`. */
export function readManifest(directory: string): any {
  return JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'))
}

/** Prints the problems and a summary, and sets the exit code. */
export function reportProblems(summary: string, problems: readonly string[]): void {
  for (const problem of problems) console.log(problem)
  console.log(`${summary}: ${problems.length} ${problems.length === 1 ? 'problem' : 'problems'}`)
  if (problems.length > 0) process.exitCode = 1
}
