import assert from 'node:assert/strict'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { MillraceError, PUT_RETURN_CODE_NOT_PUT, RecordHeaders, type Serde, type StoreBuilder } from 'millrace'
import { CacheBudget, type ManagedStore, type RawRecord, silentLogger, systemClock } from 'millrace/spi'
import { Stores } from 'millrace/stores'

type JsonHeaders = [string, string | null][]
type LogRecord = [key: string, value: string | null, timestamp: number, headers?: JsonHeaders]

interface StoreSpec {
  type: 'keyValue' | 'window' | 'session' | 'versioned'
  values: 'plain' | 'timestamped' | 'headers'
  retention: number
  windowSize: number
  retainDuplicates: boolean
}

interface Outcome {
  result?: any
  error?: string
  log?: LogRecord[]
}

interface Operation extends Outcome {
  op: string
  args: any[]
  at?: number
  accident?: string
  persistent?: Outcome
}

const REJECTED = '-9223372036854775808'
const VERSION_COPY_KEY = /__millrace\.(version|deleted)$/
const INPUT_HEADERS = RecordHeaders.from([['in', Buffer.of(1)]])

/** Keys and values stay the hex text of the case file. */
const hexSerde: Serde<string> = {
  serialize: (text) => Buffer.from(text, 'hex'),
  deserialize: (bytes) => bytes.toString('hex'),
}

const toHeaders = (headers: JsonHeaders): RecordHeaders =>
  RecordHeaders.from(headers.map(([name, value]) => [name, value === null ? null : Buffer.from(value, 'hex')] as const))
const fromHeaders = (headers: RecordHeaders): JsonHeaders =>
  headers.toArray().map(({ key, value }) => [key, value?.toString('hex') ?? null])

function createStoreBuilder(spec: StoreSpec): StoreBuilder<any> {
  const formatIndex = ['plain', 'timestamped', 'headers'].indexOf(spec.values)
  if (spec.type === 'keyValue') {
    const { keyValueStoreBuilder, timestampedKeyValueStoreBuilder, timestampedKeyValueStoreWithHeadersBuilder } = Stores
    const build = [keyValueStoreBuilder, timestampedKeyValueStoreBuilder, timestampedKeyValueStoreWithHeadersBuilder]
    return build[formatIndex]!(Stores.persistentKeyValueStore('s'), hexSerde, hexSerde).withCachingDisabled()
  }
  if (spec.type === 'window') {
    const { windowStoreBuilder, timestampedWindowStoreBuilder, timestampedWindowStoreWithHeadersBuilder } = Stores
    const build = [windowStoreBuilder, timestampedWindowStoreBuilder, timestampedWindowStoreWithHeadersBuilder]
    const supplier = Stores.persistentWindowStore('s', spec.retention, spec.windowSize, spec.retainDuplicates)
    return build[formatIndex]!(supplier, hexSerde, hexSerde).withCachingDisabled()
  }
  if (spec.type === 'session') {
    const build = formatIndex === 0 ? Stores.sessionStoreBuilder : Stores.sessionStoreWithHeadersBuilder
    return build(Stores.persistentSessionStore('s', spec.retention), hexSerde, hexSerde).withCachingDisabled()
  }
  return Stores.versionedKeyValueStoreBuilder(
    Stores.persistentVersionedKeyValueStore('s', spec.retention),
    hexSerde,
    hexSerde,
  )
}

function toValue(json: any): unknown {
  if (!Array.isArray(json)) return json
  if (Array.isArray(json[1])) return { value: json[0], headers: toHeaders(json[1]) }
  return { value: json[0], timestamp: json[1], ...(json[2] && { headers: toHeaders(json[2]) }) }
}

/** Converts `result` to the notation of the case file. */
function toCaseNotation(result: any, spec: StoreSpec): unknown {
  if (result === PUT_RETURN_CODE_NOT_PUT) return REJECTED
  if (result === null || typeof result !== 'object') return result
  if (Symbol.iterator in result) {
    return Array.from(result, ({ key, value }: any) => [
      ...(typeof key === 'object' ? [key.key, key.start, key.end] : [key]),
      toCaseNotation(value, spec),
    ])
  }
  if (spec.type === 'versioned') return [result.value, result.timestamp, null]
  const timestamp = 'timestamp' in result ? [result.timestamp] : []
  return [result.value, ...timestamp, ...(result.headers ? [fromHeaders(result.headers)] : [])]
}

