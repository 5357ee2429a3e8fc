import type {
  Deserializer,
  DropNulls,
  OffsetReset,
  Serializer,
  StreamPartitioner,
  TimestampExtractor,
  TopicNameExtractor,
} from '#common'
import type { ProcessorSupplier } from '../../api/processor.ts'
import type { StoreBuilder } from '../../spi/store.ts'

/** A call of `addRepartition`. Its sink and its source both point to it. */
export interface Repartition {
  readonly name: string
  readonly sourceName: string
  /** The topic's name, without the application id. */
  readonly topic: string
  readonly partitionCount: number | undefined
}

/** A source as it was added. It reads `pattern` if it has one, else `repartition`, else `topics`. */
export interface SourceNode {
  readonly kind: 'source'
  readonly name: string
  readonly topics: readonly string[]
  readonly pattern?: RegExp | undefined
  readonly repartition?: Repartition | undefined
  readonly keyDeserializer?: Deserializer<any> | undefined
  readonly valueDeserializer?: Deserializer<any> | undefined
  readonly timestampExtractor?: TimestampExtractor | undefined
  readonly maxFutureMs?: number | undefined
  readonly offsetReset?: OffsetReset | undefined
  readonly dropNulls?: DropNulls | undefined
  readonly isTable?: boolean | undefined
  readonly copartitioned?: boolean | undefined
}

/** Tells the check of key partitions how the DSL's keys relate to those that a source node emits. */
export interface SourceKeyAccess {
  /** Creates a function that converts the source's key to the key that `serializer` gets for the same record. */
  createConverter(serializer: Serializer<unknown>): (sourceKey: unknown) => unknown
  /** Whether the source's declared partitioner writes `sourceKey` to several partitions. */
  readonly isReplicated: (sourceKey: unknown, partitionCount: number) => boolean
}

/** A processor as it was added. */
export interface ProcessorNode {
  readonly kind: 'processor'
  readonly name: string
  readonly parents: readonly string[]
  readonly supplier: ProcessorSupplier<any, any, any, any>
  /** The stores' names, in the order of connection. */
  readonly stores: Set<string>
  readonly writtenStores?: readonly string[] | undefined
}

/** A sink as it was added. */
export interface SinkNode {
  readonly kind: 'sink'
  readonly name: string
  readonly parents: readonly string[]
  readonly target: string | TopicNameExtractor | Repartition
  readonly keySerializer?: Serializer<any> | undefined
  readonly valueSerializer?: Serializer<any> | undefined
  readonly partitioner?: StreamPartitioner | undefined
}

/** Any node. */
export type GraphNode = SourceNode | ProcessorNode | SinkNode

/** The topic and nodes that populate a global or read-only store. */
export interface BackingSource {
  readonly global: boolean
  readonly topic: string
  readonly source: SourceNode
  readonly processor: ProcessorNode
}

/** A store as it was added. */
export interface GraphStore {
  readonly builder: StoreBuilder
  readonly backingSource?: BackingSource | undefined
}

/** A node's parents, in the order given. */
export function getParents(node: GraphNode): readonly string[] {
  return node.kind === 'source' ? [] : node.parents
}

/** The repartition that a node writes or reads, if any. */
export function getRepartition(node: GraphNode): Repartition | undefined {
  if (node.kind === 'source') return node.repartition
  return node.kind === 'sink' && typeof node.target === 'object' ? node.target : undefined
}
