// The topologies and processors that processors.jsonl refers to. ../README.md describes each kind.
import {
  type Cancellable,
  type KeyValueStore,
  type Processor,
  type ProcessorContext,
  PunctuationType,
  type Serde,
  type StoreBuilder,
  StreamRecord,
  type TimestampExtractor,
  Topology,
} from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'

type Text = string | null
type TextRecord = StreamRecord<Text, Text>

/** One recorded builder call. */
export type Call = Readonly<Record<string, any>>

function rejectMarked(text: string, mark: string, verb: string): string {
  if (text.startsWith(mark)) throw new Error(`cannot ${verb} ${text}`)
  return text
}

const rejectingSerde: Serde<string> = {
  serialize: (text) => Buffer.from(rejectMarked(text, '?', 'write')),
  deserialize: (bytes) => rejectMarked(bytes.toString(), '!', 'read'),
}

const extractTimeFromValue: TimestampExtractor = (record, partitionTimeMs) => {
  const time = String(record.value).split('@')[1]
  return time === undefined ? partitionTimeMs : Number(time)
}

class VocabularyProcessor implements Processor<Text, Text, Text, Text> {
  private readonly call: Call
  private readonly lifecycle: string[]
  private context!: ProcessorContext<Text, Text>
  private store!: KeyValueStore<string, string>
  private schedule: Cancellable | undefined
  private punctuationCount = 0

  constructor(call: Call, lifecycle: string[]) {
    this.call = call
    this.lifecycle = lifecycle
  }

  init(context: ProcessorContext<Text, Text>): void {
    this.context = context
    this.lifecycle.push(`init ${this.call.name}`)
    if (this.call.store) this.store = context.getStateStore(this.call.store)
    if ('interval' in this.call && !this.call.lazy) this.startSchedule()
  }

  process(record: TextRecord): void {
    if (this.call.lazy && !this.schedule) this.startSchedule()
    for (const child of this.call.to ?? [undefined]) {
      for (const result of this.computeResults(record)) this.context.forward(result, child)
    }
  }

  close(): void {
    this.lifecycle.push(`close ${this.call.name}`)
  }

  private computeResults(record: TextRecord): TextRecord[] {
    const { key, value } = record
    const { kind = 'pass', name, by, contains } = this.call
    switch (kind) {
      case 'pass':
      case 'tick':
      case 'route':
        return [record]
      case 'upper':
        return [record.withValue(value?.toUpperCase() ?? null)]
      case 'swap':
        return [record.withKey(value).withValue(key)]
      case 'filter':
        return value?.includes(contains) ? [record] : []
      case 'split':
        return value?.split(',').map((part) => record.withValue(part)) ?? []
      case 'shift':
        return [record.withTimestamp(record.timestamp + by)]
      case 'addHeader':
        return [record.withHeaders(record.headers.add(name, Uint8Array.of(1)))]
      case 'report':
        return [record.withValue(`${value}|${this.formatRecordMetadata()}|${this.formatTimes()}`)]
      case 'throwOn':
        if (value?.includes(contains)) throw new Error(`refused ${value}`)
        return [record]
      case 'count':
        return key === null ? [] : [record.withValue(this.count(key, value))]
      case 'lookup':
        return [record.withValue(`${value}|${key === null ? null : this.store.get(key)}`)]
      case 'save':
      case 'buffer':
        if (key !== null) this.store.put(key, value)
        return []
      default:
        throw new Error(`Unknown kind of processor: ${kind}`)
    }
  }

  private count(key: string, value: Text): Text {
    const count = value === null ? null : String(Number(this.store.get(key) ?? 0) + 1)
    this.store.put(key, count)
    return count
  }

  private startSchedule(): void {
    const type = this.call.clock === 'wall' ? PunctuationType.WALL_CLOCK_TIME : PunctuationType.STREAM_TIME
    const options = { intervalMs: this.call.interval, type, startMs: this.call.anchor }
    this.schedule = this.context.schedule(options, (timeMs) => this.punctuate(timeMs))
  }

  private punctuate(timeMs: number): void {
    this.punctuationCount++
    if (this.punctuationCount === this.call.cancelAt) this.schedule?.cancel()
    if (this.punctuationCount === this.call.throwAt) throw new Error(`refused firing ${this.punctuationCount}`)
    if (this.call.kind === 'tick') {
      this.context.forward(new StreamRecord(this.call.name, this.formatTimes(), timeMs))
      return
    }
    for (const { key, value } of [...this.store.all()]) {
      this.store.delete(key)
      this.context.forward(new StreamRecord(key, value, timeMs))
    }
  }

  private formatRecordMetadata(): string {
    const metadata = this.context.recordMetadata()
    return metadata ? `${metadata.topic}/${metadata.partition}/${metadata.offset}` : 'absent'
  }

  private formatTimes(): string {
    return `${this.context.currentStreamTimeMs()}/${this.context.currentSystemTimeMs()}`
  }
}

// The cases were recorded without a cache, so every write is in their changelogs.
function createStore(name: string): StoreBuilder {
  const supplier = Stores.inMemoryKeyValueStore(name)
  return Stores.keyValueStoreBuilder(supplier, Serdes.string, Serdes.string).withCachingDisabled()
}

function applyCall(topology: Topology, call: Call, lifecycle: string[]): unknown {
  const { name, parents, topic } = call
  const supplier = (): VocabularyProcessor => new VocabularyProcessor(call, lifecycle)
  const deserializers = { keyDeserializer: rejectingSerde, valueDeserializer: rejectingSerde }
  switch (call.call) {
    case 'addSource': {
      const timestampExtractor = call.timeInValue ? extractTimeFromValue : undefined
      return topology.addSource({ name, topics: call.topics, timestampExtractor, ...deserializers })
    }
    case 'addProcessor':
      return topology.addProcessor({ name, supplier, parents, stores: (call.provides ?? []).map(createStore) })
    case 'addSink': {
      const target = topic ?? ((record: TextRecord): string => `${call.topicPrefix}${record.key}`)
      return topology.addSink({
        name,
        topic: target,
        parents,
        keySerializer: rejectingSerde,
        valueSerializer: rejectingSerde,
      })
    }
    case 'addGlobalStore':
    case 'addReadOnlyStateStore': {
      const storeOptions = {
        store: createStore(call.store),
        topic,
        sourceName: call.source,
        processorName: name,
        ...deserializers,
      }
      // Only the life cycle of the tasks' processors was recorded.
      const updater = (): Processor<any, any, any, any> =>
        new VocabularyProcessor(call, call.call === 'addGlobalStore' ? [] : lifecycle)
      return topology[call.call as 'addGlobalStore']({ ...storeOptions, supplier: updater })
    }
    case 'connectProcessorAndStateStores':
      return topology.connectProcessorAndStateStores(name, ...call.stores)
    default:
      throw new Error(`Unknown builder call: ${call.call}`)
  }
}

/** Builds a recorded topology. Its processors append their `init` and `close` calls to `lifecycle`. */
export function buildTopology(calls: readonly Call[], lifecycle: string[]): Topology {
  const topology: Topology = new Topology()
  for (const call of calls) applyCall(topology, call, lifecycle)
  return topology
}
