import { types } from 'node:util'
import { createTopologyError, isObject, quoteName, topologyValidator } from '#common'
import type { ProcessorWrapper } from '../../api/processor.ts'
import { describeGraph } from '../describe/describe.ts'
import type { TopologyDescription } from '../describe/description-types.ts'
import {
  checkCallback,
  checkDropNulls,
  checkDuration,
  checkFlag,
  checkList,
  checkNodeName,
  checkOffsetReset,
  checkOptions,
  checkPartitionCount,
  checkSerde,
  checkStoreBuilder,
  checkTopicPart,
} from '../graph/arguments.ts'
import { Graph } from '../graph/graph.ts'
import type { ProcessorNode, SourceKeyAccess, SourceNode } from '../graph/nodes.ts'
import { getWrittenStores, prepareSupplier } from '../graph/suppliers.ts'

/** The key of a topology's graph. It is registered, so that a second copy of this module finds the graph too. */
export const GRAPH: unique symbol = Symbol.for('millrace.topology.graph')

const SOURCE_OPTION_NAMES = ['keyDeserializer', 'valueDeserializer', 'timestampExtractor', 'maxFutureMs']
const OPTION_NAMES = {
  addSource: ['name', 'topics', ...SOURCE_OPTION_NAMES, 'offsetReset', 'dropNulls', 'isTable', 'copartitioned'],
  addProcessor: ['name', 'supplier', 'parents', 'stores'],
  addSink: ['name', 'topic', 'parents', 'keySerializer', 'valueSerializer', 'partitioner'],
  addRepartition: [
    'name',
    'parents',
    'keySerde',
    'valueSerde',
    'partitionCount',
    'partitioner',
    'topicName',
    'copartitioned',
    'isTable',
  ],
  addGlobalStore: ['store', 'topic', 'sourceName', 'processorName', 'supplier', ...SOURCE_OPTION_NAMES],
  addReadOnlyStateStore: ['store', 'topic', 'sourceName', 'processorName', 'supplier', ...SOURCE_OPTION_NAMES],
}

type Options = Record<string, any>

/** The implementation of `Topology`. It validates each call's arguments at run time, and adds nodes to the graph. */
export class TopologyBuilder {
  readonly [GRAPH] = new Graph()
  readonly #wrapper: ProcessorWrapper | undefined

  constructor(config: unknown = {}) {
    const { processorWrapper } = checkOptions('new Topology', config, ['processorWrapper'])
    this.#wrapper = checkCallback('processorWrapper', processorWrapper)
  }

  addSource(nameOrOptions: unknown, ...rest: unknown[]): this {
    const options = isObject(nameOrOptions)
      ? parseOptions('addSource', nameOrOptions, rest)
      : { name: nameOrOptions, topics: rest.length === 1 && types.isRegExp(rest[0]) ? rest[0] : rest }
    const name = checkNodeName("A source's name", options.name)
    const labelSuffix = `of source ${quoteName(name)}`
    const pattern = types.isRegExp(options.topics) ? options.topics : undefined
    const topics = pattern
      ? []
      : checkList(`The topics ${labelSuffix}`, options.topics, (topic) =>
          checkTopicPart(`A topic ${labelSuffix}`, topic),
        )
    if (!pattern && topics.length === 0)
      throw createTopologyError(`Source ${quoteName(name)} needs at least one topic.`)
    this[GRAPH].addSource({
      ...createSourceNode(name, topics, options),
      pattern,
      offsetReset: checkOffsetReset(`offsetReset ${labelSuffix}`, options.offsetReset),
      dropNulls: checkDropNulls(`dropNulls ${labelSuffix}`, options.dropNulls),
      isTable: checkFlag(`isTable ${labelSuffix}`, options.isTable),
      copartitioned: checkFlag(`copartitioned ${labelSuffix}`, options.copartitioned),
    })
    return this
  }

