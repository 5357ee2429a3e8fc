import type { MembershipListener, Reader, TopicPartition } from '#kafka'
import { toTopicPartition } from '../model/partition-map.ts'
import type { RevokeReason, Sink } from '../model/sink.ts'
import type { LoaderConfig } from './config.ts'
import { createTopicDecoder } from './decoder.ts'
import type { LoaderContext } from './loader-context.ts'
import { PartitionFeed } from './partition-feed.ts'
import type { Positioner } from './positioner.ts'

interface Revocation {
  readonly partitions: readonly TopicPartition[]
  readonly reason: RevokeReason
  /** Lets the rebalance continue. */
  readonly acknowledge: () => void
}

/** Records assignment changes, so that the loop can notify the sink between its other calls. */
export class Assignment<K, V> implements MembershipListener {
  private readonly config: LoaderConfig<K, V>
  private readonly sink: Sink<K, V>
  private readonly context: LoaderContext<K, V>
  private readonly reader: Reader
  private readonly positioner: Positioner<K, V>
  readonly failed: (error: unknown) => void
  private revocation: Revocation | undefined
  private isEnded = false

  constructor(
    config: LoaderConfig<K, V>,
    sink: Sink<K, V>,
    context: LoaderContext<K, V>,
    reader: Reader,
    positioner: Positioner<K, V>,
    failed: (error: unknown) => void,
  ) {
    this.config = config
    this.sink = sink
    this.context = context
    this.reader = reader
    this.positioner = positioner
    this.failed = failed
  }

  assigned(partitions: readonly TopicPartition[]): void {
    if (this.isEnded) return
    try {
      for (const partition of partitions) {
        this.context.feeds.set(
          partition,
          new PartitionFeed(partition, createTopicDecoder(this.config, partition.topic)),
        )
      }
    } catch (error) {
      this.failed(error)
    }
    this.context.wake()
  }

  revoked(partitions: readonly TopicPartition[]): Promise<void> | undefined {
    return this.awaitRevocation(partitions, 'revoked')
  }

  lost(partitions: readonly TopicPartition[]): Promise<void> | undefined {
    return this.awaitRevocation(partitions, 'lost')
  }

  /** Returns whether `reconcile` has pending work. */
  isPending(): boolean {
    return this.revocation !== undefined || this.context.feeds.values().some((feed) => feed.status !== 'active')
  }

  /** Applies one pending revocation, reassignment or assignment. */
  async reconcile(): Promise<void> {
    const { context, revocation } = this
    const staleFeeds = this.getFeedsByStatus('stale')
    if (revocation) {
      await this.detach(context.getFeeds(revocation.partitions), revocation.reason)
      for (const partition of revocation.partitions) context.feeds.delete(partition)
      context.logger.info({ partitions: revocation.partitions }, `Partitions were ${revocation.reason}`)
      this.revocation = undefined
      revocation.acknowledge()
    } else if (staleFeeds.length > 0) {
      await this.detach(staleFeeds, 'lost')
    } else {
      await this.attach(this.getFeedsByStatus('waiting'))
    }
  }

  /** Returns the reason of the pending revocation, if any. */
  getRevokeReason(): RevokeReason | undefined {
    return this.revocation?.reason
  }

  /** Revokes all partitions from the sink. They are assigned to it again unless the loader stops. */
  detachAll(reason: RevokeReason): Promise<void> {
    return this.detach(this.context.feeds.values(), this.getRevokeReason() === 'lost' ? 'lost' : reason)
  }

  /** Called when the sink has finished. Unblocks a pending rebalance, and ignores later ones. */
  end(): void {
    this.isEnded = true
    for (const feed of this.context.feeds.values()) this.context.feeds.delete(feed)
    this.revocation?.acknowledge()
  }

  private awaitRevocation(partitions: readonly TopicPartition[], reason: RevokeReason): Promise<void> | undefined {
    if (this.isEnded) return undefined
    return new Promise((acknowledge) => {
      this.revocation = { partitions, reason, acknowledge }
      this.context.interrupt()
    })
  }

  private async attach(feeds: readonly PartitionFeed<K, V>[]): Promise<void> {
    await this.context.requestWithRetry(() => this.context.checkTopics(feeds))
    for (const feed of feeds) {
      feed.status = 'active'
      feed.paused = false
    }
    const partitions = feeds.map(toTopicPartition)
    await this.positioner.seek(await this.sink.assignPartitions(partitions))
    this.context.logger.info({ positions: feeds.flatMap((feed) => feed.position()) }, 'Partitions were assigned')
  }

  private async detach(feeds: readonly PartitionFeed<K, V>[], reason: RevokeReason): Promise<void> {
    const attachedFeeds = feeds.filter((feed) => feed.status !== 'waiting')
    if (attachedFeeds.length === 0) return
    const partitions = attachedFeeds.map(toTopicPartition)
    this.reader.unassign(partitions)
    for (const feed of attachedFeeds) {
      feed.status = 'waiting'
      feed.seek(undefined, -1)
    }
    await this.positioner.seek(await this.sink.revokePartitions(partitions, reason))
  }

  private getFeedsByStatus(status: PartitionFeed<K, V>['status']): PartitionFeed<K, V>[] {
    return this.context.feeds.values().filter((feed) => feed.status === status)
  }
}
