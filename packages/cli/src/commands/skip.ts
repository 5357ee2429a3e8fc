import { RecordHeaders } from '#common'
import { encodeSkipKey, getSkipsTopicName } from '#core/internal'
import { ensureMarkerTopic } from '../cluster/session.ts'
import { createUsageError } from '../errors.ts'
import { formatJsonLine, Listing } from '../records/listing.ts'
import { fetchOffsetRanges, readRecordAt } from '../records/log.ts'
import { createTopicDecoder, findSource } from '../records/topic-decoders.ts'
import { quoteName } from '../text-format.ts'
import type { Command } from './shared/command.ts'
import { RECORD_COLUMNS, runInspection } from './shared/inspect.ts'
import { FORMAT_HELP, FORMAT_OPTION, parseFormatOption, parseInteger } from './shared/options.ts'
import { SETTINGS_HELP, SETTINGS_OPTIONS } from './shared/settings.ts'

/** `millrace skip` */
export const skipCommand: Command = {
  summary: 'Make a failing task skip one record',
  operands: ['MODULE', 'TOPIC', 'PARTITION', 'OFFSET'],
  options: { ...SETTINGS_OPTIONS, ...FORMAT_OPTION, execute: { type: 'boolean' } },
  help: `The task skips the record at its next start or retry. The application may be running. No offset is moved, so no
other record is lost, and stream time and watermarks stay. Without --execute it only shows the record.

  --execute                  write the skip marker
${FORMAT_HELP}
${SETTINGS_HELP}`,

  async run([path, topic, ...numbers], flags, terminal): Promise<number> {
    const topicPartition = { topic: topic!, partition: parseInteger('PARTITION', numbers[0]!) }
    const offset = parseInteger('OFFSET', numbers[1]!)
    const format = parseFormatOption(flags)
    return runInspection(path!, flags, terminal, async (session, plan) => {
      const { admin, offsets, config, applicationId } = session
      const decoder = createTopicDecoder(plan, config.userConfig, topicPartition.topic)
      if (!findSource(plan, topicPartition.topic)) {
        throw createUsageError(
          `No task reads ${quoteName(topicPartition.topic)}. Outputs, changelogs and global stores have no record to skip.`,
        )
      }
      const [range] = await fetchOffsetRanges(session, topicPartition.topic, topicPartition.partition)
      // Check this before reading the record: a repartition topic's records are purged once they are committed.
      const [committed] = await offsets.committed([topicPartition])
      if (committed && committed.offset > offset) {
        throw createUsageError(
          `The application is already past that record: it has committed offset ${committed.offset}.`,
        )
      }
      const record = {
        partition: topicPartition.partition,
        offset,
        ...(await decoder.decodeItem(await readRecordAt(session, range!, offset))),
      }
      if (flags.execute) {
        const key = encodeSkipKey(
          { ...topicPartition, offset },
          (await admin.describeTopics([topicPartition.topic])).get(topicPartition.topic)!.id,
        )
        await ensureMarkerTopic(session, getSkipsTopicName(applicationId))
        const writer = await session.openWriter()
        writer.send(
          getSkipsTopicName(applicationId),
          0,
          Buffer.from(key),
          Buffer.from('skip'),
          config.clock.now(),
          RecordHeaders.empty,
        )
        await writer.flush()
      }
      if (format === 'json')
        return terminal.print(`${formatJsonLine({ topic, ...record, executed: flags.execute === true })}\n`)
      const listing = new Listing(terminal, format, RECORD_COLUMNS)
      listing.add(record)
      listing.end('')
      const successMessage = 'Done. The task skips this record from its next start or retry on.'
      terminal.print(
        `\n${flags.execute ? successMessage : 'Nothing was changed. Add --execute to skip this record.'}\n`,
      )
    })
  },
}
