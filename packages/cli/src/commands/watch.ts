import { getErrorMessage, monotonicNow, sleep } from '#common'
import { isKafkaError } from '#kafka'
import type { Session } from '../cluster/session.ts'
import type { Status } from '../cluster/status.ts'
import { ThroughputMeter } from '../cluster/throughput.ts'
import { formatJsonLine } from '../records/listing.ts'
import { formatTable } from '../text-format.ts'
import type { Flags, Terminal } from './shared/command.ts'
import { encodeStatusSample } from './shared/json-output.ts'
import { parseFormatOption, parseIntegerOption } from './shared/options.ts'

/** The options of `status --watch`. */
export const WATCH_OPTIONS = {
  watch: { type: 'boolean' },
  interval: { type: 'string' },
  count: { type: 'string' },
} as const

/** The `--help` text for `WATCH_OPTIONS`. */
export const WATCH_HELP = `  --watch                    periodically print each task's lag, rate and catch-up time
  --interval SECONDS         the polling interval; default 2
  --count N                  stop after N samples`

/** Polls `fetchStatus` and prints each task's throughput. JSON output has one line per sample. */
export async function watchStatus(
  { config }: Session,
  fetchStatus: () => Promise<Status>,
  flags: Flags,
  terminal: Terminal,
): Promise<void> {
  const { clock } = config
  const intervalMs = 1000 * (parseIntegerOption(flags, 'interval', 1, 3600) ?? 2)
  const sampleCount = parseIntegerOption(flags, 'count', 1) ?? Number.POSITIVE_INFINITY
  const meter = new ThroughputMeter()
  for (let sampleIndex = 0; sampleIndex < sampleCount; sampleIndex++) {
    if (sampleIndex > 0) await sleep(clock, intervalMs)
    const status = await fetchStatus().catch((error) => {
      // Keep polling through an outage, unless the first poll fails.
      if (sampleIndex === 0 || !isKafkaError(error, 'retriable')) throw error
      terminal.warn(getErrorMessage(error))
    })
    if (!status) continue
    const tasks = status.tasks.map((task) => ({ ...task, ...meter.recordSample(task, monotonicNow(clock)) }))
    const time = new Date(clock.now()).toISOString()
    if (parseFormatOption(flags) === 'json')
      terminal.print(`${formatJsonLine(encodeStatusSample(time, status, tasks))}\n`)
    else {
      const rows = tasks.map(({ id, lag, rate, catchUpSeconds }) => [
        id,
        lag,
        rate ?? '-',
        formatCatchUpTime(catchUpSeconds, rate),
      ])
      const heading = `${time}  ${status.applicationId} is ${status.state}. Lag: ${status.lag}.`
      terminal.print(`${heading}\n${formatTable([['TASK', 'LAG', 'RATE/S', 'CATCHES UP IN'], ...rows])}\n`)
    }
  }
}

function formatCatchUpTime(seconds: number | null, rate: number | null): string {
  if (seconds === null) return rate === null ? '-' : 'not at this rate'
  if (seconds < 120) return `${seconds} s`
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`
}
