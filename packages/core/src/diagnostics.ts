import type { IncomingMessage, ServerResponse } from 'node:http'
import { checkConfig, Rules, type RulesOf, redactError } from '#common'
import type { ResolvedConfig } from './config/streams.ts'
import { ExposedStore } from './remote-queries/exposed-store.ts'
import { createHandler } from './remote-queries/handler.ts'
import type { LocalSource } from './remote-queries/local-query.ts'
import type { StreamsMetrics, TaskHotKeys } from './runtime/metrics.ts'
import { getInspector } from './spi/store-inspection.ts'
import type { TopologyPlan } from './topology/plan/plan-types.ts'

/** Options of `KafkaStreams.diagnosticsHandler`. */
export interface DiagnosticsOptions {
  /** Decides whether a request may read the metrics and the hot keys. Any result but `true` rejects the request. */
  readonly authorize: (request: IncomingMessage) => boolean | Promise<boolean>
  /** Whether an authorized request may also read the entries of every built-in store. Default false. */
  readonly exposeStores?: boolean | undefined
}

/** The HTTP handler that `millrace ui` reads. It reads no body, ignores the path, and never rejects. */
export type DiagnosticsHandler = (request: IncomingMessage, response: ServerResponse) => Promise<void>

/** The body of the handler's response. */
export interface Diagnostics {
  readonly applicationId: string
  /** Whether the handler also serves remote scans. */
  readonly exposesStores?: boolean | undefined
  readonly metrics: StreamsMetrics
  readonly hotKeys: readonly {
    readonly taskId: string
    readonly sampleCount: number
    readonly keys: readonly { readonly topic: string; readonly keyBase64: string; readonly share: number }[]
  }[]
}

/** The part of `KafkaStreams` that diagnostics read. */
export interface DiagnosticsSource {
  metrics(): StreamsMetrics
  hotKeys(): TaskHotKeys[]
}

const RULES: RulesOf<DiagnosticsOptions> = { authorize: Rules.required(Rules.callback), exposeStores: Rules.flag }

/** Reads an instance's metrics and hot keys. */
export function collectDiagnostics(streams: DiagnosticsSource, applicationId: string): Diagnostics {
  const hotKeys = streams.hotKeys().map(({ taskId, sampleCount, keys }) => ({
    taskId,
    sampleCount,
    keys: keys.map(({ topic, key, share }) => ({ topic, keyBase64: key.toString('base64'), share })),
  }))
  return { applicationId, metrics: streams.metrics(), hotKeys }
}

/** Creates the handler of `KafkaStreams.diagnosticsHandler`. A request that names a store is a remote query. */
export function createDiagnosticsHandler(
  streams: DiagnosticsSource & LocalSource,
  plan: TopologyPlan,
  { applicationId, logger, userConfig: { serdes } }: ResolvedConfig,
  options: DiagnosticsOptions,
): DiagnosticsHandler {
  checkConfig(options, RULES)
  const { authorize, exposeStores = false } = options
  const storePlans = [
    ...plan.subtopologies.flatMap(({ stores }) => stores),
    ...plan.globalStores.map(({ store }) => store),
  ]
  const exposedPlans = storePlans.filter(({ builder }) => exposeStores && getInspector(builder, serdes)?.valueSerde)
  const stores = new Map(exposedPlans.map((store) => [store.name, new ExposedStore(store, serdes)]))
  const handleQuery = createHandler({ streams, stores, logger, authorize: (request) => authorize(request) })

  async function handleRequest(request: IncomingMessage): Promise<[status: number, body: object]> {
    try {
      if (request.method !== 'GET') return [405, { error: 'The method must be GET.' }]
      if ((await authorize(request)) !== true) return [403, { error: 'The request is not authorized.' }]
      return [200, { ...collectDiagnostics(streams, applicationId), exposesStores: exposeStores }]
    } catch (error) {
      logger.error({ err: redactError(error) }, 'A diagnostics request failed')
      return [500, { error: "The request failed. The instance's log has the cause." }]
    }
  }

  return async (request, response) => {
    if (new URLSearchParams(request.url?.split('?')[1]).has('store')) return handleQuery(request, response)
    const [status, body] = await handleRequest(request)
    response.writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store' })
    response.end(JSON.stringify(body))
  }
}
