// The windowed join of the application under test. Input records are numbered from 0, and some of them stand for an
// order or a payment. An order and its payments come from different input partitions.

/** The number of distinct input keys. Record `n` has the key `key-<n mod KEY_COUNT>`. */
export const KEY_COUNT = 499
/** A payment matches an order if it is at most this much later. */
export const JOIN_WINDOW_MS = 500
/** The join's grace period. The producer never writes one partition further behind another. */
export const GRACE_MS = 1000

/** Returns the number of an input record, from its key and its sequence number within that key. */
export function getRecordNumber(key: string, sequence: number): number {
  return (sequence - 1) * KEY_COUNT + Number(key.slice('key-'.length))
}

export function isOrder(recordNumber: number): boolean {
  return recordNumber % 5 === 0
}

export function isPayment(recordNumber: number): boolean {
  return recordNumber % 5 === 1
}

/** Returns the order that a payment is for. It is 1 to 451 records earlier, so not every payment is in the window. */
export function getOrderNumber(paymentNumber: number): number {
  return paymentNumber - 1 - 75 * (paymentNumber % 7)
}
