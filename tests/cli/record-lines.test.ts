import { expect, test } from 'vitest'
import { readRecordLines } from '../../packages/cli/src/input/record-lines.ts'
import { createTempDirectory } from './support.ts'

const { saveFile } = createTempDirectory()

test('names the first line beyond the record limit or the size limit', () => {
  const line = JSON.stringify({ key: 'a', value: 'é'.repeat(200_000) })
  const file = saveFile([line, '', line, line, ''].join('\n'))
  const readLines = (recordCount, sizeMib) =>
    readRecordLines(file, 'payments', ({ key }) => key, { recordCount, sizeMib })
  expect([...readLines(3, 2).keys()]).toEqual([1, 3, 4])
  expect(() => readLines(1, 2)).toThrow('line 3: The input exceeds 1 records or 2 MiB')
  expect(() => readLines(3, 1)).toThrow(/line 4: The input exceeds .* No record was sent/)
})
