import type { PartitionResult, QueryRequest } from '../runtime/queries/local-queries.ts'

/** The part of `KafkaStreams` that reads this instance's stores. */
export interface LocalSource {
  query<Q, R>(request: QueryRequest<Q, R>): PartitionResult<R>[]
}

/** A read of one partition, on this instance or another. `W` is the JSON form of its result `T`. */
export interface PartitionQuery<T, W extends { readonly rows: unknown } = any> {
  /** Delays `read`, so that it does not starve processing. */
  waitForTurn?(): Promise<void>
  read(view: any): T
  /** Returns the URL parameters from which the handler recreates the query. */
  encodeParameters(signal: AbortSignal): object | Promise<object>
  encodeResult(result: T, signal: AbortSignal): W | Promise<W>
  decodeResult(body: W, signal: AbortSignal): T | Promise<T>
}

/** The result of one partition, and the lag if a standby served it. */
export interface PartitionAnswer<T> {
  readonly result: T
  readonly standbyLag?: number | undefined
}

/** Rejects with an `InvalidStateStoreError` unless this instance can read the partition now. */
export async function queryLocalPartition<T>(
  streams: LocalSource,
  store: string,
  partition: number,
  query: PartitionQuery<T>,
  includeStandbys: boolean,
): Promise<PartitionAnswer<T>> {
  if (query.waitForTurn) await query.waitForTurn()
  const partitionResult = streams.query({ store, partitions: [partition], includeStandbys, run: query.read })[0]!
  if (!partitionResult.ok) throw partitionResult.error
  return partitionResult
}
