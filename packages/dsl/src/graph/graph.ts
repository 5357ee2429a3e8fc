import { createTopologyError, type Serde, type StreamPartitioner, type TopologyError, topologyValidator } from '#common'
import { type ProcessorSupplier, type StoreBuilder, Topology, type TopologyConfig } from '#core'
import { Partitioners } from './partitioners.ts'

// Leaves enough of Kafka's 249 characters for an application id and the longest suffix.
const MAX_NAME_LENGTH = 160
const LEGAL_NAME = /^(?!\.\.?$)[a-zA-Z0-9._-]+$/

/** A topology node before `build`. It is renamable only if no store or topic name derives from its name. */
export interface Node {
  name: string
  readonly renamable: boolean
  readonly readsPattern?: boolean
}

/** A processor to add. */
export interface ProcessorSpec {
  readonly node: Node
  readonly parents: readonly Node[]
  readonly supplier: ProcessorSupplier<any, any, any, any>
  readonly stores?: readonly (StoreBuilder | string)[]
}

/** An internal topic to add. */
export interface RepartitionSpec {
  readonly name: string
  readonly parents: readonly Node[]
  readonly keySerde: Serde<any>
  readonly valueSerde: Serde<any>
  readonly partitionCount?: number | undefined
  readonly partitioner?: StreamPartitioner | undefined
  /** Without the application id. Default `<name>-repartition`. */
  readonly topicName?: string
}

/**
 * The declared operators. They are added to a `Topology` only in `build`, because a later operator can change an
 * earlier one: a join with a headers merger makes its tables store headers.
 */
export class Graph {
  readonly partitioners: Partitioners = new Partitioners()
  private readonly steps: ((topology: Topology) => void)[] = []
  private readonly owners = new Map<string, string>()
  /** The parents of each repartition and of each processor without a store. */
  private readonly statelessParents = new Map<Node, readonly Node[]>()
  private readonly tableInputs = new Set<Node>()
  private firstError: TopologyError | undefined
  private nodeCount = 0
  private isBuilt = false

  /** Records a validation error. `build` throws the first one. */
  recordError(error: TopologyError): void {
    this.firstError ??= error
  }

  /** Reserves a name that the user gave to an operator, or that is derived from one. */
  reserveName(name: string, operator: string): void {
    if (typeof name !== 'string' || name.length > MAX_NAME_LENGTH || !LEGAL_NAME.test(name)) {
      const expected = `1 to ${MAX_NAME_LENGTH} ASCII letters, digits, '.', '_' or '-', since it becomes part of a topic's name`
      this.recordError(topologyValidator.createValueError(`The name of ${operator}`, expected, name))
    } else if (this.owners.has(name)) {
      const owner = this.owners.get(name)
      this.recordError(
        createTopologyError(`The name "${name}" of ${operator} is already used by ${owner}. Choose another.`),
      )
    } else {
      this.owners.set(name, operator)
    }
  }

  /** Creates the node of a stateful operator. The unprefixed `name` is reserved for an upstream repartition. */
  createNamedNode(name: string, operator: string): Node {
    this.reserveName(name, operator)
    return { name: `${operator}:${String(name)}`, renamable: false }
  }

  /** A node whose number appears in descriptions and metrics, and never in the name of a store or topic. */
  createNumberedNode(operator: string): Node {
    return { name: `${operator}#${this.nodeCount++}`, renamable: true }
  }

  add(step: (topology: Topology) => void): void {
    if (this.isBuilt)
      throw createTopologyError('This StreamsBuilder has been built. Add every operator before build().')
    this.steps.push(step)
  }

  addProcessor({ node, parents, supplier, stores = [] }: ProcessorSpec): Node {
    if (stores.length === 0) this.statelessParents.set(node, parents)
    this.add((topology) => {
      const builders = stores.filter((store) => typeof store !== 'string')
      const names = stores.filter((store) => typeof store === 'string')
      topology.addProcessor({ name: node.name, supplier, parents: getNodeNames(parents), stores: builders })
      if (names.length > 0) topology.connectProcessorAndStateStores(node.name, ...new Set(names))
    })
    return node
  }

  /** Marks `node`, and its ancestors up to the nearest stores, as the input of a table. */
  markTableInput(node: Node): void {
    if (this.tableInputs.has(node)) return
    this.tableInputs.add(node)
    for (const parent of this.statelessParents.get(node) ?? []) this.markTableInput(parent)
  }

  isTableInput(node: Node): boolean {
    return this.tableInputs.has(node)
  }

  addStore(createBuilder: () => StoreBuilder): void {
    this.add((topology) => topology.addStateStore(createBuilder()))
  }

  /** Adds a store before all other steps, so that operators declared earlier can refer to it. */
  addSharedStore(builder: StoreBuilder): void {
    this.addStore(() => builder)
    this.steps.unshift(this.steps.pop()!)
  }

  addRepartition(spec: RepartitionSpec): Node {
    const node = { name: spec.name, renamable: false }
    this.statelessParents.set(node, spec.parents)
    this.add((topology) => {
      const partitioner =
        spec.partitioner ??
        this.partitioners.getInheritedPartitioner(node, getRepartitionTopicName(spec), spec.keySerde)
      topology.addRepartition({ ...spec, partitioner, parents: getNodeNames(spec.parents) })
    })
    return node
  }

  /** Requires equal partition counts of these sources and repartitions, and returns each of them once. */
  copartition(...origins: (readonly Node[])[]): Node[] {
    const nodes = [...new Set(origins.flat())]
    // A pattern source cannot be checked, and needs no check if it is the only origin.
    if (nodes.length === 1 && nodes[0]!.readsPattern) return nodes
    this.add((topology) => topology.requireCopartitioned(...getNodeNames(nodes)))
    return nodes
  }

  /** Like `copartition`, for topics that are joined or grouped by key and must therefore also share a partitioner. */
  copartitionByKey(...origins: (readonly Node[])[]): Node[] {
    const nodes = this.copartition(...origins)
    this.partitioners.mergeGroups(nodes)
    return nodes
  }

  build(config: TopologyConfig | undefined): Topology {
    if (this.firstError) throw this.firstError
    this.isBuilt = true
    const topology: Topology = new Topology(config)
    for (const step of this.steps) step(topology)
    return topology
  }
}

/** A repartition's topic, without the application id. */
export function getRepartitionTopicName({ name, topicName }: Pick<RepartitionSpec, 'name' | 'topicName'>): string {
  return topicName ?? `${name}-repartition`
}

function getNodeNames(nodes: readonly Node[]): string[] {
  return nodes.map((node) => node.name)
}
