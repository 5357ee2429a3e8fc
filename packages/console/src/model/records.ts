import type { RecordPosition } from './activity.ts'

/** A key or value as text, so that no integer loses precision in the page. */
export interface Field {
  readonly text: string
  /** Whether `text` is JSON. Otherwise it is a string, or bytes in hex. */
  readonly isJson: boolean
  readonly isTruncated?: boolean | undefined
  /** Why deserialization failed. `text` then has the bytes. */
  readonly error?: string | undefined
}

/** A record of a topic, or an entry of a store, which has no offset. */
export interface RecordView {
  readonly partition: number
  readonly offset?: number | undefined
  readonly timestamp: number
  readonly key: Field
  readonly window?: { readonly start: number; readonly end: number } | undefined
  readonly value: Field
  readonly headers: readonly (readonly [name: string, value: string])[]
}

/** One page of a listing. */
export interface Page<T> {
  readonly items: readonly T[]
  /** Selects the next page. A search reads a bounded number of offsets, so an empty page can have a next one. */
  readonly nextCursor: string | undefined
}

/** A topic that the application reads or writes. */
export interface TopicView {
  readonly name: string
  readonly role: 'input' | 'output' | 'repartition' | 'changelog' | 'dead letters'
  /** 0 if the topic does not exist. */
  readonly partitionCount: number
  /** The sum of the partitions' offset ranges. It includes compacted records and transaction markers. */
  readonly offsetCount: number
}

/** A dead letter, with the record's original headers. */
export interface DeadLetterView extends RecordView {
  readonly state: string
  readonly node: string | undefined
  readonly store: string | undefined
  readonly code: string | undefined
  readonly error: string
  readonly origin: RecordPosition | undefined
}

/** The size of one partition of a store. */
export interface StorePartitionView {
  readonly partition: number
  /** Undefined if the store has no topic. */
  readonly changelogOffsetCount: number | undefined
  /** Undefined unless the owner has responded. */
  readonly diskBytes: number | undefined
}

/** One page of a store's entries. */
export interface StorePage extends Page<RecordView> {
  /** The instances have the current entries, and the changelog has the committed ones. */
  readonly source: 'instances' | 'changelog'
}

/** A key's entries, which are several if it has windows, or its changes. The newest is first. */
export interface KeyRows {
  readonly items: readonly RecordView[]
  /** Whether older rows were omitted. */
  readonly isTruncated: boolean
}

/** The most frequent keys among the recently sampled records of one task. */
export interface TaskHotKeysView {
  readonly taskId: string
  readonly sampleCount: number
  /** The task's input records per second. */
  readonly rate: number | null
  readonly keys: readonly { readonly topic: string; readonly key: Field; readonly share: number }[]
}
