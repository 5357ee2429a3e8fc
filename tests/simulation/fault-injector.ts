import type { ProcessingGuarantee } from 'millrace'
import type { Fault, InjectedFault, PortOperation } from 'millrace/testkit'
import { APPLICATION_ID, type Host, type HostContext, type InstanceRun } from './host.ts'

type Step = readonly [at: PortOperation, ...errors: Extract<Fault['effect'], string>[]]

const RECOVERY_STEPS: readonly Step[] = [
  ['membership.committed', 'retriable'],
  ['admin.endOffsets', 'retriable'],
  ['reader.poll', 'retriable'],
]

/** The requests of a commit and of a recovery, and the ways in which each can fail. */
const STEPS: Record<ProcessingGuarantee, readonly Step[]> = {
  at_least_once: [
    ['writer.send'],
    ['writer.deliver', 'retriable'],
    ['writer.deliver', 'retriable'],
    ['writer.flush', 'retriable'],
    ['writer.flush', 'retriable'],
    ['membership.commit', 'retriable', 'rebalance'],
    ['membership.commit', 'retriable', 'rebalance'],
    ...RECOVERY_STEPS,
  ],
  exactly_once_v2: [
    ['writer.send'],
    ['writer.deliver', 'abortable'],
    ['writer.flush', 'retriable'],
    ['writer.sendOffsets', 'retriable', 'rebalance', 'abortable', 'fenced'],
    ['writer.sendOffsets', 'retriable', 'rebalance', 'abortable', 'fenced'],
    ['writer.commitTransaction', 'retriable', 'abortable', 'fenced'],
    ['writer.commitTransaction', 'retriable', 'abortable', 'fenced'],
    ['writer.abortTransaction', 'retriable', 'fenced'],
    ...RECOVERY_STEPS,
  ],
}

/** Injects faults into the hosts of a run, and finally cancels those that are still active. */
export class FaultInjector {
  private readonly context: HostContext
  private readonly hosts: readonly Host[]
  private readonly injected: InjectedFault[] = []
  private readonly faults: readonly ((host: Host, instance: InstanceRun) => void)[]
  private active = true

  constructor(context: HostContext, hosts: readonly Host[]) {
    this.context = context
    this.hosts = hosts
    const { cleanFaultsOnly, outages, guarantee } = context.scenario.settings
    this.faults = cleanFaultsOnly
      ? [this.stop, this.stop, this.pause, this.failLookUp]
      : [
          ...[this.stop, this.pause, this.failProcessor, this.failStep, this.failStep, this.failStep],
          ...[
            this.crashNow,
            this.crashAtStep,
            this.crashAtStep,
            this.failInChangelog,
            this.failInChangelog,
            this.crashBetweenStores,
          ],
          ...(guarantee === 'at_least_once' ? Array(8).fill(this.crashBetweenChangelogs) : []),
          ...(outages ? [this.isolateNow, this.isolateNow, this.isolateAtStep, this.isolateAtStep] : []),
        ]
  }

  /** Injects a fault into a running host. May also start a host, delete a disk or compact the logs. */
  injectFault(): void {
    const { random } = this.context
    const host = random.pick(this.hosts)
    const running = this.hosts.filter(
      ({ instance }) => instance && instance.connection.state !== 'crashed' && !instance.closing,
    )
    if (running.length > 0) {
      const target = random.pick(running)
      random.pick(this.faults).call(this, target, target.instance!)
    }
    if (random.chance(0.6)) host.start()
    if (random.chance(0.1)) host.loseDisk()
    if (random.chance(0.4)) this.compact()
  }

  /** Cancels all pending faults, and reconnects and resumes all instances. */
  stopInjecting(): void {
    this.active = false
    for (const fault of this.injected) fault.cancel()
    for (const { instance } of this.hosts) {
      if (instance) Object.assign(instance, { storeCommitsLeft: Number.POSITIVE_INFINITY, nextCall: 'works' })
      instance?.connection.heal()
      if (instance?.streams.isPaused()) instance.streams.resume()
    }
  }

  private compact(): void {
    this.context.trace('the log cleaner runs')
    this.context.runEvents.add('compaction')
    this.context.cluster.compact()
  }

  private stop(host: Host): void {
    const { random, scenario, runEvents } = this.context
    runEvents.add('clean stop')
    host.close(!scenario.settings.staticMembers || random.chance(0.5))
  }

  private pause(_: Host, { streams }: InstanceRun): void {
    const { random, clock, runEvents } = this.context
    runEvents.add('pause')
    streams.pause()
    clock.setTimer(() => streams.isPaused() && streams.resume(), random.pick([100, 1500, 5000]))
  }

  private failLookUp(host: Host, instance: InstanceRun): void {
    this.context.trace(`${host.name} will fail to look up the end of a log`)
    instance.expectedErrorCodes.add('KAFKA_UNAVAILABLE')
    this.injected.push(instance.connection.inject({ at: 'admin.endOffsets', effect: 'retriable' }))
  }

