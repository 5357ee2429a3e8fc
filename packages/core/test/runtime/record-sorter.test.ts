import { mkdtempSync, readdirSync, rmSync, statfsSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { afterAll, expect, test, vi } from 'vitest'
import { RecordHeaders } from '#common'
import { RecordSorter } from '../../src/runtime/sorting/record-sorter.ts'

vi.mock('node:fs', { spy: true })

const directory = mkdtempSync(join(tmpdir(), 'millrace-sorter-'))
afterAll(() => rmSync(directory, { recursive: true }))

const createBytesArbitrary = (maxLength) =>
  fc.array(fc.constantFrom(0, 97, 255), { maxLength, size: 'max' }).map(Buffer.from)
const headers = fc.array(fc.tuple(fc.string({ unit: 'binary' }), fc.option(createBytesArbitrary(4))), { maxLength: 2 })
const record = fc.record(
  {
    offset: fc.maxSafeNat(),
    key: fc.option(createBytesArbitrary(3)),
    value: fc.option(createBytesArbitrary(150)),
    timestamp: fc.oneof(fc.constant(-1), fc.maxSafeNat()),
    headers: headers.map(RecordHeaders.from),
  },
  { requiredKeys: ['offset', 'key', 'value', 'timestamp'], noNullPrototype: true },
)
const formatRecord = ({ offset, key, value, timestamp, headers }) =>
  JSON.stringify([offset, key.toString('hex'), value?.toString('hex'), timestamp, headers?.toArray()])

test('returns every keyed record unchanged, in stable sort order', async () => {
  const limits = fc.record({
    runBytes: fc.integer({ min: 1, max: 5000 }),
    blockBytes: fc.integer({ min: 1, max: 400 }),
  })
  const batches = fc.array(fc.array(record, { maxLength: 12 }), { maxLength: 20, size: 'max' })
  const assertSorted = (sizes, inputBatches, step) => {
    const sorter = new RecordSorter(directory, { ...sizes, mergeBytes: Number.POSITIVE_INFINITY })
    for (const batch of inputBatches) sorter.add(batch)
    const sortedRecords = []
    while (!sorter.isEmpty) sortedRecords.push(...sorter.take(step))
    expect(readdirSync(directory)).toEqual([])
    sorter.close()
    const keyed = inputBatches.flat().filter(({ key }) => key !== null)
    expect(sortedRecords.map(formatRecord)).toEqual(keyed.sort((a, b) => a.key.compare(b.key)).map(formatRecord))
  }
  await fc.assert(fc.property(limits, batches, fc.integer({ min: 1, max: 30 }), assertSorted), {
    seed: 1,
    numRuns: 100,
  })
})

const largeRecord = { offset: 0, key: Buffer.from('k'), value: Buffer.alloc(1000), timestamp: 1 }
const SMALL_LIMITS = { runBytes: 1, blockBytes: 10, mergeBytes: 2500 }

test('is full when a merge would need its memory, however large the records', () => {
  const sorter = new RecordSorter(directory, SMALL_LIMITS)
  const fullAfterEach = [1, 2, 3].map(() => {
    sorter.add([largeRecord])
    return sorter.isFull
  })
  sorter.close()
  expect(fullAfterEach).toEqual([false, false, true])
})

test('is full while the free disk space is still three times its size', () => {
  const sorter = new RecordSorter(directory, { ...SMALL_LIMITS, mergeBytes: Number.POSITIVE_INFINITY })
  const fullAfterEach = [9, 8, 7].map((bavail) => {
    vi.mocked(statfsSync).mockReturnValueOnce({ bavail, bsize: 1024 })
    sorter.add([largeRecord])
    return sorter.isFull
  })
  sorter.close()
  expect(fullAfterEach).toEqual([false, false, true])
})

test('shares the disk quota with the other open sorters', () => {
  const sorters = [1, 2, 3].map(() => new RecordSorter(directory, SMALL_LIMITS))
  const fullAfterEach = sorters.map((sorter) => {
    vi.mocked(statfsSync).mockReturnValueOnce({ bavail: 8, bsize: 1024 })
    sorter.add([largeRecord])
    return sorter.isFull
  })
  sorters[0].close()
  const isFullAfterClose = sorters[2].isFull
  for (const sorter of sorters) sorter.close()
  expect([fullAfterEach, isFullAfterClose]).toEqual([[false, false, true], false])
})

test('names the directory that it cannot write', () => {
  const missingDirectory = join(directory, 'missing')
  expect(() => new RecordSorter(missingDirectory, SMALL_LIMITS).add([largeRecord])).toThrow(
    expect.objectContaining({ code: 'STATE_DIR_UNUSABLE', message: expect.stringContaining(missingDirectory) }),
  )
})
