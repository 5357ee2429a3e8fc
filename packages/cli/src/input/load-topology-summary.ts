import { createFileError } from '../errors.ts'
import { hasJavaDescription } from './java-lines.ts'
import { parseJavaText } from './java-text.ts'
import { describeApplication, isModulePath, loadApplication } from './module.ts'
import { parseSavedJson } from './saved-json.ts'
import { readTextFile } from './text-file.ts'
import { summarizeTopology, type TopologySummary } from './topology-summary.ts'

/** Loads a module, saved JSON or Java's text. A module is detected by its extension, the others by their contents. */
export async function loadTopologySummary(path: string): Promise<TopologySummary> {
  if (isModulePath(path)) return summarizeTopology(describeApplication(await loadApplication(path)))
  const text = readTextFile(path)
  if (text.trim() === '') throw createFileError(path, 1, 'the file is empty.')
  const isJson = /"formatVersion"\s*:/.test(text) || (/^\s*\{/.test(text) && !hasJavaDescription(text))
  return isJson ? parseSavedJson(path, text) : parseJavaText(path, text)
}
