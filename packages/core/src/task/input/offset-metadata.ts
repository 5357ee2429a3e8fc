import { StreamsError } from '#common'
import type { TaskWatermark } from '../time/upstream-watermarks.ts'

/** The metadata that a task commits with each offset. */
export interface OffsetMetadata {
  readonly partitionTimeMs: number
  /** Each store's watermark, by its name, and the values of `persistNumber`. */
  readonly watermarks: ReadonlyMap<string, number>
  /** A hash of each topic's id, by a hash of its name. Absent where none was recorded. */
  readonly topicIds?: ReadonlyMap<number, number> | undefined
  /** The oldest timestamp that the task still buffers upstream of each repartition topic that it writes. */
  readonly holds?: ReadonlyMap<string, number> | undefined
  /** Whether the task has not finished the work that its last record released. */
  readonly hasDeferredWork?: boolean | undefined
  /** The task's upstream watermark, for `millrace status`. */
  readonly upstream?: TaskWatermark | undefined
}

/** The entry of `watermarks` with the stream time that a task has inherited in a split, until its own exceeds it. */
export const INHERITED_STREAM_TIME = ':inherited'

const VERSION = 2
const WATERMARK_PREFIX = 'w:'
const TOPIC_ID_PREFIX = 't:'
const HOLD_PREFIX = 'h:'
const BLOCKER_PREFIX = 'b:'
const DEFERRED_WORK_NAME = 'd:'
const UPSTREAM_NAME = 'u:'
// The brokers' default for offset.metadata.max.bytes, less the byte that the client appends.
const MAX_TEXT_LENGTH = 4095
const UNKNOWN: OffsetMetadata = { partitionTimeMs: -1, watermarks: new Map() }

// The test driver commits after every record, so the usual case reuses one buffer.
const timeOnlyBuffer = Buffer.from([VERSION, 0, 0, 0, 0, 0, 0, 0, 0])

function encodeTimeOnly(timeMs: number): string {
  timeOnlyBuffer.writeInt32BE(Math.floor(timeMs / 2 ** 32), 1)
  timeOnlyBuffer.writeUInt32BE(timeMs >>> 0, 5)
  return timeOnlyBuffer.toString('base64')
}

function encodeEntries(timeMs: number, entries: readonly (readonly [string, number])[]): string {
  if (entries.length === 0) return encodeTimeOnly(timeMs)
  const length = entries.reduce((size, [name]) => size + 12 + Buffer.byteLength(name), 13)
  // The binding drops the last character of what the native driver has committed. A zero byte makes that Base64 padding.
  const bytes = Buffer.alloc(length % 3 === 0 ? length + 1 : length)
  let offset = bytes.writeBigInt64BE(BigInt(timeMs), bytes.writeUInt8(VERSION))
  offset = bytes.writeInt32BE(entries.length, offset)
  for (const [name, value] of entries) {
    offset = bytes.writeInt32BE(Buffer.byteLength(name), offset)
    offset = bytes.writeBigInt64BE(BigInt(value), offset + bytes.write(name, offset))
  }
  return bytes.toString('base64')
}

/** Writes Java's format, with entries of what Java calls processor metadata. `upstream` and ids are left out if they do not fit. */
export function encodeOffsetMetadata(metadata: OffsetMetadata): string {
  const { partitionTimeMs, watermarks, topicIds, holds, hasDeferredWork, upstream } = metadata
  const entries: (readonly [string, number])[] = []
  for (const [store, timeMs] of watermarks) entries.push([WATERMARK_PREFIX + store, timeMs])
  for (const [topic, timeMs] of holds ?? []) entries.push([HOLD_PREFIX + topic, timeMs])
  if (hasDeferredWork) entries.push([DEFERRED_WORK_NAME, 1])
  const statusEntries: typeof entries = upstream ? [[UPSTREAM_NAME, upstream.timeMs]] : []
  if (upstream?.blockedBy) statusEntries.push([BLOCKER_PREFIX + upstream.blockedBy.topic, upstream.blockedBy.partition])
  const ids = [...(topicIds ?? [])].map(([topic, id]) => [TOPIC_ID_PREFIX + topic.toString(16), id] as const)
  let text = encodeEntries(partitionTimeMs, [...entries, ...ids, ...statusEntries])
  if (text.length > MAX_TEXT_LENGTH) text = encodeEntries(partitionTimeMs, [...entries, ...ids])
  if (text.length > MAX_TEXT_LENGTH) text = encodeEntries(partitionTimeMs, entries)
  if (text.length > MAX_TEXT_LENGTH) {
    throw new StreamsError(
      'OFFSET_METADATA_TOO_LARGE',
      `The watermarks of ${watermarks.size} stores do not fit in the ${MAX_TEXT_LENGTH} characters of an offset's ` +
        'metadata. Shorten the names of the stores, or split the sub-topology with a repartition.',
    )
  }
  return text
}

function readEntries(bytes: Buffer): Omit<OffsetMetadata, 'partitionTimeMs'> {
  const watermarks = new Map<string, number>()
  const topicIds = new Map<number, number>()
  const holds = new Map<string, number>()
  let hasDeferredWork = false
  let upstream: TaskWatermark | undefined
  for (let offset = 13; offset + 4 <= bytes.length;) {
    const valueOffset = offset + 4 + bytes.readUInt32BE(offset)
    if (valueOffset + 8 > bytes.length) break
    const name = bytes.toString('utf8', offset + 4, valueOffset)
    const value = Number(bytes.readBigInt64BE(valueOffset))
    if (name.startsWith(WATERMARK_PREFIX)) watermarks.set(name.slice(WATERMARK_PREFIX.length), value)
    if (name.startsWith(TOPIC_ID_PREFIX)) topicIds.set(Number.parseInt(name.slice(TOPIC_ID_PREFIX.length), 16), value)
    if (name.startsWith(HOLD_PREFIX)) holds.set(name.slice(HOLD_PREFIX.length), value)
    if (name === DEFERRED_WORK_NAME) hasDeferredWork = true
    if (name === UPSTREAM_NAME) upstream = { timeMs: value }
    if (upstream && name.startsWith(BLOCKER_PREFIX))
      upstream = { timeMs: upstream.timeMs, blockedBy: { topic: name.slice(BLOCKER_PREFIX.length), partition: value } }
    offset = valueOffset + 8
  }
  return {
    watermarks,
    ...(topicIds.size > 0 && { topicIds }),
    ...(holds.size > 0 && { holds }),
    ...(hasDeferredWork && { hasDeferredWork }),
    ...(upstream && { upstream }),
  }
}

/** Decodes Java's format versions 1 and 2. Any other text gives `UNKNOWN`, as in Java. */
export function decodeOffsetMetadata(text: string | undefined): OffsetMetadata {
  if (!text) return UNKNOWN
  // The client truncates the last character of Java's metadata. Padding with zero bits rounds the time down.
  const bytes = Buffer.from(text.length === 11 ? `${text}A` : text, 'base64')
  if (bytes.length < 9 || (bytes[0] !== 1 && bytes[0] !== VERSION)) return UNKNOWN
  const partitionTimeMs = Number(bytes.readBigInt64BE(1))
  if (!Number.isSafeInteger(partitionTimeMs)) return UNKNOWN
  return { partitionTimeMs: Math.max(-1, partitionTimeMs), ...readEntries(bytes) }
}