function callStore(store: any, spec: StoreSpec, { op, args: recordedArgs }: Operation): unknown {
  // Arguments after the first two are timestamps, and a timestamp above 2^53 is recorded as a string.
  const args = recordedArgs.map((arg, index) =>
    index > 1 && op !== 'putAll' && arg?.length === 19 ? Number(arg) : arg,
  )
  const [key, value] = args
  if (op === 'putAll') {
    return store.putAll(
      args.flatMap((arg, index) => (index % 2 ? [] : [{ key: arg, value: toValue(args[index + 1]) }])),
    )
  }
  if (op === 'putDuringAll') {
    const iterator = store.all()
    store.put(key, toValue(value))
    return iterator
  }
  if (spec.type === 'session' && op === 'put') return store.put({ key, start: args[2], end: args[3] }, toValue(value))
  if (op === 'remove') return store.remove({ key, start: args[1], end: args[2] })
  if (op.startsWith('put')) return store[op](key, toValue(value), ...args.slice(2))
  // Java's overloads have names of their own in the case file.
  return store[spec.type === 'keyValue' ? op : op.replace(/(At|AsOf|Range|ByEnd)$/, '')](...args)
}

/** Rule `window-scan-order`: by start, then key; sessions by key, end and start, or by end first. */
function sortInDocumentedOrder(rows: any[], spec: StoreSpec, op: string): any[] {
  if (spec.type === 'keyValue' || rows[0]?.length !== 4) return rows
  const sessionColumns = op === 'findSessionsByEnd' ? [2, 0, 1] : [0, 2, 1]
  const columns = spec.type === 'window' ? [1, 0] : sessionColumns
  const sign = op.startsWith('backward') ? -1 : 1
  return rows.toSorted((a, b) => {
    const column = columns.find((index) => a[index] !== b[index])
    return column === undefined ? 0 : a[column] < b[column] ? -sign : sign
  })
}

/** Returns the expected outcome: that of a Java store, adjusted by the rules in docs/java-differences.md. */
function computeExpectedOutcome(
  java: Outcome,
  operation: Operation,
  spec: StoreSpec,
  rejected: boolean,
  newer?: LogRecord,
): Outcome {
  let result = java.result
  if (Array.isArray(result) && Array.isArray(result[0])) result = sortInDocumentedOrder(result, spec, operation.op)
  // Rule `exact-prefix`.
  if (operation.op === 'prefixScan') result = result?.filter(([key]: [string]) => key.startsWith(operation.args[0]))
  // Rules `latest-version-logged-last` and `rejected-versions-not-logged`.
  const log = newer && java.log ? [...java.log, newer] : java.log
  return { result, error: java.error && 'error', log: rejected ? undefined : log }
}

/** Rule `point-fetch-of-duplicates`: the last value written, which is the first of a backward fetch. */
function fetchLastDuplicate(store: any, spec: StoreSpec, [key, startMs]: any[]): Outcome {
  const [last] = store.backwardFetch(key, startMs, startMs)
  return { result: toCaseNotation(last?.value ?? null, spec), error: undefined, log: undefined }
}

function openStore(spec: StoreSpec, directory: string | undefined): ManagedStore<any> {
  return createStoreBuilder(spec).open({
    partition: 0,
    changelogTopic: 'app-s-changelog',
    logged: true,
    directory,
    serdes: undefined,
    budget: new CacheBudget(2 ** 20),
    clock: systemClock,
    logger: silentLogger,
    signal: new AbortController().signal,
    reportFailure: (error) => assert.fail(error),
  })
}

