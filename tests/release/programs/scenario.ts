import type { StreamsConfig, Topology } from 'millrace'

/**
 * An application and its input, before and after an upgrade. Input is a space-separated list of steps: a record is
 * `topic:key=value@time`, where `_` is null and the topic defaults to `in`, and `+ms` advances the wall clock.
 */
export interface Scenario {
  /** It writes text to `out`. Each topic's name starts with the prefix. */
  readonly topology: (prefix: string) => Topology<any>
  /** The release's input. After the step `hold:text`, it stops reading the topics whose names contain `text`. */
  readonly before: string
  /** The input of the current code. */
  readonly after: string
  /** Overrides the default test configuration. */
  readonly config?: Partial<StreamsConfig>
  /** Default: exactly once. */
  readonly atLeastOnce?: boolean
  /** The state has no changelog, so it is lost with the disk. */
  readonly needsDisk?: boolean
}
