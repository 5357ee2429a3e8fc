import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import type { Child } from './child.ts'
import { compileJava, type JavaProgram } from './java.ts'
import { type PrivateBroker, startPrivateBroker } from './private-broker.ts'
import { waitFor } from './wait.ts'

/** The ids of the nodes. */
export const NODES: readonly number[] = [1, 2, 3]

/** Each of these topics has one partition, so its leader is that coordinator. */
export const COORDINATOR_TOPICS = { group: '__consumer_offsets', transaction: '__transaction_state' } as const

/** The replica assignment of a partition. */
export interface Placement {
  readonly topic: string
  readonly partition: number
  /** The first is the preferred leader. */
  readonly replicas: readonly number[]
}

/** A partition as the cluster reports it. */
export interface PartitionState extends Placement {
  readonly leader: number
  readonly inSync: readonly number[]
}

const TIMEOUT_MS = 240_000
const POLL_PAUSE_MS = 200
const SMALL_JVM = ['-Xmx64m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1']

/** Returns all node ids, with `leader` first. */
export const getReplicasWithLeader = (leader: number): number[] => [leader, ...NODES.filter((node) => node !== leader)]

const isSettled = ({ leader, replicas, inSync }: PartitionState): boolean =>
  leader === replicas[0] && inSync.length === replicas.length

/** A dedicated three-node cluster with admin operations. Calls must not overlap. */
export class ReplicatedCluster {
  readonly brokers: PrivateBroker
  private readonly program: JavaProgram
  private readonly admin: Child

  private constructor(brokers: PrivateBroker, program: JavaProgram, admin: Child) {
    this.brokers = brokers
    this.program = program
    this.admin = admin
  }

  static async start(): Promise<ReplicatedCluster> {
    const program = await compileJava(new URL('ClusterAdmin.java', import.meta.url))
    const brokers = await startPrivateBroker('--nodes', '3')
    return new ReplicatedCluster(brokers, program, program.spawn([brokers.address], SMALL_JVM))
  }

  /** Sorted by topic and partition. */
  async listPartitions(): Promise<PartitionState[]> {
    const partitions = await this.sendRequest<PartitionState[]>('partitions')
    return partitions.sort((a, b) => a.topic.localeCompare(b.topic) || a.partition - b.partition)
  }

  /** The leader of a topic's first partition. */
  getLeader(topic: string): Promise<number> {
    return this.waitUntil(`a leader of ${topic}`, (states) =>
      Math.max(0, states.find((state) => state.topic === topic)?.leader ?? 0),
    )
  }

  /** The node that is the active controller. */
  getController(): Promise<number> {
    return this.sendRequest('controller')
  }

  /** Returns the member ids of a group. An evicted member rejoins with a new id. */
  listMembers(groupId: string): Promise<string[]> {
    return this.sendRequest(`members ${groupId}`)
  }

  /** Counts the transactions that have been open for longer than `durationMs`. */
  countTransactionsOlderThan(durationMs: number): Promise<number> {
    return this.sendRequest(`transactions ${Math.round(durationMs)}`)
  }

  /** Reassigns partitions, and waits until their first replicas lead them. */
  async reassign(placements: readonly Placement[]): Promise<void> {
    for (const { topic, partition, replicas } of placements)
      await this.sendRequest(`reassign ${topic} ${partition} ${replicas}`)
    const describe = ({ topic, partition, replicas }: Placement): string => `${topic} ${partition} ${replicas}`
    await this.waitUntil('the reassignment', (states) => {
      const actual = new Set(states.map(describe))
      return placements.every((placement) => actual.has(describe(placement)))
    })
    await this.waitUntilSettled()
  }

  /** Waits for a node's next heartbeat to the controller. Its session then has its full length left. */
  async awaitHeartbeat(node: number): Promise<void> {
    const log = join(this.brokers.directory, node === 1 ? '' : `node-${node}`, 'log')
    const count = (): number => readFileSync(log, 'utf8').split('Processing heartbeat response').length
    const initialCount = count()
    await waitFor(`a heartbeat of node ${node}`, () => count() > initialCount, TIMEOUT_MS)
  }

  /** Waits until the stopped `node` is the leader of no partition. */
  async awaitFailover(node: number): Promise<void> {
    await this.waitUntil(`the failover from node ${node}`, (states) => states.every(({ leader }) => leader !== node))
  }

  /** Waits until all replicas are in sync, and elects each partition's preferred leader. */
  async waitUntilSettled(): Promise<void> {
    await this.waitUntil('the cluster to settle', async (states) => {
      if (states.every(isSettled)) return true
      if (states.every(({ replicas, inSync }) => inSync.length === replicas.length)) await this.sendRequest('elect')
      return false
    })
  }

  async stop(): Promise<void> {
    await this.admin.kill()
    this.program.remove()
    await this.brokers.stop()
  }

  private waitUntil<T>(description: string, check: (partitions: PartitionState[]) => T | Promise<T>): Promise<T> {
    const poll = async (): Promise<T | false> =>
      (await check(await this.listPartitions())) || delay(POLL_PAUSE_MS, false)
    return waitFor(description, poll, TIMEOUT_MS)
  }

  /** Retries `request` until the timeout, because a failover may be in progress. */
  private async sendRequest<T>(request: string): Promise<T> {
    const deadline = Date.now() + TIMEOUT_MS
    for (;;) {
      const count = this.admin.lines.length
      this.admin.send(request)
      const response = await waitFor(`a response to "${request}"`, () => this.admin.lines[count], TIMEOUT_MS)
      const { result, error } = JSON.parse(response)
      if (error === undefined) return result
      if (Date.now() > deadline) throw new Error(`"${request}" failed: ${error}`)
    }
  }
}
