import type { RecordHeaders } from '#common'
import { createBufferView } from '#common'
import type { RawRecord } from '../../ports/ports.ts'
import { CODES } from '../errors.ts'
import type { ReadResult, RecordRun } from '../reader/source.ts'

/** The part of an `rd_kafka_message_t` that is read, on a 64-bit little-endian machine. */
export const MESSAGE_BYTES = 64

// Its fields, counted in 32-bit words. A field of bytes is an address, followed by a length.
const WORDS = MESSAGE_BYTES / 4
const ERROR = 0
const TOPIC = 2
const PARTITION = 4
const VALUE = 6
const KEY = 10
const OFFSET = 14
const LENGTH = 2

const CAPACITY = 250
/**
 * In a fetched batch, only framing bytes separate keys and values, so one copy covers many. A gap smaller than a page,
 * between two readable bytes, is always readable.
 */
const MAX_GAP_BYTES = 64

/** Reads the signed 64-bit integer that starts at `wordIndex`. */
export function readInt64(words: Int32Array, wordIndex: number): number {
  return (words[wordIndex]! >>> 0) + words[wordIndex + 1]! * 2 ** 32
}

/** Accesses the native memory that messages point to. */
export interface ClientMemory {
  getAddress(memory: ArrayBufferView): number
  copy(target: number, source: number, length: number): void
  topicName(topic: number): string
  readHeaders(message: number): RecordHeaders | undefined
  createError(code: number, message?: string): Error
}

/**
 * A class, because V8 allocates all objects of a literal in the old generation once most of a sample have survived a
 * scavenge, as the first fetched records do. Each dead record would then keep its buffers alive until a major collection.
 */
class FetchedRecord implements RawRecord {
  declare readonly offset: number
  declare readonly key: Buffer | null
  declare readonly value: Buffer | null
  declare readonly timestamp: number
  declare readonly headers: RecordHeaders | undefined

  constructor(
    offset: number,
    key: Buffer | null,
    value: Buffer | null,
    timestamp: number,
    headers: RecordHeaders | undefined,
  ) {
    this.offset = offset
    this.key = key
    this.value = value
    this.timestamp = timestamp
    this.headers = headers
  }
}

/** Turns copies of librdkafka's messages into records, whose keys and values are views of one new buffer. */
export class MessageBlock {
  readonly capacity: number = CAPACITY
  readonly pointers: Int32Array = new Int32Array(2 * CAPACITY)
  readonly messages: Int32Array = new Int32Array(WORDS * CAPACITY)
  private readonly timestamps = new Float64Array(CAPACITY)
  /** Whether the byte after each message's value is in the buffer too. */
  private readonly hasByteAfterValue = new Uint8Array(CAPACITY)
  /** The buffer offsets of each message's key and value. */
  private readonly starts = new Float64Array(2 * CAPACITY)
  /** The address and length of each memory range to copy. */
  private readonly spans = new Float64Array(4 * CAPACITY)
  private spanCount = 0

  isError(index: number): boolean {
    return this.messages[index * WORDS + ERROR] !== 0
  }

  /** The public struct has no timestamp. */
  setTimestamp(index: number, timestamp: number): void {
    this.timestamps[index] = timestamp
  }

  /** The messages must not have been destroyed yet. */
  decode(count: number, result: ReadResult, memory: ClientMemory): void {
    const { messages, starts, timestamps } = this
    const bytes = this.copyBytes(count, memory)
    const { buffer } = bytes
    let run: RecordRun | undefined
    let runTopic = 0
    for (let index = 0; index < count; index++) {
      const wordIndex = index * WORDS
      if (messages[wordIndex + ERROR] !== 0) {
        this.decodeError(wordIndex, this.createView(buffer, wordIndex + VALUE, starts[2 * index + 1]!), result, memory)
        continue
      }
      const topic = readInt64(messages, wordIndex + TOPIC)
      const partition = messages[wordIndex + PARTITION]!
      if (run === undefined || topic !== runTopic || partition !== run.partition) {
        runTopic = topic
        run = { topic: memory.topicName(topic), partition, records: [], bytes: 0 }
        result.runs.push(run)
      }
      run.bytes += messages[wordIndex + KEY + LENGTH]! + messages[wordIndex + VALUE + LENGTH]!
      run.records.push(
        new FetchedRecord(
          readInt64(messages, wordIndex + OFFSET),
          this.createView(buffer, wordIndex + KEY, starts[2 * index]!),
          this.createView(buffer, wordIndex + VALUE, starts[2 * index + 1]!),
          timestamps[index]!,
          this.lacksHeaders(index, bytes) ? undefined : memory.readHeaders(readInt64(this.pointers, 2 * index)),
        ),
      )
    }
  }

  /** Fast path: in a batch, the header count follows the value. The C call costs a quarter of a record's read time. */
  private lacksHeaders(index: number, bytes: Buffer): boolean {
    const valueEnd = this.starts[2 * index + 1]! + this.messages[index * WORDS + VALUE + LENGTH]!
    return this.hasByteAfterValue[index] === 1 && bytes[valueEnd] === 0
  }

  private copyBytes(count: number, memory: ClientMemory): Buffer {
    const { spans } = this
    const bytes = Buffer.allocUnsafeSlow(this.findSpans(count))
    let target = memory.getAddress(bytes)
    for (let span = 0; span < this.spanCount; span++) {
      memory.copy(target, spans[2 * span]!, spans[2 * span + 1]!)
      target += spans[2 * span + 1]!
    }
    return bytes
  }

  /** Computes the memory ranges to copy, and returns their total length. */
  private findSpans(count: number): number {
    const { messages, spans, starts } = this
    let spanCount = 0
    let spanEnd = 0
    let total = 0
    let lastPart = 0
    this.hasByteAfterValue.fill(0, 0, count)
    for (let part = 0; part < 2 * count; part++) {
      const field = (part >> 1) * WORDS + (part & 1 ? VALUE : KEY)
      const address = readInt64(messages, field)
      const length = messages[field + LENGTH]!
      if (address !== 0 && length > 0) {
        const gap = address - spanEnd
        const joinsSpan = spanCount > 0 && gap > 0 && gap <= MAX_GAP_BYTES
        if (joinsSpan) total += gap
        else spans[2 * spanCount++] = address
        if (joinsSpan && lastPart & 1) this.hasByteAfterValue[lastPart >> 1] = 1
        lastPart = part
        starts[part] = total
        total += length
        spanEnd = address + length
        spans[2 * spanCount - 1] = spanEnd - spans[2 * spanCount - 2]!
      } else {
        starts[part] = 0
      }
    }
    this.spanCount = spanCount
    return total
  }

  private createView(buffer: ArrayBufferLike, field: number, start: number): Buffer | null {
    const { messages } = this
    if (messages[field] === 0 && messages[field + 1] === 0) return null
    return createBufferView(buffer, start, messages[field + LENGTH]!)
  }

  private decodeError(wordIndex: number, text: Buffer | null, result: ReadResult, memory: ClientMemory): void {
    const { messages } = this
    const code = messages[wordIndex + ERROR]!
    const topic = readInt64(messages, wordIndex + TOPIC)
    const topicPartition =
      topic === 0 ? undefined : { topic: memory.topicName(topic), partition: messages[wordIndex + PARTITION]! }
    if (topicPartition && code === CODES.ERR__PARTITION_EOF)
      result.ends.push({ ...topicPartition, offset: readInt64(messages, wordIndex + OFFSET) })
    else result.errors.push({ cause: memory.createError(code, text?.toString()), topicPartition })
  }
}
