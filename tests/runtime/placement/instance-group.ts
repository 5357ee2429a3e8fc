import type { Topology } from 'millrace'
import { expect } from 'vitest'
import { buildCountTopology, RuntimeFixture, type TestInstance } from '../fixture.ts'

/** A group of instances with `numStandbyReplicas` set, keyed by disk name. */
export class InstanceGroup {
  private readonly partitions: number
  private readonly settings: object
  private readonly buildTopology: () => Topology
  readonly fixture: RuntimeFixture
  readonly apps = new Map<string, TestInstance>()
  /** The number of active-task restores that started at offset 0 and replayed at least one record. */
  fullRestoreCount = 0
  private roundCount = 0

  constructor(
    partitions: number,
    settings: object,
    buildTopology: () => Topology = () => buildCountTopology(),
    options = {},
  ) {
    this.partitions = partitions
    this.settings = settings
    this.buildTopology = buildTopology
    this.fixture = new RuntimeFixture(partitions, options)
  }

  async start(disk: string, settings = {}): Promise<TestInstance> {
    const defaults = { numStandbyReplicas: 1, acceptableRecoveryLag: 2, sessionTimeoutMs: 3000 }
    const app = this.fixture.create(this.buildTopology(), { ...defaults, ...this.settings, disk, ...settings })
    app.streams.setGlobalStateRestoreListener({
      onRestoreEnd: ({ startOffset, restoredRecords }) => {
        app.restoredRecords += restoredRecords
        if (startOffset === 0 && restoredRecords > 0) this.fullRestoreCount++
      },
    })
    this.apps.set(disk, app)
    await app.start()
    return app
  }

  async stop(disk: string, options = {}): Promise<void> {
    expect(await this.apps.get(disk)!.close(options)).toBe(true)
    this.apps.delete(disk)
  }

  async crash(disk: string): Promise<void> {
    await this.apps.get(disk)!.crash()
    this.apps.delete(disk)
  }

  /** Starts one instance per disk, and waits until the assignment is stable. */
  async addInstances(...disks: string[]): Promise<void> {
    for (const disk of disks) await this.start(disk)
    await this.waitUntilStable()
  }

  /** Waits until all instances are ready, and no task or standby has moved for `stableMs`. */
  async waitUntilStable(stableMs = 2000): Promise<void> {
    const { clock } = this.fixture
    await clock.runUntil(() => [...this.apps.values()].every(({ streams }) => streams.health().ready))
    for (
      let [previousAssignment, attemptCount] = ['', 0];
      previousAssignment !== this.formatAssignment();
      attemptCount++
    ) {
      expect(attemptCount).toBeLessThan(60)
      previousAssignment = this.formatAssignment()
      await clock.advance(stableMs)
    }
  }

  /** Sends one record for each of `keys` keys in every partition. */
  sendRound(keyCount = 10): void {
    this.roundCount++
    for (let partition = 0; partition < this.partitions; partition++) {
      this.fixture.send(Array.from({ length: keyCount }, (_, key) => `${partition}.${key}`).join(' '), 'in', partition)
    }
  }

  async processRound(keyCount = 10): Promise<void> {
    this.sendRound(keyCount)
    await this.fixture.waitUntilCaughtUp()
  }

  /** Sends one more round, and checks that every key has counted each round once. */
  async expectExactCounts(keyCount = 10): Promise<void> {
    await this.processRound(keyCount)
    const output = this.fixture.read().split(' ')
    expect([output.length, new Set(output).size]).toEqual(Array(2).fill(this.roundCount * keyCount * this.partitions))
    expect(output.filter((record) => record.endsWith(`=${this.roundCount}`)).length).toBe(keyCount * this.partitions)
  }

  getTaskIds(disk: string): string[] {
    return this.apps.get(disk)!.getRunningTaskIds()
  }

  getStandbyIds(disk: string): string[] {
    return this.apps
      .get(disk)!
      .streams.metrics()
      .standbyTasks.map(({ id }) => id)
  }

  /** Formats the active and standby task counts of each instance, such as `2+2 2+2`. */
  formatTaskCounts(): string {
    return [...this.apps.keys()]
      .map((disk) => `${this.getTaskIds(disk).length}+${this.getStandbyIds(disk).length}`)
      .join(' ')
  }

  private formatAssignment(): string {
    return [...this.apps.keys()].map((disk) => `${this.getTaskIds(disk)}+${this.getStandbyIds(disk)}`).join(' ')
  }
}

/** Returns a connection whose standby reader blocks until `resume` is called. */
export function stallStandbys(fixture: RuntimeFixture) {
  const ports = fixture.cluster.connect()
  const open = ports.reader.bind(ports)
  let resume = () => {}
  const resumePromise = new Promise<void>((resolve) => {
    resume = resolve
  })
  ports.reader = async (options) => {
    const reader = await open(options)
    const poll = reader.poll.bind(reader)
    if (options.clientId.endsWith('-standby')) reader.poll = (timeoutMs) => resumePromise.then(() => poll(timeoutMs))
    return reader
  }
  return { ports, resume }
}
