import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { RecordHeaders } from '#common'
import { escapeHeaders, escapeTimestamp, unescapeRecord } from '../src/task/escape.ts'
import { decodeOffsetMetadata, encodeOffsetMetadata } from '../src/task/input/offset-metadata.ts'

const time = fc.integer({ min: -1, max: Number.MAX_SAFE_INTEGER })

test.each([
  [1000, [], 'AgAAAAAAAAPo'],
  [1000, [['s', 5]], 'AgAAAAAAAAPoAAAAAQAAAAN3OnMAAAAAAAAABQ=='],
])('offset metadata of time %d and watermarks %j is %s', (partitionTimeMs, watermarkEntries, text) => {
  const metadata = { partitionTimeMs, watermarks: new Map(watermarkEntries) }
  expect(encodeOffsetMetadata(metadata)).toBe(text)
  expect(decodeOffsetMetadata(text)).toEqual(metadata)
})

test('offset metadata round-trips', async () => {
  const watermarkEntries = fc.array(fc.tuple(fc.string({ unit: 'grapheme', maxLength: 8 }), time), { maxLength: 5 })
  const property = fc.property(time, watermarkEntries, (partitionTimeMs, entries) => {
    const metadata = { partitionTimeMs, watermarks: new Map(entries) }
    expect(decodeOffsetMetadata(encodeOffsetMetadata(metadata))).toEqual(metadata)
  })
  await fc.assert(property, { seed: 1 })
})

test.each([undefined, '', 'not base64!', 'AwAAAAAAAAPo', 'AgAA'])('the metadata %j means an unknown time', (text) => {
  expect(decodeOffsetMetadata(text).partitionTimeMs).toBe(-1)
})

test('rejects watermarks that exceed the metadata size limit', () => {
  const watermarks = new Map(Array.from({ length: 20 }, (_, index) => [`${index}`.repeat(100), 1]))
  expect(() => encodeOffsetMetadata({ partitionTimeMs: 1, watermarks })).toThrow(/do not fit/)
})

test('an escaped record can be written by the client, and reads back as it was', async () => {
  const header = fc.tuple(fc.constantFrom('a', 'b', ''), fc.option(fc.string({ maxLength: 2 }), { freq: 2 }))
  const property = fc.property(fc.nat(2), fc.array(header, { maxLength: 12 }), (timestamp, pairs) => {
    const headers = RecordHeaders.from(pairs)
    const written = { timestamp: escapeTimestamp(timestamp), headers: escapeHeaders(timestamp, headers) }
    expect(written.timestamp).toBeGreaterThan(0)
    expect(written.headers.toArray().map(({ value }) => value)).not.toContain(null)
    const baseRecord = { offset: 0, key: null, value: null }
    expect(unescapeRecord({ ...baseRecord, ...written })).toEqual({ ...baseRecord, timestamp, headers })
  })
  await fc.assert(property, { seed: 1 })
})
