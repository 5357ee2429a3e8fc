import { type PartitionBatch, partitionKey, type RawRecord, type TopicPartition } from '../../ports/ports.ts'
import type { RecordRun } from './source.ts'

/** The memory overhead of a record besides its bytes, in the client or in a cursor. */
export const RECORD_OVERHEAD_BYTES = 400

/** `parked` is paused, and no longer fetched. */
type CursorState = 'flowing' | 'paused' | 'parked' | 'outOfRange'

/**
 * The state of one contiguous read of a partition. Any operation that skips or drops records replaces the cursor, so
 * records that the client still delivers for the old cursor are ignored.
 */
export class Cursor implements TopicPartition {
  readonly topic: string
  readonly partition: number
  readonly key: string
  state: CursorState = 'flowing'
  /** The offset after the last record read. */
  position: number
  lag: number | undefined
  /** The estimated memory size of the buffered records. */
  bufferedBytes = 0
  /** When the position last moved. */
  movedAt: number = performance.now()
  /** The number of consecutive restarts at this position. */
  restartCount = 0
  /** Records read from the client and not yet returned. Undefined when empty, so that the array is short-lived. */
  private records: RawRecord[] | undefined
  /** The position of the last returned batch. */
  private deliveredPosition: number
  /** The offset of the last end-of-partition event. */
  private readableEnd: number | undefined

  constructor({ topic, partition }: TopicPartition, offset: number) {
    this.topic = topic
    this.partition = partition
    this.key = partitionKey(this)
    this.position = offset
    this.deliveredPosition = offset
  }

  get isPaused(): boolean {
    return this.state === 'paused' || this.state === 'parked'
  }

  get isFetchable(): boolean {
    return this.state === 'flowing' || this.state === 'paused'
  }

  /** Whether the position has advanced since the last returned batch. */
  get hasMoved(): boolean {
    return this.position !== this.deliveredPosition
  }

  pause(): void {
    if (this.state === 'flowing') this.state = 'paused'
  }

  resume(): void {
    if (this.state === 'parked') this.invalidateEnd()
    if (this.isPaused) this.state = 'flowing'
  }

  markOutOfRange(): void {
    this.state = 'outOfRange'
  }

  /** Invalidates the cached end offset, because the log may have grown. */
  invalidateEnd(): void {
    this.readableEnd = undefined
    this.movedAt = performance.now()
    if (this.lag === 0) this.lag = undefined
  }

  /** Creates a successor that is not fetched until resumed. It keeps the buffered records if `keepsRecords`. */
  createParked(keepsRecords: boolean): Cursor {
    const next = keepsRecords ? this.createSuccessor() : new Cursor(this, this.deliveredPosition)
    next.state = 'parked'
    next.lag = this.lag === undefined ? undefined : this.lag + this.position - next.position
    return next
  }

  /** Creates a successor, which is assigned to the client again. */
  createRestarted(): Cursor {
    const next = this.createSuccessor()
    next.restartCount = this.restartCount + 1
    return next
  }

  add({ records, bytes }: RecordRun): void {
    const { position } = this
    const newRecords = records[0]!.offset < position ? records.filter(({ offset }) => offset >= position) : records
    if (newRecords.length === 0) return
    if (this.records === undefined) this.records = newRecords
    else this.records.push(...newRecords)
    this.bufferedBytes += bytes + newRecords.length * RECORD_OVERHEAD_BYTES
    this.position = newRecords[newRecords.length - 1]!.offset + 1
    this.restartCount = 0
  }

  /** Records an end-of-partition event at `offset`. */
  recordEnd(offset: number): void {
    if (offset > this.position) this.position = offset
    this.readableEnd = offset
    if (offset === this.position) this.lag = 0
  }

  /** Updates position and lag. `highWatermark` is the last known one, and includes open transactions. */
  afterRead(clientPosition: number, highWatermark: number): void {
    if (clientPosition > this.position) this.position = clientPosition
    if (this.position === this.readableEnd) this.lag = 0
    else this.lag = highWatermark >= this.position ? highWatermark - this.position : undefined
    this.movedAt = performance.now()
  }

  /** Returns the buffered records as a batch, and clears the buffer. */
  takeBatch(): PartitionBatch {
    const { topic, partition, records = [], position, lag } = this
    this.records = undefined
    this.bufferedBytes = 0
    this.deliveredPosition = position
    const batch = { topic, partition, records, position, lag }
    return this.state === 'outOfRange' ? { ...batch, lag: undefined, outOfRange: true } : batch
  }

  private createSuccessor(): Cursor {
    const next = new Cursor(this, this.deliveredPosition)
    next.state = this.state
    next.position = this.position
    next.records = this.records
    next.bufferedBytes = this.bufferedBytes
    return next
  }
}
