import { randomBytes } from 'node:crypto'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import type { ConnectionConfig } from 'millrace'
import { openPorts } from 'millrace/spi'
import { InProcessCluster } from 'millrace/testkit'
import { computeExpected, type Data, findDifferences, readData } from '../data.ts'
import { DAY_MS, type DailyDelay } from '../model.ts'
import { topology } from '../topology.ts'
import { InputProducer, PARTITIONS } from './input-producer.ts'
import { type Instance, startChildProcess, startInProcess } from './instance.ts'
import { createLoader, formatTable, query, WORST_DAYS } from './results-table.ts'

const BATCH_SIZE = 2500
const CRASH_AFTER_FLIGHT_COUNT = 10_000
const WAIT_TIMEOUT_MS = 120_000

const formatCount = (n: number): string => n.toLocaleString('en-US')
const printHeading = (text: string): void => console.log(`\n${text}`)
const printDetail = (text: string): void => console.log(text.replace(/^(?=.)/gm, '   '))

/** One run of the demo, on real brokers or else on an in-process cluster. */
export class Demo {
  private readonly cluster: InProcessCluster | string
  private readonly abortSignal: AbortSignal
  private readonly applicationId = `millrace-demo-${randomBytes(4).toString('hex')}`
  private readonly producer = new InputProducer(this.applicationId)
  private readonly data: Data = readData()
  private readonly directory = mkdtempSync(join(tmpdir(), 'millrace-demo-'))
  private readonly stateDir = join(this.directory, 'state')
  private readonly resultsFile = join(this.directory, 'results.db')
  private instance: Instance | undefined

  constructor(brokers: string | undefined, abortSignal: AbortSignal) {
    this.cluster = brokers ?? new InProcessCluster()
    this.abortSignal = abortSignal
  }

  /** Returns whether every result is correct. */
  async run(): Promise<boolean> {
    await this.printIntroduction()
    await this.runUntilCrash()
    await this.recover()
    await this.showResults()
    return this.checkResults()
  }

  async cleanUp(): Promise<void> {
    await this.instance?.close()
    rmSync(this.directory, { recursive: true, force: true })
    await this.producer.close()
  }

  private async printIntroduction(): Promise<void> {
    const target = typeof this.cluster === 'string' ? `Kafka at ${this.cluster}` : 'an in-process cluster'
    console.log(
      `Delay per airport and day, from ${formatCount(this.data.flights.length)} US flights of 2001, on ${target}.`,
    )
    console.log('Data: US Bureau of Transportation Statistics, by way of vega-datasets.')
    await this.producer.createTopics(await openPorts(this.createConnectionConfig()))
    await this.producer.produceAirports(this.data.airports)
    printHeading('1. The topology, from examples/flights/topology.ts')
    printDetail(topology.describe().toString().trimEnd())
  }

  private async runUntilCrash(): Promise<void> {
    printHeading(`2. Process the flights, exactly-once, in ${PARTITIONS} partitions`)
    this.startInstance()
    await this.processFlights(0, CRASH_AFTER_FLIGHT_COUNT)

    printHeading('3. Crash')
    await this.producer.produceFlights(
      this.data.flights.slice(CRASH_AFTER_FLIGHT_COUNT, CRASH_AFTER_FLIGHT_COUNT + BATCH_SIZE),
    )
    // Long enough to start processing the batch, and too short to commit all of it.
    await delay(20)
    await this.instance!.crash()
    rmSync(this.stateDir, { recursive: true })
    const crashDescription =
      typeof this.cluster === 'string' ? 'killed the instance with SIGKILL' : 'disconnected the instance'
    printDetail(`Sent ${formatCount(BATCH_SIZE)} more flights, ${crashDescription}, and deleted its state directory.`)
  }

