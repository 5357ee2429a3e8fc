import type { TopicPartition } from '#kafka'
import type { InputQueue } from '../input/input-queue.ts'
import type { TaskScope } from '../scope.ts'
import { FloorMap } from './floor-map.ts'
import { type InputTime, MAX_CONFIRMATION_AGE_MS } from './input-time.ts'
import {
  createUnknownProgress,
  type SampleId,
  type SourceBound,
  type TopicProgress,
  type UpstreamProgress,
} from './upstream-tracker.ts'

/** The upstream watermark of a task that reads a repartition topic. */
export interface TaskWatermark {
  /** The event time up to which the task has read all that its upstream tasks will write, or -1 while it is unknown. */
  readonly timeMs: number
  /** The upstream partition that holds the watermark back. Absent if the task waits for nothing. */
  readonly blockedBy?: TopicPartition | undefined
}

/** Why a task needs a sample: a record waits for a table, or only a clock is behind. */
export type SampleDemand = 'record' | 'clock'

/**
 * What a task had fetched when a sample started. Only these records benefit from the sample's finding that an upstream
 * partition is caught up, because a later record may belong to a backlog that the sample has not seen.
 */
interface FetchSnapshot {
  /** The fetch position of each input. */
  readonly positions: readonly number[]
  /** The largest timestamp below these positions that the task has processed. */
  maxTimeMs: number
}

interface AppliedBound extends SourceBound {
  readonly snapshot: FetchSnapshot | undefined
}

/** The upstream watermark of one repartition input. */
export class InputWatermark {
  timeMs = -1
  blockedBy: TopicPartition
  holdMs = Number.POSITIVE_INFINITY
  /** The oldest sample at whose start an upstream partition was last known to be caught up. */
  caughtUpAt: SampleId
  private readonly queue: InputQueue
  private readonly pending = new FloorMap<{ readonly progress: UpstreamProgress; readonly endOffset: number }>()
  private progress: UpstreamProgress
  private endOffset = -1
  private bounds: readonly AppliedBound[]

  constructor(queue: InputQueue) {
    this.queue = queue
    this.blockedBy = { topic: queue.topic, partition: queue.partition }
    this.progress = createUnknownProgress(this.blockedBy)
    this.bounds = this.progress.bounds.map((bound) => ({ ...bound, snapshot: undefined }))
    this.caughtUpAt = this.bounds[0]!.caughtUpAt
  }

  getInputTime(nowMs: number): InputTime {
    const { inputTime } = this.progress
    const isCurrent =
      this.pending.size === 0 &&
      this.queue.position <= this.endOffset &&
      nowMs - this.caughtUpAt.startedAtMs <= MAX_CONFIRMATION_AGE_MS
    const isHeld = this.holdMs < inputTime.timeMs
    if (!isHeld && (isCurrent || !inputTime.isIdle)) return inputTime
    return { ...inputTime, timeMs: Math.min(inputTime.timeMs, this.holdMs), isIdle: false, emptyPartition: undefined }
  }

  /** Returns an upstream partition that may still write a record that the head of `stream` must see. */
  findBlocker(stream: InputQueue): TopicPartition | undefined {
    for (let index = 0; index < this.bounds.length; index++) {
      const { timeMs, snapshot, partition } = this.bounds[index]!
      const isCovered = snapshot !== undefined && stream.nextOffset < snapshot.positions[stream.index]!
      if (!isCovered && timeMs <= stream.head!.timestamp) return partition
    }
    return undefined
  }

  add({ progress, endOffsets }: TopicProgress): void {
    const endOffset = endOffsets[this.queue.partition]
    if (endOffset !== undefined) this.pending.set(endOffset, { progress, endOffset })
  }

