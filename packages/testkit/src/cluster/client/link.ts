import type { Timer } from '#common'
import type { KafkaError } from '#kafka'
import type { Broker } from '../broker/broker.ts'
import { createKafkaError } from '../errors.ts'
import { Faults, type PortOperation } from '../faults.ts'

/** The network between one instance and the brokers. */
export class Link {
  readonly broker: Broker
  state: 'up' | 'isolated' | 'crashed' = 'up'
  /** Whether the members of an isolated instance fail to detect that their sessions have expired. */
  unaware = false
  readonly faults = new Faults()
  /** Called whenever the state changes. */
  readonly listeners = new Set<() => void>()

  constructor(broker: Broker) {
    this.broker = broker
  }

  get isUp(): boolean {
    return this.state === 'up'
  }

  setState(state: Link['state'], unaware = false): void {
    if (this.state === 'crashed' || this.state === state) return
    this.state = state
    this.unaware = unaware
    for (const listener of [...this.listeners]) listener()
  }

  /** Runs `callback` after the simulated network latency. */
  scheduleAfterLatency(callback: () => void): Timer {
    return this.broker.clock.setTimer(() => {
      this.broker.deadlines.fireOverdue()
      callback()
    }, this.broker.settings.latencyMs())
  }

  /** Triggers the faults that match `at`, `when` and `topic`. Returns the injected error, if any. */
  applyFaults(at: PortOperation, when: 'before' | 'after', topic?: string): KafkaError | undefined {
    let error: KafkaError | undefined
    this.faults.triggerFaults(at, when, topic, (effect) => {
      if (typeof effect === 'function') effect()
      else if (effect === 'crash') this.setState('crashed')
      else if (effect === 'isolate') this.setState('isolated')
      else error = createKafkaError(effect, `An injected fault occurred ${when} ${at}.`)
    })
    return error
  }
}
