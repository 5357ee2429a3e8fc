import type * as Koffi from 'koffi'
import { createFetchedHeaders, heapAllocator, type RecordHeaders } from '#common'
import type { ReadResult } from '../reader/source.ts'
import { declareFunctions, type Functions, type NativeFunction } from './functions.ts'
import { MESSAGE_BYTES, MessageBlock, readInt64 } from './message-block.ts'

/** Linux's O_CLOEXEC and O_NONBLOCK. */
const PIPE_FLAGS = 0o2004000
const ERROR_TEXT_BYTES = 512
const ASYNC_STACK_BYTES = 2 * 1024 * 1024

/** Reads the 64-bit field at `offset` of a copied struct: an address, a size or a Kafka offset. */
export function readField(struct: Buffer, offset: number): number {
  return Number(struct.readBigInt64LE(offset))
}

/** Creates the buffer for a function's `errstr` parameter. */
export function createErrorBuffer(): Buffer {
  return Buffer.alloc(ERROR_TEXT_BYTES)
}

/** Decodes UTF-8 up to the first NUL byte, if there is one. */
export function decodeCString(bytes: Buffer): string {
  const end = bytes.indexOf(0)
  return bytes.toString('utf8', 0, end < 0 ? bytes.length : end)
}

/** The C API of a librdkafka that is loaded already, and the memory through which its results pass. */
export class Librdkafka {
  readonly c: Functions
  /** Three 64-bit results of a synchronous call. */
  readonly results: Int32Array = new Int32Array(new ArrayBuffer(24))
  readonly resultsAddress: number
  readonly getAddress: (memory: ArrayBufferView) => number
  private readonly block = new MessageBlock()
  /** The last header name at each index. Records usually repeat them, and comparing is faster than decoding. */
  private readonly headerNames: string[] = []
  private readonly pointersAddress: number
  private readonly messagesAddress: number

  /** Throws if a symbol is missing. */
  constructor(koffi: typeof Koffi, file: string) {
    try {
      // Opening a client runs OpenSSL and SASL's plug-ins, on a stack that is only 128 KiB by default.
      koffi.config({ async_stack_size: ASYNC_STACK_BYTES })
    } catch {
      // The application has already configured koffi, and its settings apply.
    }
    this.c = declareFunctions(koffi.load(file))
    this.getAddress = (memory) => Number(koffi.address(memory))
    this.resultsAddress = this.getAddress(this.results)
    this.pointersAddress = this.getAddress(this.block.pointers)
    this.messagesAddress = this.getAddress(this.block.messages)
    if (!Number.isSafeInteger(this.messagesAddress)) throw new Error('Memory addresses exceed Number.MAX_SAFE_INTEGER.')
  }

  /** Returns the pipe's read and write file descriptors. */
  openPipe(): [number, number] {
    const descriptors = new Int32Array(2)
    if (this.c.pipe(descriptors, PIPE_FLAGS) !== 0) throw new Error('pipe2() failed. Too many files may be open.')
    return [descriptors[0]!, descriptors[1]!]
  }

  /** Creates an error for an `rd_kafka_resp_err_t`. */
  createError(code: number, message?: string | null): Error {
    return Object.assign(new Error(message || this.c.errorText(code)), { code })
  }

  /** Throws unless the `rd_kafka_resp_err_t` is 0. */
  checkCode(code: number, message?: string | null): void {
    if (code !== 0) throw this.createError(code, message)
  }

  /** Copies an `rd_kafka_error_t`, without freeing it. Returns undefined for a null pointer. */
  copyError(error: number): Error | undefined {
    if (error === 0) return undefined
    const { c } = this
    return Object.assign(this.createError(c.errorCode(error), c.errorString(error)), {
      isFatal: c.errorIsFatal(error) !== 0,
      isRetriable: c.errorIsRetriable(error) !== 0,
      isTxnRequiresAbort: c.errorRequiresAbort(error) !== 0,
    })
  }

  /** Frees an `rd_kafka_error_t` and throws its error, unless the pointer is null. */
  checkError(error: number): void {
    if (error === 0) return
    const copy = this.copyError(error)
    this.c.errorDestroy(error)
    throw copy
  }

  /** Frees `address` with `destroy` at the end of a `using` block. */
  own(address: number, destroy: NativeFunction): Disposable & { readonly address: number } {
    return { address, [Symbol.dispose]: () => void (address !== 0 && destroy(address)) }
  }

  readBytes(address: number, length: number): Buffer {
    const bytes = heapAllocator.take(length)
    if (length > 0) this.c.readMemory(bytes, address, length)
    return bytes
  }

  readString(address: number): string {
    return this.readBytes(address, this.c.strlen(address)).toString()
  }

  /** Copies each element of an array of structs. */
  readStructs(address: number, count: number, structBytes: number): Buffer[] {
    const bytes = this.readBytes(address, count * structBytes)
    return Array.from({ length: count }, (_, index) => bytes.subarray(index * structBytes, (index + 1) * structBytes))
  }

  /** Calls a getter that returns an array of pointers and stores its length. `owner` keeps owning the elements. */
  readPointers(getArray: NativeFunction, owner: number): number[] {
    const array: number = getArray(owner, this.resultsAddress)
    return this.readStructs(array, readInt64(this.results, 0), 8).map((pointer) => readField(pointer, 0))
  }

  /** Copies up to `maxCount` messages from `queue` without blocking, and returns their count. */
  consume(queue: number, maxCount: number, result: ReadResult): number {
    const { c, block } = this
    const count: number = c.consume(queue, 0, this.pointersAddress, Math.min(maxCount, block.capacity))
    try {
      for (let index = 0; index < count; index++) {
        const message = readInt64(block.pointers, 2 * index)
        c.memcpy(this.messagesAddress + index * MESSAGE_BYTES, message, MESSAGE_BYTES)
        if (!block.isError(index)) block.setTimestamp(index, Number(c.timestamp(message, 0)))
      }
      if (count > 0) block.decode(count, result, this)
    } finally {
      for (let index = 0; index < count; index++) c.messageDestroy(readInt64(block.pointers, 2 * index))
    }
    return count
  }

  copy(target: number, source: number, length: number): void {
    this.c.memcpy(target, source, length)
  }

  topicName(topic: number): string {
    return this.c.topicName(topic)
  }

  readHeaders(message: number): RecordHeaders | undefined {
    const { c, results, resultsAddress } = this
    if (c.headers(message, resultsAddress) !== 0) return undefined
    const list = readInt64(results, 0)
    const values: (Buffer | null)[] = []
    while (c.header(list, values.length, resultsAddress, resultsAddress + 8, resultsAddress + 16) === 0) {
      this.updateHeaderName(readInt64(results, 0), values.length)
      const value = readInt64(results, 2)
      values.push(value === 0 ? null : this.readBytes(value, readInt64(results, 4)))
    }
    return createFetchedHeaders(this.headerNames, values)
  }

  private updateHeaderName(address: number, index: number): void {
    const { headerNames } = this
    if (index === headerNames.length || this.c.strcmp(address, headerNames[index]) !== 0)
      headerNames[index] = this.readString(address)
  }
}
