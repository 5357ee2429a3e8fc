import {
  declareKeyLayout,
  declareValueRelocator,
  markKeyPartitioner,
  markTableLookup,
  markTableStore,
} from '#core/internal'
import { Serdes } from '#serdes'
import type { ForeignKeyJoinOptions, TableJoinOptions } from '../api/options.ts'
import {
  createEnvelopeRelocator,
  createEnvelopeSerde,
  createSubscriptionKeySerde,
  createSubscriptionLayout,
  type Envelope,
} from '../formats/subscriptions.ts'
import { checkFunctions, checkOptions, checkSerdes } from '../graph/arguments.ts'
import {
  checkSameGraph,
  type Flow,
  requestExpiryEvents,
  requireRows,
  type TableFlow,
  TableRequirements,
} from '../graph/flows.ts'
import type { Node } from '../graph/graph.ts'
import { createPlainStore, createRowStore, createStoredRows, STORE_OPTIONS } from '../graph/stores.ts'
import { passThroughOperator } from '../operators/stateless.ts'
import {
  createKeyJoinOperator,
  createNotifyOperator,
  createNullForeignKeyOperator,
  createRegisterOperator,
  createResolveOperator,
  createSubscribeOperator,
  type ForeignKeyJoin,
  type TableJoin,
} from '../operators/table-joins.ts'
import type { JoinKind } from './stream-joins.ts'
import { appendOperator, repartitionFlow } from './streams.ts'

const TABLE_JOIN_OPTIONS = { ...STORE_OPTIONS, name: 'any', valueSerde: 'any', headersMerger: 'function' } as const

/** Adds the store of a join's result. */
function prepareJoin(
  kind: JoinKind,
  left: TableFlow,
  right: TableFlow,
  joiner: TableJoin['joiner'],
  options: TableJoinOptions<any>,
  store: string,
): TableJoin {
  const { valueSerde, headersMerger } = options
  checkSameGraph(kind, left, right)
  checkFunctions(kind, { joiner })
  checkSerdes(kind, { valueSerde })
  if (headersMerger) {
    left.needs.headers = true
    right.needs.headers = true
  }
  // The other side's update, or a foreign-key response, may arrive after a window has closed.
  left.needs.closedWindows = true
  right.needs.closedWindows = true
  const needs = new TableRequirements()
  left.graph.addStore(() =>
    markTableStore(createRowStore({ name: store, keySerde: left.keySerde, valueSerde, options }, needs.headers)),
  )
  const unmatchedFlags = { keepsLeft: kind !== 'join', keepsRight: kind === 'outerJoin' }
  return {
    store,
    needs,
    left: requireRows(left, kind),
    right: requireRows(right, kind),
    joiner,
    headersMerger,
    ...unmatchedFlags,
  }
}

/** Adds a node that merges the updates of `writers`, and returns the join's result table. */
function addResultTable(join: TableJoin, left: TableFlow, node: Node, writers: readonly Flow[]): TableFlow {
  const { graph, keySerde } = left
  graph.addProcessor({ node, parents: writers.map((writer) => writer.node), supplier: passThroughOperator })
  const origins = graph.copartitionByKey(...writers.map((writer) => writer.origins))
  return { graph, node, origins, keySerde, needs: join.needs, rows: createStoredRows(join.store), windowed: false }
}

/** Joins two tables by key. */
export function joinTables(
  kind: JoinKind,
  left: TableFlow,
  right: TableFlow,
  joiner: TableJoin['joiner'],
  options: TableJoinOptions<any>,
): TableFlow {
  checkOptions(kind, options, TABLE_JOIN_OPTIONS)
  const node = left.graph.createNamedNode(options.name, kind)
  const join = prepareJoin(kind, left, right, joiner, options, options.name)
  for (const table of [left, right]) requestExpiryEvents(table)
  return addResultTable(join, left, node, [
    appendOperator(left, `${kind}-left`, createKeyJoinOperator(join, 'left'), [join.right.store, join.store]),
    appendOperator(right, `${kind}-right`, createKeyJoinOperator(join, 'right'), [join.left.store, join.store]),
  ])
}

/** Joins each left row with the right row whose key it refers to. */
export function joinByForeignKey(
  kind: JoinKind,
  left: TableFlow,
  right: TableFlow,
  selectForeignKey: ForeignKeyJoin['selectForeignKey'],
  joiner: TableJoin['joiner'],
  options: ForeignKeyJoinOptions<any, any>,
): TableFlow {
  checkFunctions(kind, { foreignKeySelector: selectForeignKey })
  checkOptions(kind, options, { ...TABLE_JOIN_OPTIONS, rightSerde: 'any', storeName: 'any' })
  const { name, storeName = name, rightSerde } = options
  checkSerdes(kind, { rightSerde })
  const { graph } = left
  const node = graph.createNamedNode(name, kind)
  const registration = `${name}-subscription-registration`
  const response = `${name}-subscription-response`
  const subscriptionStore = `${name}-subscription-store`
  for (const derivedName of new Set([registration, response, subscriptionStore, storeName])) {
    if (derivedName !== name) graph.reserveName(derivedName, `a store or topic of ${kind} "${name}"`)
  }
  const join: ForeignKeyJoin = {
    ...prepareJoin(kind, left, right, joiner, options, storeName),
    selectForeignKey,
    foreignKeySerde: right.keySerde,
    registrationTopic: `${registration}-topic`,
    subscriptionStore,
  }
  left.needs.previous = true
  left.needs.retractions = true
  const keySerde = createSubscriptionKeySerde(left.keySerde)
  const responseTopic = `${response}-topic`
  graph.addStore(() =>
    declareKeyLayout(
      createPlainStore({ name: subscriptionStore, keySerde, valueSerde: Serdes.integer, options }),
      createSubscriptionLayout(right.keySerde, responseTopic),
    ),
  )

  const requests = repartitionFlow(
    appendOperator(left, `${kind}-subscribe`, createSubscribeOperator(join)),
    registration,
    right.keySerde,
    declareValueRelocator(createEnvelopeSerde(left.keySerde), createEnvelopeRelocator(responseTopic)),
    { topicName: join.registrationTopic },
  )
  graph.copartitionByKey(requests.origins, right.origins)
  const register = markTableLookup(createRegisterOperator(join), [subscriptionStore])
  const resolve = markTableLookup(createResolveOperator(join), [storeName])
  const responders = [
    appendOperator(requests, `${kind}-register`, register, [subscriptionStore, join.right.store]),
    appendOperator(right, `${kind}-notify`, createNotifyOperator(join), [subscriptionStore]),
  ]
  const responses = graph.addRepartition({
    name: response,
    topicName: responseTopic,
    parents: responders.map((flow) => flow.node),
    keySerde: left.keySerde,
    valueSerde: createEnvelopeSerde(rightSerde),
    partitioner: markKeyPartitioner((_topic, _key, envelope: Envelope) => envelope.partition!),
  })
  return addResultTable(join, left, node, [
    appendOperator(left, `${kind}-unkeyed`, createNullForeignKeyOperator(join), [storeName]),
    appendOperator({ graph, node: responses, origins: [responses] }, `${kind}-resolve`, resolve, [
      join.left.store,
      storeName,
    ]),
  ])
}
