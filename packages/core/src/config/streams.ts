import { resolve } from 'node:path'
import type { OffsetReset } from '#common'
import {
  ConfigError,
  checkConfig,
  getErrorMessage,
  getRedactedMessage,
  OFFSET_RESET_RULE,
  Rules,
  type RulesOf,
  SERDES_RULE,
} from '#common'
import { CONNECTION_RULES, type ResolvedConnection, resolveConnection } from '#kafka'
import type { StreamsConfig } from '../api/config.ts'
import { TRACER, type Tracer } from '../spi/tracer.ts'
import { getDefaultStateDir } from './default-state-dir.ts'
import { PLACEMENT_RULES, type PlacementConfig, resolvePlacement } from './placement.ts'

const HANDLER_RULE = Rules.either(Rules.oneOf('continue', 'rollback', 'fail'), Rules.callback)
const MAX_INTEGER = Number.MAX_SAFE_INTEGER

/** The rules for the keys of `StreamsConfig`. */
export const STREAMS_RULES: RulesOf<StreamsConfig> = {
  applicationId: Rules.required(Rules.name),
  ...CONNECTION_RULES,
  processingGuarantee: Rules.oneOf('at_least_once', 'exactly_once_v2'),
  serdes: SERDES_RULE,
  stateDir: Rules.text,
  commitIntervalMs: Rules.integer(0),
  checkpointIntervalMs: Rules.integer(0),
  transactionTimeoutMs: Rules.integer(1000),
  callTimeoutMs: Rules.integer(1),
  cacheMaxBytes: Rules.integer(0, MAX_INTEGER),
  maxTaskIdleMs: Rules.integer(-1),
  inputIdleMs: Rules.integer(0, MAX_INTEGER),
  trustFutureTimestamps: Rules.flag,
  repartitionTimeMarks: Rules.flag,
  stateCleanupDelayMs: Rules.integer(0, MAX_INTEGER),
  assignmentUnit: Rules.oneOf('partition', 'task'),
  ...PLACEMENT_RULES,
  groupInstanceId: Rules.name,
  queryIsolationLevel: Rules.oneOf('read_committed', 'read_uncommitted'),
  applicationServer: {
    expected: "like 'host:8080'",
    accepts: (value) => typeof value === 'string' && /^([\w.-]+|\[[\da-fA-F:.]+\]):\d{1,5}$/.test(value),
  },
  replicationFactor: {
    expected: '-1, or an integer from 1 to 32767',
    accepts: (value) => value === -1 || Rules.integer(1, 32_767).accepts(value),
  },
  topicConfig: {
    // Without compaction, the brokers' retention would delete state.
    expected: 'an object whose values are strings, or null for any setting but "cleanup.policy"',
    accepts: (value) =>
      Rules.object.accepts(value) &&
      Object.entries(value as object).every(
        ([name, setting]) => typeof setting === 'string' || (setting === null && name !== 'cleanup.policy'),
      ),
  },
  expiringTopics: Rules.listOf(Rules.name),
  unorderedTopics: Rules.listOf(Rules.name),
  offsetReset: OFFSET_RESET_RULE,
  lostOffsetPolicy: Rules.oneOf('fail', 'reset'),
  confirmedStoreChanges: Rules.listOf(Rules.text),
  timestampExtractor: Rules.callback,
  partitioner: Rules.callback,
  deserializationErrorHandler: HANDLER_RULE,
  processingErrorHandler: HANDLER_RULE,
  productionErrorHandler: HANDLER_RULE,
  deadLetterTopic: Rules.name,
  custom: Rules.object,
}

