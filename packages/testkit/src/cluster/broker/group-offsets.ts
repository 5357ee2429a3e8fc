import type { Clock } from '#common'
import { type CommittedOffset, partitionKey, type TopicPartition } from '#kafka'
import type { TransactionOutcome } from './partition-log.ts'

/** The committed offsets of one group, and the offsets pending in open transactions. */
export class GroupOffsets {
  private readonly clock: Clock
  private readonly committed = new Map<string, { readonly offset: CommittedOffset; readonly atMs: number }>()
  private readonly staged = new Map<TransactionOutcome, CommittedOffset[]>()

  constructor(clock: Clock) {
    this.clock = clock
  }

  get(partition: TopicPartition): CommittedOffset | undefined {
    return this.committed.get(partitionKey(partition))?.offset
  }

  getAll(): CommittedOffset[] {
    return Array.from(this.committed.values(), ({ offset }) => ({ ...offset }))
  }

  /** Whether an open transaction may still replace the partition's offset. */
  isUnstable({ topic, partition }: TopicPartition): boolean {
    return [...this.staged.values()].flat().some((offset) => offset.topic === topic && offset.partition === partition)
  }

  commit(offsets: readonly CommittedOffset[]): void {
    for (const { topic, partition, offset, metadata } of offsets) {
      const stored = metadata ? { topic, partition, offset, metadata } : { topic, partition, offset }
      this.committed.set(partitionKey(stored), { offset: stored, atMs: this.clock.now() })
    }
  }

  stage(transaction: TransactionOutcome, offsets: readonly CommittedOffset[]): void {
    this.staged.set(transaction, [...(this.staged.get(transaction) ?? []), ...offsets])
  }

  completeTransaction(transaction: TransactionOutcome): void {
    if (!transaction.aborted) this.commit(this.staged.get(transaction) ?? [])
    this.staged.delete(transaction)
  }

  /** Deletes the offsets last committed before `beforeMs`, except those of `keptTopics`. */
  expire(beforeMs: number, keptTopics: readonly string[]): void {
    for (const [key, { offset, atMs }] of this.committed) {
      if (atMs < beforeMs && !keptTopics.includes(offset.topic)) this.committed.delete(key)
    }
  }

  deleteTopic(topic: string): void {
    for (const [key, { offset }] of this.committed) if (offset.topic === topic) this.committed.delete(key)
  }
}
