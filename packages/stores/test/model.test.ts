import assert from 'node:assert/strict'
import { afterEach, describe, it } from 'vitest'
import {
  type KeyValueStore,
  PUT_RETURN_CODE_NOT_PUT,
  type SessionStore,
  type TimerStore,
  type VersionedKeyValueStore,
  type WindowStore,
} from '#core'
import { Stores } from '../src/index.ts'
import { createColumnComparator, isInRange, type Model, runModel, SEEDS } from './support/model.ts'
import { cleanUp, latin1Serde } from './support/store-fixture.ts'

afterEach(cleanUp)

const RETENTION_MS = 40

/** Asserts that `forward` yields `rows` and that `backward` yields them in reverse. */
function assertScans(forward: Iterable<unknown>, backward: Iterable<unknown>, rows: unknown[]) {
  assert.deepEqual([...forward], rows)
  assert.deepEqual([...backward], rows.toReversed())
}

type Entries = Map<string, { value: string; expiryMs: number }>

function createKeyValueModel(ttlMs: number): Model<KeyValueStore<string, string>, Entries> {
  const getLiveRows = (model: Entries, nowMs: number) =>
    [...model]
      .filter(([, { expiryMs }]) => expiryMs > nowMs)
      .map(([key, { value }]) => ({ key, value }))
      .sort(createColumnComparator((row) => [row.key]))
  return {
    createBuilder() {
      const builder = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('s'), latin1Serde, latin1Serde)
      return Number.isFinite(ttlMs) ? builder.withTtl({ ttlMs, type: 'stream_time' }) : builder
    },
    initialModel: new Map(),
    applyRandomOperation(random, { store, access }, model) {
      access.streamTimeMs += random.nextInt(2)
      const nowMs = access.streamTimeMs
      const [key, value, choice] = [random.nextKey(3), random.nextValue(), random.nextInt(40)]
      const previousValue = (model.get(key)?.expiryMs ?? 0) > nowMs ? model.get(key)!.value : null
      const put = (written: string | null) =>
        written === null ? model.delete(key) : model.set(key, { value: written, expiryMs: nowMs + ttlMs })
      if (choice < 22) {
        store.put(key, value)
        put(value)
      } else if (choice < 25) {
        assert.equal(store.putIfAbsent(key, value), previousValue)
        if (previousValue === null) put(value)
      } else if (choice < 28) {
        assert.equal(store.delete(key), previousValue)
        put(null)
      } else if (choice < 38) assert.equal(store.get(key), previousValue)
      else if (choice === 38) {
        const rows = getLiveRows(model, nowMs).filter((row) => row.key.startsWith(key))
        assert.deepEqual([...store.prefixScan(key)], rows)
      } else {
        const [low, high] = [random.nextBound(3), random.nextBound(3)]
        const rows = getLiveRows(model, nowMs).filter((row) => isInRange(row.key, low, high))
        assertScans(store.range(low, high), store.reverseRange(low, high), rows)
      }
    },
    compare({ store, access }, model) {
      assertScans(store.all(), store.reverseAll(), getLiveRows(model, access.streamTimeMs))
      if (ttlMs === Number.POSITIVE_INFINITY) assert.equal(store.approximateNumEntries(), model.size)
    },
  }
}

type Windows = { clockMs: number; rows: { key: { key: string; start: number; end: number }; value: string }[] }

