import { createHash, randomBytes } from 'node:crypto'
import { mkdir, readFile, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { TopicPartition } from '#kafka'
import type { BatchRange } from '../batching/storage.ts'
import { createTopicRecreatedError, StorageError } from '../model/errors.ts'
import { toTopicPartition } from '../model/partition-map.ts'
import { ignoreNotFound, listDirectory, moveIdempotently, pathExists, syncDirectories, writeSynced } from './disk.ts'
import type { FileFormat } from './formats.ts'
import { ATTEMPT_PATTERN, decodeManifest, encodeManifest, type Manifest, type Marker } from './manifest.ts'
import { disambiguatePaths, encodeDirectoryName } from './paths.ts'

/** A record's encoded entry, and its directory relative to the topic directory. */
export interface FileItem {
  readonly subdirectory: string
  readonly encoded: unknown
}

/** The loader's internal directory. Its name contains the format version of its contents and of the marker. */
export const WORK_DIRECTORY = '_millrace-v1'

const RECEIPT_SUFFIX = '.receipt'
const OWNER_PREFIX = 'owner-'

const padOffset = (offset: number): string => String(offset).padStart(16, '0')

/**
 * One partition's staged and published files. Each attempt has a staging directory with a manifest. Publishing first
 * renames the manifest to a receipt file, which persists after the offsets in Kafka expire.
 */
export class PartitionFiles {
  private readonly root: string
  private readonly partition: TopicPartition
  private readonly topicId: string | undefined
  private readonly topicDirectory: string
  private readonly workDirectory: string
  private readonly ownerName: string

  constructor(root: string, groupId: string, partition: TopicPartition, topicId: string | undefined) {
    this.root = root
    this.partition = partition
    this.topicId = topicId
    const topic = encodeDirectoryName(partition.topic)
    this.topicDirectory = join(root, topic)
    this.workDirectory = join(root, WORK_DIRECTORY, encodeDirectoryName(groupId), topic, String(partition.partition))
    this.ownerName = OWNER_PREFIX + createHash('sha256').update(`${groupId}/${topic}`).digest('hex').slice(0, 16)
  }

  /** On a case-insensitive file system, two groups or topics could share and delete each other's staged files. */
  async claimWorkDirectory(): Promise<void> {
    const subdirectory = dirname(this.workDirectory)
    const isForeignOwner = (name: string): boolean => name.startsWith(OWNER_PREFIX) && name !== this.ownerName
    const hasForeignOwner = async (): Promise<boolean> => (await listDirectory(subdirectory)).some(isForeignOwner)
    if (!(await hasForeignOwner())) await mkdir(join(subdirectory, this.ownerName), { recursive: true })
    if (!(await hasForeignOwner())) return
    const message =
      `${subdirectory} belongs to another group or topic. If the names differ only in case on a case-insensitive file ` +
      `system, set a separate "directory" for each. If you renamed the directory, delete "${OWNER_PREFIX}*" in it.`
    throw new StorageError('STORAGE_FAILED', 'fatal', message, { topic: this.partition.topic })
  }

  /** Writes a range's files to a new staging directory, which readers ignore. Never overwrites a file. */
  async stage({ firstOffset, end, items }: BatchRange<FileItem>, format: FileFormat): Promise<Marker> {
    const attempt = `${padOffset(firstOffset)}-${padOffset(end.offset)}-${randomBytes(8).toString('hex')}`
    const entriesByDirectory = new Map<string, unknown[]>()
    for (const { subdirectory, encoded } of items) {
      if (!entriesByDirectory.get(subdirectory)?.push(encoded)) entriesByDirectory.set(subdirectory, [encoded])
    }
    const marker = { attempt, endOffset: end.offset, endWatermark: end.watermark, fileCount: entriesByDirectory.size }
    const name = `${this.partition.partition}-${attempt}.${format.extension}`
    const targets = disambiguatePaths([...entriesByDirectory.keys()].map((subdirectory) => join(subdirectory, name)))
    const manifest: Manifest = { marker, targets, topicId: this.topicId }
    const stagingDirectory = join(this.workDirectory, attempt)
    await mkdir(stagingDirectory, { recursive: true })
    try {
      for (const [index, entries] of [...entriesByDirectory.values()].entries()) {
        await writeSynced(join(stagingDirectory, `${index}.staged`), format.assemble(entries))
      }
      await writeSynced(join(stagingDirectory, 'manifest'), encodeManifest(manifest))
      await syncDirectories([stagingDirectory], this.root)
    } catch (error) {
      // No marker references this attempt yet, and retries on a full disk must not accumulate files.
      await rm(stagingDirectory, { recursive: true, force: true })
      throw error
    }
    return marker
  }

  /** Moves the files of a committed marker to their target paths. Idempotent, and safe to call concurrently. */
  async publish({ attempt, fileCount }: Marker): Promise<void> {
    const stagingDirectory = join(this.workDirectory, attempt)
    const receipt = stagingDirectory + RECEIPT_SUFFIX
    await moveIdempotently(join(stagingDirectory, 'manifest'), receipt)
    const manifest = await this.readManifest(receipt)
    if (!manifest) {
      const publishedPaths = (await listDirectory(this.topicDirectory, true)).filter((path) =>
        path.includes(`-${attempt}.`),
      )
      if (publishedPaths.length < fileCount) throw this.createMissingFileError(attempt)
      return
    }
    await syncDirectories([this.workDirectory], this.workDirectory)
    // A manifest of release 0.1.0 may list paths that differ only in case, and have published under them.
    const targets = disambiguatePaths(manifest.targets).map((target) => join(this.topicDirectory, target))
    for (const [index, target] of targets.entries()) {
      const isMoved = await moveIdempotently(join(stagingDirectory, `${index}.staged`), target)
      if (!isMoved && !(await pathExists(join(this.topicDirectory, manifest.targets[index]!))))
        throw this.createMissingFileError(attempt)
    }
    await syncDirectories(targets.map(dirname), this.root)
  }

  /** Completes the most recently started publish, and returns its marker. Used when Kafka has no committed offset. */
  async completeLatestPublish(): Promise<Marker | undefined> {
    const names = await listDirectory(this.workDirectory)
    const manifests: Manifest[] = []
    for (const receipt of names.filter((name) => name.endsWith(RECEIPT_SUFFIX)).sort()) {
      const manifest = await this.readManifest(join(this.workDirectory, receipt))
      if (manifest) manifests.push(manifest)
    }
    const marker = manifests.findLast(({ topicId }) => !topicId || !this.topicId || topicId === this.topicId)?.marker
    if (!marker && manifests.length > 0) {
      const hint = `To load the new topic from its start, delete ${dirname(this.workDirectory)}, or use a new "groupId".`
      throw createTopicRecreatedError(this.partition.topic, hint)
    }
    // Without a staging directory the publish is complete, and readers may have removed the files since.
    if (marker && names.includes(marker.attempt)) await this.publish(marker)
    return marker
  }

  /** Deletes old receipts, and staging directories that start below `committedOffset`, which are unreferenced. */
  async cleanUp(committedOffset: number): Promise<void> {
    const names = await listDirectory(this.workDirectory)
    const parseStartOffset = (name: string): number =>
      Number(ATTEMPT_PATTERN.exec(name.replace(RECEIPT_SUFFIX, ''))?.[1])
    const outdatedNames = names.filter((name) => parseStartOffset(name) < committedOffset).sort()
    const latestReceipt = outdatedNames.findLast((name) => name.endsWith(RECEIPT_SUFFIX))
    for (const name of outdatedNames) {
      if (name !== latestReceipt) await rm(join(this.workDirectory, name), { recursive: true, force: true })
    }
  }

  private async readManifest(path: string): Promise<Manifest | undefined> {
    const text = await ignoreNotFound(readFile(path, 'utf8'))
    if (text === undefined) return undefined
    const manifest = decodeManifest(text)
    if (manifest) return manifest
    const message = `The manifest ${path} is corrupted. Restore it.`
    throw new StorageError('STORAGE_FAILED', 'fatal', message, toTopicPartition(this.partition))
  }

  private createMissingFileError(attempt: string): StorageError {
    const offset = Number(ATTEMPT_PATTERN.exec(attempt)![1])
    const message =
      `A file that Kafka records as staged is neither in ${join(this.workDirectory, attempt)} nor published. All ` +
      `instances must share one directory. If the file is lost, delete the files named *-${attempt}.* and reset ` +
      `the group's offset to ${offset}, which loads its records again.`
    return new StorageError('STAGED_FILE_MISSING', 'fatal', message, { ...toTopicPartition(this.partition), offset })
  }
}
