/** The state of `millrace dev`. */
export interface DevStatus {
  readonly modulePath: string
  /** `invalid`: the module cannot be loaded or started. `stopped`: the running topology has failed. */
  readonly state: 'loading' | 'running' | 'invalid' | 'stopped'
  readonly error: string | undefined
  /** The step during which the topology failed. */
  readonly failedStepId?: number | undefined
  /** Increases whenever the steps or their results may have changed. */
  readonly version: number
  readonly stepCount: number
  /** The wall-clock time that processors see. */
  readonly clockMs: number
  readonly inputs: readonly InputView[]
}

/** A topic, or a topic pattern, to which records can be sent. */
export interface InputView {
  readonly name: string
  readonly isPattern: boolean
  readonly keySerde: string | undefined
  readonly valueSerde: string | undefined
  readonly lastRecord?: RecordForm | undefined
}

/** The fields of the form that sends a record. An empty key or value is null. */
export interface RecordForm {
  readonly topic: string
  readonly key: string
  readonly value: string
  readonly timestamp: string
  readonly headers: string
}

/** A record, with its key and value in JavaScript notation. */
export interface TracedRecord {
  readonly key: string
  readonly value: string
  readonly timestamp: number
  readonly headers?: string | undefined
}

/** A sent record or an advance of the clock. Step 0 is the start of the topology. */
export interface StepView {
  readonly id: number
  readonly topic?: string | undefined
  readonly record?: TracedRecord | undefined
  readonly durationMs?: number | undefined
  /** Why the record was not sent after a reload. */
  readonly rejection?: string | undefined
  readonly isProcessed: boolean
  readonly outputCount: number
  readonly dropReason?: string | undefined
  readonly hasError: boolean
  readonly hasStoreWrite: boolean
}

/** A record that a sink has written to a topic other than a repartition topic. */
export interface OutputView {
  readonly id: number
  readonly topic: string
  readonly record: TracedRecord
  /** The step that caused it. */
  readonly stepId: number
}

/** A slice of a list, newest first. */
export interface ListSlice<T> {
  readonly items: readonly T[]
  readonly totalCount: number
}

/** A store's return value, or one entry of the iterator that it returned. */
export interface StoreResult {
  readonly text: string
  /** The step that wrote the entry. */
  readonly writerStepId?: number | undefined
  /** How many records the node had forwarded before it read the result. */
  readonly forwardCount: number
}

/** One call of a store's method. */
export interface StoreCall {
  readonly kind: 'store'
  readonly store: string
  /** The method with its arguments. */
  readonly call: string
  readonly isIterator: boolean
  readonly results: readonly StoreResult[]
  /** The first later steps that read what the call wrote. */
  readonly readerStepIds: readonly number[]
}

/** What a node did during a call. */
export type TraceEvent =
  | StoreCall
  | { readonly kind: 'output'; readonly topic: string; readonly outputId: number | undefined }
  | { readonly kind: 'drop' | 'error' | 'retry' | 'deadLetter'; readonly text: string }

/** One call of a node. */
export interface SpanView {
  readonly node: string
  readonly taskId: string
  readonly kind: 'source' | 'record' | 'punctuation' | 'init'
  /** The number of its ancestors that have several children. */
  readonly depth: number
  /** Whether it is one of several children. */
  readonly startsBranch: boolean
  /** The topic that a source read. */
  readonly topic?: string | undefined
  readonly record?: TracedRecord | undefined
  /** The time that a punctuator was called with. */
  readonly timeMs?: number | undefined
  readonly events: readonly TraceEvent[]
  readonly omittedEventCount: number
  readonly hasForwarded: boolean
  readonly isRolledBack: boolean
}

/** The calls that a step caused, depth first, or only those that lead to `output`. */
export interface TraceView {
  readonly step: StepView
  readonly output: OutputView | undefined
  readonly spans: readonly SpanView[]
  readonly isTruncated: boolean
}

/** A test for the test driver, to be saved next to the module. */
export interface ExportedTest {
  readonly fileName: string
  readonly source: string
}
