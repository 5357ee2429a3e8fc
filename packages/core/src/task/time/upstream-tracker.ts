// A repartition topic interleaves the output of several tasks, so its timestamps do not tell how far each has come. The
// tracker derives that from samples. A sample reads the group's committed offsets, and then the end offsets:
//
// - A commit follows its output. So the output for all input below the committed offsets is below the end offsets.
// - A source partition has processed everything that existed at the start of a sample once its committed offset reaches
//   that sample's end offset.
// - A task that reads one repartition topic and writes another passes on the progress of the first, as of its committed
//   offset. It needs no watermark of its own for that, so tasks never wait for each other's samples.
import { type CommittedOffset, partitionKey, type TopicPartition } from '#kafka'
import type { RepartitionPlan, SourcePlan, TopologyPlan } from '../../topology/plan/plan-types.ts'
import { decodeOffsetMetadata } from '../input/offset-metadata.ts'
import { FloorMap } from './floor-map.ts'
import { getSlowestTime, type InputTime, UNKNOWN_INPUT_TIME } from './input-time.ts'

/** Identifies a sample. */
export interface SampleId {
  /** It increases with each sample of a tracker. */
  readonly sequence: number
  /** By the monotonic clock. */
  readonly startedAtMs: number
}

/** An event time, and the upstream partition that it comes from. */
export interface PartitionTime {
  readonly timeMs: number
  readonly partition: TopicPartition
}

/** A source partition has been processed up to `timeMs`, and up to its end at the start of `caughtUpAt`. */
export interface SourceBound extends PartitionTime {
  readonly caughtUpAt: SampleId
}

/** What a reader of a repartition topic has received once it reaches a sample's end offset. */
export interface UpstreamProgress {
  /** The slowest source partition for each distinct `caughtUpAt`. */
  readonly bounds: readonly SourceBound[]
  /** The oldest timestamp that an upstream operator buffers. */
  readonly hold: PartitionTime | undefined
  readonly inputTime: InputTime
}

/** The progress of one repartition topic, and the end offset from which it applies in each partition. */
export interface TopicProgress {
  readonly progress: UpstreamProgress
  readonly endOffsets: readonly number[]
}

/** Returns the topics that a source reads now. */
export type SourceTopicLookup = (
  source: SourcePlan,
) => readonly { readonly topic: string; readonly partitionCount: number; readonly topicId?: string | undefined }[]

/** A sample whose offsets the caller must read: first the committed offsets of `partitions`, then their end offsets. */
export interface Sample extends SampleId {
  readonly partitions: readonly TopicPartition[]
  /** Returns the progress by repartition topic. Both arrays are in the order of `partitions`. */
  complete(
    commits: readonly (CommittedOffset | undefined)[],
    endOffsets: readonly number[],
  ): ReadonlyMap<string, TopicProgress>
}

const NEVER: SampleId = { sequence: 0, startedAtMs: Number.NEGATIVE_INFINITY }

/** Returns the progress of a partition about which nothing is known. */
export function createUnknownProgress(partition: TopicPartition): UpstreamProgress {
  return { bounds: [{ timeMs: -1, partition, caughtUpAt: NEVER }], hold: undefined, inputTime: UNKNOWN_INPUT_TIME }
}

function selectEarlier<T extends PartitionTime | undefined>(first: T, second: T): T {
  return first === undefined || (second !== undefined && second.timeMs < first.timeMs) ? second : first
}

function mergeProgress(parts: readonly UpstreamProgress[]): UpstreamProgress {
  const bounds = new Map<SampleId, SourceBound>()
  let hold: PartitionTime | undefined
  for (const part of parts) {
    for (const bound of part.bounds)
      bounds.set(bound.caughtUpAt, selectEarlier(bounds.get(bound.caughtUpAt) ?? bound, bound))
    hold = selectEarlier(hold, part.hold)
  }
  return { bounds: [...bounds.values()], hold, inputTime: getSlowestTime(parts) }
}

