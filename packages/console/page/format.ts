/** The placeholder for an unknown value. */
export const UNKNOWN = '–'

type Value = number | null | undefined

const createFormatter = (options: Intl.NumberFormatOptions): ((value: Value) => string) => {
  const numberFormat = new Intl.NumberFormat('en', options)
  return (value) => (value == null ? UNKNOWN : numberFormat.format(value))
}

export const formatInteger = createFormatter({ maximumFractionDigits: 0 })
export const formatPercent = createFormatter({ style: 'percent' })
export const formatCompact = createFormatter({
  notation: 'compact',
  maximumSignificantDigits: 3,
  maximumFractionDigits: 2,
  roundingPriority: 'lessPrecision',
})

export function formatRate(value: Value): string {
  return value == null ? UNKNOWN : `${formatCompact(value)}/s`
}

/** Formats `value` in the last of `units` whose size it reaches. */
function formatInUnits(value: Value, units: Readonly<Record<string, number>>): string {
  if (value == null) return UNKNOWN
  const entries = Object.entries(units)
  const [unit, size] = entries.findLast(([, unitSize]) => value >= unitSize) ?? entries[0]!
  return `${formatCompact(value / size)} ${unit}`
}

export function formatBytes(bytes: Value): string {
  return formatInUnits(bytes, { B: 1, kB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12 })
}

export function formatDuration(timeMs: Value): string {
  return formatInUnits(timeMs, { µs: 0.001, ms: 1, s: 1000, min: 60_000, h: 3_600_000, d: 86_400_000 })
}

/** Formats a timestamp in UTC, as the commands do. One beyond the range of a Date remains a number. */
export function formatTime(timeMs: Value): string {
  if (timeMs == null || timeMs < 0) return UNKNOWN
  return new Date(timeMs).toJSON()?.replace('T', ' ').replace('Z', '') ?? String(timeMs)
}

export function formatCount(count: number, noun: string): string {
  return `${formatInteger(count)} ${noun}${count === 1 ? '' : 's'}`
}

/** Shows control and bidirectional formatting characters as escapes, so that no text can disguise itself. */
export function escapeInvisible(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

/** Indents JSON without rounding its numbers. */
export function indentJson(text: string): string {
  const { rawJSON } = JSON as unknown as { rawJSON?(source: string): unknown }
  if (!rawJSON) return text
  const preserveNumber = (_: string, value: unknown, context?: { source: string }): unknown =>
    typeof value === 'number' ? rawJSON(context!.source) : value
  return JSON.stringify(JSON.parse(text, preserveNumber), null, 2)
}
