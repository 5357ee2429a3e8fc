import { createUsageError } from '../../errors.ts'
import { quoteName } from '../../text-format.ts'
import { type Flags, parseChoiceOption } from './command.ts'

/** The option of every command that can print data. */
export const FORMAT_OPTION = { format: { type: 'string' } } as const

/** The `--help` text for `FORMAT_OPTION`. */
export const FORMAT_HELP = '  --format FORMAT            text (the default) or json'

/** A command's output format. */
export type OutputFormat = 'text' | 'json'

/** The value of `--format`. */
export function parseFormatOption(flags: Flags): OutputFormat {
  return parseChoiceOption(flags, 'format', ['text', 'json'])
}

/** Parses an integer from `min` to `max`. `name` identifies the argument in the error. */
export function parseInteger(name: string, text: string, min = 0, max: number = Number.MAX_SAFE_INTEGER): number {
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
  const range = max === Number.MAX_SAFE_INTEGER ? `from ${min}` : `from ${min} to ${max}`
  throw createUsageError(`${name} must be an integer ${range}, not ${quoteName(text)}.`)
}

/** Parses the integer option `name`. Returns undefined if it is absent. */
export function parseIntegerOption(flags: Flags, name: string, min?: number, max?: number): number | undefined {
  return flags[name] === undefined ? undefined : parseInteger(`--${name}`, flags[name] as string, min, max)
}

/** Parses an ISO 8601 time with a zone. `alternatives` lists the option's other valid values, for the error. */
export function parseTime(name: string, text: string, alternatives = ''): number {
  const day = /^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)$/.exec(text)?.[1]
  const timeMs = Date.parse(text.replace(' ', 'T'))
  // Date.parse rolls an invalid date such as 30 February over into the next month.
  if (day && timeMs >= 0 && new Date(day).toISOString().startsWith(day)) return timeMs
  throw createUsageError(
    `${name} must be ${alternatives}a time from 1970 on with its zone, such as 2025-01-31T08:00:00Z, not ${quoteName(text)}.`,
  )
}

function parseTimeOption(flags: Flags, name: string): number | undefined {
  return flags[name] === undefined ? undefined : parseTime(`--${name}`, flags[name] as string)
}

/** The options that filter records by timestamp. */
export const TIME_RANGE_OPTIONS = { from: { type: 'string' }, until: { type: 'string' } } as const

/** The `--help` text for `TIME_RANGE_OPTIONS`. */
export const TIME_RANGE_HELP =
  '  --from TIME, --until TIME  only timestamps in this time, such as 2025-01-31T08:00:00Z; --until is exclusive'

/** The time range from `--from` (inclusive) to `--until` (exclusive). */
export interface TimeRange {
  readonly fromMs: number | undefined
  includes(timestamp: number): boolean
}

/** Parses `--from` and `--until`. Without them, the range includes every record. */
export function parseTimeRange(flags: Flags): TimeRange {
  const [fromMs, untilMs = Number.POSITIVE_INFINITY] = [parseTimeOption(flags, 'from'), parseTimeOption(flags, 'until')]
  return { fromMs, includes: (timestamp) => timestamp >= (fromMs ?? -1) && timestamp < untilMs }
}