  addProcessor(nameOrOptions: unknown, ...rest: unknown[]): this {
    const options = isObject(nameOrOptions)
      ? parseOptions('addProcessor', nameOrOptions, rest)
      : { name: nameOrOptions, supplier: rest[0], parents: rest.slice(1) }
    const name = checkNodeName("A processor's name", options.name)
    const labelSuffix = `of processor ${quoteName(name)}`
    const parents = this.#resolveParents(name, options.parents)
    const listedStores = checkList(
      `The stores ${labelSuffix}`,
      options.stores === undefined ? [] : options.stores,
      (store) => checkStoreBuilder(`Each store ${labelSuffix}`, store),
    )
    const { supplier, stores } = prepareSupplier(name, options.supplier, this.#wrapper)
    const node = { name, parents, supplier, writtenStores: getWrittenStores(options.supplier) }
    this[GRAPH].addProcessor({ kind: 'processor', ...node, stores: new Set() }, [...stores, ...listedStores])
    return this
  }

  addSink(nameOrOptions: unknown, ...rest: unknown[]): this {
    const options = isObject(nameOrOptions)
      ? parseOptions('addSink', nameOrOptions, rest)
      : { name: nameOrOptions, topic: rest[0], parents: rest.slice(1) }
    const name = checkNodeName("A sink's name", options.name)
    const labelSuffix = `of sink ${quoteName(name)}`
    this[GRAPH].addSink({
      kind: 'sink',
      name,
      target:
        typeof options.topic === 'function' ? options.topic : checkTopicPart(`The topic ${labelSuffix}`, options.topic),
      parents: this.#resolveParents(name, options.parents),
      keySerializer: checkSerde(`keySerializer ${labelSuffix}`, options.keySerializer, 'serialize'),
      valueSerializer: checkSerde(`valueSerializer ${labelSuffix}`, options.valueSerializer, 'serialize'),
      partitioner: checkCallback(`partitioner ${labelSuffix}`, options.partitioner),
    })
    return this
  }

  addRepartition(nameOrOptions: unknown, ...rest: unknown[]): this {
    const options = parseOptions('addRepartition', nameOrOptions, rest)
    const name = checkTopicPart("A repartition's name", options.name)
    const labelSuffix = `of repartition ${quoteName(name)}`
    const key = checkSerde(`keySerde ${labelSuffix}`, options.keySerde, 'serialize', 'deserialize')
    const value = checkSerde(`valueSerde ${labelSuffix}`, options.valueSerde, 'serialize', 'deserialize')
    const partitionCount = checkPartitionCount(`partitionCount ${labelSuffix}`, options.partitionCount)
    const { topicName = `${name}-repartition` } = options
    const topic = checkTopicPart(`The topic ${labelSuffix}`, topicName)
    const repartition = { name, sourceName: `${name}-repartition-source`, topic, partitionCount }
    this[GRAPH].addRepartition(
      {
        kind: 'sink',
        name,
        target: repartition,
        parents: this.#resolveParents(name, options.parents),
        keySerializer: key,
        valueSerializer: value,
        partitioner: checkCallback(`partitioner ${labelSuffix}`, options.partitioner),
      },
      {
        kind: 'source',
        name: repartition.sourceName,
        topics: [],
        repartition,
        copartitioned: checkFlag(`copartitioned ${labelSuffix}`, options.copartitioned),
        keyDeserializer: key,
        valueDeserializer: value,
        offsetReset: 'earliest',
        isTable: checkFlag(`isTable ${labelSuffix}`, options.isTable),
      },
    )
    return this
  }

  requireCopartitioned(...names: unknown[]): this {
    this[GRAPH].requireCopartitioned(names.map((name) => checkNodeName('Each name to co-partition', name)))
    return this
  }

  addStateStore(store: unknown, ...processors: unknown[]): this {
    const builder = checkStoreBuilder('The store of addStateStore', store)
    const names = processors.map((name) => checkNodeName(`Each processor of store ${quoteName(builder.name)}`, name))
    this[GRAPH].addStore(builder, names)
    return this
  }

  addGlobalStore(nameOrOptions: unknown, ...rest: unknown[]): this {
    return this.#addSourceBackedStore(parseOptions('addGlobalStore', nameOrOptions, rest), true)
  }

  addReadOnlyStateStore(nameOrOptions: unknown, ...rest: unknown[]): this {
    return this.#addSourceBackedStore(parseOptions('addReadOnlyStateStore', nameOrOptions, rest), false)
  }

  connectProcessorAndStateStores(processor: unknown, ...stores: unknown[]): this {
    const name = checkNodeName('The processor to connect', processor)
    const label = `Each store to connect to ${quoteName(name)}, unless given by name,`
    const checked = stores.map((store) => (typeof store === 'string' ? store : checkStoreBuilder(label, store)))
    this[GRAPH].connect(name, checked)
    return this
  }

  describe(options: unknown = {}): TopologyDescription {
    const optionNames = ['applicationId', 'serdes', 'numStandbyReplicas', 'assignmentUnit']
    const { applicationId, serdes, numStandbyReplicas, assignmentUnit } = checkOptions('describe', options, optionNames)
    if (applicationId !== undefined) checkTopicPart('The applicationId', applicationId)
    if (serdes !== undefined && typeof serdes?.forTopic !== 'function') {
      throw topologyValidator.createValueError('serdes', 'a SerdeRegistry', serdes)
    }
    return describeGraph(this[GRAPH], { applicationId, serdes, numStandbyReplicas, assignmentUnit })
  }

  #resolveParents(child: string, parents: unknown): string[] {
    const labelSuffix = `of ${quoteName(child)}`
    const names = checkList(`The parents ${labelSuffix}`, parents, (parent) =>
      checkNodeName(`Each parent ${labelSuffix}`, parent),
    )
    return this[GRAPH].resolveParents(child, names)
  }

