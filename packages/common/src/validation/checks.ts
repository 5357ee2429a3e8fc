const MAX_TOPIC_NAME_LENGTH = 249

/** Whether the value is an object, and neither null nor an array. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** Returns why `name` is not a valid topic name, as the end of a sentence, or undefined if it is valid. */
export function getTopicNameError(name: string): string | undefined {
  if (name === '') return 'is empty'
  if (name === '.' || name === '..') return 'is reserved'
  if (name.length > MAX_TOPIC_NAME_LENGTH) return `is longer than ${MAX_TOPIC_NAME_LENGTH} characters`
  if (/[^a-zA-Z0-9._-]/.test(name)) return "has characters other than ASCII letters, digits, '.', '_' and '-'"
  return undefined
}
