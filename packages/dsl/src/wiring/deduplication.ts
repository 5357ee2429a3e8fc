import type { Serde } from '#common'
import type { ProcessorSupplier } from '#core'
import { declareKeyLayout } from '#core/internal'
import { Serdes } from '#serdes'
import type { DeduplicateOptions, LateRecordsOptions } from '../api/options.ts'
import { createIdentifiedValueSerde, createKeyValueSerde } from '../formats/deduplication.ts'
import { createScopedKeyLayout, createScopedKeySerde } from '../formats/scoped-key.ts'
import { checkFunctions, checkInteger, checkOptions, checkSerdes } from '../graph/arguments.ts'
import type { KeyedFlow, StreamFlow } from '../graph/flows.ts'
import { createExpiringWindowStore, STORE_OPTIONS } from '../graph/stores.ts'
import { createKeyByIdOperator, Deduplicator } from '../operators/deduplicate.ts'
import { createBufferStore } from '../operators/time-ordered-buffer.ts'
import { splitLateRecords } from './late-records.ts'
import { appendOperator, markRekeyed, repartitionFlow } from './streams.ts'

const DEDUPLICATE_OPTIONS = {
  ...STORE_OPTIONS,
  id: 'any',
  periodMs: 'any',
  perKey: 'boolean',
  graceMs: 'whole',
  closeWhenIdleMs: 'positive',
} as const

/** Returns the name of the buffer store of the deduplication `name`. */
function getDeduplicationBufferName(name: string): string {
  return `${name}-buffer`
}

/** Checks the arguments of `deduplicate`, and creates its supplier, which provides its stores. */
export function createDeduplicationSupplier(
  name: string,
  inputKeySerde: Serde<any>,
  inputValueSerde: Serde<any>,
  options: DeduplicateOptions<any, any>,
  hasLateStream: boolean,
): ProcessorSupplier<any, any, any, any> {
  checkSerdes('deduplicate', { keySerde: inputKeySerde, valueSerde: inputValueSerde })
  checkOptions('deduplicate', options, { ...DEDUPLICATE_OPTIONS, ...(hasLateStream && { lateRecords: 'function' }) })
  const { id, periodMs, perKey, graceMs = 0, closeWhenIdleMs } = options
  checkFunctions('deduplicate', { id })
  checkInteger('The option periodMs of deduplicate', periodMs, 1)
  const selectId = perKey ? id : undefined
  const keySerde: Serde<any> = perKey ? inputKeySerde : Serdes.bytes
  const valueSerde = perKey ? inputValueSerde : createKeyValueSerde(inputKeySerde, inputValueSerde)
  const bufferStore = getDeduplicationBufferName(name)
  const spec = { idStore: name, bufferStore, selectId, periodMs, graceMs, closeWhenIdleMs, hasLateStream }
  // A record may be one period behind the clock, and its duplicate one more, in a window that starts one more before.
  const retentionMs = Math.min(3 * periodMs + graceMs, Number.MAX_SAFE_INTEGER)
  const idSpec = { name, keySerde: createScopedKeySerde(keySerde), valueSerde: Serdes.bytes, options }
  // The buffer is connected first and thus logged last, so a crash cannot lose the id of a released record.
  const stores = () => [
    createBufferStore({ name: bufferStore, keySerde, valueSerde: createIdentifiedValueSerde(valueSerde), options }),
    declareKeyLayout(createExpiringWindowStore(idSpec, periodMs, retentionMs), createScopedKeyLayout(keySerde)),
  ]
  return Object.assign(() => new Deduplicator(spec), { stores })
}

/** Adds a deduplication to `flow`. Without `options.perKey`, it repartitions the records by their ids. */
export function deduplicateFlow(
  flow: KeyedFlow,
  name: string,
  valueSerde: Serde<any>,
  options: DeduplicateOptions<any, any> & LateRecordsOptions<any, any>,
): StreamFlow {
  const { graph, keySerde } = flow
  const supplier = createDeduplicationSupplier(name, keySerde, valueSerde, options, options?.lateRecords !== undefined)
  const node = graph.createNamedNode(name, 'deduplicate')
  graph.reserveName(getDeduplicationBufferName(name), `the buffer of deduplicate "${name}"`)
  const stores = [getDeduplicationBufferName(name), name]
  if (options.perKey) {
    graph.partitioners.mergeGroups(flow.origins)
    return splitLateRecords(appendOperator(flow, node, supplier, stores), [options.lateRecords])
  }
  const keyedById = appendOperator(flow, 'deduplicate-input', createKeyByIdOperator(options.id))
  const input = repartitionFlow(keyedById, name, Serdes.bytes, createKeyValueSerde(keySerde, valueSerde))
  const results = markRekeyed(appendOperator(input, node, supplier, stores), 'deduplicate')
  return splitLateRecords(results, [options.lateRecords])
}
