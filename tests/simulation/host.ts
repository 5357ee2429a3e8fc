import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { KafkaStreams, type Logger, type StoreBuilder, type StreamsConfig, type Topology } from 'millrace'
import type { ManagedStore } from 'millrace/spi'
import type { ClusterConnection, InProcessCluster, ManualClock } from 'millrace/testkit'
import { getErrorMessage, sleep } from '#common'
import type { RunEvent } from './features.ts'
import { STUCK } from './graph/graph.ts'
import type { RunHooks } from './graph/step.ts'
import type { Drops } from './oracle/outcome.ts'
import { HANDLERS } from './oracle/reference.ts'
import { createPlacementConfig } from './placement.ts'
import type { Random } from './random.ts'
import type { Settings } from './scenario.ts'

/** The id of the simulated application. */
export const APPLICATION_ID = 'app'

/** Short, so that each timeout expires often in a run. */
export const TIMEOUTS = {
  sessionTimeoutMs: 2000,
  requestTimeoutMs: 3000,
  transactionTimeoutMs: 4000,
  callTimeoutMs: 1500,
  maxPollIntervalMs: 20_000,
  metadataRefreshMs: 5000,
} as const

/** The part of a scenario that hosts and faults depend on. */
export interface HostScenario {
  readonly settings: Settings
  readonly steps: readonly { readonly operator: string }[]
}

/** What all hosts of a run share. */
export interface HostContext<S extends HostScenario = HostScenario> {
  readonly scenario: S
  readonly random: Random
  readonly clock: ManualClock
  readonly cluster: InProcessCluster
  readonly directory: string
  readonly violations: string[]
  readonly drops: Drops
  readonly runEvents: Set<RunEvent>
  /** Aborted when the cause of the stuck task's failure is removed. */
  readonly stuckTaskFix: AbortController
  /** The inputs that grow by one partition at a time. No result depends on the order of their records. */
  readonly unorderedTopics?: readonly string[]
  buildTopology(hooks: RunHooks): Topology
  trace(line: string): void
}

/** One run of an instance, from start to stop. */
export interface InstanceRun {
  readonly topology: Topology
  readonly streams: KafkaStreams
  readonly connection: ClusterConnection
  /** The error codes with which start() may reject. Any other unrequested stop is a violation. */
  readonly expectedErrorCodes: Set<string>
  /** The number of local store commits that succeed before the instance crashes. */
  storeCommitsLeft: number
  nextCall: 'works' | 'fails' | 'hangs'
  closing: boolean
  /** Whether `numStandbyReplicas` is unset, in a run that toggles standbys. */
  readonly isOldVersion: boolean
}

/** A machine with a disk, which runs at most one instance at a time. */
export class Host {
  readonly name: string
  private readonly context: HostContext
  instance: InstanceRun | undefined
  /** How often it has changed its subscription, or gained or lost tasks. */
  groupEvents = 0
  /** From now on it starts only with the final settings. */
  isDeployed = false
  private readonly stateDir: string
  private losesDisk = false

  constructor(name: string, context: HostContext) {
    this.name = name
    this.context = context
    this.stateDir = join(context.directory, name)
  }

  start(): void {
    if (this.instance) return
    this.context.trace(`${this.name} starts`)
    const connection = this.context.cluster.connect()
    const topology = this.context.buildTopology({
      remoteCall: () => this.remoteCall(instance),
      throwIfFailureInjected: () => this.throwIfFailureInjected(instance),
      isStuck: () => !this.context.stuckTaskFix.signal.aborted,
      onDropped: this.context.drops.add,
      wrapStore: (builder) => this.wrapStore(builder, () => instance),
    })
    const placement = createPlacementConfig(this.context, this)
    const streams = new KafkaStreams(topology, { ...this.createConfig(), ...placement, ports: connection })
    const instance: InstanceRun = {
      topology,
      streams,
      connection,
      expectedErrorCodes: new Set(),
      storeCommitsLeft: Number.POSITIVE_INFINITY,
      nextCall: 'works',
      closing: false,
      isOldVersion: this.context.scenario.settings.standbys === 'toggled' && placement.numStandbyReplicas === undefined,
    }
    this.instance = instance
    streams.setUncaughtExceptionHandler((error) => (this.isInjectedError(error) ? 'restart_task' : 'shutdown_client'))
    Promise.allSettled([streams.start(), streams.closed]).then((results) => {
      if (results[0].status === 'fulfilled') instance.expectedErrorCodes.clear()
      this.onStopped(instance, results.find((result) => result.status === 'rejected')?.reason)
    })
  }

