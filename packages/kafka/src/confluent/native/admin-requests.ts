import type { Connection } from '../connection.ts'
import { CODES } from '../errors.ts'
import { runBlocking } from '../thread-pool.ts'
import { type ClientSpec, NativeClient } from './client.ts'
import type { Librdkafka } from './librdkafka.ts'

/** RD_KAFKA_ADMIN_OP_ANY: options that are valid for every request. */
const ANY_OPERATION = 0

/** The addresses that every admin function takes. */
export interface RequestContext {
  readonly client: number
  readonly options: number
  readonly queue: number
}

/** One admin request. */
export interface AdminRequest<T> {
  readonly timeoutMs: number
  /** Calls the admin function, which copies its arguments. */
  send(context: RequestContext): void
  /** Copies the result from its event. */
  decode(event: number): T
}

/** A client for admin requests. Their results arrive as events, so a request blocks no thread. */
export class AdminRequests {
  readonly client: NativeClient
  /** By the id that a request and its result carry as their opaque pointer. */
  private readonly pendingRequests = new Map<
    number,
    PromiseWithResolvers<unknown> & Pick<AdminRequest<unknown>, 'decode'>
  >()
  private lastId = 0

  private constructor(client: NativeClient) {
    this.client = client
    client.decodeEvent = (event) => this.decodeResult(event)
  }

  static async create(library: Librdkafka, connection: Connection, spec: ClientSpec): Promise<AdminRequests> {
    return new AdminRequests(await runBlocking(() => NativeClient.create(library, connection, spec)))
  }

  async run<T>({ timeoutMs, send, decode }: AdminRequest<T>): Promise<T> {
    const { client } = this
    const { library } = client
    const { c } = library
    if (client.isDestroyed) throw library.createError(CODES.ERR__DESTROY)
    const id = ++this.lastId
    using options = library.own(c.optionsNew(client.address, ANY_OPERATION), c.optionsDestroy)
    c.setOpaque(options.address, id)
    library.checkCode(c.setRequestTimeout(options.address, timeoutMs, 0, 0))
    library.checkCode(c.setOperationTimeout(options.address, timeoutMs, 0, 0))
    send({ client: client.address, options: options.address, queue: client.mainQueue })
    const request = { ...Promise.withResolvers<unknown>(), decode }
    this.pendingRequests.set(id, request)
    return request.promise as Promise<T>
  }

  /** Pending requests reject with a transient error. */
  async destroy(): Promise<void> {
    try {
      await runBlocking(() => this.client.destroy())
    } finally {
      const error = this.client.library.createError(CODES.ERR__DESTROY)
      for (const { reject } of this.pendingRequests.values()) reject(error)
    }
  }

  private decodeResult(event: number): undefined {
    const { library } = this.client
    const id: number = library.c.eventOpaque(event)
    const request = this.pendingRequests.get(id)
    this.pendingRequests.delete(id)
    try {
      library.checkCode(library.c.eventError(event), library.c.eventErrorText(event))
      request?.resolve(request.decode(event))
    } catch (error) {
      request?.reject(error)
    }
  }
}
