/** The parts of an application that change only with its source code. */
export interface ApplicationView {
  readonly applicationId: string
  /** The command that serves the page. It selects the screens. */
  readonly command: 'ui' | 'dev'
  readonly graph: Graph
  readonly stores: readonly StoreView[]
  readonly deadLetterTopic: string | undefined
}

/** The topology as a directed graph. */
export interface Graph {
  readonly groups: readonly { readonly id: number; readonly title: string }[]
  readonly vertices: readonly Vertex[]
  readonly edges: readonly Edge[]
}

/** A node, store or topic of the topology. */
export interface Vertex {
  /** `node:`, `store:` or `topic:`, and the name. */
  readonly id: string
  readonly kind: 'source' | 'processor' | 'sink' | 'store' | 'topic'
  readonly name: string
  /** For a repartition topic, the name without the application id and the suffix. */
  readonly shortName?: string | undefined
  /** The kind in more detail, such as `window store` or `repartition topic`. */
  readonly caption: string
  /** The id of its sub-topology. A topic has none. */
  readonly group?: number | undefined
  /** True for a topic pattern or extractor, whose `name` is no topic's name. */
  readonly isDynamic?: boolean | undefined
}

/** A flow of records, or with `isStoreAccess` a processor's connection to a store. */
export interface Edge {
  readonly from: string
  readonly to: string
  readonly isStoreAccess: boolean
}

/** A store's definition. */
export interface StoreView {
  readonly name: string
  readonly caption: string
  readonly subtopology: number
  /** The topic that it is restored from. Undefined if logging is disabled. */
  readonly topic: string | undefined
}
