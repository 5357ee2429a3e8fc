import type { KafkaPorts } from '#kafka'
import type { Broker } from './broker/broker.ts'
import { ClusterAdmin } from './client/admin.ts'
import { Link } from './client/link.ts'
import { ClusterMembership } from './client/membership.ts'
import { ClusterReader } from './client/reader.ts'
import { ClusterWriter } from './client/writer.ts'
import type { Fault, InjectedFault } from './faults.ts'

/**
 * One instance's connection to the cluster. Pass it as `ports` in the config, and keep a reference to inject faults.
 */
export interface ClusterConnection extends KafkaPorts {
  readonly state: 'up' | 'isolated' | 'crashed'
  /**
   * Simulates a permanent crash of the instance. Every pending and later call fails with a `fatal` error, and queued
   * records are dropped. The broker is not notified, so the group session and any open transaction have to time out.
   */
  crash(): void
  /**
   * Disconnects the instance from the network. Requests and queued records wait, and arrive late unless they time out
   * first. The instance notices when its group session has expired. With `unaware`, it behaves like a paused process
   * instead, and continues as if it still owned its tasks.
   */
  isolate(options?: { readonly unaware?: boolean }): void
  /** Reconnects the instance after `isolate`. */
  heal(): void
  /**
   * Schedules a fault for a later operation of this connection.
   *
   * @example
   * ```ts
   * import { InProcessCluster } from 'millrace/testkit'
   *
   * const connection = new InProcessCluster().connect()
   * connection.inject({ at: 'writer.commitTransaction', when: 'after', effect: 'crash' })
   * ```
   */
  inject(fault: Fault): InjectedFault
}

/** Opens a new link to the broker. */
export function createConnection(broker: Broker): ClusterConnection {
  const link = new Link(broker)
  return {
    get state(): ClusterConnection['state'] {
      return link.state
    },
    admin: (options) => new ClusterAdmin(link, options).open('admin.open'),
    membership: (options) => new ClusterMembership(link, options).open('membership.open'),
    reader: (options) => new ClusterReader(link, options).open('reader.open'),
    writer: (options) => new ClusterWriter(link, options).open('writer.open'),
    crash: () => link.setState('crashed'),
    isolate: (options) => link.setState('isolated', options?.unaware),
    heal: () => link.setState('up'),
    inject: (fault) => link.faults.add(fault),
  }
}