  #addSourceBackedStore(options: Options, global: boolean): this {
    const store = checkStoreBuilder(`A ${global ? 'global' : 'read-only'} store`, options.store)
    const labelSuffix = `of store ${quoteName(store.name)}`
    const topic = checkTopicPart(`The topic ${labelSuffix}`, options.topic)
    const source: SourceNode = {
      ...createSourceNode(checkNodeName(`sourceName ${labelSuffix}`, options.sourceName), [topic], options),
      offsetReset: 'earliest',
      dropNulls: 'keys',
      isTable: true,
    }
    const name = checkNodeName(`processorName ${labelSuffix}`, options.processorName)
    const { supplier, stores } = prepareSupplier(name, options.supplier, this.#wrapper)
    const extraStore = stores.find((provided) => provided !== store)
    if (extraStore) {
      throw createTopologyError(
        `The supplier ${labelSuffix} also provides the store ${quoteName(extraStore.name)}. It can provide only the store that it fills.`,
      )
    }
    const processor: ProcessorNode = { kind: 'processor', name, parents: [source.name], supplier, stores: new Set() }
    this[GRAPH].addSourceBackedStore(store, { global, topic, source, processor })
    return this
  }
}

/** Describes the keys of the source node `sourceName` of `topology`. */
export function setSourceKeyAccess(topology: object, sourceName: string, keyAccess: SourceKeyAccess): void {
  const graph = (topology as TopologyBuilder)[GRAPH]
  graph.keyAccessBySource.set(sourceName, keyAccess)
}

function parseOptions(call: keyof typeof OPTION_NAMES, nameOrOptions: unknown, rest: readonly unknown[]): Options {
  const options = checkOptions(call, nameOrOptions, OPTION_NAMES[call])
  if (rest.length > 0) {
    throw createTopologyError(`${call} takes nothing after its options, which are ${OPTION_NAMES[call].join(', ')}.`)
  }
  return options
}

function createSourceNode(name: string, topics: readonly string[], options: Options): SourceNode {
  const labelSuffix = `of source ${quoteName(name)}`
  return {
    kind: 'source',
    name,
    topics,
    keyDeserializer: checkSerde(`keyDeserializer ${labelSuffix}`, options.keyDeserializer, 'deserialize'),
    valueDeserializer: checkSerde(`valueDeserializer ${labelSuffix}`, options.valueDeserializer, 'deserialize'),
    timestampExtractor: checkCallback(`timestampExtractor ${labelSuffix}`, options.timestampExtractor),
    maxFutureMs: checkDuration(`maxFutureMs ${labelSuffix}`, options.maxFutureMs),
  }
}
