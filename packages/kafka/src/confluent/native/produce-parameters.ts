import type { RecordHeaders } from '#common'
import type { Librdkafka } from './librdkafka.ts'

/** An `rd_kafka_vu_t` has 72 bytes: its type, and from byte 8 up to three 64-bit values. These count 32-bit words. */
const PARAMETER_WORDS = 18
const FIRST_VALUE = 2
const SECOND_VALUE = 4

/** The values of `rd_kafka_vtype_t`. */
const TYPE = { topic: 2, partition: 3, value: 4, key: 5, flags: 7, timestamp: 8, header: 9 }
/** The parameters of every record, in order. One for each header follows them. */
const FIXED_TYPES = [TYPE.topic, TYPE.partition, TYPE.value, TYPE.key, TYPE.flags, TYPE.timestamp]
const TOPIC = FIXED_TYPES.indexOf(TYPE.topic) * PARAMETER_WORDS
const PARTITION = FIXED_TYPES.indexOf(TYPE.partition) * PARAMETER_WORDS
const VALUE = FIXED_TYPES.indexOf(TYPE.value) * PARAMETER_WORDS
const KEY = FIXED_TYPES.indexOf(TYPE.key) * PARAMETER_WORDS
const FLAGS = FIXED_TYPES.indexOf(TYPE.flags) * PARAMETER_WORDS
const TIMESTAMP = FIXED_TYPES.indexOf(TYPE.timestamp) * PARAMETER_WORDS
const FIXED_COUNT = FIXED_TYPES.length

/** RD_KAFKA_MSG_F_COPY. */
const COPY_FLAG = 2
const INITIAL_SCRATCH_BYTES = 64 * 1024
const INITIAL_HEADER_CAPACITY = 16
/** Below this length, a loop is faster than `TypedArray.prototype.set`. */
const SHORT_COPY_BYTES = 24

/**
 * The argument array of `rd_kafka_produceva`. The array and a scratch buffer for the record's bytes keep their
 * addresses, so a record costs one foreign call and no allocation. librdkafka copies both before it returns.
 */
export class ProduceParameters {
  /** The address of the array. It may change in `setRecord`. */
  address = 0
  private readonly library: Librdkafka
  private words: Int32Array = new Int32Array(0)
  private scratch: Buffer = Buffer.alloc(0)
  private scratchAddress = 0

  constructor(library: Librdkafka) {
    this.library = library
    this.allocateParameters(INITIAL_HEADER_CAPACITY)
    this.allocateScratch(INITIAL_SCRATCH_BYTES)
  }

  /**
   * Fills the array, and returns its length. `bytes` is the encoded size of the key, the value and the headers, in
   * which the length prefix of each header name covers its NUL terminator.
   */
  setRecord(
    topic: number,
    partition: number,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
    bytes: number,
  ): number {
    const entries = headers.toArray()
    const count = FIXED_COUNT + entries.length
    if (count * PARAMETER_WORDS > this.words.length) this.allocateParameters(2 * entries.length)
    if (bytes >= this.scratch.length) this.allocateScratch(2 * bytes)
    this.setInt64(TOPIC + FIRST_VALUE, topic)
    this.words[PARTITION + FIRST_VALUE] = partition
    this.setInt64(TIMESTAMP + FIRST_VALUE, timestamp)
    let offset = this.setBytes(VALUE + FIRST_VALUE, value, 0)
    offset = this.setBytes(KEY + FIRST_VALUE, key, offset)
    for (let index = 0; index < entries.length; index++) {
      const parameter = (FIXED_COUNT + index) * PARAMETER_WORDS
      const header = entries[index]!
      offset = this.setString(parameter + FIRST_VALUE, header.key, offset)
      offset = this.setBytes(parameter + SECOND_VALUE, header.value, offset)
    }
    return count
  }

  private setInt64(wordIndex: number, value: number): void {
    this.words[wordIndex] = value
    this.words[wordIndex + 1] = Math.floor(value / 2 ** 32)
  }

  /** Copies `bytes` to `offset` in the scratch buffer, sets their address and length, and returns the next offset. */
  private setBytes(wordIndex: number, bytes: Uint8Array | null, offset: number): number {
    const { scratch } = this
    const length = bytes === null ? 0 : bytes.length
    this.setInt64(wordIndex, bytes === null ? 0 : this.scratchAddress + offset)
    this.words[wordIndex + 2] = length
    if (length >= SHORT_COPY_BYTES) scratch.set(bytes!, offset)
    else for (let index = 0; index < length; index++) scratch[offset + index] = bytes![index]!
    return offset + length
  }

  /** Like `setBytes`, for a NUL-terminated string. */
  private setString(wordIndex: number, text: string, offset: number): number {
    const { scratch } = this
    this.setInt64(wordIndex, this.scratchAddress + offset)
    let allBits = 0
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index)
      scratch[offset + index] = code
      allBits |= code
    }
    const end = offset + (allBits < 0x80 ? text.length : scratch.write(text, offset))
    scratch[end] = 0
    return end + 1
  }

  private allocateParameters(headerCapacity: number): void {
    const count = FIXED_COUNT + headerCapacity
    const words = new Int32Array(new ArrayBuffer(4 * PARAMETER_WORDS * count))
    for (let index = 0; index < count; index++) words[index * PARAMETER_WORDS] = FIXED_TYPES[index] ?? TYPE.header
    words[FLAGS + FIRST_VALUE] = COPY_FLAG
    this.words = words
    this.address = this.library.getAddress(words)
  }

  private allocateScratch(bytes: number): void {
    this.scratch = Buffer.allocUnsafeSlow(bytes)
    this.scratchAddress = this.library.getAddress(this.scratch)
  }
}
