import { type RecordHeaders, StreamRecord } from '#common'
import type { KeyValue, KeyValueStore, ProcessorContext } from '#core'
import { failTask, getEventTime, type NodeEventTime, restoreOnRollback } from '#core/internal'
import type { Envelope, SubscriptionKey } from '../formats/subscriptions.ts'
import { MAX_ROWS_PER_STEP } from './operator-clock.ts'

/** The store of a foreign-key join's subscriptions. The value of a subscription is the left row's partition. */
export type Subscriptions = KeyValueStore<SubscriptionKey, number>

/** An update of a right row. */
export interface RightUpdate {
  readonly foreignKey: Buffer
  readonly content: unknown
  readonly timestamp: number
  readonly headers: RecordHeaders | undefined
}

interface Notification {
  readonly update: RightUpdate
  readonly subscribers: Iterator<KeyValue<SubscriptionKey, number>>
  readCount: number
  sentCount: number
}

/**
 * Sends the updates of right rows to their subscribers, in bounded steps. An unfinished update has a progress row with
 * the number of subscribers that have received it. The task takes no input meanwhile, so the subscribers do not change.
 */
export class ForeignKeyNotifier {
  private readonly context: ProcessorContext
  private readonly subscriptions: Subscriptions
  private readonly eventTime: NodeEventTime
  /** By foreign key, as Latin-1 text. */
  private pending = new Map<string, Notification>()

  constructor(context: ProcessorContext, subscriptions: Subscriptions) {
    this.context = context
    this.subscriptions = subscriptions
    this.eventTime = getEventTime(context)
    restoreOnRollback(context, () => {
      const pending = new Map(this.pending)
      return () => {
        this.pending = pending
      }
    })
  }

  /** Sends `update`. It replaces an unfinished update of the same row. */
  notify(update: RightUpdate): void {
    const notification = this.createNotification(update, 0)
    if (!this.sendBatch(notification)) this.defer(notification)
  }

  /** Continues the updates that a restart has interrupted. `readUpdate` recovers one from the right table. */
  resume(readUpdate: (foreignKey: Buffer) => RightUpdate): void {
    const progressRows = this.subscriptions.prefixScan({ foreignKey: Buffer.alloc(0), isProgress: true })
    for (const { key, value: sentCount } of [...progressRows])
      this.defer(this.createNotification(readUpdate(key.foreignKey), sentCount))
  }

  private createNotification(update: RightUpdate, sentCount: number): Notification {
    const subscribers = this.subscriptions.prefixScan({ foreignKey: update.foreignKey })
    return { update, subscribers, readCount: 0, sentCount }
  }

  private defer(notification: Notification): void {
    const { foreignKey } = notification.update
    this.subscriptions.put({ foreignKey, isProgress: true }, notification.sentCount)
    this.pending.set(foreignKey.toString('latin1'), notification)
    this.eventTime.defer(this.runStep)
  }

  private readonly runStep = (): boolean => {
    // A rollback removes the notification, but not its step.
    if (this.pending.size === 0) return false
    const [id, notification] = this.pending.entries().next().value!
    try {
      const isDone = this.sendBatch(notification)
      const { foreignKey } = notification.update
      this.subscriptions.put({ foreignKey, isProgress: true }, isDone ? null : notification.sentCount)
      if (isDone) this.pending.delete(id)
    } catch (error) {
      // No input record is being processed, so there is none that a handler could skip.
      failTask(this.context, error)
    }
    return this.pending.size > 0
  }

  /** Returns whether every subscriber has received the update. */
  private sendBatch(notification: Notification): boolean {
    const { foreignKey, content, timestamp, headers } = notification.update
    for (let rowCount = 0; rowCount < MAX_ROWS_PER_STEP; rowCount++) {
      const { done, value: subscriber } = notification.subscribers.next()
      if (done) return true
      if (notification.readCount++ < notification.sentCount) continue
      notification.sentCount++
      const response: Envelope = { foreignKey, partition: subscriber.value, content }
      this.context.forward(new StreamRecord(subscriber.key.primaryKey, response, timestamp, headers))
    }
    return false
  }
}