  close(leaveGroup = true): void {
    if (!this.instance || this.instance.closing) return
    this.context.trace(`${this.name} closes`)
    this.instance.closing = true
    // A pending start() rejects with this code.
    this.instance.expectedErrorCodes.add('ILLEGAL_STATE')
    this.instance.streams.close({ leaveGroup }).catch(() => {
      // The error is checked when `closed` settles.
    })
  }

  /** Deletes the state directory as soon as no instance uses it. */
  loseDisk(): void {
    this.losesDisk = this.instance !== undefined
    if (this.losesDisk) return
    this.context.trace(`${this.name} loses its disk`)
    this.context.runEvents.add('lost disk')
    rmSync(this.stateDir, { recursive: true, force: true })
  }

  /** Whether the simulation injected `error`. Only such errors restart the task. */
  private isInjectedError(error: Error): boolean {
    const hasStuckTask = this.context.scenario.steps.some(({ operator }) => operator === STUCK)
    if (/injected|call did not finish/.test(error.message) || (hasStuckTask && /too large/.test(error.message)))
      return true
    return error.cause instanceof Error && this.isInjectedError(error.cause)
  }

  private onStopped(instance: InstanceRun, error: (Error & { code?: string }) | undefined): void {
    this.context.trace(`${this.name} has ended${error ? `: ${getErrorMessage(error)}` : ''}`)
    const expected = error ? instance.expectedErrorCodes.has(error.code ?? '') : instance.closing
    if (!expected && instance.connection.state !== 'crashed') {
      this.context.violations.push(`${this.name} stopped unexpectedly: ${error?.code} ${getErrorMessage(error)}`)
    }
    this.instance = undefined
    if (this.losesDisk) this.loseDisk()
  }

  private createConfig(): StreamsConfig {
    const { scenario, clock } = this.context
    const { settings } = scenario
    return {
      ...TIMEOUTS,
      ...HANDLERS,
      clientId: this.name,
      applicationId: APPLICATION_ID,
      processingGuarantee: settings.guarantee,
      groupInstanceId: settings.staticMembers ? this.name : undefined,
      assignmentUnit: settings.assignsTasks ? 'task' : undefined,
      commitIntervalMs: settings.commitIntervalMs,
      checkpointIntervalMs: settings.checkpointIntervalMs,
      cacheMaxBytes: settings.cacheMaxBytes,
      stateCleanupDelayMs: settings.stateCleanupDelayMs,
      topicConfig: { 'delete.retention.ms': String(settings.deleteRetentionMs) },
      unorderedTopics: this.context.unorderedTopics?.length ? this.context.unorderedTopics : undefined,
      stateDir: this.stateDir,
      logger: this.createLogger({}),
      clock,
    }
  }

  private createLogger(bindings: { readonly task?: unknown }): Logger {
    const log = (fields: { task?: unknown; err?: unknown }, message: string): void => {
      const task = fields.task ?? bindings.task
      if (/^(Subscribing to assignment slots|Tasks were)/.test(message)) this.groupEvents++
      this.context.trace(
        `  ${this.name}${task ? ` ${task}` : ''}: ${message}${fields.err ? ` (${getErrorMessage(fields.err)})` : ''}`,
      )
    }
    return {
      debug: log,
      info: log,
      warn: log,
      error: log,
      child: (fields) => this.createLogger({ ...bindings, ...fields }),
    }
  }

  private throwIfFailureInjected(instance: InstanceRun): void {
    if (instance.nextCall !== 'fails') return
    instance.nextCall = 'works'
    this.context.runEvents.add('failed processor')
    throw new Error('An injected failure of a processor')
  }

  private async remoteCall(instance: InstanceRun): Promise<void> {
    const { clock, random } = this.context
    const hangs = instance.nextCall === 'hangs'
    if (hangs) instance.nextCall = 'works'
    await sleep(clock, hangs ? TIMEOUTS.callTimeoutMs + 500 : random.pick([0, 1, 1, 5, 5, 30]))
    this.throwIfFailureInjected(instance)
  }

  /** Allows a crash between two stores' commits, and prevents store commits after a crash. */
  private wrapStore(builder: StoreBuilder, getInstance: () => InstanceRun): StoreBuilder {
    const guard = (store: ManagedStore): ManagedStore => {
      const commit = store.commit.bind(store)
      store.commit = (checkpoint): void => {
        const instance = getInstance()
        if (instance.storeCommitsLeft-- === 0) instance.connection.crash()
        if (instance.connection.state === 'crashed') throw new Error('The instance has crashed.')
        commit(checkpoint)
      }
      return store
    }
    return {
      name: builder.name,
      describe: (serdes) => builder.describe(serdes),
      queryView: (partitions) => builder.queryView(partitions),
      open: (context) => guard(builder.open(context)),
    }
  }
}
