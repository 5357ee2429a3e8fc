import type { OffsetReset } from '#common'
import type { StreamsConfig } from '#core'
import { TimestampExtractors } from '#core'
import { createPropertyError, type Property, parseIntegerProperty, parseList } from './property.ts'

/** A config key, and the parser for the corresponding Java setting. */
type StreamsSetting = readonly [keyof StreamsConfig, (property: Property) => unknown]

const parseText = ({ value }: Property): string => value
const parseOptionalText = ({ value }: Property): string | undefined => value || undefined

const EXTRACTORS = {
  FailOnInvalidTimestamp: TimestampExtractors.failOnInvalid,
  LogAndSkipOnInvalidTimestamp: TimestampExtractors.logAndSkipOnInvalid,
  UsePartitionTimeOnInvalidTimestamp: TimestampExtractors.usePartitionTimeOnInvalid,
  WallclockTimestampExtractor: TimestampExtractors.wallClock,
}

const HANDLERS = {
  deserialization: { LogAndContinueExceptionHandler: 'continue', LogAndFailExceptionHandler: 'fail' },
  processing: { LogAndContinueProcessingExceptionHandler: 'continue', LogAndFailProcessingExceptionHandler: 'fail' },
  production: { DefaultProductionExceptionHandler: 'fail' },
}

/** Java's settings that are keys of Millrace's config. Deprecated names come first, so that the current ones win. */
export const STREAMS_SETTINGS: ReadonlyMap<string, StreamsSetting> = new Map<string, StreamsSetting>([
  ['cache.max.bytes.buffering', ['cacheMaxBytes', parseIntegerProperty]],
  [
    'default.deserialization.exception.handler',
    createJavaClassSetting('deserializationErrorHandler', HANDLERS.deserialization),
  ],
  ['default.production.exception.handler', createJavaClassSetting('productionErrorHandler', HANDLERS.production)],
  ['acceptable.recovery.lag', ['acceptableRecoveryLag', parseIntegerProperty]],
  ['application.id', ['applicationId', parseText]],
  ['application.server', ['applicationServer', parseOptionalText]],
  ['auto.offset.reset', ['offsetReset', parseOffsetReset]],
  ['bootstrap.servers', ['bootstrapServers', parseBootstrapServers]],
  ['client.id', ['clientId', parseOptionalText]],
  ['client.tag.zone', ['zone', parseOptionalText]],
  ['commit.interval.ms', ['commitIntervalMs', parseIntegerProperty]],
  ['default.timestamp.extractor', createJavaClassSetting('timestampExtractor', EXTRACTORS)],
  [
    'deserialization.exception.handler',
    createJavaClassSetting('deserializationErrorHandler', HANDLERS.deserialization),
  ],
  ['errors.dead.letter.queue.topic.name', ['deadLetterTopic', parseOptionalText]],
  ['group.instance.id', ['groupInstanceId', parseOptionalText]],
  ['max.poll.interval.ms', ['maxPollIntervalMs', parseIntegerProperty]],
  ['max.task.idle.ms', ['maxTaskIdleMs', parseIntegerProperty]],
  ['max.warmup.replicas', ['maxWarmupReplicas', parseIntegerProperty]],
  ['metadata.max.age.ms', ['metadataRefreshMs', parseIntegerProperty]],
  ['num.standby.replicas', ['numStandbyReplicas', parseIntegerProperty]],
  ['processing.exception.handler', createJavaClassSetting('processingErrorHandler', HANDLERS.processing)],
  ['processing.guarantee', ['processingGuarantee', parseGuarantee]],
  ['production.exception.handler', createJavaClassSetting('productionErrorHandler', HANDLERS.production)],
  ['replication.factor', ['replicationFactor', parseIntegerProperty]],
  ['request.timeout.ms', ['requestTimeoutMs', parseIntegerProperty]],
  ['session.timeout.ms', ['sessionTimeoutMs', parseIntegerProperty]],
  ['state.cleanup.delay.ms', ['stateCleanupDelayMs', parseIntegerProperty]],
  ['state.dir', ['stateDir', parseText]],
  ['statestore.cache.max.bytes', ['cacheMaxBytes', parseIntegerProperty]],
  ['transaction.timeout.ms', ['transactionTimeoutMs', parseIntegerProperty]],
])

const INT_MAX = 2 ** 31 - 1

/** The settings whose range is narrower in Millrace than in Java. */
const LIMITS: Readonly<Partial<Record<keyof StreamsConfig, readonly [min: number, max: number]>>> = {
  acceptableRecoveryLag: [0, Number.MAX_SAFE_INTEGER],
  commitIntervalMs: [0, INT_MAX],
  maxPollIntervalMs: [100, 86_400_000],
  maxTaskIdleMs: [0, INT_MAX],
  metadataRefreshMs: [10, INT_MAX],
  requestTimeoutMs: [100, 300_000],
  sessionTimeoutMs: [100, 3_600_000],
  transactionTimeoutMs: [1000, INT_MAX],
}

/** Clamps a non-negative number to `LIMITS[key]`. Returns any other `value` unchanged. */
export function clampToLimits(key: keyof StreamsConfig, value: unknown): unknown {
  const limits = LIMITS[key]
  return limits && typeof value === 'number' && value >= 0 ? Math.min(Math.max(value, limits[0]), limits[1]) : value
}

/** Appends Java's property name to each Millrace config key in `message`. */
export function addJavaNames(message: string): string {
  const javaNames = new Map<string, string>([...STREAMS_SETTINGS].map(([javaName, [key]]) => [key, javaName]))
  return message.replace(/\w+/g, (word) => (javaNames.has(word) ? `${word} [${javaNames.get(word)}]` : word))
}

function createJavaClassSetting(
  key: keyof StreamsConfig,
  valuesByClassName: Readonly<Record<string, unknown>>,
): StreamsSetting {
  const parseClassName = (property: Property): unknown => {
    const name = /^org\.apache\.kafka\.streams\.[a-z]+\.(\w+)$/.exec(property.value)?.[1]
    if (name !== undefined && Object.hasOwn(valuesByClassName, name)) return valuesByClassName[name]
    throw createPropertyError(
      property,
      `names a Java class that has no counterpart. Remove it, and export config.${key} instead.`,
    )
  }
  return [key, parseClassName]
}

function parseBootstrapServers(property: Property): string {
  const addresses = parseList(property.value)
  if (addresses.every((address) => /^(\w+:\/\/)?[\w.%:[\]-]+:\d+$/.test(address))) return addresses.join(',')
  throw createPropertyError(property, 'must be a list like host1:9092,host2:9092, without quotes or a comment.')
}

// Java's exactly_once and exactly_once_beta give the same guarantee as exactly_once_v2.
function parseGuarantee({ value }: Property): string {
  return value.toLowerCase().replace(/^exactly_once(_beta)?$/, 'exactly_once_v2')
}

function parseOffsetReset(property: Property): OffsetReset {
  const value = property.value.toLowerCase()
  if (value === 'earliest' || value === 'latest' || value === 'none') return value
  const match = /^by_duration:p(?=t?\d)(?:(\d+)d)?(?:t(?:(\d+)h)?(?:(\d+)m)?(?:(\d+(?:\.\d+)?)s)?)?$/.exec(value)
  if (!match) throw createPropertyError(property, 'must be earliest, latest, none, or like by_duration:PT6H.')
  const unitsMs = [86_400_000, 3_600_000, 60_000, 1000]
  return { byDurationMs: Math.round(unitsMs.reduce((sum, unit, i) => sum + unit * Number(match[i + 1] ?? 0), 0)) }
}