function executeOperation(managed: ManagedStore<any>, store: any, spec: StoreSpec, operation: Operation): Outcome {
  const outcome: Outcome = { result: undefined, error: undefined, log: undefined }
  try {
    outcome.result = toCaseNotation(callStore(store, spec, operation), spec)
  } catch (error) {
    if (!(error instanceof MillraceError)) throw error
    outcome.error = 'error'
  }
  // Rule `negative-window-starts`: Java's scans leave them out.
  if (spec.type === 'window' && Array.isArray(outcome.result?.[0])) {
    outcome.result = outcome.result.filter((row: any[]) => row[row.length === 4 ? 1 : 0] >= 0)
  }
  managed.drainChangelog((key, value, timestamp, headers) => {
    // Rule `history-outlives-compaction`.
    if (spec.type === 'versioned' && VERSION_COPY_KEY.test(Buffer.from(key).toString('latin1'))) return
    const record: LogRecord = [Buffer.from(key).toString('hex'), value && Buffer.from(value).toString('hex'), timestamp]
    outcome.log = [
      ...(outcome.log ?? []),
      headers.size > 0 ? [record[0], record[1], timestamp, fromHeaders(headers)] : record,
    ]
  })
  // Rule `expiry-logs-tombstones`.
  managed.expire(operation.at ?? -1)
  managed.drainChangelog((key, value) => {
    const isVersionCopy = VERSION_COPY_KEY.test(Buffer.from(key).toString('latin1'))
    assert.ok(value === null || isVersionCopy, 'Expiry logged a value.')
  })
  managed.commit({ changelogId: 'log', offset: 0, caughtUpAtMs: 0 })
  return outcome
}

function toRawRecord([key, value, timestamp, headers = []]: LogRecord, offset: number): RawRecord {
  const bytes = value === null ? null : Buffer.from(value, 'hex')
  return { offset, key: Buffer.from(key, 'hex'), value: bytes, timestamp, headers: toHeaders(headers) }
}

/** Runs the operations. With `restoring`, the writes come from the changelog that Java wrote instead. */
function replay(spec: StoreSpec, operations: Operation[], directory: string | undefined, restoring: boolean): void {
  const managed = openStore(spec, directory)
  const access = { timestamp: 0, headers: INPUT_HEADERS, streamTimeMs: -1, assertWritable: () => {} }
  const store = managed.view(access)
  let clockMs = -1
  const latest = new Map<string, LogRecord>()
  try {
    for (const [index, operation] of operations.entries()) {
      const versionMs = spec.type === 'versioned' && operation.log ? operation.log[0]![2] : undefined
      const rejected = versionMs !== undefined && versionMs < clockMs - spec.retention
      clockMs = Math.max(clockMs, versionMs ?? -1)
      const version = versionMs === undefined || rejected ? undefined : operation.log![0]!
      const newer = version && (latest.get(version[0])?.[2] ?? -1) > version[2] ? latest.get(version[0]) : undefined
      if (version && !newer) latest.set(version[0], version)
      access.timestamp = operation.at ?? access.timestamp
      if (restoring && operation.at !== undefined) {
        managed.restore((operation.log ?? []).map(toRawRecord))
        continue
      }
      const actual = executeOperation(managed, store, spec, operation)
      // Rule `either-java-store`.
      const javaOutcomes = [operation, ...(operation.persistent ? [operation.persistent] : [])]
      const allowed =
        operation.op === 'fetchAt' && spec.retainDuplicates
          ? [fetchLastDuplicate(store, spec, operation.args)]
          : javaOutcomes.map((javaOutcome) => computeExpectedOutcome(javaOutcome, operation, spec, rejected, newer))
      if (allowed.some((outcome) => isDeepStrictEqual(actual, outcome))) continue
      const storeDescription = `${directory ? 'in a file' : 'in memory'}${restoring ? ", restored from Java's changelog" : ''}`
      const operationDescription = `operation ${index}, ${operation.op} ${JSON.stringify(operation.args)}, ${storeDescription}`
      assert.fail(`${operationDescription}: got ${JSON.stringify(actual)}, expected one of ${JSON.stringify(allowed)}`)
    }
  } finally {
    managed.close()
  }
}

/** Replays one case in memory, in a file, and on a store that is restored from what Java logged. */
export function replayCase({ store, ops }: { store: StoreSpec; ops: Operation[] }): void {
  const directory = mkdtempSync(join(tmpdir(), 'millrace-java-'))
  try {
    replay(store, ops, undefined, false)
    replay(store, ops, directory, false)
    replay(store, ops, undefined, true)
  } finally {
    rmSync(directory, { recursive: true })
  }
}
