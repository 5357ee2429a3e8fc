import { RecordHeaders } from 'millrace'
import { type Admin, type ClientOptions, openPorts, partitionForKey, silentLogger } from 'millrace/spi'
import { OutputDigest, type Scenario } from './scenario.ts'

export const CLIENT_OPTIONS: ClientOptions = { clientId: 'bench', logger: silentLogger, requestTimeoutMs: 60_000 }

/** A scenario whose input is in Kafka. */
export interface PreparedScenario {
  /** The prefix of the input topics' names. */
  readonly input: string
  readonly recordCount: number
  /** The number of non-null results that Millrace writes. */
  readonly resultCount: number
  readonly isTable: boolean
  readonly expectedDigest: string
}

/** Writes the input topics of scenarios, each once, and checks their output topics. */
export class ScenarioTopics {
  private readonly admin: Admin
  private readonly brokers: string
  private readonly recordCountsByTopic = new Map<string, number>()

  constructor(admin: Admin, brokers: string) {
    this.admin = admin
    this.brokers = brokers
  }

  async prepareScenario(scenario: Scenario, topicPrefix: string, partitionCount: number): Promise<PreparedScenario> {
    const input = `${topicPrefix}${scenario.datasetName}`
    let recordCount = 0
    for (const name of Object.keys(scenario.inputs)) {
      const topic = `${input}-${name}`
      const count = this.recordCountsByTopic.get(topic) ?? (await this.fillTopic(topic, partitionCount, scenario, name))
      this.recordCountsByTopic.set(topic, count)
      if (name !== scenario.globalInput) recordCount += count
    }
    const { rows, updateCount } = scenario.computeExpectedOutput()
    const isTable = updateCount !== undefined
    const digest = new OutputDigest(isTable)
    for (const { key, value, headers } of rows) digest.add(key, value, headers)
    return { input, recordCount, resultCount: updateCount ?? digest.rowCount, isTable, expectedDigest: `${digest}` }
  }

  /** @throws Error if the committed records of `topic` differ from the batch computation. */
  async checkOutput(topic: string, partitionCount: number, scenario: PreparedScenario): Promise<void> {
    const starts = Array.from({ length: partitionCount }, (_, partition) => ({ topic, partition, offset: 0 }))
    const endOffsets = await this.admin.endOffsets(starts, 'uncommitted')
    const unreadPartitions = new Set(endOffsets.keys().filter((partition) => endOffsets[partition]! > 0))
    const digest = new OutputDigest(scenario.isTable)
    const ports = await openPorts({ bootstrapServers: this.brokers })
    const reader = await ports.reader({ ...CLIENT_OPTIONS, groupId: `${topic}-check` })
    try {
      reader.assign(starts)
      while (unreadPartitions.size > 0) {
        for (const { partition, records, position } of await reader.poll(100)) {
          for (const { key, value, headers } of records) digest.add(key!, value, headers)
          if (position >= endOffsets[partition]!) unreadPartitions.delete(partition)
        }
      }
    } finally {
      await reader.close()
    }
    if (`${digest}` !== scenario.expectedDigest) {
      throw new Error(`Topic ${topic} has ${digest}; expected ${scenario.expectedDigest}.`)
    }
  }

  private async fillTopic(topic: string, partitionCount: number, scenario: Scenario, name: string): Promise<number> {
    await this.admin.createTopic({ name: topic, partitionCount })
    const producer = { 'compression.type': scenario.compression, 'linger.ms': 100, 'batch.size': 65_536 }
    const writer = await (await openPorts({ bootstrapServers: this.brokers, producer })).writer(CLIENT_OPTIONS)
    let recordCount = 0
    for (const { key, value, timestamp, headers = RecordHeaders.empty } of scenario.inputs[name]!()) {
      const keyBytes = Buffer.from(key)
      const valueBytes = typeof value === 'string' ? Buffer.from(value) : value
      writer.send(topic, partitionForKey(keyBytes, partitionCount), keyBytes, valueBytes, timestamp!, headers)
      recordCount++
      if (!writer.hasRoom()) await writer.waitForRoom()
    }
    await writer.flush()
    await writer.close()
    return recordCount
  }
}
