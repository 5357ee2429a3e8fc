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
import type { StoreBuilder, StoreDescription } from '../../spi/store.ts'
import type { JoinedRepartition, StoreInputs } from './store-inputs.ts'

/** A topology bound to an application: full topic names, resolved serdes, and sub-topologies. Immutable. */
export interface TopologyPlan {
  readonly subtopologies: readonly SubtopologyPlan[]
  readonly globalStores: readonly GlobalStorePlan[]
  readonly repartitions: readonly RepartitionPlan[]
  /** Each group holds topics, by full name, whose partition counts must be equal. Groups do not overlap. */
  readonly copartitionGroups: readonly (readonly string[])[]
  /** A hash in hex. It is equal for two topologies whose sub-topologies group sources and stores alike, however they are numbered. */
  readonly fingerprint: string
}

/** What each task of one sub-topology runs. */
export interface SubtopologyPlan {
  readonly id: number
  /** The nodes in the order of addition, so parents come before their children. */
  readonly nodes: readonly NodePlan[]
  readonly sources: readonly SourcePlan[]
  readonly storeInputs: readonly StoreInputs[]
  /** The stores in the order of their first connected processor. */
  readonly stores: readonly StorePlan[]
  readonly tableWaits: readonly TableWait[]
  /** The topic whose partitions represent the tasks. It is `internal` unless it is the only, fixed source topic. */
  readonly assignmentTopic: { readonly topic: string; readonly internal: boolean }
}

/** The records of the source node `source` read a store that the records of the source node `table` write. */
export interface TableWait {
  readonly source: string
  readonly table: string
  /** Whether `table` waits for `source` too. Then neither is read ahead of the other. */
  readonly isMutual: boolean
}

/** Any node. */
export type NodePlan = SourcePlan | ProcessorPlan | SinkPlan

/** A source node. */
export interface SourcePlan {
  readonly kind: 'source'
  readonly name: string
  /** The children in the order of addition. */
  readonly children: readonly string[]
  /** A pattern is anchored, so that `test` matches whole names, and keeps no state between calls. */
  readonly topics: readonly string[] | RegExp
  /** Whether it reads a repartition topic. Such a source takes the records' own timestamps and resets to earliest. */
  readonly internal: boolean
  readonly timestampExtractor: TimestampExtractor | undefined
  readonly maxFutureMs?: number | undefined
  readonly offsetReset: OffsetReset | undefined
  readonly dropNulls: DropNulls | undefined
  readonly joinedRepartitions?: readonly JoinedRepartition[]
  /** Whether it feeds a table or a read-only store, which a reset must read from the start. */
  readonly isTable?: boolean | undefined
  /** Throws `MISSING_SERDE`, which after planning can happen only for a topic that a pattern matched. */
  getDeserializers(topic: string): { readonly key: Deserializer<any>; readonly value: Deserializer<any> }
}

/** A processor node. */
export interface ProcessorPlan {
  readonly kind: 'processor'
  readonly name: string
  readonly children: readonly string[]
  /** The supplier, already wrapped by the topology's processor wrapper. */
  readonly supplier: ProcessorSupplier<any, any, any, any>
  /** The names of the connected stores. */
  readonly stores: readonly string[]
  /** The shared stores that it writes. If undefined, it may write all of them. */
  readonly writtenStores?: readonly string[] | undefined
}

/** A sink node. */
export interface SinkPlan {
  readonly kind: 'sink'
  readonly name: string
  readonly topic: string | TopicNameExtractor
  /** Whether it writes a repartition topic. */
  readonly internal: boolean
  readonly partitioner: StreamPartitioner | undefined
  /** Throws `MISSING_SERDE`, which after planning can happen only for a topic that an extractor chose. */
  getSerializers(topic: string): { readonly key: Serializer<any>; readonly value: Serializer<any> }
}

/** A store that has one partition per task. */
export interface StorePlan {
  readonly name: string
  readonly builder: StoreBuilder
  readonly description: StoreDescription
  /** `changelog`: logged to `topic`. `source`: a read-only store, populated from `topic`. `none`: logging is off. */
  readonly backing: 'changelog' | 'source' | 'none'
  /** The topic that the store is restored from. With `none`, the name that a changelog would have. */
  readonly topic: string
  /** The one processor that may write to a read-only store. Its source drops null keys and resets to earliest. */
  readonly writer: string | undefined
}

/** A store that is fully replicated to every instance. */
export interface GlobalStorePlan {
  /** Its id in the numbering of the sub-topologies. */
  readonly id: number
  readonly topic: string
  /** Its backing is `source`. */
  readonly store: StorePlan
  /** The source drops null keys. */
  readonly source: SourcePlan
  readonly processor: ProcessorPlan
}

/** An internal topic between two sub-topologies. */
export interface RepartitionPlan {
  readonly topic: string
  readonly partitionCount: number | undefined
  /** The ids of the sub-topologies that write to it. */
  readonly writers: readonly number[]
  /** The source that reads it. */
  readonly source: SourcePlan
  /** The sources whose records can reach its sink. */
  readonly writerSources: readonly SourcePlan[]
}

/** Whether the sub-topology has a sink of a repartition topic. */
export function writesRepartition({ nodes }: SubtopologyPlan): boolean {
  return nodes.some((node) => node.kind === 'sink' && node.internal)
}

/** Returns `sources`, and every source whose records can reach one of them through repartition topics. */
export function findUpstreamSources({ repartitions }: TopologyPlan, sources: readonly SourcePlan[]): Set<SourcePlan> {
  const upstream = new Set(sources)
  for (const source of upstream)
    for (const writer of repartitions.find((entry) => entry.source === source)?.writerSources ?? [])
      upstream.add(writer)
  return upstream
}
