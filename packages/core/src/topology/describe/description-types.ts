import type { DropNulls, OffsetReset, SerdeDescription, SerdeResolver } from '#common'
import type { StoreDescription } from '../../spi/store.ts'

/** The application settings that `describe` accepts. A `StreamsConfig` has all of them. */
export interface DescribeOptions {
  /** Without it, the names of internal topics start with `<applicationId>`. */
  readonly applicationId?: string | undefined
  /** Supplies the serdes that nodes and stores were not given themselves. */
  readonly serdes?: SerdeResolver | undefined
  /** Pass this and `assignmentUnit` as in the config. They decide how tasks are assigned, and through which topics. */
  readonly numStandbyReplicas?: number | undefined
  readonly assignmentUnit?: 'partition' | 'task' | undefined
}

/** The topics that an application with `numStandbyReplicas` creates, unless they exist. Each has one partition. */
export interface PlacementDescription {
  readonly statusTopic: string
  readonly statusTopicConfig: Readonly<Record<string, string>>
  /**
   * A slot topic's name is this prefix and a number from 0. The highest existing number sets the slot count.
   */
  readonly seatTopicPrefix: string
  /** The maximum number of slot topics that the application creates automatically. */
  readonly maxSeats: number
}

/** A topology as plain data, which `JSON.stringify` serializes completely. Lists are in insertion order. */
export interface TopologyDescription {
  /** Incremented on each incompatible change of the JSON format. New fields may be added without changing it. */
  readonly formatVersion: 1
  readonly applicationId?: string
  /**
   * A hash of how the sub-topologies group sources and stores. It decides which versions of an application can run
   * together.
   */
  readonly fingerprint: string
  readonly subtopologies: readonly SubtopologyDescription[]
  readonly globalStores: readonly GlobalStoreDescription[]
  /** The stores that are created: those connected to a processor. */
  readonly stores: readonly TopologyStoreDescription[]
  /** The topics that the application creates, unless they exist. */
  readonly internalTopics: readonly InternalTopicDescription[]
  /** Absent unless `numStandbyReplicas` is set. */
  readonly placement?: PlacementDescription
  /** Absent unless it is `task`, and in effect. */
  readonly assignmentUnit?: 'task'
  /** Groups of topics, by full name, whose partition counts must be equal. */
  readonly copartitionGroups: readonly (readonly string[])[]
  /** The text that Java's `describe()` prints. */
  toString(): string
}

/** The nodes that run together in each of a set of tasks. */
export interface SubtopologyDescription {
  readonly id: number
  readonly nodes: readonly NodeDescription[]
}

/** The two nodes that fill a global store. */
export interface GlobalStoreDescription {
  readonly id: number
  readonly source: SourceDescription
  readonly processor: ProcessorDescription
}

/** Any node. */
export type NodeDescription = SourceDescription | ProcessorDescription | SinkDescription

/** The serdes that a node uses for one topic. One that it lacks is absent. */
export interface TopicSerdesDescription {
  /** Absent for a pattern and for an extractor. */
  readonly topic?: string
  readonly key?: SerdeDescription
  readonly value?: SerdeDescription
}

/** A source, which has either `topics` or `pattern`. */
export interface SourceDescription {
  readonly kind: 'source'
  readonly name: string
  /** As in Java, a repartition topic is named without the application id. */
  readonly topics?: readonly string[]
  readonly pattern?: string
  /** Whether it reads a repartition topic. */
  readonly internal: boolean
  readonly offsetReset?: OffsetReset
  readonly dropNulls?: DropNulls
  readonly serdes: readonly TopicSerdesDescription[]
  readonly successors: readonly string[]
}

/** A processor. */
export interface ProcessorDescription {
  readonly kind: 'processor'
  readonly name: string
  readonly stores: readonly string[]
  readonly predecessors: readonly string[]
  readonly successors: readonly string[]
}

/** A sink, which has either `topic` or `extractor`. */
export interface SinkDescription {
  readonly kind: 'sink'
  readonly name: string
  /** As in Java, a repartition topic is named without the application id. */
  readonly topic?: string
  /** The result of the function's own `toString`, or else its name. */
  readonly extractor?: string
  /** Whether it writes a repartition topic. */
  readonly internal: boolean
  readonly serdes: readonly TopicSerdesDescription[]
  readonly predecessors: readonly string[]
}

/** A store, with its role and sub-topology. */
export interface TopologyStoreDescription extends StoreDescription {
  readonly role: 'task' | 'readOnly' | 'global'
  readonly subtopology: number
  /** The full name of the topic that it is restored from; absent if logging is off. */
  readonly topic?: string
}

/** A topic that the application creates. */
export interface InternalTopicDescription {
  readonly name: string
  readonly kind: 'changelog' | 'repartition' | 'lead'
  /** The sub-topology that owns or writes the topic. By default the topic has one partition per task of it. */
  readonly subtopology: number
  /** The explicit partition count of a repartition topic. Co-partitioning with other topics also overrides the default. */
  readonly partitionCount?: number
  /** Its settings, before the application's `topicConfig`. */
  readonly config: Readonly<Record<string, string>>
}
