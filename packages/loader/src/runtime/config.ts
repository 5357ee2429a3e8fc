import { isRegExp } from 'node:util/types'
import type { ConsumerRecord, Deserializer, ErrorResponse, OffsetReset, SerdeResolver } from '#common'
import { checkConfig, OFFSET_RESET_RULE, Rules, type RulesOf, SERDES_RULE } from '#common'
import type { ConnectionConfig } from '#kafka'
import { CONNECTION_RULES, type ResolvedConnection, requireBrokers, resolveConnection } from '#kafka'
import type { LoaderError } from '../model/errors.ts'
import type { Awaitable, BadRecordStage } from '../model/sink.ts'

/**
 * Handles a record that cannot be loaded. At the `deserialization` stage its key and value are bytes. After a crash or
 * rebalance it may receive a record again. A handler that throws stops the loader.
 */
export type BadRecordHandler = (
  error: LoaderError,
  record: ConsumerRecord<unknown, unknown>,
  stage: BadRecordStage,
) => Awaitable<ErrorResponse>

/** The settings of a loader. An unknown key is an error. */
export interface LoaderConfig<K = unknown, V = unknown> extends ConnectionConfig {
  /**
   * Names the consumer group, and the positions in the storage. Instances with one id share the partitions. With a new
   * id, all records are loaded again.
   */
  readonly groupId: string
  /**
   * Existing topics, or a pattern that must match the entire topic name. The loader looks for new matches every
   * `metadataRefreshMs`.
   */
  readonly topics: readonly string[] | RegExp
  /** Required unless `serdes` supplies it. It is not called for a null key. */
  readonly keyDeserializer?: Deserializer<K> | undefined
  /** Required unless `serdes` supplies it. It is not called for a null value. */
  readonly valueDeserializer?: Deserializer<V> | undefined
  /** Supplies the deserializers that are not given above: a `SerdeRegistry`. */
  readonly serdes?: SerdeResolver | undefined
  /** Where a partition starts if the sink has no position for it. Default `earliest`. */
  readonly offsetReset?: OffsetReset | undefined
  /**
   * What to do if records after a stored position were deleted before they were read. `continue` logs a warning.
   * Default `fail`.
   */
  readonly onMissingRecords?: ErrorResponse | undefined
  /** What to do with a record that cannot be loaded. Default `fail`. */
  readonly errorHandler?: BadRecordHandler | ErrorResponse | undefined
  /** The time between the sink's heartbeats, and so the precision of a batch's age. Default 100. */
  readonly sinkHeartbeatMs?: number | undefined
  /** A timestamp further in the future than this does not advance the watermark. Default 3,600,000. */
  readonly watermarkToleranceMs?: number | undefined
}

/** A validated config with defaults applied. */
export interface LoaderSettings<K, V> extends ResolvedConnection {
  readonly config: LoaderConfig<K, V>
  readonly sinkHeartbeatMs: number
  readonly watermarkToleranceMs: number
}

const DESERIALIZER_RULE = Rules.withMethods('a deserializer', 'deserialize')
const ERROR_RESPONSE_RULE = Rules.oneOf('fail', 'continue')

const LOADER_RULES: RulesOf<LoaderConfig> = {
  ...CONNECTION_RULES,
  groupId: Rules.required(Rules.name),
  topics: Rules.required(Rules.either(Rules.listOf(Rules.name), { expected: 'a RegExp', accepts: isRegExp })),
  keyDeserializer: DESERIALIZER_RULE,
  valueDeserializer: DESERIALIZER_RULE,
  serdes: SERDES_RULE,
  offsetReset: OFFSET_RESET_RULE,
  onMissingRecords: ERROR_RESPONSE_RULE,
  errorHandler: Rules.either(Rules.callback, ERROR_RESPONSE_RULE),
  sinkHeartbeatMs: Rules.integer(1, 10_000),
  watermarkToleranceMs: Rules.integer(0, Number.MAX_SAFE_INTEGER),
}

/** Validates `config` and applies the defaults. */
export function resolveLoaderConfig<K, V>(config: LoaderConfig<K, V>): LoaderSettings<K, V> {
  checkConfig(config, LOADER_RULES)
  requireBrokers(config)
  const connection = resolveConnection(config, config.groupId)
  return {
    ...connection,
    logger: connection.logger.child({ groupId: config.groupId }),
    config: { ...config },
    sinkHeartbeatMs: config.sinkHeartbeatMs ?? 100,
    watermarkToleranceMs: config.watermarkToleranceMs ?? 3_600_000,
  }
}
