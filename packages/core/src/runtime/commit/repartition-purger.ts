import { getErrorMessage, monotonicNow } from '#common'
import { type Admin, type PartitionOffset, partitionKey } from '#kafka'
import type { ResolvedConfig } from '../../config/streams.ts'
import type { TopicCatalog } from '../kafka/topic-catalog.ts'

const PURGE_INTERVAL_MS = 30_000

/** Deletes the records before the committed offsets from repartition topics, whose retention is unlimited. */
export class RepartitionPurger {
  private readonly config: ResolvedConfig
  private readonly admin: Admin
  private readonly catalog: TopicCatalog
  private readonly purgeOffsets = new Map<string, PartitionOffset>()
  private purgedMs: number

  constructor(config: ResolvedConfig, admin: Admin, catalog: TopicCatalog) {
    this.config = config
    this.admin = admin
    this.catalog = catalog
    this.purgedMs = monotonicNow(config.clock)
  }

  onCommit(committed: readonly PartitionOffset[]): void {
    const { clock, logger } = this.config
    for (const { topic, partition, offset } of committed) {
      const position = { topic, partition, offset }
      if (this.catalog.isRepartition(topic)) this.purgeOffsets.set(partitionKey(position), position)
    }
    if (this.purgeOffsets.size === 0 || monotonicNow(clock) - this.purgedMs < PURGE_INTERVAL_MS) return
    this.purgedMs = monotonicNow(clock)
    this.admin.deleteRecords([...this.purgeOffsets.values()]).catch((error) => {
      logger.warn({ cause: getErrorMessage(error) }, 'Could not purge the repartition topics')
    })
    this.purgeOffsets.clear()
  }
}
