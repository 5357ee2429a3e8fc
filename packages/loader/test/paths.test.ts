import { resolve } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { createTimePathFormatter, encodeDirectoryName, encodeDirectoryPath } from '../src/files/paths.ts'

test('any text encodes reversibly to one non-hidden directory name', async () => {
  const specialCharacters = fc.string({
    unit: fc.constantFrom('.', '/', '\\', '_', '%', '\0', 'a', '😀'),
    minLength: 1,
  })
  const property = fc.property(fc.oneof(specialCharacters, fc.string({ unit: 'binary', minLength: 1 })), (text) => {
    const name = encodeDirectoryName(text)
    expect(resolve('/target', name)).toBe(`/target/${name}`)
    expect(name).toMatch(/^[^._/][^/\\\0]*$/)
    expect(decodeURIComponent(name)).toBe(text)
  })
  await fc.assert(property, { seed: 1, numRuns: 1000 })
})

test.each([[['']], [['x'.repeat(256)]], [['é'.repeat(50)]], [Array(9).fill('a')], [[1]], ['a/b']])(
  'rejects the directory names %j',
  (names) => {
    expect(() => encodeDirectoryPath(names)).toThrow(expect.objectContaining({ code: 'INVALID_FOLDER' }))
  },
)

test('time directories are in UTC, and change exactly at the boundary', () => {
  const boundaryMs = Date.UTC(2024, 1, 1)
  const formatPaths = (granularity) =>
    [boundaryMs - 1, boundaryMs, boundaryMs - 1].map(createTimePathFormatter(granularity))
  expect(formatPaths('month')).toEqual(['month=2024-01', 'month=2024-02', 'month=2024-01'])
  expect(formatPaths('day')).toEqual(['date=2024-01-31', 'date=2024-02-01', 'date=2024-01-31'])
  expect(formatPaths('hour').slice(0, 2)).toEqual(['date=2024-01-31/hour=23', 'date=2024-02-01/hour=00'])
  expect(createTimePathFormatter('day')(0)).toBe('date=1970-01-01')
})

test.each([-1, Number.NaN, 1e15, '5', undefined])('rejects the time %s', (time) => {
  expect(() => createTimePathFormatter('day')(time)).toThrow(/timeOf/)
})
