// Settles each order once: as paid if its payment's timestamp is within the deadline, and otherwise as expired.
import { ContextualProcessor, type ProcessorContext, PunctuationType, StreamRecord } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'

const MINUTE_MS = 60_000
/** How long after an order its payment may be made. */
export const PAY_WITHIN_MS = 15 * MINUTE_MS
/** How far the records of one partition may be out of order. */
const MAX_OUT_OF_ORDER_MS = MINUTE_MS
/** How long duplicates of an order or a payment are detected. */
const DEDUPLICATION_MS = 6 * 60 * MINUTE_MS

export interface Order {
  orderId: string
  item: string
}

export interface Payment {
  cents: number
}

export interface Settlement extends Order {
  status: 'paid' | 'expired'
}

/** The state of one order. During a replay, its payment can arrive first. */
interface Progress {
  order?: Order & { placedMs: number }
  paidMs?: number
  isSettled?: boolean
}

export const progress = Stores.keyValueStoreBuilder(
  Stores.persistentKeyValueStore('progress'),
  Serdes.string,
  Serdes.json<Progress>(),
)
/** An open order's timer is its deadline. Any other timer is the time at which the key is deleted. */
export const timers = Stores.timerStoreBuilder(Stores.persistentTimerStore('timers'), Serdes.string)

export class OrderSaga extends ContextualProcessor<string, Order | Payment, string, Settlement> {
  override init(context: ProcessorContext<string, Settlement>): void {
    super.init(context)
    // Stream time follows the fastest input, so it would expire orders whose payments have not been read yet.
    context.schedule(MINUTE_MS, PunctuationType.SLOWEST_INPUT_TIME, (nowMs) => {
      for (const { key, dueMs } of context.getStateStore(timers).fire(nowMs)) this.onTimer(key, dueMs)
    })
  }

  process({ key, value, timestamp }: StreamRecord<string, Order | Payment>): void {
    const state = this.context.getStateStore(progress).get(key) ?? {}
    const isOrder = 'orderId' in value
    if (isOrder ? state.order : state.paidMs !== undefined) this.context.recordDropped('duplicate')
    else if (isOrder) this.advance(key, { ...state, order: { ...value, placedMs: timestamp } }, timestamp)
    else this.advance(key, { ...state, paidMs: timestamp }, timestamp)
  }

  /** Timestamps decide, and not the order of arrival, so a replay gives the same result. */
  private advance(key: string, state: Progress, timeMs: number): void {
    const { order, paidMs = Number.POSITIVE_INFINITY, isSettled } = state
    if (!order || isSettled) this.save(key, state, timeMs + DEDUPLICATION_MS)
    else if (paidMs <= order.placedMs + PAY_WITHIN_MS) this.settle(key, state, 'paid', Math.max(paidMs, order.placedMs))
    else this.save(key, state, order.placedMs + PAY_WITHIN_MS + MAX_OUT_OF_ORDER_MS)
  }

  private onTimer(key: string, dueMs: number): void {
    const store = this.context.getStateStore(progress)
    const state = store.get(key)
    if (state?.order && !state.isSettled) this.settle(key, state, 'expired', dueMs)
    else store.delete(key)
  }

  private settle(key: string, state: Progress, status: Settlement['status'], timeMs: number): void {
    const { orderId, item } = state.order!
    this.save(key, { ...state, isSettled: true }, timeMs + DEDUPLICATION_MS)
    this.context.forward(new StreamRecord(key, { orderId, item, status }, timeMs))
  }

  private save(key: string, state: Progress, dueMs: number): void {
    this.context.getStateStore(progress).put(key, state)
    this.context.getStateStore(timers).set(key, dueMs)
  }
}
