import { copyInto, createTransientSerializer, type Serde, SerdeError } from '#common'
import { deserializeNullable, wrapSerde } from './wrapping.ts'

/** The values that a row update adds to and removes from one group. */
export interface GroupChange {
  readonly added: unknown
  readonly removed: unknown
}

// The last byte flags which values are present. Java adds 3 to it to mark the update as the latest.
const REMOVED = 0
const ADDED = 1
const BOTH = 2
const FLAG_COUNT = 3
const MAX_VARINT_SIZE = 5

function createFormatError(): SerdeError {
  return new SerdeError('FOREIGN_STATE', "The bytes are not an update of a table's group.")
}

function encodeZigzagVarint(length: number): number[] {
  const bytes: number[] = []
  let remaining = length * 2
  for (; remaining >= 0x80; remaining >>>= 7) bytes.push((remaining & 0x7f) | 0x80)
  bytes.push(remaining)
  return bytes
}

function splitChange(bytes: Buffer): [added: Buffer | null, removed: Buffer | null] {
  const flag = bytes.at(-1)
  if (flag === undefined || flag >= 2 * FLAG_COUNT) throw createFormatError()
  const bodyEnd = bytes.length - 1
  if (flag % FLAG_COUNT === REMOVED) return [null, bytes.subarray(0, bodyEnd)]
  if (flag % FLAG_COUNT === ADDED) return [bytes.subarray(0, bodyEnd), null]
  let zigzag = 0
  let start = 0
  do {
    if (start === bodyEnd || start === MAX_VARINT_SIZE) throw createFormatError()
    zigzag += (bytes[start]! & 0x7f) * 0x80 ** start
  } while (bytes[start++]! >= 0x80)
  const end = start + zigzag / 2
  if (!Number.isInteger(end) || end > bodyEnd) throw createFormatError()
  return [bytes.subarray(start, end), bytes.subarray(end, bodyEnd)]
}

/** Creates the value serde for the repartition topic of a table's `groupBy`, in Java's format. */
export function createGroupChangeSerde(inner: Serde<any>): Serde<GroupChange> {
  const serializeAdded = createTransientSerializer(inner)
  const serializeRemoved = createTransientSerializer(inner)
  return wrapSerde<GroupChange>('change', inner, {
    write(change, context, room) {
      const added = serializeAdded(change.added, context)
      const removed = serializeRemoved(change.removed, context)
      if (!added && !removed) throw new SerdeError('INVALID_CALLBACK', "A group's serde wrote null for a value.")
      const prefix = added && removed ? encodeZigzagVarint(added.length) : []
      const removedStart = prefix.length + (added?.length ?? 0)
      const bytes = room.take(removedStart + (removed?.length ?? 0) + 1)
      for (let index = 0; index < prefix.length; index++) bytes[index] = prefix[index]!
      if (added) copyInto(bytes, prefix.length, added)
      if (removed) copyInto(bytes, removedStart, removed)
      bytes[bytes.length - 1] = added && removed ? BOTH : added ? ADDED : REMOVED
      return bytes
    },
    read(bytes, context) {
      const [added, removed] = splitChange(bytes)
      return {
        added: deserializeNullable(inner, added, context),
        removed: deserializeNullable(inner, removed, context),
      }
    },
    getInnerBytes: splitChange,
  })
}
