import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import type { AddressInfo } from 'node:net'
import { extname } from 'node:path'
import { getErrorMessage, MillraceError } from '#common'
import { CONTENT_TYPES, loadAssets } from './assets.ts'
import { checkHostAndOrigin, checkToken, SECURITY_HEADERS } from './guards.ts'
import { HttpError, RouteRequest, type Routes } from './route.ts'

// A cursor has an offset for each partition of a topic.
const MAX_HEADER_BYTES = 256 * 1024
const JSON_CONTENT_TYPE = 'application/json'
const STATUS_BY_ERROR_CODE: Readonly<Record<string, number>> = {
  INVALID_USAGE: 400,
  UNREADABLE_FILE: 400,
  NOT_FOUND: 404,
  UNKNOWN_STORE: 404,
  REMOTE_QUERY_FAILED: 503,
  KAFKA_UNAVAILABLE: 503,
  RESTORE_INCOMPLETE: 503,
  TRANSACTION_OPEN: 503,
}

/** The options of `startConsoleServer`. */
export interface ServerOptions {
  readonly routes: Routes
  /** Default: a free port. */
  readonly port?: number | undefined
}

/** A listening console. */
export interface ConsoleServer extends AsyncDisposable {
  /** The address to open. The token is in its fragment, which a browser does not send. */
  readonly url: string
  readonly origin: string
  readonly token: string
}

type Reply = readonly [status: number, contentType: string, body: string]

function createErrorReply(error: unknown): Reply {
  const status =
    error instanceof HttpError ? error.status : error instanceof MillraceError && STATUS_BY_ERROR_CODE[error.code]
  return [status || 500, JSON_CONTENT_TYPE, JSON.stringify({ error: getErrorMessage(error) })]
}

/** Serves the page and `routes` on 127.0.0.1. Only the page's assets, which contain no data, need no token. */
export async function startConsoleServer({ routes, port = 0 }: ServerOptions): Promise<ConsoleServer> {
  const assets = await loadAssets()
  const token = randomBytes(24).toString('base64url')

  async function handleRequest(request: IncomingMessage, signal: AbortSignal): Promise<Reply> {
    checkHostAndOrigin(request)
    const url = URL.parse(`http://localhost${request.url}`)
    if (!url) throw new HttpError(400, 'The request target must be a path.')
    const assetName = url.pathname.slice(1) || 'index.html'
    if (request.method === 'GET' && assets.has(assetName))
      return [200, CONTENT_TYPES[extname(assetName)]!, assets.get(assetName)!]
    checkToken(request, token)
    const route = routes[`${request.method} ${url.pathname}`]
    if (!route) throw new HttpError(404, `There is no route ${request.method} ${url.pathname}.`)
    const result = await route(new RouteRequest(request, url.searchParams, signal))
    return [200, JSON_CONTENT_TYPE, JSON.stringify(result ?? null)]
  }

  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES }, async (request, response) => {
    const controller = new AbortController()
    response.once('close', () => controller.abort())
    const [status, contentType, body] = await handleRequest(request, controller.signal).catch(createErrorReply)
    response.writeHead(status, { ...SECURITY_HEADERS, 'content-type': contentType }).end(body)
  })
  await once(server.listen(port, '127.0.0.1'), 'listening')
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return {
    url: `${origin}/#/?token=${token}`,
    origin,
    token,
    async [Symbol.asyncDispose](): Promise<void> {
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
}
