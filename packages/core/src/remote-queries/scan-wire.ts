import { setImmediate as yieldToEventLoop } from 'node:timers/promises'
import { RecordHeaders, StoreError } from '#common'
import { SCAN_STEP, type ScanStep, type ScanStepRequest } from '../spi/store-scan.ts'
import type { PartitionQuery } from './local-query.ts'

// Node's HTTP servers reject a request whose header section exceeds 16 KiB.
const MAX_POSITION_BYTES = 4096

/** The wire format of a `ScanStep`. Bytes are in Base64url. */
export interface WireScanStep {
  readonly rows: readonly {
    readonly position: string
    readonly key: string
    readonly value: string
    readonly timestamp: number
    readonly headers: readonly (readonly [string, string | null])[]
    readonly window?: { readonly start: number; readonly end: number } | undefined
  }[]
  readonly remainingRange?: { readonly from: string; readonly to: string | null } | undefined
}

const encodeBytes = (bytes: Buffer): string => bytes.toString('base64url')
const decodeBytes = (text: string): Buffer => Buffer.from(text, 'base64url')

let lastTurn: Promise<void> = Promise.resolve()

/** Resolves in an event loop iteration of its own, so that processing continues between any two scan steps. */
export function waitForScanTurn(): Promise<void> {
  lastTurn = lastTurn.then(() => yieldToEventLoop())
  return lastTurn
}

/** Creates the query for one step of a scan of `store`. */
export function createScanStepQuery(store: string, request: ScanStepRequest): PartitionQuery<ScanStep, WireScanStep> {
  return {
    waitForTurn: waitForScanTurn,
    read: (view) => view[SCAN_STEP](request),

    encodeParameters() {
      const { index, from, to, reverse, fromMs, toMs, limit } = request
      if (Math.max(from.length, to?.length ?? 0) > MAX_POSITION_BYTES) {
        const message = `A bound of a remote scan, or the key at which it resumes, exceeds ${MAX_POSITION_BYTES} bytes.`
        throw new StoreError('INVALID_STORE_ARGUMENT', message, { store })
      }
      return {
        scan: reverse ? 'reverse' : 'forward',
        start: encodeBytes(from),
        ...(to && { end: encodeBytes(to) }),
        ...(index !== undefined && { index }),
        from: fromMs,
        to: toMs,
        limit,
      }
    },

    encodeResult: ({ rows, remainingRange: range }) => ({
      rows: rows.map(({ position, key, value, timestamp, headers, window }) => ({
        position: encodeBytes(position),
        key: encodeBytes(key),
        value: encodeBytes(value!),
        timestamp,
        headers: headers.toArray().map((header) => [header.key, header.value && encodeBytes(header.value)] as const),
        window,
      })),
      remainingRange: range && { from: encodeBytes(range.from), to: range.to && encodeBytes(range.to) },
    }),

    decodeResult: ({ rows, remainingRange: range }) => ({
      rows: rows.map(({ position, key, value, timestamp, headers, window }) => ({
        position: decodeBytes(position),
        key: decodeBytes(key),
        value: decodeBytes(value),
        timestamp,
        headers: RecordHeaders.from(headers.map(([name, text]) => [name, text === null ? null : decodeBytes(text)])),
        window,
      })),
      remainingRange: range && { from: decodeBytes(range.from), to: range.to === null ? null : decodeBytes(range.to) },
    }),
  }
}

/** The inverse of `encodeParameters`. Returns undefined if `parameters` is not a valid scan step. */
export function parseScanStepRequest(
  parameters: URLSearchParams,
  times: Pick<ScanStepRequest, 'fromMs' | 'toMs'>,
): ScanStepRequest | undefined {
  const [direction, start, end] = ['scan', 'start', 'end'].map((name) => parameters.get(name) ?? undefined)
  const limit = Number(parameters.get('limit'))
  if (direction !== 'forward' && direction !== 'reverse') return undefined
  if (start === undefined || !Number.isSafeInteger(limit) || limit < 1) return undefined
  return {
    ...times,
    index: parameters.get('index') ?? undefined,
    from: decodeBytes(start),
    to: end === undefined ? null : decodeBytes(end),
    reverse: direction === 'reverse',
    limit,
  }
}
