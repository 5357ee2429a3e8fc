import * as fc from 'fast-check'
import { DeduplicatingPartitionGroupSinker, RewindingPartitionGroupSinker } from 'millrace/loader'
import { describe, expect, test, vi } from 'vitest'
import { Harness, MemoryStorage, range } from './support/harness.ts'

describe('rewinding', () => {
  /** Loads 0 to 9, one per second, then 10 and 11 with a rewinding sinker. Returns the values of `touchRecord`. */
  async function rewind(interval, prepare = () => {}) {
    const harness = new Harness()
    const storage = new MemoryStorage()
    const touchedValues = []
    class RecordingSinker extends RewindingPartitionGroupSinker {
      touchRecord({ value, watermark }) {
        expect(watermark).toBeGreaterThanOrEqual(getTimestamp(value))
        touchedValues.push(value)
      }
      initialize(context) {
        prepare(harness, context)
        return super.initialize(context)
      }
    }
    const getTimestamp = (n) => (n + 1) * 1000
    harness.produce(range(0, 10), getTimestamp)
    await harness.loadAll(storage.sink())
    harness.produce([10, 11], getTimestamp)
    await harness.loadAll(storage.sink({ wrap: (sinker) => new RecordingSinker(sinker, interval) }))
    expect(storage.items).toEqual(range(0, 12))
    expect(storage.positions.get('in:0')).toMatchObject({ offset: 12, watermark: 12_000 })
    return touchedValues
  }

  test.each([
    [{ offsets: 0 }, []],
    [{ offsets: 3 }, [7, 8, 9]],
    [{ offsets: 1000 }, range(0, 10)],
    [{ durationMs: 0 }, []],
    [{ durationMs: 2000 }, [7, 8, 9]],
    [{ durationMs: 1e12 }, range(0, 10)],
  ])('by %j', async (interval, expected) => {
    expect(await rewind(interval)).toEqual(expected)
  })

  test('stops at the start of the log', async () => {
    expect(await rewind({ offsets: 5 }, (harness) => harness.cluster.deleteRecords('in', 0, 8))).toEqual([8, 9])
  })

  test.each([
    ['fails', () => Promise.reject(new Error('no'))],
    ['finds nothing', async () => [undefined]],
    ['finds a later offset', async () => [11]],
  ])('keeps the position if the look-up by time %s', async (_, lookUp) => {
    const prepare = (_harness, context) => vi.spyOn(context, 'offsetsForTimes').mockImplementation(lookUp)
    expect(await rewind({ durationMs: 2000 }, prepare)).toEqual([])
  })

  test.each([{}, { offsets: -1 }, { durationMs: 0.5 }, { offsets: 1, durationMs: 1 }, 5])('rejects %j', (window) => {
    expect(() => new DeduplicatingPartitionGroupSinker({}, { keyOf: String, window })).toThrow(/interval must be/)
  })
})

describe('de-duplication', () => {
  async function loadRuns(runs, options, config) {
    const harness = new Harness()
    const storage = new MemoryStorage()
    const wrap = (sinker) => new DeduplicatingPartitionGroupSinker(sinker, { keyOf: ({ key }) => key, ...options })
    for (const run of runs) {
      harness.cluster.produce(
        'in',
        run.map(([key, timestamp]) => ({ key, timestamp, value: '0' })),
      )
      await harness.loadAll(storage.sink({ wrap, toItem: ({ offset }) => offset }), config)
    }
    return storage.items
  }
  const parseKeys = (text) => [...text].map((key) => [key === '-' ? null : key])

  test('drops repeats within the window, also across a restart, and never records without a key', async () => {
    expect(await loadRuns([parseKeys('aba--'), parseKeys('ab')], { window: { offsets: 3 } })).toEqual([0, 1, 3, 4, 6])
    expect(await loadRuns([parseKeys('abcab')], { window: { offsets: 9 }, maxKeys: 2, onMaxKeys: 'evict' })).toEqual(
      range(0, 5),
    )
  })

  test('stops if the window has more than maxKeys keys, regardless of the error handler', async () => {
    const loading = loadRuns([parseKeys('abca')], { window: { offsets: 9 }, maxKeys: 2 }, { errorHandler: 'continue' })
    await expect(loading).rejects.toMatchObject({ code: 'DEDUPLICATION_CACHE_FULL', offset: 2 })
    expect(await loadRuns([parseKeys('abab')], { window: { offsets: 9 }, maxKeys: 2 })).toEqual([0, 1])
    expect(await loadRuns([parseKeys('abcd')], { window: { offsets: 1 }, maxKeys: 2 })).toEqual(range(0, 4))
  })

  test('drops a duplicate after 100,000 other keys', async () => {
    const records = [...range(0, 100_001), 0].map((key) => [String(key), 1000])
    expect(await loadRuns([records], { window: { durationMs: 600_000 } })).toHaveLength(100_001)
  })

  test('a key that cannot be compared makes a bad record', async () => {
    const options = { window: { offsets: 3 }, keyOf: ({ key }) => (key === 'x' ? {} : key) }
    await expect(loadRuns([parseKeys('ax')], options)).rejects.toMatchObject({ code: 'BAD_RECORD', offset: 1 })
    expect(await loadRuns([parseKeys('ax'), parseKeys('ab')], options, { errorHandler: 'continue' })).toEqual([0, 3])
  })

  test('restarts never change the result', async () => {
    const record = fc.tuple(fc.constantFrom(...'abcde'), fc.nat(3), fc.nat(4))
    const runs = fc.array(fc.array(record, { maxLength: 8 }), { minLength: 2, maxLength: 4 })
    const size = fc.integer({ min: 1, max: 8 })
    const window = fc.oneof(fc.record({ offsets: size }), fc.record({ durationMs: size }))
    const property = fc.property(runs, window, size, async (steps, window, maxKeys) => {
      let now = 10
      const addTimestamp = ([key, gap, lateness]) => {
        now += gap
        return [key, now - lateness]
      }
      const timestampedRuns = steps.map((run) => run.map(addTimestamp))
      expect(await loadRuns(timestampedRuns, { window, maxKeys, onMaxKeys: 'evict' })).toEqual(
        await loadRuns([timestampedRuns.flat()], { window, maxKeys, onMaxKeys: 'evict' }),
      )
    })
    await fc.assert(property, { seed: 1, numRuns: 60 })
  })
})
