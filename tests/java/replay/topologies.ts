import assert from 'node:assert/strict'
import { type ProcessorSupplier, type StoreBuilder, Topology, TopologyError } from 'millrace'
import { Stores } from 'millrace/stores'

interface Call {
  call: string
  name: string
  parents: string[]
  topics: string[]
  pattern?: string
  topic: string
  topicPrefix?: string
  provides?: string[]
  sameInstance?: boolean
  store: string
  stores: string[]
  processors: string[]
  source: string
}

interface TopologyCase {
  calls: Call[]
  describe?: string
  error?: { at: number | 'describe' }
}

/** Builds the recorded topology, and compares its text, or the call that throws, with Java's. */
export function replayCase(recorded: TopologyCase): void {
  const topology: Topology = new Topology()
  const builders = new Map<string, StoreBuilder>()
  for (const [index, call] of recorded.calls.entries()) {
    const earlierCalls = recorded.calls.slice(0, index)
    if (index === recorded.error?.at || hasChildlessParent(call, earlierCalls) || providesToSourceBackedStore(call)) {
      assert.throws(() => applyCall(topology, call, builders), TopologyError, `call ${index} should throw`)
      return
    }
    applyCall(topology, call, builders)
  }
  assert.equal(topology.describe().toString(), recorded.describe)
}

// Rule `childless-nodes`.
function hasChildlessParent(call: Call, earlierCalls: Call[]): boolean {
  const childless = earlierCalls.flatMap((earlier) => {
    if (earlier.call === 'addGlobalStore') return [earlier.source, earlier.name]
    return earlier.topicPrefix === undefined ? [] : [earlier.name]
  })
  return call.parents?.some((parent) => childless.includes(parent)) ?? false
}

// Rule `fed-store-provides`.
function providesToSourceBackedStore(call: Call): boolean {
  const isSourceBacked = call.call === 'addGlobalStore' || call.call === 'addReadOnlyStateStore'
  return isSourceBacked && (call.provides ?? []).some((store) => store !== call.store)
}

function applyCall(topology: Topology, call: Call, builders: Map<string, StoreBuilder>): Topology {
  // "s" and "s#2" are two builders of a store named "s".
  const builder = (reference: string): StoreBuilder => {
    if (!builders.has(reference)) builders.set(reference, createStore(reference.split('#')[0]!))
    return builders.get(reference)!
  }
  const shared = { process(): void {} }
  const supplier: ProcessorSupplier = () => (call.sameInstance ? shared : { ...shared })
  supplier.stores = () => (call.provides ?? []).map(builder)

  const { name, parents, topic } = call
  switch (call.call) {
    case 'addSource':
      return topology.addSource({ name, topics: call.pattern === undefined ? call.topics : new RegExp(call.pattern) })
    case 'addProcessor':
      return topology.addProcessor(name, supplier, ...parents)
    case 'addSink':
      return topology.addSink({ name, parents, topic: call.topicPrefix === undefined ? topic : ByKey })
    case 'addStateStore':
      return topology.addStateStore(builder(call.store), ...call.processors)
    case 'addGlobalStore':
    case 'addReadOnlyStateStore':
      return topology[call.call]({
        store: builder(call.store),
        topic,
        sourceName: call.source,
        processorName: name,
        supplier,
      })
    case 'connectProcessorAndStateStores':
      return topology.connectProcessorAndStateStores(name, ...call.stores)
    default:
      throw new Error(`Unknown call ${call.call}`)
  }
}

// Rule `legal-names`: Stores rejects the non-ASCII names in these cases, so the name is overridden on the builder.
function createStore(name: string): StoreBuilder {
  const builder = Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore('unnamed'))
  return {
    name,
    describe: (serdes) => ({ ...builder.describe(serdes), name }),
    open: (context) => builder.open(context),
    queryView: () => undefined,
  }
}

// Only its name is used: no record runs through these topologies.
function ByKey({ key }: { key: unknown }): string {
  return String(key)
}
