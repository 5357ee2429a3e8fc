import { once } from 'node:events'
import http from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { InMemorySchemaRegistry, type SchemaInfo } from 'millrace/serdes/schema-registry'

/** A request that the server received. */
export interface ReceivedRequest {
  readonly method: string
  readonly url: string
  readonly body: any
  readonly headers: http.IncomingHttpHeaders
}

/** An injected response, a connection reset, or no response. */
export type Fault = readonly [status: number, body: unknown, headers?: http.OutgoingHttpHeaders] | 'reset' | 'hang'

/** The part of Schema Registry's REST API that clients use, on loopback. */
export class RegistryServer {
  readonly schemas = new InMemorySchemaRegistry()
  /** The contexts beside the default one, by qualifier, such as `:.eu:`. */
  private readonly contexts = new Map<string, InMemorySchemaRegistry>()
  readonly requests: ReceivedRequest[] = []
  fault: (request: ReceivedRequest) => Fault | undefined = () => undefined
  url = ''
  private readonly server = http.createServer((request, response) => void this.handle(request, response))

  /** Starts listening; after `stop`, on the same port again. */
  async start(): Promise<this> {
    await once(this.server.listen(this.url ? Number(new URL(this.url).port) : 0, '127.0.0.1'), 'listening')
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`
    return this
  }

  /** The schemas of the context that a subject, or a bare qualifier, is in. */
  getContext(subject: string): InMemorySchemaRegistry {
    const qualifier = /^:\.[^:]+:/.exec(subject)?.[0]
    if (qualifier === undefined) return this.schemas
    if (!this.contexts.has(qualifier)) this.contexts.set(qualifier, new InMemorySchemaRegistry())
    return this.contexts.get(qualifier)!
  }

  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve))
    this.server.closeAllConnections()
    await closed
  }

  private async handle(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const sent = await text(request).catch(() => '')
    const received = {
      method: request.method!,
      url: request.url!,
      body: sent ? JSON.parse(sent) : undefined,
      headers: request.headers,
    }
    this.requests.push(received)
    const outcome = this.fault(received) ?? this.createResponse(received)
    if (outcome === 'reset') request.socket.destroy()
    else if (outcome !== 'hang') {
      response.writeHead(outcome[0], { 'content-type': 'application/vnd.schemaregistry.v1+json', ...outcome[2] })
      response.end(JSON.stringify(outcome[1]))
    }
  }

  private createResponse({ url, body }: ReceivedRequest): Fault {
    const [, root, name = '', rest, version] = url.split('?')[0]!.split('/').map(decodeURIComponent)
    const posted: SchemaInfo = { schemaType: 'AVRO', ...body }
    if (root === 'schemas') {
      const id = name === 'guids' ? Number.parseInt(rest!.slice(-12), 16) : Number(rest)
      const schema = this.getContext(new URL(url, this.url).searchParams.get('subject') ?? '').schemaById(id)
      return createSchemaResponse(schema && { ...schema, guid: getGuid(id) }, 40403)
    }
    if (root !== 'subjects') return [404, { error_code: 404, message: 'HTTP 404 Not Found' }]
    const schemas = this.getContext(name)
    if (version)
      return createSchemaResponse(
        schemas.schemaByVersion(name, version === 'latest' ? version : Number(version)),
        40401,
      )
    const id = rest ? schemas.register(name, posted) : schemas.lookUp(name, posted)
    return createSchemaResponse(
      id === null ? null : { ...posted, id, version: schemas.versionOf(name, posted), guid: getGuid(id) },
      40403,
    )
  }
}

/** The GUID of a schema in the default context. */
export function getGuid(id: number): string {
  return `0123abcd-0000-4000-8000-${id.toString(16).padStart(12, '0')}`
}

// The real registry leaves out the type of an Avro schema.
function createSchemaResponse(
  schema: (SchemaInfo & { id?: number; version?: number | null }) | null,
  errorCode: number,
): Fault {
  if (!schema) return [404, { error_code: errorCode, message: 'Not found' }]
  return [200, { ...schema, schemaType: schema.schemaType === 'AVRO' ? undefined : schema.schemaType }]
}
