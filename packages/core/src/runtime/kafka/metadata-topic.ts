import { createDeadlineCheck, getErrorMessage, RecordHeaders, SerialQueue } from '#common'
import { isKafkaError, KafkaError, type PartitionOffset, type Reader, retryRequest, type Writer } from '#kafka'
import { getMetadataTopicName } from '../../topology/graph/topic-names.ts'
import { type CompactedTopicDependencies, CompactedTopicReader } from './compacted-topic-reader.ts'

/** An entry of the metadata topic. The first element of `key` is its type. Readers ignore types that they do not know. */
export interface MetadataEntry {
  readonly key: readonly [type: string, ...fields: (string | number)[]]
  readonly value: unknown
}

/** The dependencies of a `MetadataTopic`. */
export interface MetadataTopicDependencies extends CompactedTopicDependencies {
  /** False if the topic could be neither described nor created. It then has no entries, and writes are discarded. */
  readonly isAvailable: boolean
  /** Opens a writer without transactions, so that an open transaction never blocks a read. */
  readonly openWriter: () => Promise<Writer>
  /** Opens a reader of its own, with which the Read ACL is tested. */
  readonly openReader: () => Promise<Reader>
}

/** The consequence of an inaccessible metadata topic, for warnings. */
export const UNCHECKED_WITHOUT_METADATA = 'incompatible upgrades and some expired offsets are not detected'

/** The application's durable key-value entries, which unlike committed offsets never expire. */
export class MetadataTopic {
  private readonly dependencies: MetadataTopicDependencies
  private readonly topic: string
  private readonly reader: CompactedTopicReader
  private readonly writes = new SerialQueue()
  private readonly pendingEntries = new Map<string, string>()
  private isWritable: boolean
  private isReadable: boolean
  private isReadAccessVerified = false

  constructor(dependencies: MetadataTopicDependencies) {
    this.dependencies = dependencies
    this.topic = getMetadataTopicName(dependencies.config.applicationId)
    this.reader = new CompactedTopicReader(
      { ...dependencies, verifyReadAccess: (start) => this.verifyReadAccess(start) },
      this.topic,
    )
    this.isReadable = dependencies.isAvailable
    this.isWritable = dependencies.isAvailable
  }

  /** Returns the current entries of all types, or none if the topic may not be read. */
  async readEntries(): Promise<MetadataEntry[]> {
    const entries = (await this.readStoredEntries()) ?? []
    return Array.from(entries, ([key, value]) => ({ key: JSON.parse(key), value: JSON.parse(value) }))
  }

  /**
   * Writes the entries whose values differ from the topic's. After a failure it logs a warning and resolves, and the
   * next call writes those entries too.
   */
  writeEntries(entries: readonly MetadataEntry[]): Promise<void> {
    for (const { key, value } of entries) this.pendingEntries.set(JSON.stringify(key), JSON.stringify(value))
    if (this.pendingEntries.size === 0) return Promise.resolve()
    return this.writes.run(() => this.writePendingEntries())
  }

  /** Returns undefined if the topic is unavailable or the Read ACL is missing. */
  private async readStoredEntries(): Promise<ReadonlyMap<string, string> | undefined> {
    if (!this.isReadable) return undefined
    try {
      return await this.reader.readEntries()
    } catch (error) {
      if (!(error instanceof KafkaError && error.code === 'KAFKA_NOT_AUTHORIZED')) throw error
      const message = `Could not read the metadata topic, so ${UNCHECKED_WITHOUT_METADATA}. Grant Read and Write on it`
      if (this.isReadable) this.dependencies.config.logger.warn({ topic: this.topic, cause: error.message }, message)
      this.isReadable = false
      return undefined
    }
  }

  private async verifyReadAccess(start: PartitionOffset): Promise<void> {
    if (this.isReadAccessVerified) return
    const { config, openReader } = this.dependencies
    const reader = await openReader()
    try {
      reader.assign([start])
      // A batch that does not advance the position may only report the lag, which needs no Read ACL.
      while (!this.isReadAccessVerified) {
        const [batch] = await reader.poll(config.requestTimeoutMs)
        if (!batch || batch.outOfRange)
          throw new KafkaError('KAFKA_UNAVAILABLE', 'retriable', `Could not fetch offset ${start.offset}.`, start)
        this.isReadAccessVerified = batch.position > start.offset
      }
    } finally {
      await reader.close()
    }
  }

  private async writePendingEntries(): Promise<void> {
    const { config, signal } = this.dependencies
    const { clock, logger, requestTimeoutMs } = config
    if (!this.isWritable) this.pendingEntries.clear()
    if (this.pendingEntries.size === 0) return
    try {
      const stored = await this.readStoredEntries()
      // Entries that were computed without the stored ones must not overwrite them.
      if (!stored) return this.pendingEntries.clear()
      const entries = [...this.pendingEntries]
      const changed = entries.filter(([key, value]) => stored.get(key) !== value)
      const policy = { clock, logger, signal, mayRetry: createDeadlineCheck(clock, requestTimeoutMs) }
      if (changed.length > 0) await retryRequest('write the metadata topic', policy, () => this.send(changed))
      for (const [key, value] of entries) if (this.pendingEntries.get(key) === value) this.pendingEntries.delete(key)
    } catch (error) {
      if (signal.aborted) return
      this.isWritable = !isKafkaError(error, 'fatal')
      const effect = this.isWritable ? '' : `, so ${UNCHECKED_WITHOUT_METADATA}. Grant Read and Write on it`
      logger.warn({ topic: this.topic, cause: getErrorMessage(error) }, `Could not write the metadata topic${effect}`)
    }
  }

  /** Writes are rare, so each one opens and closes its own writer. */
  private async send(entries: readonly (readonly [string, string])[]): Promise<void> {
    const writer = await this.dependencies.openWriter()
    try {
      const timestamp = Math.max(1, this.dependencies.config.clock.now())
      for (const [key, value] of entries)
        writer.send(this.topic, 0, Buffer.from(key), Buffer.from(value), timestamp, RecordHeaders.empty)
      await writer.flush()
    } finally {
      await writer.close()
    }
  }
}
