import { checkConfig, Rules, type RulesOf, StoreError } from '#common'
import type { KeyValue } from '../api/store-types.ts'
import type { ResolvedConfig } from '../config/streams.ts'
import { parseHost } from '../runtime/queries/instance-list.ts'
import { findStore } from '../runtime/queries/local-queries.ts'
import type { StoreBuilder } from '../spi/store.ts'
import type { TopologyPlan } from '../topology/plan/plan-types.ts'
import { type ClientDependencies, QueryClient } from './client.ts'
import { getDefaultUrl } from './default-url.ts'
import { ExposedStore, type KeyQuery, type Row } from './exposed-store.ts'
import { createHandler } from './handler.ts'
import { readScanPage } from './merged-scan.ts'
import type {
  RemoteAnswer,
  RemoteCallOptions,
  RemoteQueries,
  RemoteQueryOptions,
  RemoteScanOptions,
  RemoteWindowOptions,
  TableHandle,
} from './types.ts'

type StoreReference = RemoteQueryOptions['stores'][number]

const RULES: RulesOf<RemoteQueryOptions> = {
  stores: Rules.required({ expected: 'a list of stores', accepts: Array.isArray }),
  authorize: Rules.required(Rules.callback),
  headers: Rules.callback,
  urlOf: Rules.callback,
}

const ALL_TIME = { fromMs: Number.NEGATIVE_INFINITY, toMs: Number.POSITIVE_INFINITY }

/** Connects the handler and the client to one instance. */
export function createRemoteQueries(
  streams: ClientDependencies['streams'],
  plan: TopologyPlan,
  { userConfig, clock, logger }: ResolvedConfig,
  options: RemoteQueryOptions,
): RemoteQueries {
  checkConfig(options, RULES)
  const plans = options.stores.map((store) => findStore(plan, getStoreOrName(store)).plan)
  const stores = new Map(plans.map((store) => [store.name, new ExposedStore(store, userConfig.serdes)]))
  const localHost = parseHost(userConfig.applicationServer)
  // The other instances have addresses like this one, so this throws now instead of at the first remote query.
  if (localHost && !options.urlOf) getDefaultUrl(localHost, options.headers !== undefined)
  const client = new QueryClient({ ...options, streams, clock, localHost })

  function getExposedStore(reference: StoreReference): ExposedStore {
    const { name } = findStore(plan, getStoreOrName(reference)).plan
    const store = stores.get(name)
    if (store) return store
    throw new StoreError('UNKNOWN_STORE', 'The store is not among the stores of remoteQueries.', { store: name })
  }

  async function queryKey(
    store: ExposedStore,
    hasWindows: boolean,
    query: KeyQuery,
    callOptions: RemoteCallOptions<any>,
  ): Promise<RemoteAnswer<Row[]>> {
    if (store.hasWindows === hasWindows)
      return client.queryKey(store, query.key, store.createKeyQuery(query), callOptions)
    const message = `Read a ${store.plan.description.kind} store with ${store.hasWindows ? 'windows' : 'get'}().`
    throw new StoreError('INVALID_STORE_ARGUMENT', message, { store: store.plan.name })
  }

  return {
    handler: createHandler({ streams, stores, logger, authorize: options.authorize }),

    async get(
      reference: StoreReference,
      key: any,
      callOptions: RemoteCallOptions<any> = {},
    ): Promise<RemoteAnswer<any>> {
      const store = getExposedStore(reference)
      // The key of a windowed table identifies one window.
      const isWindow = store.hasWindows && isTableHandle(reference)
      const query = isWindow ? { key: key?.key, fromMs: key?.start, toMs: key?.start } : { key, ...ALL_TIME }
      const response = await queryKey(store, isWindow, query, callOptions)
      const isSession = store.plan.description.kind === 'session'
      const row = response.result.find(({ start, end }) => !isSession || (start === key.start && end === key.end))
      return { ...response, result: row ? mapStoredValue(reference, key, row.value) : null }
    },

    async windows(
      reference: StoreReference,
      key: any,
      { fromMs = ALL_TIME.fromMs, toMs = ALL_TIME.toMs, ...callOptions }: RemoteWindowOptions<any> = {},
    ): Promise<RemoteAnswer<KeyValue<any, any>[]>> {
      const response = await queryKey(getExposedStore(reference), true, { key, fromMs, toMs }, callOptions)
      const rows = response.result.map(({ start, end, value }) => {
        const window = { key, start, end }
        return { key: window, value: mapStoredValue(reference, window, value) }
      })
      return { ...response, result: rows.filter(({ value }) => value !== null) }
    },

    async scan(reference: StoreReference, scanOptions: RemoteScanOptions<any, any> = {}) {
      const mapValue = (key: unknown, value: unknown): unknown => mapStoredValue(reference, key, value)
      return readScanPage(client, getExposedStore(reference), scanOptions, mapValue)
    },
  }
}

function isTableHandle(reference: StoreReference): reference is TableHandle<unknown, unknown> {
  return typeof (reference as Partial<TableHandle<unknown, unknown>> | undefined)?.mapStoredValue === 'function'
}

function getStoreOrName(reference: StoreReference): StoreBuilder<any, any> | string {
  return isTableHandle(reference) ? reference.storeName : (reference as StoreBuilder | string)
}

function mapStoredValue(reference: StoreReference, key: unknown, storedValue: unknown): unknown {
  return isTableHandle(reference) ? reference.mapStoredValue(key, storedValue) : storedValue
}
