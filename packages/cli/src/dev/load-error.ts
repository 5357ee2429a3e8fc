import { spawnSync } from 'node:child_process'
import { getErrorMessage } from '#common'

const LIBRARY_FRAME = /node:|node_modules|[/\\](cli|core|dsl)[/\\](src|dist)[/\\]/

/** Node.js omits the location from an ES module's SyntaxError, but `node --check` prints it. */
function locateSyntaxError(importedPaths: readonly string[]): string[] {
  const candidates = importedPaths.filter((path) => /\.[cm]?js$/i.test(path) && !LIBRARY_FRAME.test(path))
  for (const path of candidates.toReversed()) {
    const { status, stderr } = spawnSync(process.execPath, ['--check', path], { encoding: 'utf8' })
    if (status === 1) return stderr.split('\n').slice(0, 3)
  }
  return []
}

/** Formats an error of `loadApplication`, with the location in the user's code. */
export function formatLoadError(error: unknown, importedPaths: readonly string[]): string {
  const cause = (error as Error).cause as Error | undefined
  const frames = `${cause?.stack}`.split('\n').filter((line) => /^\s+at .*:\d+/.test(line) && !LIBRARY_FRAME.test(line))
  const location = frames.length === 0 && cause instanceof SyntaxError ? locateSyntaxError(importedPaths) : frames
  return [getErrorMessage(error), ...location].join('\n')
}
