import { setTimeout as delay } from 'node:timers/promises'
import type { PrivateBroker } from '../support/private-broker.ts'
import type { BrokerProxy } from '../support/proxy.ts'
import type { Host } from './host.ts'

/** Returns a number in [0, 1). */
export type Random = () => number

/** One fault, with all its random parameters chosen. */
export interface Fault {
  readonly description: string
  inject(): Promise<void> | void
}

/** Chooses the parameters of a fault. `host` is the target, if the fault affects a single host. */
export type FaultKind = (host: Host, hosts: readonly Host[], random: Random) => Fault

/** The kinds of fault of a run. Both lists are shuffled. */
export interface FaultPlan {
  /** One fault of each kind, injected first so that a short run covers many kinds. */
  readonly initial: readonly FaultKind[]
  /** Injected repeatedly after `initial`. */
  readonly repeating: readonly FaultKind[]
}

/** The range includes durations below and above the session and transaction timeouts. */
const LINK_DOWN_MS = { min: 200, max: 7000 }
const MARKER_WAIT_MS = 700
const MAX_RESTART_MS = 300_000

const killInstance: FaultKind = (host) => ({ description: `kill ${host.name}`, inject: () => host.kill('kept') })

const killAndDeleteDisk: FaultKind = (host) => ({
  description: `kill ${host.name} and delete its disk`,
  inject: () => host.kill('lost'),
})

const restartInstance: FaultKind = (host) => ({
  description: `restart ${host.name}`,
  inject: () => void host.shutDown(),
})

const breakLink =
  (mode: 'hold' | 'cut'): FaultKind =>
  (host, _, random) => {
    const durationMs = Math.round(LINK_DOWN_MS.min + random() * (LINK_DOWN_MS.max - LINK_DOWN_MS.min))
    return {
      description: `${mode} the connections of ${host.name} for ${durationMs} ms`,
      inject: () => host.breakLink(mode, durationMs),
    }
  }

/**
 * A one-node Kafka 4.4 that stops between deciding a transaction and writing its markers can lose them when it starts
 * again, which blocks every read_committed consumer permanently. So the instances are disconnected shortly before it
 * stops. Their transactions still remain open or unacknowledged. The test's producer and consumer are disconnected
 * too: a stopping broker can return an empty broker list, from which they would never recover.
 */
const restartBroker =
  (broker: PrivateBroker, trafficProxy: BrokerProxy): FaultKind =>
  (_, hosts, random) => {
    const mode = random() < 0.5 ? 'clean' : 'kill'
    const inject = async (): Promise<void> => {
      for (const host of hosts) host.breakLink('cut', MAX_RESTART_MS)
      await delay(MARKER_WAIT_MS)
      trafficProxy.cut()
      await broker.restart(mode)
      trafficProxy.restore()
      for (const host of hosts) host.breakLink('cut', 0)
    }
    return { description: `${mode === 'kill' ? 'kill and ' : ''}restart the broker`, inject }
  }

const [hold, cut] = [breakLink('hold'), breakLink('cut')]

/** The faults that affect one instance. */
export const INSTANCE_FAULTS: readonly FaultKind[] = [killInstance, killAndDeleteDisk, hold, cut, restartInstance]

/** The faults of a run on one broker. A broker takes long to start, so that fault is rare. */
export function createSingleBrokerPlan(broker: PrivateBroker, trafficProxy: BrokerProxy): FaultPlan {
  const frequent = [
    ...Array(6).fill([killInstance, hold]),
    ...Array(5).fill([killAndDeleteDisk, cut]),
    restartInstance,
    restartInstance,
  ].flat()
  const restart = restartBroker(broker, trafficProxy)
  return { initial: [...INSTANCE_FAULTS, restart], repeating: [...frequent, restart] }
}

export function pickRandom<T>(items: readonly T[], random: Random): T {
  return items[Math.floor(random() * items.length)]!
}

export function shuffle<T>(items: readonly T[], random: Random): T[] {
  const ranked = items.map((item) => ({ item, rank: random() }))
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item)
}

/** Generates an infinite sequence of faults. */
export function* generateFaults(hosts: readonly Host[], plan: FaultPlan, random: Random): Generator<Fault, never> {
  for (let kinds = plan.initial; ; kinds = plan.repeating) {
    for (const kind of shuffle(kinds, random)) {
      // Prefer running instances, but also inject faults into recovering ones.
      const working = hosts.filter((host) => host.isWorking)
      const candidates = random() < 0.8 && working.length > 0 ? working : hosts
      yield kind(pickRandom(candidates, random), hosts, random)
    }
  }
}
