import type { IncomingMessage } from 'node:http'
import type { Logger } from '#common'
import { InvalidStateStoreError, MillraceError, redactError } from '#common'
import type { ExposedStore } from './exposed-store.ts'
import { type LocalSource, type PartitionQuery, queryLocalPartition } from './local-query.ts'
import { createScanStepQuery, parseScanStepRequest } from './scan-wire.ts'
import type { RemoteQueries, RemoteQueryOptions } from './types.ts'

const SERDE_TIMEOUT_MS = 5000

/** The dependencies of the HTTP handler. */
export interface HandlerDependencies {
  readonly streams: LocalSource
  readonly stores: ReadonlyMap<string, ExposedStore>
  readonly authorize: RemoteQueryOptions['authorize']
  readonly logger: Logger
}

type Reply = readonly [status: number, body: object]

/** Creates the HTTP handler. It reads only local partitions and never forwards, so requests cannot loop. */
export function createHandler(dependencies: HandlerDependencies): RemoteQueries['handler'] {
  return async (request, response) => {
    const [status, body] = await handleRequest(dependencies, request).catch((error): Reply => {
      if (error instanceof InvalidStateStoreError) return [503, { error: error.message }]
      if (error instanceof MillraceError) return [400, { error: error.message }]
      dependencies.logger.error({ err: redactError(error) }, 'A remote query failed')
      // A user's error may quote the data.
      return [500, { error: "The query failed. The instance's log has the cause." }]
    })
    response.writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store' })
    response.end(JSON.stringify(body))
  }
}

async function handleRequest(
  { streams, stores, authorize }: HandlerDependencies,
  request: IncomingMessage,
): Promise<Reply> {
  if (request.method !== 'GET') return [405, { error: 'A query is a GET request.' }]
  const parameters = new URLSearchParams(request.url?.split('?')[1])
  const name = parameters.get('store') ?? ''
  // Authorize first, so that an unauthorized client cannot discover store names.
  if ((await authorize(request, name)) !== true) return [403, { error: 'The request is not authorized.' }]
  const store = stores.get(name)
  if (!store) return [404, { error: 'The instance exposes no such store.' }]
  const [partition, fromMs, toMs] = ['partition', 'from', 'to'].map((parameterName) =>
    Number(parameters.get(parameterName) || Number.NaN),
  ) as [number, number, number]
  const signal = AbortSignal.timeout(SERDE_TIMEOUT_MS)
  const hasValidNumbers = Number.isInteger(partition) && !Number.isNaN(fromMs) && !Number.isNaN(toMs)
  const query = hasValidNumbers && (await parseQuery(store, parameters, { fromMs, toMs }, signal))
  if (!query) return [400, { error: 'A query needs a key or a scan, a partition, and the times from and to.' }]
  const { result, standbyLag } = await queryLocalPartition(streams, name, partition, query, parameters.has('standby'))
  return [200, { ...(await query.encodeResult(result, signal)), standbyLag }]
}

async function parseQuery(
  store: ExposedStore,
  parameters: URLSearchParams,
  times: { readonly fromMs: number; readonly toMs: number },
  signal: AbortSignal,
): Promise<PartitionQuery<any> | undefined> {
  const key = parameters.get('key')
  if (key !== null) return store.createKeyQuery({ key: await store.decodeKey(key, signal), ...times })
  const request = parseScanStepRequest(parameters, times)
  return request && createScanStepQuery(store.plan.name, request)
}
