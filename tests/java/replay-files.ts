import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'

/** What `replay/X.ts` exports for the cases of `X.jsonl`. It throws on a mismatch. */
type ReplayCase = (recorded: any) => void | Promise<void>

/** A case that did not match, or a line or file that could not be replayed at all. */
export interface Failure {
  readonly id: string
  readonly reason: string
}

/** The outcome of one file of cases. */
export interface FileResult {
  readonly passed: number
  readonly failures: readonly Failure[]
}

/** Returns the sorted names of the case files in `directory`. */
export function listCaseFiles(directory: string): string[] {
  return readdirSync(directory)
    .filter((name) => name.endsWith('.jsonl'))
    .sort()
}

/** Replays every line of a case file through the module of the same name. */
export async function replayFile(directory: string, file: string): Promise<FileResult> {
  let replayCase: ReplayCase
  let lines: string[]
  try {
    replayCase = await loadReplayer(basename(file, '.jsonl'))
    lines = readFileSync(join(directory, file), 'utf8')
      .replace(/^\uFEFF/, '')
      .split('\n')
  } catch (error) {
    return { passed: 0, failures: [{ id: file, reason: getErrorMessage(error) }] }
  }

  const failures: Failure[] = []
  let passed = 0
  for (const [index, line] of lines.entries()) {
    if (line.trim() === '') continue
    let id = `line ${index + 1}`
    try {
      const recorded = parseCase(line)
      id = recorded.id
      await replayCase(recorded)
      passed++
    } catch (error) {
      failures.push({ id, reason: getErrorMessage(error) })
    }
  }
  if (passed === 0 && failures.length === 0) failures.push({ id: file, reason: 'The file contains no cases.' })
  return { passed, failures }
}

async function loadReplayer(kind: string): Promise<ReplayCase> {
  const url = new URL(`./replay/${encodeURIComponent(kind)}.ts`, import.meta.url)
  if (!existsSync(url)) throw new Error(`No module replays this kind of case: tests/java/replay/${kind}.ts is missing.`)
  const { replayCase } = await import(url.href)
  if (typeof replayCase !== 'function') throw new Error(`tests/java/replay/${kind}.ts does not export replayCase.`)
  return replayCase
}

function parseCase(line: string): { id: string } {
  let recorded: { id?: unknown } | null
  try {
    recorded = JSON.parse(line)
  } catch (error) {
    throw new Error(`The line is not JSON: ${getErrorMessage(error)}`)
  }
  if (typeof recorded?.id !== 'string') throw new Error('The line is not an object with a string "id".')
  return recorded as { id: string }
}

function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
