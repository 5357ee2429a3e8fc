import type { OffsetRange } from '#kafka'
import { createNotFoundError, createUsageError } from '../errors.ts'
import { findLastRecords, type PartitionRecord, type RecordFilter } from '../records/last-records.ts'
import { formatData, Listing } from '../records/listing.ts'
import { fetchOffsetRanges, readRanges, readRecordAt, seekToTimestamp } from '../records/log.ts'
import { createTopicDecoder } from '../records/topic-decoders.ts'
import { quoteName } from '../text-format.ts'
import type { Command, Flags } from './shared/command.ts'
import { INSPECT_HELP, INSPECT_OPTIONS, RECORD_COLUMNS, runInspection } from './shared/inspect.ts'
import {
  parseFormatOption,
  parseIntegerOption,
  parseTimeRange,
  TIME_RANGE_HELP,
  TIME_RANGE_OPTIONS,
  type TimeRange,
} from './shared/options.ts'

const DEFAULT_LAST_COUNT = 10
const MAX_LAST_COUNT = 10_000

/** `millrace peek` */
export const peekCommand: Command = {
  summary: 'Show records of an input, output or internal topic, decoded',
  operands: ['MODULE', 'TOPIC'],
  options: {
    ...INSPECT_OPTIONS,
    ...TIME_RANGE_OPTIONS,
    partition: { type: 'string' },
    offset: { type: 'string' },
    key: { type: 'string' },
    last: { type: 'string' },
    limit: { type: 'string' },
    follow: { type: 'boolean' },
  },
  help: `By default it prints the last ${DEFAULT_LAST_COUNT} committed records. Undecodable records are printed in hex.

  --partition N              only this partition
  --offset N                 the record at this offset; with --limit or --follow, those from there on
  --key KEY                  the records of this key, written as peek shows it
${TIME_RANGE_HELP}
  --last N                   the last N of those, up to ${MAX_LAST_COUNT}
  --limit N                  stop after N records
  --follow                   keep printing new records; json is then one object per line
${INSPECT_HELP}`,

  async run([path, topic], flags, terminal): Promise<number> {
    const { partition, offset, key, timeRange, lastCount, limit, follow } = parsePeekOptions(flags)
    const format = parseFormatOption(flags)
    const listing = new Listing(terminal, follow && format === 'json' ? 'json-lines' : format, RECORD_COLUMNS)
    return runInspection(path!, flags, terminal, async (session, plan) => {
      const decoder = createTopicDecoder(plan, session.config.userConfig, topic!)
      const matchesFilter: RecordFilter = async (record) => {
        if (!timeRange.includes(record.timestamp)) return false
        const decoded = key === undefined ? undefined : await decoder.decodeKey(record)
        return !decoded || ('data' in decoded ? formatData(decoded.data) : `0x${decoded.bytes}`) === key
      }
      const printRecord = async ({ partition, record }: PartitionRecord): Promise<void> =>
        listing.add({ partition, offset: record.offset, ...(await decoder.decodeItem(record)) })

      let ranges = await fetchOffsetRanges(session, topic!, partition)
      if (timeRange.fromMs !== undefined) ranges = await seekToTimestamp(session, ranges, timeRange.fromMs)
      if (offset !== undefined) {
        if (ranges.length > 1)
          throw createUsageError(`--offset needs --partition, since ${quoteName(topic!)} has ${ranges.length}.`)
        const [range] = ranges as [OffsetRange]
        if (limit === undefined && !follow)
          await printRecord({ ...range, record: await readRecordAt(session, range, offset) })
        ranges = listing.count > 0 ? [] : [{ ...range, start: Math.min(Math.max(offset, range.start), range.end) }]
      }
      if (lastCount !== undefined) {
        for (const matchingRecords of (
          await findLastRecords(session, ranges, lastCount, matchesFilter, terminal.warn)
        ).slice(0, limit))
          await printRecord(matchingRecords)
        ranges = ranges.map((range) => ({ ...range, start: range.end }))
        listing.flush()
      }
      if (follow) ranges = ranges.map((range) => ({ ...range, end: Number.POSITIVE_INFINITY }))
      for await (const page of readRanges(session, listing.count === limit ? [] : ranges, terminal.warn)) {
        for (const record of page.records) {
          if (listing.count !== limit && (await matchesFilter(record)))
            await printRecord({ partition: page.partition, record })
        }
        if (listing.count === limit) break
        if (follow) listing.flush()
      }
      if (listing.count === 0 && key !== undefined)
        throw createNotFoundError(`${quoteName(topic!)} has no record with the key ${quoteName(key)}.`)
      listing.end('No record was found.')
    })
  },
}

interface PeekOptions {
  readonly partition: number | undefined
  readonly offset: number | undefined
  readonly key: string | undefined
  readonly timeRange: TimeRange
  readonly lastCount: number | undefined
  readonly limit: number | undefined
  readonly follow: boolean
}

function parsePeekOptions(flags: Flags): PeekOptions {
  const conflictingOption = ['from', 'last'].find((name) => flags.offset !== undefined && flags[name] !== undefined)
  if (conflictingOption)
    throw createUsageError(`--offset and --${conflictingOption} both set the start position. Pass only one of them.`)
  const hasStart = ['offset', 'from', 'key'].some((name) => flags[name] !== undefined)
  return {
    partition: parseIntegerOption(flags, 'partition'),
    offset: parseIntegerOption(flags, 'offset'),
    key: flags.key as string | undefined,
    timeRange: parseTimeRange(flags),
    lastCount: parseIntegerOption(flags, 'last', 0, MAX_LAST_COUNT) ?? (hasStart ? undefined : DEFAULT_LAST_COUNT),
    limit: parseIntegerOption(flags, 'limit', 1),
    follow: flags.follow === true,
  }
}
