import type { Clock, Serializer, StreamPartitioner } from '#common'
import {
  abortable,
  computeBackoffMs,
  createDeadlineCheck,
  getRedactedMessage,
  InvalidStateStoreError,
  StoreError,
  sleep,
} from '#common'
import { isKafkaError } from '#kafka'
import type { HostInfo, KeyQueryMetadata } from '../runtime/queries/instance-list.ts'
import { getDefaultUrl } from './default-url.ts'
import type { ExposedStore } from './exposed-store.ts'
import { type LocalSource, type PartitionAnswer, type PartitionQuery, queryLocalPartition } from './local-query.ts'
import type { RemoteAnswer, RemoteCallOptions, RemoteQueryOptions } from './types.ts'

const DEFAULT_TIMEOUT_MS = 30_000
// A connection to a crashed instance may hang. The timeout leaves time to query a standby.
const PEER_TIMEOUT_MS = 2000

/** The dependencies of a `QueryClient`. */
export interface ClientDependencies extends Pick<RemoteQueryOptions, 'headers' | 'urlOf'> {
  readonly streams: LocalSource & {
    queryMetadataForKey<K>(
      store: string,
      key: K,
      serializerOrPartitioner: Serializer<K> | StreamPartitioner<K, null>,
    ): Promise<KeyQueryMetadata>
    queryMetadataForPartition(store: string, partition: number): Promise<KeyQueryMetadata>
    getPartitionCount(store: string): number
  }
  readonly localHost: HostInfo | undefined
  readonly clock: Clock
}

type CallOptions = RemoteCallOptions<any> & { readonly routingSerializer?: Serializer<any> | undefined }

interface QueryCall<T> {
  readonly name: string
  readonly query: PartitionQuery<T>
  readonly options: CallOptions
  readonly signal: AbortSignal
}

const isTransientError = (error: unknown): boolean =>
  error instanceof InvalidStateStoreError || isKafkaError(error, 'retriable')

/** Queries the instance that owns a partition, and retries transient errors, such as those during a rebalance. */
export class QueryClient {
  private readonly dependencies: ClientDependencies

  constructor(dependencies: ClientDependencies) {
    this.dependencies = dependencies
  }

  /** Runs `query` on the partition of `key`. */
  queryKey<T>(
    store: ExposedStore,
    key: unknown,
    query: PartitionQuery<T>,
    options: CallOptions,
  ): Promise<RemoteAnswer<T>> {
    return this.runWithRetries(options, async (signal) =>
      this.attemptQuery({ name: store.plan.name, query, options, signal }, await this.findOwner(store, key, options)),
    )
  }

  queryPartition<T>(
    { plan: { name } }: ExposedStore,
    partition: number,
    query: PartitionQuery<T>,
    options: CallOptions,
  ): Promise<RemoteAnswer<T>> {
    const { streams } = this.dependencies
    return this.runWithRetries(options, async (signal) =>
      this.attemptQuery({ name, query, options, signal }, await streams.queryMetadataForPartition(name, partition)),
    )
  }

  findPartition(store: ExposedStore, key: unknown, options: CallOptions): Promise<number> {
    return this.runWithRetries(options, async () => (await this.findOwner(store, key, options)).partition)
  }

  getPartitionCount(store: ExposedStore, options: CallOptions): Promise<number> {
    return this.runWithRetries(options, async () => this.dependencies.streams.getPartitionCount(store.plan.name))
  }

  private findOwner(store: ExposedStore, key: unknown, options: CallOptions): Promise<KeyQueryMetadata> {
    const serializerOrPartitioner = options.partitioner ?? options.routingSerializer ?? store.keySerde
    return this.dependencies.streams.queryMetadataForKey(store.plan.name, key, serializerOrPartitioner)
  }

  private async runWithRetries<T>(options: CallOptions, attempt: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { clock } = this.dependencies
    const { timeoutMs = DEFAULT_TIMEOUT_MS, signal = new AbortController().signal } = options
    const isBeforeDeadline = createDeadlineCheck(clock, timeoutMs)
    for (let failureCount = 1; ; failureCount++) {
      signal.throwIfAborted()
      try {
        return await abortable(attempt(signal), signal)
      } catch (error) {
        const hasStopped = error instanceof InvalidStateStoreError && error.code === 'STORE_NOT_RUNNING'
        if (!isTransientError(error) || hasStopped || !isBeforeDeadline()) throw error
      }
      await sleep(clock, computeBackoffMs(failureCount, 20, 250), signal)
    }
  }

