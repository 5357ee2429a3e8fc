import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { KafkaStreams, type ProcessorContext, type StreamRecord, type StreamsConfig, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { SchemaRegistryClient, SchemaRegistrySerdes } from 'millrace/serdes/schema-registry'
import { Stores } from 'millrace/stores'
import { onTestFinished } from 'vitest'
import { RegistryServer } from './registry-server.ts'

interface Amount {
  readonly n: number
}

const createSchema = (doc: string): object => ({
  type: 'record',
  name: 'Amount',
  doc,
  fields: [{ name: 'n', type: 'int' }],
})

/** A running total whose input and store use Schema Registry, and which skips every record that it is allowed to. */
export class RegistryApp {
  readonly id: string
  readonly server = new RegistryServer()
  readonly stateDir: string = mkdtempSync(join(tmpdir(), 'millrace-registry-'))
  /** The offsets that reached the deserialization error handler. */
  readonly skipped: (number | undefined)[] = []
  failedAttempts = 0
  private readonly instances: KafkaStreams[] = []

  constructor(id: string) {
    this.id = id
    onTestFinished(async () => {
      await Promise.all(this.instances.map((streams) => streams.close()))
      await this.server.stop()
      rmSync(this.stateDir, { recursive: true, force: true })
    })
  }

  /** A schema's id. Each version has its own, and all can read each other. */
  getSchemaId(version: string): number {
    return this.server.schemas.register('elsewhere', {
      schemaType: 'AVRO',
      schema: JSON.stringify(createSchema(version)),
    })
  }

  /** A small amount in the wire format. */
  encodeAmount(id: number, n: number): Buffer {
    return Buffer.from([0, 0, 0, 0, id, n * 2])
  }

  /** Starts an instance with new serdes, which know no schema yet. It reads `<id>-in` and writes `<id>-out`. */
  async start(version: string, config: Partial<StreamsConfig>): Promise<KafkaStreams> {
    const streams = new KafkaStreams(this.buildTopology(version), {
      applicationId: this.id,
      stateDir: this.stateDir,
      logLevel: 'silent',
      commitIntervalMs: 20,
      deserializationErrorHandler: (_error, { offset }) => {
        this.skipped.push(offset)
        return 'continue'
      },
      ...config,
    })
    this.instances.push(streams)
    await streams.start()
    return streams
  }

  private buildTopology(version: string): Topology {
    const logger = { warn: () => void this.failedAttempts++ }
    const registry = new SchemaRegistryClient({
      url: this.server.url,
      initialBackoffMs: 2,
      maxBackoffMs: 20,
      logger,
    })
    const serde = () => SchemaRegistrySerdes.avro<Amount>(registry, { schema: createSchema(version) })
    const totals = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('totals'), Serdes.string, serde())
    const sum = () => {
      let context: ProcessorContext<string, string>
      return {
        init(initContext: ProcessorContext<string, string>): void {
          context = initContext
        },
        process(record: StreamRecord<string, Amount>): void {
          const store = context.getStateStore(totals)
          const n = (store.get(record.key)?.n ?? 0) + record.value.n
          store.put(record.key, { n })
          context.forward(record.withValue(`${record.key}=${n}`))
        },
      }
    }
    return new Topology()
      .addSource({
        name: 'in',
        topics: [`${this.id}-in`],
        keyDeserializer: Serdes.string,
        valueDeserializer: serde(),
        dropNulls: 'both',
      })
      .addProcessor('sum', sum, 'in')
      .addStateStore(totals, 'sum')
      .addSink({
        name: 'out',
        topic: `${this.id}-out`,
        parents: ['sum'],
        keySerializer: Serdes.string,
        valueSerializer: Serdes.string,
      })
  }
}
