/** The client's other kinds of broker, "internal" and "logical", have no address of their own. */
const BROKER_WITH_ADDRESS = /"source": ?"(?:configured|learned)", ?"state": ?"(\w+)", ?"stateage": ?(\d+)/g
/** A client without a connection moves one broker out of the state INIT every second. */
const MAX_INIT_MICROSECONDS = 5_000_000

/**
 * Whether a client's `statistics` list a broker that it is connected to, or will connect to. A removed broker stays
 * listed, in the state INIT, for as long as a partition refers to it (librdkafka 2.16.0, rdkafka_broker.c).
 */
export function hasUsableBroker(statistics: string): boolean {
  return statistics
    .matchAll(BROKER_WITH_ADDRESS)
    .some(([, state, stateAge]) => state !== 'INIT' || Number(stateAge) < MAX_INIT_MICROSECONDS)
}
