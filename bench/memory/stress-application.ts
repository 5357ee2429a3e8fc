// Runs one application in one stress scenario, and prints its peak memory.
import { setTimeout as delay } from 'node:timers/promises'
import {
  KafkaStreams,
  type Processor,
  type ProcessorContext,
  StreamRecord,
  type StreamsConfig,
  Topology,
} from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { waitUntil } from '../support/broker.ts'

/** The parameters of the process. */
export interface StressJob {
  readonly kind: 'stalled broker' | 'slow processor' | 'large punctuation'
  readonly config: Pick<StreamsConfig, 'applicationId' | 'bootstrapServers' | 'stateDir'>
  readonly input: string
  readonly output: string
  readonly records: number
  /** The duration of `stalled broker` and `slow processor`. */
  readonly durationMs: number
}

const { kind, config, input, output, records, durationMs }: StressJob = JSON.parse(process.argv[2]!)
const { string } = Serdes
const entries = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('entries'), string, string)
const COPIES_PER_RECORD = 100
let processedCount = 0
let rewrittenCount = 0

function rewriteAll(context: ProcessorContext<string, string>, nowMs: number): void {
  if (processedCount < records || rewrittenCount > 0) return
  const store = context.getStateStore(entries)
  for (const { key, value } of store.all()) {
    store.put(key, value.toUpperCase())
    context.forward(new StreamRecord(key, value, nowMs))
    rewrittenCount++
  }
}

function createProcessor(): Processor<string, string, string, string> {
  let context: ProcessorContext<string, string>
  return {
    init(processorContext) {
      context = processorContext
      if (kind === 'large punctuation') context.schedule(100, 'wall_clock_time', (nowMs) => rewriteAll(context, nowMs))
    },
    process(record) {
      if (processedCount++ === 0) console.log('processing')
      if (kind === 'slow processor') return delay(10)
      if (kind === 'large punctuation') context.getStateStore(entries).put(record.key, record.value)
      // Without backpressure, the output of the prefetched records would exceed the available memory.
      else for (let copy = 0; copy < COPIES_PER_RECORD; copy++) context.forward(record)
    },
  }
}

const topology = new Topology()
  .addSource({ name: 'in', topics: [input], keyDeserializer: string, valueDeserializer: string, dropNulls: 'both' })
  .addProcessor({ name: 'work', supplier: createProcessor, parents: ['in'], stores: [entries] })
  .addSink({ name: 'out', topic: output, parents: ['work'], keySerializer: string, valueSerializer: string })
const streams = new KafkaStreams(topology, {
  ...config,
  processingGuarantee: 'at_least_once',
  logLevel: 'silent',
  sessionTimeoutMs: 120_000,
})
await streams.start()
await waitUntil(() => processedCount > 0)
if (kind === 'large punctuation') await waitUntil(() => rewrittenCount === records, 100)
else await delay(durationMs)
const committed = await streams.close({ timeoutMs: kind === 'stalled broker' ? 100 : 120_000 })
if (committed === (kind === 'stalled broker')) throw new Error(`close() unexpectedly returned ${committed}.`)
console.log(process.resourceUsage().maxRSS * 1024)