  /** Applies the latest progress whose end offset the task has reached. */
  advance(snapshots: FloorMap<FetchSnapshot>): void {
    const reached = this.pending.take(this.queue.nextOffset)
    if (reached) {
      this.progress = reached.progress
      this.endOffset = reached.endOffset
      this.bounds = reached.progress.bounds
        .map((bound) => ({ ...bound, snapshot: snapshots.get(bound.caughtUpAt.sequence) }))
        .sort((a, b) => a.caughtUpAt.sequence - b.caughtUpAt.sequence)
      this.caughtUpAt = this.bounds[0]!.caughtUpAt
    }
    const { hold } = this.progress
    this.holdMs = hold?.timeMs ?? Number.POSITIVE_INFINITY
    this.timeMs = this.holdMs
    if (hold) this.blockedBy = hold.partition
    for (const { timeMs, snapshot, partition } of this.bounds) {
      const boundMs = Math.max(timeMs, snapshot?.maxTimeMs ?? -1)
      if (boundMs >= this.timeMs) continue
      this.timeMs = boundMs
      this.blockedBy = partition
    }
  }
}

/** Turns samples into the watermarks of one task's repartition inputs. */
export class UpstreamWatermarks {
  /** The repartition topics that the task reads. */
  readonly topics: readonly string[]
  /** The partition for which an input record is waiting. */
  recordBlocker: TopicPartition | undefined
  /** Whether a processor has asked for the idle time, which depends on recent samples. */
  tracksIdleTime = false
  private readonly queues: readonly InputQueue[]
  private readonly watermarks: readonly InputWatermark[]
  private readonly scope: TaskScope
  private readonly snapshots = new FloorMap<FetchSnapshot>()

  constructor(queues: readonly InputQueue[], scope: TaskScope) {
    this.queues = queues
    this.scope = scope
    this.watermarks = queues.flatMap(({ watermark }) => watermark ?? [])
    this.topics = queues.flatMap(({ watermark, topic }) => (watermark ? topic : []))
  }

  get demand(): SampleDemand | undefined {
    if (this.recordBlocker) return 'record'
    const { streamTimeMs, inputSchedules } = this.scope
    const followsInputs = this.tracksIdleTime || inputSchedules.dueMs < Number.POSITIVE_INFINITY
    return followsInputs || this.watermarks.some(({ timeMs }) => timeMs < streamTimeMs) ? 'clock' : undefined
  }

  getWatermark(): TaskWatermark {
    const { timeMs, blockedBy } = this.watermarks.reduce((a, b) => (b.timeMs < a.timeMs ? b : a))
    const blocker = this.recordBlocker ?? (timeMs < this.scope.streamTimeMs ? blockedBy : undefined)
    return blocker ? { timeMs, blockedBy: blocker } : { timeMs }
  }

  /** Call this before the sample's first request. */
  onSampleStart({ sequence }: SampleId): void {
    const previous = this.snapshots.last
    if (previous && this.queues.every(({ position, index }) => position === previous.positions[index])) {
      previous.maxTimeMs = this.scope.streamTimeMs
      return
    }
    const positions = this.queues.map(({ position }) => position)
    this.snapshots.set(sequence, { positions, maxTimeMs: this.scope.streamTimeMs })
  }

  onSampleComplete(progressByTopic: ReadonlyMap<string, TopicProgress>): void {
    for (const [index, topic] of this.topics.entries()) {
      const progress = progressByTopic.get(topic)
      if (progress) this.watermarks[index]!.add(progress)
    }
  }

  /** The task must be drained, because a record that is still inside the topology counts as unread. */
  advance(): void {
    this.snapshots.forEach(this.updateMaxTime)
    let oldestSequence = Number.POSITIVE_INFINITY
    for (const watermark of this.watermarks) {
      watermark.advance(this.snapshots)
      oldestSequence = Math.min(oldestSequence, watermark.caughtUpAt.sequence)
    }
    this.snapshots.deleteBefore(oldestSequence)
  }

  private readonly updateMaxTime = (snapshot: FetchSnapshot): void => {
    for (const { nextOffset, index, partitionTimeMs } of this.queues) {
      if (nextOffset <= snapshot.positions[index]!) snapshot.maxTimeMs = Math.max(snapshot.maxTimeMs, partitionTimeMs)
    }
  }
}
