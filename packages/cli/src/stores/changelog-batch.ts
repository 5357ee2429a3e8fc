import { join } from 'node:path'
import { RecordHeaders } from '#common'
import { escapeHeaders, escapeTimestamp, type NewStoreEntry } from '#core/internal'
import type { RawRecord, Writer } from '#kafka'
import { assertGroupEmpty } from '../cluster/reset.ts'
import { RecordFileWriter, readRecordFile } from '../records/record-file.ts'
import { sendRecords } from '../records/send-records.ts'
import { assertNoInstanceStarted, type StoreSession } from './store-session.ts'
import { prepareFirstWrite } from './store-target.ts'

const MAX_BUFFERED_BYTES = 1024 * 1024
const RECORD_OVERHEAD_BYTES = 200

/** Collects the changelog records of a change in temporary files, so that none is sent before all are valid. */
export class ChangelogBatch {
  private readonly storeSession: StoreSession
  private readonly writer: Writer
  private readonly files = new Map<number, RecordFileWriter>()
  private readonly buffers = new Map<number, RawRecord[]>()
  private bufferedBytes = 0
  private recordCount = 0

  constructor(storeSession: StoreSession, writer: Writer) {
    this.storeSession = storeSession
    this.writer = writer
  }

  /** Adds a validated entry. Throws if the producer would reject one of its records. */
  add(entry: NewStoreEntry, partition: number): void {
    const { snapshot } = this.storeSession
    for (const record of snapshot.encodeEntry(entry, partition)) {
      const { key, value, timestamp, headers = RecordHeaders.empty } = record
      this.writer.check?.(
        snapshot.plan.topic,
        key,
        value,
        escapeTimestamp(timestamp),
        escapeHeaders(timestamp, headers),
      )
      this.buffers.getOrInsertComputed(partition, () => []).push(record)
      this.bufferedBytes += RECORD_OVERHEAD_BYTES + key!.length + (value?.length ?? 0)
      this.recordCount++
    }
    if (this.bufferedBytes >= MAX_BUFFERED_BYTES) this.flushBuffers()
  }

  /** Appends the records to the changelog, from which every copy of the store restores them at its next start. */
  async send(): Promise<void> {
    const { session, snapshot, onProgress } = this.storeSession
    if (this.recordCount === 0) return
    this.flushBuffers()
    await assertGroupEmpty(session)
    await prepareFirstWrite(session, this.writer, snapshot.target)
    let completed = 0
    for (const [partition, { path }] of this.files) {
      for (const records of readRecordFile(path)) {
        await sendRecords(this.writer, { topic: snapshot.plan.topic, partition }, records)
        completed += records.length
        onProgress({ step: 'Writing the changelog', completed, total: this.recordCount })
      }
    }
    await this.writer.flush()
    await assertNoInstanceStarted(session)
  }

  private flushBuffers(): void {
    for (const [partition, records] of this.buffers) {
      const path = join(this.storeSession.directory, `${partition}.records`)
      this.files.getOrInsertComputed(partition, () => new RecordFileWriter(path)).append(records)
    }
    this.buffers.clear()
    this.bufferedBytes = 0
  }
}
