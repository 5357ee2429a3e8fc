import { getErrorMessage } from '#common'
import { type ConsoleServer, createReadRoutes, type ServerOptions, startConsoleServer } from '#console'
import type { Topology } from '#core'
import type { Session } from '../cluster/session.ts'
import { createUsageError } from '../errors.ts'
import { ClusterSource } from './cluster-source.ts'
import { createHttpInstanceReader } from './instances.ts'

/** The options of `serveConsole`. */
export interface ServeOptions {
  readonly topology: Topology
  readonly port: number | undefined
  readonly instanceUrls: readonly string[]
  /** The bearer token for the instances. */
  readonly token: string | undefined
}

/** Starts the console's server. Throws a usage error if it cannot listen. */
export function startServer(options: ServerOptions): Promise<ConsoleServer> {
  return startConsoleServer(options).catch((error) => {
    if (error.syscall !== 'listen') throw error
    throw createUsageError(`Cannot listen on port ${options.port}: ${getErrorMessage(error)}. Choose another --port.`)
  })
}

/** Serves the console of a running application until `callback`, which gets its address, settles. */
export async function serveConsole(
  session: Session,
  { topology, port, instanceUrls, token }: ServeOptions,
  callback: (url: string) => Promise<void>,
): Promise<void> {
  const readInstances = createHttpInstanceReader(session.applicationId, instanceUrls, token)
  await using source = new ClusterSource(session, { command: 'ui', topology, readInstances })
  await using server = await startServer({ routes: createReadRoutes(() => source), port })
  await callback(server.url)
}
