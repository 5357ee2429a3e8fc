import type { KeyValueIterator, ReadOnlySessionStore, SessionStore, Windowed } from '#core'
import type { Range } from '../engine/engine.ts'
import { EMPTY } from '../format/bytes.ts'
import { createSingleKeyRange, decodeTimedKey, encodeTimeBound, readStoredTime } from '../format/timed-key.ts'
import { createKeyLookup, type QueryMethods, View } from '../partition/view.ts'
import { createTimeRange } from '../table/ranges.ts'
import { Scan } from '../table/scan.ts'
import type { SessionPartition } from './session-partition.ts'

/** The size of the key suffix in the store and in the changelog: the session's end and start. */
export const SESSION_SUFFIX_BYTES = 16

/** The methods that interactive queries can call on a session store. */
export const SESSION_QUERY_METHODS: QueryMethods<ReadOnlySessionStore<unknown, unknown>> = {
  fetchSession: createKeyLookup(3),
  fetch: createKeyLookup(1),
  backwardFetch: createKeyLookup(1),
  findSessions: createKeyLookup(3),
  backwardFindSessions: createKeyLookup(3),
}

type Sessions<K, V> = KeyValueIterator<Windowed<K>, V>

const ALL_TIMES = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY]

/** The processor-facing API of a session store. */
export class SessionView<K, V> extends View<SessionPartition<K, V>> implements SessionStore<K, V> {
  put(session: Windowed<K>, value: V | null): void {
    const { partition, access } = this
    const codec = partition.codec
    access.assertWritable(this.name)
    const key = this.serializeKey(session?.key)
    const startMs = codec.checkTime(session.start, 'session.start')
    const endMs = codec.checkTime(session.end, 'session.end')
    if (startMs > endMs)
      throw codec.createArgumentError(`session.end (${endMs}) must be at least session.start (${startMs}).`)
    partition.write(key, codec.serializeEntry(value, access, null, this.getChangelogTimestamp(endMs)), startMs, endMs)
  }

  remove(session: Windowed<K>): void {
    this.put(session, null)
  }

  deleteThrough(endMs: number, maxRows?: number): boolean {
    return this.deleteRowsThrough(endMs, maxRows)
  }

  fetchSession(key: K, startMs: number, endMs: number): V | null {
    const codec = this.partition.codec
    codec.checkTime(startMs, 'startMs')
    codec.checkTime(endMs, 'endMs')
    const entry = this.partition.read(this.serializeKey(key), startMs, endMs)
    return entry === null ? null : codec.readValue(entry, this.access)
  }

  fetch(...keys: unknown[]): Sessions<K, V> {
    return this.scanByKey([...keys, ...ALL_TIMES], false)
  }

  backwardFetch(...keys: unknown[]): Sessions<K, V> {
    return this.scanByKey([...keys, ...ALL_TIMES], true)
  }

  findSessions(...args: unknown[]): Sessions<K, V> {
    if (args.length > 2) return this.scanByKey(args, false)
    const times = this.partition.codec.checkTimeRange(this.getEarliestLiveEnd(args[0]), args[1])
    return this.scan(createTimeRange(times.fromMs, times.toMs), times.fromMs, Number.POSITIVE_INFINITY)
  }

  backwardFindSessions(...args: unknown[]): Sessions<K, V> {
    return this.scanByKey(args, true)
  }

  /** `args` are a key or two bounds, the earliest end and the latest start. */
  private scanByKey(args: unknown[], reverse: boolean): Sessions<K, V> {
    const earliestEndMs = this.getEarliestLiveEnd(args.at(-2))
    const latestStartMs = this.partition.codec.checkTimeBound(args.at(-1))
    const impliedTimes = { fromMs: earliestEndMs, toMs: this.partition.getLatestEndMs(latestStartMs) }
    if (args.length <= 3) {
      const range = createSingleKeyRange(this.serializeKey(args.at(-3)), impliedTimes, reverse)
      return this.scan(range, earliestEndMs, latestStartMs)
    }
    const low = this.serializeBound(args[0])
    const high = this.serializeBound(args[1])
    const from = low ? encodeTimeBound(low, earliestEndMs) : EMPTY
    const to = high && encodeTimeBound(high, impliedTimes.toMs + 1)
    return this.scan({ from, to, impliedTimes, reverse }, earliestEndMs, latestStartMs)
  }

  private getEarliestLiveEnd(timeMs: unknown): number {
    return Math.max(Math.ceil(this.partition.codec.checkTimeBound(timeMs)), this.partition.expiredThroughMs + 1)
  }

  private scan(range: Range, earliestEndMs: number, latestStartMs: number): Sessions<K, V> {
    const { table, codec } = this.partition
    return new Scan(table, range, (row) => {
      const start = readStoredTime(row.key, 8)
      const end = row.time!
      if (end < earliestEndMs || start > latestStartMs) return undefined
      const key = codec.readKey(decodeTimedKey(row.key, SESSION_SUFFIX_BYTES), this.access)
      return { key: { key, start, end }, value: codec.readValue(row.entry, this.access) }
    })
  }
}
