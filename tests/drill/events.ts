import type { Shutdown } from '../support/private-broker.ts'
import {
  COORDINATOR_TOPICS,
  getReplicasWithLeader,
  NODES,
  type ReplicatedCluster,
} from '../support/replicated-cluster.ts'
import type { Instance } from './instances.ts'

/** The cluster, instances and operations available to an event. */
export interface DrillContext {
  readonly cluster: ReplicatedCluster
  readonly instances: readonly Instance[]
  /** Waits for a steady state, runs `work`, and measures the output delay until the next steady state. */
  measure(work: () => Promise<void>): Promise<void>
  /** Waits until the output has caught up with the input sent so far. */
  catchUp(): Promise<void>
  /** Waits until Kafka has ended the session and the transaction of an instance that was just killed. */
  awaitExpiry(): Promise<void>
  waitUntil(description: string, check: () => boolean): Promise<unknown>
  /** Waits until the tasks are balanced over the started instances, and every task has a warm standby. */
  awaitPlacement(): Promise<void>
}

/** A disruption of a running application. Its result is the maximum delay over its calls of `measure`. */
export type DrillEvent = (context: DrillContext) => Promise<void>

type Coordinator = keyof typeof COORDINATOR_TOPICS

const getNextNode = (node: number, steps = 1): number => NODES[(node - 1 + steps) % NODES.length]!

/**
 * Makes each broker the leader of a third of each topic, and returns the target node, whose only coordinator is
 * `targetCoordinator`. It is never the active controller: an election would add a random delay to one measurement.
 */
async function assignLeaders(cluster: ReplicatedCluster, targetCoordinator?: Coordinator): Promise<number> {
  const targetNode = getNextNode(await cluster.getController())
  const coordinators: Record<string, number> = {
    [COORDINATOR_TOPICS.group]: targetCoordinator === 'group' ? targetNode : getNextNode(targetNode),
    [COORDINATOR_TOPICS.transaction]: targetCoordinator === 'transaction' ? targetNode : getNextNode(targetNode, 2),
  }
  const reassignments = (await cluster.listPartitions()).flatMap(({ topic, partition, replicas }) => {
    const leader = coordinators[topic] ?? getNextNode(1, partition)
    return replicas[0] === leader ? [] : [{ topic, partition, replicas: getReplicasWithLeader(leader) }]
  })
  await cluster.reassign(reassignments)
  return targetNode
}

/** One partition of each topic gets another leader, while all brokers stay up. */
const moveLeaders: DrillEvent = async ({ cluster, measure }) => {
  await assignLeaders(cluster)
  const moving = (await cluster.listPartitions()).filter(({ partition }) => partition === 1)
  await measure(() =>
    cluster.reassign(moving.map((state) => ({ ...state, replicas: getReplicasWithLeader(getNextNode(state.leader)) }))),
  )
}

/** The broker stays down until the application has caught up. The measurement includes its return as a leader. */
async function restartBroker(
  { cluster, measure, catchUp }: DrillContext,
  mode: Shutdown,
  targetCoordinator?: Coordinator,
): Promise<void> {
  const targetNode = await assignLeaders(cluster, targetCoordinator)
  await measure(async () => {
    // Otherwise the time since the last heartbeat would take up to 2 s, at random, off the failover.
    if (mode === 'kill') await cluster.awaitHeartbeat(targetNode)
    await cluster.brokers.halt(mode, targetNode)
    await cluster.awaitFailover(targetNode)
    await catchUp()
    await cluster.brokers.restart(mode, targetNode)
    await cluster.waitUntilSettled()
  })
}

async function restartEachCoordinator(context: DrillContext, mode: Shutdown): Promise<void> {
  await restartBroker(context, mode, 'group')
  await restartBroker(context, mode, 'transaction')
}

/** The events that affect the brokers, by name. */
export const EVENTS: ReadonlyMap<string, DrillEvent> = new Map<string, DrillEvent>([
  ['leader-move', moveLeaders],
  ['broker-restart', (context) => restartBroker(context, 'clean')],
  ['broker-kill', (context) => restartBroker(context, 'kill')],
  ['coordinator-restart', (context) => restartEachCoordinator(context, 'clean')],
  ['coordinator-kill', (context) => restartEachCoordinator(context, 'kill')],
])
