import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { KafkaStreams, type RestoreProgress } from 'millrace'
import { type KafkaPorts, type Reader, silentLogger } from 'millrace/spi'
import { InProcessCluster, ManualClock } from 'millrace/testkit'
import type { Scenario } from '../programs/scenario.ts'
import { loadKafka, overrideMethods, type SavedKafka, saveKafka, withSavedIds } from './snapshot.ts'
import { createTopics, GROUP, produce } from './topics.ts'

const COMMIT_INTERVAL_MS = 50
const NO_KEY = Buffer.alloc(0)

/** The part of a fixture that a `ScenarioRunner` starts from. */
export interface SavedCluster {
  readonly nowMs: number
  readonly kafka: SavedKafka
}

/** An in-process cluster on virtual time, a disk, and the application that runs on them. */
export class ScenarioRunner {
  private readonly saved: SavedCluster | undefined
  readonly clock: ManualClock
  readonly cluster: InProcessCluster
  readonly directory = mkdtempSync(join(tmpdir(), 'millrace-release-'))
  /** Every finished restore of a store. */
  readonly restores: RestoreProgress[] = []
  /** The client id of the most recent group member, which contains the member token. */
  memberClientId = ''
  private readonly pausedTopicPatterns: string[] = []
  private streams: KafkaStreams | undefined
  private failure: unknown

  private constructor(saved?: SavedCluster) {
    this.saved = saved
    this.clock = new ManualClock(saved?.nowMs)
    this.cluster = new InProcessCluster({ clock: this.clock })
  }

  static createEmpty(): ScenarioRunner {
    const runner = new ScenarioRunner()
    createTopics(runner.cluster)
    return runner
  }

  static async from(saved: SavedCluster): Promise<ScenarioRunner> {
    const runner = new ScenarioRunner(saved)
    await runner.clock.run(loadKafka(saved.kafka, runner.cluster.connect(), GROUP))
    return runner
  }

  async save(): Promise<SavedCluster> {
    const kafka = await this.clock.run(saveKafka(this.cluster, GROUP))
    return { nowMs: this.clock.now(), kafka }
  }

  /** Starts an application, and waits until it has processed the existing records. */
  async start({ topology, atLeastOnce, config }: Scenario): Promise<void> {
    const streams = new KafkaStreams(topology(''), {
      applicationId: GROUP,
      processingGuarantee: atLeastOnce ? 'at_least_once' : 'exactly_once_v2',
      commitIntervalMs: COMMIT_INTERVAL_MS,
      checkpointIntervalMs: 0,
      stateDir: this.directory,
      ports: this.withPausedTopics(this.withTopicIds(this.cluster.connect())),
      clock: this.clock,
      logger: silentLogger,
      ...config,
    })
    streams.setGlobalStateRestoreListener({ onRestoreEnd: (progress) => void this.restores.push(progress) })
    streams.closed.catch((error) => {
      this.failure = error
    })
    this.streams = streams
    await this.clock.run(streams.start())
    await this.waitUntil(() => streams.state() === 'RUNNING')
    await this.waitUntilDrained()
  }

  /** Runs `steps` sequentially, so that the result does not depend on how inputs interleave. */
  async runSteps(steps: readonly string[]): Promise<void> {
    for (const step of steps) {
      if (step.startsWith('hold:')) this.pausedTopicPatterns.push(step.slice('hold:'.length))
      else if (step.startsWith('+')) await this.clock.advance(Number(step))
      else produce(this.cluster, step)
      await this.waitUntilDrained()
    }
  }

  /** The records of `out` as `key=value@time{headers}`. Only those of one key have an order. */
  readOutput(): string[] {
    const records = this.cluster.read('out').sort((a, b) => Buffer.compare(a.key ?? NO_KEY, b.key ?? NO_KEY))
    return records.map(({ key, value, timestamp, headers }) => {
      const pairs = headers.toArray().map((header) => `${header.key}=${header.value}`)
      return `${key}=${value}@${timestamp}{${pairs}}`
    })
  }

  /** Closes the application, and throws if it has failed. */
  async stop(): Promise<void> {
    await this.close()
    if (this.failure) throw this.failure
  }

  async dispose(): Promise<void> {
    await this.close()
    rmSync(this.directory, { recursive: true, force: true })
  }

  private async close(): Promise<void> {
    if (this.streams) await this.clock.run(this.streams.close())
  }

  private async waitUntil(condition: () => boolean): Promise<void> {
    await this.cluster.waitUntil(() => this.failure !== undefined || condition())
    if (this.failure) throw this.failure
  }

  private async waitUntilDrained(): Promise<void> {
    const isRead = (topic: string): boolean =>
      !/^(out|global|dead-letters)$|-(changelog|skips|replays|millrace-metadata|placement-status)$/.test(topic) &&
      !this.isPaused(topic)
    await this.waitUntil(() =>
      [...this.cluster.topics().keys()].filter(isRead).every((topic) => this.isCommitted(topic)),
    )
    // Global stores commit no offsets, and files are saved after the offsets.
    await this.clock.advance(2 * COMMIT_INTERVAL_MS)
  }

  private isCommitted(topic: string): boolean {
    const offsets = this.cluster.committedOffsets(GROUP).filter((committed) => committed.topic === topic)
    const getNextOffset = (partition: number): number =>
      offsets.find((committed) => committed.partition === partition)?.offset ?? 0
    return this.cluster.read(topic).every(({ partition, offset }) => offset < getNextOffset(partition))
  }

  private isPaused(topic: string): boolean {
    return !topic.endsWith('-changelog') && this.pausedTopicPatterns.some((text) => topic.includes(text))
  }

  private withTopicIds(ports: KafkaPorts): KafkaPorts {
    return this.saved ? withSavedIds(ports, this.saved.kafka) : ports
  }

  private withPausedTopics(ports: KafkaPorts): KafkaPorts {
    const filterPausedTopics = (reader: Reader): Reader =>
      overrideMethods(reader, {
        poll: async (timeoutMs) => (await reader.poll(timeoutMs)).filter(({ topic }) => !this.isPaused(topic)),
      })
    return overrideMethods(ports, {
      reader: async (options) => filterPausedTopics(await ports.reader(options)),
      membership: (options) => {
        this.memberClientId = options.clientId
        return ports.membership(options)
      },
    })
  }
}
