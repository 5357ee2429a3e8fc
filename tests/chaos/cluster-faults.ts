// Faults of a three-node cluster. No instance is notified or disconnected beforehand.
import { COORDINATOR_TOPICS, NODES, type ReplicatedCluster } from '../support/replicated-cluster.ts'
import { waitFor } from '../support/wait.ts'
import {
  type Fault,
  type FaultKind,
  type FaultPlan,
  INSTANCE_FAULTS,
  pickRandom,
  type Random,
  shuffle,
} from './faults.ts'

type ClusterFault = (cluster: ReplicatedCluster, random: Random) => Fault

const RESTORE_FETCH_DELAY_MS = 2000
const RESTORE_WAIT_MS = 180_000
const REASSIGNED_FRACTION = 0.3

const restartAllBrokers: ClusterFault = (cluster, random) => {
  const order = shuffle(NODES, random)
  const inject = async (): Promise<void> => {
    for (const node of order) {
      await cluster.brokers.restart('clean', node)
      await cluster.waitUntilSettled()
    }
  }
  return { description: `restart the brokers ${order.join(', ')} in turn`, inject }
}

const killTopicLeader =
  (role: string, topic: string): ClusterFault =>
  (cluster) => ({
    description: `kill ${role}`,
    async inject(): Promise<void> {
      await cluster.brokers.restart('kill', await cluster.getLeader(topic))
      await cluster.waitUntilSettled()
    },
  })

const killLeader: ClusterFault = (cluster, random) => {
  const topic = pickRandom(['input', 'output', 'chaos-first-counts-changelog', 'chaos-second-counts-changelog'], random)
  return killTopicLeader(`a leader of ${topic}`, topic)(cluster, random)
}

/** With a replica on every node, a reassignment must remove one replica and then add it again. */
const reassignPartitions: ClusterFault = (cluster, random) => {
  const order = shuffle(NODES, random)
  const offset = random()
  const inject = async (): Promise<void> => {
    const moved = (await cluster.listPartitions()).filter(
      (_, index) => (offset + index * REASSIGNED_FRACTION) % 1 < REASSIGNED_FRACTION,
    )
    await cluster.reassign(moved.map((partition) => ({ ...partition, replicas: order.slice(1) })))
    await cluster.reassign(moved.map((partition) => ({ ...partition, replicas: order })))
  }
  return { description: `reassign partitions away from broker ${order[0]}, and back`, inject }
}

/** The remaining node has no quorum, and too few in-sync replicas for any write. */
const killTwoBrokers: ClusterFault = (cluster, random) => {
  const lost = shuffle(NODES, random).slice(1)
  const inject = async (): Promise<void> => {
    await cluster.brokers.restart('kill', ...lost)
    await cluster.waitUntilSettled()
  }
  return { description: `kill the brokers ${lost.join(' and ')}`, inject }
}

const injectDuringRestore =
  (kind: FaultKind): FaultKind =>
  (host, hosts, random) => {
    const fault = kind(host, hosts, random)
    const inject = async (): Promise<void> => {
      await waitFor('a working instance', () => host.isWorking, RESTORE_WAIT_MS)
      for (const otherHost of hosts) otherHost.delayRestores(RESTORE_FETCH_DELAY_MS)
      await host.kill('lost')
      await waitFor('a restore', () => hosts.some((otherHost) => otherHost.isRestoring), RESTORE_WAIT_MS)
      await fault.inject()
      for (const otherHost of hosts) otherHost.delayRestores(0)
    }
    return { description: `delete the disk of ${host.name}, and during the restore ${fault.description}`, inject }
  }

/** The faults of a run on three brokers. */
export function createClusterPlan(cluster: ReplicatedCluster, hasTransactions: boolean): FaultPlan {
  const kinds = [
    restartAllBrokers,
    killLeader,
    killTopicLeader('the group coordinator', COORDINATOR_TOPICS.group),
    ...(hasTransactions ? [killTopicLeader('the transaction coordinator', COORDINATOR_TOPICS.transaction)] : []),
    reassignPartitions,
    killTwoBrokers,
  ].map(
    (fault): FaultKind =>
      (_host, _hosts, random) =>
        fault(cluster, random),
  )
  const anyKind: FaultKind = (host, hosts, random) => pickRandom(kinds, random)(host, hosts, random)
  return {
    initial: [...kinds, injectDuringRestore(anyKind)],
    // A broker takes long to start, so about one fault in four is the cluster's.
    repeating: [...kinds, ...kinds.map(injectDuringRestore), ...Array(8).fill(INSTANCE_FAULTS).flat()],
  }
}
