import type { Timer } from '#common'
import type { CommittedOffset, KafkaError } from '#kafka'
import { createKafkaError } from '../errors.ts'
import type { Broker } from './broker.ts'
import type { GroupOffsets } from './group-offsets.ts'
import type { NewRecord, PartitionLog, TransactionOutcome } from './partition-log.ts'

interface Transaction extends TransactionOutcome {
  readonly logs: Set<PartitionLog>
  readonly groups: Set<GroupOffsets>
  readonly timeout: Timer
}

/** The transaction coordinator's state for one transactional id. */
export class TransactionalId {
  private readonly broker: Broker
  private epoch = 0
  private timeoutMs = 0
  private openTransaction: Transaction | undefined

  constructor(broker: Broker) {
    this.broker = broker
  }

  /** Fences the previous writer, aborts its transaction, and returns the new epoch. */
  initialize(timeoutMs: number): number {
    this.timeoutMs = timeoutMs
    return this.fence()
  }

  /** Returns a `fenced` error if `epoch` is not the current epoch. */
  validateEpoch(epoch: number): KafkaError | undefined {
    if (epoch === this.epoch) return undefined
    return createKafkaError(
      'fenced',
      'The writer was fenced: its transaction timed out, or another writer took its id.',
    )
  }

  append(log: PartitionLog, record: NewRecord): void {
    const transaction = this.begin()
    transaction.logs.add(log)
    log.append(record, transaction)
  }

  addOffsets(group: GroupOffsets, offsets: readonly CommittedOffset[]): void {
    const transaction = this.begin()
    transaction.groups.add(group)
    group.stage(transaction, offsets)
  }

  end(outcome: 'commit' | 'abort'): void {
    const transaction = this.openTransaction
    if (!transaction) return
    this.openTransaction = undefined
    transaction.timeout.cancel()
    transaction.aborted = outcome === 'abort'
    for (const log of transaction.logs) log.appendMarker(transaction)
    for (const group of transaction.groups) group.completeTransaction(transaction)
    this.broker.notifyListeners()
  }

  /** The transaction and its timeout start on the broker with the first record or offset. */
  private begin(): Transaction {
    this.openTransaction ??= {
      aborted: false,
      logs: new Set(),
      groups: new Set(),
      timeout: this.broker.deadlines.set(() => this.fence(), this.timeoutMs),
    }
    return this.openTransaction
  }

  private fence(): number {
    this.end('abort')
    return ++this.epoch
  }
}