/** Follows one input partition of an upstream task across samples. */
class PartitionTracker {
  readonly partition: TopicPartition
  endOffset = -1
  private topicId: string | undefined
  private committedOffset = 0
  private metadataText: string | undefined
  private metadata = decodeOffsetMetadata(undefined)
  private emptySinceMs: number | undefined
  private caughtUpAt = NEVER
  private progress: UpstreamProgress
  private readonly pendingSamples = new FloorMap<SampleId>()
  private readonly pendingProgress = new FloorMap<UpstreamProgress>()

  constructor(partition: TopicPartition) {
    this.partition = partition
    this.progress = createUnknownProgress(partition)
  }

  /** Sets the topic's current id. A different id means that the topic was recreated. */
  setTopicId(topicId: string | undefined): void {
    if (topicId !== this.topicId) this.discardCommit()
    this.topicId = topicId
  }

  /** Discards the last commit's offset and partition time. Its holds and deferred work belong to the task, and remain. */
  private discardCommit(): void {
    this.committedOffset = Math.min(this.committedOffset, 0)
    this.metadata = { ...this.metadata, partitionTimeMs: -1 }
    this.metadataText = undefined
    this.emptySinceMs = undefined
  }

  update(commit: CommittedOffset | undefined, endOffset: number): void {
    const hasEndOffsetChanged = endOffset !== this.endOffset
    if (hasEndOffsetChanged) this.emptySinceMs = undefined
    this.endOffset = endOffset
    if (!commit || commit.offset > endOffset) {
      // An offset can expire while its task is running, so the last commit stays valid while `endOffset` is unchanged.
      // Otherwise the topic may have been recreated, which `topicId` shows only after a metadata refresh.
      if (hasEndOffsetChanged) this.discardCommit()
      return
    }
    if (commit.metadata !== this.metadataText) this.metadata = decodeOffsetMetadata(commit.metadata)
    this.metadataText = commit.metadata
    // The last record before the offset is not finished while its task has deferred work.
    this.committedOffset = this.metadata.hasDeferredWork ? -1 : commit.offset
  }

  /** Returns the progress of a partition of a source topic. */
  advanceSource(sample: SampleId, inputIdleMs: number): UpstreamProgress {
    const { partition } = this
    this.pendingSamples.set(this.endOffset, sample)
    this.caughtUpAt = this.pendingSamples.take(this.committedOffset) ?? this.caughtUpAt
    const timeMs = this.metadata.partitionTimeMs
    const isEmpty = this.caughtUpAt === sample
    this.emptySinceMs = isEmpty ? (this.emptySinceMs ?? sample.startedAtMs) : undefined
    const isIdle = this.emptySinceMs !== undefined && sample.startedAtMs - this.emptySinceMs >= inputIdleMs
    return {
      bounds: [{ timeMs, partition, caughtUpAt: this.caughtUpAt }],
      hold: undefined,
      inputTime: { timeMs, maxTimeMs: timeMs, isIdle, emptyPartition: isEmpty ? partition : undefined },
    }
  }

  /** Returns the progress of a partition of a repartition topic, given the progress of that topic's writers. */
  advanceRepartition(latest: UpstreamProgress): UpstreamProgress {
    const { partition } = this
    this.pendingProgress.set(this.endOffset, latest)
    this.progress = this.pendingProgress.take(this.committedOffset) ?? this.progress
    if (this.progress === latest) return latest
    const { bounds, hold, inputTime } = this.progress
    // This partition's lag is now what delays the watermark.
    return {
      bounds: bounds.map((bound) => ({ ...bound, partition })),
      hold,
      inputTime: { ...inputTime, isIdle: false, emptyPartition: undefined },
    }
  }

  /** Adds the hold of this partition's task for the sink that writes `topic`. */
  addHold(progress: UpstreamProgress, topic: string): UpstreamProgress {
    const timeMs = this.metadata.holds?.get(topic)
    if (timeMs === undefined) return progress
    return { ...progress, hold: selectEarlier(progress.hold, { timeMs, partition: this.partition }) }
  }
}

