// Zero, in Base64.
const NO_ID = /^A+=*$/

/** Brokers before protocol version 2.8, and some other implementations of Kafka, give every topic the id zero. */
export function isZeroTopicId(id: string): boolean {
  return NO_ID.test(id)
}