  /** Injects a fault after a commit has sent only part of its changelog records. */
  private failInChangelog(host: Host, instance: InstanceRun): void {
    const { random, scenario, trace } = this.context
    const error = scenario.settings.guarantee === 'at_least_once' ? 'retriable' : 'abortable'
    const crashes = random.chance(0.8)
    instance.expectedErrorCodes.add('KAFKA_UNAVAILABLE')
    for (const topic of this.listChangelogs().filter(() => random.chance(0.5))) {
      const skip = random.pick([0, 0, 0, 1, 2, 5])
      trace(`${host.name} will ${crashes ? 'crash at' : 'fail to deliver'} record ${skip + 1} for ${topic}`)
      const effect = crashes ? (): void => this.crashNow(host, instance) : error
      this.injected.push(instance.connection.inject({ at: 'writer.deliver', topic, skip, effect }))
    }
  }

  /** Injects a crash after a commit has sent all records of one changelog and none of the next. */
  private crashBetweenChangelogs(host: Host, instance: InstanceRun): void {
    const { random, trace } = this.context
    const times = Number.POSITIVE_INFINITY
    let previous: string | undefined
    const createDeliveryHook = (topic: string) => (): void => {
      if (previous !== undefined && previous !== topic && random.chance(0.5)) {
        trace(`${host.name} has written ${previous} and not ${topic}`)
        this.crashNow(host, instance)
      }
      previous = topic
    }
    const onCommit = (): void => {
      previous = undefined
    }
    this.injected.push(
      instance.connection.inject({ at: 'membership.commit', times, effect: onCommit }),
      ...this.listChangelogs().map((topic) =>
        instance.connection.inject({ at: 'writer.deliver', topic, times, effect: createDeliveryHook(topic) }),
      ),
    )
  }

  private listChangelogs(): string[] {
    return [...this.context.cluster.topics().keys()].filter((topic) => topic.endsWith('-changelog'))
  }

  private crashNow(host: Host, instance: InstanceRun): void {
    this.context.trace(`${host.name} crashes`)
    this.context.runEvents.add('crash')
    instance.connection.crash()
  }

  private crashAtStep(host: Host, instance: InstanceRun): void {
    this.injectAtStep(host, instance, () => this.crashNow(host, instance))
  }

  private crashBetweenStores(host: Host, instance: InstanceRun): void {
    instance.storeCommitsLeft = this.context.random.between(0, 3)
    this.context.trace(`${host.name} will crash after ${instance.storeCommitsLeft} store commits`)
  }

  /** Some outages are shorter than every timeout, and some longer than all of them. */
  private isolateNow(host: Host, instance: InstanceRun): void {
    const { random, clock, trace } = this.context
    const [unaware, durationMs] = [random.chance(0.6), random.pick([300, 2200, 2800, 3500, 5000, 9000])]
    trace(`${host.name} is isolated for ${durationMs} ms${unaware ? ', unaware' : ''}`)
    instance.expectedErrorCodes.add('KAFKA_UNAVAILABLE')
    this.context.runEvents.add('outage')
    this.watchForEviction(host, instance)
    instance.connection.isolate({ unaware })
    clock.setTimer(() => this.active && instance.connection.heal(), durationMs)
  }

  /** Records a run event if the instance delivers a record after its eviction from the group. */
  private watchForEviction(host: Host, { connection }: InstanceRun): void {
    const { cluster, runEvents } = this.context
    const isEvicted = (): boolean =>
      !cluster.describeGroup(APPLICATION_ID).members.some(({ clientId }) => clientId.startsWith(host.name))
    const effect = (): void => void (isEvicted() && runEvents.add('write by an evicted instance'))
    connection.inject({ at: 'writer.deliver', times: Number.POSITIVE_INFINITY, effect })
  }

  private isolateAtStep(host: Host, instance: InstanceRun): void {
    this.injectAtStep(host, instance, () => this.isolateNow(host, instance))
  }

  private failStep(host: Host, instance: InstanceRun): void {
    const { random, scenario, trace } = this.context
    const [at, ...errors] = random.pick(STEPS[scenario.settings.guarantee].filter((step) => step.length > 1))
    const effect = random.pick(errors)
    const when = effect === 'retriable' ? random.pick(['before', 'after']) : 'before'
    const times = effect === 'retriable' ? random.between(1, 3) : 1
    this.context.runEvents.add('failed request')
    trace(`${host.name} will receive ${times} ${effect} errors ${when} ${at}`)
    instance.expectedErrorCodes.add('KAFKA_UNAVAILABLE')
    this.injected.push(instance.connection.inject({ at, when, effect, times, skip: random.between(0, 2) }))
  }

  private failProcessor(host: Host, instance: InstanceRun): void {
    instance.nextCall = this.context.random.pick(['fails', 'hangs'])
    this.context.trace(`${host.name}'s next call ${instance.nextCall}`)
  }

  private injectAtStep(host: Host, instance: InstanceRun, action: () => void): void {
    const { random, scenario, trace } = this.context
    const [at] = random.pick(STEPS[scenario.settings.guarantee])
    const when = random.pick(['before', 'after'])
    const effect = (): void => {
      trace(`${host.name} is ${when} ${at}`)
      action()
    }
    const isPerRecord = at === 'writer.send' || at === 'writer.deliver'
    this.injected.push(instance.connection.inject({ at, when, effect, skip: random.between(0, isPerRecord ? 12 : 2) }))
  }
}
