import { LoaderError } from '../model/errors.ts'

/**
 * Partitions files into directories by record time in UTC: `month=2024-01`, `date=2024-01-31`, or
 * `date=2024-01-31/hour=09`.
 */
export type TimeFolders = 'month' | 'day' | 'hour'

const MAX_NAME_BYTES = 255
const MAX_DEPTH = 8
const HOUR_MS = 3_600_000
const YEAR_10000_MS = Date.UTC(10_000, 0)

/**
 * Encodes `text` as one directory name. Percent-encodes all characters except letters, digits and `=_.-`, and also a
 * leading dot or underscore, which excludes `..`, hidden directories and `WORK_DIRECTORY`.
 */
export function encodeDirectoryName(text: string): string {
  const name = text.slice(0, MAX_NAME_BYTES + 1).replace(/^[._]|[^\w=.-]/gu, percentEncode)
  if (name === '' || name.length > MAX_NAME_BYTES) {
    throw new LoaderError('INVALID_FOLDER', `An encoded directory name must be 1 to ${MAX_NAME_BYTES} bytes long.`)
  }
  return name
}

function percentEncode(character: string): string {
  return Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&')
}

/** Encodes `names` as a relative path of nested directories. */
export function encodeDirectoryPath(names: readonly string[]): string {
  if (!Array.isArray(names) || names.length > MAX_DEPTH || names.some((name) => typeof name !== 'string')) {
    throw new LoaderError('INVALID_FOLDER', `"folders" must return a list of at most ${MAX_DEPTH} strings.`)
  }
  return names.map(encodeDirectoryName).join('/')
}

/**
 * Adds a numeric suffix to paths that collide on a file system that ignores case, or a directory's trailing dots as
 * Windows shares do: `US/a.jsonl`, `us/a.2.jsonl`.
 */
export function disambiguatePaths(paths: readonly string[]): string[] {
  const counts = new Map<string, number>()
  return paths.map((path) => {
    const normalizedPath = path.toLowerCase().replace(/\.+\//g, '/')
    const count = (counts.get(normalizedPath) ?? 0) + 1
    counts.set(normalizedPath, count)
    return count === 1 ? path : path.replace(/\.[^/]*$/, `.${count}$&`)
  })
}

/** Returns a function from a time to a relative path. It caches the last hour, which consecutive records share. */
export function createTimePathFormatter(granularity: TimeFolders): (timeMs: number) => string {
  let lastHour: number | undefined
  let path = ''
  return (timeMs) => {
    if (typeof timeMs !== 'number' || !(timeMs >= 0 && timeMs < YEAR_10000_MS)) {
      const message = 'The record time must be in milliseconds, within the years 1970 to 9999. Set it with "timeOf".'
      throw new LoaderError('INVALID_FOLDER', message)
    }
    const hour = Math.floor(timeMs / HOUR_MS)
    if (hour !== lastHour) {
      const text = new Date(timeMs).toISOString()
      const day = `date=${text.slice(0, 10)}`
      path = { month: `month=${text.slice(0, 7)}`, day, hour: `${day}/hour=${text.slice(11, 13)}` }[granularity]
      lastHour = hour
    }
    return path
  }
}
