import { isUint8Array } from 'node:util/types'
import { cloneBytes } from '../bytes/bytes.ts'
import { StreamsError } from '../errors/errors.ts'

/** One header of a record. Do not change the bytes of `value`. */
export interface Header {
  readonly key: string
  readonly value: Buffer | null
}

/** An accepted header value. A string is encoded as UTF-8, and bytes are copied. */
export type HeaderValue = Uint8Array | string | null

/**
 * Not a literal with properties, because V8 allocates a literal's objects in the old generation once most have survived
 * a scavenge, as those of fetched records do. Each dead header would then keep its bytes until a major collection.
 */
function createHeader(key: string, value: Buffer | null): Header {
  const header = {} as { key: string; value: Buffer | null }
  header.key = key
  header.value = value
  return Object.freeze(header)
}

function toHeader(key: string, value: HeaderValue): Header {
  if (typeof key !== 'string') {
    throw new StreamsError('INVALID_HEADER', `A header's name must be a string, not ${typeof key}.`)
  }
  if (value === null) return createHeader(key, value)
  if (typeof value === 'string') return createHeader(key, Buffer.from(value))
  if (isUint8Array(value)) return createHeader(key, cloneBytes(value))
  throw new StreamsError('INVALID_HEADER', `Header "${key}" must hold bytes, a string or null, not ${typeof value}.`)
}

let createList: (entries: Header[]) => RecordHeaders

/** Builds the headers of a fetched record from its names and values, and takes ownership of the values. */
export function createFetchedHeaders(names: readonly string[], values: readonly (Buffer | null)[]): RecordHeaders {
  if (values.length === 0) return RecordHeaders.empty
  return createList(values.map((value, index) => createHeader(names[index]!, value)))
}

/** An immutable, ordered list of headers, in which names may repeat. Each change returns a new list. */
export class RecordHeaders implements Iterable<Header> {
  /** The list without headers. */
  static readonly empty: RecordHeaders = new RecordHeaders([])

  static {
    createList = (entries) => new RecordHeaders(entries)
  }

  private readonly entries: readonly Header[]

  private constructor(entries: Header[]) {
    this.entries = Object.freeze(entries)
    Object.freeze(this)
  }

  /** Builds a list from `[name, value]` pairs, from headers, or from an object's properties. */
  static from(
    source: Iterable<readonly [string, HeaderValue] | Header> | Readonly<Record<string, HeaderValue>>,
  ): RecordHeaders {
    if (source instanceof RecordHeaders) return source
    const items = Symbol.iterator in source ? source : Object.entries(source)
    const entries = [...(items as Iterable<readonly [string, HeaderValue] | Header>)].map((item) =>
      'key' in item ? toHeader(item.key, item.value) : toHeader(item[0], item[1]),
    )
    return entries.length === 0 ? RecordHeaders.empty : new RecordHeaders(entries)
  }

  /** The number of headers. */
  get size(): number {
    return this.entries.length
  }

  /** Appends a header, keeping others of that name. */
  add(key: string, value: HeaderValue): RecordHeaders {
    return new RecordHeaders([...this.entries, toHeader(key, value)])
  }

  /** Replaces all headers of that name with one, at the end. */
  set(key: string, value: HeaderValue): RecordHeaders {
    return this.remove(key).add(key, value)
  }

  /** Removes all headers of that name. */
  remove(key: string): RecordHeaders {
    const remainingHeaders = this.entries.filter((header) => header.key !== key)
    return remainingHeaders.length === this.entries.length ? this : new RecordHeaders(remainingHeaders)
  }

  /** The last header of that name. */
  lastHeader(key: string): Header | undefined {
    // On a frozen array, `findLast` takes a slow path.
    const { entries } = this
    for (let index = entries.length - 1; index >= 0; index--) if (entries[index]!.key === key) return entries[index]
    return undefined
  }

  /** All headers of that name, in order. */
  headers(key: string): Header[] {
    return this.entries.filter((header) => header.key === key)
  }

  /** All headers, in order. */
  toArray(): readonly Header[] {
    return this.entries
  }

  [Symbol.iterator](): Iterator<Header> {
    return this.entries[Symbol.iterator]()
  }
}