/** Computes the progress of the writers of each repartition topic. It makes no request itself. */
export class UpstreamTracker {
  private readonly repartitions: ReadonlyMap<string, RepartitionPlan>
  private readonly getSourceTopics: SourceTopicLookup
  private readonly inputIdleMs: number
  private readonly trackers = new Map<string, PartitionTracker>()
  private sampleCount = 0

  constructor(plan: TopologyPlan, getSourceTopics: SourceTopicLookup, inputIdleMs = Number.POSITIVE_INFINITY) {
    this.repartitions = new Map(plan.repartitions.map((repartition) => [repartition.topic, repartition]))
    this.getSourceTopics = getSourceTopics
    this.inputIdleMs = inputIdleMs
  }

  /** Starts a sample of the repartition topics `topics` and of everything upstream. Samples must not overlap. */
  startSample(topics: Iterable<string>, startedAtMs: number): Sample {
    const id: SampleId = { sequence: ++this.sampleCount, startedAtMs }
    // Each source follows the sources upstream of it.
    const trackersBySource = new Map<SourcePlan, PartitionTracker[]>()
    const addSource = (source: SourcePlan): void => {
      if (trackersBySource.has(source)) return
      for (const writer of this.getRepartition(source)?.writerSources ?? []) addSource(writer)
      trackersBySource.set(source, this.getTrackers(source))
    }
    for (const topic of topics) addSource(this.repartitions.get(topic)!.source)
    const trackers = [...trackersBySource.values()].flat()
    return {
      ...id,
      partitions: trackers.map(({ partition }) => partition),
      complete: (commits, endOffsets) => {
        for (const [index, tracker] of trackers.entries()) tracker.update(commits[index], endOffsets[index]!)
        return this.propagate(id, trackersBySource)
      },
    }
  }

  private propagate(
    sample: SampleId,
    trackersBySource: ReadonlyMap<SourcePlan, readonly PartitionTracker[]>,
  ): Map<string, TopicProgress> {
    const progressByTopic = new Map<string, TopicProgress>()
    const progressByTracker = new Map<PartitionTracker, UpstreamProgress>()
    for (const [source, trackers] of trackersBySource) {
      const repartition = this.getRepartition(source)
      if (!repartition) {
        for (const tracker of trackers) progressByTracker.set(tracker, tracker.advanceSource(sample, this.inputIdleMs))
        continue
      }
      const { topic, writerSources } = repartition
      const writers = writerSources.flatMap((writer) => trackersBySource.get(writer)!)
      const merged = mergeProgress(writers.map((writer) => writer.addHold(progressByTracker.get(writer)!, topic)))
      // A pattern that matches no topic has no partition, so it is caught up.
      const caughtUp = { timeMs: -1, partition: { topic, partition: 0 }, caughtUpAt: sample }
      const progress = writers.length > 0 ? merged : { ...merged, bounds: [caughtUp] }
      progressByTopic.set(topic, { progress, endOffsets: trackers.map(({ endOffset }) => endOffset) })
      for (const tracker of trackers) progressByTracker.set(tracker, tracker.advanceRepartition(progress))
    }
    return progressByTopic
  }

  private getRepartition({ internal, topics }: SourcePlan): RepartitionPlan | undefined {
    return internal ? this.repartitions.get((topics as readonly string[])[0]!) : undefined
  }

  private getTrackers(source: SourcePlan): PartitionTracker[] {
    return this.getSourceTopics(source).flatMap(({ topic, partitionCount, topicId }) =>
      Array.from({ length: partitionCount }, (_, partition) => {
        const tracker = this.trackers.getOrInsertComputed(
          partitionKey({ topic, partition }),
          () => new PartitionTracker({ topic, partition }),
        )
        tracker.setTopicId(topicId)
        return tracker
      }),
    )
  }
}