function createWindowModel(duplicates: boolean): Model<WindowStore<string, string>, Windows> {
  const getLiveRows = ({ rows, clockMs }: Windows) =>
    rows
      .filter(({ key }) => key.start > clockMs - RETENTION_MS)
      .sort(createColumnComparator(({ key }) => [key.start, key.key]))
  return {
    createBuilder: () =>
      Stores.windowStoreBuilder(
        Stores.persistentWindowStore('s', RETENTION_MS, 5, duplicates),
        latin1Serde,
        latin1Serde,
      ),
    initialModel: { clockMs: -1, rows: [] },
    applyRandomOperation(random, { store }, model) {
      const [key, value, choice] = [random.nextKey(2), random.nextValue(), random.nextInt(30)]
      const start = model.clockMs + 2 - random.nextInt(random.pick([4, 50]))
      const toMs = start + random.nextInt(40) - 3
      const isInWindow = (row: Windows['rows'][0]) => row.key.key === key && row.key.start === start
      const getRowsInSpan = () => getLiveRows(model).filter((row) => row.key.start >= start && row.key.start <= toMs)
      if (choice === 0) {
        store.deleteThrough(start)
        model.rows = model.rows.filter((row) => row.key.start > start)
      } else if (choice < 20) {
        store.put(key, value, start)
        model.clockMs = Math.max(model.clockMs, start)
        if (!duplicates) model.rows = model.rows.filter((row) => !isInWindow(row))
        if (value !== null) model.rows.push({ key: { key, start, end: start + 5 }, value })
      } else if (choice < 28)
        assert.equal(store.fetch(key, start), getLiveRows(model).findLast(isInWindow)?.value ?? null)
      else if (choice === 28) {
        const rows = getRowsInSpan().flatMap((row) => (row.key.key === key ? [{ ...row, key: row.key.start }] : []))
        assertScans(store.fetch(key, start, toMs), store.backwardFetch(key, start, toMs), rows)
      } else {
        const [low, high] = [random.nextBound(2), random.nextBound(2)]
        const rows = getRowsInSpan().filter((row) => isInRange(row.key.key, low, high))
        assertScans(store.fetch(low, high, start, toMs), store.backwardFetch(low, high, start, toMs), rows)
      }
    },
    compare: ({ store }, model) => assertScans(store.all(), store.backwardAll(), getLiveRows(model)),
  }
}

type Sessions = Windows & { retentionMs: number }

const getLiveSessions = ({ rows, clockMs, retentionMs }: Sessions) =>
  rows
    .filter(({ key }) => key.end > clockMs - retentionMs)
    .sort(createColumnComparator(({ key }) => [key.key, key.end, key.start]))

const createSessionModel = (expires: boolean): Model<SessionStore<string, string>, Sessions> => ({
  createBuilder() {
    const builder = Stores.sessionStoreBuilder(
      Stores.persistentSessionStore('s', RETENTION_MS),
      latin1Serde,
      latin1Serde,
    )
    return expires ? builder : builder.withExpiryDisabled()
  },
  initialModel: { clockMs: -1, rows: [], retentionMs: expires ? RETENTION_MS : Number.POSITIVE_INFINITY },
  applyRandomOperation(random, { store }, model) {
    const [key, value, choice] = [random.nextKey(2), random.nextValue(), random.nextInt(30)]
    const end = model.clockMs + 2 - random.nextInt(random.pick([4, 50]))
    const start = end - random.nextInt(random.pick([3, 3, 12]))
    const toMs = end + random.nextInt(40) - 3
    const isSame = (row: Windows['rows'][0]) => row.key.key === key && row.key.start === start && row.key.end === end
    const findSessions = (low: string | null, high: string | null) =>
      getLiveSessions(model).filter(({ key }) => isInRange(key.key, low, high) && key.end >= end && key.start <= toMs)
    if (choice < 20) {
      store.put({ key, start, end }, value)
      model.clockMs = Math.max(model.clockMs, end)
      model.rows = model.rows.filter((row) => !isSame(row))
      if (value !== null) model.rows.push({ key: { key, start, end }, value })
    } else if (choice === 20) {
      store.deleteThrough(end - 5)
      model.rows = model.rows.filter((row) => row.key.end > end - 5)
    } else if (choice < 27) {
      assert.equal(store.fetchSession(key, start, end), getLiveSessions(model).find(isSame)?.value ?? null)
    } else if (choice === 27) {
      assertScans(
        store.findSessions(key, end, toMs),
        store.backwardFindSessions(key, end, toMs),
        findSessions(key, key),
      )
    } else if (choice === 28) {
      const bounds = [random.nextBound(2), random.nextBound(2), end, toMs] as const
      assertScans(
        store.findSessions(...bounds),
        store.backwardFindSessions(...bounds),
        findSessions(bounds[0], bounds[1]),
      )
    } else {
      const rows = getLiveSessions(model).filter((row) => row.key.end >= end && row.key.end <= toMs)
      assert.deepEqual([...store.findSessions(end, toMs)], rows.sort(createColumnComparator((row) => [row.key.end])))
    }
  },
  compare: ({ store }, model) =>
    assertScans(store.fetch(null, null), store.backwardFetch(null, null), getLiveSessions(model)),
})

type History = { clockMs: number; versions: { key: string; value: string | null; timestamp: number }[] }