  private async attemptQuery<T>(call: QueryCall<T>, owner: KeyQueryMetadata): Promise<RemoteAnswer<T>> {
    const { streams, localHost } = this.dependencies
    const { name, query, options } = call
    const { partition, activeHost, standbyHosts, isLocal } = owner
    const isLocalHost = ({ host, port }: HostInfo): boolean => host === localHost?.host && port === localHost.port
    const candidates = [
      ...(isLocal || activeHost ? [{ host: activeHost, isLocalCandidate: isLocal, standby: false }] : []),
      ...(options.maxStandbyLag === undefined ? [] : standbyHosts).map((host) => ({
        host,
        isLocalCandidate: isLocalHost(host),
        standby: true,
      })),
    ]
    let failure: unknown = createUnavailableError(
      'The partition has no owner, or its owner sets no applicationServer.',
      name,
      partition,
    )
    for (const { host, isLocalCandidate, standby } of candidates) {
      try {
        const { result, standbyLag } = isLocalCandidate
          ? await queryLocalPartition(streams, name, partition, query, standby)
          : await this.queryPeer(call, host!, partition, standby)
        if (standbyLag === undefined || standbyLag <= options.maxStandbyLag!)
          return { result, servedBy: host, standbyLag }
        failure = new InvalidStateStoreError(
          'STORE_BEHIND',
          `The standby's lag of ${standbyLag} exceeds maxStandbyLag.`,
          {
            store: name,
            partition,
          },
        )
      } catch (error) {
        if (!isTransientError(error)) throw error
        failure = error
      }
    }
    throw failure
  }

  private async queryPeer<T>(
    { name, query, signal }: QueryCall<T>,
    host: HostInfo,
    partition: number,
    standby: boolean,
  ): Promise<PartitionAnswer<T>> {
    const { urlOf, headers } = this.dependencies
    const url = new URL(urlOf ? urlOf(host) : getDefaultUrl(host, headers !== undefined))
    const parameters = {
      store: name,
      partition,
      ...(await query.encodeParameters(signal)),
      ...(standby && { standby }),
    }
    for (const [parameter, value] of Object.entries(parameters)) url.searchParams.set(parameter, String(value))
    const peer = `${host.host}:${host.port}`
    // A redirect could carry the credentials to another host.
    const request = {
      headers: await headers?.(),
      redirect: 'manual',
      signal: AbortSignal.timeout(PEER_TIMEOUT_MS),
    } as const
    const [status, text] = await fetch(url, request)
      .then(async (response) => [response.status, await response.text()] as const)
      .catch((error) => {
        throw createUnavailableError(
          `The instance ${peer} did not answer: ${getRedactedMessage(error.cause ?? error)}.`,
          name,
          partition,
        )
      })
    const body = parseBody(text)
    if (status === 200 && body.rows) {
      const result = await query.decodeResult(body, signal)
      // An unknown lag is Infinity, which JSON encodes as null.
      return { result, standbyLag: body.standbyLag === null ? Number.POSITIVE_INFINITY : body.standbyLag }
    }
    const message = `The instance ${peer} answered ${status}: ${body.error ?? `Does it serve the handler at ${url.pathname}?`}`
    // A proxy returns 502 or 504 if the instance is down.
    if (status >= 502 && status <= 504) throw createUnavailableError(message, name, partition)
    throw new StoreError('REMOTE_QUERY_FAILED', message, { store: name, partition })
  }
}

function parseBody(text: string): {
  readonly rows?: unknown
  readonly standbyLag?: number | null
  readonly error?: string
} {
  try {
    return JSON.parse(text) ?? {}
  } catch {
    return {}
  }
}

function createUnavailableError(message: string, store: string, partition: number): InvalidStateStoreError {
  return new InvalidStateStoreError('STORE_MOVED', message, { store, partition })
}
