import * as fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { silentLogger } from '#common'
import { GapVerifier } from '../src/confluent/binding/gap-verifier.ts'
import { Connection } from '../src/confluent/connection.ts'
import { DriverSelector } from '../src/confluent/driver-selector.ts'
import { Settings } from '../src/confluent/settings.ts'

const OPTIONS = { clientId: 'test', logger: silentLogger, requestTimeoutMs: 30_000, groupId: 'group' }

test('a reader gets the rack, and a member does not', () => {
  const settings = new Settings({ bootstrapServers: '127.0.0.1:1', client: { 'client.rack': 'a' } })
  const memberOptions = { ...OPTIONS, sessionTimeoutMs: 6000, maxPollIntervalMs: 6000 }
  expect(settings.getReaderSettings(OPTIONS)['client.rack']).toBe('a')
  expect(settings.getMemberSettings(memberOptions)['client.rack']).toBe('')
})

test.runIf(process.platform === 'linux')('the native driver requests another token after an expired one', async () => {
  const { driver } = new DriverSelector('native')
  const supply = vi.fn((deliver) => deliver({ tokenValue: 'abc', lifetime: 1, principal: 'test', extensions: {} }))
  // Without bootstrap servers, the client connects to nothing.
  const settings = { 'security.protocol': 'sasl_plaintext', 'sasl.mechanism': 'OAUTHBEARER' }
  const admin = await driver.createAdmin(new Connection(settings, { ...OPTIONS, driver, tokens: { supply } }))
  try {
    await vi.waitUntil(() => supply.mock.calls.length > 1, 60_000)
    expect(supply).toHaveBeenCalledTimes(2)
  } finally {
    await admin.disconnect()
  }
})

test("the binding's reads skip gaps, but never a corrupt batch", async () => {
  const log = fc.array(fc.constantFrom('record', 'record', 'record', 'gap', 'corrupt'), { maxLength: 30 })
  const readSizes = fc.array(fc.integer({ min: 1, max: 6 }), { minLength: 1 })
  const property = fc.property(log, readSizes, (entries, sizes) => {
    const partition = { topic: 't', partition: 0 }
    let [nextOffset, position] = [0, -1]
    const verifier = new GapVerifier({
      getPositions: () => [position],
      refetch([{ offset }]) {
        nextOffset = offset
        position = -1
      },
    })
    verifier.onAssign([{ ...partition, offset: 0 }])
    const receivedOffsets = []
    let hasFailed = false
    for (let readCount = 0; nextOffset < entries.length && !hasFailed; readCount++) {
      expect(readCount).toBeLessThan(100)
      const size = verifier.isVerifying ? 1 : sizes[readCount % sizes.length]
      const records = []
      while (nextOffset < entries.length && records.length < size) {
        const offset = nextOffset++
        if (entries[offset] === 'record') position = records[records.push({ offset }) - 1].offset + 1
        if (entries[offset] !== 'corrupt') continue
        hasFailed = records.length === 0
        break
      }
      const runs = records.length > 0 ? [{ ...partition, records, bytes: 0 }] : []
      const read = verifier.filter({ runs, ends: [], errors: [] }, size)
      receivedOffsets.push(...read.runs.flatMap((run) => run.records.map(({ offset }) => offset)))
    }
    const readableEntries = entries.includes('corrupt') ? entries.slice(0, entries.indexOf('corrupt')) : entries
    expect(receivedOffsets).toEqual(readableEntries.flatMap((entry, offset) => (entry === 'record' ? [offset] : [])))
  })
  await fc.assert(property, { seed: 1, numRuns: 500 })
})
