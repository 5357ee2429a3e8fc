import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'
import { setTimeout as delay } from 'node:timers/promises'

/** A loopback TCP proxy in front of each broker of a cluster, for network faults. */
export interface BrokerProxy {
  /** The bootstrap servers for a client. All its connections then pass through the proxy. */
  readonly address: string
  /** Keeps connections open but forwards nothing until `restore`, which delivers the buffered data. */
  hold(): void
  /** Closes all connections, and new ones at once, until `restore`. */
  cut(): void
  /** Calls `cut` instead of forwarding the next matching request, and then resolves. */
  cutOnRequest(matches: (request: RequestHeader) => boolean): Promise<void>
  /** Until `restore`, lists no brokers in the metadata of these clients, as a cluster can while it stops or starts. */
  hideBrokers(from: (clientId: string) => boolean): void
  restore(): void
  /** Delays each request by the milliseconds that `rule` returns. A connection's requests stay in order. */
  delayRequests(rule: (request: RequestHeader) => number): void
  /** Passes each response to `edit`, which may change its bytes. */
  editResponses(edit: (response: Buffer) => void): void
  close(): Promise<void>
}

/** The header fields of a request. */
export interface RequestHeader {
  readonly apiKey: number
  readonly clientId: string
  /** The index of its broker in the proxied addresses. */
  readonly brokerIndex: number
}

const LENGTH_BYTES = 4
const CLIENT_ID_OFFSET = 14
const METADATA = 3
/** In a metadata response of version 9 or later, they follow the correlation id, an empty tag list and the throttle time. */
const BROKERS_OFFSET = 13

function readHeader(request: Buffer, brokerIndex: number): RequestHeader {
  const clientId = request.toString(
    'utf8',
    CLIENT_ID_OFFSET,
    CLIENT_ID_OFFSET + request.readInt16BE(CLIENT_ID_OFFSET - 2),
  )
  return { apiKey: request.readInt16BE(LENGTH_BYTES), clientId, brokerIndex }
}

/** Encodes a broker address as in responses: the host, then the port as a 32-bit integer. */
function encodeAddress(address: string): Buffer {
  const [host, port] = address.split(':') as [string, string]
  const bytes = Buffer.alloc(host.length + 4)
  bytes.write(host)
  bytes.writeInt32BE(Number(port), host.length)
  return bytes
}

/** Empties the list of brokers in a metadata response. Each length is below 127, so it takes one byte and counts itself. */
function removeBrokers(response: Buffer): Buffer {
  let end = BROKERS_OFFSET + 1
  for (let remaining = response[BROKERS_OFFSET]! - 1; remaining > 0; remaining--) {
    const rackOffset = end + 4 + response[end + 4]! + 4
    end = rackOffset + Math.max(1, response[rackOffset]!) + 1
  }
  const edited = Buffer.concat([response.subarray(0, BROKERS_OFFSET), Buffer.of(1), response.subarray(end)])
  edited.writeInt32BE(edited.length - LENGTH_BYTES)
  return edited
}

/** Reassembles chunks into complete length-prefixed frames. */
function createFrameDecoder(onFrame: (frame: Buffer) => void): (chunk: Buffer) => void {
  let pending: Buffer = Buffer.alloc(0)
  return (chunk) => {
    pending = pending.length === 0 ? chunk : Buffer.concat([pending, chunk])
    while (pending.length >= LENGTH_BYTES && pending.length >= LENGTH_BYTES + pending.readInt32BE(0)) {
      const frame = pending.subarray(0, LENGTH_BYTES + pending.readInt32BE(0))
      pending = pending.subarray(frame.length)
      onFrame(frame)
    }
  }
}

function replaceAll(bytes: Buffer, from: Buffer, to: Buffer): void {
  for (let offset = bytes.indexOf(from); offset >= 0; offset = bytes.indexOf(from, offset + 1)) to.copy(bytes, offset)
}

/** Starts a proxy for plain-text brokers on loopback that advertise the given addresses, which commas separate. */
export async function startProxy(brokerAddresses: string): Promise<BrokerProxy> {
  const targets = brokerAddresses.split(',')
  const sockets = new Set<Socket>()
  let mode: 'open' | 'held' | 'cut' = 'open'
  let cutTrigger: { readonly matches: (request: RequestHeader) => boolean; readonly resolve: () => void } | undefined

  let getDelayMs: (request: RequestHeader) => number = () => 0
  let editResponse: ((response: Buffer) => void) | undefined
  let hidesBrokersFrom: ((clientId: string) => boolean) | undefined

  function track(socket: Socket, peer: Socket, onData: (chunk: Buffer) => void): void {
    sockets.add(socket)
    socket.on('data', onData)
    socket.on('error', () => peer.destroy())
    socket.on('close', () => {
      sockets.delete(socket)
      peer.end()
    })
    if (mode === 'held') socket.pause()
  }

  function relay(client: Socket, brokerIndex: number): void {
    if (mode === 'cut') return void client.destroy()
    const [host, port] = targets[brokerIndex]!.split(':')
    const broker = connect({ host, port: Number(port), noDelay: true })
    let delayed: Promise<unknown> | undefined
    const correlationIdsToEdit = new Set<number>()
    const forward = (request: Buffer): void => void (broker.writable && broker.write(request))
    const onRequest = (request: Buffer): void => {
      const header = readHeader(request, brokerIndex)
      if (cutTrigger?.matches(header)) {
        cut()
        cutTrigger.resolve()
        cutTrigger = undefined
        return
      }
      if (header.apiKey === METADATA && hidesBrokersFrom?.(header.clientId))
        correlationIdsToEdit.add(request.readInt32BE(8))
      const delayMs = getDelayMs(header)
      if (delayMs === 0 && !delayed) forward(request)
      else
        delayed = Promise.all([delayed, delayMs > 0 && delay(delayMs, 0, { ref: false })]).then(() => forward(request))
    }
    // Clients connect to whatever a broker advertises, so responses must name the proxy instead.
    const onResponse = (response: Buffer): void => {
      for (const [from, to] of addressReplacements) replaceAll(response, from, to)
      editResponse?.(response)
      client.write(correlationIdsToEdit.delete(response.readInt32BE(LENGTH_BYTES)) ? removeBrokers(response) : response)
    }
    track(client, broker, createFrameDecoder(onRequest))
    track(broker, client, createFrameDecoder(onResponse))
  }

  const servers = targets.map((_, index) => createServer({ noDelay: true }, (client) => relay(client, index)))
  await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')))
  const addresses = servers.map((server) => `127.0.0.1:${(server.address() as AddressInfo).port}`)
  const addressReplacements = targets.map(
    (target, index) => [encodeAddress(target), encodeAddress(addresses[index]!)] as const,
  )

  function cut(): void {
    mode = 'cut'
    for (const socket of sockets) socket.destroy()
  }

  return {
    address: addresses.join(','),
    hold(): void {
      mode = 'held'
      for (const socket of sockets) socket.pause()
    },
    cut,
    cutOnRequest: (matches) =>
      new Promise((resolve) => {
        cutTrigger = { matches, resolve }
      }),
    hideBrokers(from): void {
      hidesBrokersFrom = from
    },
    restore(): void {
      hidesBrokersFrom = undefined
      mode = 'open'
      for (const socket of sockets) socket.resume()
    },
    delayRequests(rule): void {
      getDelayMs = rule
    },
    editResponses(edit): void {
      editResponse = edit
    },
    async close(): Promise<void> {
      cut()
      await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))))
    },
  }
}
