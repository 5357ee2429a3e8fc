const MAX_QUOTED_LENGTH = 200

/** Replaces terminal control characters in text from a file or a broker with U+FFFD. */
export function replaceControlCharacters(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029]/gu, '\ufffd')
}

/** Quotes `name`, truncating it to `MAX_QUOTED_LENGTH` characters. */
export function quoteName(name: string): string {
  return `"${replaceControlCharacters(name.length > MAX_QUOTED_LENGTH ? `${name.slice(0, MAX_QUOTED_LENGTH)}…` : name)}"`
}

/** Quotes `names` and joins them with commas. */
export function quoteNames(names: Iterable<string>): string {
  return [...names].map(quoteName).join(', ')
}