  private async recover(): Promise<void> {
    printHeading('4. Start a new instance, with an empty disk')
    printDetail(
      "It gets the partitions when the old instance's session has expired, and restores its stores from Kafka.",
    )
    const { restored } = this.startInstance()
    await this.waitFor('the restore', () => restored.filter(({ store }) => store === 'open-days').length >= PARTITIONS)
    for (const { store, partition, restoredRecords } of restored
      .filter((entry) => entry.store === 'open-days')
      .sort((a, b) => a.partition - b.partition)) {
      printDetail(`restored ${store}, partition ${partition}: ${formatCount(restoredRecords)} changelog records`)
    }
    await this.awaitCommit(CRASH_AFTER_FLIGHT_COUNT + BATCH_SIZE)
    await this.processFlights(CRASH_AFTER_FLIGHT_COUNT + BATCH_SIZE, this.data.flights.length)
    await this.producer.produceEndMarkers(this.data.flights.at(-1)!.timestamp + DAY_MS)
    await this.waitFor('the last day', () => this.producer.isAllCommitted())
  }

  private async showResults(): Promise<void> {
    printHeading('5. Load the results into a SQLite table, and ask for the worst days')
    const loader = createLoader(this.resultsFile, this.producer.topics.dailyDelays, this.createConnectionConfig())
    await loader.start()
    try {
      const isLoaded = (): boolean => loader.metrics().partitions.filter(({ lag }) => lag === 0).length === PARTITIONS
      await Promise.race([this.waitFor('the loader', isLoaded), loader.closed])
    } finally {
      await loader.close()
    }
    printDetail(`${WORST_DAYS}\n\n${formatTable(query(this.resultsFile, WORST_DAYS))}`)
  }

  private checkResults(): boolean {
    printHeading('6. Compare every row with a direct computation over the files')
    const expected = computeExpected(this.data)
    const mismatches = findDifferences(expected, query<DailyDelay>(this.resultsFile, 'SELECT * FROM daily_delays'))
    for (const line of mismatches.slice(0, 10)) printDetail(line)
    console.log(mismatches.length === 0 ? `${expected.length} results match` : `${mismatches.length} differences`)
    return mismatches.length === 0
  }

  private createConnectionConfig(): ConnectionConfig {
    const target =
      typeof this.cluster === 'string' ? { bootstrapServers: this.cluster } : { ports: this.cluster.connect() }
    return { ...target, logLevel: 'error' }
  }

  private startInstance(): Instance {
    const { cluster, applicationId, stateDir } = this
    // Short, so that the crash is detected quickly. By default, brokers reject a session timeout below 6 s.
    const timeoutMs = typeof cluster === 'string' ? 6000 : 3000
    const timeouts = { sessionTimeoutMs: timeoutMs, transactionTimeoutMs: timeoutMs }
    const config = { applicationId, stateDir, processingGuarantee: 'exactly_once_v2', ...timeouts } as const
    const topicPrefix = `${applicationId}-`
    this.instance =
      typeof cluster === 'string'
        ? startChildProcess({ topicPrefix, config: { ...config, ...this.createConnectionConfig() } })
        : startInProcess(cluster, { topicPrefix, config })
    return this.instance
  }

  private async processFlights(from: number, to: number): Promise<void> {
    for (let index = from; index < to; index += BATCH_SIZE) {
      await this.producer.produceFlights(this.data.flights.slice(index, index + BATCH_SIZE))
      await this.awaitCommit(Math.min(to, index + BATCH_SIZE))
    }
  }

  private async awaitCommit(flightCount: number): Promise<void> {
    await this.waitFor('a commit', () => this.producer.isAllCommitted())
    const day = new Date(this.data.flights[flightCount - 1]!.timestamp).toISOString().slice(0, 10)
    printDetail(`${formatCount(flightCount).padStart(6)} flights committed, up to ${day}`)
  }

  private async waitFor(description: string, isDone: () => boolean | Promise<boolean>): Promise<void> {
    const deadline = Date.now() + WAIT_TIMEOUT_MS
    while (!(await isDone())) {
      this.abortSignal.throwIfAborted()
      if (this.instance?.failure) throw this.instance.failure
      if (Date.now() > deadline)
        throw new Error(`Timed out after ${WAIT_TIMEOUT_MS / 1000} s waiting for ${description}.`)
      await delay(25)
    }
  }
}
