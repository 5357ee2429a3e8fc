import { getErrorMessage, type RecordHeaders } from '#common'
import { parseTime } from '../commands/shared/options.ts'
import { createFileError, createUsageError } from '../errors.ts'
import { quoteName } from '../text-format.ts'
import { parseJsonObject, parseRecordHeaders } from './json-lines.ts'
import { readTextLines, STDIN_PATH } from './text-file.ts'

/** One line of the input of `millrace produce`. */
export interface RecordLine {
  readonly key: unknown
  readonly value: unknown
  readonly timestamp: number | undefined
  readonly headers: RecordHeaders
}

// `millrace peek` prints the partition and the offset, which are ignored.
const PROPERTY_NAMES = ['topic', 'key', 'value', 'timestamp', 'headers', 'partition', 'offset']

/** The limits of one input. Every record stays in memory until the last line has been validated. */
export const INPUT_LIMITS: { readonly recordCount: number; readonly sizeMib: number } = {
  recordCount: 1_000_000,
  sizeMib: 256,
}

function parseLine(text: string, expectedTopic: string): RecordLine {
  const { topic = expectedTopic, key, value, timestamp, headers } = parseJsonObject(text, PROPERTY_NAMES)
  if (topic !== expectedTopic)
    throw createUsageError(
      `"topic" must be ${quoteName(expectedTopic)} or absent. Run the command once for each topic.`,
    )
  if (key === undefined || value === undefined)
    throw createUsageError('The line must have "key" and "value". Either can be null.')
  return {
    key,
    value,
    // The producer checks the type of the timestamp.
    timestamp: typeof timestamp === 'string' ? parseTime('"timestamp"', timestamp) : (timestamp as number | undefined),
    headers: parseRecordHeaders(headers),
  }
}

/** Reads JSON Lines for `topic`, and returns the results of `convert` by line number. Any error names its line. */
export function readRecordLines<T>(
  file: string,
  topic: string,
  convert: (line: RecordLine) => T,
  { recordCount, sizeMib } = INPUT_LIMITS,
): Map<number, T> {
  const results = new Map<number, T>()
  let lineNumber = 0
  let byteCount = 0
  for (const text of readTextLines(file === '-' ? STDIN_PATH : file)) {
    lineNumber++
    if (text.trim() === '') continue
    byteCount += Buffer.byteLength(text)
    try {
      if (results.size === recordCount || byteCount > sizeMib * 2 ** 20)
        throw createUsageError(`The input exceeds ${recordCount} records or ${sizeMib} MiB. Split it before this line.`)
      results.set(lineNumber, convert(parseLine(text, topic)))
    } catch (error) {
      throw createFileError(file, lineNumber, `${getErrorMessage(error)} No record was sent.`)
    }
  }
  return results
}
