import { getErrorMessage, monotonicNow, StreamsError } from '#common'
import type { Admin } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import { INTERNAL_TOPIC_CONFIG, REPARTITION_TOPIC_CONFIG } from '../../topology/graph/topic-names.ts'
import type { StorePlan, TopologyPlan } from '../../topology/plan/plan-types.ts'

type Settings = Readonly<Record<string, string>>

const REFRESH_INTERVAL_MS = 60_000
const CHANGELOG_TOPIC_CONFIG = { 'delete.retention.ms': '86400000' }

/** Merges the settings of a new internal topic. Null in `topicConfig` removes a setting, whoever has added it. */
function resolveTopicConfig(config: ResolvedConfig, defaults?: Settings, overrides?: Settings): Settings {
  const { topicConfig } = config.userConfig
  const merged = Object.entries({ ...INTERNAL_TOPIC_CONFIG, ...defaults, ...topicConfig, ...overrides })
  return Object.fromEntries(merged.filter((entry): entry is [string, string] => topicConfig?.[entry[0]] !== null))
}

/** Returns the settings with which a repartition topic is created. */
export function resolveRepartitionConfig(config: ResolvedConfig): Settings {
  return resolveTopicConfig(config, { ...REPARTITION_TOPIC_CONFIG, 'retention.bytes': '-1' })
}

/** Returns the settings with which the store's changelog is created. */
export function resolveChangelogConfig(config: ResolvedConfig, { description }: StorePlan): Settings {
  const { defaults, overrides } = description.changelog ?? {}
  return resolveTopicConfig(config, { ...CHANGELOG_TOPIC_CONFIG, ...defaults }, overrides)
}

/** Returns the `delete.retention.ms` with which the store's changelog is created. */
export function getConfiguredTombstoneRetentionMs(config: ResolvedConfig, store: StorePlan): number {
  return Number({ ...CHANGELOG_TOPIC_CONFIG, ...resolveChangelogConfig(config, store) }['delete.retention.ms'])
}

/** Whether the application's own settings allow retention to delete rows from the store's topic. */
export function isExpiryIntended(config: ResolvedConfig, store: StorePlan): boolean {
  if (config.userConfig.expiringTopics?.includes(store.topic)) return true
  return store.backing === 'changelog' && hasPolicy(resolveChangelogConfig(config, store), 'delete')
}

/** Whether Java and releases up to 0.2.0 create this store's changelog with a `cleanup.policy` that has `delete`. */
export function hadExpiringChangelog({ backing, description: { kind } }: StorePlan): boolean {
  return backing === 'changelog' && (kind === 'window' || kind === 'session')
}

/** Returns the replication factor of new internal topics, given those of the inputs. -1 selects the broker's default. */
export async function resolveReplicationFactor(
  { userConfig }: ResolvedConfig,
  admin: Admin,
  inputFactors: readonly number[],
): Promise<number> {
  if (userConfig.replicationFactor !== undefined) return userConfig.replicationFactor
  const inputFactor = Math.max(1, ...inputFactors)
  if (inputFactor === 1) return -1
  const brokerFactor = await admin.defaultReplicationFactor?.().catch(() => undefined)
  return Math.max(inputFactor, brokerFactor ?? 1)
}

function hasPolicy(settings: Settings, policy: 'compact' | 'delete'): boolean {
  return settings['cleanup.policy']?.includes(policy) ?? false
}

function canDeleteRows(settings: Settings): boolean {
  const isLimited = (name: string): boolean => Number(settings[name]) >= 0
  return hasPolicy(settings, 'delete') && (isLimited('retention.ms') || isLimited('retention.bytes'))
}

function formatSettings(settings: Settings): string {
  const formatValue = (value: string): string => (value.includes(',') ? `[${value}]` : value)
  return Object.entries(settings)
    .map(([name, value]) => `${name}=${formatValue(value)}`)
    .join(',')
}

function formatAlterCommand(topic: string, changes: Settings): string {
  return `kafka-configs.sh --bootstrap-server BROKER --alter --topic ${topic} --add-config ${formatSettings(changes)}`
}

/** Reads the brokers' settings of the topics that hold state, and rejects those under which rows can be lost. */
export class TopicSettings {
  private readonly plan: TopologyPlan
  private readonly config: ResolvedConfig
  private readonly admin: Admin
  private readonly settingsByTopic = new Map<string, Settings>()
  private readonly warnedTopics = new Set<string>()
  private checkedMs = Number.NEGATIVE_INFINITY

  constructor(plan: TopologyPlan, config: ResolvedConfig, admin: Admin) {
    this.plan = plan
    this.config = config
    this.admin = admin
  }

  /** Returns how long the topic keeps tombstones, or undefined if its settings cannot be read. */
  getTombstoneRetentionMs(topic: string): number | undefined {
    const settings = this.settingsByTopic.get(topic)
    if (settings && !hasPolicy(settings, 'compact')) return Number.POSITIVE_INFINITY
    const retentionMs = settings?.['delete.retention.ms']
    return retentionMs === undefined ? undefined : Number(retentionMs)
  }

  /** Whether retention may delete rows from the store's topic without that being an error. */
  allowsExpiry(store: StorePlan): boolean {
    const settings = this.settingsByTopic.get(store.topic)
    return (
      isExpiryIntended(this.config, store) || (hadExpiringChangelog(store) && (!settings || canDeleteRows(settings)))
    )
  }

