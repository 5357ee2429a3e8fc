import type { Room, SerdeContext } from '#common'
import { cloneBytes, copyInto } from '#common'
import { createReadError } from '../errors.ts'
import { FRAME_SIZE, isFramed } from '../framing.ts'

const GUID_MAGIC = 1
const GUID_FRAME_SIZE = 17

/** A numeric schema id or a GUID. */
export type SchemaId = number | string

/** The schema identification of a record. */
export interface Frame {
  readonly id: SchemaId
  /** The offset of the payload in the record's bytes. */
  readonly bodyStart: number
  /** If the id is in a header, the header's bytes after the id. */
  readonly headerSuffix: Buffer | undefined
}

/** Adds the schema id to `body`. Protobuf's message `indexes` are written directly after the id. */
export type Framer = (body: Uint8Array, room: Room, context: SerdeContext, indexes?: Uint8Array) => Buffer

/** Some callers outside a topology pass no context, or no headers. */
type OptionalContext = (Pick<SerdeContext, 'isKey'> & Partial<SerdeContext>) | undefined

const getHeaderName = (isKey: boolean): string => (isKey ? '__key_schema_id' : '__value_schema_id')

function findIdHeader(context: OptionalContext): Buffer | undefined {
  if (!context?.headers?.size || context.inStore) return undefined
  return context.headers.lastHeader(getHeaderName(context.isKey))?.value ?? undefined
}

/** Parses the id from the header if there is one, as Confluent's deserializers do, otherwise from the prefix. */
export function parseFrame(bytes: Buffer, context: OptionalContext): Frame | undefined {
  const header = findIdHeader(context)
  if (header === undefined) {
    return isFramed(bytes) ? { id: bytes.readInt32BE(1), bodyStart: FRAME_SIZE, headerSuffix: undefined } : undefined
  }
  if (isFramed(header)) return { id: header.readInt32BE(1), bodyStart: 0, headerSuffix: header.subarray(FRAME_SIZE) }
  if (header[0] !== GUID_MAGIC || header.length < GUID_FRAME_SIZE) return undefined
  const id = header.toString('hex', 1, GUID_FRAME_SIZE).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
  return { id, bodyStart: 0, headerSuffix: header.subarray(GUID_FRAME_SIZE) }
}

/** Parses the frame and removes its header, or throws. The error suggests `plainSerde` for unframed bytes. */
export function consumeFrame(bytes: Buffer, context: SerdeContext, serde: string, plainSerde: string): Frame {
  const frame = parseFrame(bytes, context)
  if (frame === undefined) {
    const reason = findIdHeader(context)
      ? `their header ${getHeaderName(context.isKey)} holds no schema id`
      : `they do not start with a zero byte and a schema id, and no header has one. If they were written without a registry, use ${plainSerde}`
    throw createReadError(serde, reason)
  }
  // The header describes only these bytes. If it were forwarded with other bytes, it would select the wrong schema.
  if (frame.headerSuffix !== undefined) context.setHeader?.(getHeaderName(context.isKey), undefined)
  return frame
}

function encodePrefix(id: SchemaId): Buffer {
  if (typeof id === 'string') return Buffer.concat([Buffer.of(GUID_MAGIC), Buffer.from(id.replaceAll('-', ''), 'hex')])
  const prefix = Buffer.alloc(FRAME_SIZE)
  prefix.writeInt32BE(id, 1)
  return prefix
}

/** Puts the id before the body. With `headerId` it puts that in a header instead, wherever a header can be set. */
export function createFramer(id: number, headerId: SchemaId | undefined): Framer {
  const prefix = encodePrefix(id)
  const header = headerId === undefined ? undefined : encodePrefix(headerId)
  return (body, room, context, indexes) => {
    if (header !== undefined && context.setHeader) {
      context.setHeader(getHeaderName(context.isKey), indexes ? Buffer.concat([header, indexes]) : header)
      return cloneBytes(body)
    }
    if (findIdHeader(context)) context.setHeader?.(getHeaderName(context.isKey), undefined)
    const bodyStart = FRAME_SIZE + (indexes?.length ?? 0)
    const framed = room.take(bodyStart + body.length)
    copyInto(framed, 0, prefix)
    if (indexes) copyInto(framed, FRAME_SIZE, indexes)
    copyInto(framed, bodyStart, body)
    return framed
  }
}
