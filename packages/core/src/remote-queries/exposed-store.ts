import type { Serde, SerdeResolver, Serializer, Windowed } from '#common'
import { ConfigError, RecordHeaders, StoreError } from '#common'
import type { KeyValue, KeyValueIterator } from '../api/store-types.ts'
import type { ReadOnlySessionStore, ReadOnlyWindowStore } from '../api/store-types-windowed.ts'
import { getInspector } from '../spi/store-inspection.ts'
import type { ScannedRow, ScanPlanner } from '../spi/store-scan.ts'
import type { StorePlan } from '../topology/plan/plan-types.ts'
import type { PartitionQuery } from './local-query.ts'

const MAX_ROWS = 10_000
// Node's HTTP servers reject a request whose header section exceeds 16 KiB.
const MAX_KEY_BYTES = 3072

/** A query for one key and time range. */
export interface KeyQuery {
  readonly key: unknown
  readonly fromMs: number
  readonly toMs: number
}

/** A value as the store returns it, and its window if it has one. */
export interface Row {
  readonly value: any
  readonly start?: number | undefined
  readonly end?: number | undefined
}

/** The wire format of a row. Bytes are in Base64. */
export interface WireRow extends Omit<Row, 'value'> {
  readonly bytes: string
  readonly timestamp?: number | undefined
  readonly headers?: (readonly [string, string | null])[] | undefined
}

const toBase64 = (bytes: Uint8Array | null): string => Buffer.from(bytes ?? []).toString('base64')

/** Runs queries on a store, and encodes keys and rows for transport with the store's serdes. */
export class ExposedStore {
  readonly plan: StorePlan
  readonly keySerde: Serde<any>
  readonly hasWindows: boolean
  readonly scanPlanner: ScanPlanner
  private readonly valueSerde: Serde<any>

  constructor(plan: StorePlan, serdes: SerdeResolver | undefined) {
    this.plan = plan
    const { keySerde, valueSerde, scanPlanner } = getInspector(plan.builder, serdes) ?? {}
    if (!keySerde || !valueSerde || !scanPlanner) {
      throw new ConfigError('INVALID_CONFIG', 'Only the built-in kinds of store can be queried remotely.', {
        store: plan.name,
      })
    }
    const { kind } = plan.description
    this.keySerde = keySerde
    this.valueSerde = valueSerde
    this.hasWindows = kind === 'window' || kind === 'session'
    this.scanPlanner = scanPlanner
  }

  private read(view: any, { key, fromMs, toMs }: KeyQuery): Row[] {
    if (!this.hasWindows) return [view.get(key)].flatMap((value) => (value === null ? [] : { value }))
    const entries: KeyValueIterator<Windowed<unknown>, unknown> = this.plan.description.kind === 'window'
      ? (view as ReadOnlyWindowStore<unknown, unknown>).fetch(key, key, fromMs, toMs)
      : (view as ReadOnlySessionStore<unknown, unknown>).findSessions(key, fromMs, toMs)
    const rows: Row[] = []
    for (const { key: window, value } of entries) {
      if (rows.push({ value, start: window.start, end: window.end }) <= MAX_ROWS) continue
      const message = `The key has more than ${MAX_ROWS} windows in the time range. Narrow fromMs and toMs.`
      throw new StoreError('INVALID_STORE_ARGUMENT', message, { store: this.plan.name })
    }
    return rows
  }

  /** Creates the query for the rows of one key. */
  createKeyQuery(query: KeyQuery): PartitionQuery<Row[], { rows: WireRow[] }> {
    return {
      read: (view) => this.read(view, query),
      encodeParameters: async (signal) => {
        const key = await this.serializeKey(query.key, signal)
        if (key.length <= MAX_KEY_BYTES) return { key: toBase64(key), from: query.fromMs, to: query.toMs }
        throw new StoreError('INVALID_STORE_ARGUMENT', 'A key that is queried remotely may have up to 3,072 bytes.', {
          store: this.plan.name,
        })
      },
      encodeResult: async (rows, signal) => ({
        rows: await Array.fromAsync(rows, (row) => this.encodeRow(row, signal)),
      }),
      decodeResult: ({ rows }, signal) => Array.fromAsync(rows, (row) => this.decodeRow(row, signal)),
    }
  }

