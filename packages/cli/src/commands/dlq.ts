import { unescapeRecord } from '#core/internal'
import { DeadLetterReplayer } from '../cluster/dead-letter-replayer.ts'
import { createNotFoundError, createUsageError } from '../errors.ts'
import { type Failure, getOriginalHeaders, parseFailure } from '../records/dead-letter.ts'
import { toHeaderPairs } from '../records/decoding.ts'
import { type Columns, createCellFormatter, formatTimestamp, Listing } from '../records/listing.ts'
import { fetchOffsetRanges, readRanges, readRecordAt } from '../records/log.ts'
import { findRepeatedStores } from '../records/repeated-stores.ts'
import { createTopicDecoder } from '../records/topic-decoders.ts'
import { quoteName } from '../text-format.ts'
import type { Command, Flags, Terminal } from './shared/command.ts'
import { INSPECT_HELP, INSPECT_OPTIONS, runInspection } from './shared/inspect.ts'
import { encodeDeadLetter } from './shared/json-output.ts'
import { parseFormatOption, parseTimeRange, TIME_RANGE_HELP, TIME_RANGE_OPTIONS } from './shared/options.ts'

const OPTIONS: Command['options'] = {
  ...INSPECT_OPTIONS,
  ...TIME_RANGE_OPTIONS,
  id: { type: 'string', multiple: true },
  node: { type: 'string' },
  store: { type: 'string' },
  code: { type: 'string' },
  topic: { type: 'string' },
}

const FILTER_HELP = `  --id PARTITION:OFFSET      this dead letter; may be repeated
  --node NAME, --store NAME  those that failed there
  --code CODE                those whose error has this code
  --topic TOPIC              those that were read from this topic
${TIME_RANGE_HELP}`

const COLUMNS: Columns = {
  ID: ({ id }) => id,
  STATE: ({ state }) => state,
  TIME: ({ timestamp }) => formatTimestamp(timestamp),
  ORIGIN: ({ origin }) => (origin ? `${origin.topic}:${origin.partition}:${origin.offset}` : '-'),
  NODE: ({ node }) => node ?? '-',
  STORE: ({ store }) => store ?? '-',
  KEY: createCellFormatter('key'),
  ERROR: ({ error }) => error.slice(0, 200),
}

/** `millrace dlq list` */
export const dlqListCommand: Command = {
  summary: 'List dead letters with their node, store, error and origin',
  operands: ['MODULE'],
  options: OPTIONS,
  help: `It reads the config's deadLetterTopic. The JSON has each record's value too.

${FILTER_HELP}
${INSPECT_HELP}`,
  run: ([path], flags, terminal) => processDeadLetters(path!, flags, terminal, 'list'),
}

/** `millrace dlq replay` */
export const dlqReplayCommand: Command = {
  summary: 'Replay dead letters to their source partitions, each at most once',
  operands: ['MODULE'],
  options: { ...OPTIONS, execute: { type: 'boolean' } },
  help: `Without --execute it only shows what it would send. Every branch of the topology, and every other consumer of that
topic, gets the record again. The plan names the stores that may have seen it before it failed.

${FILTER_HELP}
  --execute                  send the records
${INSPECT_HELP}`,
  run: ([path], flags, terminal) => processDeadLetters(path!, flags, terminal, flags.execute ? 'send' : 'plan'),
}

function parseId(text: string): { partition: number; offset: number } {
  const [, partition, offset] = /^(\d{1,9}):(\d{1,15})$/.exec(text) ?? []
  if (partition === undefined)
    throw createUsageError(`--id must be like 0:12, as "dlq list" shows it, not ${quoteName(text)}.`)
  return { partition: Number(partition), offset: Number(offset) }
}

async function processDeadLetters(
  path: string,
  flags: Flags,
  terminal: Terminal,
  action: 'list' | 'plan' | 'send',
): Promise<number> {
  const ids = ((flags.id as string[] | undefined) ?? []).map(parseId)
  const timeRange = parseTimeRange(flags)
  const matchesFilters = ({ node, store, code, origin }: Failure): boolean =>
    Object.entries({ node, store, code, topic: origin?.topic }).every(
      ([name, actualValue]) => (flags[name] ?? actualValue) === actualValue,
    )
  const listing = new Listing(terminal, parseFormatOption(flags), COLUMNS)

  return runInspection(path, flags, terminal, async (session, plan) => {
    const topic = session.config.userConfig.deadLetterTopic
    if (topic === undefined) throw createUsageError('The config has no deadLetterTopic.')
    const format = createTopicDecoder(plan, session.config.userConfig, topic)
    let ranges = await fetchOffsetRanges(session, topic)
    for (const { partition, offset } of ids) {
      if (!ranges[partition]) throw createNotFoundError(`There is no dead letter ${partition}:${offset}.`)
      await readRecordAt(session, ranges[partition], offset)
    }
    const getRequestedOffsets = (partition: number): number[] =>
      ids.flatMap((id) => (id.partition === partition ? id.offset : []))
    if (ids.length > 0) {
      ranges = ranges.map((range) => ({
        ...range,
        start: Math.min(...getRequestedOffsets(range.partition)),
        end: Math.max(...getRequestedOffsets(range.partition)) + 1,
      }))
    }
    const replayer = await DeadLetterReplayer.open(session, plan, action === 'send', terminal.warn)
    let sentCount = 0
    const repeatCounts = new Map<string, number>()
    for await (const { partition, records } of readRanges(session, ranges, terminal.warn)) {
      const outputEntries = []
      for (const record of records.map(unescapeRecord)) {
        const failure = parseFailure(record)
        const matchesIds = ids.length === 0 || getRequestedOffsets(partition).includes(record.offset)
        if (!matchesIds || !timeRange.includes(record.timestamp) || !matchesFilters(failure)) continue
        let state: string = await replayer.getReplayState(record, failure)
        if (state === 'ready' && action !== 'list') {
          await replayer.sendRecord(record, failure.origin!)
          state = action === 'send' ? 'sent' : 'to be sent'
          sentCount++
          for (const store of findRepeatedStores(plan, failure))
            repeatCounts.set(store, (repeatCounts.get(store) ?? 0) + 1)
        }
        outputEntries.push({ record, fields: encodeDeadLetter(`${partition}:${record.offset}`, state, failure) })
      }
      // Commit before printing, so that only committed records are reported as sent.
      await replayer.commit()
      for (const { record, fields } of outputEntries) {
        listing.add({
          ...fields,
          ...(await format.decodeItem(record)),
          headers: toHeaderPairs(getOriginalHeaders(record)),
        })
      }
    }
    listing.end('No dead letter was found.')
    if (repeatCounts.size > 0) {
      const stores = [...repeatCounts].map(([store, count]) => `${quoteName(store)} (${count})`).join(', ')
      terminal.warn(`Stores that may see a record a second time, with the number of records: ${stores}.`)
    }
    if (action === 'send') terminal.warn(`Records sent: ${sentCount}.`)
    if (action === 'plan')
      terminal.warn(`Records to be sent: ${sentCount}. Nothing was changed. Add --execute to do this.`)
  })
}
