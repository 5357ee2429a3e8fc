import { type Attributes, type MeterProvider, metrics, type Observable } from '@opentelemetry/api'
import type { KafkaStreams } from '../kafka-streams.ts'
import { INSTRUMENTS } from './metrics.ts'

/** Options of `observeMetrics`. */
export interface ObserveOptions {
  /** The provider that receives the metrics. Default: the global provider. */
  readonly meterProvider?: MeterProvider | undefined
  /** Added to every data point, for example to tell two applications in one process apart. */
  readonly attributes?: Attributes | undefined
}

/**
 * Publishes `streams.metrics()` through OpenTelemetry, and reads it once per collection. A task's counters start at 0
 * when the task is assigned to the instance, and count replayed records again. `millrace run` serves the same metrics
 * under Prometheus names, such as `millrace_records_processed_total`.
 *
 * | Name, after `millrace.` | Attributes | What it measures |
 * |---|---|---|
 * | `running`, `tasks` | state | Whether the instance is `RUNNING`, and how many tasks are running, restoring or failed |
 * | `task.failing` | task | 1 while the task keeps failing |
 * | `calls.in_flight` | task | Asynchronous calls that have not finished |
 * | `reader` | kind | 1 for the driver in use: `native` or `binding` |
 * | `records.processed`, `records.failed` | task, node | Records that a node received, and those on which it failed |
 * | `processing.time` | task, node | Seconds in a node, without its children, estimated by sampling. They include its punctuations and its waits for its own promises. |
 * | `records.dropped` | task, node, reason | Dropped nulls, late records, and records that a handler skipped |
 * | `join.misses` | task, node | Records that found no row in a table, and records whose window in a stream-stream join closed without a match. A left join counts only its left side, and an inner join omits records from before its task started. |
 * | `records.refused` | | Records that a broker rejected and the error handler skipped |
 * | `input.lag` | task, topic, partition | Records that have not been processed yet |
 * | `task.latency` | task | The time from a record's timestamp until it was processed, sampled once per batch |
 * | `standby.lag`, `standby.failing` | task | How many offsets a standby is behind, and 1 while it keeps failing |
 * | `task.restarts` | task | How often the task returned to its last commit |
 * | `commits`, `commits.failed`, `commit.time`, `commit.wait` | | Commits, failed commits, the time spent committing, and the time that commits waited for calls |
 * | `task.watermark` | task | The task's upstream watermark, in seconds since 1970 |
 * | `task.blocked` | task, topic, partition | 1 for the upstream partition that holds back the task's watermark |
 * | `store.watermark` | task, store | The event time up to which the store's operator has closed its windows, in seconds since 1970 |
 * | `store.size`, `store.cache.hits`, `store.cache.misses`, `store.restore.progress` | task, store | Bytes on disk, cache hits and misses, and the fraction restored |
 *
 * @param streams - The instance to observe.
 * @param options - The meter provider, and attributes for every data point.
 * @returns A function that stops the publishing.
 * @example
 * ```ts
 * import type { KafkaStreams } from 'millrace'
 * import { observeMetrics } from 'millrace/opentelemetry'
 *
 * declare const streams: KafkaStreams
 *
 * const stopObserving = observeMetrics(streams, { attributes: { application: 'payments' } })
 * await streams.closed.finally(stopObserving)
 * ```
 */
export function observeMetrics(streams: Pick<KafkaStreams, 'metrics'>, options: ObserveOptions = {}): () => void {
  const meter = (options.meterProvider ?? metrics.getMeterProvider()).getMeter('millrace')
  const observables: Observable[] = INSTRUMENTS.map(({ name, kind, unit, description }) =>
    kind === 'counter'
      ? meter.createObservableCounter(name, { unit, description })
      : meter.createObservableGauge(name, { unit, description }),
  )
  const collect: Parameters<typeof meter.addBatchObservableCallback>[0] = (result) => {
    const snapshot = streams.metrics()
    for (const [index, { getPoints }] of INSTRUMENTS.entries()) {
      for (const [value, attributes] of getPoints(snapshot)) {
        if (value !== undefined) result.observe(observables[index]!, value, { ...options.attributes, ...attributes })
      }
    }
  }
  meter.addBatchObservableCallback(collect, observables)
  return () => meter.removeBatchObservableCallback(collect, observables)
}
