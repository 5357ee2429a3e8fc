import { RecordHeaders } from '#common'
import type { ClientSettings } from '../../ports/connection-config.ts'
import { createRejectedRecordError } from '../errors.ts'
import { RECORD_OVERHEAD_BYTES } from '../settings.ts'

const NO_TIMESTAMP = -1

/** Returns the encoded size of a field of `length` bytes, including its zigzag varint length prefix. */
function getPrefixedSize(length: number): number {
  return length + Math.ceil((33 - Math.clz32(length)) / 7)
}

/** Returns the UTF-8 size of a header name, or -1 if it contains a NUL character. */
function measureName(name: string): number {
  let allBits = 0
  for (let index = 0; index < name.length; index++) {
    const code = name.charCodeAt(index)
    if (code === 0) return -1
    allBits |= code
  }
  return allBits < 0x80 ? name.length : Buffer.byteLength(name)
}

/** Performs all validation that precedes a send. */
export class RecordValidator {
  private readonly maxBytes: number
  private readonly allowsNullHeaderValues: boolean
  /** The size of the last record's headers is cached. All tombstones of a commit share their headers. */
  private lastHeaders = RecordHeaders.empty
  private lastHeaderBytes = 0

  constructor(settings: ClientSettings, allowsNullHeaderValues: boolean) {
    this.maxBytes = Number(settings['message.max.bytes']) - RECORD_OVERHEAD_BYTES
    this.allowsNullHeaderValues = allowsNullHeaderValues
  }

  /** Returns the encoded size of the key, the value and the headers. Throws if the client cannot write the record. */
  validate(
    topic: string,
    partition: number | undefined,
    key: Uint8Array | null,
    value: Uint8Array | null,
    timestamp: number,
    headers: RecordHeaders,
  ): number {
    // librdkafka replaces a timestamp of 0 with the current time.
    if (!(timestamp >= 1) && timestamp !== NO_TIMESTAMP) {
      const reason = `The Kafka client cannot write the timestamp ${timestamp}. Use one from 1.`
      throw createRejectedRecordError(reason, { topic, partition })
    }
    if (headers !== this.lastHeaders) {
      this.lastHeaderBytes = this.measureHeaders(headers, topic, partition)
      this.lastHeaders = headers
    }
    const bytes = (key?.length ?? 0) + (value?.length ?? 0) + this.lastHeaderBytes
    if (bytes <= this.maxBytes) return bytes
    const reason = `It is too large: ${bytes} bytes, where the producer's "message.max.bytes" allows ${this.maxBytes}.`
    throw createRejectedRecordError(`${reason} Raise that, and the topic's "max.message.bytes".`, { topic, partition })
  }

  private measureHeaders(headers: RecordHeaders, topic: string, partition: number | undefined): number {
    const entries = headers.toArray()
    let bytes = 0
    for (let index = 0; index < entries.length; index++) {
      const { key, value } = entries[index]!
      const nameBytes = measureName(key)
      if (nameBytes < 0) {
        const reason = 'The Kafka client cannot write a header whose name contains a NUL character.'
        throw createRejectedRecordError(reason, { topic, partition })
      }
      if (value === null && !this.allowsNullHeaderValues) {
        const reason = 'The binding cannot write a header whose value is null. Use empty bytes, or the native driver.'
        throw createRejectedRecordError(reason, { topic, partition })
      }
      bytes += getPrefixedSize(nameBytes) + getPrefixedSize(value?.length ?? 0)
    }
    return bytes
  }
}
