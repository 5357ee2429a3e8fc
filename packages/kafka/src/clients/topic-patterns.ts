import { anchorPattern } from '#common'

/** Returns the topics whose entire name matches `pattern`, sorted. */
export function matchTopics(pattern: RegExp, topics: readonly string[]): string[] {
  const anchoredPattern = anchorPattern(pattern)
  return topics.filter((topic) => anchoredPattern.test(topic)).sort()
}
