import { setTimeout as delay } from 'node:timers/promises'
import type { Connection } from '../connection.ts'
import type { MemberClient } from '../driver.ts'

const RETRY_MS = 250

/**
 * Changes a member's topics. If a new subscription has a topic that the client has no metadata of, it reports the
 * partitions of the dropped topics as lost instead of revoked, so their work could not be committed. Hence the
 * metadata is fetched first (librdkafka 2.16.0, rdkafka_cgrp.c).
 */
export class Subscription {
  private readonly connection: Connection
  private readonly client: MemberClient
  private readonly onFailure: (error: unknown) => void
  private appliedTopics: readonly string[] = []
  private requestedTopics: readonly string[] = []

  constructor(connection: Connection, client: MemberClient, onFailure: (error: unknown) => void) {
    this.connection = connection
    this.client = client
    this.onFailure = onFailure
  }

  /** It throws only if the change is made at once, as the first one is. */
  set(topics: readonly string[]): void {
    const requestedTopics = [...new Set(topics)]
    this.requestedTopics = requestedTopics
    const addedTopics = requestedTopics.filter((topic) => !this.appliedTopics.includes(topic))
    if (addedTopics.length === 0 || this.appliedTopics.length === 0) this.apply()
    else this.applyAfterMetadata(requestedTopics, addedTopics).catch(this.onFailure)
  }

  private async applyAfterMetadata(requestedTopics: readonly string[], addedTopics: readonly string[]): Promise<void> {
    const { connection } = this
    const isCurrent = (): boolean => this.requestedTopics === requestedTopics && !connection.isClosed
    for (let index = 0; index < addedTopics.length && isCurrent();) {
      const topic = addedTopics[index]!
      try {
        await connection.call(() => this.client.fetchMetadata(topic, connection.requestTimeoutMs))
        index++
      } catch {
        await delay(RETRY_MS, undefined, { ref: false })
      }
    }
    if (isCurrent()) this.apply()
  }

  private apply(): void {
    this.appliedTopics = this.requestedTopics
    this.client.subscribe(this.requestedTopics)
  }
}
