import type { CommittedOffset, TopicPartition } from '../../ports/ports.ts'
import type { GroupMetadata, MemberClient, MemberHandler, Metadata, PartitionResult } from '../driver.ts'
import { CODES, createClosedError } from '../errors.ts'
import { runBlocking } from '../thread-pool.ts'
import { EVENT, type EventDecoder, type NativeClient } from './client.ts'
import type { Librdkafka } from './librdkafka.ts'
import { createPartitionList, readPartitionList } from './structs.ts'

const ANY_PARTITION = -1
const NO_CONSUMER_CLOSE_FLAG = 0x8

/** A group member on librdkafka's C API. Its client must have `EVENT.rebalance` enabled. */
export class NativeMember implements MemberClient {
  private readonly client: NativeClient
  private readonly library: Librdkafka
  private handler: MemberHandler | undefined
  private pendingCommit: PromiseWithResolvers<void> | undefined

  constructor(client: NativeClient) {
    this.client = client
    this.library = client.library
  }

  start(handler: MemberHandler): void {
    this.handler = handler
    this.client.onSignal = () => this.poll()
    this.poll()
  }

  poll(): void {
    if (!this.client.isDestroyed) this.client.serveQueue(this.client.consumerQueue, this.decodeEvent)
  }

  subscribe(topics: readonly string[]): void {
    const { client, library } = this
    using list = createPartitionList(
      library,
      topics.map((topic) => ({ topic, partition: ANY_PARTITION })),
    )
    library.checkCode(
      topics.length > 0 ? library.c.subscribe(client.address, list.address) : library.c.unsubscribe(client.address),
    )
  }

  acknowledgeRebalance(isAssignment: boolean): void {
    const { c } = this.library
    using emptyList = createPartitionList(this.library, [])
    this.library.checkError((isAssignment ? c.assign : c.unassign)(this.client.address, emptyList.address))
  }

  isAssignmentLost(): boolean {
    return !this.client.isDestroyed && this.library.c.assignmentLost(this.client.address) !== 0
  }

  hasRebalanceProtocol(): boolean {
    return (this.library.c.rebalanceProtocol(this.client.address) ?? 'NONE') !== 'NONE'
  }

  getGroupMetadata(): GroupMetadata | undefined {
    const { client, library } = this
    const { c } = library
    using metadata = library.own(client.isDestroyed ? 0 : c.groupMetadata(client.address), c.groupMetadataDestroy)
    const { address } = metadata
    if (address === 0) return undefined
    return {
      groupId: c.groupId(address),
      generationId: c.generationId(address),
      memberId: c.memberId(address),
      instanceId: c.instanceId(address),
    }
  }

  fetchMetadata(topic: string | undefined, timeoutMs: number): Promise<Metadata> {
    return this.client.fetchMetadata(topic, timeoutMs)
  }

  async fetchCommitted(partitions: readonly TopicPartition[], timeoutMs: number): Promise<PartitionResult[]> {
    const { library } = this
    using list = createPartitionList(library, partitions)
    library.checkCode(await this.client.callAsync(library.c.committed, list.address, timeoutMs))
    return readPartitionList(library, list.address)
  }

  async commit(offsets: readonly CommittedOffset[]): Promise<void> {
    const { client, library } = this
    using list = createPartitionList(library, offsets)
    library.checkCode(library.c.commit(client.address, list.address, client.consumerQueue, 0, 0))
    this.pendingCommit = Promise.withResolvers()
    try {
      await this.pendingCommit.promise
    } finally {
      this.pendingCommit = undefined
    }
  }

  async disconnect(): Promise<void> {
    try {
      // An orderly close waits for a pending commit until its coordinator responds (librdkafka 2.16.0, rdkafka_cgrp.c).
      await runBlocking(() => this.client.destroy(this.pendingCommit ? NO_CONSUMER_CLOSE_FLAG : 0))
    } finally {
      this.pendingCommit?.reject(createClosedError())
    }
  }

  private readonly decodeEvent: EventDecoder = (event, type) => {
    const { library } = this
    const { c } = library
    const code: number = c.eventError(event)
    if (type === EVENT.error) {
      const error = library.createError(c.eventErrorIsFatal(event) ? CODES.ERR__FATAL : code, c.eventErrorText(event))
      return () => this.handler?.onError(error)
    }
    const partitions = readPartitionList(library, c.eventPartitions(event))
    if (type === EVENT.rebalance)
      return () => this.handler?.onRebalance(code === CODES.ERR__ASSIGN_PARTITIONS, partitions)
    if (type !== EVENT.offsetCommit) return undefined
    const error = code === 0 ? partitions.find((partition) => partition.error)?.error : library.createError(code)
    return () => (error ? this.pendingCommit?.reject(error) : this.pendingCommit?.resolve())
  }
}
