import { DeliveryError, Producer, type Serializer, StreamsError } from '#core'
import { type EncodedRecord, planTopology, type TopicSender, type TopologyPlan } from '#core/internal'
import { createUsageError } from '../errors.ts'
import { INPUT_LIMITS, readRecordLines } from '../input/record-lines.ts'
import { findSource, getTopicNames } from '../records/topic-decoders.ts'
import { serializeJsonData } from '../stores/field-codec.ts'
import { formatSuggestion, quoteName } from '../text-format.ts'
import { type Command, EXIT_CODES } from './shared/command.ts'
import { loadConfiguredApplication, SETTINGS_HELP, SETTINGS_OPTIONS } from './shared/settings.ts'

const MAX_LISTED_LINES = 20

/** Returns a serializer of parsed JSON, or undefined if `deserializer` is not a serde. */
function createDataSerializer(deserializer: object): Serializer<unknown> | undefined {
  if (!('serialize' in deserializer)) return undefined
  const serde = deserializer as Serializer<unknown>
  return {
    prepare: (context) => serde.prepare?.(context),
    serialize: (data, context) => serializeJsonData(data, (value) => serde.serialize(value, context)),
  }
}

/** Returns the serdes with which the topology reads `topic`. */
function findInputSerdes(plan: TopologyPlan, topic: string): Record<'key' | 'value', Serializer<unknown> | undefined> {
  const source = plan.globalStores.find((store) => store.topic === topic)?.source ?? findSource(plan, topic)
  if (!source || source.internal) {
    const hint = source ? '' : formatSuggestion(topic, getTopicNames(plan))
    throw createUsageError(`The topology has no input topic ${quoteName(topic)}.${hint}`)
  }
  const { key, value } = source.getDeserializers(topic)
  return { key: createDataSerializer(key), value: createDataSerializer(value) }
}

/** Adds the line numbers of the failed records, and of the first record that was not queued, to `error`. */
function addLineNumbers(error: DeliveryError, records: Map<number, EncodedRecord>, unsentLine?: number): Error {
  const getIdentity = ({ key, value }: Pick<EncodedRecord, 'key' | 'value'>): string =>
    `${key?.toBase64()} ${value?.toBase64()}`
  const failedIdentities = new Set(error.getFailures().map(getIdentity))
  const lines = [...records.keys()].filter(
    (line) => line < (unsentLine ?? Number.POSITIVE_INFINITY) && failedIdentities.has(getIdentity(records.get(line)!)),
  )
  const list = lines.slice(0, MAX_LISTED_LINES).join(', ') + (lines.length > MAX_LISTED_LINES ? ', …' : '')
  const remainder = unsentLine === undefined ? '' : ` Nothing was sent from line ${unsentLine} on.`
  return new StreamsError(error.code, `${error.message} Failed lines: ${list}.${remainder}`, { cause: error })
}

/** `millrace produce` */
export const produceCommand: Command = {
  summary: "Send JSON Lines to an input topic, with the topology's serdes",
  operands: ['MODULE', 'TOPIC', 'FILE'],
  options: SETTINGS_OPTIONS,
  help: `FILE, or - for standard input, has one record per line, such as {"key": "alice", "value": {"cents": 5}}.
A line may also have "timestamp" and "headers". If any line is invalid, no record is sent.
FILE may have up to ${INPUT_LIMITS.recordCount} records and ${INPUT_LIMITS.sizeMib} MiB.

${SETTINGS_HELP}`,

  async run([path, topic, file], flags, terminal): Promise<number> {
    const { topology, config } = await loadConfiguredApplication(path!, flags, terminal)
    const plan = planTopology(topology, { applicationId: config.applicationId, serdes: config.serdes })
    const serdes = findInputSerdes(plan, topic!)
    const producer = await Producer.connect({ ...config, logger: undefined, logLevel: 'silent' })
    let records = new Map<number, EncodedRecord>()
    let unsentLine: number | undefined
    try {
      const sender = (await producer.openTopic(topic!, serdes.key, serdes.value)) as TopicSender<unknown, unknown>
      records = readRecordLines(file!, topic!, (line) => sender.encode(line.key, line.value, line))
      for (const [line, record] of records) {
        unsentLine = line
        await sender.sendEncoded(record)
      }
      unsentLine = undefined
      await producer.flush()
    } catch (error) {
      throw error instanceof DeliveryError ? addLineNumbers(error, records, unsentLine) : error
    } finally {
      // It can only repeat the error above.
      await producer.close().catch(() => {})
    }
    terminal.print(`Sent ${records.size} ${records.size === 1 ? 'record' : 'records'} to ${topic}.\n`)
    return EXIT_CODES.ok
  },
}
