/** Thrown for a value or bytes that do not match a schema. Unlike avsc's errors, it never quotes the data. */
export class SchemaMismatchError extends Error {}

/** The reason for rejecting a string's bytes. */
export const MALFORMED_TEXT = 'a string is not valid UTF-8. Set lossy to true to read U+FFFD instead'

/** The maximum nesting depth of records in a recursive schema. */
export const MAX_DEPTH = 500
