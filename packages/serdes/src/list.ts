import type { Serde } from '#common'
import { createReadError, createTypeError, requireSerde } from './errors.ts'
import { createDelegatingHooks } from './nested.ts'

// The first byte says which of Java's two serialization strategies follows.
const FIXED_SIZE_STRATEGY = 0
const VARIABLE_SIZE_STRATEGY = 1
const NULL_LENGTH = -1

const FIXED_SIZES = new Map(Object.entries({ short: 2, integer: 4, float: 4, long: 8, double: 8, uuid: 36 }))

type Item = Uint8Array | null

function countBytes(items: Item[]): number {
  return items.reduce((sum, item) => sum + (item?.length ?? 0), 0)
}

function writeItem(target: Buffer, offset: number, item: Item): number {
  if (item) target.set(item, offset)
  return offset + (item?.length ?? 0)
}

function joinFixed(items: Item[]): Buffer {
  const nulls = items.flatMap((item, index) => (item ? [] : index))
  const bytes = Buffer.allocUnsafe(9 + 4 * nulls.length + countBytes(items))
  let offset = bytes.writeUInt8(FIXED_SIZE_STRATEGY)
  offset = bytes.writeInt32BE(nulls.length, offset)
  for (const index of nulls) offset = bytes.writeInt32BE(index, offset)
  offset = bytes.writeInt32BE(items.length, offset)
  for (const item of items) offset = writeItem(bytes, offset, item)
  return bytes
}

function joinVariable(items: Item[]): Buffer {
  const bytes = Buffer.allocUnsafe(5 + 4 * items.length + countBytes(items))
  let offset = bytes.writeInt32BE(items.length, bytes.writeUInt8(VARIABLE_SIZE_STRATEGY))
  for (const item of items) offset = writeItem(bytes, bytes.writeInt32BE(item?.length ?? NULL_LENGTH, offset), item)
  return bytes
}

// Every item consumes input, so an incorrect count fails at the end of `bytes`.
function splitItems(bytes: Buffer, fixedSize: number | undefined): (Buffer | null)[] {
  let offset = 0
  const advance = (length: number): number => {
    if (length < 0) throw createReadError('list', 'an item has a negative length')
    if (length > bytes.length - offset) throw createReadError('list', 'they end before the list does')
    offset += length
    return offset - length
  }
  const readInt32 = (): number => bytes.readInt32BE(advance(4))
  const readBytes = (length: number): Buffer => bytes.subarray(advance(length), offset)
  const readArray = <T>(read: (index: number) => T): T[] => {
    const count = readInt32()
    if (count < 0 || count > bytes.length)
      throw createReadError('list', `${bytes.length} bytes cannot hold ${count} items`)
    return Array.from({ length: count }, (_, index) => read(index))
  }
  const readNullable = (length: number): Buffer | null => (length === NULL_LENGTH ? null : readBytes(length))

  const strategy = bytes[advance(1)]
  let items: (Buffer | null)[]
  if (strategy === VARIABLE_SIZE_STRATEGY) items = readArray(() => readNullable(readInt32()))
  else if (strategy === FIXED_SIZE_STRATEGY && fixedSize !== undefined) {
    const nulls = new Set(readArray(readInt32))
    items = readArray((index) => (nulls.has(index) ? null : readBytes(fixedSize)))
  } else throw createReadError('list', 'the first byte is not a valid strategy for this item type')
  if (offset < bytes.length) throw createReadError('list', `${bytes.length - offset} bytes follow the last item`)
  return items
}

export function createListSerde<T>(inner: Serde<T>): Serde<T[]> {
  requireSerde(inner, 'The argument of Serdes.list')
  const fixedSize = FIXED_SIZES.get(inner.describe?.().name ?? '')
  const join = fixedSize === undefined ? joinVariable : joinFixed
  return {
    ...createDelegatingHooks('list', inner, (bytes) => splitItems(bytes, fixedSize)),
    serialize(values, context) {
      if (!Array.isArray(values)) throw createTypeError('list', 'an array', values)
      return join(
        Array.from(values, (item) => (item === null || item === undefined ? null : inner.serialize(item, context))),
      )
    },
    deserialize: (bytes, context) =>
      splitItems(bytes, fixedSize).map((item) => (item && inner.deserialize(item, context)) as T),
  }
}
