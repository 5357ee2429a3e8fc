import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { describe, expect, onTestFinished, test } from 'vitest'
import { listCaseFiles, replayFile } from './replay-files.ts'

const directory = fileURLToPath(new URL('.', import.meta.url))

test.each(listCaseFiles(directory))('Millrace does what Java did in %s', async (file) => {
  expect((await replayFile(directory, file)).failures).toEqual([])
})

describe('the replay fails', () => {
  function replayText(file, text) {
    const temporaryDirectory = mkdtempSync(join(tmpdir(), 'millrace-cases-'))
    onTestFinished(() => rmSync(temporaryDirectory, { recursive: true }))
    writeFileSync(join(temporaryDirectory, file), text)
    return replayFile(temporaryDirectory, file)
  }

  test('for a file that no module replays', async () => {
    const { failures } = await replayText('unknown.jsonl', '{"id":"a"}\n')
    expect(failures).toEqual([{ id: 'unknown.jsonl', reason: expect.stringContaining('replay/unknown.ts') }])
  })

  test('for a file without cases', async () => {
    expect((await replayText('partitions.jsonl', '\n')).failures).toHaveLength(1)
  })

  test('for each unreadable line and each mismatch', async () => {
    const mismatchedCase = JSON.stringify({ id: 'wrong', key: '00', murmur2: 1, partitions: [[2, 5]] })
    const { passed, failures } = await replayText('partitions.jsonl', `{"id":\nnull\n${mismatchedCase}\n`)
    expect(passed).toBe(0)
    expect(failures.map((failure) => failure.id)).toEqual(['line 1', 'line 2', 'wrong'])
  })
})
