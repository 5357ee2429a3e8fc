import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { KafkaStreams, type StreamsConfig, type Topology } from 'millrace'
import {
  type CreatedSavepoint,
  type CreateSavepointOptions,
  createSavepoint,
  type RestoreReport,
  type RestoreSavepointOptions,
  restoreSavepoint,
} from 'millrace/cli'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { silentLogger } from 'millrace/spi'
import { InProcessCluster, ManualClock } from 'millrace/testkit'
import { onTestFinished } from 'vitest'

const TIMEOUT = { timeoutMs: 120_000 }

/** Counts the records of `in` by key, and writes the counts to `out`. */
export function buildCounter(store = 'counts'): Topology {
  const builder = new StreamsBuilder()
  builder
    .stream('in', Serdes.string, Serdes.string)
    .groupByKey()
    .count(store)
    .toStream()
    .to('out', Serdes.string, Serdes.long)
  return builder.build()
}

/** Counts the records of `in` by value, through a repartition topic. */
export function buildValueCounter(store = 'counts'): Topology {
  const builder = new StreamsBuilder()
  builder
    .stream('in', Serdes.string, Serdes.string)
    .groupBy((_key, value) => value, Serdes.string, Serdes.string)
    .count(store)
    .toStream()
    .to('out', Serdes.string, Serdes.long)
  return builder.build()
}

/** An in-process cluster with the topics `in` and `out`, a state directory, and a savepoint directory. */
export class SavepointFixture {
  readonly clock: ManualClock = new ManualClock()
  readonly cluster: InProcessCluster = new InProcessCluster({ clock: this.clock })
  readonly stateDir: string = mkdtempSync(join(tmpdir(), 'millrace-savepoints-'))
  directory: string = join(this.stateDir, 'savepoint')
  private readonly instances: KafkaStreams[] = []

  constructor(partitions = 2) {
    this.cluster.createTopic('in', { partitions })
    this.cluster.createTopic('out')
    onTestFinished(async () => {
      await this.stop()
      rmSync(this.stateDir, { recursive: true, force: true })
    })
  }

  createConfig(overrides: Partial<StreamsConfig> = {}): StreamsConfig {
    const { clock, stateDir } = this
    return { applicationId: 'app', clock, stateDir, logger: silentLogger, ports: this.cluster.connect(), ...overrides }
  }

  /** Starts an instance, and waits until it runs or has failed. */
  async start(topology: Topology, overrides?: Partial<StreamsConfig>): Promise<KafkaStreams> {
    const streams = new KafkaStreams(topology, this.createConfig(overrides))
    this.instances.push(streams)
    streams.closed.catch(() => {})
    await this.clock.run(streams.start())
    await this.clock.runUntil(() => ['RUNNING', 'ERROR'].includes(streams.state()))
    return streams
  }

  async stop(): Promise<void> {
    await this.clock.run(Promise.allSettled(this.instances.splice(0).map((streams) => streams.close())))
  }

  /** Produces one record for each key, with the key as its value. */
  produce(keys: readonly string[]): void {
    this.cluster.produce(
      'in',
      keys.map((key) => ({ key, value: key })),
    )
  }

  async process(keys: readonly string[], applicationId = 'app'): Promise<void> {
    this.produce(keys)
    await this.cluster.waitUntilCaughtUp(applicationId, ['in'])
  }

  /** Returns the last count of each key in `topic`. */
  readCounts(topic = 'out'): Record<string, number> {
    const records = this.cluster.read(topic, { keyDeserializer: Serdes.string, valueDeserializer: Serdes.long })
    return Object.fromEntries(records.map(({ key, value }) => [key, value]))
  }

  create(
    topology: Topology,
    options?: CreateSavepointOptions,
    overrides?: Partial<StreamsConfig>,
  ): Promise<CreatedSavepoint> {
    return this.clock.run(createSavepoint(topology, this.createConfig(overrides), this.directory, options), TIMEOUT)
  }

  restore(
    topology: Topology,
    options?: RestoreSavepointOptions,
    overrides?: Partial<StreamsConfig>,
  ): Promise<RestoreReport> {
    return this.clock.run(
      restoreSavepoint(topology, this.createConfig(overrides), this.directory, { execute: true, ...options }),
      TIMEOUT,
    )
  }
}