  /** Reads and checks the settings, at most once in `REFRESH_INTERVAL_MS` unless the last check has thrown. */
  async check(existingTopics: ReadonlyMap<string, unknown>): Promise<void> {
    const { plan, config } = this
    if (monotonicNow(config.clock) - this.checkedMs < REFRESH_INTERVAL_MS) return
    const stores = [
      ...plan.subtopologies.flatMap((subtopology) => subtopology.stores),
      ...plan.globalStores.map(({ store }) => store),
    ].filter(({ backing, topic }) => backing !== 'none' && existingTopics.has(topic))
    const repartitionTopics = plan.repartitions.map(({ topic }) => topic)
    const getTopics = (backing: StorePlan['backing']): string[] =>
      stores.flatMap((store) => (store.backing === backing ? store.topic : []))
    // A missing ACL fails a whole request, and each source topic can have its own ACLs.
    const requests = [[...getTopics('changelog'), ...repartitionTopics], ...getTopics('source').map((topic) => [topic])]
    await Promise.all(
      requests.map((topics) => this.fetchSettings(topics, 'older store files will be restored in full')),
    )
    for (const topic of repartitionTopics) this.checkRepartitionTopic(topic)
    for (const store of stores) await this.checkStoreTopic(store)
    this.checkedMs = monotonicNow(config.clock)
  }

  /** Changes an existing metadata topic to `cleanup.policy=compact` if retention can delete its entries. */
  async checkMetadataTopic(topic: string): Promise<void> {
    await this.fetchSettings([topic], "the metadata topic's cleanup.policy is not checked")
    const settings = this.settingsByTopic.get(topic)
    if (settings && canDeleteRows(settings)) await this.alterSettings(topic, { 'cleanup.policy': 'compact' })
  }

  private async fetchSettings(topics: readonly string[], effect: string): Promise<void> {
    if (topics.length === 0) return
    try {
      for (const [topic, settings] of (await this.admin.describeTopicConfigs?.(topics)) ?? [])
        this.settingsByTopic.set(topic, settings)
    } catch (error) {
      const message = `Could not read the settings of topics, so ${effect}. Grant the DescribeConfigs ACL`
      this.warnOnce(topics[0]!, { topics, cause: getErrorMessage(error) }, message)
    }
  }

  private checkRepartitionTopic(topic: string): void {
    const settings = this.settingsByTopic.get(topic)
    const expected = resolveRepartitionConfig(this.config)
    // Unlike compaction, retention moves the log start offset, so the task detects the loss of an unread record.
    if (!settings || !hasPolicy(settings, 'compact') || hasPolicy(expected, 'compact')) return
    const command = formatAlterCommand(topic, { 'cleanup.policy': 'delete', 'retention.ms': '-1' })
    const message = `The repartition topic is compacted, so records can be removed before they are processed. Run \`${command}\`.`
    throw new StreamsError('UNSAFE_TOPIC_CONFIG', message, { topic })
  }

  private async checkStoreTopic(store: StorePlan): Promise<void> {
    const { name, topic } = store
    const settings = this.settingsByTopic.get(topic)
    if (!settings) return
    const lagName = 'min.compaction.lag.ms'
    const requiredLag = store.description.kind === 'versioned' && resolveChangelogConfig(this.config, store)[lagName]
    if (store.backing === 'changelog' && requiredLag && Number(settings[lagName]) < Number(requiredLag))
      await this.alterSettings(topic, { [lagName]: requiredLag })
    if (!canDeleteRows(settings) || isExpiryIntended(this.config, store)) return
    const changes = { 'cleanup.policy': 'compact' }
    // Java creates the changelogs of stream-stream joins with `delete` alone. Compaction keeps their duplicates, because
    // each key ends in a sequence number, and a restore also keeps only the last record of a key.
    const hasDefaultPolicy = hasPolicy(settings, 'compact') || store.description.retainDuplicates
    if (hadExpiringChangelog(store) && hasDefaultPolicy) return this.alterSettings(topic, changes)
    const actual = ['cleanup.policy', 'retention.ms', 'retention.bytes'].map((key) => `${key}=${settings[key]}`)
    // Compaction would remove records that other consumers of a source topic may need.
    const safeChanges = store.backing === 'source' ? { 'retention.ms': '-1', 'retention.bytes': '-1' } : changes
    throw new StreamsError(
      'UNSAFE_TOPIC_CONFIG',
      `The store is restored from a topic whose retention can delete rows (${actual.join(', ')}). ` +
        `Run \`${formatAlterCommand(topic, safeChanges)}\`. If the rows may expire, add the topic to expiringTopics.`,
      { store: name, topic },
    )
  }

  private async alterSettings(topic: string, changes: Settings): Promise<void> {
    let cause = 'The ports cannot alter topics.'
    try {
      if (this.admin.alterTopicConfig) {
        await this.admin.alterTopicConfig(topic, changes)
        this.settingsByTopic.set(topic, { ...this.settingsByTopic.get(topic), ...changes })
        return this.config.logger.info({ topic, changes }, 'Altered the settings of an internal topic')
      }
    } catch (error) {
      cause = getErrorMessage(error)
    }
    const message = `Could not alter an internal topic whose settings can remove records that are still needed. Run \`${formatAlterCommand(topic, changes)}\``
    this.warnOnce(topic, { topic, cause }, message)
  }

  private warnOnce(topic: string, fields: object, message: string): void {
    if (!this.warnedTopics.has(topic)) this.config.logger.warn(fields, message)
    this.warnedTopics.add(topic)
  }
}
