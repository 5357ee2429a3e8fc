import type { QueryName } from './nexmark/queries.ts'

/** What is done with each record. */
export type Logic =
  | 'copy'
  | 'json'
  | 'avro'
  | 'count'
  | 'window'
  | 'session'
  | 'join'
  | 'suppress'
  | 'table-join'
  | 'nexmark'
  | 'realistic'

/** The parameters of one implementation's process. It is passed as JSON, also to Java. */
export interface Job {
  readonly id: string
  readonly brokers: string
  /** The input topic. In `nexmark` and `realistic`, the prefix of the input topics. */
  readonly input: string
  /** The right side of a join. */
  readonly secondInput: string
  readonly output: string
  /** The address of a Schema Registry, and the schema of the records in `avro` or `realistic`. */
  readonly registry: string
  readonly schema: string
  readonly stateDir: string
  readonly records: number
  readonly keys: number
  readonly partitions: number
  readonly firstTimestamp: number
  readonly logic: Logic
  readonly query?: QueryName
  /** In `nexmark` and `realistic`, the number of non-null results after which Millrace has finished. */
  readonly resultCount?: number
  readonly exactlyOnce?: boolean
  readonly compression?: 'lz4'
  /** The producer's `linger.ms`. By default, each implementation has its own default. */
  readonly lingerMs?: number
  /**
   * Absent: process all records. `crash`: then exit by SIGKILL. `restore`: only restore, or only read the changelog.
   * `serve`: run with default settings until standard input ends.
   */
  readonly mode?: 'crash' | 'restore' | 'serve'
  /** `free`: a stub reader and a stub writer. `metrics`: OpenTelemetry collects once per second. */
  readonly variant?: 'dsl' | 'free' | 'metrics'
}

/** Resource usage of an implementation, from its first record to its last commit. */
export interface Measurement {
  readonly seconds: number
  readonly cpuSeconds: number
  readonly peakBytes: number
}

// These agree with Dataset.java.
export const WINDOW_MS = 300_000
export const SESSION_GAP_MS = 30_000
export const JOIN_DIFFERENCE_MS = 10_000
export const JOIN_GRACE_MS = 50_000
export const EVENT_SCHEMA: string = JSON.stringify({
  type: 'record',
  name: 'Event',
  fields: Object.entries({
    id: 'long',
    user: 'string',
    page: 'string',
    amount: 'int',
    currency: 'string',
    paid: 'boolean',
    seen: 'boolean',
  }).map(([name, type]) => ({ name, type })),
})

export const COMMIT_INTERVAL_MS = 5000

/** Parses the job from the first command-line argument. */
export function readJob(): Job {
  return JSON.parse(process.argv[2]!)
}

/** Starts measuring. The result prints the measurement. */
export function startStopwatch(): () => void {
  const startedMs = performance.now()
  const startedCpu = process.cpuUsage()
  return () => {
    const { user, system } = process.cpuUsage(startedCpu)
    const measurement: Measurement = {
      seconds: (performance.now() - startedMs) / 1000,
      cpuSeconds: (user + system) / 1e6,
      peakBytes: process.resourceUsage().maxRSS * 1024,
    }
    console.log(JSON.stringify(measurement))
  }
}

/** The per-record logic of the hand-written implementations. */
export function transformValue(logic: Logic, value: Buffer): Buffer {
  if (logic === 'copy') return value
  const event = JSON.parse(value.toString())
  event.seen = true
  return Buffer.from(JSON.stringify(event))
}

/** Returns the client settings of the hand-written implementations, with Millrace's guarantee and tuning. */
export function createClientSettings({ brokers, id }: Job): { consumer: object; producer: object } {
  return {
    consumer: {
      'bootstrap.servers': brokers,
      'group.id': id,
      'enable.auto.commit': false,
      'auto.offset.reset': 'earliest',
      'fetch.queue.backoff.ms': 10,
      'fetch.wait.max.ms': 100,
    },
    producer: { 'bootstrap.servers': brokers, 'enable.idempotence': true, partitioner: 'murmur2_random' },
  }
}