/** An application's validated settings with defaults applied. Settings without a default are in `userConfig`. */
export interface ResolvedConfig extends ResolvedConnection {
  readonly userConfig: StreamsConfig
  readonly applicationId: string
  readonly exactlyOnce: boolean
  /** Whether queries exclude uncommitted writes. */
  readonly queriesReadCommitted: boolean
  /** Returns the text with which an error from user code appears in a task's failure. */
  readonly formatUserError: (thrown: unknown) => string
  readonly tracer: Tracer | undefined
  readonly stateDir: string
  readonly commitIntervalMs: number
  readonly checkpointIntervalMs: number
  readonly transactionTimeoutMs: number
  readonly callTimeoutMs: number
  readonly cacheMaxBytes: number
  readonly maxTaskIdleMs: number
  readonly stateCleanupDelayMs: number
  readonly offsetReset: OffsetReset
  /** Undefined unless `numStandbyReplicas` is set. */
  readonly placement: PlacementConfig | undefined
  readonly assignmentUnit: 'partition' | 'task'
}

/** Returns 20 s, or more if `callTimeoutMs` or `commitIntervalMs` needs it, up to the brokers' default limit. */
function getDefaultTransactionTimeoutMs({ callTimeoutMs = 0, commitIntervalMs = 0 }: StreamsConfig): number {
  return Math.min(Math.max(20_000, 2 * callTimeoutMs, 2 * commitIntervalMs), 900_000)
}

function checkExactlyOnce(config: ResolvedConfig): void {
  for (const key of ['callTimeoutMs', 'commitIntervalMs'] as const) {
    if (config[key] >= config.transactionTimeoutMs) {
      throw new ConfigError(
        'INVALID_CONFIG',
        `In exactly-once mode, ${key} (${config[key]}) must be below transactionTimeoutMs (${config.transactionTimeoutMs}).`,
      )
    }
  }
}

/** Validates `userConfig` and applies the defaults. It does not require `bootstrapServers`. */
export function resolveConfig(userConfig: StreamsConfig): ResolvedConfig {
  checkConfig(userConfig, STREAMS_RULES)
  const exactlyOnce = userConfig.processingGuarantee !== 'at_least_once'
  const transactionTimeoutMs = userConfig.transactionTimeoutMs ?? getDefaultTransactionTimeoutMs(userConfig)
  const tracer = (userConfig as { [TRACER]?: Tracer })[TRACER]
  const connection = resolveConnection(userConfig, userConfig.applicationId)
  const config: ResolvedConfig = {
    ...connection,
    logger: connection.logger.child({ application: userConfig.applicationId }),
    userConfig: Object.freeze({ ...userConfig }),
    applicationId: userConfig.applicationId,
    exactlyOnce,
    queriesReadCommitted: exactlyOnce && userConfig.queryIsolationLevel !== 'read_uncommitted',
    // A tracer shows the records anyway.
    formatUserError: tracer ? getErrorMessage : getRedactedMessage,
    tracer,
    stateDir: resolve(userConfig.stateDir ?? getDefaultStateDir()),
    commitIntervalMs: userConfig.commitIntervalMs ?? (exactlyOnce ? 100 : 5000),
    checkpointIntervalMs: userConfig.checkpointIntervalMs ?? 2000,
    transactionTimeoutMs,
    callTimeoutMs:
      userConfig.callTimeoutMs ?? Math.min(10_000, exactlyOnce ? Math.floor(transactionTimeoutMs / 2) : MAX_INTEGER),
    cacheMaxBytes: userConfig.cacheMaxBytes ?? 64 * 1024 * 1024,
    maxTaskIdleMs: userConfig.maxTaskIdleMs ?? 0,
    stateCleanupDelayMs: userConfig.stateCleanupDelayMs ?? 600_000,
    offsetReset: userConfig.offsetReset ?? 'earliest',
    placement: resolvePlacement(userConfig),
    // The unit is part of a static member's id: changing it on upgrade would stall its tasks for a session timeout.
    assignmentUnit: userConfig.assignmentUnit ?? (userConfig.groupInstanceId === undefined ? 'partition' : 'task'),
  }
  if (exactlyOnce) checkExactlyOnce(config)
  return config
}
