import { access, constants, mkdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { MillraceError } from '#common'
import type { TopicPartition } from '#kafka'
import type { BatchRange, BatchStorage } from '../batching/storage.ts'
import { createPositionMovedError, StorageError, summarizeError } from '../model/errors.ts'
import { PartitionMap, toTopicPartition } from '../model/partition-map.ts'
import type { CommittedPosition, KafkaContext, PartitionPosition } from '../model/sink.ts'
import { syncDirectories } from './disk.ts'
import type { FileFormat } from './formats.ts'
import { decodeMarker, encodeMarker, type Marker } from './manifest.ts'
import { type FileItem, PartitionFiles, WORK_DIRECTORY } from './partition-files.ts'

const FATAL_CODES = ['EACCES', 'EPERM', 'EROFS', 'EXDEV', 'ENOTDIR', 'EISDIR', 'EEXIST', 'ENAMETOOLONG']

/**
 * Stores files in a directory and positions in Kafka, with a two-phase commit:
 * 1. stage the files;
 * 2. commit the range's first offset, with a marker that references the staging directory;
 * 3. publish the files;
 * 4. commit the range's end.
 * Step 2 is the commit point, and fences zombies: a crash before it replays the records, one after it rolls forward.
 */
export class FileStorage implements BatchStorage<FileItem> {
  private readonly root: string
  private readonly format: FileFormat
  readonly commitsToKafka = true

  constructor(root: string, format: FileFormat) {
    this.root = root
    this.format = format
  }

  open(): Promise<void> {
    return this.runWithErrorTranslation(async () => {
      const workDirectory = join(this.root, WORK_DIRECTORY)
      const firstCreatedDirectory = await mkdir(workDirectory, { recursive: true })
      await access(workDirectory, constants.W_OK)
      if (firstCreatedDirectory) await syncDirectories([workDirectory], dirname(firstCreatedDirectory))
    })
  }

  recover(partitions: readonly TopicPartition[], context: KafkaContext): Promise<PartitionPosition[]> {
    return this.runWithErrorTranslation(async () => {
      const committed = PartitionMap.of(await context.committed(partitions))
      const positions: PartitionPosition[] = []
      const advancedPositions: PartitionPosition[] = []
      for (const partition of partitions) {
        await this.getPartitionFiles(partition, context).claimWorkDirectory()
        const position = committed.get(partition)
        const marker = await this.rollForward(partition, position, context)
        if (marker)
          advancedPositions.push({
            ...toTopicPartition(partition),
            offset: marker.endOffset,
            watermark: marker.endWatermark,
          })
        else if (position) positions.push(position)
      }
      await context.commit(advancedPositions)
      positions.push(...advancedPositions)
      await this.cleanUp(positions, context)
      return positions
    })
  }

  store(batch: readonly BatchRange<FileItem>[], context: KafkaContext): Promise<void> {
    return this.runWithErrorTranslation(async () => {
      const stagedRanges: { position: CommittedPosition; marker: Marker }[] = []
      for (const range of batch.filter(({ items }) => items.length > 0)) {
        const marker = await this.getPartitionFiles(range, context).stage(range, this.format)
        const start = { offset: range.firstOffset, watermark: range.start?.watermark ?? -1 }
        stagedRanges.push({
          position: { ...toTopicPartition(range), ...start, data: { staged: encodeMarker(marker) } },
          marker,
        })
      }
      await context.commit(stagedRanges.map(({ position }) => position))
      for (const { position, marker } of stagedRanges) await this.publish(position, marker, context)
      const endPositions = batch.map((range) => ({ ...toTopicPartition(range), ...range.end }))
      await context.commit(endPositions)
      await this.cleanUp(endPositions, context)
    })
  }

  /** Publishes a committed but possibly incomplete attempt, and returns its marker. */
  private async rollForward(
    partition: TopicPartition,
    position: CommittedPosition | undefined,
    context: KafkaContext,
  ): Promise<Marker | undefined> {
    // Kafka expires the offsets of an empty group. Restarting from the log start would duplicate every file.
    if (!position) return this.getPartitionFiles(partition, context).completeLatestPublish()
    const marker = parseMarker(position)
    if (marker) await this.publish(position, marker, context)
    return marker
  }

  private async publish(partition: TopicPartition, marker: Marker, context: KafkaContext): Promise<void> {
    try {
      await this.getPartitionFiles(partition, context).publish(marker)
    } catch (error) {
      if (!(error instanceof StorageError)) throw error
      // During a stall, a new owner may have published this range, and readers may have removed its files.
      const [position] = await context.committed([partition])
      throw position && parseMarker(position)?.attempt === marker.attempt ? error : createPositionMovedError(partition)
    }
  }

  /** Errors are only logged: stale files cost only disk space, and the next batch retries the deletion. */
  private async cleanUp(positions: readonly PartitionPosition[], context: KafkaContext): Promise<void> {
    for (const position of positions) {
      await this.getPartitionFiles(position, context)
        .cleanUp(position.offset)
        .catch((error) => context.logger.warn({ reason: summarizeError(error) }, 'Could not delete old staged files'))
    }
  }

  private getPartitionFiles(partition: TopicPartition, context: KafkaContext): PartitionFiles {
    return new PartitionFiles(this.root, context.groupId, partition, context.topicId?.(partition.topic))
  }

  private async runWithErrorTranslation<T>(action: () => Promise<T>): Promise<T> {
    try {
      return await action()
    } catch (cause) {
      if (cause instanceof MillraceError) throw cause
      // Omits the system error's message, because its path may contain record contents.
      const { code, syscall } = Object(cause) as NodeJS.ErrnoException
      const message = `Cannot write files in ${this.root}: ${syscall ? `${syscall} failed with ${code}.` : summarizeError(cause)}`
      if (syscall && !FATAL_CODES.includes(code!))
        throw new StorageError('STORAGE_UNAVAILABLE', 'retriable', message, { cause })
      const hint = 'The directory must be writable, and all on one file system.'
      throw new StorageError('STORAGE_FAILED', 'fatal', `${message} ${hint}`, { cause })
    }
  }
}

function parseMarker(position: CommittedPosition): Marker | undefined {
  if (position.data === undefined) return undefined
  const marker = decodeMarker(Object(position.data).staged)
  if (marker) return marker
  const message = 'The committed offset was written by another kind of sink, or by a newer version of Millrace.'
  throw new StorageError('UNSUPPORTED_LOADER_FORMAT', 'fatal', message, toTopicPartition(position))
}