function findVersionAt({ versions, clockMs }: History, key: string, asOfMs: number) {
  const keyVersions = versions
    .filter((version) => version.key === key)
    .sort(createColumnComparator((version) => [version.timestamp]))
  const visible = asOfMs < clockMs - RETENTION_MS ? keyVersions.slice(-1) : keyVersions
  const matchingVersion = visible.findLast((version) => version.timestamp <= asOfMs)
  return matchingVersion && matchingVersion.value !== null
    ? { value: matchingVersion.value, timestamp: matchingVersion.timestamp }
    : null
}

const versioned: Model<VersionedKeyValueStore<string, string>, History> = {
  createBuilder: () =>
    Stores.versionedKeyValueStoreBuilder(
      Stores.persistentVersionedKeyValueStore('s', RETENTION_MS),
      latin1Serde,
      latin1Serde,
    ),
  initialModel: { clockMs: 0, versions: [] },
  applyRandomOperation(random, fixture, model) {
    const { store } = fixture
    // The wall clock is far ahead, as in a backfill, so no compaction lag protects the history.
    fixture.nowMs = 1e12
    const [key, value] = [random.nextKey(2), random.nextValue()]
    const timestamp = Math.max(0, model.clockMs + 3 - random.nextInt(random.pick([4, 60])))
    if (random.nextInt(3) === 0)
      return assert.deepEqual(store.get(key, timestamp), findVersionAt(model, key, timestamp))
    const later = model.versions.flatMap((v) => (v.key === key && v.timestamp > timestamp ? [v.timestamp] : []))
    const validToMs = later.length === 0 ? -1 : Math.min(...later)
    const rejected = timestamp < model.clockMs - RETENTION_MS
    assert.equal(store.put(key, value, timestamp), rejected ? PUT_RETURN_CODE_NOT_PUT : validToMs)
    if (!rejected) model.versions.push({ key, value, timestamp })
    model.clockMs = Math.max(model.clockMs, timestamp)
  },
  compare({ store }, model) {
    for (const key of new Set(model.versions.map((version) => version.key))) {
      assert.deepEqual(store.get(key), findVersionAt(model, key, Number.POSITIVE_INFINITY))
      for (let asOfMs = model.clockMs - RETENTION_MS - 2; asOfMs <= model.clockMs; asOfMs += 3) {
        assert.deepEqual(store.get(key, asOfMs), findVersionAt(model, key, asOfMs))
      }
    }
  },
}

const timers: Model<TimerStore<string>, Map<string, number>> = {
  createBuilder: () => Stores.timerStoreBuilder(Stores.persistentTimerStore('s'), latin1Serde),
  initialModel: new Map(),
  applyRandomOperation(random, { store }, model) {
    const [key, timeMs, choice] = [random.nextKey(3), random.nextInt(100) - 10, random.nextInt(30)]
    if (choice < 20) {
      store.set(key, timeMs)
      model.set(key, timeMs)
    } else if (choice < 24) assert.equal(store.cancel(key), model.delete(key))
    else if (choice < 29) assert.equal(store.get(key), model.get(key) ?? null)
    else {
      const due = [...model].flatMap(([key, dueMs]) => (dueMs <= timeMs ? [{ key, dueMs }] : []))
      assert.deepEqual([...store.fire(timeMs)], due.sort(createColumnComparator((timer) => [timer.dueMs, timer.key])))
      for (const timer of due) model.delete(timer.key)
    }
  },
  compare({ store }, model) {
    assert.equal(store.nextDueMs(), model.size === 0 ? null : Math.min(...model.values()))
    for (const [key, dueMs] of model) assert.equal(store.get(key), dueMs)
  },
}

describe.each<[string, Model<any, any>]>([
  ['a key-value store', createKeyValueModel(Number.POSITIVE_INFINITY)],
  ['a key-value store with a time to live', createKeyValueModel(30)],
  ['a window store', createWindowModel(false)],
  ['a window store with duplicates', createWindowModel(true)],
  ['a session store', createSessionModel(true)],
  ['a session store without expiry', createSessionModel(false)],
  ['a versioned store', versioned],
  ['a timer store', timers],
])('%s', (_, model) => {
  it.each(SEEDS)('agrees with its model through aborts, restarts and lost disks, seed %i', (seed) =>
    runModel(model, seed),
  )
})