  async serializeKey(key: unknown, signal: AbortSignal, serializer: Serializer<any> = this.keySerde): Promise<Buffer> {
    return Buffer.from((await this.serialize(serializer, key, true, signal)) ?? [])
  }

  decodeKey(text: string, signal: AbortSignal): Promise<unknown> {
    return this.deserialize(this.keySerde, Buffer.from(text, 'base64'), true, signal)
  }

  /** Returns a scanned row's key and value, in the form in which the store returns them. */
  async decodeScannedRow(row: ScannedRow, signal: AbortSignal): Promise<KeyValue<unknown, unknown>> {
    const key = await this.deserialize(this.keySerde, row.key, true, signal)
    const value = await this.deserialize(this.valueSerde, row.value!, false, signal, row.headers)
    return { key: row.window ? { key, ...row.window } : key, value: this.wrapValue(value, row.timestamp, row.headers) }
  }

  private async encodeRow({ value, start, end }: Row, signal: AbortSignal): Promise<WireRow> {
    const { kind, values } = this.plan.description
    let wrapped: { value: unknown; timestamp?: number; headers?: RecordHeaders } = value
    if (kind === 'versioned' && values === 'headers') wrapped = { ...value.value, timestamp: value.timestamp }
    else if (kind !== 'versioned' && values === 'plain') wrapped = { value }
    return {
      start,
      end,
      bytes: toBase64(await this.serialize(this.valueSerde, wrapped.value, false, signal)),
      timestamp: wrapped.timestamp,
      headers: wrapped.headers
        ?.toArray()
        .map((header) => [header.key, header.value && toBase64(header.value)] as const),
    }
  }

  private async decodeRow({ bytes, timestamp, headers = [], start, end }: WireRow, signal: AbortSignal): Promise<Row> {
    const value = await this.deserialize(this.valueSerde, Buffer.from(bytes, 'base64'), false, signal)
    const pairs = headers.map(([name, text]) => [name, text === null ? null : Buffer.from(text, 'base64')] as const)
    return { value: this.wrapValue(value, timestamp, RecordHeaders.from(pairs)), start, end }
  }

  /** Adds the fields that the store returns with each value. */
  private wrapValue(value: unknown, timestamp: number | undefined, headers: RecordHeaders): unknown {
    const { kind, values } = this.plan.description
    if (kind === 'versioned') return { value: values === 'headers' ? { value, headers } : value, timestamp }
    if (values === 'headers') return kind === 'session' ? { value, headers } : { value, timestamp, headers }
    return values === 'timestamped' ? { value, timestamp } : value
  }

  private async serialize(
    serializer: Serializer<unknown>,
    data: unknown,
    isKey: boolean,
    signal: AbortSignal,
  ): Promise<Uint8Array | null> {
    const context = { topic: this.plan.topic, isKey, inStore: true, headers: RecordHeaders.empty, signal }
    await serializer.prepare?.(context)
    const bytes = serializer.serialize(data, context)
    // The serializer may reuse its buffer before the caller resumes.
    return bytes && Buffer.from(bytes)
  }

  private async deserialize(
    serde: Serde<unknown>,
    bytes: Buffer,
    isKey: boolean,
    signal: AbortSignal,
    headers: RecordHeaders = RecordHeaders.empty,
  ): Promise<unknown> {
    const context = { topic: this.plan.topic, isKey, inStore: true, headers, signal }
    await serde.ready?.(bytes, context)
    return serde.deserialize(bytes, context)
  }
}
