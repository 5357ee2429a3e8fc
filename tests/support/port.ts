import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'

/** Returns a loopback port that is currently unused. */
export async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}
