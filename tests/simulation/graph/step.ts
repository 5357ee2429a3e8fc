import type { StoreBuilder, Topology } from 'millrace'
import type { StreamsBuilder } from 'millrace/dsl'
import type { Event } from '../events.ts'

/** The hooks that a run provides to the graph's processors. */
export interface RunHooks {
  /** Simulates a remote call, which has latency and may fail or hang. Absent in the synchronous run. */
  readonly remoteCall?: () => Promise<void>
  /** Throws if a processor is to fail now. */
  throwIfFailureInjected(): void
  /** Whether the stuck task still writes records that exceed Kafka's size limit. */
  isStuck(): boolean
  wrapStore(builder: StoreBuilder): StoreBuilder
  /** Called with the ids of the events that `step` has counted as dropped. */
  onDropped(step: string, ids: readonly string[]): void
}

/** The arguments for building a step. */
export interface BuildContext {
  readonly name: string
  readonly builder: StreamsBuilder
  readonly hooks: RunHooks
  /** Defers a change that only the Processor API can make until the topology is built. */
  afterBuild(change: (topology: Topology) => void): void
}

/** One record that a step has forwarded. */
export interface Result {
  /** The partition of the task that forwarded it. */
  readonly task: number
  readonly key: string | null
  readonly event: Event | null
  readonly timestamp: number
  readonly headers: string
}

/** The final rows of a table, by key. */
export type Rows = Map<string, Event>

/** What a step's results depend on, besides the records that it gets. */
export type Dependence =
  /** Nothing: each record is processed independently. */
  | 'nothing'
  /** Nothing, but results are emitted after an arbitrary delay. */
  | 'delay'
  /** The order of each key's records. */
  | 'key order'
  /** The same, except for the final rows. */
  | 'key order until the end'
  /** The order of all records that the step receives in a task. */
  | 'order'
  /** The order of all records of its task, including those that the step does not receive. */
  | 'stream time'
  /** The wall clock, or when the task was restored. */
  | 'chance'

/** The type of a step's output, which determines the operators that can follow it. */
export interface Shape {
  readonly kind: 'stream' | 'table' | 'global' | 'readOnly' | 'end'
  /** `standard` flows are co-partitioned. In an `own` one each key is in one task, and in a `scattered` one not. */
  readonly placement: 'standard' | 'own' | 'scattered'
  /** The task count, or 0 if it can increase. */
  readonly tasks: number
  /** Whether the DSL requires a repartition before a keyed operator. */
  readonly rekeyed?: boolean
  /** Whether it comes straight from a pattern, whose topics cannot be co-partitioned with others. */
  readonly byPattern?: boolean
  /** For a table: its keys are windows; closed windows are removed; it can be joined; it is versioned. */
  readonly windowed?: boolean
  readonly closing?: boolean
  readonly stored?: boolean
  readonly historyMs?: number | undefined
  /** For a table: no id is ever removed from its rows. */
  readonly isAppendOnly?: boolean
}

/** One operator in a graph, with the properties that the oracle needs. */
export interface StepSpec {
  readonly operator: string
  /** Printed in failure reports. An option that is `true` counts as a feature. */
  readonly options?: Readonly<Record<string, unknown>>
  readonly parents: readonly Step[]
  readonly shape: Shape
  readonly dependsOn: Dependence
  /** The topics of a source. */
  readonly topics?: readonly string[]
  /** How its records reach it, unless directly or through input topics that are there from the start. */
  readonly via?: 'repartition' | 'foreign key' | 'changing topics'
  /** Whether each key comes from one key of the parent. Default true. */
  readonly keepsKeysApart?: boolean
  /** The parents whose events it must forward, drop, dead-letter or buffer, for each id that it `accepts`. */
  readonly preservedParents?: readonly Step[]
  readonly accepts?: (id: string) => boolean
  /** Matches the name suffixes of the stores that buffer events. */
  readonly bufferStores?: RegExp | undefined
  /** Whether a punctuator forwards its results, so that no source record is their cause. */
  readonly punctuates?: boolean
  /** Whether duplicate processing can change its final rows. */
  readonly countsRepeats?: boolean
  /** Whether its stores finally contain every event that it has forwarded. */
  readonly storesAllEvents?: boolean
  /** Computes the expected final rows from the parents' results, with plain maps. */
  readonly computeRows?: (inputs: readonly (readonly Result[])[]) => Rows
  /** Returns the DSL's stream or table. */
  build(buildContext: BuildContext, ...parents: any[]): unknown
}

/** A step of a graph. Its stores and topics have its name. */
export interface Step extends StepSpec {
  readonly name: string
}

/** Applies `updates` and returns the rows. Skips the outdated updates that a versioned table also forwards. */
export function computeFinalRows(updates: readonly Result[], { historyMs }: Pick<Shape, 'historyMs'> = {}): Rows {
  const latest = new Map<string, Result>()
  for (const update of updates) {
    if (update.key === null) continue
    const isOutdated = historyMs !== undefined && update.timestamp < (latest.get(update.key)?.timestamp ?? 0)
    if (!isOutdated) latest.set(update.key, update)
  }
  return new Map([...latest].flatMap(([key, { event }]) => (event ? [[key, event]] : [])))
}

/** The step as one line. */
export function describeStep({ name, operator, parents, topics, options = {} }: Step): string {
  const enabledOptions = Object.entries(options).filter(([, value]) => value !== false && value !== undefined)
  const settings = enabledOptions.map(([option, value]) => (value === true ? option : `${option} ${value}`))
  const inputs = topics ?? parents.map((parent) => parent.name)
  return `${name} = ${operator} (${inputs.join(', ')})${settings.length > 0 ? `: ${settings.join(', ')}` : ''}`
}
