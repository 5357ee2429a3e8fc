// A workaround for rdkafka_coord.c of librdkafka 2.16.0.
// To add offsets to a transaction, the client uses the group coordinator that it has cached. If that broker has left
// the cluster's metadata, as one does that stops, the client discards the broker but not the cache entry, and waits for
// it with no timeout. It looks the coordinator up again only when one of its connections opens or closes, and its API
// has no call for either. But it closes a connection on which a request has timed out, which it checks once a second.
import { setTimeout as delay } from 'node:timers/promises'
import type { TopicPartition } from '../../ports/ports.ts'
import type { Connection } from '../connection.ts'
import type { Metadata, ProducerClient } from '../driver.ts'
import { guardExit } from '../exit-guard.ts'
import { markThreadBlocked } from '../thread-pool.ts'
import { settlesWithin } from '../waiting.ts'

/** The metadata polling interval. Polling starts when a call has been pending for this long. */
const METADATA_INTERVAL_MS = 200
const METADATA_TIMEOUT_MS = 1000
/** A refresh spans two timeout scans of the client, which looks up a coordinator only once a second. */
const REFRESH_DURATION_MS = 2200
/** A timeout scan detects only requests that are in flight at that moment. A hit on any connection is sufficient. */
const REQUEST_PAUSE_MS = 1
const MAX_CONNECTIONS = 3
const IDLE_PAUSE_MS = 20
/** Refreshes without a broker change back off, because a slow coordinator needs a connection that stays open. */
const INITIAL_REFRESH_BACKOFF_MS = 2000
const MAX_REFRESH_BACKOFF_MS = 16_000

/** Returns one partition per leader, for up to `MAX_CONNECTIONS` leaders. */
function chooseTargets({ topics }: Metadata): TopicPartition[] {
  const byLeader = new Map<number, TopicPartition>()
  for (const { name: topic, partitions } of topics) {
    for (const { id: partition, leader } of partitions) if (leader >= 0) byLeader.set(leader, { topic, partition })
  }
  return [...byLeader.values()].slice(0, MAX_CONNECTIONS)
}

/** Forces a producer to look up the group coordinator again while a call is blocked on a removed broker. */
export class CoordinatorRefresher {
  private readonly connection: Connection
  private readonly producer: ProducerClient
  private brokerIds: readonly number[] = []
  private refreshUntilMs = 0
  private targets: readonly TopicPartition[] = []

  constructor(connection: Connection, producer: ProducerClient) {
    this.connection = connection
    this.producer = producer
  }

  /** Fetches the initial broker ids. */
  async start(): Promise<void> {
    await this.detectBrokerRemoval()
  }

  /** Resolves when `call` has settled. Meanwhile it sends read-only requests to the leaders of `topic`. */
  async refreshUntilSettled(call: Promise<unknown>, topic: string): Promise<void> {
    if (await settlesWithin(call, METADATA_INTERVAL_MS)) return
    guardExit(this.connection.driver, call)
    this.refreshUntilMs = 0
    let isWaiting = true
    const settled = Promise.allSettled([call]).then(() => {
      isWaiting = false
    })
    const watching = this.watchBrokers(settled, topic)
    let backoffMs = INITIAL_REFRESH_BACKOFF_MS
    let nextRefreshAtMs = performance.now() + backoffMs
    while (isWaiting && !this.connection.hasNoBrokers) {
      if (performance.now() >= nextRefreshAtMs) {
        this.refreshUntilMs = performance.now() + REFRESH_DURATION_MS
        backoffMs = Math.min(2 * backoffMs, MAX_REFRESH_BACKOFF_MS)
        nextRefreshAtMs = this.refreshUntilMs + backoffMs
      }
      const isRefreshing = performance.now() < this.refreshUntilMs
      // The request never blocks, so it bypasses `runBlocking`, whose threads may all be held by blocked calls.
      if (isRefreshing) for (const target of this.targets) await this.producer.sendExpiredRequest(target)
      await delay(isRefreshing ? REQUEST_PAUSE_MS : IDLE_PAUSE_MS)
    }
    // A client without brokers has no connection through which to force a lookup.
    if (isWaiting && !(await settlesWithin(call, this.connection.requestTimeoutMs))) markThreadBlocked(call)
    await watching
  }

  private async watchBrokers(settled: Promise<void>, topic: string): Promise<void> {
    do {
      if (await this.detectBrokerRemoval(topic)) this.refreshUntilMs = performance.now() + REFRESH_DURATION_MS
    } while (!this.connection.isClosed && !(await settlesWithin(settled, METADATA_INTERVAL_MS)))
  }

  /** Fetches metadata, and resolves with whether a broker was removed since the previous fetch. */
  private async detectBrokerRemoval(topic?: string): Promise<boolean> {
    const metadata = await this.connection
      .call(() => this.producer.fetchMetadata(topic, METADATA_TIMEOUT_MS))
      .catch(() => undefined)
    if (!metadata) return false
    this.targets = chooseTargets(metadata)
    const previousIds = this.brokerIds
    this.brokerIds = metadata.brokers.map(({ id }) => id)
    return previousIds.some((id) => !this.brokerIds.includes(id))
  }
}
