import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { KafkaStreams, type StreamsConfig, type StreamsState, type Topology } from 'millrace'
import { type Admin, type ClientOptions, openPorts, silentLogger, type Writer } from 'millrace/spi'
import { type TestAPI, test } from 'vitest'
import { brokers, type Child, type ReadRecord, spawnProgram, topics, uniqueName, waitFor } from '../support/broker.ts'
import { buildCountingTopology } from './counting.ts'

/** Both guarantees. */
export const GUARANTEES = ['at_least_once', 'exactly_once_v2'] as const

/** The number of keys that `produceInput` cycles through. */
export const KEY_COUNT = 40

const TOOL_OPTIONS: ClientOptions = { clientId: 'test', logger: silentLogger, requestTimeoutMs: 30_000 }

/** An instance in the test's own process. */
export class Instance {
  readonly streams: KafkaStreams
  readonly states: StreamsState[] = []
  /** Resolves with the error that stopped the instance. */
  readonly failure: Promise<any>

  constructor(streams: KafkaStreams) {
    this.streams = streams
    streams.setStateListener((state) => this.states.push(state))
    this.failure = streams.closed.catch((error) => error)
  }

  get taskIds(): string[] {
    return this.streams.metrics().tasks.map(({ id }) => id)
  }

  /** Waits until the instance is RUNNING with exactly `taskCount` tasks. */
  async waitForTasks(taskCount: number): Promise<void> {
    await waitFor(`${taskCount} running tasks`, async () => {
      if (this.streams.state() === 'ERROR') throw await this.failure
      return this.streams.state() === 'RUNNING' && this.taskIds.length === taskCount
    })
  }
}

/** One application's topics, state directory and instances, for one test. */
export class Application {
  readonly id: string = uniqueName('app')
  readonly input: string = `${this.id}.input`
  readonly output: string = `${this.id}.output`
  readonly changelog: string = `${this.id}-counts-changelog`
  readonly stateDir: string = mkdtempSync(join(tmpdir(), 'millrace-test-'))
  /** The expected output values of the counting topology for the input produced so far. */
  readonly expected: string[] = []
  private readonly cleanUps: (() => Promise<unknown>)[] = []

  async createTopics(partitionCount: number, outputConfig: Record<string, string> = {}): Promise<void> {
    await topics.create(this.input, partitionCount)
    await topics.create(this.output, 1, outputConfig)
  }

  createConfig(overrides: Partial<StreamsConfig> = {}): StreamsConfig {
    const defaults = { logLevel: 'silent', commitIntervalMs: 100, requestTimeoutMs: 30_000 } as const
    return { applicationId: this.id, bootstrapServers: brokers, stateDir: this.stateDir, ...defaults, ...overrides }
  }

  /** Creates an instance without starting it. */
  create(
    config: Partial<StreamsConfig> = {},
    topology: Topology = buildCountingTopology([this.input], this.output),
  ): Instance {
    const instance = new Instance(new KafkaStreams(topology, this.createConfig(config)))
    this.cleanUps.push(() => instance.streams.close({ timeoutMs: 1000, leaveGroup: true }))
    return instance
  }

  async start(config: Partial<StreamsConfig> = {}, topology?: Topology): Promise<Instance> {
    const instance = this.create(config, topology)
    await instance.streams.start()
    return instance
  }

  /** Runs the counting topology in a child process. */
  spawn(config: Partial<StreamsConfig> = {}): Child {
    const options = { input: this.input, output: this.output, config: this.createConfig(config) }
    const child = spawnProgram(new URL('programs/count.ts', import.meta.url), [JSON.stringify(options)])
    this.cleanUps.push(() => child.kill())
    return child
  }

  /** Produces `count` records with increasing values and round-robin keys. */
  produceInput(count: number): Promise<void> {
    const records = Array.from({ length: count }, () => {
      const index = this.expected.length
      this.expected.push(`${index}:${Math.floor(index / KEY_COUNT) + 1}`)
      return { key: `key-${index % KEY_COUNT}`, value: String(index) }
    })
    return topics.produce(this.input, records)
  }

  /** Waits for committed output for every input record, and returns the values in input order. */
  async readResults(): Promise<string[]> {
    const parseIndex = (value: unknown): number => Number.parseInt(String(value), 10)
    const isComplete = (records: ReadRecord[]): boolean =>
      new Set(records.map(({ value }) => parseIndex(value)).filter(Number.isInteger)).size >= this.expected.length
    const values = (await topics.readUntil(this.output, isComplete)).map(({ value }) => String(value))
    return values.filter((value) => Number.isInteger(parseIndex(value))).sort((a, b) => parseIndex(a) - parseIndex(b))
  }

  /** Waits until the group has committed all produced input. */
  async waitForCommit(): Promise<void> {
    const sumCommittedOffsets = async (): Promise<number> =>
      (await topics.fetchCommittedOffsets(this.id, this.input)).reduce((sum: number, offset) => sum + (offset ?? 0), 0)
    await waitFor('the commit of all input', async () => (await sumCommittedOffsets()) >= this.expected.length)
  }

  async openAdmin(): Promise<Admin> {
    return this.closeAfterTest(await (await openPorts({ bootstrapServers: brokers })).admin(TOOL_OPTIONS))
  }

  async openTransactionalWriter(): Promise<Writer> {
    const transaction = { id: `${this.id}-test`, timeoutMs: 300_000 }
    return this.closeAfterTest(
      await (await openPorts({ bootstrapServers: brokers })).writer({ ...TOOL_OPTIONS, transaction }),
    )
  }

  /** Closes `resource` after the test. Resources and instances are closed in reverse order of creation. */
  closeAfterTest<T extends { close(): Promise<unknown> }>(resource: T): T {
    this.cleanUps.push(() => resource.close())
    return resource
  }

  async close(): Promise<void> {
    for (const cleanUp of this.cleanUps.reverse()) await cleanUp()
    rmSync(this.stateDir, { recursive: true, force: true })
  }
}

/** `test`, with an application. */
export const appTest: TestAPI<{ app: Application }> = test.extend<{ app: Application }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
  app: async ({}, use) => {
    const app = new Application()
    await use(app)
    await app.close()
  },
})
