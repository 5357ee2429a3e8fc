import { stringifyLossless } from '../model/json.ts'

/**
 * Defines how entries are written to a file. `Encoded` is the form in which an entry is buffered until its batch is
 * stored.
 */
export interface FileFormat<Encoded = any> {
  /** The file name extension, without the dot. */
  readonly extension: string
  /** Encodes one entry. If it throws, the record is treated as a bad record. */
  encode(entry: unknown): Encoded
  /** Returns the contents of a file with these entries, in chunks. */
  assemble(entries: readonly Encoded[]): Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>
}

const CHUNK_BYTES = 256 * 1024

/** Splits `entries` into chunks of about `CHUNK_BYTES`, one for each write. */
export function* splitIntoChunks<T extends { readonly length: number }>(entries: readonly T[]): Generator<T[]> {
  let startIndex = 0
  let chunkSize = 0
  for (const [index, entry] of entries.entries()) {
    chunkSize += entry.length
    if (chunkSize < CHUNK_BYTES && index < entries.length - 1) continue
    yield entries.slice(startIndex, index + 1)
    startIndex = index + 1
    chunkSize = 0
  }
}

/**
 * Creates the format with one line of JSON for each entry, in `.jsonl` files. Values are converted as in the JSON text
 * of a `SqlValue`.
 */
export function jsonLines(): FileFormat<string> {
  return {
    extension: 'jsonl',
    encode: stringifyLossless,
    *assemble(lines: readonly string[]): Generator<string> {
      for (const chunk of splitIntoChunks(lines)) yield `${chunk.join('\n')}\n`
    },
  }
}
