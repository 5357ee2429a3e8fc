import type { KafkaErrorKind } from '#kafka'
import { TestkitError } from '../errors.ts'

const OPERATIONS = [
  'admin.open',
  'admin.listTopics',
  'admin.describeTopics',
  'admin.describeTopicConfigs',
  'admin.alterTopicConfig',
  'admin.defaultReplicationFactor',
  'admin.createTopic',
  'admin.growTopic',
  'admin.deleteTopic',
  'admin.startOffsets',
  'admin.endOffsets',
  'admin.offsetsForTimes',
  'admin.deleteRecords',
  'admin.lastCommittedOffsets',
  'admin.describeGroup',
  'membership.open',
  'membership.committed',
  'membership.commit',
  'reader.open',
  'reader.poll',
  'writer.open',
  'writer.send',
  'writer.deliver',
  'writer.flush',
  'writer.sendOffsets',
  'writer.commitTransaction',
  'writer.abortTransaction',
] as const

/**
 * A Kafka client operation at which a fault can occur:
 *
 * - `writer.send`, `writer.flush`, `writer.sendOffsets`, `writer.commitTransaction` or `writer.abortTransaction`.
 * - `writer.deliver`, which is the arrival of one queued record at the broker.
 * - `membership.commit`, `membership.committed` or `reader.poll`.
 * - `admin.` followed by a method of the admin client, such as `admin.createTopic`.
 * - Any of these four clients followed by `.open`.
 */
export type PortOperation = (typeof OPERATIONS)[number]

/** Describes a fault, and the operation that triggers it. */
export interface Fault {
  readonly at: PortOperation
  /**
   * Whether the fault occurs before the broker acts (the default), or after it has acted but before the caller gets the
   * response.
   */
  readonly when?: 'before' | 'after' | undefined
  /**
   * What the fault does: crash or isolate the instance, fail the operation with this kind of error, or call a function.
   * The kinds are `retriable`, `rebalance`, `abortable`, `fenced`, `record` and `fatal`. With `when: 'after'`, only
   * `retriable` is allowed.
   */
  readonly effect: 'crash' | 'isolate' | KafkaErrorKind | (() => void)
  /** Limits a fault at `writer.send` or `writer.deliver` to the records of this topic. */
  readonly topic?: string | undefined
  /** How many matching operations succeed before the fault occurs. Default 0. */
  readonly skip?: number | undefined
  /** How many times the fault occurs. With `Infinity`, it repeats until it is cancelled. Default 1. */
  readonly times?: number | undefined
}

/** A handle on a fault that has been injected. */
export interface InjectedFault {
  /** How many times the fault has occurred. */
  readonly hits: number
  cancel(): void
}

const EFFECTS_AFTER = ['crash', 'isolate', 'retriable']
const EFFECTS_BEFORE = [...EFFECTS_AFTER, 'rebalance', 'abortable', 'fenced', 'record', 'fatal']

function checkChoice(name: string, value: string, choices: readonly string[]): void {
  if (choices.includes(value)) return
  throw new TestkitError('INVALID_ARGUMENT', `A fault's ${name} must be one of ${choices.join(', ')}; not "${value}".`)
}

/** The faults of one connection. */
export class Faults {
  private readonly pendingFaults = new Set<{ readonly fault: Fault; skip: number; hits: number }>()

  add(fault: Fault): InjectedFault {
    checkChoice('"at"', fault.at, OPERATIONS)
    if (fault.topic !== undefined) checkChoice('"at", with a topic,', fault.at, ['writer.send', 'writer.deliver'])
    checkChoice('"when"', fault.when ?? 'before', ['before', 'after'])
    if (typeof fault.effect !== 'function') {
      // After the broker has applied an operation it cannot reject it; only the response can be lost.
      if (fault.when === 'after') checkChoice('"effect" after an operation', fault.effect, EFFECTS_AFTER)
      else checkChoice('"effect"', fault.effect, EFFECTS_BEFORE)
    }
    const entry = { fault, skip: fault.skip ?? 0, hits: 0 }
    this.pendingFaults.add(entry)
    return {
      get hits(): number {
        return entry.hits
      },
      cancel: () => void this.pendingFaults.delete(entry),
    }
  }

  /** Calls `apply` with the effect of each fault that matches `at`, `when` and `topic` and is due. */
  triggerFaults(
    at: PortOperation,
    when: 'before' | 'after',
    topic: string | undefined,
    apply: (effect: Fault['effect']) => void,
  ): void {
    for (const entry of this.pendingFaults) {
      const { fault } = entry
      if (fault.at !== at || (fault.when ?? 'before') !== when || (fault.topic ?? topic) !== topic) continue
      if (entry.skip-- > 0) continue
      if (entry.hits < (fault.times ?? 1)) {
        entry.hits++
        apply(fault.effect)
      } else this.pendingFaults.delete(entry)
    }
  }
}
