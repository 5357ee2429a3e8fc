import {
  ContextualProcessor,
  type KeyValueStore,
  type Processor,
  type ProcessorContext,
  type Serde,
  type StoreBuilder,
  type StreamRecord,
  Topology,
  type WindowStore,
} from 'millrace'
import { Serdes } from 'millrace/serdes'
import { SchemaRegistryClient, SchemaRegistrySerdes } from 'millrace/serdes/schema-registry'
import { Stores } from 'millrace/stores'
import { buildDslTopology } from './dsl-topologies.ts'
import { type Job, WINDOW_MS } from './job.ts'
import { buildNexmarkTopology } from './nexmark/queries.ts'
import { buildRealisticTopology } from './realistic/topology.ts'

const { string, bytes, long } = Serdes
type Event = Record<string, unknown>

const counts = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('counts'), string, long)
const windowCounts = Stores.windowStoreBuilder(
  Stores.persistentWindowStore('counts', WINDOW_MS, WINDOW_MS),
  string,
  long,
)

class Copy extends ContextualProcessor<string, unknown, string, unknown> {
  process(record: StreamRecord<string, unknown>): void {
    this.context.forward(record)
  }
}

class AddField extends ContextualProcessor<string, Event, string, Event> {
  process(record: StreamRecord<string, Event>): void {
    record.value.seen = true
    this.context.forward(record)
  }
}

class Count extends ContextualProcessor<string, unknown, string, number> {
  private counts!: KeyValueStore<string, number>

  override init(context: ProcessorContext<string, number>): void {
    super.init(context)
    this.counts = context.getStateStore(counts)
  }

  process(record: StreamRecord<string, unknown>): void {
    const count = (this.counts.get(record.key) ?? 0) + 1
    this.counts.put(record.key, count)
    this.context.forward(record.withValue(count))
  }
}

class WindowCount extends ContextualProcessor<string, unknown, string, number> {
  private counts!: WindowStore<string, number>

  override init(context: ProcessorContext<string, number>): void {
    super.init(context)
    this.counts = context.getStateStore(windowCounts)
  }

  process(record: StreamRecord<string, unknown>): void {
    const startMs = record.timestamp - (record.timestamp % WINDOW_MS)
    const count = (this.counts.fetch(record.key, startMs) ?? 0) + 1
    this.counts.put(record.key, count, startMs)
    this.context.forward(record.withValue(count))
  }
}

interface ProcessorSpec {
  readonly input: Serde<any>
  readonly output: Serde<any>
  readonly supplier: () => Processor<any, any, any, any>
  readonly stores: readonly StoreBuilder[]
}

function getProcessorSpec({ logic, variant, registry, schema }: Job): ProcessorSpec | undefined {
  if (variant === 'dsl') return undefined
  switch (logic) {
    case 'copy':
      return { input: bytes, output: bytes, supplier: () => new Copy(), stores: [] }
    case 'json':
      return { input: Serdes.json(), output: Serdes.json(), supplier: () => new AddField(), stores: [] }
    case 'avro': {
      const avro = SchemaRegistrySerdes.avro(new SchemaRegistryClient({ url: registry }), { schema })
      return { input: avro, output: avro, supplier: () => new AddField(), stores: [] }
    }
    case 'count':
      return { input: bytes, output: long, supplier: () => new Count(), stores: [counts] }
    case 'window':
      return { input: bytes, output: long, supplier: () => new WindowCount(), stores: [windowCounts] }
    default:
      return undefined
  }
}

/** Builds the job's topology as a user would. `onResult` is called for each result of the workloads that repartition. */
export function buildTopology(job: Job, onResult: () => void): Topology {
  if (job.logic === 'nexmark') return buildNexmarkTopology(job.query!, job.input, job.output, onResult)
  if (job.logic === 'realistic') return buildRealisticTopology(job, onResult)
  const spec = getProcessorSpec(job)
  if (!spec) return buildDslTopology(job, onResult)
  const { input, output, supplier, stores } = spec
  return new Topology()
    .addSource({ name: 'in', topics: [job.input], keyDeserializer: string, valueDeserializer: input })
    .addProcessor({ name: 'work', supplier, parents: ['in'], stores })
    .addSink({ name: 'out', topic: job.output, parents: ['work'], keySerializer: string, valueSerializer: output })
}
