import { once } from 'node:events'
import { createServer, type RequestListener, type Server } from 'node:http'
import { getErrorMessage, getRedactedMessage } from '#common'
import type { KafkaStreams } from '#core'
import { formatPrometheusText } from '#core/internal'
import { DIAGNOSTICS_PATH } from '../console/instances.ts'
import { createUsageError } from '../errors.ts'
import { quoteName } from '../text-format.ts'
import type { Flags } from './shared/command.ts'

type ProbeTarget = Pick<KafkaStreams, 'health' | 'state' | 'metrics'>

/** A listen address. */
export interface ListenAddress {
  readonly port: number
  readonly host: string
}

const TEXT_CONTENT_TYPE = 'text/plain; charset=utf-8'
const PROMETHEUS_CONTENT_TYPE = 'text/plain; version=0.0.4; charset=utf-8'

/** Parses `--port` and `--host`. Returns undefined without `--port`. */
export function parseProbeAddress({ port, host }: Flags): ListenAddress | undefined {
  if (port === undefined && host !== undefined) throw createUsageError('--host needs --port.')
  if (port === undefined) return undefined
  if (!/^\d+$/.test(`${port}`) || Number(port) < 1 || Number(port) > 65_535) {
    throw createUsageError(`--port must be a number from 1 to 65535, not ${quoteName(`${port}`)}.`)
  }
  return { port: Number(port), host: (host as string | undefined) ?? '127.0.0.1' }
}

function createResponse(
  streams: ProbeTarget,
  method: string | undefined,
  path: string,
): [status: number, body: string, contentType?: string] {
  if (method !== 'GET' && method !== 'HEAD') return [405, 'Use GET.\n']
  if (path === '/metrics') return [200, formatPrometheusText(streams.metrics()), PROMETHEUS_CONTENT_TYPE]
  if (path !== '/live' && path !== '/ready') return [404, 'The paths are /live, /ready and /metrics.\n']
  const { live, ready } = streams.health()
  return [(path === '/live' ? live : ready) ? 200 : 503, `${streams.state()}\n`]
}

/** Serves `/live`, `/ready` and `/metrics`, and `diagnosticsHandler` if it is set. Returns a function that stops the server. */
export async function serveProbes(
  streams: ProbeTarget,
  { port, host }: ListenAddress,
  diagnosticsHandler?: RequestListener,
): Promise<() => void> {
  const server: Server = createServer((request, response) => {
    const path = (request.url ?? '').split('?', 1)[0]!
    if (diagnosticsHandler && path === DIAGNOSTICS_PATH) return diagnosticsHandler(request, response)
    try {
      const [status, body, contentType = TEXT_CONTENT_TYPE] = createResponse(streams, request.method, path)
      response.writeHead(status, { 'content-type': contentType, allow: 'GET, HEAD' }).end(body)
    } catch (error) {
      // A failed request must not crash the application.
      response.writeHead(500, { 'content-type': TEXT_CONTENT_TYPE }).end(`${getRedactedMessage(error)}\n`)
    }
  })
  try {
    await once(server.listen(port, host), 'listening')
  } catch (error) {
    throw createUsageError(`Cannot listen on port ${port}: ${getErrorMessage(error)}. Choose another --port or --host.`)
  }
  return () => server.close().closeAllConnections()
}
