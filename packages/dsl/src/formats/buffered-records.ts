import {
  copyInto,
  createTransientSerializer,
  markZeroCopy,
  RecordHeaders,
  readInt64,
  type Serde,
  type SerdeContext,
  writeInt64,
} from '#common'
import { copyRange, createFormatError, type Field, FieldReader, packFields, unpackFields } from './fields.ts'
import { deserializeNullable, wrapSerde } from './wrapping.ts'

/** Store key of a buffered record. Sorts by `section`, `timeMs` and key bytes. Without `key` it is a range bound. */
export interface BufferKey {
  readonly section: number
  readonly timeMs: number
  readonly key?: unknown
  /** The serialized key, if it was read from the store. */
  readonly keyBytes?: Buffer | undefined
  /** The 1-based index of an overflow row within its section, time and key. Overflow rows sort after all others. */
  readonly sequence?: number | undefined
}

/** The stored fields of a buffered record. */
export interface BufferedRecord {
  readonly value: unknown
  readonly timestamp: number
  readonly headers: RecordHeaders
}

/** A buffered record read from the store. `value` is deserialized lazily, so a corrupted one affects no other. */
export class StoredRecord implements BufferedRecord {
  readonly timestamp: number
  readonly headers: RecordHeaders
  readonly valueBytes: Buffer | null
  private readonly serde: Serde<unknown>
  private readonly topic: string

  /** Reads the fields that follow `timestamp` from `reader`. */
  constructor(timestamp: number, reader: FieldReader, serde: Serde<unknown>, { topic }: SerdeContext) {
    this.timestamp = timestamp
    this.headers = decodeHeaders(reader.readCopy())
    this.valueBytes = reader.readCopy()
    this.serde = serde
    this.topic = topic
  }

  get value(): unknown {
    return deserializeNullable(this.serde, this.valueBytes, { topic: this.topic, isKey: false, headers: this.headers })
  }
}

/** One stored value of a buffer. */
export interface BufferRow<H extends BufferedRecord = BufferedRecord> {
  /** One record. Only rows written before overflow rows were introduced have more. */
  readonly records: readonly H[]
  /** How many overflow rows hold the later records of the same section, time and key. */
  readonly overflowCount: number
}

const OVERFLOW_FLAG = 0x80
const TIME_END = 9
const SEQUENCE_END = 13
const FIELDS_PER_RECORD = 3

const getKeyOffset = (bytes: Buffer): number => (bytes[0]! & OVERFLOW_FLAG ? SEQUENCE_END : TIME_END)

/** Returns the serialized record key inside the key of a buffer's row. */
export function extractBufferedKey(bytes: Buffer): Buffer {
  return bytes.subarray(getKeyOffset(bytes))
}

/** A section byte, an int64 time, and the key. An overflow row sets the top bit, and has an int32 before the key. */
export function createBufferKeySerde(keySerde: Serde<unknown>): Serde<BufferKey> {
  const serializeKey = createTransientSerializer(keySerde)
  // Saved descriptions have this name.
  return wrapSerde<BufferKey>('slot', keySerde, {
    write({ section, timeMs, key, keyBytes, sequence }, context, room) {
      const inner = keyBytes ?? serializeKey(key, context)
      const offset = sequence ? SEQUENCE_END : TIME_END
      const bytes = room.take(offset + (inner?.length ?? 0))
      bytes[0] = sequence ? section | OVERFLOW_FLAG : section
      writeInt64(bytes, 1, timeMs)
      if (sequence) bytes.writeUInt32BE(sequence, TIME_END)
      if (inner) copyInto(bytes, offset, inner)
      return bytes
    },
    read: markZeroCopy((bytes, context) => {
      const offset = getKeyOffset(bytes)
      if (bytes.length < offset) throw createFormatError()
      const keyBytes = copyRange(bytes, offset, bytes.length)
      return {
        section: bytes[0]! & ~OVERFLOW_FLAG,
        timeMs: readInt64(bytes, 1),
        key: keySerde.deserialize(keyBytes, context),
        keyBytes,
        sequence: offset === TIME_END ? undefined : bytes.readUInt32BE(TIME_END),
      }
    }),
    getInnerBytes: (bytes) => [extractBufferedKey(bytes)],
  })
}

function encodeHeaders(headers: RecordHeaders): Buffer | null {
  if (headers.size === 0) return null
  return packFields(headers.toArray().flatMap(({ key, value }) => [Buffer.from(key), value]))
}

function decodeHeaders(bytes: Buffer | null): RecordHeaders {
  if (bytes === null) return RecordHeaders.empty
  const fields = unpackFields(bytes, 2)
  return RecordHeaders.from(
    fields.flatMap((name, index) => (index % 2 ? [] : [[String(name), fields[index + 1]!] as const])),
  )
}

/** For each record its timestamp, headers and value; then the number of overflow rows, if there are any. */
export function createBufferRowSerde(valueSerde: Serde<any>): Serde<BufferRow> {
  // A row has at most one record that is not a `StoredRecord`.
  const serializeValue = createTransientSerializer(valueSerde)
  const getValueBytes = (record: BufferedRecord, context: SerdeContext): Uint8Array | null =>
    record instanceof StoredRecord ? record.valueBytes : serializeValue(record.value, context)
  return wrapSerde<BufferRow>('held', valueSerde, {
    write({ records, overflowCount }, context, room) {
      const first = records[0]!
      const fields: Field[] = [first.timestamp, encodeHeaders(first.headers), getValueBytes(first, context)]
      for (let index = 1; index < records.length; index++) {
        const record = records[index]!
        fields.push(record.timestamp, encodeHeaders(record.headers), getValueBytes(record, context))
      }
      if (overflowCount > 0) fields.push(overflowCount)
      return packFields(fields, room)
    },
    read: markZeroCopy((bytes, context) => {
      const reader = new FieldReader(bytes)
      const records: BufferedRecord[] = []
      while (!reader.isAtEnd) {
        const timestampOrCount = reader.readInt64()
        if (timestampOrCount === null) throw createFormatError()
        if (reader.isAtEnd) return { records, overflowCount: timestampOrCount }
        records.push(new StoredRecord(timestampOrCount, reader, valueSerde, context))
      }
      return { records, overflowCount: 0 }
    }),
    getInnerBytes: (bytes) => unpackFields(bytes, 1).filter((_, index) => index % FIELDS_PER_RECORD === 2),
  })
}
