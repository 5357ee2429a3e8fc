/** One value for each sample, oldest first. Null marks a sample without data. */
export type Series = readonly (number | null)[]

/** The latest sample of a running application, and the history of the last minutes. */
export interface Activity {
  /** The time of each element of a `Series`. */
  readonly sampleTimesMs: readonly number[]
  /** Set while the brokers are unreachable. What comes from them is then that of their last response. */
  readonly brokerError: string | undefined
  readonly state: 'stopped' | 'rebalancing' | 'stable' | 'unknown'
  readonly missingTopics: readonly string[]
  readonly taskCount: number
  readonly failingTaskCount: number
  readonly instances: readonly InstanceView[]
  readonly lag: Series
  /** The sums over all nodes. `rate` counts only the records of input topics. */
  readonly totals: Pick<NodeActivity, 'rate' | 'dropRate' | 'errorRate'>
  /** Empty unless an instance has responded. */
  readonly nodes: readonly NodeActivity[]
  readonly topicLags: readonly { readonly name: string; readonly lag: number }[]
  readonly storeSizes: readonly { readonly name: string; readonly diskBytes: number }[]
}

/** A member of the group, or a configured address that matches no member. */
export interface InstanceView {
  readonly name: string
  readonly address: string | undefined
  readonly taskCount: number
  /** Why the instance's figures are missing. */
  readonly error: string | undefined
}

/** One node, summed over its tasks. Rates are per second, and counts start at the assignment of each task. */
export interface NodeActivity {
  readonly name: string
  readonly rate: Series
  readonly dropRate: Series
  readonly errorRate: Series
  /** The node's fraction of the processing time of all nodes. */
  readonly timeShare: Series
  readonly timePerRecordMs: number | null
  readonly processedCount: number
  readonly errorCount: number
  readonly dropCounts: readonly (readonly [reason: string, count: number])[]
}

/** The position of a record. */
export interface RecordPosition {
  readonly topic: string
  readonly partition: number
  readonly offset: number
}

/** One task. `state`, `restoreProgress`, `failure` and `stores` come from its owner, and the rest from the brokers. */
export interface TaskView {
  readonly id: string
  readonly owner: string | undefined
  readonly state: string | undefined
  readonly lag: number
  /** Committed offsets per second. */
  readonly rate: number | null
  /** 0 if the lag is no more than one commit's records. Null while the lag is not decreasing. */
  readonly catchUpSeconds: number | null
  readonly inputs: readonly {
    readonly topic: string
    readonly committed: number | null
    readonly end: number
    readonly lag: number
  }[]
  readonly standbys: readonly { readonly instance: string; readonly isWarm: boolean; readonly lag: number | null }[]
  /** From 0 to 1. Set only during a restore. */
  readonly restoreProgress: number | undefined
  /** The upstream watermark. Set only if the task reads a repartition topic. */
  readonly watermark:
    | { readonly timeMs: number; readonly blockedBy?: Omit<RecordPosition, 'offset'> | undefined }
    | undefined
  readonly streamTimeMs: number | undefined
  readonly failure:
    | {
        readonly code: string | undefined
        readonly message: string
        readonly attempt: number
        readonly record: RecordPosition | undefined
      }
    | undefined
  readonly stores: readonly {
    readonly name: string
    readonly diskBytes: number
    readonly cacheHitRate: number | undefined
  }[]
}
