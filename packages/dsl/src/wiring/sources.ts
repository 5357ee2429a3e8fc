import { isDeepStrictEqual } from 'node:util'
import {
  createTopologyError,
  type Deserializer,
  type DropNulls,
  type Serde,
  StreamRecord,
  type TimestampExtractor,
} from '#common'
import type { Topology } from '#core'
import { TimestampExtractors } from '#core'
import { setSourceKeyAccess } from '#core/internal'
import type { StreamOptions } from '../api/options.ts'
import { combineHookResults } from '../formats/wrapping.ts'
import type { KeyedFlow } from '../graph/flows.ts'
import type { Graph, Node } from '../graph/graph.ts'
import { createOperator, type Operator } from '../operators/operator.ts'
import { createSourceKeyAccess } from './source-keys.ts'

/** The topic name, names or pattern of a source. */
export type Topics = string | readonly string[] | RegExp

/** One call of `stream` or `table`. */
export interface SourceCall {
  readonly keySerde: Serde<any>
  readonly valueSerde: Serde<any>
  readonly options: StreamOptions<any, any, DropNulls | undefined>
  readonly isTable?: boolean
}

interface Reader extends SourceCall {
  readonly node: Node
}

const SHARED_OPTIONS = ['timestampExtractor', 'maxFutureMs', 'offsetReset'] as const

/** Deserializes with all `serdes` in the source node, so that any failure reaches the deserialization handler. */
function combineDeserializers(serdes: readonly Serde<unknown>[]): Deserializer<unknown[]> {
  const combined: Deserializer<unknown[]> = {
    deserialize: (bytes, context) => serdes.map((serde) => serde.deserialize(bytes, context) ?? null),
    describe: () => serdes[0]!.describe?.() ?? { name: 'unknown' },
  }
  if (serdes.some((serde) => serde.ready)) {
    combined.ready = (bytes, context) => combineHookResults(serdes.map((serde) => serde.ready?.(bytes, context)))
  }
  return combined
}

/** Forwards the key and value at `index`, which belong to one reader of a shared source. */
function createReaderOperator(index: number, dropNulls: DropNulls | undefined): Operator {
  return createOperator((context) => ({ key: keys, value: values, timestamp, headers }) => {
    const key = keys?.[index] ?? null
    const value = values?.[index] ?? null
    if (key === null && (dropNulls === 'keys' || dropNulls === 'both')) context.recordDropped('null_key')
    else if (value === null && (dropNulls === 'values' || dropNulls === 'both')) context.recordDropped('null_value')
    else context.forward(new StreamRecord(key, value, timestamp, headers))
  })
}

/** The source node of some topics. A topology reads each topic once, so all calls that name them share it. */
class Source implements Node {
  readonly renamable = false
  readonly readers: Reader[] = []
  private readonly topics: readonly string[] | RegExp

  constructor(topics: Topics) {
    this.topics = typeof topics === 'string' ? [topics] : topics
  }

  get readsPattern(): boolean {
    return this.topics instanceof RegExp
  }

  /** With one reader, the source is that reader's node. */
  get name(): string {
    const { name } = this.readers[0]!.node
    return this.readers.length === 1 ? name : `${name}:shared`
  }

  addTo(topology: Topology, graph: Graph): void {
    const { name, topics, readers } = this
    const { keySerde, valueSerde, options } = readers[0]!
    const { timestampExtractor, maxFutureMs, offsetReset, dropNulls } = options
    const isTable = readers.some((reader) => reader.isTable || graph.isTableInput(reader.node))
    const copartitioned = readers.some((reader) => reader.options.copartitioned !== false)
    setSourceKeyAccess(topology, name, createSourceKeyAccess(readers, String([topics].flat()[0])))
    const shared = { name, topics, copartitioned, maxFutureMs, offsetReset, isTable }
    if (readers.length === 1) {
      const serdes = { keyDeserializer: keySerde, valueDeserializer: valueSerde }
      topology.addSource({ ...shared, timestampExtractor, dropNulls, ...serdes })
      return
    }
    const firstReaderExtractor: TimestampExtractor | undefined =
      timestampExtractor &&
      ((record, timeMs) =>
        timestampExtractor({ ...record, key: record.key?.[0] ?? null, value: record.value?.[0] ?? null }, timeMs))
    topology.addSource({
      ...shared,
      // The task detects the wall-clock extractor by identity, and that extractor reads no record.
      timestampExtractor:
        timestampExtractor === TimestampExtractors.wallClock ? timestampExtractor : firstReaderExtractor,
      dropNulls: readers.every((reader) => reader.options.dropNulls === dropNulls) ? dropNulls : undefined,
      keyDeserializer: combineDeserializers(readers.map((reader) => reader.keySerde)),
      valueDeserializer: combineDeserializers(readers.map((reader) => reader.valueSerde)),
    })
    for (const [index, { node, options }] of readers.entries()) {
      topology.addProcessor({
        name: node.name,
        supplier: createReaderOperator(index, options.dropNulls),
        parents: [name],
      })
    }
  }
}

/** The sources of one program. */
export class Sources {
  private readonly graph: Graph
  private readonly byTopics = new Map<string, Source>()

  constructor(graph: Graph) {
    this.graph = graph
  }

  read(topics: Topics, call: SourceCall): KeyedFlow {
    const { graph } = this
    const { keySerde, options } = call
    const id = String(Array.isArray(topics) ? [...new Set(topics)].sort() : topics)
    const source = this.byTopics.get(id) ?? new Source(topics)
    const [first] = source.readers
    const conflictingOption =
      first && SHARED_OPTIONS.find((name) => !isDeepStrictEqual(first.options[name], options[name]))
    if (conflictingOption)
      throw createTopologyError(
        `Two calls read "${id}" through one source, so they need the same ${conflictingOption}.`,
      )
    graph.add((topology) => {
      if (!first) source.addTo(topology, graph)
    })
    const node = graph.createNumberedNode('source')
    source.readers.push({ ...call, node })
    this.byTopics.set(id, source)
    const { partitioner } = options
    if (partitioner) {
      graph.partitioners.declare(source, { partitioner, keySerde, topic: () => String([topics].flat()[0]) })
    }
    return { graph, node, origins: [source], keySerde }
  }
}
