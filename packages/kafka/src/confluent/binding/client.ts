import type { LogEvent } from '../client-log.ts'
import type { Connection, StatisticsEvent } from '../connection.ts'
import type { Metadata } from '../driver.ts'
import { runBlocking } from '../thread-pool.ts'
import type { ClientToken } from '../tokens.ts'

/** A Node-style callback of the binding. */
export type Callback<T> = (error?: unknown, result?: T) => void

/** What the binding's consumers and producers have in common. */
interface BindingClient {
  on(event: 'event.log', listener: (event: LogEvent) => void): unknown
  on(event: 'event.stats', listener: (event: StatisticsEvent) => void): unknown
  connect(options: object, done: (error: unknown) => void): unknown
}

/** Converts a call with a callback to a promise. */
export function callBinding<T = void>(start: (done: Callback<T>) => unknown): Promise<T> {
  return new Promise((resolve, reject) => start((error, result) => (error ? reject(error) : resolve(result!))))
}

/** Returns the connection's settings with a token callback. `schedule` decides when a token is set. */
export function getBindingSettings(
  connection: Connection,
  schedule: (setToken: () => void) => unknown = (setToken) => setToken(),
): object {
  if (!connection.usesTokens) return connection.settings
  const refresh = (_: unknown, done: (error: null, token: ClientToken) => void): void =>
    connection.supplyToken((token) => schedule(() => done(null, token)))
  return { ...connection.settings, oauthbearer_token_refresh_cb: refresh }
}

/** Calls `create` and connects, with a new client for each retry, until a broker responds. */
export function connectClient<T extends BindingClient>(connection: Connection, create: () => T): Promise<T> {
  return connection.open(async (timeout) => {
    const client = create()
    client.on('event.log', connection.onLog)
    client.on('event.stats', connection.onStatistics)
    await runBlocking(() => callBinding((done) => client.connect({ allTopics: false, timeout }, done)))
    return client
  })
}

/** Implements `fetchMetadata` for any client of the binding. */
export function fetchMetadata(
  client: { getMetadata(options: object, done: Callback<Metadata>): unknown },
  topic: string | undefined,
  timeout: number,
): Promise<Metadata> {
  return callBinding((done) => client.getMetadata({ topic: topic ?? '', allTopics: false, timeout }, done))
}
