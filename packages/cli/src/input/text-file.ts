import { closeSync, openSync, readSync } from 'node:fs'
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js'
import { getErrorMessage } from '#common'
import { createFileError } from '../errors.ts'

/** The path that the functions of this module read from file descriptor 0. */
export const STDIN_PATH = '/dev/stdin'

const MAX_FILE_MIB = 32
const CHUNK_BYTES = 65_536
const READ_RETRY_MS = 5
const LINE_BREAK = /\r\n?/g

const MESSAGES_BY_ERROR_CODE: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file.',
  EISDIR: 'this is a directory. Name a file.',
  EACCES: 'there is no permission to read it.',
}

/**
 * Reads a file or a pipe as UTF-8, or in the encoding of its byte-order mark, and converts its line endings to `\n`.
 * This is the WHATWG decode algorithm, except that an invalid byte sequence is an error.
 */
export function readTextFile(file: string): string {
  return decodeText(file, readBytes(file))
}

/** Decodes the contents of `file`, as `readTextFile` does. */
export function decodeText(file: string, bytes: Buffer): string {
  return [...decodeChunks(file, [bytes])].join('').replace(LINE_BREAK, '\n')
}

/** Reads a file or a pipe of any size like `readTextFile`, and yields its lines. */
export function* readTextLines(file: string): Generator<string> {
  let partialLine = ''
  let lineCount = 0
  for (const text of decodeChunks(file, readChunks(file))) {
    // A trailing CR may be the first half of a CRLF.
    const lines = /[\r\n]/.test(text) ? (partialLine + text).split(/\r\n|\r(?!$)|\n/) : [partialLine + text]
    partialLine = lines.pop()!
    lineCount += lines.length
    yield* lines
    if (partialLine.length > MAX_FILE_MIB * 2 ** 20)
      throw createFileError(file, lineCount + 1, `the line is longer than ${MAX_FILE_MIB} MiB.`)
  }
  yield* partialLine.split(LINE_BREAK)
}

function* decodeChunks(file: string, chunks: Iterable<Buffer>): Generator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined
  const decode = (bytes: Buffer | undefined): string => {
    decoder ??= new TextDecoder((bytes && getBOMEncoding(bytes)) ?? 'utf-8', { fatal: true })
    const createError = (cause: string): Error =>
      createFileError(
        file,
        undefined,
        `not valid ${decoder!.encoding.toUpperCase()} text: ${cause}. Save the file as UTF-8.`,
      )
    let text: string
    try {
      text = decoder.decode(bytes, { stream: bytes !== undefined })
    } catch {
      throw createError('it contains an invalid byte sequence')
    }
    if (text.includes('\0')) throw createError('it contains NUL, like binary data or UTF-16 without a byte-order mark')
    return text
  }
  for (const chunk of chunks) yield decode(chunk)
  yield decode(undefined)
}

/** Returns a function that maps an offset in `text` to its line number. Call it with ascending offsets. */
export function createLineCounter(text: string): (offset: number) => number {
  let line = 1
  let scannedOffset = 0
  return (offset) => {
    for (; scannedOffset < offset; scannedOffset++) if (text[scannedOffset] === '\n') line++
    return line
  }
}

/** Reads a file or a pipe. Throws if it exceeds `MAX_FILE_MIB`. */
export function readBytes(file: string): Buffer {
  const chunks: Buffer[] = []
  let totalBytes = 0
  for (const chunk of readChunks(file)) {
    totalBytes += chunk.length
    if (totalBytes > MAX_FILE_MIB * 2 ** 20)
      throw createFileError(file, undefined, `it is larger than ${MAX_FILE_MIB} MiB.`)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

/** Like `readSync`, but waits for data even if `descriptor` is non-blocking, as an inherited one can be. */
function readBlocking(descriptor: number, buffer: Buffer): number {
  for (;;) {
    try {
      return readSync(descriptor, buffer)
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, READ_RETRY_MS)
    }
  }
}

function* readChunks(file: string): Generator<Buffer> {
  try {
    // Linux cannot open `STDIN_PATH` if standard input is a socket, as in a process that Node.js spawned.
    const descriptor = file === STDIN_PATH ? 0 : openSync(file, 'r')
    try {
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES)
      for (let length = readBlocking(descriptor, buffer); length > 0; length = readBlocking(descriptor, buffer))
        yield Buffer.from(buffer.subarray(0, length))
    } finally {
      if (file !== STDIN_PATH) closeSync(descriptor)
    }
  } catch (error) {
    throw createFileError(
      file,
      undefined,
      MESSAGES_BY_ERROR_CODE[(error as NodeJS.ErrnoException).code ?? ''] ?? getErrorMessage(error),
    )
  }
}
